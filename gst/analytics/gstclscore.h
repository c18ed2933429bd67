/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs a track's features into one score, with a very small neural network.
 * Each unit adds a bounded amount of evidence, so no feature has a veto. */

#pragma once

#include "gstclfeatures.h"

#define GST_CL_SCORE_UNITS 128

typedef struct {
  gfloat input[GST_CL_FEATURE_COUNT][GST_CL_SCORE_UNITS];
  gfloat bias[GST_CL_SCORE_UNITS], output[GST_CL_SCORE_UNITS], offset;
  /* The features of a typical object. */
  gfloat typical[GST_CL_FEATURE_COUNT];
} GstClWeights;

/* Those that tests/eval has fitted. */
extern const GstClWeights gst_cl_weights;

/* From 0 to 1: how sure it is that the track is an object. */
gfloat gst_cl_score (
    const GstClWeights *weights, const GstClFeatures *features);

/* The feature that would raise the score most if it were a typical object's. */
const GstClFeatureInfo *gst_cl_score_explain (
    const GstClWeights *weights, const GstClFeatures *features);
