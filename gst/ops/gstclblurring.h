/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "gstcltable.h"
#include "kernels/blur-shared.h"

typedef enum {
  GST_CL_BLUR_GAUSSIAN,
  GST_CL_BLUR_BOX,
  GST_CL_BLUR_MEDIAN,
} GstClBlurMethod;

/* clblur's properties of the same names. */
typedef struct {
  GstClBlurMethod method;
  guint radius;
  gdouble sigma;
} GstClBlurParams;

/* Between pictures of one format and size. @weights starts as { 0 }. */
void gst_cl_blur_run (GstClJob *job, GstClTable *weights, const GstClImage *in,
    const GstClImage *out, const GstClBlurParams *params);
