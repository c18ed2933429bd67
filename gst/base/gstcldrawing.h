/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What `display`, cloverlay and the program draw. */

#pragma once

#include "gst/analytics/gstclcounter.h"
#include "gst/analytics/gstcltracker.h"
#include "gstclcanvas.h"

/* Outlines the zones or lines in an array of GstClShape, and labels each with
 * its name and then @remark, which may be NULL. A name that the font cannot
 * spell is shown as the position, such as #2. */
void gst_cl_draw_shapes (GstVideoFrame *frame, const GPtrArray *shapes,
    const gchar *remark, GstClInk ink);

/* Draws an array of GstClObject, with their @ids and @labels or without. */
void gst_cl_draw_objects (
    GstVideoFrame *frame, const GArray *objects, gboolean ids, gboolean labels);

/* Draws where @object's foot has been, from an array of GstClWaypoint. */
void gst_cl_draw_trail (
    GstVideoFrame *frame, const GstClObject *object, const GArray *trail);

/* Draws clmotion's zones, and an array of GstClRejection, which may be NULL. */
void gst_cl_draw_explanation (GstVideoFrame *frame, const GArray *rejections,
    const GPtrArray *watch, const GPtrArray *ignore);

/* Draws clcount's lines and zones, which are @counter's, with their counts. */
void gst_cl_draw_counts (GstVideoFrame *frame, const GPtrArray *lines,
    const GPtrArray *zones, const GstClCounter *counter);

/* Cells along each side of a map. */
#define GST_CL_MAP_CELLS 200

/* What the program draws to help with choosing settings. */
typedef struct {
  /* Of GstClShape. Only a map has @zones and @lines, which may be NULL. */
  const GPtrArray *ignore, *watch, *zones, *lines;
  /* For a map: the seconds for which each cell was covered, row by row. A map
   * also has a grid, from which to read coordinates. Any other picture has NULL
   * here, and gets the rejections that clmotion's `explain` attached to it. */
  const gdouble *heat;
} GstClGuides;

/* Draws on the writable @buffer. Returns FALSE if that cannot be mapped. */
gboolean gst_cl_draw_guides (
    GstBuffer *buffer, const GstVideoInfo *info, const GstClGuides *guides);
