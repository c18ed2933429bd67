/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstclnormalise.h"

/* Tensors in caps, as NNStreamer writes them. */

#define GST_CL_TENSOR_CAPS(types) \
  "other/tensors, format = (string) static, num_tensors = (int) 1, " \
  "types = (string) { " types " }, framerate = (fraction) [ 0, max ]"

/* Caps do not tell the @layout. FALSE, with @error, if @structure lacks a type
 * or valid dimensions, or if the tensor is too large. */
gboolean gst_cl_tensor_info_parse (GstClTensorInfo *info,
    const GstStructure *structure, GstClTensorLayout layout, GError **error);

/* The caps of the tensor that the picture or tensor @input becomes, as far as
 * that is fixed. A picture's takes its shape from @wanted, where a width or
 * height of 0 is the input's. A tensor's takes only the type. */
GstCaps *gst_cl_tensor_caps_for (
    const GstStructure *input, const GstClTensorInfo *wanted);
