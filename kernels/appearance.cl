/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sums up how the chosen regions look, from a few hundred cells of each, and
 * measures the movement inside them. A work-group takes a region. N is 1. */

#include "appearance-shared.h"
#include "robust/robust.h"
#include "runs.h"
#include "matching.h"

/* In cells, to either side of an outline: past the mask's own error, and past
 * the blur of something that is close to the lens. */
#define NEAR_OUTLINE 3
#define FAR_OUTLINE 7

typedef struct {
  GstClCells grid;
  global const uint *frame, *previous, *backdrop;
  /* The regions' packed mask, with @words to a row, and their forest. */
  global const uint *packed;
  global const GstClNode *nodes;
  int words;
} Planes;

INLINE int4
colour_at (global const uint *plane, const GstClCells *grid, int x, int y)
{
  const uint word = plane[cell_at (
      grid, CLAMP (x, 0, grid->width - 1), LESSER (y, grid->height - 1))];

  return (int4) (word & 255, word >> 8 & 255, word >> 16 & 255, 0);
}

INLINE int
total_of (int4 colour)
{
  return colour.x + colour.y + colour.z;
}

INLINE int
length_of (int4 colour)
{
  return total_of (GREATER (colour, -colour));
}

INLINE void
sample_cell (const Planes *p, int x, int y, int upper, int sums[])
{
  const int4 seen = colour_at (p->frame, &p->grid, x, y),
             learnt = colour_at (p->backdrop, &p->grid, x, y);
  const int colours[] = { seen.x, seen.y, seen.z };

  sums[GST_CL_SUM_CELLS]++;
  sums[GST_CL_SUM_UPPER_CELLS] += upper;
  UNROLL
  for (int c = 0; c < 6; c++)
    sums[GST_CL_SUM_COLOURS + c] += upper == (c < 3) ? colours[c % 3] : 0;
  sums[GST_CL_SUM_BRIGHTER] += total_of (seen - learnt) > 0;
  sums[GST_CL_SUM_CONTRAST] += length_of (seen - learnt);
  sums[GST_CL_SUM_CHANGE] +=
      length_of (seen - colour_at (p->previous, &p->grid, x, y));
  sums[GST_CL_SUM_TINT] += length_of ((seen - learnt) - (seen - learnt).yzxw);
  sums[GST_CL_SUM_DETAIL] +=
      length_of (4 * seen - colour_at (p->frame, &p->grid, x - 1, y) -
          colour_at (p->frame, &p->grid, x + 1, y) -
          colour_at (p->frame, &p->grid, x, GREATER (y - 1, 0)) -
          colour_at (p->frame, &p->grid, x, y + 1));

  UNROLL
  for (int axis = 0; axis < 2; axis++) {
    const int u = x + 2 * !axis, v = y + 2 * axis;
    const int a = total_of (colour_at (p->frame, &p->grid, u, v) - seen),
              b = total_of (colour_at (p->backdrop, &p->grid, u, v) - learnt);
    const int size_a = GREATER (a, -a), size_b = GREATER (b, -b);

    sums[GST_CL_SUM_SEEN_TEXTURE] += size_a;
    sums[GST_CL_SUM_LEARNT_TEXTURE] += size_b;
    sums[GST_CL_SUM_COMMON_TEXTURE] +=
        a * b > 0 ? LESSER (size_a, size_b) : -LESSER (size_a, size_b);
  }
}

INLINE int4
change_at (const Planes *p, int x, int y)
{
  return colour_at (p->frame, &p->grid, x, y) -
      colour_at (p->backdrop, &p->grid, x, y);
}

/* The region ends at @x, and lies @depth cells against @way from there. */
INLINE void
sample_outline (const Planes *p, int x, int y, int way, int depth, int sums[])
{
  const int in = x - way * LESSER (NEAR_OUTLINE - 1, depth),
            out = x + way * NEAR_OUTLINE;
  int narrow = 0;

  UNROLL
  for (int i = -NEAR_OUTLINE; i < NEAR_OUTLINE; i++) {
    int step = length_of (
        change_at (p, x + way * i, y) - change_at (p, x + way * (i + 2), y));

    narrow = GREATER (narrow, step);
  }

  const int wide =
      length_of (change_at (p, x - way * LESSER (FAR_OUTLINE, depth), y));
  sums[GST_CL_SUM_OUTLINES]++;
  sums[GST_CL_SUM_SEEN_STEP] +=
      length_of (colour_at (p->frame, &p->grid, in, y) -
          colour_at (p->frame, &p->grid, out, y));
  sums[GST_CL_SUM_LEARNT_STEP] +=
      length_of (colour_at (p->backdrop, &p->grid, in, y) -
          colour_at (p->backdrop, &p->grid, out, y));
  sums[GST_CL_SUM_NARROW_STEP] += narrow;
  sums[GST_CL_SUM_WIDE_STEP] += GREATER (wide, narrow);

  const int far = x + way * FAR_OUTLINE;
  sums[GST_CL_SUM_OUTER_CONTRAST] += length_of (change_at (p, far, y));
  sums[GST_CL_SUM_OUTER_CHANGE] +=
      length_of (colour_at (p->frame, &p->grid, far, y) -
          colour_at (p->previous, &p->grid, far, y));
}

/* Sample @i along a side of @length from @start. A short side has repeats. */
INLINE int
sampled (int start, int length, int i)
{
  return start + (2 * i + 1) * length / (2 * GST_CL_SAMPLE_SIDE);
}

/* The 32 cells of row @y from @x, which is at least -32. */
INLINE uint
bits_from (const Planes *p, int x, int y)
{
  const int column = (x + GST_CL_WORD_PIXELS) / GST_CL_WORD_PIXELS - 1;
  global const uint *row = p->packed + y * p->words;
  const uint low = column >= 0 && column < p->words ? row[column] : 0,
             high = column + 1 < p->words ? row[column + 1] : 0;

  return upsample (high, low) >> (x - column * GST_CL_WORD_PIXELS);
}

/* Whether the set cell @x, @y belongs to the region with this @root. */
INLINE int
belongs (const Planes *p, int x, int y, uint root)
{
  const int word = y * p->words + x / GST_CL_WORD_PIXELS;
  uint node = node_at (word, p->packed[word], x % GST_CL_WORD_PIXELS);

  while (node > root && p->nodes[node].parent != node)
    node = p->nodes[node].parent;
  return node == root;
}

/* Samples the outlines of the region with this @root on row @y, from @left up
 * to @right. The frame's sides are none. */
INLINE void
sample_outlines (
    const Planes *p, int left, int right, int y, uint root, int sums[])
{
  for (int from = left; from < right; from += 32) {
    const uint bits = bits_from (p, from, y),
               before = bits_from (p, from - 1, y),
               after = bits_from (p, from + 1, y);

    for (uint ends =
             bits & ~(before & after) & ~0u >> GREATER (from + 32 - right, 0);
         ends; ends &= ends - 1) {
      const int x = from + lowest_bit (ends),
                way = before & ends & -ends ? 1 : -1;
      const int run = way > 0 ? clz (~bits_from (p, x - 31, y)) :
                                popcount (lowest_run (bits_from (p, x, y)));

      if (x > 0 && x < p->grid.width - 1 && belongs (p, x, y, root))
        sample_outline (p, x, y, way, (run - 1) / 2, sums);
    }
  }
}

/* The middle of block @i of the @columns x @rows over @region. */
INLINE int2
middle_of_block (const GstClRegion *region, int columns, int rows, int i)
{
  return (int2) (region->x +
          (2 * (i % columns) + 1) * region->width / (2 * columns),
      region->y + (2 * (i / columns) + 1) * region->height / (2 * rows));
}

/* The cells that count are those of the mask and their neighbours, since a flat
 * thing shows its movement only at its outline. */
INLINE void
load_block (const Planes *p, int2 middle, Block *block)
{
  const int2 last = (int2) (p->grid.width, p->grid.height) - BLOCK;
  const int2 at = CLAMP (middle - BLOCK / 2, (int2) (0), last);
  const size_t first = cell_at (&p->grid, at.x, at.y);
  uint rows[BLOCK + 2];

  block->frame = p->frame + first;
  block->previous = p->previous + first;
  block->backdrop = p->backdrop + first;
  block->stride = p->grid.stride;
  block->least = GREATER (-at, (int2) (-LONGEST));
  block->most = LESSER (last - at, (int2) (LONGEST));
  block->cells = 0;
  UNROLL
  for (int y = 0; y < BLOCK + 2; y++)
    rows[y] =
        bits_from (p, at.x - 1, CLAMP (at.y + y - 1, 0, p->grid.height - 1));
  UNROLL
  for (int y = 0; y < BLOCK; y++) {
    const uint near = rows[y] | rows[y + 1] | rows[y + 2];
    const int bits = (near | near >> 1 | near >> 2) & 255;

    block->cells += popcount (bits);
    block->mask[y] =
        ((bits & (int8) (1, 2, 4, 8, 16, 32, 64, 128)) != 0) & GREEN;
    block->seen[y] = row_from (block, block->frame, y);
  }
}

/* In place of the match of a block that needs no search. */
#define SETTLED (-1)

/* Writes a result for each block over @region. @matches has room for all. */
INLINE void
measure_movement (const Planes *p, const GstClRegion *region,
    local int *matches, global int *results)
{
  const int columns = GST_CL_BLOCKS_ALONG (region->width),
            rows = GST_CL_BLOCKS_ALONG (region->height), count = columns * rows;
  /* A GPU's work-item takes one ring of a block, and a CPU's takes all. */
  const int shares = CPU ? 1 : RINGS;
  Block block;

  SHARE_OUT (i, count) {
    const int2 at = middle_of_block (region, columns, rows, i);
    int match = SETTLED, result = GST_CL_BLOCK_OUTSIDE;

    /* The only block of a small region need not have its middle in it. */
    if (LESSER (p->grid.width, p->grid.height) >= BLOCK &&
        (count == 1 ||
            (bits_from (p, at.x, at.y) & 1 &&
                belongs (p, at.x, at.y, region->order)))) {
      load_block (p, at, &block);
      if (cost_at (&block, 0, 1) > NOISE_LEVELS * block.cells)
        match = NO_MATCH;
      else
        result = judge_still (&block);
    }
    matches[i] = match;
    results[i] = result;
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  SHARE_OUT (task, count * shares) {
    /* Neighbouring work-items then read the same rows. */
    const int i = task % count;
    int best = NO_MATCH;

    /* Adding nothing is an atomic load. */
    if (atomic_add (&matches[i], 0) == SETTLED)
      continue;
    load_block (p, middle_of_block (region, columns, rows, i), &block);
    for (int ring = task / count; ring < RINGS; ring += shares) {
      /* What goes further than twice its length is followed by its box. */
      if (ring_radii[ring] <= 2 * GREATER (region->width, region->height))
        best = search_ring (&block, ring, best);
    }
    atomic_min (&matches[i], best);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  /* Each block starts from the best that it or a neighbour has found. */
  SHARE_OUT (i, count) {
    if (matches[i] == SETTLED)
      continue;
    load_block (p, middle_of_block (region, columns, rows, i), &block);

    const int change = cost_at (&block, 0, 1);
    int best = match_of (change, 0);
    NO_UNROLL
    for (int n = 0; n < 9; n++) {
      const uint x = i % columns + n % 3 - 1, y = i / columns + n / 3 - 1;
      const int match =
          x < columns && y < rows ? matches[y * columns + x] : SETTLED;

      if (match != SETTLED && match != NO_MATCH)
        best = try_offset (&block, offset_of (match), 1, best);
    }
    results[i] = refine (&block, offset_of (best), change);
  }
}

/* @result has the count of regions and room for GST_CL_MOST_DESCRIBED of them,
 * and gains their GstClAppearanceSums. */
kernel void
describe (GstClCells grid, global const uint *frame,
    global const uint *previous, global const uint *backdrop,
    global const GstClScene *scene, global const uint *packed,
    global const GstClNode *nodes, int words, global uint *result)
{
  local int totals[GST_CL_SUM_COUNT], matches[GST_CL_MOST_BLOCKS];
  global const GstClRegion *regions = (global GstClRegion *) (result + 1);
  global GstClAppearanceSums *appearances =
      (global GstClAppearanceSums *) (regions + GST_CL_MOST_DESCRIBED);
  const Planes p = { grid, frame, previous + (scene->moved ? grid.spare : 0),
    backdrop, packed, nodes, words };
  const uint index = get_group_id (0);
  int sums[GST_CL_SUM_SHAPE] = { 0 };

  if (index == 0 && MEMBER == 0)
    appearances->camera = scene->camera;
  if (index >= result[0] || result[0] == GST_CL_REGIONS_CUT_SHORT)
    return;

  const GstClRegion region = regions[index];
  SHARE_OUT (i, GST_CL_SUM_COUNT)
    totals[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  SHARE_OUT (i, GST_CL_SAMPLE_SIDE * GST_CL_SAMPLE_SIDE) {
    const int column = i % GST_CL_SAMPLE_SIDE, row = i / GST_CL_SAMPLE_SIDE;
    const int x = sampled (region.x, region.width, column),
              y = sampled (region.y, region.height, row);

    if (bits_from (&p, x, y) & 1 && belongs (&p, x, y, region.order)) {
      sample_cell (&p, x, y, 2 * row < GST_CL_SAMPLE_SIDE, sums);
      add_up (&totals[GST_CL_SUM_SHAPE + row], 1 << column);
    }
    sample_outlines (&p, region.x + column * region.width / GST_CL_SAMPLE_SIDE,
        region.x + (column + 1) * region.width / GST_CL_SAMPLE_SIDE, y,
        region.order, sums);
  }
  UNROLL
  for (int i = 0; i < GST_CL_SUM_SHAPE; i++)
    add_up (&totals[i], sums[i]);
  barrier (CLK_LOCAL_MEM_FENCE);

  SHARE_OUT (i, GST_CL_SUM_COUNT)
    appearances->sums[index * GST_CL_SUM_COUNT + i] = totals[i];
  measure_movement (
      &p, &region, matches, appearances->blocks + index * GST_CL_MOST_BLOCKS);
}
