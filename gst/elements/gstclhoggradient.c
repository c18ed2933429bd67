/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clhoggradient
 * @title: clhoggradient
 *
 * The gradient stage of a histogram of oriented gradients: the magnitude or the
 * phase of each pixel's luma. The request pad `phase` gives the phase as well,
 * from the same pass. As after a tee, each branch then needs a queue.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! clhoggradient ! video/x-raw,format=GRAY8 \
 *     ! videoconvert ! autovideosink
 * ]|
 */

#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclgradient.h"
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (
    GstClHogGradient, gst_cl_hog_gradient, GST, CL_HOG_GRADIENT, GstClTransform)

struct _GstClHogGradient {
  GstClTransform parent;

  GstClGradientParams params;
  GstClGradient gradient;
};

G_DEFINE_TYPE (GstClHogGradient, gst_cl_hog_gradient, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (clhoggradient, "clhoggradient", GST_RANK_NONE,
    gst_cl_hog_gradient_get_type ());

static const gchar *
gst_cl_hog_gradient_get_formats (GstClTransform *trans)
{
  return GST_CL_HOG_GRADIENT (trans)->params.output == GST_CL_GRADIENT_PHASE ?
      "GRAY8" :
      "{ GRAY16_LE, GRAY8 }";
}

static void
gst_cl_hog_gradient_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClHogGradient *self = GST_CL_HOG_GRADIENT (trans);
  GstClGradientParams params;

  GST_CL_SNAPSHOT (self, params, params);
  gst_cl_gradient_run (
      job, &self->gradient, frame->in, frame->out, frame->side, &params);
}

static gboolean
gst_cl_hog_gradient_stop (GstBaseTransform *trans)
{
  gst_cl_gradient_clear (&GST_CL_HOG_GRADIENT (trans)->gradient);
  return TRUE;
}

#define PARAM(field) GST_CL_FIELD (GstClHogGradient, params.field)

static void
install_properties (GstClHogGradientClass *klass)
{
  static const GEnumValue outputs[] = {
    { GST_CL_GRADIENT_MAGNITUDE, "The gradient's length", "magnitude" },
    { GST_CL_GRADIENT_PHASE, "The gradient's direction", "phase" },
    { 0 },
  };
  static const GEnumValue phase_types[] = {
    { GST_CL_PHASE_UNSIGNED, "Degrees, from 0 to 180", "unsigned" },
    { GST_CL_PHASE_SIGNED, "256ths of a whole turn", "signed" },
    { 0 },
  };
  static const GEnumValue borders[] = {
    { GST_CL_BORDER_REPLICATE, "The nearest pixel inside", "replicate" },
    { GST_CL_BORDER_CONSTANT, "The value of border-value", "constant" },
    { GST_CL_BORDER_UNDEFINED, "None: the outer ring is 0", "undefined" },
    { 0 },
  };

  gst_cl_settings_install (klass, PARAM (output),
      g_param_spec_enum ("output", "Output", "What src carries",
          gst_cl_settings_enum ("GstClHogGradientOutput", outputs),
          GST_CL_GRADIENT_MAGNITUDE, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, PARAM (phase_type),
      g_param_spec_enum ("phase-type", "Phase type",
          "The phase's unit and range",
          gst_cl_settings_enum ("GstClHogGradientPhaseType", phase_types),
          GST_CL_PHASE_UNSIGNED, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (border),
      g_param_spec_enum ("border", "Border", "What lies outside the picture",
          gst_cl_settings_enum ("GstClHogGradientBorder", borders),
          GST_CL_BORDER_REPLICATE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, PARAM (border_value),
      g_param_spec_uint ("border-value", "Border value",
          "The luma outside a constant border", 0, 255, 0,
          GST_CL_PARAM_NUMBER));
}

static void
gst_cl_hog_gradient_class_init (GstClHogGradientClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "OpenCL gradient",
      "Filter/Effect/Video",
      "Gives the magnitude and phase of each pixel's gradient", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS),
      GST_CL_VIDEO_CAPS ("GRAY16_LE, GRAY8"));
  gst_cl_transform_class_add_side_pad (klass, "phase");
  install_properties (klass);

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_hog_gradient_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_LUMA;
  cl_class->get_formats = gst_cl_hog_gradient_get_formats;
  cl_class->record = gst_cl_hog_gradient_record;
}

static void
gst_cl_hog_gradient_init (GstClHogGradient *self)
{
  gst_cl_settings_init (self);
}
