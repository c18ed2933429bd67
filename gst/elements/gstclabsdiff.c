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
 * gst-launch-1.0 v4l2src ! clconvert ! clabsdiff name=diff \
 *     ! videoconvert ! autovideosink \
 *     filesrc location=empty.png ! pngdec ! diff.reference
 * ]|
 */

#include "gst/cl/gstclcudacaps.h"
#include "gst/ops/gstcldifference.h"
#include "gstclelements.h"
#include "gst/base/gstclpairing.h"

#define INPUT_CAPS GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS ", GRAY16_LE")

G_DECLARE_FINAL_TYPE (
    GstClAbsDiff, gst_cl_abs_diff, GST, CL_ABS_DIFF, GstClPairing)

struct _GstClAbsDiff {
  GstClPairing parent;

  /* Under the object lock. */
  gboolean is_signed;
  gboolean deep_reference;

  /* The streaming thread's. */
  GstClPrevious previous;
};

#define parent_class gst_cl_abs_diff_parent_class
G_DEFINE_TYPE (GstClAbsDiff, gst_cl_abs_diff, GST_TYPE_CL_PAIRING);
GST_ELEMENT_REGISTER_DEFINE (
    clabsdiff, "clabsdiff", GST_RANK_NONE, gst_cl_abs_diff_get_type ());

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
  g_autoptr (GstCaps) plain = _gst_cl_caps_add_plain (caps);
  gboolean downstream = direction == GST_PAD_SINK;

  if (gst_caps_can_intersect (plain, downstream ? pictures : deep))
    return g_steal_pointer (&other);
  return gst_caps_intersect_full (
      other, downstream ? deep : pictures, GST_CAPS_INTERSECT_FIRST);
}

/* The reference's depth counts for the output's. */
static void
gst_cl_abs_diff_paired (GstClPairing *pairing)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (pairing);
  gboolean deep = pairing->reference.buffer &&
      GST_VIDEO_INFO_FORMAT (&pairing->reference.info) ==
          GST_VIDEO_FORMAT_GRAY16_LE;

  if (deep != self->deep_reference) {
    GST_OBJECT_LOCK (self);
    self->deep_reference = deep;
    GST_OBJECT_UNLOCK (self);
    gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
  }
}

static void
gst_cl_abs_diff_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (trans);
  GstClPairing *pairing = GST_CL_PAIRING (trans);
  const GstVideoInfo *info = &trans->input.video,
                     *other = &pairing->reference.info;
  gboolean is_signed;

  GST_CL_SNAPSHOT (self, is_signed, is_signed);
  if (!pairing->paired) {
    gst_cl_absdiff_run_previous (
        job, frame->in, &self->previous, frame->out, is_signed);
    return;
  }

  gst_cl_previous_reset (&self->previous);
  if (!pairing->reference.buffer) {
    gst_cl_absdiff_run (
        job, frame->in, info, NULL, NULL, frame->out, is_signed);
  } else {
    GstClImage b =
        gst_cl_pairing_bind_alike (pairing, job, GST_CL_IMAGE_READ_LUMA);

    gst_cl_absdiff_run (job, frame->in, info, &b, other, frame->out, is_signed);
  }
}

static gboolean
gst_cl_abs_diff_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_cl_previous_reset (&GST_CL_ABS_DIFF (trans)->previous);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
gst_cl_abs_diff_stop (GstBaseTransform *trans)
{
  GstClAbsDiff *self = GST_CL_ABS_DIFF (trans);

  gst_cl_previous_clear (&self->previous);
  GST_OBJECT_LOCK (self);
  self->deep_reference = FALSE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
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
  gst_cl_pairing_class_add_pad (klass, "reference", INPUT_CAPS);

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClAbsDiff, is_signed),
      g_param_spec_boolean ("signed", "Signed",
          "GRAY16_LE holds two's-complement values", FALSE,
          GST_CL_PARAM_NUMBER));

  trans_class->transform_caps = gst_cl_abs_diff_transform_caps;
  trans_class->sink_event = gst_cl_abs_diff_sink_event;
  trans_class->stop = gst_cl_abs_diff_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_LUMA;
  cl_class->get_formats = gst_cl_abs_diff_get_formats;
  cl_class->record = gst_cl_abs_diff_record;
  GST_CL_PAIRING_CLASS (klass)->paired = gst_cl_abs_diff_paired;
}

static void
gst_cl_abs_diff_init (GstClAbsDiff *self)
{
  gst_cl_settings_init (self);
}
