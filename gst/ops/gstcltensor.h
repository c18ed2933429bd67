/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "gstclnormalise.h"
#include "gstclplacement.h"

/* Pictures to a tensor. */

typedef enum {
  GST_CL_TENSOR_YUV,
  GST_CL_TENSOR_RGB,
  GST_CL_TENSOR_BGR,
} GstClTensorColor;

/* clyuvnorm's properties of the same names. */
typedef struct {
  GstClTensorColor color;
  GstClTensorLayout layout;
  GstClEncoding encoding;
  guint width, height;
  GstClInterpolation interpolation;
  guint pad_value;
  gdouble mean[3], std[3];
} GstClTensorParams;

/* It starts as { 0 }. */
typedef struct {
  GstClTable samplings;
  /* Once @started, what chose the last frame's kernels. */
  gboolean started, same_size;
  GstClLayout layout;
} GstClTensor;

/* Fills a tensor of @batch pictures, in one launch: @count from @placements,
 * which lie inside @in, and then zero bytes. @params must have a size. */
void gst_cl_tensor_run_batch (GstClJob *job, GstClTensor *state,
    const GstClImage *in, const GstClPlacement *placements, guint count,
    guint batch, const GstClBytes *out, const GstClTensorParams *params);

/* The same for all of @in, stretched. A size of 0 is @in's. */
void gst_cl_tensor_run (GstClJob *job, GstClTensor *state, const GstClImage *in,
    const GstClBytes *out, const GstClTensorParams *params);

void gst_cl_tensor_clear (GstClTensor *state);
