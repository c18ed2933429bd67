/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Erosion, dilation and majority in a square window. The kernel has a copy of
 * its loops for each GstClFold, so that the operation can change with no
 * compile. */

#define LONG_N 64
#define LINE_TYPE uchar

#include "morph-shared.h"
#include "window.h"

INLINE ucharn
pick (int fold, ucharn a, ucharn b)
{
  return fold == GST_CL_FOLD_MINIMUM ? LESSER (a, b) : GREATER (a, b);
}

INLINE ucharn
count_set (ucharn value)
{
  return to_uchar (value > (uchar) 128) & (uchar) 1;
}

INLINE void
fold_columns (int fold, const Chunk *c, PLANE_ARG (in), int height, int radius)
{
  FOR_EACH_COLUMN_VECTOR (x, c) {
    const int count = c->length - x;
    ucharn total = load_uchar (ROW (in, c->y) + x, count);

    if (fold == GST_CL_FOLD_COUNT)
      total = count_set (total);
    NO_UNROLL
    for (int i = 1; i <= radius; i++) {
      ucharn above = load_uchar (ROW (in, GREATER (c->y - i, 0)) + x, count),
             below = load_uchar (
                 ROW (in, LESSER (c->y + i, height - 1)) + x, count);

      total = fold == GST_CL_FOLD_COUNT ?
          total + count_set (above) + count_set (below) :
          pick (fold, total, pick (fold, above, below));
    }
    LINE_VECTOR (c, x) = total;
  }
}

INLINE void
fold_line (int fold, const Chunk *c, global uchar *row, int radius)
{
  const ushort half_window = (2 * radius + 1) * (2 * radius + 1) / 2;

  FOR_EACH_SHARE (x, c->from, c->to, N) {
    ucharn total = LINE_VECTOR (c, x);
    ushortn count = to_ushort (total);

    NO_UNROLL
    for (int i = 1; i <= radius; i++) {
      ucharn left = LINE_VECTOR (c, x - i), right = LINE_VECTOR (c, x + i);

      total = pick (fold, total, pick (fold, left, right));
      count += to_ushort (left + right);
    }
    store_uchar (
        fold == GST_CL_FOLD_COUNT ? to_uchar (count > half_window) : total,
        row + x, c->length - x);
  }
}

kernel void
morph (PLANE_ARG (in), PLANE_ARG (out), int width, int height, int radius,
    int fold)
{
  local uchar line[LINE_LENGTH] __attribute__ ((aligned (64)));
  const Chunk chunk = find_chunk (line, width, 1, radius);

  if (fold == GST_CL_FOLD_MINIMUM)
    fold_columns (
        GST_CL_FOLD_MINIMUM, &chunk, in, in_offset, in_stride, height, radius);
  else if (fold == GST_CL_FOLD_MAXIMUM)
    fold_columns (
        GST_CL_FOLD_MAXIMUM, &chunk, in, in_offset, in_stride, height, radius);
  else
    fold_columns (
        GST_CL_FOLD_COUNT, &chunk, in, in_offset, in_stride, height, radius);
  finish_line (&chunk);
  if (fold == GST_CL_FOLD_MINIMUM)
    fold_line (GST_CL_FOLD_MINIMUM, &chunk, ROW (out, chunk.y), radius);
  else if (fold == GST_CL_FOLD_MAXIMUM)
    fold_line (GST_CL_FOLD_MAXIMUM, &chunk, ROW (out, chunk.y), radius);
  else
    fold_line (GST_CL_FOLD_COUNT, &chunk, ROW (out, chunk.y), radius);
}
