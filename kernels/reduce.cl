/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Averages blocks of FACTOR x FACTOR pixels, component by component as stored.
 * Options: LAYOUT, FACTOR. */

#include "picture.h"

#define COMPONENTS (LAYOUT == GRAY8 ? 1 : 3)

/* Unrolled, the sums across a block become shuffles. */
#if FACTOR <= 8
#define UNROLL_BLOCK UNROLL
#else
#define UNROLL_BLOCK
#endif

/* The output's planes are @plane_size bytes apart. */
kernel void
reduce (
    PICTURE_ARG (in), PLANE_ARG (out), long plane_size, int width, int height)
{
  const Picture in = PICTURE (in, LAYOUT);

  FOR_EACH_VECTOR (x, y, width, height) {
    int rows = LESSER (FACTOR, in.g.height - y * FACTOR);
    union {
      intn vector[FACTOR];
      int at[FACTOR * N];
    } columns[COMPONENTS];

    UNROLL_BLOCK
    for (int j = 0; j < FACTOR; j++) {
      int from = x * FACTOR + j * N;
      intn sum[3] = { 0, 0, 0 };

      for (int r = 0; r < rows && from < in.g.width; r++) {
        ucharn samples[3];

        load_samples (&in, from, y * FACTOR + r, samples);
        UNROLL
        for (int c = 0; c < COMPONENTS; c++)
          sum[c] += to_int (samples[c]);
      }
      UNROLL
      for (int c = 0; c < COMPONENTS; c++)
        columns[c].vector[j] = from + LANE < in.g.width ? sum[c] : (intn) (0);
    }

    /* Blocks at the right and bottom edges may be short. */
    intn across = in.g.width - (x + LANE) * FACTOR;
    floatn share =
        1.0f / to_float (CLAMP (across, (intn) (1), (intn) (FACTOR)) * rows);

    UNROLL
    for (int c = 0; c < COMPONENTS; c++) {
      intn sum = 0;

      UNROLL_BLOCK
      for (int i = 0; i < FACTOR; i++)
        sum += PICK (intn, columns[c].at, i, FACTOR, 0);
      store_uchar (to_uchar (to_int (to_float (sum) * share + 0.5f)),
          ROW (out, y) + c * plane_size + x, width - x);
    }
  }
}
