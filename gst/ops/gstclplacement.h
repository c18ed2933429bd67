/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Which of a frame's pixels go where in a tensor. Arrays of two are across, and
 * then down. */

typedef enum {
  GST_CL_FIT_STRETCH,
  GST_CL_FIT_LETTERBOX,
  GST_CL_FIT_CROP,
} GstClFit;

/* Along one axis: the frame's @length pixels from @start become @scaled pixels,
 * from @offset in the tensor. Those two are whole numbers, which for a crop of
 * a thin picture can be too large for an int. */
typedef struct {
  gint start, length;
  gdouble scaled, offset;
} GstClExtent;

typedef struct {
  GstClExtent axes[2];
} GstClPlacement;

/* Sets the @start and @length of @axis from a box's, grown as clyuvnorm's
 * `margin` and `min-size` say, inside a frame of @frame pixels. FALSE if the
 * box has no pixel in the frame. */
gboolean gst_cl_extent_cut (GstClExtent *axis, gint64 start, gint64 length,
    gint frame, gdouble margin, guint min_size);

/* Sets each @scaled and @offset for a tensor of @size. A pixel is displayed
 * with the sides @pixel. @crop_ratio counts only for GST_CL_FIT_CROP. */
void gst_cl_placement_fit (GstClPlacement *placement, const gint size[2],
    const gint pixel[2], GstClFit fit, gdouble crop_ratio);
