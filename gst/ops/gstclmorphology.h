/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/morph-shared.h"

typedef enum {
  GST_CL_MORPH_ERODE,
  GST_CL_MORPH_DILATE,
  GST_CL_MORPH_OPEN,
  GST_CL_MORPH_CLOSE,
  GST_CL_MORPH_MAJORITY,
} GstClMorphOperation;

/* clmorph's properties of the same names. */
typedef struct {
  GstClMorphOperation operation;
  guint radius;
} GstClMorphParams;

/* From GRAY8 to GRAY8, by way of @scratch. */
void gst_cl_morph_run (GstClJob *job, GstClScratch *scratch,
    const GstClImage *in, const GstClImage *out,
    const GstClMorphParams *params);
