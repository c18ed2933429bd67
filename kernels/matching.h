/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Block matching: finds where a block of cells was in the frame before. It
 * compares green alone, which is close to luma, and uses only integers, so that
 * every device finds the same motion vector. */

#define BLOCK GST_CL_BLOCK_SIDE
#define PARTS GST_CL_CELL_PARTS
/* The bits of green in a cell's word, and one level of it. */
#define GREEN 0xff00
#define LEVEL 0x100

/* The coarse search tries rings of 16 offsets. Each radius, in cells, is half
 * as much again as the last, since a long vector needs less precision. */
#define RING_POINTS 16
#define RINGS 6
constant char ring_radii[RINGS] = { 3, 5, 8, 12, 17, 24 };
/* The cosine of each point's angle, times 64. */
constant char ring_cosines[RING_POINTS] = { 64, 59, 45, 24, 0, -24, -45, -59,
  -64, -59, -45, -24, 0, 24, 45, 59 };
/* The steps of one cell that lead from a ring's point to the best match. They
 * span half of the widest gap between two points. */
#define MOST_STEPS 6
/* A vector of this many cells must fit twice as well as none, so that a flat
 * block or a straight edge takes the shortest that fits. */
#define DOUBLING_LENGTH 32

/* The mean levels by which noise and compression change a block. */
#define NOISE_LEVELS 2
/* In parts of a cell: noise alone gives vectors of up to this length. */
#define NOISE_PARTS 5
/* A vector fits if it leaves less than this percentage of the block's change.
 */
#define FITTING_PERCENT 60
/* A ghost has this percentage of the frame's texture in the backdrop, or more.
 */
#define GHOST_PERCENT 150

typedef struct {
  /* Its top left cell in each plane, and how far it can go each way. */
  global const uint *frame, *previous, *backdrop;
  int stride;
  int2 least, most;
  /* GREEN for each cell that counts and else 0, and their green in the frame.
   */
  int8 mask[BLOCK], seen[BLOCK];
  int cells;
} Block;

/* The green of the cells that count in row @y, from the top left cell @first.
 */
INLINE int8
row_from (const Block *block, global const uint *first, int y)
{
  typedef struct __attribute__ ((packed, aligned (4))) {
    int8 value;
  } Row;

  global const int *row = (global const int *) first + y * block->stride;

  /* A GPU would load a packed struct byte by byte. */
  return (CPU ? ((global const Row *) row)->value : vload8 (0, row)) &
      block->mask[y];
}

INLINE int8
distances (int8 a, int8 b)
{
  return GREATER (a - b, b - a);
}

INLINE int
levels_in (int8 sums)
{
  const int4 quarters = sums.lo + sums.hi;
  const int2 halves = quarters.lo + quarters.hi;

  return (uint) (halves.x + halves.y) / LEVEL;
}

/* The sum of absolute differences from @offset in the frame before, over every
 * @skip'th row. */
INLINE int
cost_at (const Block *block, int2 offset, int skip)
{
  global const uint *first =
      block->previous + offset.y * block->stride + offset.x;
  int8 sums = 0;

  UNROLL
  for (int y = 0; y < BLOCK; y += skip)
    sums += distances (block->seen[y], row_from (block, first, y));
  return levels_in (sums);
}

/* The levels from each cell to the next, along the axis that has more. */
INLINE int
texture_in (const Block *block, global const uint *plane)
{
  int8 across = 0, down = 0;

  UNROLL
  for (int y = 0; y < BLOCK - 1; y++) {
    const int8 row = row_from (block, plane, y);
    int8 right = row_from (block, plane + 1, y);

    /* The last cell of the frame's row has no neighbour. */
    right.s7 = block->most.x > 0 ? right.s7 : row.s7;
    across += distances (row, right);
    down += distances (row, row_from (block, plane + block->stride, y));
  }
  return GREATER (levels_in (across), levels_in (down));
}

INLINE int
can_reach (const Block *block, int2 offset)
{
  return offset.x >= block->least.x && offset.x <= block->most.x &&
      offset.y >= block->least.y && offset.y <= block->most.y;
}

/* A match is one number, which is lower for a better one: its cost with the
 * penalty for length, and then 6 bits for each part of its offset. */
#define OFFSET_BITS 12
#define LONGEST 31
#define NO_MATCH INT_MAX

INLINE int
match_of (int cost, int2 offset)
{
  const int2 length = GREATER (offset, -offset);
  const int penalised =
      (cost + 1) * (DOUBLING_LENGTH + length.x + length.y) / DOUBLING_LENGTH;

  return penalised << OFFSET_BITS | (offset.y + LONGEST) << 6 |
      (offset.x + LONGEST);
}

INLINE int2
offset_of (int match)
{
  return (int2) (match & 63, match >> 6 & 63) - LONGEST;
}

/* The better of @best and the match at @offset. */
INLINE int
try_offset (const Block *block, int2 offset, int skip, int best)
{
  const int match = can_reach (block, offset) ?
      match_of (cost_at (block, offset, skip), offset) :
      NO_MATCH;

  return LESSER (best, match);
}

/* The better of @best and the matches on one ring, over every other row. */
INLINE int
search_ring (const Block *block, int ring, int best)
{
  NO_UNROLL
  for (int i = 0; i < RING_POINTS; i++) {
    const int2 scaled = ring_radii[ring] *
        (int2) (ring_cosines[i],
            ring_cosines[(i + RING_POINTS / 4) % RING_POINTS]);

    best = try_offset (block, (scaled + (scaled < 0 ? -32 : 32)) / 64, 2, best);
  }
  return best;
}

/* Where the tip of a V lies between three costs, in parts of a cell. */
INLINE int
tip_of (int before, int at, int after)
{
  const int tip = PARTS * (before - after) /
      (2 * GREATER (GREATER (before, after) - at, 1));

  return CLAMP (tip, -PARTS / 2, PARTS / 2);
}

/* The result for a block that has not moved. */
INLINE int
judge_still (const Block *block)
{
  return 100 * (texture_in (block, block->backdrop) - block->cells) >
          GHOST_PERCENT * texture_in (block, block->frame) ?
      GST_CL_BLOCK_GHOST :
      GST_CL_BLOCK_STILL;
}

/* Goes downhill from @offset, and returns the block's result. @change is the
 * cost with no offset. */
INLINE int
refine (const Block *block, int2 offset, int change)
{
  int cost = cost_at (block, offset, 1), around[4];

  for (int step = 0;; step++) {
    const int here = match_of (cost, offset);
    int best = here, best_cost = cost;

    UNROLL
    for (int i = 0; i < 4; i++) {
      const int way = i % 2 * 2 - 1;
      const int2 next = offset + (i < 2 ? (int2) (way, 0) : (int2) (0, way));

      around[i] = can_reach (block, next) ? cost_at (block, next, 1) : -1;
      if (around[i] >= 0 &&
          match_of (around[i], next) >> OFFSET_BITS < best >> OFFSET_BITS) {
        best = match_of (around[i], next);
        best_cost = around[i];
      }
    }
    if (best == here || step == MOST_STEPS)
      break;
    offset = offset_of (best);
    cost = best_cost;
  }

  /* At the frame's side, the opposite neighbour stands in. */
  int slope = 0;
  UNROLL
  for (int i = 0; i < 4; i++) {
    around[i] = around[i] < 0 ? around[i ^ 1] : around[i];
    slope = GREATER (slope, around[i] - cost);
  }

  const int2 way = -PARTS * offset -
      (int2) (tip_of (around[0], cost, around[1]),
          tip_of (around[2], cost, around[3]));
  const int square = way.x * way.x + way.y * way.y;
  if (square < NOISE_PARTS * NOISE_PARTS)
    return change < slope + NOISE_LEVELS * block->cells ? judge_still (block) :
                                                          GST_CL_BLOCK_CHANGED;

  /* No whole offset takes much from the change of what creeps by about a cell
   * or less. That fits if it leaves no more than a cell and a half would. */
  const int fits = 100 * cost < FITTING_PERCENT * change ||
      (square < 2 * PARTS * PARTS && 2 * cost < 3 * slope);
  return fits ? GST_CL_BLOCK_RESULT (way.x, way.y) : GST_CL_BLOCK_CHANGED;
}
