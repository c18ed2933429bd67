/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/regions-shared.h"

#define GST_CL_DEFAULT_MAX_REGIONS 64

/* It starts as { 0 }. */
typedef struct {
  GstClScratch packed, nodes, roots;
  GstClStorage *result;
} GstClRegions;

/* Finds the @most largest 8-connected regions above 128 in @mask that have at
 * least @min_area pixels. Pixels set in @exclude, unless it is NULL, are
 * off. */
void gst_cl_regions_run (GstClJob *job, GstClRegions *state,
    const GstClImage *mask, const GstClImage *exclude, guint min_area,
    guint most);

/* After the submit: waits for an array of GstClRegion, largest first. */
GArray *gst_cl_regions_collect (GstClRegions *state, GError **error);

void gst_cl_regions_clear (GstClRegions *state);
