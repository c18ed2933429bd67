/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What block matching finds in one small block of a region. */

#pragma once

typedef enum {
  /* It is in the region's box, and not in the region. */
  GST_CL_BLOCK_OUTSIDE,
  /* It is as it was in the frame before: at rest, or too flat to tell. */
  GST_CL_BLOCK_STILL,
  /* The same, and plainer than the background, as the place of something that
   * has left is. */
  GST_CL_BLOCK_GHOST,
  /* It has changed, and no motion vector explains that. */
  GST_CL_BLOCK_CHANGED,
  GST_CL_BLOCK_MOVED,
  GST_CL_BLOCK_KINDS
} GstClBlockKind;

/* A block's side, in cells. */
#define GST_CL_BLOCK_SIDE 8

/* A result is an int with the kind in its low byte, and then 12 bits for each
 * part of the motion vector, in these parts of a cell. */
#define GST_CL_CELL_PARTS 32
#define GST_CL_BLOCK_RESULT(x, y) \
  (GST_CL_BLOCK_MOVED + (((x) &0xfff) << 8) + (y) * (1 << 20))
#define GST_CL_BLOCK_KIND(result) ((result) &0xff)
#define GST_CL_BLOCK_X(result) ((((result) >> 8 & 0xfff) ^ 0x800) - 0x800)
#define GST_CL_BLOCK_Y(result) ((result) >> 20)
