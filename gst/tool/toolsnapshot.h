/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"

/* The best frame of an event so far. It starts as zeros, but for @watch. */
typedef struct {
  /* An array of GstClShape. If it has any, only objects in them count. */
  const GPtrArray *watch;

  GstSample *frame;
  GstClockTimeDiff time;
  /* The main object, and the largest share of a frame that it has taken. */
  gint id;
  gdouble peak;
  /* What it is like in @frame. */
  gdouble area;
  gboolean is_whole;
} ToolSnapshot;

/* With @anyway, a frame with no object will do if there is none better. */
void tool_snapshot_see (
    ToolSnapshot *self, const ToolFrame *frame, gboolean anyway);

/* Writes the frame, forgets it, and returns the path, which is @stem and an
 * extension. It is NULL, with no error, if there was no frame. */
gchar *tool_snapshot_save (
    ToolSnapshot *self, const gchar *stem, GError **error);

void tool_snapshot_forget (ToolSnapshot *self);
