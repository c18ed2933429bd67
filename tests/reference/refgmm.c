/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

/* a < b. Whole numbers are exact on every device. */
static gboolean
less (gfloat a, gfloat b, gboolean *doubt)
{
  if (fabsf (a - b) <= 2e-5f * fabsf (b) && (a != b || a != floorf (a)))
    *doubt = TRUE;
  return a < b;
}

static gfloat
distance (const gfloat x[3], const gfloat mean[3], gfloat scale)
{
  gfloat sum = 0;

  for (guint c = 0; c < 3; c++)
    sum += (x[c] - scale * mean[c]) * (x[c] - scale * mean[c]);
  return sum;
}

static void
promote (RefPixel *pixel, guint k)
{
  RefMode mode = pixel->modes[k];

  for (; k > 0 &&
       !less (mode.weight, pixel->modes[k - 1].weight, &pixel->modes_in_doubt);
       k--)
    pixel->modes[k] = pixel->modes[k - 1];
  pixel->modes[k] = mode;
}

static void
add_mode (
    RefPixel *pixel, const gfloat x[3], gfloat alpha, const RefGmmSettings *s)
{
  if (pixel->count == s->mixtures)
    pixel->count--;
  for (guint k = 0; k < pixel->count; k++)
    pixel->modes[k].weight *= 1 - alpha;

  pixel->modes[pixel->count] = (RefMode){ pixel->count ? alpha : 1,
    { x[0], x[1], x[2] }, s->variance_init };
  promote (pixel, pixel->count++);
}

static gboolean
is_shadow (RefPixel *pixel, const gfloat x[3], const RefGmmSettings *s)
{
  gboolean *doubt = &pixel->label_in_doubt;
  gfloat seen = 0;

  for (guint k = 0;
       k < pixel->count && !less (s->background_ratio, seen, doubt); k++) {
    const RefMode *mode = &pixel->modes[k];
    gfloat along = 0, norm = 0;

    for (guint c = 0; c < 3; c++) {
      along += x[c] * mode->mean[c];
      norm += mode->mean[c] * mode->mean[c];
    }
    if (norm == 0)
      break;

    gfloat a = along / norm;
    if (!less (a, s->shadow_threshold, doubt) && !less (1, a, doubt) &&
        less (distance (x, mode->mean, a),
            s->background_threshold * mode->variance * a * a, doubt))
      return TRUE;
    seen += mode->weight;
  }
  return FALSE;
}

RefLabel
ref_gmm (RefPixel *pixel, const gdouble colour[3], guint channels,
    const RefGmmSettings *s)
{
  gfloat x[3] = { 0 }, alpha = s->learning_rate, total = 0;
  gboolean background = FALSE, matched = FALSE;
  gint place = -1;
  guint kept = 0;

  for (guint c = 0; c < channels; c++)
    x[c] = colour[c];
  pixel->label_in_doubt = FALSE;
  if (++pixel->frames == 1) {
    add_mode (pixel, x, alpha, s);
    return REF_BACKGROUND;
  }
  if (s->warm_up && alpha > 0)
    alpha = MAX (s->learning_rate, 0.5 / pixel->frames);

  gfloat decay = alpha * (gfloat) s->complexity_reduction;
  for (guint k = 0; k < pixel->count; k++) {
    RefMode mode = pixel->modes[k];
    gfloat d = distance (x, mode.mean, 1);
    gboolean hit = !matched &&
        less (d, s->match_threshold * mode.variance, &pixel->modes_in_doubt);

    mode.weight = (1 - alpha) * mode.weight - decay;
    if (!matched &&
        less (d, s->background_threshold * mode.variance,
            &pixel->label_in_doubt) &&
        less (total, s->background_ratio, &pixel->label_in_doubt))
      background = TRUE;
    if (hit) {
      matched = TRUE;
      mode.weight += alpha;

      gfloat rate = alpha / mode.weight,
             variance = mode.variance + rate * (d - mode.variance);
      for (guint c = 0; c < channels; c++)
        mode.mean[c] += rate * (x[c] - mode.mean[c]);
      mode.variance = CLAMP (variance, s->variance_min, s->variance_max);
    }
    if (!less (mode.weight, decay, &pixel->modes_in_doubt)) {
      place = hit ? (gint) kept : place;
      pixel->modes[kept++] = mode;
      total += mode.weight;
    }
  }

  pixel->count = kept;
  if (place >= 0)
    promote (pixel, place);
  for (guint k = 0; k < kept; k++)
    pixel->modes[k].weight /= total;
  if (!matched && alpha > 0)
    add_mode (pixel, x, alpha, s);

  if (background)
    return REF_BACKGROUND;
  return s->detect_shadows && channels > 1 && is_shadow (pixel, x, s) ?
      REF_SHADOW :
      REF_FOREGROUND;
}
