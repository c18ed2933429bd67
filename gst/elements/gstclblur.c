/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clblur
 * @title: clblur
 *
 * Blurs a picture with a Gaussian, a box or a median.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! clblur radius=7 ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.4
 */

#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclblurring.h"
#include "gstclelements.h"
#include "gst/base/gstclsizing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_blur_debug);
#define GST_CAT_DEFAULT gst_cl_blur_debug

G_DECLARE_FINAL_TYPE (GstClBlur, gst_cl_blur, GST, CL_BLUR, GstClTransform)

struct _GstClBlur {
  GstClTransform parent;

  /* Under the object lock. */
  GstClBlurParams params;

  /* The streaming thread's. */
  GstClBlurParams current;
  GstClJudge judge;
  GstClTable weights;
};

G_DEFINE_TYPE (GstClBlur, gst_cl_blur, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clblur, "clblur", GST_RANK_NONE, gst_cl_blur_get_type ());

static void
gst_cl_blur_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClBlur *self = GST_CL_BLUR (trans);

  GST_OBJECT_LOCK (self);
  if (self->params.method == GST_CL_BLUR_MEDIAN &&
      self->params.radius > GST_CL_BLUR_SMALL_RADIUS)
    gst_cl_judge_fault (&self->judge,
        "radius=%u is too large for method=median, which takes up to %d",
        self->params.radius, GST_CL_BLUR_SMALL_RADIUS);
  if (gst_cl_judge_approves (&self->judge))
    self->current = self->params;
  GST_OBJECT_UNLOCK (self);

  if (!gst_cl_judge_report (&self->judge, self, _gst_cl_job_error (job)))
    return;
  GST_LOG_OBJECT (self, "method %d, radius %u, sigma %g", self->current.method,
      self->current.radius, self->current.sigma);
  gst_cl_blur_run (job, &self->weights, frame->in, frame->out, &self->current);
}

static gboolean
gst_cl_blur_stop (GstBaseTransform *trans)
{
  gst_cl_judge_clear (&GST_CL_BLUR (trans)->judge);
  gst_cl_table_clear (&GST_CL_BLUR (trans)->weights);
  return TRUE;
}

#define PARAM(field) GST_CL_FIELD (GstClBlur, params.field)

static void
gst_cl_blur_class_init (GstClBlurClass *klass)
{
  static const GEnumValue methods[] = {
    { GST_CL_BLUR_GAUSSIAN, "A mean with Gaussian weights", "gaussian" },
    { GST_CL_BLUR_BOX, "The window's mean", "box" },
    { GST_CL_BLUR_MEDIAN, "The window's median", "median" },
    { 0 },
  };

  GST_DEBUG_CATEGORY_INIT (gst_cl_blur_debug, "clblur", 0, "OpenCL blur");

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL blur", "Filter/Effect/Video",
      "Blurs with a Gaussian, a box or a median", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS),
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS));

  gst_cl_settings_install (klass, PARAM (method),
      g_param_spec_enum ("method", "Method", "What to make of each window",
          gst_cl_settings_enum ("GstClBlurMethod", methods),
          GST_CL_BLUR_GAUSSIAN, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (radius),
      g_param_spec_uint ("radius", "Radius",
          "The window's side is twice this, plus 1 (up to 2 for a median)", 1,
          GST_CL_BLUR_LARGEST_RADIUS, 2, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (sigma),
      g_param_spec_double ("sigma", "Sigma",
          "The Gaussian's, in pixels (0: half the radius)", 0, G_MAXINT, 0,
          GST_CL_PARAM_NUMBER));

  GST_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_cl_keep_format;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_blur_stop;
  GST_CL_TRANSFORM_CLASS (klass)->record = gst_cl_blur_record;
}

static void
gst_cl_blur_init (GstClBlur *self)
{
  gst_cl_settings_init (self);
}
