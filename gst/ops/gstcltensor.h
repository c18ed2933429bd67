/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"

typedef enum {
  GST_CL_TENSOR_YUV,
  GST_CL_TENSOR_RGB,
  GST_CL_TENSOR_BGR,
} GstClTensorColor;

typedef enum {
  GST_CL_TENSOR_NCHW,
  GST_CL_TENSOR_NHWC,
} GstClTensorLayout;

typedef enum {
  GST_CL_TENSOR_FLOAT32,
  GST_CL_TENSOR_FLOAT16,
} GstClTensorType;

typedef enum {
  GST_CL_FIT_STRETCH,
  GST_CL_FIT_LETTERBOX,
  GST_CL_FIT_CROP,
} GstClFit;

/* clyuvnorm's properties of the same names. */
typedef struct {
  GstClTensorColor color;
  GstClTensorLayout layout;
  GstClTensorType type;
  guint width, height;
  GstClFit fit;
  guint pad_value;
  gdouble mean[3], std[3];
} GstClTensorParams;

/* Along one axis: @source pixels become @scaled, from @offset in a tensor of
 * @size. */
typedef struct {
  gint source, size, scaled, offset;
} GstClPlacement;

/* It starts as { 0 }. */
typedef struct {
  /* Of the last frame. */
  GstClPlacement across, down;
  GstClScratch taps;
} GstClTensor;

/* Packed values, from @offset bytes into @mem. */
typedef struct {
  cl_mem mem;
  gsize offset;
} GstClBytes;

void gst_cl_tensor_run (GstClJob *job, GstClTensor *state, const GstClImage *in,
    const GstClBytes *out, const GstClTensorParams *params);

void gst_cl_tensor_clear (GstClTensor *state);
