/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the blur kernels are told about a plane. */

#pragma once

#include "shared.h"

/* In samples. */
#define GST_CL_BLUR_LARGEST_RADIUS 31
/* The largest radius of a median, and of the GPU's kernel for small windows. */
#define GST_CL_BLUR_SMALL_RADIUS 2
/* The rows that a work-item of that kernel writes. It reads four more. */
#define GST_CL_BLUR_SMALL_ROWS 8

/* A weight of 1, in the unit of a table of weights. */
#define GST_CL_BLUR_ONE 65536

/* One axis of a window. */
typedef struct {
  cl_int radius;
  /* Where its weights start in the table: the middle one, and then outwards. */
  cl_int weights;
} GstClBlurAxis;

/* Rows of bytes in which every byte is blurred with those of its component. */
typedef struct {
  /* The bytes in a row, and those from one sample to its neighbour. */
  cl_int length, step;
  /* The rows, and the first that blur() writes. */
  cl_int height, top;
  /* 0 or 1 to leave the even or the odd bytes of the output as they are, as
   * the chroma of YUY2 does with its luma. Otherwise -1. */
  cl_int kept;
  GstClBlurAxis across, down;
} GstClBlurPlane;
