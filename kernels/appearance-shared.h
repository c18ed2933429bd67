/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the regions of the robust method's mask look like, for the tracker. */

#pragma once

#include "block-shared.h"
#include "robust/robust-shared.h"

#define GST_CL_MOST_DESCRIBED 64
/* A region is sampled on this many rows, and as many columns. */
#define GST_CL_SAMPLE_SIDE 16

/* Its movement is measured in a grid of blocks over its box, of no more rows
 * and columns than that. Blocks are at least this many cells apart, so that
 * they overlap by no more than a quarter. */
#define GST_CL_BLOCK_PITCH 6
#define GST_CL_BLOCKS_ALONG(side) \
  CLAMP ((int) (side) / GST_CL_BLOCK_PITCH, 1, GST_CL_SAMPLE_SIDE)
#define GST_CL_MOST_BLOCKS (GST_CL_SAMPLE_SIDE * GST_CL_SAMPLE_SIDE)

/* Sums over a sample of one region. Levels are added up over R, G and B. */
enum {
  /* Cells inside it, and those of them in its upper half. */
  GST_CL_SUM_CELLS,
  GST_CL_SUM_UPPER_CELLS,
  /* R, G and B of the upper half, and then of the lower. */
  GST_CL_SUM_COLOURS,
  /* The cells that are brighter than the backdrop, and how far all are from it.
   */
  GST_CL_SUM_BRIGHTER = GST_CL_SUM_COLOURS + 6,
  GST_CL_SUM_CONTRAST,
  /* How far they are from the frame before. */
  GST_CL_SUM_CHANGE,
  /* How far their colours are from it, apart from brightness. */
  GST_CL_SUM_TINT,
  /* Their second differences, which only fine detail has. */
  GST_CL_SUM_DETAIL,
  /* The slopes of the frame, of the backdrop, and what the two have in common.
   */
  GST_CL_SUM_SEEN_TEXTURE,
  GST_CL_SUM_LEARNT_TEXTURE,
  GST_CL_SUM_COMMON_TEXTURE,
  /* Places on its outline, and the steps there in the frame and the backdrop.
   */
  GST_CL_SUM_OUTLINES,
  GST_CL_SUM_SEEN_STEP,
  GST_CL_SUM_LEARNT_STEP,
  /* How much of the change ends there within two cells, and how much in all. */
  GST_CL_SUM_NARROW_STEP,
  GST_CL_SUM_WIDE_STEP,
  /* Further outside it: how far the frame is from the backdrop, and from the
   * frame before. */
  GST_CL_SUM_OUTER_CONTRAST,
  GST_CL_SUM_OUTER_CHANGE,
  /* For each sampled row, a bit for each sampled column that it covers. */
  GST_CL_SUM_SHAPE,
  GST_CL_SUM_COUNT = GST_CL_SUM_SHAPE + GST_CL_SAMPLE_SIDE
};

/* It follows the list of regions, and has their sums in the same order. */
typedef struct {
  GstClCamera camera;
  cl_int sums[GST_CL_MOST_DESCRIBED * GST_CL_SUM_COUNT];
  /* The results of each region's blocks, row by row. */
  cl_int blocks[GST_CL_MOST_DESCRIBED * GST_CL_MOST_BLOCKS];
} GstClAppearanceSums;
