/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clgmm
 * @title: clgmm
 *
 * Finds what moves in front of a fixed camera, with an adaptive mixture of
 * Gaussians for each pixel. With `method=robust` the mask needs no clean-up,
 * keeps objects that stop, and ignores changes of light.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! clgmm ! videoconvert \
 *     ! autovideosink
 * ]|
 */

#include "gst/analytics/gstcltimeline.h"
#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclmog2.h"
#include "gst/ops/gstclrobust.h"
#include "gstclelements.h"

typedef enum {
  METHOD_MOG2,
  METHOD_ROBUST,
} Method;

typedef struct {
  Method method;
  GstClGmmParams params;
} Settings;

G_DECLARE_FINAL_TYPE (GstClGmm, gst_cl_gmm, GST, CL_GMM, GstClTransform)

struct _GstClGmm {
  GstClTransform parent;

  Settings settings;
  /* Atomic. */
  gint reset;

  /* The rest is the streaming thread's. */
  Settings current;
  GstClJudge judge;
  /* Only the method in use holds memory. */
  GstClMixture mixture;
  GstClRobust robust;
  GstClTimeline time;
};

G_DEFINE_TYPE (GstClGmm, gst_cl_gmm, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clgmm, "clgmm", GST_RANK_NONE, gst_cl_gmm_get_type ());

static const gchar *
gst_cl_gmm_get_formats (GstClTransform *trans)
{
  return GST_CL_GMM (trans)->settings.params.output == GST_CL_GMM_OUTPUT_MASK ?
      "GRAY8" :
      "{ RGBA, BGRA }";
}

static gboolean
read_settings (GstClGmm *self, GError **error)
{
  const GstClGmmParams *params = &self->settings.params;

  GST_OBJECT_LOCK (self);
  if (params->variance_min > params->variance_max)
    gst_cl_judge_fault (&self->judge,
        "variance-min=%s is above variance-max=%s",
        GST_CL_NUMBER (params->variance_min),
        GST_CL_NUMBER (params->variance_max));
  if (gst_cl_judge_approves (&self->judge))
    self->current = self->settings;
  GST_OBJECT_UNLOCK (self);
  return gst_cl_judge_report (&self->judge, self, error);
}

static void
gst_cl_gmm_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClGmm *self = GST_CL_GMM (trans);

  if (!read_settings (self, _gst_cl_job_error (job)))
    return;

  if (g_atomic_int_compare_and_exchange (&self->reset, TRUE, FALSE)) {
    gst_cl_mixture_reset (&self->mixture);
    gst_cl_robust_reset (&self->robust);
  }

  gst_cl_timeline_frame (&self->time, &GST_BASE_TRANSFORM (self)->segment,
      &trans->input.video, frame->input);
  GstClGmmParams params = self->current.params;
  gst_cl_gmm_params_set_pace (&params, params.learning_rate, self->time.step);

  if (self->current.method == METHOD_ROBUST) {
    gst_cl_mixture_clear (&self->mixture);
    gst_cl_robust_run (job, &self->robust, frame->in, frame->out, &params);
  } else {
    gst_cl_robust_clear (&self->robust);
    gst_cl_mog2_run (job, &self->mixture, frame->in, frame->out, &params);
  }
}

static gboolean
gst_cl_gmm_stop (GstBaseTransform *trans)
{
  gst_cl_mixture_clear (&GST_CL_GMM (trans)->mixture);
  gst_cl_robust_clear (&GST_CL_GMM (trans)->robust);
  gst_cl_judge_clear (&GST_CL_GMM (trans)->judge);
  GST_CL_GMM (trans)->time = (GstClTimeline){ 0 };
  return TRUE;
}

static void
gst_cl_gmm_reset (GstClGmm *self)
{
  g_atomic_int_set (&self->reset, TRUE);
}

#define PARAM(field) GST_CL_FIELD (GstClGmm, settings.params.field)

static void
install_properties (GstClGmmClass *klass)
{
  static const GEnumValue methods[] = {
    { METHOD_MOG2, "The textbook mixture, as OpenCV's MOG2", "mog2" },
    { METHOD_ROBUST, "The mixture with spatial context and feedback",
        "robust" },
    { 0 },
  };
  static const GEnumValue outputs[] = {
    { GST_CL_GMM_OUTPUT_MASK, "0 for background and 255 for foreground",
        "mask" },
    { GST_CL_GMM_OUTPUT_BACKGROUND, "Each pixel's strongest mean",
        "background" },
    { GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND,
        "The input, with the background in place of what moves",
        "remove-foreground" },
    { GST_CL_GMM_OUTPUT_CUTOUT, "The input, transparent but for the foreground",
        "cutout" },
    { 0 },
  };
  const GstClGmmParams *defaults = &gst_cl_gmm_defaults;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmm, settings.method),
      g_param_spec_enum ("method", "Method",
          "How to tell foreground from background",
          gst_cl_settings_enum ("GstClGmmMethod", methods), METHOD_MOG2,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, PARAM (mixtures),
      g_param_spec_uint ("mixtures", "Mixtures", "The most modes per pixel", 1,
          GST_CL_MOST_MODES, defaults->mixtures, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (learning_rate),
      g_param_spec_double ("learning-rate", "Learning rate",
          "The weight of each new frame (0 freezes the model; -1: 0.001, which "
          "the robust method takes for each 30th of a second)",
          -1, 1, -1, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (warm_up),
      g_param_spec_boolean ("warm-up", "Warm up",
          "Learn the first frames faster", defaults->warm_up,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (background_threshold),
      g_param_spec_double ("background-threshold", "Background threshold",
          "The squared distance from a mode, in variances, within which a "
          "pixel is background",
          0, G_MAXFLOAT, defaults->background_threshold, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (background_ratio),
      g_param_spec_double ("background-ratio", "Background ratio",
          "The share of the weight that counts as background", 0, 1,
          defaults->background_ratio, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (match_threshold),
      g_param_spec_double ("match-threshold", "Match threshold",
          "The squared distance from a mode, in variances, within which a "
          "pixel updates it",
          0, G_MAXFLOAT, defaults->match_threshold, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (variance_init),
      g_param_spec_double ("variance-init", "Initial variance",
          "A new mode's variance", 0, G_MAXFLOAT, defaults->variance_init,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (variance_min),
      g_param_spec_double ("variance-min", "Minimum variance",
          "The least variance of a mode", 0, G_MAXFLOAT, defaults->variance_min,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (variance_max),
      g_param_spec_double ("variance-max", "Maximum variance",
          "The greatest variance of a mode", 0, G_MAXFLOAT,
          defaults->variance_max, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (complexity_reduction),
      g_param_spec_double ("complexity-reduction", "Complexity reduction",
          "How fast unused modes are dropped", 0, 1,
          defaults->complexity_reduction, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (detect_shadows),
      g_param_spec_boolean ("detect-shadows", "Detect shadows",
          "Tell shadows from foreground", defaults->detect_shadows,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (shadow_threshold),
      g_param_spec_double ("shadow-threshold", "Shadow threshold",
          "The darkest shadow, as a share of the background's brightness", 0, 1,
          defaults->shadow_threshold, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (shadow_value),
      g_param_spec_uint ("shadow-value", "Shadow value",
          "The mask's value for shadows", 0, 255, defaults->shadow_value,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (output),
      g_param_spec_enum ("output", "Output", "What goes out",
          gst_cl_settings_enum ("GstClGmmOutput", outputs), defaults->output,
          GST_CL_PARAM_CAPS));
}

static void
gst_cl_gmm_class_init (GstClGmmClass *klass)
{
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL background subtraction", "Filter/Analyzer/Video",
      "Finds the foreground with a mixture of Gaussians for each pixel",
      GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS),
      GST_CL_VIDEO_CAPS ("GRAY8, RGBA, BGRA"));
  install_properties (klass);

  /**
   * GstClGmm::reset:
   *
   * Forgets the background. The next frame seeds a new model.
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_gmm_reset), NULL,
      NULL, NULL, G_TYPE_NONE, 0);

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_gmm_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->get_formats = gst_cl_gmm_get_formats;
  cl_class->record = gst_cl_gmm_record;
}

static void
gst_cl_gmm_init (GstClGmm *self)
{
  gst_cl_settings_init (self);
}
