/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernels of the robust method share. The backdrop is a plane with
 * each cell's strongest mean. */

#include "robust-shared.h"
#include "tuning.h"
#include "../vector.h"

#define TILE GST_CL_TILE

/* The work-items of one group take turns. */
#define MEMBER \
  ((int) (get_local_id (1) * get_local_size (0) + get_local_id (0)))
#define MEMBERS ((int) (get_local_size (0) * get_local_size (1)))
#define SHARE_OUT(i, count) for (int i = MEMBER; i < (count); i += MEMBERS)

/* Adds to a group's @total. One that is alone is spared the atomic. */
INLINE void
add_up (local int *total, int value)
{
  if (CPU && MEMBERS == 1)
    *total += value;
  else
    atomic_add (total, value);
}

INLINE size_t
cell_at (const GstClCells *grid, int x, int y)
{
  return (size_t) y * grid->stride + (x + GST_CL_MARGIN);
}

INLINE int
tile_at (const GstClCells *grid, int x, int y)
{
  return (uint) y / TILE * ((uint) grid->stride / TILE) + (uint) x / TILE;
}

/* Steps of the golden ratio spread evenly, and line up with no pattern. */
INLINE int2
place_of (int sample, int width, int height)
{
  return (
      int2) ((sample * 40503 & 0xffff) * width >> 16, sample * height / GAUGES);
}

/* A cell's evidence, before its neighbours have their say. Each flag has four
 * bits, so that a column of them can be added up. A strong cell is changed too.
 */
#define CHANGED 0x0001
#define WEAK 0x0010
#define DIMMED 0x0100
#define STRONG 0x1000

/* The counts in a tile's tally. */
#define CHANGED_IN(tally) ((tally) % 65536)
#define RIM_IN(tally) ((tally) / 65536)

INLINE int
is_busy (uint tally)
{
  return CHANGED_IN (tally) > BUSY_SHARE * TILE * TILE;
}

/* How many cells away the model has column or row @at of @count. Whole cells
 * keep the model sharp, and the dither spreads a zoom's rounding evenly. */
INLINE int
displacement (int at, int count, float shift, float zoom, float dither)
{
  /* The bias makes the conversion round down. */
  return (int) (shift + zoom * (at - 0.5f * count) + dither + 16384.0f) - 16384;
}

/* Where the model has the frame's cell @x, @y. */
INLINE int2
source_of (const GstClCells *grid, GstClWarp warp, float dither, int x, int y)
{
  return (
      int2) (x + displacement (x, grid->width, warp.shift_x, warp.zoom, dither),
      y + displacement (y, grid->height, warp.shift_y, warp.zoom, dither));
}

INLINE int
is_inside (const GstClCells *grid, int2 cell)
{
  return (uint) cell.x < (uint) grid->width &&
      (uint) cell.y < (uint) grid->height;
}

/* A colour is a word, with red in its low byte. */
INLINE floatn
channel_of (uintn word, int c)
{
  return to_float (to_int (word >> (8 * c) & 255));
}

INLINE void
unpack (uintn word, floatn colour[3])
{
  UNROLL
  for (int c = 0; c < 3; c++)
    colour[c] = channel_of (word, c);
}

/* Takes levels from 0 to 255. */
INLINE uintn
pack (const floatn colour[3])
{
  uintn word = 0;

  UNROLL
  for (int c = 0; c < 3; c++)
    word |= to_uint (to_int (colour[c] + 0.5f)) << (8 * c);
  return word;
}

INLINE floatn
squared_distance (const floatn a[3], const floatn b[3])
{
  const floatn d[3] = { a[0] - b[0], a[1] - b[1], a[2] - b[2] };

  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

/* A learnt @level in light that has changed by @gain. */
INLINE floatn
relight (floatn level, floatn gain)
{
  floatn lit = (level + PEDESTAL) * gain - PEDESTAL;

  return CLAMP (lit, (floatn) (0.0f), (floatn) (255.0f));
}

/* The same, unless it was clipped and @seen still is. */
INLINE floatn
expose (floatn level, floatn seen, floatn gain)
{
  return LESSER (level, seen) > CLIPPED ? level : relight (level, gain);
}
