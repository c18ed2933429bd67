/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/mixture-shared.h"

/* clgmm's properties of the same names. */
typedef struct {
  guint mixtures;
  gdouble learning_rate;
  gboolean warm_up;
  gdouble background_threshold, background_ratio, match_threshold;
  gdouble variance_init, variance_min, variance_max;
  gdouble complexity_reduction;
  gboolean detect_shadows;
  gdouble shadow_threshold;
  guint shadow_value;
  GstClGmmOutput output;
  /* For the robust method: how many frames this one counts as. */
  gdouble step;
} GstClGmmParams;

extern const GstClGmmParams gst_cl_gmm_defaults;

/* Sets the rate and the step for a frame that comes @seconds after the last.
 * @learning_rate is the property's, so one below 0 goes by time. */
void gst_cl_gmm_params_set_pace (
    GstClGmmParams *params, gdouble learning_rate, gdouble seconds);

/* The Gaussian mixtures of a picture's pixels. It starts as { 0 }. */
typedef struct {
  GstClScratch counts, weights, gaussians;
  /* K, C and N of kernels/mixture.h. */
  gint modes, channels, lanes;
  gint width, height;
  cl_int vectors;
  /* Counted from 1. */
  guint64 frame;

  /* For the present frame. */
  GstClMixtureRules rules;
  cl_float alpha;
  /* @modes when it was last cleared. Kernels are compiled for that number, and
   * take any other as ANY_K. */
  gint first_modes;
} GstClMixture;

/* For MODEL_ARG(). */
#define GST_CL_MODEL(mixture) \
  GST_CL_ARG ((mixture)->counts.mem), GST_CL_ARG ((mixture)->weights.mem), \
      GST_CL_ARG ((mixture)->gaussians.mem), GST_CL_ARG ((mixture)->vectors)

/* Readies @mixture for the next frame, and starts it again if its shape is no
 * longer right. It then reserves the caller's @count @planes too, whose sizes
 * must follow from that shape. All are parts of one buffer, since each buffer
 * adds to the time that a driver takes for a launch. */
void gst_cl_mixture_advance (GstClMixture *mixture, GstClJob *job, gint width,
    gint height, gint channels, const GstClGmmParams *params,
    const GstClPart *planes, guint count);

/* Makes the next frame the first, and keeps the memory. */
void gst_cl_mixture_reset (GstClMixture *mixture);
void gst_cl_mixture_clear (GstClMixture *mixture);
