/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method's mixture. In one pass over the model it learns the
 * previous frame, whose labels are now known, and judges the present one.
 * Options: K, and C = 3. */

#include "mixture.h"
#include "robustjudge.h"

/* Compression alone moves a still cell by about this variance. */
#define LEAST_VARIANCE 30.0f
/* Unrest is this quantile of a cell's squared change between frames. It is low
 * enough to ignore what passes by. */
#define UNREST_QUANTILE 0.7f
/* Objects are learnt at this share of the rate. */
#define SLOW 0.05f
/* This leaves a ghost's mode in the background, in case it was the true one. */
#define GHOST_RATE 0.8f
/* How far to either side an outline is looked at, which clears its blur. */
#define REACH 3

/* As Pace in gstclrobust.c. */
typedef struct {
  float alpha;
  int warm_up;
  /* The share by which unrest moves. */
  float unrest_step;
  int first;
} Pace;

/* An object's outline is an edge in the frame, and a ghost's is one in the
 * backdrop. The frame's counts a quarter more, since a plain object hides
 * texture too. Outlines that move by more than @still abstain, or traffic would
 * shelter a ghost. Returns which cells are in or beside an object. */
INLINE intn
vote_on_outlines (global Tile *tile, global const uchar *labels,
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
        vote += 4.0f * GREATER (learnt[c], -learnt[c]) -
            5.0f * GREATER (seen[c], -seen[c]);
      vote = ahead != behind && squared_distance (now, seen) < still ?
          vote :
          (floatn) (0.0f);
      atomic_add (&tile->vote, sum_lanes (to_int (vote), p));
    }
  }
  return covered;
}

/* Steps each cell's unrest towards the quantile of its @change. */
INLINE floatn
track_unrest (global floatn *unrest, floatn change, const Pace *pace)
{
  const floatn up = 1.0f + pace->unrest_step * UNREST_QUANTILE,
               down = up - pace->unrest_step;
  floatn level = pace->first ? (floatn) (LEAST_VARIANCE) : *unrest;

  level *= change > level ? up : down;
  *unrest = level = GREATER (level, (floatn) (4.0f));
  return level;
}

/* Reads every live mode, as it would look at this exposure. */
INLINE void
load_exposed (Mixture *m, const Model *model, size_t at, const floatn x[3],
    const Scene *scene)
{
  empty_mixture (m);
  if (scene->age == 0)
    return;

  m->count = to_int (model->counts[at]);
  UNROLL
  for (int k = 0; k < K; k++) {
    if (ANY (m->count > k)) {
      m->weight[k] = model->weights[k * model->vectors + at];
      m->mode[k] = model->gaussians[k * model->vectors + at];
      UNROLL
      for (int c = 0; c < 3; c++)
        m->mode[k].mean[c] = expose (m->mode[k].mean[c], x[c], scene->gain[c]);
    }
  }
}

INLINE void
store_whole (const Mixture *m, const Model *model, size_t at)
{
  model->counts[at] = to_uchar (m->count);
  UNROLL
  for (int k = 0; k < K; k++) {
    if (ANY (m->count > k)) {
      model->weights[k * model->vectors + at] = m->weight[k];
      model->gaussians[k * model->vectors + at] = m->mode[k];
    }
  }
}

/* Learns @x at @rate. The strongest mean, if it matches, also moves by @drift.
 */
INLINE void
learn_cells (Mixture *m, const floatn x[3], floatn rate, floatn drift,
    floatn least, const GstClMixtureRules *rules)
{
  intn unused = 0, matched = match (m, x, rate, least, rules, &unused);

  drift = matched == 0 ? drift : (floatn) (0.0f);
  UNROLL
  for (int c = 0; c < 3; c++)
    m->mode[0].mean[c] += drift * (x[c] - m->mode[0].mean[c]);
  settle (m, &matched, x, rate, rules);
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

/* @labels, @evidence and @last_scene come in as the previous frame's. */
kernel void
learn_and_judge (Grid grid, MODEL_ARG (model), global floatn *unrest,
    global const uint *frame, global const uint *previous,
    global uint *backdrop, global const uint *old_backdrop,
    global const uchar *labels, global uchar *evidence, global Tile *tiles,
    global const Scene *last_scene, GstClMixtureRules rules, Pace pace,
    int shadows)
{
  const Model model = MODEL (model);
  const Scene scene = *last_scene;
  const float least_overall = GREATER (2.0f * scene.noise, LEAST_VARIANCE);
  /* Light drifts faster than a background changes. */
  const float drift = LESSER (50.0f * pace.alpha, 0.05f);
  float alpha = pace.alpha;

  /* A plain average, in which the first frame has no more say than another. */
  if (pace.warm_up && alpha > 0.0f)
    alpha = GREATER (alpha, 1.0f / (scene.age + 1));
  if (scene.age == 0)
    old_backdrop = previous;

  FOR_EACH_VECTOR (x, y, grid.width, grid.height) {
    const Place p = { grid, x, y };
    const size_t at = (size_t) y * ((grid.width + N - 1) / N) + x / N;
    const size_t cell = cell_at (&grid, x, y);
    global Tile *tile = &tiles[tile_at (&grid, x, y)];
    floatn now[3], before[3];
    Mixture m;

    unpack (*(global const uintn *) (frame + cell), now);
    unpack (*(global const uintn *) (previous + cell), before);
    floatn change = squared_distance (now, before);
    floatn least = 0.5f * track_unrest (&unrest[at], change, &pace);
    least = GREATER (least, (floatn) (least_overall));
    floatn limit = rules.match_threshold * least;

    intn covered = vote_on_outlines (
        tile, labels, frame, previous, old_backdrop, &p, limit);
    intn shaded = to_int (load_uchar (labels + cell, N)) == SHADOW;
    floatn rate = shaded ? (floatn) (pace.alpha) : (floatn) (alpha);
    rate = covered ? (floatn) (SLOW * pace.alpha) : rate;
    if (tile->suspicion >= GHOST && alpha > 0.0f) {
      intn unexplained = to_int (load_uchar (evidence + cell, N)) != UNCHANGED;

      rate = covered && unexplained && change < limit ? (floatn) (GHOST_RATE) :
                                                        rate;
    }

    load_exposed (&m, &model, at, before, &scene);
    learn_cells (&m, before, rate,
        covered ? (floatn) (0.0f) : drift * least_overall / least, least,
        &rules);
    store_whole (&m, &model, at);

    uintn old = *(global const uintn *) (old_backdrop + cell);
    *(global uintn *) (backdrop + cell) =
        next_backdrop (old, &m.mode[0], now, limit, GREATER (alpha, drift));
    intn found = judge_cells (&m, now, frame, old_backdrop, tile, &p, least,
        rules.background_threshold * least_overall, shadows && scene.colourful,
        &rules);
    store_uchar (to_uchar (found), evidence + cell, N);
  }
}
