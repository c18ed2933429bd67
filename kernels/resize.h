/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Resizing by a triangle filter. Before it includes this file, a kernel defines
 * the type Source, CHANNELS, and load_channels (source, x, y, c), which gives N
 * pixels from @x, a multiple of N. */

#include "resize-shared.h"
#include "vector.h"

/* The output's pixel @at lies @fraction of a pixel past the frame's pixel that
 * this returns. */
INLINE int
locate (const GstClSampling *s, int at, float *fraction)
{
  long position = s->origin + (at - s->begin) * s->step;

  *fraction = (uint) position / GST_CL_WHOLE_PIXEL;
  return position >> 32;
}

/* The same, for N pixels from @at. */
INLINE intn
locate_lanes (const GstClSampling *s, int at, floatn *fraction)
{
  float first;
  int pixel = locate (s, at, &first);
  floatn rest = first + to_float (LANE) * ((uint) s->step / GST_CL_WHOLE_PIXEL);
  intn carry = N == 1 ? (intn) (0) : to_int (rest);

  *fraction = rest - to_float (carry);
  return pixel + LANE * (int) (s->step >> 32) + carry;
}

#if N > 1
/* Lane i of the result is lane @lanes[i] % N of @values. */
INLINE floatn
permute (floatn values, intn lanes)
{
#if defined(__AVX2__) && N == 8
  /* PoCL's shuffle() goes lane by lane. */
  return __builtin_ia32_permvarsf256 (values, lanes);
#elif defined(__AVX512F__) && N == 16
  return __builtin_ia32_permvarsf512 (values, lanes);
#else
  return shuffle (values, WIDE (as_uint) (lanes));
#endif
}
#endif

/* The filter along one axis. */
typedef struct {
  /* What its weight, which is 1 in the middle, loses for each pixel. */
  float slope;
  /* 1, or 0 if its middle moves back to a whole pixel, as for `nearest`. */
  float between;
  /* The pixels that it can have under each half. */
  int reach;
  /* The frame's pixels under it, for all of the output's that were asked for.
   */
  int first, last;
} Triangle;

INLINE Triangle
triangle_over (const GstClSampling *s, int interpolation, int at, int count)
{
  const bool widens = interpolation == GST_CL_INTERPOLATION_ANTIALIAS;
  float radius = GREATER (s->step / GST_CL_WHOLE_PIXEL, 1.0f), fraction;
  int reach = widens ? (s->step + UINT_MAX) >> 32 : 1;
  int first = locate (s, GREATER (at, s->begin), &fraction) + 1 - reach;
  int last = locate (s, LESSER (at + count, s->end) - 1, &fraction) + reach;

  return (Triangle){
    .slope = widens ? 1 / radius : 1,
    .between = interpolation != GST_CL_INTERPOLATION_NEAREST,
    .reach = reach,
    .first = GREATER (first, s->low),
    .last = LESSER (last, s->high),
  };
}

/* Of a float or a floatn. */
#define WEIGHT_AT(triangle, distance) \
  GREATER (1 - GREATER (distance, -(distance)) * (triangle).slope, 0.0f)

/* Adds to @sums the weighted channels, and then the weights, of every @parts-th
 * row under N of the output's pixels. It sums N columns downward, and then
 * shares each out among those pixels. So it gathers nothing, and needs no
 * picture in between. */
INLINE void
weigh (const Source *source, int interpolation, const GstClSampling *across,
    const GstClSampling *down, int x, int y, int part, int parts,
    floatn sums[CHANNELS + 1])
{
  const Triangle columns = triangle_over (across, interpolation, x, N),
                 rows = triangle_over (down, interpolation, y, 1);
  floatn rightward;
  float downward;
  intn left = locate_lanes (across, x, &rightward);
  floatn middle = to_float (left - columns.first) + rightward * columns.between;
  int top = locate (down, y, &downward);

  for (int from = columns.first & -N; from <= columns.last; from += N) {
    floatn sum[CHANNELS] = { 0 };
    float total = 0;

    for (int row = rows.first + part; row <= rows.last; row += parts) {
      float distance = row - top - downward * rows.between;
      float weight = WEIGHT_AT (rows, distance);
      floatn c[CHANNELS];

      load_channels (source, from, row, c);
      UNROLL
      for (int i = 0; i < CHANNELS; i++)
        sum[i] += weight * c[i];
      total += weight;
    }

    union {
      floatn vector[CHANNELS];
      float at[CHANNELS][N];
    } column_sums;

    UNROLL
    for (int i = 0; i < CHANNELS; i++)
      column_sums.vector[i] = sum[i];
      /* A GPU keeps the sums in registers only if the lanes are constants. */
#if !CPU
    UNROLL
#endif
    for (int lane = 0; lane < N; lane++) {
      int column = from + lane;
      floatn distance = (float) (column - columns.first) - middle;
      floatn weight = WEIGHT_AT (columns, distance);

      if (column < columns.first || column > columns.last)
        continue;
      UNROLL
      for (int i = 0; i < CHANNELS; i++)
        sums[i] += weight * column_sums.at[i][lane];
      sums[CHANNELS] += weight * total;
    }
  }
}
