/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclscore.h"

#include <string.h>

#include "gstclweights.h"

#define UNITS GST_CL_SCORE_UNITS

static void
sum_inputs (const GstClWeights *restrict weights,
    const GstClFeatures *restrict features, gfloat *restrict sums)
{
  memcpy (sums, weights->bias, sizeof weights->bias);
  for (guint i = 0; i < GST_CL_FEATURE_COUNT; i++) {
    for (guint u = 0; u < UNITS; u++)
      sums[u] += weights->input[i][u] * features->values[i];
  }
}

static gfloat
log_odds (const GstClWeights *weights, const gfloat sums[UNITS])
{
  gfloat total = weights->offset;

  for (guint u = 0; u < UNITS; u++)
    total += weights->output[u] * sums[u] / (1 + fabsf (sums[u]));
  return total;
}

gfloat
gst_cl_score (const GstClWeights *weights, const GstClFeatures *features)
{
  gfloat sums[UNITS];

  sum_inputs (weights, features, sums);
  return 1 / (1 + expf (-log_odds (weights, sums)));
}

const GstClFeatureInfo *
gst_cl_score_explain (
    const GstClWeights *weights, const GstClFeatures *features)
{
  gfloat sums[UNITS], changed[UNITS], best = -INFINITY;
  guint worst = 0;

  sum_inputs (weights, features, sums);
  for (guint i = 0; i < GST_CL_FEATURE_COUNT; i++) {
    for (guint u = 0; u < UNITS; u++)
      changed[u] = sums[u] +
          weights->input[i][u] * (weights->typical[i] - features->values[i]);

    gfloat odds = log_odds (weights, changed);
    if (odds > best) {
      best = odds;
      worst = i;
    }
  }
  return &gst_cl_feature_info[worst];
}
