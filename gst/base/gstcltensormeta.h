/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

#include "gst/ops/gstclplacement.h"
#include "gstclboxes.h"

/* From a frame's regions of interest to the pictures in a tensor, and to the
 * custom meta `GstClTensorMeta`, which maps those back to the frame. */

void gst_cl_tensor_meta_register (void);

/* Appends to @placements each of @frame's regions that has a pixel in it, cut
 * but not yet fitted. Returns an array with the GstClObject of each. */
GArray *gst_cl_tensor_meta_find_regions (GstBuffer *frame,
    const GstVideoInfo *info, gdouble margin, guint min_size,
    GArray *placements);

/* Describes a @tensor that holds one whole frame. */
void gst_cl_tensor_meta_set_frame (
    GstBuffer *tensor, const GstClPlacement *placement);

/* Describes a @tensor that holds @count regions. */
void gst_cl_tensor_meta_set_regions (GstBuffer *tensor,
    const GstClPlacement *placements, const GstClObject *regions, guint count);

/* Gives @tensor a meta that maps it to itself, unless it has one. */
void gst_cl_tensor_meta_ensure (GstBuffer *tensor);
