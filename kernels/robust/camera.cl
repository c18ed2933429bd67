/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the robust method measures before it judges a frame: how the camera has
 * moved, the exposure, the noise and the detail. It runs as one work-group, on
 * as many samples at any frame size. N is 1. */

#include "search.h"

#define BINS 128
/* Gains reach from a quarter to four. */
#define BINS_PER_OCTAVE 32.0f
#define BINS_PER_LEVEL 2.0f
/* Histograms: one for each channel's gain, and two of distances. */
#define NOISES 3
#define SMEARS 4
#define HISTOGRAMS 5

enum {
  EDGES,
  MISFITS,
  DETAILS,
  /* Of the backdrop's edges, once the camera's move is known. */
  SEEN_EDGES,
  INTACT,
  ALIKE,
  SOFTENED,
  /* The same for those that a pan changes. It leaves a horizon as it is. */
  UPRIGHT_EDGES,
  UPRIGHT_ALIKE,
  /* The samples in the histograms of distances. */
  NOISE_SAMPLES,
  SMEAR_SAMPLES,
  COUNTS
};

INLINE int
sum_of (int8 values)
{
  int4 four = values.lo + values.hi;

  return four.x + four.y + four.z + four.w;
}

/* 1 if two blocks of the frame differ, less 1 if the same cells differ as much
 * when they are taken alternately, as only noise makes them. */
INLINE int
detail_at (const Search *s, int sample)
{
  if (s->grid.width < 16)
    return 0;

  const int2 at = place_of (sample, s->grid.width - 16, s->grid.height);
  const int16 above = greens_at (s->frame, &s->grid, at.x, at.y - 4),
              below = greens_at (s->frame, &s->grid, at.x, at.y + 4);
  const int16 both = above + below, between = above - below;
  const int across = sum_of (both.lo - both.hi),
            down = sum_of (between.lo + between.hi);
  const int across_noise = sum_of (both.even - both.odd),
            down_noise = sum_of (between.even - between.odd);
  const int step = GREATER (16 * LEAST_DETAIL,
                (int) (DETAIL_SHARE / 2 * sum_of (both.lo + both.hi))),
            least = step * step;

  return (across * across + down * down > least) -
      (across_noise * across_noise + down_noise * down_noise > least);
}

INLINE void
add_to (local int *histogram, float bin)
{
  add_up (&histogram[(int) CLAMP (bin + 0.5f, 0.0f, BINS - 1.0f)], 1);
}

/* Each bin of the gains puts itself forward, and the commonest stays in @best.
 * No change is favoured, since an object that fills most of the frame can have
 * a common ratio to what it hides. */
INLINE void
nominate_gain (local const int *histogram, int bin, local int *best)
{
  int near = bin < 2 || bin >= BINS - 2 ?
      0 :
      histogram[bin - 1] + 2 * histogram[bin] + histogram[bin + 1];

  near *= bin >= BINS / 2 - 1 && bin <= BINS / 2 + 1 ? STEADY_ODDS : 1;
  if (near >= LEAST_GAUGES)
    atomic_max (best, near * BINS + BINS - 1 - bin);
}

INLINE float
gain_from (int best)
{
  return best ? exp2 ((BINS / 2 - 1 - best % BINS) / BINS_PER_OCTAVE) : 1.0f;
}

/* The squared distance at @share of @total samples, or 0 if they are too few.
 */
INLINE float
quantile (local const int *histogram, int total, float share)
{
  const int wanted = ceil (share * total);
  int seen = 0, bin = 0;

  UNROLL
  for (int i = 0; i < BINS; i++) {
    seen += histogram[i];
    bin += seen < wanted;
  }
  return total < LEAST_GAUGES ? 0.0f :
                                bin * bin / (BINS_PER_LEVEL * BINS_PER_LEVEL);
}

/* Adds each work-item's @count to the @totals. */
INLINE void
publish (local int *totals, int count[COUNTS])
{
  UNROLL
  for (int i = 0; i < COUNTS; i++) {
    if (count[i])
      add_up (&totals[i], count[i]);
    count[i] = 0;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
sample_gains (local int histograms[][BINS], uint seen, uint learnt)
{
  UNROLL
  for (int c = 0; c < 3; c++) {
    float now = channel_of (seen, c), before = channel_of (learnt, c);

    /* Levels at the ends of the range say nothing about the exposure. */
    if (before > PEDESTAL && GREATER (now, before) < CLIPPED)
      add_to (histograms[c],
          BINS / 2 +
              BINS_PER_OCTAVE * log2 ((now + PEDESTAL) / (before + PEDESTAL)));
  }
}

INLINE void
sample_noise (
    local int *histogram, uint seen, uint learnt, const float gains[3])
{
  float now[3], before[3];

  unpack (seen, now);
  unpack (learnt, before);
  UNROLL
  for (int c = 0; c < 3; c++)
    before[c] = expose (before[c], now[c], gains[c]);
  add_to (histogram, BINS_PER_LEVEL * sqrt (squared_distance (now, before)));
}

/* Sets how @scene has moved since the frame before, whose it was. */
INLINE void
locate (const Search *s, int edges, int frame, GstClScene *scene)
{
  const GstClWarp shift =
                      find_shift (s, scene->recent_likeness > LEAST_LIKENESS),
                  zoom = find_zoom (s, shift);
  const float least = LEAST_LIKENESS * edges;
  /* A zoom must do better than the same shift would without it. */
  const int zooms = is_believed (s, zoom,
      (GstClWarp){ zoom.shift_x, zoom.shift_y, 0.0f }, ZOOM_ODDS, least);

  /* A lens keeps going one way, and a shake does not. */
  const int way = zoom.zoom > 0.0f ? 1 : -1;
  if (zooms)
    scene->zooming =
        way * CLAMP (way * scene->zooming + 2, 2, 2 * ZOOM_FRAMES + 1);
  const int zoomed = zooms && way * scene->zooming > ZOOM_FRAMES;

  /* Water and visitors shift from one frame to the next too, but do not zoom.
   */
  const GstClWarp warp = zoomed ? zoom : shift;
  scene->moved = is_believed (s, warp, (GstClWarp){ 0 },
                     zoomed ? ZOOM_ODDS : SHIFT_ODDS, least) &&
      (zoomed || !scene->adrift);
  if (scene->moved)
    scene->camera.warp = warp;
  if (zoomed)
    scene->dither = ((uint) frame * 40503 & 0xffff) / 65536.0f;
  scene->adrift = zooms || (!scene->moved && !scene->adrift);
}

/* @backdrop, @labels and @last_scene come in as the previous frame's. */
kernel void
gauge (GstClCells grid, global const uint *frame, global const uint *previous,
    global const uint *backdrop, global const uchar *labels,
    global GstClScene *last_scene, GstClPace pace)
{
  local Workspace work;
  local int histograms[HISTOGRAMS][BINS], totals[COUNTS];
  local int commonest[3];
  const int first = pace.frame == 1, learning = !first && pace.alpha > 0.0f;
  GstClScene scene = { 0 };
  int count[COUNTS] = { 0 };

  if (!first)
    scene = *last_scene;
  const int adrift = scene.adrift;
  Search s = { grid, frame, adrift ? previous : backdrop, labels, 1.0f, &work };

  SHARE_OUT (i, HISTOGRAMS * BINS)
    histograms[i / BINS][i % BINS] = 0;
  SHARE_OUT (i, WINDOW * WINDOW)
    work.costs[i] = 0;
  SHARE_OUT (i, COUNTS)
    totals[i] = 0;
  SHARE_OUT (c, 3)
    commonest[c] = 0;
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  SHARE_OUT (i, GAUGES) {
    const int2 place = place_of (i, grid.width, grid.height);
    const size_t at = cell_at (&grid, place.x, place.y);
    Edge edge = first ? (Edge){ 0 } : find_edge (&s, i);

    /* An object that the frame before shows could lead the search astray. */
    edge.strong = adrift ? edge.open : edge.strong;
    work.edges[i] = edge;
    count[DETAILS] += detail_at (&s, i);
    if (learning && labels[at] != GST_CL_OBJECT)
      sample_gains (histograms, frame[at], backdrop[at]);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  SHARE_OUT (i, 3 * BINS)
    nominate_gain (histograms[i / BINS], i % BINS, &commonest[i / BINS]);
  barrier (CLK_LOCAL_MEM_FENCE);

  const float gains[3] = { gain_from (commonest[0]), gain_from (commonest[1]),
    gain_from (commonest[2]) };
  s.gain = gains[1];
  SHARE_OUT (i, GAUGES) {
    const Edge edge = work.edges[i];

    count[EDGES] += edge.strong;
    count[MISFITS] +=
        edge.strong && misfit (&s, (GstClWarp){ 0 }, edge, 0) > MISFIT;
  }
  publish (totals, count);
  scene.moved = false;
  scene.camera.warp = (GstClWarp){ 0 };
  scene.dither = 0.5f;
  scene.zooming -= (scene.zooming > 0) - (scene.zooming < 0);
  if (learning && totals[MISFITS] > LEAST_WINS &&
      totals[MISFITS] > SEARCH_SHARE * totals[EDGES])
    locate (&s, totals[EDGES], pace.frame, &scene);
  else
    scene.adrift = false;

  s.reference = backdrop;
  SHARE_OUT (i, first ? 0 : GAUGES) {
    const Edge edge = adrift ? find_edge (&s, i) : work.edges[i];
    const int2 place = place_of (i, grid.width, grid.height),
               source = source_of (
                   &grid, scene.camera.warp, scene.dither, place.x, place.y);
    const int error =
        edge.strong ? misfit (&s, scene.camera.warp, edge, -1) : -1;

    if (error >= 0) {
      const Slopes slopes = compare_slopes (&s, scene.camera.warp, edge);

      count[SEEN_EDGES]++;
      count[INTACT] += error <= MISFIT;
      count[ALIKE] += slopes.alike;
      count[UPRIGHT_EDGES] += slopes.upright;
      count[UPRIGHT_ALIKE] += slopes.upright * slopes.alike;
      count[SOFTENED] += slopes.softened;
      count[SMEAR_SAMPLES] += edge.open;
      if (edge.open)
        add_to (histograms[SMEARS], BINS_PER_LEVEL * error);
    }
    if (is_inside (&grid, source) &&
        labels[cell_at (&grid, source.x, source.y)] != GST_CL_OBJECT) {
      count[NOISE_SAMPLES]++;
      sample_noise (histograms[NOISES],
          frame[cell_at (&grid, place.x, place.y)],
          backdrop[cell_at (&grid, source.x, source.y)], gains);
    }
  }
  publish (totals, count);

  if (get_local_id (0) == 0) {
    const float edges = totals[SEEN_EDGES];
    const float noise =
        quantile (histograms[NOISES], totals[NOISE_SAMPLES], NOISE_QUANTILE);
    /* Something that fills the frame at once must not pass for noise. */
    const float most = NOISE_GROWTH * GREATER (scene.noise, LEAST_VARIANCE);

    scene.recent_likeness =
        GREATER (scene.likeness, scene.recent_likeness - pace.step / JUMP_TIME);
    scene.camera.detail = (float) totals[DETAILS] / GAUGES;
    scene.likeness = edges >= LEAST_GAUGES ? totals[ALIKE] / edges : 1.0f;
    if (totals[UPRIGHT_EDGES] >= 2 * LEAST_GAUGES)
      scene.likeness = LESSER (scene.likeness,
          (float) totals[UPRIGHT_ALIKE] / totals[UPRIGHT_EDGES]);
    scene.intact = edges >= LEAST_GAUGES ? totals[INTACT] / edges : 1.0f;
    for (int c = 0; c < 3; c++)
      scene.gain[c] = gains[c];
    scene.noise = pace.frame > 2 ? LESSER (noise, most) : noise;
    scene.smear =
        3.0f * quantile (histograms[SMEARS], totals[SMEAR_SAMPLES], 0.5f);
    /* Out of focus, an edge may be smeared by its whole height. */
    if (!scene.moved &&
        totals[SOFTENED] > GREATER (SOFT_SHARE * edges, LEAST_GAUGES))
      scene.smear = 3.0f * 255.0f * 255.0f;
    *last_scene = scene;
  }
}
