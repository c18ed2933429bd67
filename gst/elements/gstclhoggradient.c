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

#include "gst/ops/gstclgradient.h"
#include "gstclelements.h"
#include "gstclsidepad.h"

G_DECLARE_FINAL_TYPE (
    GstClHogGradient, gst_cl_hog_gradient, GST, CL_HOG_GRADIENT, GstClTransform)

struct _GstClHogGradient {
  GstClTransform parent;

  GstClGradientParams params;
  GstClGradient gradient;
  GstPadChainFunction parent_chain;

  /* The streaming thread's, for the length of one frame. */
  GstBuffer *phase;
  GstVideoInfo phase_info;
  gboolean computed;
};

#define parent_class gst_cl_hog_gradient_parent_class
G_DEFINE_TYPE (GstClHogGradient, gst_cl_hog_gradient, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (clhoggradient, "clhoggradient", GST_RANK_NONE,
    gst_cl_hog_gradient_get_type ());

static GstStaticPadTemplate phase_template =
    GST_STATIC_PAD_TEMPLATE ("phase", GST_PAD_SRC, GST_PAD_REQUEST,
        GST_STATIC_CAPS (GST_CL_VIDEO_CAPS ("GRAY8")));

static GstPad *
get_phase_pad (gpointer self)
{
  return gst_element_get_static_pad (self, "phase");
}

static const gchar *
gst_cl_hog_gradient_get_formats (GstClTransform *trans)
{
  return GST_CL_HOG_GRADIENT (trans)->params.output == GST_CL_GRADIENT_PHASE ?
      "GRAY8" :
      "{ GRAY16_LE, GRAY8 }";
}

static void
gst_cl_hog_gradient_record (GstClTransform *trans, GstClJob *job,
    const GstClImage *in, const GstClImage *out)
{
  GstClHogGradient *self = GST_CL_HOG_GRADIENT (trans);
  GstClGradientParams params;
  GstClImage phase;

  GST_CL_SNAPSHOT (self, params, params);
  if (self->phase)
    phase = gst_cl_image_bind (
        job, self->phase, &self->phase_info, GST_CL_IMAGE_WRITE);
  gst_cl_gradient_run (
      job, &self->gradient, in, out, self->phase ? &phase : NULL, &params);
}

static GstFlowReturn
gst_cl_hog_gradient_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  GstClHogGradient *self = GST_CL_HOG_GRADIENT (trans);

  if (self->phase)
    gst_cl_transform_copy_metadata (trans, buffer, self->phase);
  self->computed = TRUE;
  return GST_FLOW_OK;
}

/* Wraps the base class's chain function, which pushes on src alone. */
static GstFlowReturn
gst_cl_hog_gradient_chain (
    GstPad *sinkpad, GstObject *parent, GstBuffer *buffer)
{
  GstClHogGradient *self = GST_CL_HOG_GRADIENT (parent);
  g_autoptr (GstPad) pad = get_phase_pad (self);
  GstFlowReturn side = GST_FLOW_NOT_LINKED;

  if (pad)
    side = gst_cl_side_pad_acquire (
        pad, GST_CL_TRANSFORM (self), &self->phase, &self->phase_info);

  self->computed = FALSE;
  GstFlowReturn ret = self->parent_chain (sinkpad, parent, buffer);
  if (self->phase && self->computed)
    side = gst_pad_push (pad, g_steal_pointer (&self->phase));
  gst_clear_buffer (&self->phase);

  /* The stream goes on while either branch wants it. A phase pad that flushes
   * alone is being released. */
  if (side <= GST_FLOW_NOT_NEGOTIATED && ret > GST_FLOW_NOT_NEGOTIATED)
    return side;
  if ((ret == GST_FLOW_NOT_LINKED || ret == GST_FLOW_EOS) &&
      (side == GST_FLOW_OK || side == GST_FLOW_EOS))
    return side;
  return ret == GST_FLOW_NOT_LINKED && side == GST_FLOW_FLUSHING ? side : ret;
}

static gboolean
gst_cl_hog_gradient_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  g_autoptr (GstPad) pad = get_phase_pad (trans);
  g_autoptr (GstEvent) kept = gst_event_ref (event);
  gboolean ok =
      GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);

  if (pad && (ok || GST_EVENT_TYPE (kept) != GST_EVENT_CAPS))
    ok |= gst_cl_side_pad_forward (pad, GST_CL_TRANSFORM (trans), kept);
  return ok;
}

static gboolean
gst_cl_hog_gradient_stop (GstBaseTransform *trans)
{
  gst_cl_gradient_clear (&GST_CL_HOG_GRADIENT (trans)->gradient);
  return TRUE;
}

static GstPad *
gst_cl_hog_gradient_request_new_pad (GstElement *element,
    GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  return gst_cl_transform_add_request_pad (
      GST_CL_TRANSFORM (element), gst_cl_side_pad_new (template));
}

#define PARAM(field) offsetof (GstClHogGradient, params.field)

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
  gst_element_class_add_static_pad_template (element_class, &phase_template);
  install_properties (klass);

  element_class->request_new_pad = gst_cl_hog_gradient_request_new_pad;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_hog_gradient_sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_hog_gradient_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_LUMA;
  cl_class->get_formats = gst_cl_hog_gradient_get_formats;
  cl_class->record = gst_cl_hog_gradient_record;
  cl_class->complete = gst_cl_hog_gradient_complete;
}

static void
gst_cl_hog_gradient_init (GstClHogGradient *self)
{
  GstPad *sinkpad = GST_BASE_TRANSFORM_SINK_PAD (self);

  self->parent_chain = GST_PAD_CHAINFUNC (sinkpad);
  gst_pad_set_chain_function (sinkpad, gst_cl_hog_gradient_chain);
}
