/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's mixture. In one pass over the model it learns the
 * previous frame, whose labels are now known, and judges the present one.
 * Options: K, ANY_K, and C = 3. */

#include "../mixture.h"
#include "judge.h"

/* An object's outline is an edge in the frame, and a ghost's is one in the
 * backdrop. Outlines that move by more than @still abstain, or traffic would
 * shelter a ghost. Returns which cells are in or beside an object. */
INLINE intn
vote_on_outlines (global GstClTile *tile, global const uchar *labels,
    global const uint *frame, global const uint *previous,
    global const uint *backdrop, const Place *p, floatn still)
{
  intn covered = covered_near (labels, p, 0, 0);

  UNROLL
  for (int axis = 0; axis < 2; axis++) {
    int dx = axis ? 0 : REACH, dy = axis ? REACH : 0;
    intn ahead = covered_near (labels, p, dx, dy),
         behind = covered_near (labels, p, -dx, -dy);

    covered = covered || ahead || behind;
    if (ANY (ahead != behind)) {
      floatn now[3], seen[3], learnt[3], vote = 0.0f;

      step_across (frame, p, dx, dy, now);
      step_across (previous, p, dx, dy, seen);
      step_across (backdrop, p, dx, dy, learnt);
      UNROLL
      for (int c = 0; c < 3; c++)
        vote += OLD_OUTLINE * GREATER (learnt[c], -learnt[c]) -
            NEW_OUTLINE * GREATER (seen[c], -seen[c]);

      vote = ahead != behind && squared_distance (now, seen) < still ?
          vote :
          (floatn) (0.0f);
      atomic_add (&tile->vote, sum_lanes (to_int (vote), p));
    }
  }
  return covered;
}

INLINE void
load_whole (
    Mixture *m, const Model *model, size_t at, const GstClMixtureRules *rules)
{
  m->count = to_int (model->counts[at]);
  FOR_EACH_MODE (k, 0, rules) {
    if (ANY (m->count > k)) {
      m->weight[k] = model->weights[k * model->vectors + at];
      m->mode[k] = model->gaussians[k * model->vectors + at];
    }
  }
}

/* Sets the light's @gain at N cells from @x, @y, between those of the tiles'
 * centres. Returns whether it is anything but 1. */
INLINE int
light_at (global const GstClTile *tiles, const GstClCells *grid, int x, int y,
    floatn gain[3])
{
  const int top = GREATER (y - TILE / 2, 0),
            bottom = LESSER (y + TILE / 2, grid->height - 1);
  global const GstClTile *above[3], *below[3];
  int steady = true;

  UNROLL
  for (int i = 0; i < 3; i++) {
    const int u = CLAMP (x + (i - 1) * TILE, 0, grid->width - 1);

    above[i] = &tiles[tile_at (grid, u, top)];
    below[i] = &tiles[tile_at (grid, u, bottom)];
    steady &= above[i]->steady & below[i]->steady;
    gain[i] = 1.0f;
  }
  if (steady)
    return false;

  const float down = ((y + TILE / 2) % TILE + 0.5f) / TILE;
  const floatn across = (to_float (LANE + x % TILE) + 0.5f) / TILE - 0.5f;
  UNROLL
  for (int c = 0; c < 3; c++) {
    float column[3];

    UNROLL
    for (int i = 0; i < 3; i++)
      column[i] =
          above[i]->gain[c] + down * (below[i]->gain[c] - above[i]->gain[c]);
    gain[c] = column[1] +
        across *
            (across < 0.0f ? (floatn) (column[1] - column[0]) :
                             (floatn) (column[2] - column[1]));
  }
  return true;
}

/* Takes every mode to the light in which @x is seen. A tile's @gain is a blend
 * where its sky stays bright and its ground dims. So a cell that @x fits with
 * anything from no gain to twice the tile's takes that. */
INLINE void
light_modes (Mixture *m, const floatn x[3], const floatn gain[3], intn covered,
    floatn limit, const GstClMixtureRules *rules)
{
  floatn own[3], lit[3];

  UNROLL
  for (int c = 0; c < 3; c++) {
    const floatn twice = gain[c] * gain[c], one = 1.0f;

    own[c] = (x[c] + PEDESTAL) / (m->mode[0].mean[c] + PEDESTAL);
    own[c] = CLAMP (own[c], LESSER (twice, one), GREATER (twice, one));
    lit[c] = relight (m->mode[0].mean[c], own[c]);
  }

  const intn fits = !covered && squared_distance (x, lit) < limit;
  FOR_EACH_MODE (k, 0, rules) {
    if (k == 0 || ANY (m->count > k)) {
      UNROLL
      for (int c = 0; c < 3; c++)
        m->mode[k].mean[c] =
            expose (m->mode[k].mean[c], x[c], fits ? own[c] : gain[c]);
    }
  }
}

/* Writes the weights, and the modes up to the @last. */
INLINE void
store_modes (const Mixture *m, const Model *model, size_t at, intn last,
    const GstClMixtureRules *rules)
{
  model->counts[at] = to_uchar (m->count);
  FOR_EACH_MODE (k, 0, rules) {
    if (ANY (m->count > k))
      model->weights[k * model->vectors + at] = m->weight[k];
    if (ANY (m->count > k && last >= k))
      model->gaussians[k * model->vectors + at] = m->mode[k];
  }
}

INLINE void
move_mean (Gaussian *mode, const floatn x[3], floatn share)
{
  UNROLL
  for (int c = 0; c < 3; c++)
    mode->mean[c] += share * (x[c] - mode->mean[c]);
}

/* Learns @x at @rate. The strongest mean, if it matches, also moves by @drift.
 * Returns the last mode that may have changed. */
INLINE intn
learn_cells (Mixture *m, const floatn x[3], floatn rate, floatn drift,
    floatn least, const GstClMixtureRules *rules)
{
  intn unused = 0, matched = match (m, x, rate, least, rules, &unused);

  move_mean (&m->mode[0], x, matched == 0 ? drift : (floatn) (0.0f));
  settle (m, &matched, x, rate, rules);
  return matched;
}

/* The backdrop is each cell's strongest mean. Its top byte is the share, in
 * 255ths, by which the cell's pixels move a picture of the background: none
 * unless @x is within @limit of the mean, and all if the mean has just
 * jumped. */
INLINE uintn
next_backdrop (uintn old, const Gaussian *strongest, const floatn x[3],
    floatn limit, float rate)
{
  floatn old_mean[3];

  unpack (old, old_mean);
  intn jumped = squared_distance (old_mean, strongest->mean) > limit;
  intn shown = squared_distance (x, strongest->mean) < limit;
  uint usual = (uint) (254.0f * rate) + 1;
  uintn share = jumped ? (uintn) (255) : (uintn) (usual);

  return pack (strongest->mean) |
      (shown && rate > 0.0f ? share << 24 : (uintn) (0));
}

/* The least variance of cells with this @backdrop. */
INLINE floatn
least_variance (uintn backdrop, float spread, float noise)
{
  const float shared =
      GREATER (NOISE_VARIANCE * noise, SPREAD_VARIANCE * spread);
  floatn least = channel_of (backdrop, 1) * (1.0f / FULL_LEVEL);

  least =
      LEAST_VARIANCE * CLAMP (least, (floatn) (DARKEST_SHARE), (floatn) (1.0f));
  return GREATER (least, (floatn) (shared));
}

/* Raises the @rate of the cells whose @evidence is known to show no object. */
INLINE floatn
forgive (floatn rate, global const GstClTile *tile,
    global const ushort *evidence, intn covered_and_still)
{
  if (tile->action == GST_CL_FEEDBACK_HOLD ||
      !(tile->suspicion >= GHOST || tile->action == GST_CL_FEEDBACK_ABSORB))
    return rate;

  const intn unexplained =
      (to_int (*(global const ushortn *) evidence) & (CHANGED | DIMMED)) != 0;
  return unexplained && covered_and_still ? (floatn) (GHOST_RATE) : rate;
}

/* Whether @x was clear and the same in the frame before, at the same place in
 * the picture. Text that a moving camera burns in is. */
INLINE intn
is_burnt_in (const floatn x[3], global const uint *previous,
    global const uchar *labels, float limit)
{
  floatn before[3];

  unpack (*(global const uintn *) previous, before);
  return squared_distance (x, before) < limit &&
      to_int (load_uchar (labels, N)) == GST_CL_CLEAR;
}

/* @labels and @evidence come in as the previous frame's, and @last_alpha is the
 * weight at which that is to be learnt. */
kernel void
learn_and_judge (GstClCells grid, MODEL_ARG (model), global const uint *frame,
    global const uint *previous, global uint *backdrop,
    global const uint *old_backdrop, global const uchar *labels,
    global ushort *evidence, global GstClTile *tiles,
    global const GstClScene *present_scene, GstClMixtureRules rules,
    GstClPace pace, float last_alpha, int shadows)
{
  const Model model = MODEL (model);
  const GstClScene scene = *present_scene;
  const int age = scene.camera.age, zooming = scene.camera.warp.zoom != 0.0f;
  const int row_vectors = (grid.width + N - 1) / N;
  /* Where what was carried along with the camera is read from. */
  const int spare = scene.moved ? grid.spare : 0,
            spare_vectors = scene.moved ? grid.height * row_vectors : 0;
  const float least_overall =
      GREATER (NOISE_VARIANCE * scene.noise, LEAST_VARIANCE);
  const float drift = LESSER (
      DRIFT * last_alpha, LESSER (FASTEST_DRIFT * pace.step, LONGEST_STRIDE));
  const float hysteresis = pace.tracked ? 1.0f : HYSTERESIS;
  /* A plain average, in which the first frame has no more say than its head
   * start gives it. */
  const float alpha = pace.warm_up && last_alpha > 0.0f ?
      GREATER (last_alpha, 1.0f / (age + 1 + (pace.tracked ? HEAD_START : 0))) :
      last_alpha;

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    const Place p = { grid, x, y };
    const size_t at = (size_t) y * row_vectors + x / N;
    const size_t cell = cell_at (&grid, x, y), old_cell = cell + spare;
    const uintn old = *(global const uintn *) (old_backdrop + old_cell);
    global GstClTile *tile = &tiles[tile_at (&grid, x, y)];
    floatn now[3], before[3], gain[3];
    Mixture m;

    unpack (*(global const uintn *) (frame + cell), now);
    unpack (*(global const uintn *) (previous + old_cell), before);
    const floatn change = squared_distance (now, before);
    const floatn least =
        least_variance (old, tile->spread[pace.frame % 2], scene.noise);
    const floatn limit = rules.match_threshold * least;

    const intn covered = vote_on_outlines (tile, labels + spare, frame,
        previous + spare, old_backdrop + spare, &p, limit);
    const intn astir = covered && change > limit;
    if (ANY (astir))
      atomic_add (
          &tile->astir, sum_lanes (astir ? (intn) (1) : (intn) (0), &p));

    const float slow = zooming ? ZOOM_RATE :
                                 SLOW * last_alpha *
            (tile->action == GST_CL_FEEDBACK_HOLD ? HELD : 1.0f);
    floatn rate = to_int (load_uchar (labels + old_cell, N)) == GST_CL_SHADOW ?
        (floatn) (last_alpha) :
        (floatn) (alpha);
    rate = covered ? (floatn) (slow) : rate;
    if (alpha > 0.0f)
      rate = forgive (rate, tile, evidence + old_cell, covered && !astir);

    empty_mixture (&m);
    if (age > 0)
      load_whole (&m, &model, at + spare_vectors, &rules);
    if (zooming)
      move_mean (&m.mode[0], before,
          covered ? (floatn) (0.0f) : (floatn) (ZOOM_DRIFT));
    intn touched = learn_cells (&m, before, rate,
        covered ? (floatn) (0.0f) :
                  drift * LESSER (least_overall / least, (floatn) (1.0f)),
        least, &rules);
    if (light_at (tiles, &grid, x, y, gain)) {
      light_modes (&m, now, gain, covered, limit, &rules);
      touched = K;
    }
    store_modes (
        &m, &model, at, scene.moved || age == 0 ? (intn) (K) : touched, &rules);
    *(global uintn *) (backdrop + cell) =
        next_backdrop (old, &m.mode[0], now, limit, GREATER (alpha, drift));

    intn found = judge_cells (&m, now, frame, old_backdrop + spare, tile, &p,
        gain, covered ? hysteresis * least : least,
        rules.background_threshold * least_overall, scene.smear,
        shadows && scene.colourful, &rules);
    if (scene.moved)
      found = !covered &&
              is_burnt_in (now, previous + cell, labels + cell, least_overall) ?
          (intn) (0) :
          found;
    *(global ushortn *) (evidence + cell) = to_ushort (found);
  }
}
