/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's way from cells back to pixels. Options: LAYOUT, SIDE (a
 * cell's, in pixels), OUTPUT, BLUE_FIRST. */

#define C 3

#include "../gmmoutput.h"
#include "../picture.h"
#include "robust.h"

/* The cell of pixel @at, or the nearest one, along an axis with @cells. */
INLINE int
cell_of (int at, int cells)
{
  return LESSER (GREATER (at, 0) / SIDE, cells - 1);
}

/* What @plane holds for the cells of N pixels from @x, @y. */
#define DEFINE_GATHER(name, T, result) \
  INLINE result name ( \
      global const T *plane, const GstClCells *grid, int x, int y) \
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
    global const uchar *labels, const GstClCells *grid, int x, int y, int label)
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
distance_to_cells (global const uint *plane, const GstClCells *grid, int x,
    int y, const floatn colour[3])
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
    global const uint *backdrop, const GstClCells *grid, int x, int y,
    const floatn colour[3])
{
  /* Another cell must be nearer than the pixel's own by more than noise. */
  floatn nearest = distance_to_cells (frame, grid, x, y, colour) - PIXEL_NOISE;
  intn label = labels_at (labels, grid, x, y), beside_clear = 0;

  for (int corner = 0; corner < 4; corner++) {
    int u = x + (corner & 1 ? SIDE / 2 : -SIDE / 2),
        v = y + (corner & 2 ? SIDE / 2 : -SIDE / 2);
    floatn distance = distance_to_cells (frame, grid, u, v, colour);
    intn other = labels_at (labels, grid, u, v);

    label = distance < nearest ? other : label;
    nearest = LESSER (distance, nearest);
    beside_clear = beside_clear || other == GST_CL_CLEAR;
  }
  if (ANY (beside_clear && label != GST_CL_CLEAR))
    label = beside_clear &&
            distance_to_cells (backdrop, grid, x, y, colour) < nearest ?
        (intn) (GST_CL_CLEAR) :
        label;
  return label;
}

/* Keeps @mean, the background at full size, in step with the cells' backdrop.
 * When the camera moves, it starts again from the frame and the backdrop. */
INLINE void
follow_backdrop (global floatn *plate, global const uint *backdrop,
    global const GstClTile *tiles, const GstClCells *grid,
    const GstClScene *scene, int x, int y, const floatn colour[3], intn clear,
    floatn mean[3])
{
  global const float *gain = tiles[tile_at (grid, x / SIDE, y / SIDE)].gain;
  const uintn cells = words_at (backdrop, grid, x, y);
  const floatn share =
      clear ? channel_of (cells, 3) * (1.0f / 255.0f) : (floatn) (0.0f);

  UNROLL
  for (int c = 0; c < 3; c++) {
    if (scene->camera.age == 0) {
      mean[c] = colour[c];
    } else if (scene->moved) {
      mean[c] = clear ? colour[c] : channel_of (cells, c);
    } else {
      mean[c] = expose (plate[c], colour[c], (floatn) (gain[c]));
      mean[c] += share * (colour[c] - mean[c]);
    }
    plate[c] = mean[c];
  }
}

/* SIDE must be a power of two. @plate is needed only by the outputs that show
 * the background. */
kernel void
render (PICTURE_ARG (in), PLANE_ARG (out), GstClCells grid,
    global const uchar *labels, global const uint *frame,
    global const uint *backdrop, global floatn *plate,
    global const GstClTile *tiles, global const GstClScene *present_scene,
    int shadow_value)
{
  const Picture in = PICTURE (in, LAYOUT);
  const GstClScene scene = *present_scene;

  FOR_EACH_VECTOR (x, y, in.g.width, in.g.height) {
    global const uchar *own = labels + cell_at (&grid, x / SIDE, y / SIDE);
    const int mixed = SIDE > 1 && !is_uniform (labels, &grid, x, y, *own);
    intn label = SIDE > 1 ? (intn) (*own) : to_int (load_uchar (own, N));
    floatn colour[3] = { 0.0f, 0.0f, 0.0f }, mean[3] = { 0.0f, 0.0f, 0.0f };

    if (OUTPUT != GST_CL_GMM_OUTPUT_MASK || mixed)
      load_colour (&in, x, y, colour);
    if (mixed)
      label = refine (labels, frame, backdrop, &grid, x, y, colour);
    if ((OUTPUT == GST_CL_GMM_OUTPUT_BACKGROUND) |
        (OUTPUT == GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND)) {
      size_t at = (size_t) y * ((in.g.width + N - 1) / N) + x / N;

      follow_backdrop (plate + 3 * at, backdrop, tiles, &grid, &scene, x, y,
          colour, label == GST_CL_CLEAR, mean);
    }
    store_result (ROW (out, y), x, in.g.width - x, colour, mean,
        label == GST_CL_CLEAR, label == GST_CL_SHADOW, shadow_value);
  }
}
