/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A tensor's values, and where each picture in it comes from. */

#pragma once

#include "shared.h"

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

/* One pixel, in the unit of a GstClSampling's positions. Floats would lose a
 * part in ten thousand at 4K. */
#define GST_CL_WHOLE_PIXEL 0x1p32f

/* Along one axis of one picture. */
typedef struct {
  /* The position in the frame of the tensor's pixel @begin, and the distance to
   * that of the next. The middle of the frame's first pixel is at 0. */
  cl_long origin, step;
  /* The tensor's pixels before @begin, and from @end on, are padding. */
  cl_int begin, end;
  /* The first and the last of the frame's pixels that may be read. */
  cl_int low, high;
} GstClSampling;

/* The work-items in a GPU's group, for antialiasing. */
#define GST_CL_ANTIALIAS_GROUP 64
