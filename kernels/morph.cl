/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A square window as a pass along rows and a pass down columns, so that it
 * costs its side and not its area. Each kernel has a copy of its loops for each
 * GstClFold, so that the operation can change with no compile. */

#include "morph-shared.h"
#include "vector.h"

#define START(fold) (ucharn) ((fold) == GST_CL_FOLD_MINIMUM ? 255 : 0)

INLINE ucharn
combine (int fold, ucharn total, ucharn value)
{
  if (fold == GST_CL_FOLD_MINIMUM)
    return LESSER (total, value);
  if (fold == GST_CL_FOLD_MAXIMUM)
    return GREATER (total, value);
  return value > (uchar) 128 ? total + (uchar) 1 : total;
}

INLINE ucharn
fold_row (int fold, global const uchar *centre, int radius)
{
  ucharn total = START (fold);

  for (int i = -radius; i <= radius; i++)
    total = combine (fold, total, load_uchar (centre + i, N));
  return total;
}

kernel void
along_rows (PLANE_ARG (in), PLANE_ARG (out), int width, int height, int radius,
    int fold)
{
  FOR_EACH_VECTOR (x, y, width, height) {
    global const uchar *row = ROW (in, y);
    ucharn total = START (fold);

    if (x < radius || x + N + radius > width) {
      uchar window[N + 2 * GST_CL_MORPH_LARGEST_RADIUS];

      for (int i = 0; i < N + 2 * radius; i++)
        window[i] = row[CLAMP (x + i - radius, 0, width - 1)];
      for (int i = 0; i <= 2 * radius; i++)
        total = combine (fold, total, WIDE (vload) (0, window + i));
    } else if (fold == GST_CL_FOLD_MINIMUM) {
      total = fold_row (GST_CL_FOLD_MINIMUM, row + x, radius);
    } else if (fold == GST_CL_FOLD_MAXIMUM) {
      total = fold_row (GST_CL_FOLD_MAXIMUM, row + x, radius);
    } else {
      total = fold_row (GST_CL_FOLD_COUNT, row + x, radius);
    }
    store_uchar (total, ROW (out, y) + x, width - x);
  }
}

INLINE ucharn
fold_column (int fold, global const uchar *top, int stride, int y, int height,
    int pixels, int radius)
{
  const ushort half_window = (2 * radius + 1) * (2 * radius + 1) / 2;
  ucharn total = START (fold);
  ushortn count = 0;

  for (int i = -radius; i <= radius; i++) {
    ucharn value =
        load_uchar (top + (long) CLAMP (y + i, 0, height - 1) * stride, pixels);

    total = combine (fold, total, value);
    count += to_ushort (value);
  }
  return fold == GST_CL_FOLD_COUNT ? to_uchar (count > half_window) : total;
}

kernel void
down_columns (PLANE_ARG (in), PLANE_ARG (out), int width, int height,
    int radius, int fold)
{
#define FOLD_COLUMN(fold) \
  fold_column (fold, ROW (in, 0) + x, in_stride, y, height, width - x, radius)

  FOR_EACH_VECTOR (x, y, width, height) {
    ucharn total;

    if (fold == GST_CL_FOLD_MINIMUM)
      total = FOLD_COLUMN (GST_CL_FOLD_MINIMUM);
    else if (fold == GST_CL_FOLD_MAXIMUM)
      total = FOLD_COLUMN (GST_CL_FOLD_MAXIMUM);
    else
      total = FOLD_COLUMN (GST_CL_FOLD_COUNT);
    store_uchar (total, ROW (out, y) + x, width - x);
  }
}
