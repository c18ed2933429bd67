/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the neighbours of N cells. */

#include "robust.h"

/* The N cells in hand. */
typedef struct {
  GstClCells grid;
  int x, y;
} Place;

/* Cells beyond the grid's sides read as the cell in hand. */
INLINE uintn
colours_near (global const uint *plane, const Place *p, int dx, int dy)
{
  int y = CLAMP (p->y + dy, 0, p->grid.height - 1);
  global const uint *here = plane + cell_at (&p->grid, p->x, y);
  intn x = LANE + p->x + dx;

#if N == 1
  return here[x >= 0 && x < p->grid.width ? dx : 0];
#else
  uintn there = load_uint ((global const uchar *) (here + dx), N);
  return !dx || (x >= 0 && x < p->grid.width) ? there :
                                                *(global const uintn *) here;
#endif
}

INLINE intn
covered_near (global const uchar *labels, const Place *p, int dx, int dy)
{
  int y = CLAMP (p->y + dy, 0, p->grid.height - 1);
  global const uchar *here = labels + cell_at (&p->grid, p->x, y);
  intn x = LANE + p->x + dx;
  intn there = to_int (load_uchar (here + dx, N));

  return (x >= 0 && x < p->grid.width ?
                 there :
                 to_int (load_uchar (here, N))) == GST_CL_OBJECT;
}

/* The colour step across the cells in hand. */
INLINE void
step_across (
    global const uint *plane, const Place *p, int dx, int dy, floatn step[3])
{
  uintn ahead = colours_near (plane, p, dx, dy),
        behind = colours_near (plane, p, -dx, -dy);

  UNROLL
  for (int c = 0; c < 3; c++)
    step[c] = channel_of (ahead, c) - channel_of (behind, c);
}

INLINE int
sum_lanes (intn values, const Place *p)
{
  union {
    intn vector;
    int at[N];
  } lanes = { LANE + p->x < p->grid.width ? values : (intn) (0) };
  int sum = 0;

  UNROLL
  for (int i = 0; i < N; i++)
    sum += lanes.at[i];
  return sum;
}
