/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the robust method's evidence to its labels: a vote among neighbours,
 * then a closing. Between the two a cell is one bit. N is 16, a tile's width.
 * Options: ROWS. */

#include "robust.h"

/* Radii, in cells. */
#define VOTE 3
#define CLOSE 6
/* In tiles: wide enough that an object's clear edges outvote its hidden ones.
 */
#define JURY 2
/* How many frames, or juries, away an object's outline is still believed. */
#define TRUST 8

/* Sixteen cells of a row, the first in the low bit. */
typedef struct {
  ushort object, shadow;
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
update_suspicion (global Tile *tiles, const Grid *grid, int x, int y)
{
  global Tile *tile = &tiles[tile_at (grid, x, y)];
  int votes = 0, changed = 0, lowest = 0;

  UNROLL
  for (int j = -JURY; j <= JURY; j++) {
    UNROLL
    for (int i = -JURY; i <= JURY; i++) {
      int u = x + i * TILE, v = y + j * TILE;

      if (u >= 0 && u < grid->width && v >= 0 && v < grid->height) {
        global const Tile *other = &tiles[tile_at (grid, u, v)];

        votes += other->vote;
        changed += other->tally & 1023;
        if (is_busy (other->tally))
          lowest = LESSER (lowest, other->suspicion);
      }
    }
  }

  int own = votes < 0 ? GREATER (tile->suspicion - 2, -TRUST) :
                        LESSER (tile->suspicion + 1, votes > 0 ? GHOST : 0);
  /* Inside something large, two fifths of the jury's cells have changed. */
  int inside = 5 * changed > 2 * (2 * JURY + 1) * (2 * JURY + 1) * TILE * TILE;
  tile->next_suspicion = inside && lowest < 0 ? LESSER (own, lowest + 1) : own;
}

/* The evidence of 16 columns, summed over rows @top to @bottom. */
INLINE uchar16
sum_columns (
    global const uchar *evidence, const Grid *grid, int x, int top, int bottom)
{
  uchar16 sum = 0;

  UNROLL
  for (int i = 0; i <= 2 * VOTE; i++) {
    if (top + i <= bottom)
      sum += *(global const uchar16 *) (evidence + cell_at (grid, x, top + i));
  }
  if (x < 0 || x + N > grid->width)
    sum = convert_char16 (LANE + x >= 0 && LANE + x < grid->width) ?
        sum :
        (uchar16) (0);
  return sum;
}

kernel void
vote (Grid grid, global const uchar *evidence, global Bits *bits,
    global Tile *tiles, global const Scene *scene)
{
  if (scene->age == 0)
    return;

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    const int top = GREATER (y - VOTE, 0),
              bottom = LESSER (y + VOTE, grid.height - 1);
    uchar16 changed = 0, dimmed = 0;
    union {
      uchar16 vector[3];
      uchar at[3 * N];
    } columns;

    UNROLL
    for (int i = 0; i < 3; i++)
      columns.vector[i] =
          sum_columns (evidence, &grid, x + (i - 1) * N, top, bottom);
    UNROLL
    for (int dx = -VOTE; dx <= VOTE; dx++) {
      uchar16 column = PICK (uchar16, columns.at, N + dx, 1, 0);

      changed += column % (uchar) DIMMED;
      dimmed += column / (uchar) DIMMED;
    }

    short16 column = to_short (LANE) + (short) x,
            last = (short) (grid.width - 1);
    short16 right = column + (short) VOTE, left = column - (short) VOTE;
    short16 voters =
        (LESSER (right, last) - GREATER (left, (short16) (0)) + (short) 1) *
        (short) (bottom - top + 1);
    /* Four in seven is what a straight edge's own cells get, so edges stay
     * where they are. A dimmed cell may be a dark part, and has a fifth of a
     * vote. */
    short16 object =
        (short) 35 * to_short (changed) + (short) 7 * to_short (dimmed) >=
        (short) 20 * voters;
    short16 shadow = (short) 2 * to_short (changed + dimmed) > voters &&
        to_short (dimmed) > to_short (changed) / (short) 2;

    bits[y * (grid.stride / N) + x / N] =
        (Bits){ to_bits (object && column <= last), to_bits (shadow) };
    if (y % TILE == 0)
      update_suspicion (tiles, &grid, x, y);
  }
}

/* The object bits of 64 cells from @x - 16. */
INLINE ulong
load_row (global const Bits *bits, const Grid *grid, int x, int y)
{
  ulong row = 0;

  UNROLL
  for (int i = 0; i < 4; i++) {
    int from = x + (i - 1) * N;

    if (y >= 0 && y < grid->height && from >= 0 && from < grid->width)
      row |= (ulong) bits[y * (grid->stride / N) + from / N].object << (N * i);
  }
  return row;
}

/* Dilates by CLOSE, as 1 + 2 + 3. */
INLINE ulong
widen (ulong row)
{
  UNROLL
  for (int by = 1; by <= 3; by++)
    row |= row << by | row >> by;
  return row;
}

/* Each step closes 32 cells by ROWS, and readies their tiles for the next
 * frame. */
kernel void
close_gaps (Grid grid, global const Bits *bits, global uchar *labels,
    global Tile *tiles, global const Scene *scene)
{
  const int restart = scene->age == 0;

  FOR_EACH_VECTOR (
      half_x, band, grid.stride / 2, (grid.height + ROWS - 1) / ROWS) {
    const int x = 2 * half_x, top = band * ROWS;
    ulong rows[ROWS + 4 * CLOSE];

    UNROLL
    for (int i = 0; i < ROWS + 4 * CLOSE; i++)
      rows[i] = restart ? 0 : load_row (bits, &grid, x, top + i - 2 * CLOSE);
    UNROLL
    for (int i = 0; i < ROWS + 2 * CLOSE; i++) {
      UNROLL
      for (int j = 1; j <= 2 * CLOSE; j++)
        rows[i] |= rows[i + j];
      rows[i] = ~widen (rows[i]);
    }
    UNROLL
    for (int i = 0; i < ROWS; i++) {
      UNROLL
      for (int j = 1; j <= 2 * CLOSE; j++)
        rows[i] |= rows[i + j];
      rows[i] = ~widen (rows[i]);
    }

    UNROLL
    for (int i = 0; i < 2 * ROWS; i++) {
      int u = x + i % 2 * N, v = top + i / 2;

      if (v < grid.height) {
        ushort shadow = restart || u >= grid.width ?
            0 :
            bits[v * (grid.stride / N) + u / N].shadow;
        short16 label =
            from_bits (shadow) ? (short16) (SHADOW) : (short16) (CLEAR);

        label = from_bits (rows[i / 2] >> (N + i % 2 * N)) ?
            (short16) (OBJECT) :
            label;
        *(global uchar16 *) (labels + cell_at (&grid, u, v)) = to_uchar (label);
      }
    }

    for (int u = x; top % TILE == 0 && u < x + 2 * N; u += TILE) {
      global Tile *tile = &tiles[tile_at (&grid, u, top)];

      tile->vote = tile->tally = 0;
      tile->suspicion = restart || u >= grid.width ? 0 : tile->next_suspicion;
    }
  }
}
