/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclpairing.h"

#define parent_class gst_cl_pairing_parent_class
G_DEFINE_ABSTRACT_TYPE (GstClPairing, gst_cl_pairing, GST_TYPE_CL_TRANSFORM);

#define GET_CLASS(object) GST_CL_PAIRING_CLASS (G_OBJECT_GET_CLASS (object))

static GstClReferencePad *
get_pad (gpointer self)
{
  return (GstClReferencePad *) gst_element_get_static_pad (
      self, GET_CLASS (self)->pad_name);
}

static GstFlowReturn
gst_cl_pairing_submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  GstClPairing *self = GST_CL_PAIRING (trans);
  GstClPairingClass *klass = GET_CLASS (self);
  g_autoptr (GstClReferencePad) pad = get_pad (self);
  GstFlowReturn ret = GST_FLOW_OK;

  gst_clear_buffer (&self->reference.buffer);
  if (pad)
    ret = gst_cl_reference_pad_pair (
        pad, GST_CL_TRANSFORM (self), input, &self->reference);
  if (ret == GST_FLOW_EOS && !klass->allows_empty) {
    GST_ELEMENT_ERROR (trans, STREAM, FAILED,
        ("The %s ended without a frame", klass->pad_name), (NULL));
    ret = GST_FLOW_ERROR;
  }
  if (ret != GST_FLOW_OK && ret != GST_FLOW_EOS) {
    gst_buffer_unref (input);
    return ret;
  }

  self->has_pad = pad != NULL;
  self->paired =
      self->reference.buffer || (pad && gst_pad_is_linked (GST_PAD (pad)));
  if (klass->paired)
    klass->paired (self);
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->submit_input_buffer (trans, is_discont, input);
}

GstClImage
gst_cl_pairing_bind_alike (GstClPairing *self, GstClJob *job, GstClImageUse use)
{
  const GstVideoInfo *info = &GST_CL_TRANSFORM (self)->input.video,
                     *other = &self->reference.info;

  if (other->width != info->width || other->height != info->height)
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The reference is %dx%d, but the input is %dx%d: their sizes must be "
        "equal",
        other->width, other->height, info->width, info->height);
  return gst_cl_image_bind (job, self->reference.buffer, other, use);
}

static gboolean
gst_cl_pairing_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  g_autoptr (GstClReferencePad) pad = get_pad (trans);

  if (pad)
    gst_cl_reference_pad_observe (pad, event);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
gst_cl_pairing_src_event (GstBaseTransform *trans, GstEvent *event)
{
  g_autoptr (GstClReferencePad) pad = get_pad (trans);

  if (pad && GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return gst_cl_reference_pad_seek (pad, GST_CL_TRANSFORM (trans), event);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->src_event (trans, event);
}

static gboolean
gst_cl_pairing_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  g_autoptr (GstClReferencePad) pad = get_pad (trans);

  if (!GST_BASE_TRANSFORM_CLASS (parent_class)->query (trans, direction, query))
    return FALSE;
  if (pad && direction == GST_PAD_SRC &&
      GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    gst_cl_reference_pad_add_latency (pad, GST_CL_TRANSFORM (trans), query);
  return TRUE;
}

static GstStateChangeReturn
gst_cl_pairing_change_state (GstElement *element, GstStateChange transition)
{
  g_autoptr (GstClReferencePad) pad = get_pad (element);
  gboolean stops = transition == GST_STATE_CHANGE_PAUSED_TO_READY;

  /* The sink pad cannot be deactivated while its thread waits for a frame. */
  if (pad && stops) {
    g_autoptr (GstEvent) flush = gst_event_new_flush_start ();

    gst_cl_reference_pad_observe (pad, flush);
  }

  GstStateChangeReturn ret =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);
  if (stops)
    gst_clear_buffer (&GST_CL_PAIRING (element)->reference.buffer);
  return ret;
}

static GstPad *
gst_cl_pairing_request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  return gst_cl_transform_add_request_pad (
      GST_CL_TRANSFORM (element), gst_cl_reference_pad_new (template));
}

void
gst_cl_pairing_class_add_pad (
    gpointer klass, const gchar *name, const gchar *caps)
{
  g_autoptr (GstCaps) parsed = gst_caps_from_string (caps);

  GST_MINI_OBJECT_FLAG_SET (parsed, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new (name, GST_PAD_SINK, GST_PAD_REQUEST, parsed));
  GST_CL_PAIRING_CLASS (klass)->pad_name = name;
}

static void
gst_cl_pairing_class_init (GstClPairingClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  element_class->change_state = gst_cl_pairing_change_state;
  element_class->request_new_pad = gst_cl_pairing_request_new_pad;
  trans_class->submit_input_buffer = gst_cl_pairing_submit_input_buffer;
  trans_class->sink_event = gst_cl_pairing_sink_event;
  trans_class->src_event = gst_cl_pairing_src_event;
  trans_class->query = gst_cl_pairing_query;

  gst_type_mark_as_plugin_api (GST_TYPE_CL_PAIRING, 0);
}

static void
gst_cl_pairing_init (GstClPairing *self)
{
}
