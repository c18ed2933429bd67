/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the robust method's evidence to its labels: a vote among neighbours,
 * then a closing. Between the two a cell is a few bits. N is 16, a tile's
 * width. Options: ROWS. */

#include "../packing.h"
#include "scene.h"

/* Sixteen cells of a row, the first in the low bit. */
typedef struct {
  ushort object, shadow;
  /* Not plainly background, so a wide gap may be closed here. */
  ushort doubtful;
  /* An object by the strength of its evidence alone, if no other is near. */
  ushort small;
} Bits;

#define BIT_OF_LANE \
  (ushort16) (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, \
      16384, 32768)

INLINE ushort
to_bits (short16 mask)
{
  ushort16 bits = mask ? BIT_OF_LANE : (ushort16) (0);
  ushort8 eight = bits.lo | bits.hi;
  ushort4 four = eight.lo | eight.hi;

  return four.x | four.y | four.z | four.w;
}

INLINE short16
from_bits (ushort bits)
{
  return (BIT_OF_LANE & bits) != (ushort) 0;
}

/* Where an object matches the background, the hole's outline looks like a
 * ghost's. So trust spreads inwards from the true outline, and fades as it
 * goes. */
INLINE void
update_suspicion (
    global GstClTile *tiles, const GstClCells *grid, int x, int y, float step)
{
  global GstClTile *tile = &tiles[tile_at (grid, x, y)];
  int votes = 0, astir = 0, changed = 0;
  float lowest = 0.0f;

  NO_UNROLL
  for (int j = -JURY; j <= JURY; j++) {
    /* With no branch around them, a GPU has a row's loads in flight at once. */
    UNROLL
    for (int i = -JURY; i <= JURY; i++) {
      const int2 cell = (int2) (x + i * TILE, y + j * TILE);
      const int counts = is_inside (grid, cell);
      global const GstClTile *other =
          counts ? &tiles[tile_at (grid, cell.x, cell.y)] : tile;
      const uint tally = counts * other->tally;
      const float suspicion = other->suspicion;

      votes += counts * other->vote;
      astir += (counts && i * i <= 1 && j * j <= 1) * other->astir;
      changed += CHANGED_IN (tally);
      lowest = is_busy (tally) ? LESSER (lowest, suspicion) : lowest;
    }
  }

  /* However slow the stream, a ghost takes two frames' votes. */
  step = LESSER (step, GHOST / 2);
  float own = votes < 0 ? GREATER (tile->suspicion - 2.0f * step, -TRUST) :
                          LESSER (tile->suspicion + step,
                              votes > 0 && astir < MOST_ASTIR ? GHOST : 0.0f);
  int inside =
      changed > INSIDE_SHARE * (2 * JURY + 1) * (2 * JURY + 1) * TILE * TILE;
  tile->next_suspicion =
      inside && lowest < 0.0f ? LESSER (own, lowest + 1.0f) : own;
}

/* The evidence of 16 columns, summed over the rows within VOTE of @y and, in
 * @near, within 1. No sum carries, so a word holds two of them, which halves a
 * GPU's work. */
INLINE uint8
sum_columns (global const ushort *evidence, const GstClCells *grid, int x,
    int y, uint8 *near)
{
  uint8 sum = 0;

  *near = 0;
  UNROLL
  for (int dy = -VOTE; dy <= VOTE; dy++) {
    const int v = CLAMP (y + dy, 0, grid->height - 1);
    const uint8 row =
        *(global const uint8 *) (evidence + cell_at (grid, x, v)) &
        (v == y + dy ? ~0u : 0u);

    sum += row;
    if (dy >= -1 && dy <= 1)
      *near += row;
  }
  if (x < 0 || x + N > grid->width) {
    uint8 inside =
        as_uint8 (to_short (LANE + x >= 0 && LANE + x < grid->width));

    sum &= inside;
    *near &= inside;
  }
  return sum;
}

/* @winners are the objects that have a majority. Only their gaps are closed. */
INLINE Bits
count_votes (global const ushort *evidence, const GstClCells *grid, int x,
    int y, ushort *winners)
{
  union {
    uint8 vector[3];
    ushort at[3 * N];
  } wide, near;

  UNROLL
  for (int i = 0; i < 3; i++)
    wide.vector[i] =
        sum_columns (evidence, grid, x + (i - 1) * N, y, &near.vector[i]);

  const uint8 eight = wide.vector[0] | wide.vector[1] | wide.vector[2];
  const uint4 four = eight.lo | eight.hi;
  if (!((four.x | four.y | four.z | four.w) & 0xf000f * (CHANGED | DIMMED)))
    return (Bits){ 0 };

  /* The wide counts take a byte each. Those of 3x3 cells fit in four bits. */
  ushort16 even = 0, close = 0;
  UNROLL
  for (int dx = -VOTE; dx <= VOTE; dx++) {
    ushort16 column = PICK (ushort16, wide.at, N + dx, 1, 0);

    even += column & (ushort) 0x0f0f;
    if (dx >= -1 && dx <= 1)
      close += PICK (ushort16, near.at, N + dx, 1, 0);
  }

  const short16 changed = as_short16 (even & (ushort) 255),
                dimmed = as_short16 (even >> 8);
  const short16 column = to_short (LANE) + (short) x,
                last = (short) (grid->width - 1);
  const short16 right = column + (short) VOTE, left = column - (short) VOTE;
  const short16 voters =
      (LESSER (right, last) - GREATER (left, (short16) (0)) + (short) 1) *
      (short) (LESSER (y + VOTE, grid->height - 1) - GREATER (y - VOTE, 0) + 1);
  const short16 doubts = as_short16 ((close & (ushort) 15) +
      (close >> 4 & (ushort) 15) + (close >> 8 & (ushort) 15));

  short16 object = (short) 100 * changed + (short) DIMMED_VOTE * dimmed >=
      (short) MAJORITY * voters;
  short16 shadow =
      (short) 2 * (changed + dimmed) > voters && (short) 2 * dimmed > changed;
  short16 small = as_short16 (close >> 12) >= (short) LEAST_STRONG;

  *winners = to_bits (object && column <= last);
  /* Or a dot whose middle just wins would lose all the rest of it. */
  object = object ||
      (small && (short) 100 * changed >= (short) STRONG_MAJORITY * voters);
  return (Bits){ to_bits (object && column <= last), to_bits (shadow),
    to_bits (doubts >= (short) LEAST_DOUBTS),
    to_bits (small && column <= last) };
}

/* The grid has a spare row of work-groups, whose first surveys the frame. That
 * saves a launch, and is done by the time the others are. */
kernel void
vote (GstClCells grid, global const uint *frame, global const uint *backdrop,
    global const ushort *evidence, global const uchar *labels,
    global Bits *bits, global ushort *objects, global GstClTile *tiles,
    global GstClScene *scene, GstClPace pace)
{
  local int totals[COUNTS];

  FOR_EACH_VECTOR (x, y, pace.frame > 1 ? grid.width : 0, grid.height) {
    ushort winners = 0;

    bits[y * (grid.stride / N) + x / N] =
        count_votes (evidence, &grid, x, y, &winners);
    /* In a plane of their own, from which a row is read at once. */
    objects[cell_at (&grid, x, y) / N] = winners;
    /* The first rows take a row of tiles each, so that few work-groups wait. */
    if (y * TILE < grid.height)
      update_suspicion (tiles, &grid, x, y * TILE, pace.step);
  }

  /* Last, since PoCL 3 miscompiles what follows a conditional barrier. */
  if (get_group_id (0) == 0 && get_group_id (1) == get_num_groups (1) - 1)
    survey (
        grid, frame, backdrop, evidence, labels, tiles, scene, pace, totals);
}

/* The objects among 64 cells from @x - 16. */
INLINE ulong
load_row (global const ushort *objects, const GstClCells *grid, int x, int y)
{
  typedef struct __attribute__ ((packed)) {
    ulong bits;
  } Row;
  const int words = LESSER ((grid->width - x + N - 1) / N + 1, 4);
  const ulong inside = (~0UL >> (64 - N * words)) & (x > 0 ? ~0UL : ~0xffffUL);
  const int v = CLAMP (y, 0, grid->height - 1);
  global const ushort *row = objects + cell_at (grid, x, v) / N - 1;

  /* A GPU would load a packed struct byte by byte, and wait for each row if a
   * branch were around it. */
  return (CPU ? ((global const Row *) row)->bits : as_ulong (vload4 (0, row))) &
      (v == y ? inside : 0);
}

INLINE ulong
widen (ulong row, int radius)
{
  UNROLL
  for (int by = 1; by <= 4; by++) {
    int step = CLAMP (radius - by * (by - 1) / 2, 0, by);

    row |= row << step | row >> step;
  }
  return row;
}

/* Closes the ROWS rows in the middle of @rows with a square of @radius. @far
 * has the cells that are further than that from any object. */
INLINE void
close_rows (const ulong rows[ROWS + 4 * CLOSE], int radius, ulong closed[ROWS],
    ulong far[ROWS])
{
  ulong clear[ROWS + 2 * CLOSE];

  UNROLL
  for (int i = 0; i < ROWS + 2 * radius; i++) {
    ulong any = 0;

    UNROLL
    for (int j = 0; j <= 2 * radius; j++)
      any |= rows[2 * (CLOSE - radius) + i + j];
    clear[i] = ~widen (any, radius);
  }
  UNROLL
  for (int i = 0; i < ROWS; i++) {
    ulong any = 0;

    UNROLL
    for (int j = 0; j <= 2 * radius; j++)
      any |= clear[i + j];
    closed[i] = ~widen (any, radius);
    far[i] = clear[i + radius];
  }
}

/* Each step closes 32 cells by ROWS, and readies their tiles for the next
 * frame. When the model starts again, @frame becomes the @backdrop. Unless
 * @words is 0, it also does the work of pack_mask in regions.cl, which saves a
 * launch. */
kernel void
close_gaps (GstClCells grid, global const Bits *bits,
    global const ushort *objects, global uchar *labels,
    global const uint *frame, global uint *backdrop, global GstClTile *tiles,
    global const GstClScene *scene, GstClPace pace, PLANE_ARG (exclude),
    int excluding, global uint *packed, global GstClNode *nodes,
    global uint *roots, int words)
{
  const int restart = scene->camera.age == 0;
  /* Edges that are out of place leave scraps, which are not to be filled out.
   */
  const int in_place = scene->intact > 1.0f - SEARCH_SHARE;

  FOR_EACH_VECTOR (
      half_x, band, grid.stride / 2, (grid.height + ROWS - 1) / ROWS) {
    const int x = 2 * half_x, top = band * ROWS;
    ulong rows[ROWS + 4 * CLOSE], wide[ROWS] = { 0 }, narrow[ROWS] = { 0 },
                                  any = 0, far[ROWS], unused[ROWS];
    uint found[ROWS] = { 0 };

    UNROLL
    for (int i = 0; i < ROWS + 4 * CLOSE; i++)
      any |= rows[i] = load_row (objects, &grid, x, top + i - 2 * CLOSE) &
          (restart ? 0 : ~0UL);
    if (any) {
      close_rows (rows, CLOSE, wide, far);
      close_rows (rows, SEAL, narrow, unused);
    }

    UNROLL
    for (int i = 0; i < 2 * ROWS; i++) {
      int u = x + i % 2 * N, v = top + i / 2, by = N + i % 2 * N;

      if (v < grid.height) {
        Bits own = restart || u >= grid.width ?
            (Bits){ 0 } :
            bits[v * (grid.stride / N) + u / N];
        ushort object = (in_place ? own.object : 0) | narrow[i / 2] >> by |
            (pace.tracked ? 0 : wide[i / 2] >> by & own.doubtful) |
            (own.small & (any ? far[i / 2] >> by : 0xffff));
        short16 label = from_bits (own.shadow) ? (short16) (GST_CL_SHADOW) :
                                                 (short16) (GST_CL_CLEAR);

        found[i / 2] |= (uint) object << i % 2 * N;
        label = from_bits (object) ? (short16) (GST_CL_OBJECT) : label;
        *(global uchar16 *) (labels + cell_at (&grid, u, v)) = to_uchar (label);
        if (restart)
          *(global uint16 *) (backdrop + cell_at (&grid, u, v)) =
              *(global const uint16 *) (frame + cell_at (&grid, u, v));
      }
    }

    UNROLL
    for (int i = 0; i < ROWS; i++) {
      const int v = top + i, count = LESSER (grid.width - x, 2 * N);
      uint word = found[i] & ~0u >> (2 * N - count);

      if (words > 0 && v < grid.height) {
        if (excluding && word)
          word &= ~pack_word (ROW (exclude, v) + x, count);
        plant_runs (packed, nodes, roots, v * words + x / (2 * N), word);
      }
    }

    for (int u = x; top % TILE == 0 && u < x + 2 * N; u += TILE) {
      global GstClTile *tile = &tiles[tile_at (&grid, u, top)];

      tile->vote = tile->astir = tile->tally = 0;
      tile->suspicion =
          restart || u >= grid.width ? 0.0f : tile->next_suspicion;
    }
  }
}
