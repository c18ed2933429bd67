/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's way from pixels to cells, and back.
 * Options: LAYOUT, SIDE (a cell's, in pixels), OUTPUT, BLUE_FIRST. */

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

/* Gives each cell the mean colour of its pixels. */
kernel void
average (PICTURE_ARG (in), Grid grid, global uint *frame)
{
  const Picture in = PICTURE (in, LAYOUT);

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    const int rows = LESSER (in.g.height - y * SIDE, SIDE);
    union {
      intn vector[SIDE];
      int at[SIDE * N];
    } sums[3];
    floatn colour[3];

    UNROLL_SIDE
    for (int i = 0; i < SIDE; i++) {
      int from = x * SIDE + i * N;
      intn sum[3] = { 0, 0, 0 };

      for (int row = 0; row < rows && from < in.g.width; row++) {
        ucharn samples[3];

        load_samples (&in, from, y * SIDE + row, samples);
        UNROLL
        for (int c = 0; c < 3; c++)
          sum[c] += to_int (samples[c]);
      }
      UNROLL
      for (int c = 0; c < 3; c++)
        sums[c].vector[i] = LANE + from < in.g.width ? sum[c] : (intn) (0);
    }

    intn columns = in.g.width - (LANE + x) * SIDE;
    floatn scale =
        1.0f / to_float (rows * CLAMP (columns, (intn) (1), (intn) (SIDE)));
    UNROLL
    for (int c = 0; c < 3; c++) {
      intn sum = 0;

      UNROLL_SIDE
      for (int i = 0; i < SIDE; i++)
        sum += PICK (intn, sums[c].at, i, SIDE, 0);
      colour[c] = to_float (sum) * scale;
    }
    if (LAYOUT >= PLANAR && LAYOUT <= PACKED_YUV)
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

/* Whether the cells around N pixels from @x, @y all have one label. */
INLINE int
is_uniform (
    global const uchar *labels, const Grid *grid, int x, int y, int label)
{
  const int left = cell_of (x - SIDE / 2, grid->width),
            right = cell_of (x + N - 1 + SIDE / 2, grid->width);
  global const uchar *above =
      labels + cell_at (grid, 0, cell_of (y - SIDE / 2, grid->height));
  global const uchar *below =
      labels + cell_at (grid, 0, cell_of (y + SIDE / 2, grid->height));
  int others = 0;

  UNROLL
  for (int i = 0; i < N / SIDE + 2; i++)
    others |= (above[LESSER (left + i, right)] ^ label) |
        (below[LESSER (left + i, right)] ^ label);
  return !others;
}

/* Of the four cells around it, a pixel joins the one that it looks most like,
 * so that an outline follows the picture and not the grid. Its own wins a tie.
 */
INLINE intn
refine (global const uchar *labels, global const uint *frame, const Grid *grid,
    int x, int y, const floatn colour[3])
{
  floatn nearest = FLT_MAX;
  intn label = CLEAR;

  for (int corner = 0; corner < 4; corner++) {
    int v = cell_of (y + (corner & 2 ? SIDE / 2 : -SIDE / 2), grid->height);
    int dx = corner & 1 ? SIDE / 2 : -SIDE / 2;
    int its_labels[N], is_own[N];
    uint its_colours[N];
    floatn cell[3], distance = 0.0f;

    UNROLL
    for (int i = 0; i < N; i++) {
      int u = cell_of (x + i + dx, grid->width);

      its_labels[i] = labels[cell_at (grid, u, v)];
      its_colours[i] = frame[cell_at (grid, u, v)];
      is_own[i] = u == (x + i) / SIDE && v == y / SIDE;
    }
    unpack (PICK (uintn, its_colours, 0, 1, 0), cell);
    UNROLL
    for (int c = 0; c < 3; c++)
      distance += (colour[c] - cell[c]) * (colour[c] - cell[c]);
    distance +=
        PICK (intn, is_own, 0, 1, 0) != 0 ? (floatn) (0.0f) : (floatn) (100.0f);

    label = distance < nearest ? PICK (intn, its_labels, 0, 1, 0) : label;
    nearest = LESSER (distance, nearest);
  }
  return label;
}

/* Keeps @mean, the background at full size, in step with the cells' backdrop.
 */
INLINE void
follow_backdrop (global floatn *plate, global const uint *backdrop,
    const Grid *grid, const Scene *scene, int x, int y, const floatn colour[3],
    intn clear, floatn mean[3])
{
  uint words[N];

  if (scene->age > 0) {
    UNROLL
    for (int i = 0; i < N; i++)
      words[i] =
          backdrop[cell_at (grid, cell_of (x + i, grid->width), y / SIDE)];
  }
  UNROLL
  for (int c = 0; c < 3; c++) {
    mean[c] = colour[c];
    if (scene->age > 0) {
      floatn share = clear ?
          channel_of (PICK (uintn, words, 0, 1, 0), 3) * (1.0f / 255.0f) :
          (floatn) (0.0f);

      mean[c] = expose (plate[c], colour[c], scene->gain[c]);
      mean[c] += share * (colour[c] - mean[c]);
    }
    plate[c] = mean[c];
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

    if (mixed || OUTPUT != MASK)
      load_colour (&in, x, y, colour);
    if (mixed)
      label = refine (labels, frame, &grid, x, y, colour);
    if (OUTPUT == BACKGROUND || OUTPUT == REMOVE_FOREGROUND) {
      size_t at = (size_t) y * ((in.g.width + N - 1) / N) + x / N;

      follow_backdrop (plate + 3 * at, backdrop, &grid, &scene, x, y, colour,
          label == CLEAR, mean);
    }
    store_result (ROW (out, y), x, in.g.width - x, colour, mean, label == CLEAR,
        label == SHADOW, shadow_value);
  }
}
