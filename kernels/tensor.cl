/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: LAYOUT, CONVERT (apply the geometry's matrix), RESIZE, REVERSE (the
 * channels), INTERLEAVE, HALF. */

#include "picture.h"

/* Four bytes of @row at each of N offsets, moved back where they would pass the
 * row's @size. The result starts at the bytes that were asked for. */
INLINE uintn
gather_words (global const uchar *row, intn offsets, int size)
{
  typedef struct __attribute__ ((packed)) {
    uint value;
  } Word;
  union {
    intn vector;
    int at[N];
  } starts = { LESSER (offsets, (intn) (size - 4)) };
  uint words[N];

  UNROLL
  for (int lane = 0; lane < N; lane++)
    words[lane] = ((global const Word *) (row + (uint) starts.at[lane]))->value;
  return PICK (uintn, words, 0, 1, 0) >>
      to_uint (8 * (offsets - starts.vector));
}

/* Stored component @i of the pixels of row @y at N columns, and of those @step
 * further on, where that is 0 or 1. Gathering is the cost of a resize on a CPU,
 * so one word serves as many samples as it can. */
INLINE void
gather (const Picture *p, int i, intn x, intn step, int y, floatn *near,
    floatn *far)
{
#if N == 1
  *near = fetch_sample (p, i, x, y);
  *far = fetch_sample (p, i, x + step, y);
#else
  global const uchar *row = row_of (p, i, y);
  int even_width = (p->g.width + 1) & ~1;
  intn at[2] = { x, x + step };
  uintn words[2];

  if (p->layout >= GST_CL_LAYOUT_PACKED_YUV) {
    int pixel = p->layout == GST_CL_LAYOUT_RGB24 ? 3 :
        p->layout == GST_CL_LAYOUT_RGB32         ? 4 :
                                                   2;

    UNROLL
    for (int k = 0; k < 2; k++) {
      intn first = p->layout == GST_CL_LAYOUT_PACKED_YUV ? at[k] & ~1 : at[k];
      intn byte =
          p->g.position[i] + (i == 0 ? 2 * (at[k] - first) : (intn) (0));

      words[k] = gather_words (row, pixel * first,
                     pixel * (pixel == 2 ? even_width : p->g.width)) >>
          to_uint (8 * byte);
    }
  } else {
    int pairs = i > 0 && p->layout == GST_CL_LAYOUT_SEMI_PLANAR,
        halved = i > 0 && p->layout == GST_CL_LAYOUT_PLANAR_HALF;

    UNROLL
    for (int k = 0; k < 2; k++)
      at[k] = pairs ? at[k] & ~1 : at[k] >> halved;
    words[0] = gather_words (row, at[0],
                   pairs || halved ? even_width >> halved : p->g.width) >>
        (pairs ? 8 * p->g.position[i] : 0);
    words[1] = words[0] >> to_uint (8 * (at[1] - at[0]));
  }
  *near = to_float (to_int (words[0] & 255));
  *far = to_float (to_int (words[1] & 255));
#endif
}

/* See fill_taps() in gstcltensor.c: the columns' taps, for a width rounded up
 * to 16, and then the rows'. */
INLINE void
interpolate (const Picture *p, global const int *taps, int x, int y, int width,
    int height, const float pad[3], floatn c[3])
{
  int columns = (width + 15) & ~15, top = taps[2 * columns + y];
  float down = as_float (taps[2 * columns + height + y]);
  intn index = *(global const intn *) (taps + x);
  floatn across = *(global const floatn *) (taps + columns + x), rows[2][3];

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = pad[i];
  if (top < 0)
    return;

  intn left = GREATER (index, (intn) (0));
  intn step = left + 1 < p->g.width ? (intn) (1) : (intn) (0);
  UNROLL
  for (int r = 0; r < 2; r++) {
    floatn far[3];

    UNROLL
    for (int i = 0; i < 3; i++)
      gather (p, p->layout == GST_CL_LAYOUT_GRAY8 ? 0 : i, left, step,
          LESSER (top + r, p->g.height - 1), &rows[r][i], &far[i]);
    if (CONVERT) {
      apply_matrix (p, rows[r]);
      apply_matrix (p, far);
    }
    UNROLL
    for (int i = 0; i < 3; i++)
      rows[r][i] += across * (far[i] - rows[r][i]);
  }

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = index < 0 ? c[i] : rows[0][i] + down * (rows[1][i] - rows[0][i]);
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

/* The float4s hold a value for each channel, before REVERSE.
 */
kernel void
tensor (PICTURE_ARG (in), global uchar *out, long offset, int width, int height,
    global const int *taps, float4 padding, float4 means, float4 scales)
{
  const Picture in = PICTURE (in, LAYOUT);
  const float pad[3] = { padding.x, padding.y, padding.z };
  const float mean[3] = { means.x, means.y, means.z },
              scale[3] = { scales.x, scales.y, scales.z };

  FOR_EACH_VECTOR (x, y, width, height) {
    long pixel = (long) y * width + x;
    floatn c[3];

    if (RESIZE) {
      interpolate (&in, taps, x, y, width, height, pad, c);
    } else {
      ucharn samples[3];

      load_samples (&in, x, y, samples);
      UNROLL
      for (int i = 0; i < 3; i++)
        c[i] = to_float (samples[i]);
      if (CONVERT)
        apply_matrix (&in, c);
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
        store_values (PICK (floatn, mixed, i * N, 1, 0), out + offset,
            3 * pixel + i * N, 3 * (width - x) - i * N);
      else
        store_values (planar.vector[i], out + offset,
            (long) i * width * height + pixel, width - x);
    }
  }
}
