/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/appearance-shared.h"
#include "kernels/regions-shared.h"

#define GST_CL_DEFAULT_MAX_REGIONS 64

/* The robust method's planes, in which the regions of its mask are looked at.
 */
typedef struct {
  GstClCells grid;
  cl_mem frame, previous, backdrop, scene;
} GstClSubject;

/* It starts as { 0 }. */
typedef struct {
  GstClScratch packed, nodes, roots;
  GstClStorage *result;
  /* The size of @packed. */
  cl_int words, height;
} GstClRegions;

#define GST_CL_REGIONS_PARTS 3

/* Readies @state for a mask of this size, and lists the memory that it needs,
 * for a caller that reserves it with its own. */
void gst_cl_regions_list_parts (GstClRegions *state, gint width, gint height,
    GstClPart parts[GST_CL_REGIONS_PARTS]);

/* Finds the @most largest 8-connected regions above 128 in @mask that have at
 * least @min_area pixels. With a @subject, which needs @most to be
 * GST_CL_MOST_DESCRIBED, it takes the mask as gst_cl_robust_label() has packed
 * it, and also sums up how the regions look. */
void gst_cl_regions_run (GstClJob *job, GstClRegions *state,
    const GstClImage *mask, const GstClSubject *subject, guint min_area,
    guint most);

/* After gst_cl_regions_run(): writes the pixels of its mask that counted to the
 * GRAY8 @out, as 255. */
void gst_cl_regions_show (
    GstClJob *job, GstClRegions *state, const GstClImage *out);

/* After the submit: waits for an array of GstClRegion, largest first.
 * @appearances is NULL unless there was a subject. */
GArray *gst_cl_regions_collect (
    GstClRegions *state, GstClAppearanceSums *appearances, GError **error);

void gst_cl_regions_clear (GstClRegions *state);
