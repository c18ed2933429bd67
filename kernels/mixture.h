/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An adaptive Gaussian mixture for N pixels (Zivkovic 2004), with up to K modes
 * of C channels each.
 *
 * Memory traffic is the limit. Every loop over K unrolls, so that the modes
 * stay in registers, and what is dead, unneeded or unchanged in all N lanes is
 * neither read nor written. */

#include "mixture-shared.h"
#include "vector.h"

/* Guards work that changes nothing unless some lane needs it. Where a kernel
 * knows that most of it is needed, branches cost a CPU more than they save. */
#ifndef BRANCHLESS
#define BRANCHLESS 0
#endif
#define NEEDED(mask) (BRANCHLESS || ANY (mask))

/* With ANY_K, the rules say how many of the K modes are in use. That is slower,
 * but lets the number change with no compile. The loops unroll even so: PoCL 7
 * gives wrong labels when they do not. */
#if ANY_K
#define MODES(rules) (rules)->modes
#else
#define MODES(rules) K
#endif
/* clang-format off */
#define FOR_EACH_MODE(k, first, rules) \
  UNROLL for (int k = first; k < K; k++) if (k < MODES (rules))
/* clang-format on */

/* A GPU thread moves one of these in a single access. */
typedef struct __attribute__ ((aligned (4 * (C + 1)))) {
  floatn mean[C];
  floatn variance;
} Gaussian;

/* One plane of @vectors entries for each mode. */
typedef struct {
  global ucharn *counts;
  global floatn *weights;
  global Gaussian *gaussians;
  size_t vectors;
} Model;

/* clang-format off */
/* Passed with GST_CL_MODEL(). */
#define MODEL_ARG(name) \
  global ucharn *name##_counts, global floatn *name##_weights, \
  global Gaussian *name##_gaussians, int name##_vectors
#define MODEL(name) \
  { name##_counts, name##_weights, name##_gaussians, name##_vectors }
/* clang-format on */

/* The live modes come first, in order of falling weight. */
typedef struct {
  intn count;
  floatn weight[K];
  Gaussian mode[K];
} Mixture;

INLINE floatn
dot_product (const floatn a[C], const floatn b[C])
{
  floatn sum = a[0] * b[0];

  UNROLL
  for (int c = 1; c < C; c++)
    sum += a[c] * b[c];
  return sum;
}

/* |x - scale * mean|^2 */
INLINE floatn
distance_to (const floatn x[C], const Gaussian *mode, floatn scale)
{
  floatn d[C];

  UNROLL
  for (int c = 0; c < C; c++)
    d[c] = x[c] - scale * mode->mean[c];
  return dot_product (d, d);
}

INLINE void
replace_where (intn where, Gaussian *mode, Gaussian by)
{
  UNROLL
  for (int c = 0; c < C; c++)
    mode->mean[c] = where ? by.mean[c] : mode->mean[c];
  mode->variance = where ? by.variance : mode->variance;
}

INLINE void
empty_mixture (Mixture *m)
{
  m->count = 0;
  UNROLL
  for (int k = 0; k < K; k++) {
    m->weight[k] = m->mode[k].variance = 0.0f;
    UNROLL
    for (int c = 0; c < C; c++)
      m->mode[k].mean[c] = 0.0f;
  }
}

/* Whether the strongest @mode, at the squared distance @d, both matches and
 * makes the pixel background. */
INLINE intn
explains (const Gaussian *mode, floatn d, const GstClMixtureRules *rules)
{
  float strictest =
      LESSER (rules->match_threshold, rules->background_threshold);

  return d <
      (rules->background_ratio > 0.0f ? strictest : 0.0f) * mode->variance;
}

/* @mode after it has matched @x, at the squared distance @d, and gained @alpha
 * to reach @weight. */
INLINE Gaussian
approach (Gaussian mode, const floatn x[C], floatn d, floatn alpha,
    floatn weight, const GstClMixtureRules *rules)
{
#pragma OPENCL FP_CONTRACT OFF
  floatn rate = alpha / GREATER (weight, (floatn) (FLT_MIN));

  UNROLL
  for (int c = 0; c < C; c++)
    mode.mean[c] += rate * (x[c] - mode.mean[c]);
  mode.variance += rate * (d - mode.variance);
  mode.variance = GREATER (mode.variance, (floatn) (rules->variance_min));
  mode.variance = LESSER (mode.variance, (floatn) (rules->variance_max));
  return mode;
}

/* Reads as much as learning @x needs. When the strongest mode explains it, as
 * it mostly does, the others only lose weight. */
INLINE void
load_mixture (Mixture *m, const Model *model, size_t at, const floatn x[C],
    int seed, const GstClMixtureRules *rules)
{
  /* With no branch on @seed, a GPU has these loads in flight with the pixel's.
   */
  m->count = to_int (model->counts[at]) & (seed - 1);
  m->weight[0] = model->weights[at];
  m->mode[0] = model->gaussians[at];

  intn unexplained =
      !explains (&m->mode[0], distance_to (x, &m->mode[0], 1.0f), rules);

  FOR_EACH_MODE (k, 1, rules) {
    if (NEEDED (m->count > k))
      m->weight[k] = model->weights[k * model->vectors + at];
    if (NEEDED (m->count > k) && NEEDED (unexplained))
      m->mode[k] = model->gaussians[k * model->vectors + at];
  }
}

/* Rounded correctly, which a GPU's own division need not be. */
INLINE floatn
reciprocal (floatn x)
{
  floatn r = 1.0f / x;

  return CPU ? r : fma (fma (-x, r, (floatn) (1.0f)), r, r);
}

/* Steps the weights, and moves the first mode that matches @x towards it.
 * Returns that mode's index, or K. A variance below @least matches as that. */
INLINE intn
match (Mixture *m, const floatn x[C], floatn alpha, floatn least,
    const GstClMixtureRules *rules, intn *background)
{
  /* On the fifth frame of warm-up, the old modes' weights add up to exactly the
   * default background ratio. Rounding each step keeps OpenCV's side of it. */
#pragma OPENCL FP_CONTRACT OFF
  floatn decay = alpha * rules->complexity_reduction, total = 0.0f;
  intn matched = K, kept = 0;

  FOR_EACH_MODE (k, 0, rules) {
    intn live = m->count > k, open = live && matched == K;

    if (!NEEDED (live))
      continue;

    floatn weight = (1.0f - alpha) * m->weight[k] - decay;
    if (NEEDED (open)) {
      Gaussian mode = m->mode[k];
      floatn d = distance_to (x, &mode, 1.0f);
      intn hit =
          open && d < rules->match_threshold * GREATER (mode.variance, least);

      *background = *background ||
          (open && total < rules->background_ratio &&
              d < rules->background_threshold * mode.variance);
      matched = hit ? (intn) (k) : matched;
      weight = hit ? weight + alpha : weight;

      replace_where (
          hit, &m->mode[k], approach (mode, x, d, alpha, weight, rules));
    }

    /* Weights fall with k, so once sorted the pruned modes are the last. */
    intn keep = live && weight >= decay;
    m->weight[k] = keep ? weight : (floatn) (0.0f);
    total += m->weight[k];
    kept = keep ? kept + 1 : kept;
  }

  floatn scale = reciprocal (GREATER (total, (floatn) (FLT_MIN)));
  FOR_EACH_MODE (k, 0, rules)
    m->weight[k] *= scale;
  m->count = kept;
  return matched;
}

/* Gives @x a mode of its own, in the last place, where @add is true. */
INLINE void
add_mode (Mixture *m, intn add, const floatn x[C], floatn alpha,
    const GstClMixtureRules *rules)
{
  Gaussian fresh;

  UNROLL
  for (int c = 0; c < C; c++)
    fresh.mean[c] = x[c];
  fresh.variance = rules->variance_init;

  m->count = add && m->count < MODES (rules) ? m->count + 1 : m->count;
  FOR_EACH_MODE (k, 0, rules) {
    intn here = add && m->count == k + 1;

    m->weight[k] = add ? m->weight[k] * (1.0f - alpha) : m->weight[k];
    m->weight[k] = here ? (k ? alpha : (floatn) (1.0f)) : m->weight[k];
    replace_where (here, &m->mode[k], fresh);
  }
}

/* Moves mode @from ahead of those that weigh no more. Returns where it ends. */
INLINE intn
promote (Mixture *m, intn from, const GstClMixtureRules *rules)
{
  UNROLL
  for (int k = K - 1; k > 0; k--) {
    intn up = from == k && m->weight[k] >= m->weight[k - 1];

    if (k < MODES (rules) && NEEDED (up)) {
      Gaussian ahead = m->mode[k - 1];
      floatn weight = m->weight[k - 1];

      replace_where (up, &m->mode[k - 1], m->mode[k]);
      replace_where (up, &m->mode[k], ahead);
      m->weight[k - 1] = up ? m->weight[k] : weight;
      m->weight[k] = up ? weight : m->weight[k];
      from = up ? from - 1 : from;
    }
  }
  return from;
}

/* Adds a mode where @matched is K, and sorts. Afterwards the modes that changed
 * are those from the result up to @matched. */
INLINE intn
settle (Mixture *m, intn *matched, const floatn x[C], floatn alpha,
    const GstClMixtureRules *rules)
{
  if (!NEEDED (*matched > 0))
    return 0;

  intn add = *matched == K && (alpha > 0.0f || m->count == 0);
  if (NEEDED (add)) {
    add_mode (m, add, x, alpha, rules);
    *matched = add ? m->count - 1 : *matched;
  }
  return promote (m, *matched, rules);
}

/* Learns @x in entry @at of @model, which starts empty if @seed, 0 or 1.
 * Returns whether @x is background. The result in @m is whole in the lanes that
 * are not, and has at least the strongest mode in the others. */
INLINE intn
learn (Mixture *m, const Model *model, size_t at, const floatn x[C],
    floatn alpha, int seed, const GstClMixtureRules *rules)
{
  intn background = 0;

  empty_mixture (m);
  load_mixture (m, model, at, x, seed, rules);

  intn old_count = m->count;
  intn last = match (m, x, alpha, 0.0f, rules, &background);
  intn first = settle (m, &last, x, alpha, rules);

  if (NEEDED (m->count != old_count))
    model->counts[at] = to_uchar (m->count);
  FOR_EACH_MODE (k, 0, rules) {
    /* A lone mode's weight stays 1. */
    if (NEEDED (m->count > k && (m->count > 1 || old_count != 1)))
      model->weights[k * model->vectors + at] = m->weight[k];
    if (NEEDED (first <= k && last >= k && m->count > k))
      model->gaussians[k * model->vectors + at] = m->mode[k];
  }
  return seed ? m->count > 0 : background;
}

/* learn() for when the strongest mode explains every lane, so that the others
 * only lose weight. Then it sets @strongest, and otherwise returns false and
 * changes nothing. */
INLINE int
learn_if_explained (Gaussian *strongest, const Model *model, size_t at,
    const floatn x[C], floatn alpha, const GstClMixtureRules *rules)
{
#pragma OPENCL FP_CONTRACT OFF
  intn count = to_int (model->counts[at]), kept = 1;
  Gaussian mode = model->gaussians[at];
  floatn d = distance_to (x, &mode, 1.0f),
         decay = alpha * rules->complexity_reduction;
  floatn total = (1.0f - alpha) * model->weights[at] - decay + alpha,
         weight[K] = { total };

  if (ANY (!explains (&mode, d, rules) || count == 0 || total < decay))
    return false;

  model->gaussians[at] = *strongest =
      approach (mode, x, d, alpha, total, rules);
  if (!ANY (count > 1))
    return true;

  FOR_EACH_MODE (k, 1, rules) {
    weight[k] =
        (1.0f - alpha) * model->weights[k * model->vectors + at] - decay;

    intn keep = count > k && weight[k] >= decay;
    weight[k] = keep ? weight[k] : (floatn) (0.0f);
    total += weight[k];
    kept = keep ? kept + 1 : kept;
  }

  floatn scale = reciprocal (GREATER (total, (floatn) (FLT_MIN)));
  model->counts[at] = to_uchar (kept);
  FOR_EACH_MODE (k, 0, rules)
    model->weights[k * model->vectors + at] = weight[k] * scale;
  return true;
}

INLINE void
prefetch_mode (const Model *model, size_t at, int k)
{
  UNROLL
  for (int line = 0; line < (int) sizeof (Gaussian); line += 64)
    PREFETCH (
        (global char *) &model->gaussians[k * model->vectors + at] + line);
}

/* Whether @x is a darker copy of a background mode, in the lanes that are
 * @open. */
INLINE intn
is_shadow (const Mixture *m, intn open, const floatn x[C],
    const GstClMixtureRules *rules)
{
  floatn total = 0.0f;
  intn shadow = 0;

  FOR_EACH_MODE (k, 0, rules) {
    open = open && m->count > k;
    if (!ANY (open))
      continue;

    const Gaussian *mode = &m->mode[k];
    floatn along = dot_product (x, mode->mean),
           norm = dot_product (mode->mean, mode->mean);
    floatn a = along / norm;

    open = open && norm != 0.0f;
    shadow = shadow ||
        (open && along <= norm && along >= rules->shadow_threshold * norm &&
            distance_to (x, mode, a) <
                rules->background_threshold * mode->variance * a * a);
    total += m->weight[k];
    open = open && total <= rules->background_ratio;
  }
  return shadow;
}
