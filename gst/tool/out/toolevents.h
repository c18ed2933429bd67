/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolclips.h"
#include "toolfeed.h"
#include "toolnames.h"
#include "toolsnapshot.h"
#include "toolwatch.h"

/* Turns one reading's messages into records, and gives each event its clip and
 * its snapshot. Its `end` is reported once they are complete. */
typedef struct {
  ToolInput *input;
  /* It tells a camera's time of day. */
  ToolFeed *feed;
  /* NULL if there are none. */
  ToolClips *clips;
  /* What makes a running time into a time from the start of the input. */
  GstClockTimeDiff offset;

  /* The rest is private: the events that are not yet reported, oldest first,
   * and the time of the latest frame. */
  GQueue pending;
  ToolSnapshot snapshot;
  ToolNames names;
  ToolWatch watch;
  GstClockTimeDiff now;
} ToolEvents;

void tool_events_init (
    ToolEvents *self, ToolInput *input, ToolFeed *feed, ToolClips *clips);

/* The date at a running @time, or 0 for a file that has none. */
gint64 tool_events_get_date (const ToolEvents *self, GstClockTimeDiff time);

/* Takes a frame and its messages. */
void tool_events_see (ToolEvents *self, const ToolFrame *frame, GError **error);

/* Takes a message that came after the last frame. */
void tool_events_take (ToolEvents *self, GstMessage *message, GError **error);

/* Warns that the time from @start to @end was not analysed, or not in full. */
void tool_events_warn (ToolEvents *self, GstClockTimeDiff start,
    GstClockTimeDiff end, const gchar *why);

/* Reports the events whose clips have been completed meanwhile. */
void tool_events_poll (ToolEvents *self, GError **error);

/* Reports every event that is left, with what there is of it, and frees all. */
void tool_events_finish (ToolEvents *self, GError **error);
