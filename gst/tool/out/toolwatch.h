/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells a report what no other record does: which times were watched, in which
 * pieces, with which lines, and what the objects that crossed those were last
 * called. */

#pragma once

#include "toolpipeline.h"
#include "toolinput.h"

/* It starts as zeros, but for @input and its clcount. */
typedef struct {
  const ToolInput *input;
  GstElement *count;

  gboolean has_frames;
  /* The stretch so far, as times from the input's start, and its first date. */
  GstClockTimeDiff start, end;
  gint64 date;
  /* When it was last told of, on the monotonic clock. */
  gint64 told;
  /* The pieces that have been reached, and the input's `report_moves`. */
  guint pieces;
  gint report_moves;
  /* By their ids, the interned labels of the objects that have crossed a line.
   */
  GHashTable *crossers;
} ToolWatch;

/* The frame's @date may be 0. */
void tool_watch_see (ToolWatch *self, const ToolFrame *frame, gint64 date);

/* Takes note of a `crossing` record. */
void tool_watch_add_crossing (ToolWatch *self, const GstStructure *crossing);

/* A `label` record if @object's label has changed since it crossed a line, or
 * NULL. The report must get that record after the `crossing`. */
GstStructure *tool_watch_relabel (ToolWatch *self, const ToolObject *object);

/* No frame follows for now. */
void tool_watch_pause (ToolWatch *self);
