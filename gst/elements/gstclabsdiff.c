/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clabsdiff
 * @title: clabsdiff
 *
 * The absolute difference of each frame's luma from the previous frame's, or
 * from what comes in on the request pad `reference`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! clabsdiff name=diff \
 *     ! videoconvert ! autovideosink \
 *     filesrc location=empty.png ! pngdec ! diff.reference
 * ]|
 */

#include "gst/base/gstclcudacaps.h"
#include "gst/base/gstclreferencepad.h"
#include "gst/ops/gstcldifference.h"
#include "gstclelements.h"

#define INPUT_CAPS GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS ", GRAY16_LE")

G_DECLARE_FINAL_TYPE (
    GstClAbsDiff, gst_cl_abs_diff, GST, CL_ABS_DIFF, GstClTransform)

struct _GstClAbsDiff {
  GstClTransform parent;

  /* Under the object lock. */
  gboolean is_signed;
  gboolean deep_reference;

  /* The streaming thread's. @reference lasts for one frame. */
  GstClPrevious previous;
  GstClReference reference;
  gboolean paired;
};

#define parent_class gst_cl_abs_diff_parent_class
G_DEFINE_TYPE (GstClAbsDiff, gst_cl_abs_diff, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clabsdiff, "clabsdiff", GST_RANK_NONE, gst_cl_abs_diff_get_type ());

static GstStaticPadTemplate reference_template = GST_STATIC_PAD_TEMPLATE (
    "reference", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS (INPUT_CAPS));

static GstClReferencePad *
get_reference_pad (gpointer self)
{
  return (GstClReferencePad *) gst_element_get_static_pad (self, "reference");
}

static const gchar *
gst_cl_abs_diff_get_formats (GstClTransform *trans)
{
  return GST_CL_ABS_DIFF (trans)->deep_reference ? "GRAY16_LE" :
                                                   "{ GRAY8, GRAY16_LE }";
}

/* 16 bits in rule out 8 bits out. */
static GstCaps *
gst_cl_abs_diff_transform_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCaps *(*transform) (GstBaseTransform *, GstPadDirection, GstCaps *,
      GstCaps *) = GST_BASE_TRANSFORM_CLASS (parent_class)->transform_caps;
  g_autoptr (GstCaps) deep =
      gst_caps_from_string ("video/x-raw, format = GRAY16_LE");
  g_autoptr (GstCaps) pictures = gst_caps_from_string (
      "video/x-raw, format = { " GST_CL_PICTURE_FORMATS " }");
  g_autoptr (GstCaps) other = transform (trans, direction, caps, filter);
  g_autoptr (GstCaps) plain = gst_cl_caps_add_plain (caps);
  gboolean downstream = direction == GST_PAD_SINK;

  if (gst_caps_can_intersect (plain, downstream ? pictures : deep))
    return g_steal_pointer (&other);
  return gst_caps_intersect_full (
      other, downstream ? deep : pictures, GST_CAPS_INTERSECT_FIRST);
}

/* Pairs before the base class negotiates, since the reference's depth counts.
 */
static GstFlowReturn
gst_cl_abs_diff_submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (trans);
  g_autoptr (GstClReferencePad) pad = get_reference_pad (self);
  GstFlowReturn ret = GST_FLOW_OK;

  gst_clear_buffer (&self->reference.buffer);
  if (pad)
    ret = gst_cl_reference_pad_pair (
        pad, GST_CL_TRANSFORM (self), input, &self->reference);
  if (ret != GST_FLOW_OK) {
    gst_buffer_unref (input);
    return ret;
  }
  self->paired =
      self->reference.buffer || (pad && gst_pad_is_linked (GST_PAD (pad)));

  gboolean deep = self->reference.buffer &&
      GST_VIDEO_INFO_FORMAT (&self->reference.info) ==
          GST_VIDEO_FORMAT_GRAY16_LE;
  if (deep != self->deep_reference) {
    GST_OBJECT_LOCK (self);
    self->deep_reference = deep;
    GST_OBJECT_UNLOCK (self);
    gst_base_transform_reconfigure_src (trans);
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->submit_input_buffer (trans, is_discont, input);
}

static void
gst_cl_abs_diff_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (trans);
  const GstVideoInfo *info = &trans->input.video,
                     *other = &self->reference.info;
  gboolean is_signed;

  GST_CL_SNAPSHOT (self, is_signed, is_signed);
  if (!self->paired) {
    gst_cl_absdiff_run_previous (
        job, frame->in, &self->previous, frame->out, is_signed);
    return;
  }

  gst_cl_previous_reset (&self->previous);
  if (!self->reference.buffer) {
    gst_cl_absdiff_run (
        job, frame->in, info, NULL, NULL, frame->out, is_signed);
  } else if (other->width != info->width || other->height != info->height) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The reference is %dx%d, but the input is %dx%d: their sizes must be "
        "equal",
        other->width, other->height, info->width, info->height);
  } else {
    GstClImage b = gst_cl_image_bind (
        job, self->reference.buffer, other, GST_CL_IMAGE_READ_LUMA);

    gst_cl_absdiff_run (job, frame->in, info, &b, other, frame->out, is_signed);
  }
}

static gboolean
gst_cl_abs_diff_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  g_autoptr (GstClReferencePad) pad = get_reference_pad (trans);

  if (pad)
    gst_cl_reference_pad_observe (pad, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_cl_previous_reset (&GST_CL_ABS_DIFF (trans)->previous);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
gst_cl_abs_diff_src_event (GstBaseTransform *trans, GstEvent *event)
{
  g_autoptr (GstClReferencePad) pad = get_reference_pad (trans);

  if (pad && GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return gst_cl_reference_pad_seek (pad, GST_CL_TRANSFORM (trans), event);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->src_event (trans, event);
}

static gboolean
gst_cl_abs_diff_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  g_autoptr (GstClReferencePad) pad = get_reference_pad (trans);

  if (!GST_BASE_TRANSFORM_CLASS (parent_class)->query (trans, direction, query))
    return FALSE;
  if (pad && direction == GST_PAD_SRC &&
      GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    gst_cl_reference_pad_add_latency (pad, GST_CL_TRANSFORM (trans), query);
  return TRUE;
}

static GstStateChangeReturn
gst_cl_abs_diff_change_state (GstElement *element, GstStateChange transition)
{
  g_autoptr (GstClReferencePad) pad = get_reference_pad (element);

  /* The sink pad cannot be deactivated while its thread waits for a frame. */
  if (pad && transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    g_autoptr (GstEvent) flush = gst_event_new_flush_start ();

    gst_cl_reference_pad_observe (pad, flush);
  }
  return GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);
}

static gboolean
gst_cl_abs_diff_stop (GstBaseTransform *trans)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (trans);

  gst_clear_buffer (&self->reference.buffer);
  gst_cl_previous_clear (&self->previous);
  GST_OBJECT_LOCK (self);
  self->deep_reference = FALSE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static GstPad *
gst_cl_abs_diff_request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  return gst_cl_transform_add_request_pad (
      GST_CL_TRANSFORM (element), gst_cl_reference_pad_new (template));
}

static void
gst_cl_abs_diff_class_init (GstClAbsDiffClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (element_class,
      "OpenCL absolute difference", "Filter/Effect/Video",
      "Subtracts the previous frame, or a reference, from each frame",
      GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (
      klass, INPUT_CAPS, GST_CL_VIDEO_CAPS ("GRAY8, GRAY16_LE"));
  gst_element_class_add_static_pad_template (
      element_class, &reference_template);

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClAbsDiff, is_signed),
      g_param_spec_boolean ("signed", "Signed",
          "GRAY16_LE holds two's-complement values", FALSE,
          GST_CL_PARAM_NUMBER));

  element_class->change_state = gst_cl_abs_diff_change_state;
  element_class->request_new_pad = gst_cl_abs_diff_request_new_pad;
  trans_class->transform_caps = gst_cl_abs_diff_transform_caps;
  trans_class->submit_input_buffer = gst_cl_abs_diff_submit_input_buffer;
  trans_class->sink_event = gst_cl_abs_diff_sink_event;
  trans_class->src_event = gst_cl_abs_diff_src_event;
  trans_class->query = gst_cl_abs_diff_query;
  trans_class->stop = gst_cl_abs_diff_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_LUMA;
  cl_class->get_formats = gst_cl_abs_diff_get_formats;
  cl_class->record = gst_cl_abs_diff_record;
}

static void
gst_cl_abs_diff_init (GstClAbsDiff *self)
{
  gst_cl_settings_init (self);
}
