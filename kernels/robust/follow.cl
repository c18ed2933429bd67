/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings the robust method's model up to the frame in hand: it measures each
 * tile's light, and carries the model along with the camera. N is 1 or 16.
 * Options: TILES, which a work-group takes, SHARES, into which a tile's samples
 * are parted, and LANES, which is the mixture's N. */

#include "robust.h"

/* A tile's light is measured on four rows of twice its width. */
#define SAMPLES (4 * 2 * TILE)

/* Sums over them, in whole numbers so that their order does not matter. */
#define UNIT 256.0f
enum {
  /* R, G and B of the frame, and of the backdrop at its exposure. */
  SEEN,
  LIT = SEEN + 3,
  /* The samples with a say in the spread, and those of them beyond it. */
  VOTERS = LIT + 3,
  BEYOND,
  /* Of the samples that changed by more than light usually does: their number,
   * their plain R, G and B, and the products of their greens. */
  OUTLIERS,
  OUTLIERS_SEEN,
  OUTLIERS_LIT = OUTLIERS_SEEN + 3,
  SEEN_SEEN = OUTLIERS_LIT + 3,
  SEEN_LIT,
  LIT_LIT,
  SUMS
};

INLINE int
sum_of (intn values)
{
#if N == 16
  int8 eight = values.lo + values.hi;
  int4 four = eight.lo + eight.hi;

  return four.x + four.y + four.z + four.w;
#else
  return values;
#endif
}

INLINE void
add_outliers (
    intn counts, const floatn seen[3], const floatn lit[3], intn sums[SUMS])
{
  const intn seen_green = counts * to_int (seen[1]),
             lit_green = counts * to_int (lit[1]);

  sums[OUTLIERS] += counts;
  UNROLL
  for (int c = 0; c < 3; c++) {
    sums[OUTLIERS_SEEN + c] += counts * to_int (seen[c]);
    sums[OUTLIERS_LIT + c] += counts * to_int (lit[c]);
  }
  sums[SEEN_SEEN] += seen_green * seen_green;
  sums[SEEN_LIT] += seen_green * lit_green;
  sums[LIT_LIT] += lit_green * lit_green;
}

/* Whether a lamp has been switched: the outliers show the backdrop's pattern,
 * stronger or weaker as they are brighter or darker. In colour, what is darker
 * is left to be judged as a shadow. */
INLINE int
is_switched (local const int *sums, int colourful)
{
  if (sums[OUTLIERS] < SWITCH_SHARE * SAMPLES)
    return false;

  const float n = sums[OUTLIERS], seen = sums[OUTLIERS_SEEN + 1] / n,
              lit = sums[OUTLIERS_LIT + 1] / n;
  const float gain = seen / lit,
              seen_variance = sums[SEEN_SEEN] / n - seen * seen,
              lit_variance = sums[LIT_LIT] / n - lit * lit,
              common = sums[SEEN_LIT] / n - seen * lit;

  return (gain > 1.0f || !colourful) &&
      lit_variance > SWITCH_TEXTURE * SWITCH_TEXTURE &&
      2.0f * gain * common >
      SWITCH_CORRELATION * (seen_variance + gain * gain * lit_variance);
}

/* Adds N cells from @x, @y to the @sums. The light goes by those that were
 * clear in the last frame, and have changed little since. */
INLINE void
sample_cells (const GstClCells *grid, const GstClScene *scene,
    global const uint *frame, global const uint *backdrop,
    global const uchar *labels, int x, int y, float spread, intn sums[SUMS])
{
  const int2 source = source_of (grid, scene->camera.warp, scene->dither, x, y);

  if (source.y < 0 || source.y >= grid->height || LESSER (x, source.x) <= -N ||
      GREATER (x, source.x) >= grid->width)
    return;

  const size_t from = cell_at (grid, source.x, source.y);
  const intn inside = LANE + LESSER (x, source.x) >= 0 &&
      LANE + GREATER (x, source.x) < grid->width;
  const intn clear = to_int (load_uchar (labels + from, N)) == GST_CL_CLEAR;
  floatn seen[3], lit[3];

  unpack (load_uint ((global const uchar *) (frame + cell_at (grid, x, y)), N),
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
  const intn outlier = inside && unclipped && weight <= 0.0f;
  if (ANY (outlier))
    add_outliers (outlier ? (intn) (1) : (intn) (0), seen, lit, sums);
  weight = inside && clear && unclipped && weight > 0.0f ?
      UNIT * weight * weight :
      (floatn) (0.0f);
  UNROLL
  for (int c = 0; c < 3; c++) {
    sums[SEEN + c] += to_int (weight * seen[c]);
    sums[LIT + c] += to_int (weight * lit[c]);
  }

  intn say =
      clear ? (intn) ((int) UNIT) : (intn) ((int) (SPREAD_COVERED * UNIT));
  say = inside && distance < SPREAD_REACH * level ? say : (intn) (0);
  sums[VOTERS] += say;
  sums[BEYOND] += distance > spread ? say : (intn) (0);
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

/* Sets the light and the spread of the tile at @x, @y from its @sums. */
INLINE void
update_tile (global GstClTile *tiles, const GstClCells *grid,
    const GstClScene *scene, const GstClPace *pace, int x, int y, float spread,
    local const int *sums)
{
  global GstClTile *tile = &tiles[tile_at (grid, x, y)];
  const int turn = pace->frame % 2, fresh = scene->camera.age == 0;
  float guess[3] = { 1.0f, 1.0f, 1.0f }, near_spread = 0.0f;

  if (!fresh)
    guess_light (tiles, grid, x, y, !turn, guess, &near_spread);

  float gain[3];
  int steady = true;
  const int switched = is_switched (sums, scene->colourful);
  UNROLL
  for (int c = 0; c < 3; c++) {
    gain[c] = (sums[SEEN + c] / UNIT + LIGHT_PRIOR * guess[c]) /
        (sums[LIT + c] / UNIT + LIGHT_PRIOR);
    if (switched)
      gain[c] = (float) sums[OUTLIERS_SEEN + c] / sums[OUTLIERS_LIT + c];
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
  float excess = (sums[BEYOND] - (1.0f - SPREAD_QUANTILE) * sums[VOTERS]) /
      (SAMPLES * UNIT);
  spread *= pace->alpha > 0.0f ? 1.0f + stride * excess : 1.0f;
  if (!fresh)
    spread += SPREAD_SHARING * stride * (near_spread - spread);
  tile->spread[turn] = CLAMP (spread, LEAST_SPREAD, MOST_SPREAD);
}

/* Unrolled, since Mesa 22 crashes on a variable index into an argument. */
INLINE GstClFeedbackAction
feedback_at (ARGUMENT_SPACE GstClFeedbackBoxes *feedback, int x, int y)
{
  int action = GST_CL_FEEDBACK_NONE;

  UNROLL
  for (int i = 0; i < GST_CL_MOST_FEEDBACK; i++) {
    if (i < feedback->count && feedback->left[i] < x + TILE &&
        feedback->right[i] >= x && feedback->top[i] < y + TILE &&
        feedback->bottom[i] >= y)
      action = GREATER (action, feedback->action[i]);
  }
  return action;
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

/* The first cell of the work-group's tile @i. Those of the last work-group may
 * lie below the grid. */
INLINE int2
corner_of (const GstClCells *grid, int i)
{
  const uint across = (grid->width + TILE - 1) / TILE,
             tile = get_group_id (0) * TILES + i;

  return (int2) (tile % across, tile / across) * TILE;
}

/* The spread with which the tile at @corner begins this frame. */
INLINE float
last_spread (global const GstClTile *tiles, const GstClCells *grid,
    const GstClScene *scene, const GstClPace *pace, int2 corner)
{
  return scene->camera.age == 0 ?
      LEAST_VARIANCE :
      tiles[tile_at (grid, corner.x, corner.y)].spread[!(pace->frame % 2)];
}

/* Every plane but @frame is the previous frame's. What comes into view gets an
 * empty mixture, and this frame for its past. */
kernel void
follow (GstClCells grid, global uchar *counts, global float *weights,
    global float *gaussians, int vectors, global const uint *frame,
    global uint *previous, global uint *backdrop, global uchar *labels,
    global ushort *evidence, global GstClTile *tiles,
    global const GstClScene *present_scene, GstClPace pace,
    GstClFeedbackBoxes feedback)
{
  local int shares[TILES * SHARES][SUMS];
  const Mixtures mixtures = { counts, weights, gaussians, vectors };
  const GstClScene scene = *present_scene;

  SHARE_OUT (share, TILES * SHARES) {
    const int2 corner = corner_of (&grid, share / SHARES);
    intn sums[SUMS] = { 0 };

    if (corner.y < grid.height) {
      const float spread = last_spread (tiles, &grid, &scene, &pace, corner);

      for (uint i = share % SHARES * N; i < SAMPLES; i += SHARES * N) {
        const int row = i / (2 * TILE), column = i % (2 * TILE);
        const int y = corner.y + TILE / 2 + (2 * row - 3) * LIGHT_PITCH;

        sample_cells (&grid, &scene, frame, backdrop, labels,
            corner.x - TILE / 2 + column, CLAMP (y, 0, grid.height - 1), spread,
            sums);
      }
    }
    UNROLL
    for (int i = 0; i < SUMS; i++)
      shares[share][i] =
          i < OUTLIERS || ANY (sums[OUTLIERS] > 0) ? sum_of (sums[i]) : 0;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  /* Each tile's first share gets its totals. */
  SHARE_OUT (i, SHARES > 1 ? TILES * SUMS : 0) {
    const int first = i / SUMS * SHARES;
    int total = 0;

    UNROLL
    for (int share = 0; share < SHARES; share++)
      total += shares[first + share][i % SUMS];
    shares[first][i % SUMS] = total;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  /* A GPU does this for a few tiles in the time that one takes. */
  SHARE_OUT (i, TILES) {
    const int2 corner = corner_of (&grid, i);

    if (corner.y < grid.height) {
      update_tile (tiles, &grid, &scene, &pace, corner.x, corner.y,
          last_spread (tiles, &grid, &scene, &pace, corner),
          shares[i * SHARES]);
      tiles[tile_at (&grid, corner.x, corner.y)].action = feedback_at (
          ARGUMENT_AT (GstClFeedbackBoxes, feedback), corner.x, corner.y);
    }
  }

  SHARE_OUT (i, scene.moved ? TILES * TILE * TILE : 0) {
    const int2 corner = corner_of (&grid, i / (TILE * TILE));
    const int x = corner.x + i % TILE, y = corner.y + i / TILE % TILE;

    if (x >= (int) entry_at (&grid, 0, 1) || y >= grid.height)
      continue;

    const int2 source =
        source_of (&grid, scene.camera.warp, scene.dither, x, y);
    const int known = x < grid.width && is_inside (&grid, source);
    const int2 nearest = (int2) (CLAMP (source.x, 0, grid.width - 1),
        CLAMP (source.y, 0, grid.height - 1));
    const size_t here = cell_at (&grid, x, y), to = here + grid.spare,
                 from = cell_at (&grid, nearest.x, nearest.y),
                 entry = entry_at (&grid, nearest.x, nearest.y);

    carry_mixture (&mixtures, entry, entry_at (&grid, x, y + grid.height),
        known && scene.camera.age > 0 ? counts[entry] : 0);
    previous[to] = known ? previous[from] : frame[here];
    backdrop[to] = known ? backdrop[from] : frame[here];
    labels[to] = known ? labels[from] : GST_CL_CLEAR;
    evidence[to] = known ? evidence[from] : 0;
  }
}
