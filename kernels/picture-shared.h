/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a picture lies in memory. */

#pragma once

#include "shared.h"

/* The longest side of a picture, in pixels. */
#define GST_CL_LONGEST_SIDE 16384

/* How pixels are stored. Formats that differ only in
 * their GstClGeometry share a layout, and so a compiled program. */
typedef enum {
  GST_CL_LAYOUT_GRAY8,
  GST_CL_LAYOUT_GRAY16,
  GST_CL_LAYOUT_PLANAR,
  GST_CL_LAYOUT_PLANAR_HALF,
  GST_CL_LAYOUT_SEMI_PLANAR,
  GST_CL_LAYOUT_PACKED_YUV,
  GST_CL_LAYOUT_RGB24,
  GST_CL_LAYOUT_RGB32,
} GstClLayout;

/* Components are Y, U, V or R, G, B. */
typedef struct {
  /* Of the plane that holds each component. */
  cl_long offset[3];
  cl_int stride[3];
  /* Each component's byte within a pixel, or a pair of pixels. */
  cl_int position[3];
  cl_int width, height;
  cl_int chroma_rows_shift;
  /* Luma from R, G, B and 1, in units of 1/65536. */
  cl_int luma[4];
  /* R, G and B from Y, U, V and 1, row after row. */
  cl_float matrix[3 * 4];
  cl_int unused;
} GstClGeometry;
