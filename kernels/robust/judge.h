/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs cells against their mixtures and the backdrop: unchanged, dimmed or
 * changed. */

#include "../mixture.h"
#include "near.h"

/* The squared distance from @x to the nearest brighter or darker @mode, whose
 * brightness beside @mode's is @ratio. */
INLINE floatn
hue_distance (const floatn x[3], const Gaussian *mode, floatn *ratio)
{
  *ratio = dot_product (x, mode->mean) /
      (dot_product (mode->mean, mode->mean) + 1.0f);
  return distance_to (x, mode, *ratio);
}

/* The greatest squared step from the backdrop here to the backdrop nearby. */
INLINE floatn
contrast_near (global const uint *backdrop, const Place *p, int reach)
{
  floatn most = 0.0f, here[3];

  unpack (colours_near (backdrop, p, 0, 0), here);
  UNROLL
  for (int side = 0; side < 4; side++) {
    int by = side & 1 ? reach : -reach, dx = side & 2 ? 0 : by;
    floatn learnt[3];

    unpack (colours_near (backdrop, p, dx, by - dx), learnt);
    floatn step = squared_distance (learnt, here);
    most = GREATER (most, step);
  }
  return most;
}

/* How far @x is from the nearest background mode, where 1 is the threshold. */
INLINE floatn
novelty (const Mixture *m, const floatn x[3], floatn least, floatn hue_variance,
    const GstClMixtureRules *rules)
{
  const float threshold = GREATER (rules->background_threshold, 1e-10f);
  floatn total = 0.0f, ratio,
         nearest = m->count > 0 ? (floatn) (1e10f) : (floatn) (0.0f);

  FOR_EACH_MODE (k, 0, rules) {
    const Gaussian *mode = &m->mode[k];
    intn open = nearest >= WEAK_NOVELTY * rules->background_threshold &&
        m->count > k && total < rules->background_ratio;

    if (!ANY (open))
      continue;

    /* Light multiplies a colour, and glare adds grey to it. */
    floatn whole = distance_to (x, mode, 1.0f),
           scaled = hue_distance (x, mode, &ratio);
    floatn grey =
        x[0] + x[1] + x[2] - mode->mean[0] - mode->mean[1] - mode->mean[2];
    floatn shifted = whole - grey * grey * (1.0f / 3.0f);
    floatn distance = whole / GREATER (mode->variance, least) +
        LESSER (scaled, shifted) / hue_variance;

    nearest = open && distance < nearest ? distance : nearest;
    total += m->weight[k];
  }
  return nearest * (1.0f / threshold);
}

/* Whether the frame's gradients disagree with the backdrop's, lit alike. */
INLINE intn
has_new_texture (global const uint *frame, global const uint *backdrop,
    const Place *p, const floatn x[3], floatn tolerance)
{
  floatn error = 0.0f, energy = 0.0f, light[3];

  unpack (colours_near (backdrop, p, 0, 0), light);
  UNROLL
  for (int c = 0; c < 3; c++) {
    light[c] = (x[c] + PEDESTAL) / (light[c] + PEDESTAL);
    light[c] = LESSER (light[c], (floatn) (BRIGHTEST_LIGHT));
  }
  UNROLL
  for (int axis = 0; axis < 2; axis++) {
    floatn seen[3], learnt[3];

    step_across (frame, p, !axis, axis, seen);
    step_across (backdrop, p, !axis, axis, learnt);
    UNROLL
    for (int c = 0; c < 3; c++) {
      floatn lit = light[c] * learnt[c];

      error += (seen[c] - lit) * (seen[c] - lit);
      energy += seen[c] * seen[c] + lit * lit;
    }
  }
  return error > tolerance + TEXTURE_SLACK * energy;
}

/* Whether a clear change ends within RIM, as an object's does and a lamp's does
 * not. Light changes a dark cell less, and cannot raise a clipped one. */
INLINE intn
is_rim (global const uint *frame, global const uint *backdrop, const Place *p,
    const floatn x[3], const Gaussian *strongest, const floatn gain[3],
    floatn clear)
{
  const floatn change = distance_to (x, strongest, 1.0f);
  const floatn level =
      dot_product (strongest->mean, strongest->mean) + PEDESTAL * PEDESTAL;
  const intn brighter = dot_product (x, x) > level;
  intn rim = 0;

  UNROLL
  for (int side = 0; side < 4; side++) {
    int by = side & 1 ? RIM : -RIM, dx = side & 2 ? 0 : by, dy = by - dx;
    floatn seen[3], learnt[3];

    unpack (colours_near (frame, p, dx, dy), seen);
    unpack (colours_near (backdrop, p, dx, dy), learnt);
    UNROLL
    for (int c = 0; c < 3; c++)
      learnt[c] = relight (learnt[c], gain[c]);
    floatn its_level = dot_product (learnt, learnt) + PEDESTAL * PEDESTAL;
    intn clipped =
        brighter && GREATER (GREATER (seen[0], seen[1]), seen[2]) > CLIPPED;
    rim = rim ||
        (!clipped &&
            RIM_FALL * squared_distance (seen, learnt) * level <=
                change * LESSER (its_level, level));
  }
  return rim && change > clear;
}

/* Returns the evidence of @x, and counts it in @tile. @least is these cells'
 * least variance, and @noise the squared distance that noise reaches anywhere.
 * @backdrop is the previous frame's, before this one's @gain. */
INLINE intn
judge_cells (const Mixture *m, const floatn x[3], global const uint *frame,
    global const uint *backdrop, global GstClTile *tile, const Place *p,
    const floatn gain[3], floatn least, float noise, float smear, int shadows,
    const GstClMixtureRules *rules)
{
  const Gaussian *strongest = &m->mode[0];
  const floatn hue_variance =
      GREATER (HUE_SHARE * least, (floatn) (LEAST_HUE_VARIANCE));
  floatn novel = novelty (m, x, least, hue_variance, rules);

  const intn weak = novel >= WEAK_NOVELTY ? (intn) (WEAK) : (intn) (0);

  if (!ANY (novel >= 1.0f))
    return weak;

  /* Compression, shake and blur move the cells near an edge by part of its
   * height, and by no more than the frame's edges show as a whole. */
  const floatn contrast = contrast_near (backdrop, p, RINGING);
  floatn slack = LESSER (EDGE_SHARE * contrast, (floatn) (EDGE_NOISE * noise));
  if (SMEAR_REACH * smear > noise) {
    floatn blur = contrast_near (backdrop, p, 1);

    blur = CLAMP (blur, contrast, (floatn) (SMEAR_REACH * smear));
    slack = GREATER (slack, blur);
  }
  floatn beyond = squared_distance (x, strongest->mean) / (slack + 1.0f);
  novel = LESSER (novel, beyond);

  const intn changed = novel >= 1.0f;
  if (!ANY (changed))
    return weak;

  const intn rim =
      is_rim (frame, backdrop, p, x, strongest, gain, RIM_NOISE * noise);
  const intn tally = rim ? (intn) (1 + 65536) : (intn) (1);
  atomic_add (&tile->tally, sum_lanes (changed ? tally : (intn) (0), p));

  floatn ratio;
  const floatn hue = hue_distance (x, strongest, &ratio) /
      (hue_variance * rules->background_threshold);
  intn dimmed = hue < SHADOW_HUE && ratio < 1.0f &&
      ratio >= SHADOW_DEPTH * rules->shadow_threshold;
  intn evidence =
      novel >= STRONG_NOVELTY ? (intn) (CHANGED | STRONG) : (intn) (CHANGED);

  if (shadows && ANY (changed && dimmed))
    evidence = dimmed &&
            !has_new_texture (frame, backdrop, p, x, TEXTURE_NOISE * noise) ?
        (intn) (DIMMED) :
        evidence;
  return changed ? evidence : weak;
}
