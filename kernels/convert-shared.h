/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The part of a picture that is converted, and a CPU's room for resizing it. */

#pragma once

#include "resize-shared.h"

/* A cropped and turned picture. Its pixel (x, y) is the frame's pixel (left,
 * top) + x across + y down. */
typedef struct {
  cl_int width, height;
  cl_int left, top;
  cl_int across_x, across_y, down_x, down_y;
} GstClView;

/* A CPU's work-item resizes a band of rows, and has a room of floats for that.
 * Offsets and sizes count floats, and are multiples of 16. */
typedef struct {
  /* The output's rows in a band: an even number. */
  cl_int rows;
  cl_int size;
  /* It starts with a line of column sums for each channel of two rows. */
  cl_int line_size;
  /* For each vector of the output: each lane's first column, and then its
   * weight for each of @taps columns. */
  cl_int column_weights, taps;
  /* Two weights for each row under two rows of the output. */
  cl_int row_weights;
} GstClBand;
