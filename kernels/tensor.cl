/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: LAYOUT, CONVERT (apply the geometry's matrix), RESIZE, REVERSE (the
 * channels), INTERLEAVE, HALF. */

#include "picture.h"

INLINE void
convert (const Picture *p, const ucharn samples[3], floatn c[3])
{
  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = to_float (samples[i]);
  if (CONVERT)
    apply_matrix (p, c);
}

/* The pixels of row @y at N columns. */
INLINE void
gather (const Picture *p, const int *columns, int y, floatn c[3])
{
  union {
    ucharn vector[3];
    uchar at[3][N];
  } samples;

  UNROLL
  for (int i = 0; i < 3; i++) {
    UNROLL
    for (int lane = 0; lane < N; lane++)
      samples.at[i][lane] =
          fetch_sample (p, p->layout == GRAY8 ? 0 : i, columns[lane], y);
  }
  convert (p, samples.vector, c);
}

/* As Tap in gstcltensor.c. A negative index is padding. */
typedef struct {
  int index;
  float weight;
} Tap;

INLINE void
interpolate (const Picture *p, global const Tap *across, Tap down,
    const float pad[3], floatn c[3])
{
  int left[N], right[N], indices[N];
  float weights[N];
  floatn rows[2][3];

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = pad[i];
  if (down.index < 0)
    return;

  UNROLL
  for (int lane = 0; lane < N; lane++) {
    indices[lane] = across[lane].index;
    weights[lane] = across[lane].weight;
    left[lane] = GREATER (indices[lane], 0);
    right[lane] = LESSER (left[lane] + 1, p->g.width - 1);
  }

  UNROLL
  for (int r = 0; r < 2; r++) {
    int y = LESSER (down.index + r, p->g.height - 1);
    floatn far[3];

    gather (p, left, y, rows[r]);
    gather (p, right, y, far);
    UNROLL
    for (int i = 0; i < 3; i++)
      rows[r][i] += PICK (floatn, weights, 0, 1, 0) * (far[i] - rows[r][i]);
  }

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = PICK (intn, indices, 0, 1, 0) < 0 ?
        c[i] :
        rows[0][i] + down.weight * (rows[1][i] - rows[0][i]);
}

INLINE void
store_values (floatn values, global uchar *tensor, long index, int count)
{
#if HALF
  ushortn halves;

  PASTE (WIDE (vstore_half), _rte) (values, 0, (half *) &halves);
  store_ushort (halves, tensor + 2 * index, count);
#else
  store_uint (WIDE (as_uint) (values), tensor + 4 * index, count);
#endif
}

/* @taps has @height entries for the rows, and then a whole number of vectors
 * for the columns. The float4s hold a value for each channel, before REVERSE.
 */
kernel void
tensor (PICTURE_ARG (in), PLANE_ARG (out), int width, int height,
    global const Tap *taps, float4 padding, float4 means, float4 scales)
{
  const Picture in = PICTURE (in, LAYOUT);
  const float pad[3] = { padding.x, padding.y, padding.z };
  const float mean[3] = { means.x, means.y, means.z },
              scale[3] = { scales.x, scales.y, scales.z };

  FOR_EACH_VECTOR (x, y, width, height) {
    long pixel = (long) y * width + x;
    floatn c[3];

    if (RESIZE) {
      interpolate (&in, taps + height + x, taps[y], pad, c);
    } else {
      ucharn samples[3];

      load_samples (&in, x, y, samples);
      convert (&in, samples, c);
    }

    union {
      floatn vector[3];
      float at[3][N];
    } planar;
    UNROLL
    for (int i = 0; i < 3; i++)
      planar.vector[REVERSE ? 2 - i : i] = (c[i] - mean[i]) * scale[i];

    float mixed[3 * N];
    UNROLL
    for (int i = 0; i < 3 * N; i++)
      mixed[i] = planar.at[i % 3][i / 3];

    UNROLL
    for (int i = 0; i < 3; i++) {
      if (INTERLEAVE)
        store_values (PICK (floatn, mixed, i * N, 1, 0), ROW (out, 0),
            3 * pixel + i * N, 3 * (width - x) - i * N);
      else
        store_values (planar.vector[i], ROW (out, 0),
            (long) i * width * height + pixel, width - x);
    }
  }
}
