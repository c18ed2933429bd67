/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Erosion, dilation and majority in a square window. The kernel has a copy of
 * its loops for each GstClFold, so that the operation can change with no
 * compile. */

#define LONG_N 64
#define LINE_TYPE uchar
#define LARGEST_RADIUS GST_CL_MORPH_LARGEST_RADIUS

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

INLINE ucharn
fold_column (int fold, const Chunk *c, int radius, int x, int left)
{
  ucharn total = load_row (c, 0, x, left);

  read_below (c, radius, x);
  if (fold == GST_CL_FOLD_COUNT)
    total = count_set (total);
  NO_UNROLL
  for (int i = 1; i <= radius; i++) {
    ucharn above = load_row (c, -i, x, left), below = load_row (c, i, x, left);

    total = fold == GST_CL_FOLD_COUNT ?
        total + count_set (above) + count_set (below) :
        pick (fold, total, pick (fold, above, below));
  }
  return total;
}

INLINE ucharn
fold_line (int fold, const Chunk *c, int radius, int x)
{
  const ushort half_window = (2 * radius + 1) * (2 * radius + 1) / 2;
  ucharn total = LINE_VECTOR (c, x);
  ushortn count = to_ushort (total);

  NO_UNROLL
  for (int i = 1; i <= radius; i++) {
    ucharn before = LINE_VECTOR (c, x - i), after = LINE_VECTOR (c, x + i);

    total = pick (fold, total, pick (fold, before, after));
    count += to_ushort (before + after);
  }
  return fold == GST_CL_FOLD_COUNT ? to_uchar (count > half_window) : total;
}

/* Runs @STEP (fold, radius), with constants for the usual radius. */
#define CHOOSE(STEP) \
  if (fold == GST_CL_FOLD_COUNT) \
    STEP (GST_CL_FOLD_COUNT, radius); \
  else if (fold == GST_CL_FOLD_MINIMUM && radius == 1) \
    STEP (GST_CL_FOLD_MINIMUM, 1); \
  else if (fold == GST_CL_FOLD_MINIMUM) \
    STEP (GST_CL_FOLD_MINIMUM, radius); \
  else if (radius == 1) \
    STEP (GST_CL_FOLD_MAXIMUM, 1); \
  else \
    STEP (GST_CL_FOLD_MAXIMUM, radius)

kernel void
morph (PLANE_ARG (in), PLANE_ARG (out), int width, int height, int radius,
    int fold)
{
  DECLARE_CHUNK (chunk, in, 0, width, height, 1, radius, radius);
  global uchar *row = ROW (out, chunk.y);

#define DOWN(fold, radius) \
  VISIT_COLUMNS (&chunk, \
      LINE_VECTOR (&chunk, x) = fold_column (fold, &chunk, radius, x, left))
#define ACROSS(fold, radius) \
  VISIT_OUTPUT (&chunk, \
      store_uchar (fold_line (fold, &chunk, radius, x), row + x, left))

  CHOOSE (DOWN);
  finish_line (&chunk);
  CHOOSE (ACROSS);
}
