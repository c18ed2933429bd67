/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A tensor's values. */

#pragma once

#include "resize-shared.h"

typedef enum {
  GST_CL_TENSOR_FLOAT32,
  GST_CL_TENSOR_FLOAT16,
  GST_CL_TENSOR_UINT8,
  GST_CL_TENSOR_INT8,
} GstClTensorType;

/* In bytes. */
#define GST_CL_VALUE_SIZE(type) \
  ((type) == GST_CL_TENSOR_FLOAT32        ? 4 : \
          (type) == GST_CL_TENSOR_FLOAT16 ? 2 : \
                                            1)
#define GST_CL_IS_QUANTISED(type) (GST_CL_VALUE_SIZE (type) == 1)

/* The work-items in a GPU's group, for antialiasing. */
#define GST_CL_ANTIALIAS_GROUP 64
