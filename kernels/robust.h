/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernels of the robust method share. They work on cells, which are
 * squares of pixels, and on tiles, which are squares of cells. */

#include "vector.h"

/* As the same names in gstclrobust.c. */
#define TILE 16
#define MARGIN 32

/* As Grid in gstclrobust.c. */
typedef struct {
  int width, height, stride;
} Grid;

/* Where a cell is in a plane of colours, evidence or labels. Each has a margin,
 * so that a vector can hang over the first and the last row's end. */
INLINE size_t
cell_at (const Grid *grid, int x, int y)
{
  return (size_t) y * grid->stride + (x + MARGIN);
}

INLINE int
tile_at (const Grid *grid, int x, int y)
{
  return y / TILE * (grid->stride / TILE) + x / TILE;
}

/* A cell's evidence, before its neighbours have their say. Seven of them add up
 * to two counts in one byte. */
#define UNCHANGED 0
#define CHANGED 1
#define DIMMED 16

/* A cell's label, after. */
#define CLEAR 0
#define SHADOW 128
#define OBJECT 255

typedef struct {
  /* Above 0 if the outlines here are in the backdrop and not in the frame. */
  int vote;
  /* Three counts of ten bits: the cells that are not UNCHANGED, those of them
   * on the rim of the change, and those whose texture shows through it. */
  uint tally;
  /* Counts up in frames whose votes say ghost. Below 0 it is trust. Neighbours
   * read it while the next is worked out. */
  int suspicion, next_suspicion;
} Tile;

/* Whether more of a tile changed than noise would change. */
INLINE int
is_busy (uint tally)
{
  return (tally & 1023) > TILE * TILE / 6;
}

/* The suspicion at which a tile's foreground is taken for a ghost. */
#define GHOST 4

/* What the survey of a frame finds. */
typedef struct {
  /* Takes the model's R, G and B to this frame's exposure. */
  float gain[3];
  /* The least variance that the frame as a whole calls for. */
  float noise;
  /* Frames since the light changed. At 0 the model starts again. */
  int age;
  int colourful;
} Scene;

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

/* Added to both sides of a ratio of levels, which is mere noise near black. */
#define PEDESTAL 8.0f
/* Above this a level may have been white before compression. */
#define CLIPPED 240.0f

/* A learnt @level after a change of exposure, unless it was clipped and @seen
 * still is. */
INLINE floatn
expose (floatn level, floatn seen, float gain)
{
  floatn exposed = level * gain + PEDESTAL * (gain - 1.0f);

  exposed = CLAMP (exposed, (floatn) (0.0f), (floatn) (255.0f));
  return LESSER (level, seen) > CLIPPED ? level : exposed;
}
