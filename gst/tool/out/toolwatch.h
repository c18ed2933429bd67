/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells a report what no other record does: which times were watched, in which
 * pieces, and with which lines and zones. */

#pragma once

#include "toolpipeline.h"
#include "toolinput.h"

/* It starts as zeros, but for @input and its clcount. */
typedef struct {
  const ToolInput *input;
  GstElement *count;

  /* The reader sets this when video has been lost since the last frame. */
  gboolean has_lost;

  gboolean has_frames;
  /* The stretch so far, as times from the input's start, and its first date. */
  GstClockTimeDiff start, end;
  gint64 date;
  /* The minute since 1970 of the last frame. */
  gint64 minute;
  /* When it was last told of, on the monotonic clock. */
  gint64 told;
  /* The pieces that have been reached, and the input's `report_moves`. */
  guint pieces;
  gint report_moves;
} ToolWatch;

/* The frame's @date may be 0. */
void tool_watch_see (ToolWatch *self, const ToolFrame *frame, gint64 date);

/* No frame follows for now. */
void tool_watch_pause (ToolWatch *self);
