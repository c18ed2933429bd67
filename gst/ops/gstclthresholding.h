/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"

typedef enum {
  GST_CL_THRESHOLD_BINARY,
  GST_CL_THRESHOLD_RANGE,
} GstClThresholdType;

/* clthreshold's properties of the same names. */
typedef struct {
  GstClThresholdType type;
  guint threshold, upper;
  guint true_value, false_value;
} GstClThresholdParams;

/* Tests the luma or GRAY16 of @in, into the GRAY8 @out. */
void gst_cl_threshold_run (GstClJob *job, const GstClImage *in,
    const GstClImage *out, const GstClThresholdParams *params);
