/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the robust method asks of a frame as a whole: its exposure, its noise,
 * and whether the light changed. N is 1. */

#include "robust.h"

/* As many at any frame size. They give a share to about 1%. */
#define SAMPLES 2048
#define BINS 128
/* Gains reach an eighth either way in one frame. */
#define BINS_PER_GAIN 512.0f
#define BINS_PER_LEVEL 2.0f

enum {
  /* Of the samples. */
  DIFFERENT,
  NEWLY_DIFFERENT,
  STIRRED,
  COLOURED_FRAME,
  COLOURED_BACKDROP,
  /* Of all cells, as in a Tile's tally. */
  CHANGED_CELLS,
  RIM_CELLS,
  KEPT_CELLS,
  COUNTS
};

/* One histogram for each channel's gain, then one of distances. */
#define DISTANCES 3

INLINE int
is_coloured (const float c[3])
{
  return fmax (fabs (c[0] - c[1]), fabs (c[2] - c[1])) > 4.0f;
}

INLINE void
add_to (local int *histogram, float bin)
{
  atomic_inc (&histogram[(int) CLAMP (bin + 0.5f, 0.0f, BINS - 1.0f)]);
}

/* The bin at @percent, or @otherwise if there are too few samples to tell. */
INLINE int
percentile (local const int *histogram, int percent, int otherwise)
{
  int total = 0, seen = 0, bin = 0;

  for (int i = 0; i < BINS; i++)
    total += histogram[i];
  for (int i = 0; i < BINS; i++) {
    seen += histogram[i];
    bin += 100 * seen < percent * total;
  }
  return total < SAMPLES / 16 ? otherwise : bin;
}

INLINE int
light_changed (local const int *count, const Grid *grid)
{
  float cells = (float) grid->width * grid->height;
  float changed = count[CHANGED_CELLS], rim = count[RIM_CELLS];
  int frame = count[COLOURED_FRAME], backdrop = count[COLOURED_BACKDROP];

  /* More changed than an object would cover, and much of it at once. */
  if (count[DIFFERENT] > SAMPLES * 48 / 100 &&
      count[NEWLY_DIFFERENT] > SAMPLES / 4)
    return true;
  /* The camera went to infrared, or came back. */
  if ((backdrop > SAMPLES / 8 && frame < backdrop / 16) ||
      (frame > SAMPLES * 6 / 10 && backdrop < frame / 16))
    return true;
  /* A wide change with too few edges to make an outline: a lamp. */
  if (count[STIRRED] > SAMPLES / 32 && rim * rim < 4.0f * changed)
    return true;
  /* A wider one through which the texture shows. In grey it may be an object.
   */
  return changed > 0.3f * cells && count[KEPT_CELLS] > 4.0f * rim &&
      backdrop > SAMPLES / 4;
}

/* Runs as one work-group. @labels are still the previous frame's. On the @first
 * frame there is only @frame. */
kernel void
survey (Grid grid, global const uint *frame, global const uint *backdrop,
    global const uchar *evidence, global const uchar *labels,
    global const Tile *tiles, global Scene *scene, int first, int frozen)
{
  local int histograms[4][BINS], totals[COUNTS];
  const int id = get_local_id (0), size = get_local_size (0);
  const int tile_count = first ? 0 : tile_at (&grid, 0, grid.height + TILE - 1);
  int count[COUNTS] = { 0 };

  for (int i = id; i < 4 * BINS; i += size)
    histograms[i / BINS][i % BINS] = 0;
  for (int i = id; i < COUNTS; i += size)
    totals[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = id; i < SAMPLES; i += size) {
    /* Steps of the golden ratio spread evenly, and line up with no pattern. */
    size_t at = cell_at (&grid, (i * 40503 & 0xffff) * grid.width >> 16,
        i * grid.height / SAMPLES);
    int different = !first && evidence[at] != UNCHANGED,
        was_object = !first && labels[at] == OBJECT;
    float seen[3], learnt[3];

    unpack (frame[at], seen);
    unpack (first ? frame[at] : backdrop[at], learnt);
    float distance = squared_distance (seen, learnt);
    count[STIRRED] += distance > 100.0f;
    count[DIFFERENT] += different;
    count[NEWLY_DIFFERENT] += different && !was_object;
    count[COLOURED_FRAME] += is_coloured (seen);
    count[COLOURED_BACKDROP] += is_coloured (learnt);
    if (was_object)
      continue;

    UNROLL
    for (int c = 0; c < 3; c++) {
      /* Levels at the ends of the range say nothing about the exposure. */
      if (!different && learnt[c] > PEDESTAL && learnt[c] < CLIPPED)
        add_to (histograms[c],
            BINS / 2 +
                BINS_PER_GAIN * (seen[c] - learnt[c]) / (learnt[c] + PEDESTAL));
    }
    add_to (histograms[DISTANCES], BINS_PER_LEVEL * sqrt (distance));
  }

  for (int i = id; i < tile_count; i += size) {
    uint tally = tiles[i].tally;

    count[CHANGED_CELLS] += is_busy (tally) ? tally & 1023 : 0;
    count[RIM_CELLS] += tally >> 10 & 1023;
    count[KEPT_CELLS] += tally >> 20;
  }
  UNROLL
  for (int i = 0; i < COUNTS; i++) {
    if (count[i])
      atomic_add (&totals[i], count[i]);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = id; i < 4; i += size) {
    /* Noise is taken below the median, which a large object could reach. */
    int bin = percentile (
        histograms[i], i == DISTANCES ? 35 : 50, i == DISTANCES ? 0 : BINS / 2);

    if (i == DISTANCES)
      scene->noise = bin * bin / (BINS_PER_LEVEL * BINS_PER_LEVEL);
    else
      scene->gain[i] = frozen ? 1.0f : 1.0f + (bin - BINS / 2) / BINS_PER_GAIN;
  }
  if (id == 0) {
    int restart = first || (!frozen && light_changed (totals, &grid));

    scene->age = restart ? 0 : LESSER (scene->age + 1, 1 << 30);
    scene->colourful = LESSER (totals[COLOURED_FRAME],
                           totals[COLOURED_BACKDROP]) > SAMPLES / 4;
  }
}
