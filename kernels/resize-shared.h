/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where the pixels of a resized picture come from. */

#pragma once

#include "shared.h"

typedef enum {
  GST_CL_INTERPOLATION_LINEAR,
  GST_CL_INTERPOLATION_ANTIALIAS,
  GST_CL_INTERPOLATION_NEAREST,
} GstClInterpolation;

/* One pixel, in the unit of a GstClSampling's positions. Floats would lose a
 * part in ten thousand at 4K. */
#define GST_CL_WHOLE_PIXEL 0x1p32f

/* Along one axis of one picture. */
typedef struct {
  /* The position in the frame of the output's pixel @begin, and the distance to
   * that of the next. The middle of the frame's first pixel is at 0. */
  cl_long origin, step;
  /* The output's pixels before @begin, and from @end on, are padding. */
  cl_int begin, end;
  /* The first and the last of the frame's pixels that may be read. */
  cl_int low, high;
} GstClSampling;
