/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsnapshot.h"
#include "toolsource.h"

/* Turns one pipeline's messages into records, and gives each event its clip and
 * its snapshot. Its `end` is reported once they are complete. */
typedef struct {
  ToolSource *source;
  /* What makes a running time into a time from the start of the input. */
  GstClockTimeDiff offset;

  /* The rest is private: the events that are not yet reported, oldest first,
   * and the time of the latest frame. */
  GQueue pending;
  ToolSnapshot snapshot;
  GstClockTimeDiff now;
} ToolEvents;

void tool_events_init (ToolEvents *self, ToolSource *source);

/* Takes any element's message. One may come before the frames that led to it,
 * but not after a frame that followed it. */
void tool_events_take (ToolEvents *self, GstMessage *message);

gboolean tool_events_see (
    ToolEvents *self, const ToolFrame *frame, GError **error);

/* Reports every event that is left, with what there is of it, and frees all. */
void tool_events_finish (ToolEvents *self, GError **error);
