/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings the robust method's model up to the frame in hand: it measures each
 * tile's light, and carries the model along with the camera. N is 16, a tile's
 * width. Option: LANES, which is the mixture's N. */

#include "robust.h"

/* A tile's light is measured on this many vectors, two to a row. */
#define STRIPS 8

INLINE float
sum_of (float16 values)
{
  float8 eight = values.lo + values.hi;
  float4 four = eight.lo + eight.hi;

  return (four.x + four.y) + (four.z + four.w);
}

/* What a tile's light would be if nothing could be seen of it: that of its
 * neighbours, so that the model behind an object stays lit as they are. */
INLINE void
guess_light (global const GstClTile *tiles, const GstClCells *grid, int x,
    int y, int last, float guess[3], float *spread)
{
  global const GstClTile *own = &tiles[tile_at (grid, x, y)];

  guess[0] = guess[1] = guess[2] = *spread = 0.0f;
  UNROLL
  for (int side = 0; side < 4; side++) {
    int by = side & 1 ? TILE : -TILE;
    int2 cell = side & 2 ? (int2) (x, y + by) : (int2) (x + by, y);
    global const GstClTile *other =
        is_inside (grid, cell) ? &tiles[tile_at (grid, cell.x, cell.y)] : own;

    *spread += 0.25f * other->spread[last];
    UNROLL
    for (int c = 0; c < 3; c++)
      guess[c] += 0.25f * other->light[last][c] / own->light[last][c];
  }
}

/* Measures the light of the tile at @x, @y, on the cells around its centre that
 * were clear in the last frame and have changed little since. */
INLINE void
measure_tile (global GstClTile *tiles, const GstClCells *grid,
    const GstClScene *scene, const GstClPace *pace, global const uint *frame,
    global const uint *backdrop, global const uchar *labels, int x, int y)
{
  global GstClTile *tile = &tiles[tile_at (grid, x, y)];
  const int turn = pace->frame % 2, fresh = scene->camera.age == 0;
  float guess[3] = { 1.0f, 1.0f, 1.0f }, near_spread = 0.0f;
  float16 seen_sum[3] = { 0.0f, 0.0f, 0.0f }, lit_sum[3] = { 0.0f, 0.0f, 0.0f };
  float16 places = 0.0f, above = 0.0f;
  float spread = fresh ? LEAST_VARIANCE : tile->spread[!turn];

  if (!fresh)
    guess_light (tiles, grid, x, y, !turn, guess, &near_spread);

  NO_UNROLL
  for (int i = 0; i < STRIPS; i++) {
    const int u = x + (i % 2 ? N / 2 : -N / 2),
              v = CLAMP (y + TILE / 2 + (i / 2 * 2 - 3) * LIGHT_PITCH, 0,
                  grid->height - 1);
    const int2 source =
        source_of (grid, scene->camera.warp, scene->dither, u, v);

    if (source.y < 0 || source.y >= grid->height || source.x < -N ||
        source.x >= grid->width)
      continue;

    const size_t from = cell_at (grid, source.x, source.y);
    const intn inside = LANE + LESSER (u, source.x) >= 0 &&
        LANE + GREATER (u, source.x) < grid->width;
    const intn clear =
        inside && to_int (load_uchar (labels + from, N)) == GST_CL_CLEAR;
    floatn seen[3], lit[3];

    unpack (
        load_uint ((global const uchar *) (frame + cell_at (grid, u, v)), N),
        seen);
    unpack (load_uint ((global const uchar *) (backdrop + from), N), lit);
    const intn unclipped = GREATER (seen[1], lit[1]) < CLIPPED;
    UNROLL
    for (int c = 0; c < 3; c++) {
      seen[c] += PEDESTAL;
      lit[c] = (lit[c] + PEDESTAL) * scene->gain[c];
    }

    const floatn distance = squared_distance (seen, lit),
                 level = lit[0] * lit[0] + lit[1] * lit[1] + lit[2] * lit[2];
    floatn weight = 1.0f -
        distance /
            (LIGHT_STEP * LIGHT_STEP * level +
                LIGHT_NOISE * GREATER (scene->noise, LEAST_VARIANCE));
    weight =
        clear && unclipped && weight > 0.0f ? weight * weight : (floatn) (0.0f);
    UNROLL
    for (int c = 0; c < 3; c++) {
      seen_sum[c] += weight > 0.0f ? weight * seen[c] : (floatn) (0.0f);
      lit_sum[c] += weight > 0.0f ? weight * lit[c] : (floatn) (0.0f);
    }
    floatn say = clear ? (floatn) (1.0f) :
        inside         ? (floatn) (SPREAD_COVERED) :
                         (floatn) (0.0f);

    say = distance < SPREAD_REACH * level ? say : (floatn) (0.0f);
    places += say;
    above += inside && distance > spread ? say : (floatn) (0.0f);
  }

  float gain[3];
  int steady = true;
  UNROLL
  for (int c = 0; c < 3; c++) {
    gain[c] = (sum_of (seen_sum[c]) + LIGHT_PRIOR * guess[c]) /
        (sum_of (lit_sum[c]) + LIGHT_PRIOR);
    steady &= fabs (scene->gain[c] * gain[c] - 1.0f) < LEAST_GAIN;
  }

  const float fade = LESSER (pace->step / LIGHT_MEMORY, 1.0f);
  tile->steady = steady = steady || pace->alpha == 0.0f;
  UNROLL
  for (int c = 0; c < 3; c++) {
    const float light =
        fresh ? 1.0f : tile->light[!turn][c] * (steady ? 1.0f : gain[c]);

    tile->gain[c] = steady ? 1.0f : scene->gain[c] * gain[c];
    tile->light[turn][c] = light + fade * (1.0f - light);
  }

  /* Steps towards the quantile, in long strides while it is still a guess. */
  float stride = LESSER (GREATER (SPREAD_RATE * pace->step,
                             SPREAD_START / (scene->camera.age + 2)),
      1.0f);
  float excess = (sum_of (above) - (1.0f - SPREAD_QUANTILE) * sum_of (places)) /
      (STRIPS * N);
  spread *= pace->alpha > 0.0f ? 1.0f + stride * excess : 1.0f;
  if (!fresh)
    spread += SPREAD_SHARING * stride * (near_spread - spread);
  tile->spread[turn] = CLAMP (spread, LEAST_UNREST, MOST_SPREAD);
}

INLINE GstClVerdict
verdict_on (const GstClVerdicts *verdicts, int x, int y)
{
  int verdict = GST_CL_VERDICT_NONE;

  for (int i = 0; i < verdicts->count; i++) {
    if (verdicts->left[i] < x + TILE && verdicts->right[i] >= x &&
        verdicts->top[i] < y + TILE && verdicts->bottom[i] >= y)
      verdict = GREATER (verdict, verdicts->verdict[i]);
  }
  return verdict;
}

/* The mixture's planes, taken a cell at a time. */
typedef struct {
  global uchar *counts;
  global float *weights, *gaussians;
  size_t vectors;
} Mixtures;

INLINE size_t
entry_at (const GstClCells *grid, int x, int y)
{
  return (size_t) y * ((grid->width + LANES - 1) / LANES * LANES) + x;
}

INLINE void
carry_mixture (const Mixtures *m, size_t from, size_t to, int count)
{
  m->counts[to] = count;
  for (int k = 0; k < count; k++) {
    const size_t plane = k * m->vectors * LANES;
    global const float *source =
        m->gaussians + 4 * (plane + from - from % LANES) + from % LANES;
    global float *target =
        m->gaussians + 4 * (plane + to - to % LANES) + to % LANES;

    m->weights[plane + to] = m->weights[plane + from];
    UNROLL
    for (int c = 0; c < 4; c++)
      target[c * LANES] = source[c * LANES];
  }
}

/* Every plane but @frame is the previous frame's. What comes into view gets an
 * empty mixture, and this frame for its past. */
kernel void
follow (GstClCells grid, global uchar *counts, global float *weights,
    global float *gaussians, int vectors, global float *unrest,
    global const uint *frame, global uint *previous, global uint *backdrop,
    global uchar *labels, global ushort *evidence, global GstClTile *tiles,
    global const GstClScene *present_scene, GstClPace pace,
    GstClVerdicts verdicts)
{
  const Mixtures mixtures = { counts, weights, gaussians, vectors };
  const GstClScene scene = *present_scene;

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    if (y % TILE == 0) {
      measure_tile (tiles, &grid, &scene, &pace, frame, backdrop, labels, x, y);
      tiles[tile_at (&grid, x, y)].verdict = verdict_on (&verdicts, x, y);
    } else if (!scene.moved) {
      return;
    }

    NO_UNROLL
    for (int u = x;
         scene.moved && u < LESSER (x + N, (int) entry_at (&grid, 0, 1)); u++) {
      const int2 source =
          source_of (&grid, scene.camera.warp, scene.dither, u, y);
      const int known = u < grid.width && is_inside (&grid, source);
      const int2 nearest = (int2) (CLAMP (source.x, 0, grid.width - 1),
          CLAMP (source.y, 0, grid.height - 1));
      const size_t here = cell_at (&grid, u, y), to = here + grid.spare,
                   from = cell_at (&grid, nearest.x, nearest.y),
                   entry = entry_at (&grid, nearest.x, nearest.y);

      carry_mixture (&mixtures, entry, entry_at (&grid, u, y + grid.height),
          known && scene.camera.age > 0 ? counts[entry] : 0);
      unrest[to] = unrest[from];
      previous[to] = known ? previous[from] : frame[here];
      backdrop[to] = known ? backdrop[from] : frame[here];
      labels[to] = known ? labels[from] : GST_CL_CLEAR;
      evidence[to] = known ? evidence[from] : 0;
    }
  }
}
