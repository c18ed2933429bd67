/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sums up how the chosen regions look, from a few hundred cells of each. */

#include "looks-shared.h"
#include "robust.h"

/* In cells, to either side of an outline: past the mask's own error, and past
 * the blur of something that is close to the lens. */
#define NEAR_OUTLINE 3
#define FAR_OUTLINE 7

typedef struct {
  GstClCells grid;
  global const uint *frame, *previous, *backdrop;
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

  sums[GST_CL_LOOK_CELLS]++;
  sums[GST_CL_LOOK_UPPER_CELLS] += upper;
  UNROLL
  for (int c = 0; c < 6; c++)
    sums[GST_CL_LOOK_COLOURS + c] += upper == (c < 3) ? colours[c % 3] : 0;
  sums[GST_CL_LOOK_BRIGHTER] += total_of (seen - learnt) > 0;
  sums[GST_CL_LOOK_CONTRAST] += length_of (seen - learnt);
  sums[GST_CL_LOOK_CHANGE] +=
      length_of (seen - colour_at (p->previous, &p->grid, x, y));

  UNROLL
  for (int axis = 0; axis < 2; axis++) {
    const int u = x + 2 * !axis, v = y + 2 * axis;
    const int a = total_of (colour_at (p->frame, &p->grid, u, v) - seen),
              b = total_of (colour_at (p->backdrop, &p->grid, u, v) - learnt);
    const int size_a = GREATER (a, -a), size_b = GREATER (b, -b);

    sums[GST_CL_LOOK_SEEN_TEXTURE] += size_a;
    sums[GST_CL_LOOK_LEARNT_TEXTURE] += size_b;
    sums[GST_CL_LOOK_COMMON_TEXTURE] +=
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

  NO_UNROLL
  for (int i = -NEAR_OUTLINE; i < NEAR_OUTLINE; i++) {
    int step = length_of (
        change_at (p, x + way * i, y) - change_at (p, x + way * (i + 2), y));

    narrow = GREATER (narrow, step);
  }

  const int wide =
      length_of (change_at (p, x - way * LESSER (FAR_OUTLINE, depth), y));
  sums[GST_CL_LOOK_OUTLINES]++;
  sums[GST_CL_LOOK_SEEN_STEP] +=
      length_of (colour_at (p->frame, &p->grid, in, y) -
          colour_at (p->frame, &p->grid, out, y));
  sums[GST_CL_LOOK_LEARNT_STEP] +=
      length_of (colour_at (p->backdrop, &p->grid, in, y) -
          colour_at (p->backdrop, &p->grid, out, y));
  sums[GST_CL_LOOK_NARROW_STEP] += narrow;
  sums[GST_CL_LOOK_WIDE_STEP] += GREATER (wide, narrow);
}

/* Sample @i along a side of @length from @start. A short side has repeats. */
INLINE int
sampled (int start, int length, int i)
{
  return start + (2 * i + 1) * length / (2 * GST_CL_LOOK_SIDE);
}

/* Samples the part of row @y that belongs to @region. Returns its shape. */
INLINE int
sample_row (const Planes *p, global const uint *packed,
    global const GstClNode *nodes, int words, GstClRegion region, int y,
    int sums[])
{
  const int last = (region.x + region.width - 1) / GST_CL_WORD_PIXELS;
  int start = 0, shape = 0, next = 0;

  for (int column = region.x / GST_CL_WORD_PIXELS; column <= last; column++) {
    const int word = y * words + column;

    for (uint bits = packed[word]; bits; bits &= ~lowest_run (bits)) {
      const uint run = lowest_run (bits);
      const int left = GST_CL_WORD_PIXELS * column + lowest_bit (run),
                right = left + popcount (run) - 1;
      uint root = word * GST_CL_NODES_PER_WORD + lowest_bit (run) / 2;

      while (nodes[root].parent != root)
        root = nodes[root].parent;
      if (root != region.order)
        continue;

      for (; next < GST_CL_LOOK_SIDE; next++) {
        const int x = sampled (region.x, region.width, next);

        if (x > right)
          break;
        if (x >= left) {
          sample_cell (p, x, y, 2 * (y - region.y) < region.height, sums);
          shape |= 1 << next;
        }
      }

      /* A run goes on from word to word, and the frame's side is no outline. */
      if (!(run & 1 && column > 0 && packed[word - 1] >> 31))
        start = left;
      if (run >> 31 && column + 1 < words && packed[word + 1] & 1)
        continue;
      NO_UNROLL
      for (int way = -1; way <= 1; way += 2) {
        const int x = way < 0 ? start : right;

        if (x > 0 && x < p->grid.width - 1)
          sample_outline (p, x, y, way, (right - start) / 2, sums);
      }
    }
  }
  return shape;
}

/* A whole work-group fills @looks for the @count @regions. */
INLINE void
describe (const Planes *p, global const uint *packed,
    global const GstClNode *nodes, int words, global const GstClRegion *regions,
    int count, global GstClLooks *looks)
{
  SHARE_OUT (i, count * GST_CL_LOOK_COUNT)
    looks->sums[i] = 0;
  barrier (CLK_GLOBAL_MEM_FENCE);

  SHARE_OUT (task, count * GST_CL_LOOK_SIDE) {
    const GstClRegion region = regions[task / GST_CL_LOOK_SIDE];
    const int row = task % GST_CL_LOOK_SIDE;
    global int *totals =
        looks->sums + task / GST_CL_LOOK_SIDE * GST_CL_LOOK_COUNT;
    int sums[GST_CL_LOOK_SHAPE] = { 0 };

    totals[GST_CL_LOOK_SHAPE + row] = sample_row (p, packed, nodes, words,
        region, sampled (region.y, region.height, row), sums);
    UNROLL
    for (int i = 0; i < GST_CL_LOOK_SHAPE; i++) {
      if (sums[i])
        atomic_add (&totals[i], sums[i]);
    }
  }
}
