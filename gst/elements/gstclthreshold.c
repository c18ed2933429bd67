/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clthreshold
 * @title: clthreshold
 *
 * Compares each pixel's luma, or 16-bit grey, with a threshold or a range.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! clthreshold threshold=100 ! videoconvert \
 *     ! autovideosink
 * ]|
 */

#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclthresholding.h"
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (
    GstClThreshold, gst_cl_threshold, GST, CL_THRESHOLD, GstClTransform)

struct _GstClThreshold {
  GstClTransform parent;

  /* Under the object lock. */
  GstClThresholdParams params;

  /* The streaming thread's. */
  GstClThresholdParams current;
  GstClJudge judge;
};

G_DEFINE_TYPE (GstClThreshold, gst_cl_threshold, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clthreshold, "clthreshold", GST_RANK_NONE, gst_cl_threshold_get_type ());

static void
gst_cl_threshold_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClThreshold *self = GST_CL_THRESHOLD (trans);
  const GstClThresholdParams *params = &self->params;

  GST_OBJECT_LOCK (self);
  if (params->type == GST_CL_THRESHOLD_RANGE &&
      params->threshold > params->upper)
    gst_cl_judge_fault (&self->judge, "threshold=%u is above upper=%u",
        params->threshold, params->upper);
  if (gst_cl_judge_approves (&self->judge))
    self->current = *params;
  GST_OBJECT_UNLOCK (self);

  if (gst_cl_judge_report (&self->judge, self, _gst_cl_job_error (job)))
    gst_cl_threshold_run (job, frame->in, frame->out, &self->current);
}

static gboolean
gst_cl_threshold_stop (GstBaseTransform *trans)
{
  gst_cl_judge_clear (&GST_CL_THRESHOLD (trans)->judge);
  return TRUE;
}

#define PARAM(field) GST_CL_FIELD (GstClThreshold, params.field)

static void
gst_cl_threshold_class_init (GstClThresholdClass *klass)
{
  static const GEnumValue types[] = {
    { GST_CL_THRESHOLD_BINARY, "Above threshold", "binary" },
    { GST_CL_THRESHOLD_RANGE, "From threshold to upper, inclusive", "range" },
    { 0 },
  };

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL threshold", "Filter/Effect/Video",
      "Compares each pixel with a threshold or a range", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS ", GRAY16_LE"),
      GST_CL_VIDEO_CAPS ("GRAY8"));

  gst_cl_settings_install (klass, PARAM (type),
      g_param_spec_enum ("type", "Type", "The test",
          gst_cl_settings_enum ("GstClThresholdType", types),
          GST_CL_THRESHOLD_BINARY, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (threshold),
      g_param_spec_uint ("threshold", "Threshold",
          "The threshold, or the range's lower end", 0, G_MAXUINT16, 128,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (upper),
      g_param_spec_uint ("upper", "Upper", "The range's upper end", 0,
          G_MAXUINT16, G_MAXUINT16, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (true_value),
      g_param_spec_uint ("true-value", "True value",
          "The output where the test holds", 0, 255, 255, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (false_value),
      g_param_spec_uint ("false-value", "False value", "The output elsewhere",
          0, 255, 0, GST_CL_PARAM_NUMBER));

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_threshold_stop;
  GST_CL_TRANSFORM_CLASS (klass)->input_use = GST_CL_IMAGE_READ_LUMA;
  GST_CL_TRANSFORM_CLASS (klass)->record = gst_cl_threshold_record;
}

static void
gst_cl_threshold_init (GstClThreshold *self)
{
  gst_cl_settings_init (self);
}
