/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What `display` shows. */

#pragma once

#include "gst/analytics/gstclcounter.h"
#include "gstclcanvas.h"

/* Outlines the zone or line at @index in an array of GstClShape, and labels it
 * with its name and then @remark, which may be NULL. Accents are dropped, and a
 * name that Latin letters cannot spell is shown as the position, such as #2. */
void gst_cl_overlay_shape (GstVideoFrame *frame, const GPtrArray *shapes,
    guint index, const gchar *remark, GstClInk ink);

/* Draws clmotion's array of GstClObject and its zones on the writable @buffer.
 * With nothing to draw, it maps nothing. */
gboolean gst_cl_overlay_motion (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *objects, const GPtrArray *watch, const GPtrArray *ignore,
    GError **error);

/* Draws clcount's lines and zones, which are @counter's, with their counts. */
void gst_cl_overlay_counts (GstVideoFrame *frame, const GPtrArray *lines,
    const GPtrArray *zones, const GstClCounter *counter);
