/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A square window as a pass along rows and a pass down columns, so that it
 * costs its side and not its area. Options: FOLD. */

#include "morph-shared.h"
#include "vector.h"

#if FOLD == GST_CL_FOLD_MINIMUM
#define START 255
#define COMBINE(total, value) LESSER (total, value)
#elif FOLD == GST_CL_FOLD_MAXIMUM
#define START 0
#define COMBINE(total, value) GREATER (total, value)
#else
#define START 0
#define COMBINE(total, value) \
  ((value) > (uchar) 128 ? (total) + (uchar) 1 : (total))
#endif

kernel void
along_rows (PLANE_ARG (in), PLANE_ARG (out), int width, int height, int radius)
{
  FOR_EACH_VECTOR (x, y, width, height) {
    global const uchar *row = ROW (in, y);
    ucharn total = START;

    if (x >= radius && x + N + radius <= width) {
      for (int i = -radius; i <= radius; i++) {
        ucharn value = load_uchar (row + x + i, N);

        total = COMBINE (total, value);
      }
    } else {
      uchar window[N + 2 * GST_CL_MORPH_LARGEST_RADIUS];

      for (int i = 0; i < N + 2 * radius; i++)
        window[i] = row[CLAMP (x + i - radius, 0, width - 1)];
      for (int i = 0; i <= 2 * radius; i++) {
        ucharn value = WIDE (vload) (0, window + i);

        total = COMBINE (total, value);
      }
    }
    store_uchar (total, ROW (out, y) + x, width - x);
  }
}

kernel void
down_columns (
    PLANE_ARG (in), PLANE_ARG (out), int width, int height, int radius)
{
  const ushort half_window = (2 * radius + 1) * (2 * radius + 1) / 2;

  FOR_EACH_VECTOR (x, y, width, height) {
    ucharn total = START;
    ushortn count = 0;

    for (int i = -radius; i <= radius; i++) {
      ucharn value =
          load_uchar (ROW (in, CLAMP (y + i, 0, height - 1)) + x, width - x);

      total = COMBINE (total, value);
      count += to_ushort (value);
    }
    if (FOLD == GST_CL_FOLD_COUNT)
      total = to_uchar (count > half_window);
    store_uchar (total, ROW (out, y) + x, width - x);
  }
}
