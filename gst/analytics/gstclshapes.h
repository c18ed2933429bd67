/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Zones and lines, as properties write them. */

#pragma once

#include "gstclobject.h"

/* From 0 to 1 across the frame, unless said otherwise. */
typedef struct {
  gdouble x, y;
} GstClPoint;

/* A zone's corners, or a line's two ends. */
typedef struct {
  /* UTF-8. A shape with no name is called by its position, from 1. */
  gchar *name;
  guint count;
  GstClPoint points[];
} GstClShape;

typedef enum {
  GST_CL_SHAPES_ZONES,
  /* Zones that may be empty, as `ignore` takes them. */
  GST_CL_SHAPES_COVERS,
  GST_CL_SHAPES_LINES,
} GstClShapeKind;

/* Reads @text, which may be NULL, into an array of GstClShape. An error starts
 * with the name of the @property, and quotes what is wrong. */
GPtrArray *gst_cl_shapes_parse (const gchar *property, GstClShapeKind kind,
    const gchar *text, GError **error);

/* Whether @point is in @zone. One on or beyond the frame's edge counts as just
 * inside the frame. */
gboolean gst_cl_zone_holds (const GstClShape *zone, GstClPoint point);

/* Whether @line is at least as tall as it is wide, in a frame of this size. */
gboolean gst_cl_line_is_upright (
    const GstClShape *line, gint width, gint height);

/* The middle of @box's lower edge, in a frame of this size. */
GstClPoint gst_cl_box_foot (const GstClBox *box, gint width, gint height);
