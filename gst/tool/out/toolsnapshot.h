/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpicture.h"

/* The best frame of an event so far. It starts as zeros, but for @watch. */
typedef struct {
  /* An array of GstClShape. If it has any, only objects in them count. */
  const GPtrArray *watch;
  /* The filter on labels, or NULL. */
  GStrv only;

  /* When the analysis began, once it @has_begun. */
  GstClockTimeDiff beginning;
  gboolean has_begun;

  /* The first ToolObject of each that was in view at the beginning, or NULL. */
  GArray *grounds;
  GstSample *frame;
  GstClockTimeDiff time;
  /* The main object, and the largest share of a frame that it has taken. */
  gint id;
  gdouble peak;
  /* What it is like in @frame. */
  ToolObject object;
  gdouble area;
  gboolean is_whole, has_ground;
} ToolSnapshot;

/* With @anyway, a frame with no object will do if there is none better. */
void tool_snapshot_see (
    ToolSnapshot *self, const ToolFrame *frame, gboolean anyway);

/* Writes @frame as a JPEG, as tool_picture_save() does. */
gchar *tool_snapshot_save (
    GstSample *frame, const gchar *path, gboolean replace, GError **error);

/* Sets the fields `size` and `box` of @record, in the picture's pixels. */
void tool_snapshot_describe (const ToolSnapshot *self, GstStructure *record);

void tool_snapshot_forget (ToolSnapshot *self);

/* The same, and the analysis begins anew with the next frame. */
void tool_snapshot_restart (ToolSnapshot *self);
