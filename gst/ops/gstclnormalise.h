/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcltable.h"
#include "kernels/tensor-shared.h"

/* Tensor to tensor: (x - mean) / std for each channel. */

typedef enum {
  GST_CL_TENSOR_NCHW,
  GST_CL_TENSOR_NHWC,
} GstClTensorLayout;

/* A tensor has less than 4 GiB, which is what a buffer pool can hold. */
typedef struct {
  GstClTensorType type;
  GstClTensorLayout layout;
  guint width, height, channels, batch;
} GstClTensorInfo;

/* In bytes. */
gsize gst_cl_tensor_info_size (const GstClTensorInfo *info);

/* How results are stored. Only the 8-bit types use the two numbers. */
typedef struct {
  GstClTensorType type;
  gdouble quant_scale;
  gint zero_point;
} GstClEncoding;

/* What a kernel divides by, for a channel with @std. */
gdouble gst_cl_encoding_divisor (const GstClEncoding *encoding, gdouble std);

/* Packed values, from @offset bytes into @mem. */
typedef struct {
  cl_mem mem;
  gsize offset;
} GstClBytes;

/* @mean and @std have @count numbers each: one, or one for each channel. */
void gst_cl_normalise_run (GstClJob *job, GstClTable *state,
    const GstClBytes *in, const GstClTensorInfo *info, const GstClBytes *out,
    const GstClEncoding *encoding, const gdouble *mean, const gdouble *std,
    guint count);
