/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* resize.h's filter in the form that suits a CPU. A work-item works out the
 * columns' weights once for its GstClBand. Then, for two rows of the output at
 * a time, it sums the frame's rows into lines, and sums along those.
 *
 * Beside what resize.h needs, the kernel defines prefetch_channels(), has_run()
 * and cut_run(). */

#include "convert-shared.h"
#include "resize.h"

#define COLUMN_WEIGHTS(room, band, x) \
  ((global floatn *) ((room) + (band)->column_weights + \
      (x) * ((band)->taps + 1)))

INLINE void
weigh_columns (global float *room, const GstClBand *band, int interpolation,
    const GstClSampling *across)
{
  const Triangle filter = triangle_over (across, interpolation, 0, 1);

  for (int x = 0; x < across->end; x += N) {
    global floatn *entry = COLUMN_WEIGHTS (room, band, x);
    floatn rightward, total = 0;
    intn left = locate_lanes (across, x, &rightward);
    intn first =
        CLAMP (left + 1 - filter.reach, 0, across->high + 1 - band->taps);
    floatn middle = to_float (left - first) + rightward * filter.between;

    *(global intn *) entry = first;
    for (int i = 0; i < band->taps; i++) {
      entry[1 + i] = WEIGHT_AT (filter, (float) i - middle);
      total += entry[1 + i];
    }
    for (int i = 0; i < band->taps; i++)
      entry[1 + i] /= total;
  }
}

/* The vectors that are summed side by side: as many as the registers hold. */
#define RUN (CHANNELS == 1 ? 4 : N == 16 ? 2 : 1)

/* Fills @vectors of the lines, from @x. */
INLINE void
sum_run (global float *room, const GstClBand *band, const Source *source,
    global const float *weights, int first, int count, int x, int vectors)
{
  floatn sums[RUN][2][CHANNELS] = { 0 };

  NO_UNROLL
  for (int j = 0; j < count; j++) {
    if (((global const long *) weights)[j] == 0)
      continue;
    prefetch_channels (source, x, first + j);
    UNROLL
    for (int v = 0; v < RUN; v++) {
      floatn c[CHANNELS];

      if (v >= vectors)
        continue;
      load_channels (source, x + v * N, first + j, c);
      UNROLL
      for (int i = 0; i < 2 * CHANNELS; i++)
        sums[v][i / CHANNELS][i % CHANNELS] +=
            weights[2 * j + i / CHANNELS] * c[i % CHANNELS];
    }
  }
  UNROLL
  for (int v = 0; v < RUN; v++) {
    UNROLL
    for (int i = 0; i < 2 * CHANNELS; i++) {
      if (v < vectors)
        *(global floatn *) (room + i * band->line_size + x + v * N) =
            sums[v][i / CHANNELS][i % CHANNELS];
    }
  }
}

/* Fills the lines for the output's rows @y and @y + 1. @run is a second
 * @source, for cut_run(). */
INLINE void
sum_rows (global float *room, const GstClBand *band, const Source *source,
    Source *run, int interpolation, const GstClSampling *across,
    const GstClSampling *down, int y)
{
  const Triangle rows = triangle_over (down, interpolation, y, 2);
  const int count = rows.last + 1 - rows.first;
  global float2 *weights = (global float2 *) (room + band->row_weights);
  float2 middle, total = 0;
  float downward;

  middle.x = locate (down, y, &downward) - rows.first;
  middle.x += downward * rows.between;
  middle.y =
      locate (down, LESSER (y + 1, down->end - 1), &downward) - rows.first;
  middle.y += downward * rows.between;
  for (int j = 0; j < count; j++) {
    weights[j] = WEIGHT_AT (rows, (float) j - middle);
    total += weights[j];
  }
  for (int j = 0; j < count; j++)
    weights[j] /= total;

  int x = 0;
  for (; has_run (source, x, RUN * N); x += RUN * N) {
    cut_run (run, x, RUN * N);
    sum_run (
        room, band, run, room + band->row_weights, rows.first, count, x, RUN);
  }
  for (; x <= across->high; x += N)
    sum_run (
        room, band, source, room + band->row_weights, rows.first, count, x, 1);
}

typedef struct __attribute__ ((packed)) {
  floatn value;
} UnalignedFloats;

/* N pixels of both rows, from @x. A permutation is faster than a gather, so it
 * goes along the lines, and takes the lanes whose first column is in reach. */
INLINE void
sum_columns (
    global float *room, const GstClBand *band, int x, floatn c[2][CHANNELS])
{
  global const floatn *entry = COLUMN_WEIGHTS (room, band, x);
  global const int *firsts = (global const int *) entry;

  UNROLL
  for (int i = 0; i < 2 * CHANNELS; i++)
    c[i / CHANNELS][i % CHANNELS] = 0;
  for (int from = firsts[0]; from <= firsts[N - 1]; from += N) {
    const intn lanes = *(global const intn *) entry - from;
    floatn sums[2 * CHANNELS] = { 0 };

    NO_UNROLL
    for (int tap = 0; tap < band->taps; tap++) {
      UNROLL
      for (int i = 0; i < 2 * CHANNELS; i++) {
        global const float *line = room + i * band->line_size + from + tap;

        sums[i] += entry[1 + tap] *
            permute (((global const UnalignedFloats *) line)->value, lanes);
      }
    }
    UNROLL
    for (int i = 0; i < 2 * CHANNELS; i++)
      c[i / CHANNELS][i % CHANNELS] =
          lanes >= 0 ? sums[i] : c[i / CHANNELS][i % CHANNELS];
  }
}
