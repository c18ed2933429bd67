/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmixture.h"

#include "gstcllaunch.h"

/* The frames a second at which learning by time is the same as by frames. */
#define USUAL_RATE 30

const GstClGmmParams gst_cl_gmm_defaults = {
  .mixtures = 4,
  .learning_rate = 0.001,
  .warm_up = TRUE,
  .background_threshold = 16,
  .background_ratio = 0.9,
  .match_threshold = 9,
  .variance_init = 11,
  .variance_min = 4,
  .variance_max = 55,
  .complexity_reduction = 0.05,
  .detect_shadows = TRUE,
  .shadow_threshold = 0.5,
  .shadow_value = 128,
  .output = GST_CL_GMM_OUTPUT_MASK,
  .step = 1,
};

void
gst_cl_gmm_params_set_pace (
    GstClGmmParams *params, gdouble learning_rate, gdouble seconds)
{
  gboolean by_time = learning_rate < 0;

  params->learning_rate =
      by_time ? gst_cl_gmm_defaults.learning_rate : learning_rate;
  params->step = by_time ? seconds * USUAL_RATE : 1;
}

static void
reshape (GstClMixture *self, GstClJob *job, gint width, gint height, gint modes,
    gint channels, const GstClPart *planes, guint count)
{
  gint lanes = gst_cl_float_lanes (job, 1);
  guint64 pixels = (guint64) GST_ROUND_UP_N (width, lanes) * height;
  guint64 weights = pixels * modes * sizeof (cl_float),
          gaussians = weights * (channels + 1);
  const GstClPart own[] = {
    { .scratch = &self->counts, .size = pixels },
    { .scratch = &self->weights, .size = weights },
    { .scratch = &self->gaussians, .size = gaussians },
  };
  gint first_modes = self->first_modes ? self->first_modes : modes;

  gst_cl_mixture_clear (self);
  self->first_modes = first_modes;
  if (!_gst_cl_device_check_fit (_gst_cl_job_get_device (job),
          "The background model", pixels + weights + gaussians, gaussians,
          _gst_cl_job_error (job)))
    return;

  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (GstClPart));
  g_array_append_vals (parts, planes, count);
  g_array_append_vals (parts, own, G_N_ELEMENTS (own));
  _gst_cl_job_reserve_parts (
      job, (GstClPart *) parts->data, parts->len, "The background model");
  if (_gst_cl_job_has_failed (job))
    return;

  self->modes = modes;
  self->channels = channels;
  self->lanes = lanes;
  self->width = width;
  self->height = height;
  self->vectors = pixels / lanes;
}

void
gst_cl_mixture_advance (GstClMixture *self, GstClJob *job, gint width,
    gint height, gint channels, const GstClGmmParams *params,
    const GstClPart *planes, guint count)
{
  gint modes = params->mixtures;

  if (width != self->width || height != self->height || modes != self->modes ||
      channels != self->channels)
    reshape (self, job, width, height, modes, channels, planes, count);

  self->frame++;
  self->alpha = params->learning_rate;
  if (params->warm_up && params->learning_rate > 0)
    self->alpha = MAX (params->learning_rate, 0.5 / self->frame);

  self->rules = (GstClMixtureRules){
    .background_threshold = params->background_threshold,
    .background_ratio = params->background_ratio,
    .match_threshold = params->match_threshold,
    .variance_init = params->variance_init,
    .variance_min = params->variance_min,
    .variance_max = params->variance_max,
    .complexity_reduction = params->complexity_reduction,
    .shadow_threshold = params->shadow_threshold,
    .modes = modes,
  };
}

void
gst_cl_mixture_reset (GstClMixture *self)
{
  self->frame = 0;
}

void
gst_cl_mixture_clear (GstClMixture *self)
{
  _gst_cl_scratch_clear (&self->counts);
  _gst_cl_scratch_clear (&self->weights);
  _gst_cl_scratch_clear (&self->gaussians);
  *self = (GstClMixture){ .lanes = 1 };
}
