/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's way from pixels to cells. Options: LAYOUT, SIDE (a
 * cell's, in pixels, or 0 for a slower kernel that takes any). */

#include "../picture.h"
#include "robust.h"

/* Unrolled, the sums across a cell become shuffles. */
#if SIDE > 0 && SIDE <= 8
#define UNROLL_SIDE UNROLL
#else
#define UNROLL_SIDE
#endif

/* Whether two pixels share component @c, and the bytes between its samples. */
#define IS_HALF(c) \
  ((c) > 0 && LAYOUT >= GST_CL_LAYOUT_PLANAR_HALF && \
      LAYOUT <= GST_CL_LAYOUT_PACKED_YUV)
#define PITCH(c) \
  (LAYOUT == GST_CL_LAYOUT_RGB32              ? 4 : \
          LAYOUT == GST_CL_LAYOUT_RGB24       ? 3 : \
          LAYOUT == GST_CL_LAYOUT_PACKED_YUV  ? 2 << IS_HALF (c) : \
          LAYOUT == GST_CL_LAYOUT_SEMI_PLANAR ? 1 << IS_HALF (c) : \
                                                1)

/* The mean of one stored component in one cell, which may be cut short. */
INLINE float
mean_of_cell (const Picture *in, int side, int c, int x, int y)
{
  const int columns = LESSER (in->g.width - x * side, side),
            rows = LESSER (in->g.height - y * side, side);
  int sum = 0;

  if (!CPU && columns == SIDE && rows == SIDE) {
    /* A GPU has all of these loads in flight at once. */
    UNROLL_SIDE
    for (int v = 0; v < SIDE; v++) {
      UNROLL_SIDE
      for (int u = 0; u < SIDE; u++)
        sum += fetch_sample (in, c, x * SIDE + u, y * SIDE + v);
    }
  } else {
    for (int v = 0; v < rows; v++) {
      for (int u = 0; u < columns; u++)
        sum += fetch_sample (in, c, x * side + u, y * side + v);
    }
  }
  return sum * (1.0f / (columns * rows));
}

#if SIDE
/* The same for N whole cells, after which the row has N more pixels. Bytes are
 * summed down the rows as they lie, and sorted out only once. */
INLINE floatn
mean_of_cells (const Picture *in, int c, int x, int y)
{
  const int vectors = (SIDE * PITCH (c) + IS_HALF (c)) >> IS_HALF (c);
  const int start = (x * SIDE >> IS_HALF (c)) * PITCH (c) + in->g.position[c];
  union {
    ushortn vector[4 * SIDE];
    ushort at[4 * SIDE * N];
  } bytes;
  intn sum = 0;

  UNROLL_SIDE
  for (int v = 0; v < SIDE; v++) {
    global const uchar *row = row_of (in, c, y * SIDE + v) + start;

    UNROLL_SIDE
    for (int i = 0; i < vectors; i++)
      bytes.vector[i] = (v ? bytes.vector[i] : (ushortn) (0)) +
          to_ushort (load_uchar (row + i * N, N));
  }
  UNROLL_SIDE
  for (int u = 0; u < SIDE; u++) {
    ushort column[N];

    UNROLL
    for (int i = 0; i < N; i++)
      column[i] = bytes.at[((i * SIDE + u) >> IS_HALF (c)) * PITCH (c)];
    sum += to_int (PICK (ushortn, column, 0, 1, 0));
  }
  return to_float (sum) * (1.0f / (SIDE * SIDE));
}
#endif

INLINE floatn
mean_of_component (
    const Picture *in, const GstClCells *grid, int side, int c, int x, int y)
{
  float means[N];

#if SIDE
  if (CPU && (x + N) * SIDE + N <= in->g.width &&
      (y + 1) * SIDE <= in->g.height)
    return mean_of_cells (in, c, x, y);
#endif
  for (int i = 0; i < N; i++)
    means[i] = mean_of_cell (in, side, c, LESSER (x + i, grid->width - 1), y);
  return PICK (floatn, means, 0, 1, 0);
}

/* R, G and B of N cells from @x, @y. */
INLINE void
mean_colour (const Picture *in, const GstClCells *grid, int side, int x, int y,
    floatn colour[3])
{
  colour[0] = mean_of_component (in, grid, side, 0, x, y);
  colour[1] = LAYOUT == GST_CL_LAYOUT_GRAY8 ?
      colour[0] :
      mean_of_component (in, grid, side, 1, x, y);
  colour[2] = LAYOUT == GST_CL_LAYOUT_GRAY8 ?
      colour[0] :
      mean_of_component (in, grid, side, 2, x, y);
  if (in->layout >= GST_CL_LAYOUT_PLANAR &&
      in->layout <= GST_CL_LAYOUT_PACKED_YUV)
    apply_matrix (in, colour);
}

/* Gives each cell the mean colour of its pixels. */
kernel void
average (PICTURE_ARG (in), GstClCells grid, global uint *frame, int any_side)
{
  const Picture in = PICTURE (in, LAYOUT);
  const int side = SIDE ? SIDE : any_side;

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    floatn colour[3];

    if (!CPU && SIDE == 1)
      load_colour (&in, x, y, colour);
    else
      mean_colour (&in, &grid, side, x, y, colour);
    *(global uintn *) (frame + cell_at (&grid, x, y)) = pack (colour);
  }
}
