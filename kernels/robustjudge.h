/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs cells against their mixtures and the backdrop: unchanged, dimmed or
 * changed. */

#include "mixture.h"
#include "robustnear.h"

/* Hue is steadier than brightness, even on water and leaves. */
#define LEAST_HUE_VARIANCE 20.0f
#define HUE_SHARE 0.05f
/* The change that an object makes ends within this, even with motion blur. */
#define RIM 6
/* How far from an edge a coarse key frame disturbs the chroma. */
#define RINGING 4

/* The squared distance from @x to the nearest brighter or darker @mode, whose
 * brightness beside @mode's is @ratio. */
INLINE floatn
hue_distance (const floatn x[3], const Gaussian *mode, floatn *ratio)
{
  *ratio = dot_product (x, mode->mean) /
      (dot_product (mode->mean, mode->mean) + 1.0f);
  return distance_to (x, mode, *ratio);
}

/* The greatest squared step from @strongest to the backdrop nearby. */
INLINE floatn
contrast_near (
    global const uint *backdrop, const Place *p, const Gaussian *strongest)
{
  floatn most = 0.0f;

  UNROLL
  for (int side = 0; side < 4; side++) {
    int by = side & 1 ? RINGING : -RINGING, dx = side & 2 ? 0 : by;
    floatn learnt[3];

    unpack (colours_near (backdrop, p, dx, by - dx), learnt);
    floatn step = distance_to (learnt, strongest, 1.0f);
    most = GREATER (most, step);
  }
  return most;
}

/* Whether no background mode explains @x. */
INLINE intn
differs (const Mixture *m, const floatn x[3], floatn least, floatn hue_variance,
    const GstClMixtureRules *rules)
{
  floatn total = 0.0f, ratio;
  intn unexplained = m->count > 0;

  UNROLL
  for (int k = 0; k < K; k++) {
    const Gaussian *mode = &m->mode[k];
    intn open = unexplained && m->count > k && total < rules->background_ratio;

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

    unexplained =
        unexplained && !(open && distance < rules->background_threshold);
    total += m->weight[k];
  }
  return unexplained;
}

/* Compares the frame's gradients with the backdrop's, lit alike. They are
 * @sharp where they disagree, and @kept where they agree and are not flat. */
INLINE void
compare_texture (global const uint *frame, global const uint *backdrop,
    const Place *p, const floatn x[3], const Gaussian *strongest,
    floatn tolerance, intn *sharp, intn *kept)
{
  floatn error = 0.0f, energy = 0.0f, light[3];

  UNROLL
  for (int c = 0; c < 3; c++) {
    light[c] = (x[c] + PEDESTAL) / (strongest->mean[c] + PEDESTAL);
    light[c] = LESSER (light[c], (floatn) (2.0f));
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
  *sharp = error > tolerance + 0.1f * energy;
  *kept = !*sharp && energy > 2.0f * tolerance;
}

/* Whether a clear change ends within RIM, as an object's does and a lamp's does
 * not. Light changes a dark cell less, and cannot raise a clipped one. */
INLINE intn
is_rim (global const uint *frame, global const uint *backdrop, const Place *p,
    const floatn x[3], const Gaussian *strongest, floatn clear)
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
    floatn its_level = dot_product (learnt, learnt) + PEDESTAL * PEDESTAL;
    intn clipped =
        brighter && GREATER (GREATER (seen[0], seen[1]), seen[2]) > CLIPPED;
    rim = rim ||
        (!clipped &&
            9.0f * squared_distance (seen, learnt) * level <=
                change * LESSER (its_level, level));
  }
  return rim && change > clear;
}

/* Returns the evidence of @x, and counts it in @tile. @least is these cells'
 * least variance, and @noise the squared distance that noise reaches
 * anywhere. */
INLINE intn
judge_cells (const Mixture *m, const floatn x[3], global const uint *frame,
    global const uint *backdrop, global Tile *tile, const Place *p,
    floatn least, float noise, int shadows, const GstClMixtureRules *rules)
{
  const Gaussian *strongest = &m->mode[0];
  floatn hue_variance =
      GREATER (HUE_SHARE * least, (floatn) (LEAST_HUE_VARIANCE));
  intn changed = differs (m, x, least, hue_variance, rules);

  if (ANY (changed)) {
    /* Compression and shake move the cells near an edge by part of its height.
     */
    floatn slack = 0.25f * contrast_near (backdrop, p, strongest);

    slack = LESSER (slack, (floatn) (2.0f * noise));
    changed = changed && squared_distance (x, strongest->mean) > slack;
  }
  if (!ANY (changed))
    return UNCHANGED;

  floatn ratio;
  floatn hue = hue_distance (x, strongest, &ratio) /
      (hue_variance * rules->background_threshold);
  intn sharp, kept,
      rim = is_rim (frame, backdrop, p, x, strongest, 2.0f * noise);

  compare_texture (
      frame, backdrop, p, x, strongest, 1.5f * noise, &sharp, &kept);
  intn tally = kept && hue < 1.0f ? (intn) (1 | 1 << 20) : (intn) (1);
  tally = rim ? (intn) (1 | 1 << 10) : tally;
  atomic_add (&tile->tally, sum_lanes (changed ? tally : (intn) (0), p));

  /* With texture to vouch for it, a shadow may be a fifth darker. */
  intn dimmed = !sharp && hue < 0.4f && ratio < 1.0f &&
      ratio >= 0.8f * rules->shadow_threshold;
  intn evidence = shadows && dimmed ? (intn) (DIMMED) : (intn) (CHANGED);
  return changed ? evidence : (intn) (UNCHANGED);
}
