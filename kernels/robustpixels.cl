/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's way from pixels to cells, and back. Options: LAYOUT, SIDE
 * (a cell's, in pixels), OUTPUT, BLUE_FIRST. */

#define C 3

#include "gmmoutput.h"
#include "picture.h"
#include "robust.h"

/* Unrolled, the sums across a cell become shuffles. */
#if SIDE <= 8
#define UNROLL_SIDE UNROLL
#else
#define UNROLL_SIDE
#endif

/* Whether two pixels share component @c, and the bytes between its samples. */
#define IS_HALF(c) ((c) > 0 && LAYOUT >= PLANAR_HALF && LAYOUT <= PACKED_YUV)
#define PITCH(c) \
  (LAYOUT == RGB32              ? 4 : \
          LAYOUT == RGB24       ? 3 : \
          LAYOUT == PACKED_YUV  ? 2 << IS_HALF (c) : \
          LAYOUT == SEMI_PLANAR ? 1 << IS_HALF (c) : \
                                  1)

/* The mean of one stored component in one cell, which may be cut short. */
INLINE float
mean_of_cell (const Picture *in, int c, int x, int y)
{
  const int columns = LESSER (in->g.width - x * SIDE, SIDE),
            rows = LESSER (in->g.height - y * SIDE, SIDE);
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
        sum += fetch_sample (in, c, x * SIDE + u, y * SIDE + v);
    }
  }
  return sum * (1.0f / (columns * rows));
}

/* The same for N whole cells, after which the row has N more pixels. Bytes are
 * summed down the rows as they lie, and sorted out only once. */
INLINE floatn
mean_of_cells (const Picture *in, int c, int x, int y)
{
  const int vectors = (SIDE * PITCH (c) + IS_HALF (c)) >> IS_HALF (c);
  const int start = (x * SIDE >> IS_HALF (c)) * PITCH (c) + in->g.position[c];
  union {
    intn vector[4 * SIDE];
    int at[4 * SIDE * N];
  } bytes;
  intn sum = 0;

  UNROLL_SIDE
  for (int v = 0; v < SIDE; v++) {
    global const uchar *row = row_of (in, c, y * SIDE + v) + start;

    UNROLL_SIDE
    for (int i = 0; i < vectors; i++)
      bytes.vector[i] =
          (v ? bytes.vector[i] : 0) + to_int (load_uchar (row + i * N, N));
  }
  UNROLL_SIDE
  for (int u = 0; u < SIDE; u++) {
    int column[N];

    UNROLL
    for (int i = 0; i < N; i++)
      column[i] = bytes.at[((i * SIDE + u) >> IS_HALF (c)) * PITCH (c)];
    sum += PICK (intn, column, 0, 1, 0);
  }
  return to_float (sum) * (1.0f / (SIDE * SIDE));
}

INLINE floatn
mean_of_component (const Picture *in, const Grid *grid, int c, int x, int y)
{
  float means[N];

  if (CPU && (x + N) * SIDE + N <= in->g.width &&
      (y + 1) * SIDE <= in->g.height)
    return mean_of_cells (in, c, x, y);
  for (int i = 0; i < N; i++)
    means[i] = mean_of_cell (in, c, LESSER (x + i, grid->width - 1), y);
  return PICK (floatn, means, 0, 1, 0);
}

/* Gives each cell the mean colour of its pixels. */
kernel void
average (PICTURE_ARG (in), Grid grid, global uint *frame)
{
  const Picture in = PICTURE (in, LAYOUT);

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    floatn colour[3];

    colour[0] = mean_of_component (&in, &grid, 0, x, y);
    colour[1] =
        LAYOUT == GRAY8 ? colour[0] : mean_of_component (&in, &grid, 1, x, y);
    colour[2] =
        LAYOUT == GRAY8 ? colour[0] : mean_of_component (&in, &grid, 2, x, y);
    if (in.layout >= PLANAR && in.layout <= PACKED_YUV)
      apply_matrix (&in, colour);
    *(global uintn *) (frame + cell_at (&grid, x, y)) = pack (colour);
  }
}

/* The cell of pixel @at, or the nearest one, along an axis with @cells. */
INLINE int
cell_of (int at, int cells)
{
  return LESSER (GREATER (at, 0) / SIDE, cells - 1);
}

/* What @plane holds for the cells of N pixels from @x, @y. */
#define DEFINE_GATHER(name, T, result) \
  INLINE result name (global const T *plane, const Grid *grid, int x, int y) \
  { \
    global const T *row = \
        plane + cell_at (grid, 0, cell_of (y, grid->height)); \
    uint lanes[N]; \
\
    UNROLL \
    for (int i = 0; i < N; i++) \
      lanes[i] = row[cell_of (x + i, grid->width)]; \
    return PICK (result, lanes, 0, 1, 0); \
  }

DEFINE_GATHER (words_at, uint, uintn)
DEFINE_GATHER (labels_at, uchar, intn)

/* Whether the cells around N pixels from @x, @y all have one label. What lies
 * beyond the grid's sides can only cost a needless refine(). */
INLINE int
is_uniform (
    global const uchar *labels, const Grid *grid, int x, int y, int label)
{
  global const uchar *above = labels +
      cell_at (grid, (uint) x / SIDE, cell_of (y - SIDE / 2, grid->height));
  global const uchar *below = labels +
      cell_at (grid, (uint) x / SIDE, cell_of (y + SIDE / 2, grid->height));
  int others = 0;

  UNROLL
  for (int i = -1; i <= GREATER (N / SIDE, 1); i++)
    others |= (above[i] ^ label) | (below[i] ^ label);
  return !others;
}

/* How far the colours of N pixels are from those of the cells at @x, @y. */
INLINE floatn
distance_to_cells (global const uint *plane, const Grid *grid, int x, int y,
    const floatn colour[3])
{
  floatn cells[3];

  unpack (words_at (plane, grid, x, y), cells);
  return squared_distance (colour, cells);
}

/* Of the four cells around it, a pixel joins the one that it looks most like,
 * so that an outline follows the picture and not the grid. If one of them is
 * clear, so is a pixel that looks more like its own cell's backdrop. */
INLINE intn
refine (global const uchar *labels, global const uint *frame,
    global const uint *backdrop, const Grid *grid, int x, int y,
    const floatn colour[3])
{
  /* Another cell must be nearer than the pixel's own by more than noise. */
  floatn nearest = distance_to_cells (frame, grid, x, y, colour) - 100.0f;
  intn label = labels_at (labels, grid, x, y), beside_clear = 0;

  for (int corner = 0; corner < 4; corner++) {
    int u = x + (corner & 1 ? SIDE / 2 : -SIDE / 2),
        v = y + (corner & 2 ? SIDE / 2 : -SIDE / 2);
    floatn distance = distance_to_cells (frame, grid, u, v, colour);
    intn other = labels_at (labels, grid, u, v);

    label = distance < nearest ? other : label;
    nearest = LESSER (distance, nearest);
    beside_clear = beside_clear || other == CLEAR;
  }
  if (ANY (beside_clear && label != CLEAR))
    label = beside_clear &&
            distance_to_cells (backdrop, grid, x, y, colour) < nearest ?
        (intn) (CLEAR) :
        label;
  return label;
}

/* Keeps @mean, the background at full size, in step with the cells' backdrop.
 */
INLINE void
follow_backdrop (global floatn *plate, global const uint *backdrop,
    const Grid *grid, const Scene *scene, int x, int y, const floatn colour[3],
    intn clear, floatn mean[3])
{
  floatn share = 0.0f;

  if (scene->age > 0)
    share = clear ?
        channel_of (words_at (backdrop, grid, x, y), 3) * (1.0f / 255.0f) :
        share;
  UNROLL
  for (int c = 0; c < 3; c++) {
    mean[c] = scene->age > 0 ? expose (plate[c], colour[c], scene->gain[c]) :
                               colour[c];
    plate[c] = mean[c] += share * (colour[c] - mean[c]);
  }
}

/* SIDE must be a power of two. @plate is needed only by the outputs that show
 * the background. */
kernel void
render (PICTURE_ARG (in), PLANE_ARG (out), Grid grid,
    global const uchar *labels, global const uint *frame,
    global const uint *backdrop, global floatn *plate,
    global const Scene *present_scene, int shadow_value)
{
  const Picture in = PICTURE (in, LAYOUT);
  const Scene scene = *present_scene;

  FOR_EACH_VECTOR (x, y, in.g.width, in.g.height) {
    global const uchar *own = labels + cell_at (&grid, x / SIDE, y / SIDE);
    const int mixed = SIDE > 1 && !is_uniform (labels, &grid, x, y, *own);
    intn label = SIDE > 1 ? (intn) (*own) : to_int (load_uchar (own, N));
    floatn colour[3] = { 0.0f, 0.0f, 0.0f }, mean[3] = { 0.0f, 0.0f, 0.0f };

    if (OUTPUT != MASK || mixed)
      load_colour (&in, x, y, colour);
    if (mixed)
      label = refine (labels, frame, backdrop, &grid, x, y, colour);
    if ((OUTPUT == BACKGROUND) | (OUTPUT == REMOVE_FOREGROUND)) {
      size_t at = (size_t) y * ((in.g.width + N - 1) / N) + x / N;

      follow_backdrop (plate + 3 * at, backdrop, &grid, &scene, x, y, colour,
          label == CLEAR, mean);
    }
    store_result (ROW (out, y), x, in.g.width - x, colour, mean, label == CLEAR,
        label == SHADOW, shadow_value);
  }
}
