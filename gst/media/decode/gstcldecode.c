/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cldecode
 * @title: cldecode
 *
 * Decodes parsed video packets with the best decoder that works, and starts
 * afresh after damage. It posts the element message `lost` for each stretch
 * that gives no frames.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m clsrc uri=in.mp4 ! cldecode skim=true ! clmotion ! fakesink
 * ]|
 *
 * Since: 0.4
 */

#include "gst/base/gstclsettings.h"
#include "gstclparallel.h"
#include "gstclskimmer.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* More than any GPU has engines. */
#define MOST_DECODERS 64

G_DECLARE_FINAL_TYPE (GstClDecode, gst_cl_decode, GST, CL_DECODE, GstBin)

struct _GstClDecode {
  GstBin parent;

  /* Under the object lock. */
  gboolean skim;
  guint decoders;
  gdouble max_rate;

  /* The streaming thread's. */
  GstClDecoder decoder;
  /* One of these may stand before the decoder. */
  GstClSkimmer *skimmer;
  GstClParallel *parallel;
  /* The packets and events since the last key frame, until a packet is within
   * the segment. Earlier GOPs need no decoding. */
  GQueue lead_in;
  gboolean has_begun;
};

#define parent_class gst_cl_decode_parent_class
G_DEFINE_TYPE (GstClDecode, gst_cl_decode, GST_TYPE_BIN);
GST_ELEMENT_REGISTER_DEFINE (
    cldecode, "cldecode", GST_RANK_NONE, gst_cl_decode_get_type ());

/* Takes a packet or an event. */
static GstFlowReturn
pass_on (GstClDecode *self, gpointer item)
{
  if (self->skimmer)
    return gst_cl_skimmer_push (self->skimmer, item);
  if (self->parallel)
    return gst_cl_parallel_push (self->parallel, item);
  return gst_cl_decoder_push (&self->decoder, item);
}

static void
end_lead_in (GstClDecode *self, gboolean decodes)
{
  while (self->lead_in.head) {
    gpointer item = g_queue_pop_head (&self->lead_in);

    if (decodes || GST_IS_EVENT (item))
      pass_on (self, item);
    else
      gst_buffer_unref (item);
  }
}

/* Whether an http stream is a camera's is known only by its first packet. */
static void
begin (GstClDecode *self)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE, skim;
  guint decoders;

  if (gst_pad_peer_query (self->decoder.sink, query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  GST_CL_SNAPSHOT (self, skim, skim);
  GST_CL_SNAPSHOT (self, decoders, decoders);
  self->decoder.outlet.is_live = is_live;
  self->decoder.choice.has_one_thread = decoders > 0;
  self->has_begun = TRUE;
  end_lead_in (self, TRUE);
  if (skim && self->decoder.caps && self->decoder.outlet.segment.rate > 0)
    self->skimmer = gst_cl_skimmer_new (&self->decoder);
  if (!self->skimmer && !is_live)
    self->parallel = gst_cl_parallel_new (&self->decoder, decoders);
}

static GstFlowReturn
take_packet (GstPad *pad, GstObject *parent, GstBuffer *packet)
{
  GstClDecode *self = GST_CL_DECODE (parent);
  const GstSegment *segment = &self->decoder.outlet.segment;

  if (!self->has_begun && packet->pts <= segment->start &&
      !GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT))
    end_lead_in (self, FALSE);
  if (!self->has_begun && packet->pts < segment->start && segment->rate > 0) {
    g_queue_push_tail (&self->lead_in, packet);
    return GST_FLOW_OK;
  }
  if (!self->has_begun)
    begin (self);
  if (!GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT))
    gst_cl_spares_expire ();
  return pass_on (self, packet);
}

static void
reset (GstClDecode *self)
{
  g_queue_clear_full (&self->lead_in, (GDestroyNotify) gst_mini_object_unref);
  g_clear_pointer (&self->skimmer, gst_cl_skimmer_free);
  g_clear_pointer (&self->parallel, gst_cl_parallel_free);
  gst_cl_decoder_reset (&self->decoder);
  self->has_begun = FALSE;
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstClDecode *self = GST_CL_DECODE (parent);
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_STOP)
    reset (self);
  if (type == GST_EVENT_FLUSH_STOP || !GST_EVENT_IS_SERIALIZED (event))
    return gst_pad_push_event (self->decoder.outlet.pad, event);

  if (type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT)
    end_lead_in (self, FALSE);
  if (self->lead_in.head)
    g_queue_push_tail (&self->lead_in, event);
  else
    pass_on (self, event);
  return TRUE;
}

/* The two pads' caps and memory have nothing to do with each other. */
static gboolean
answer (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClDecode *self = GST_CL_DECODE (parent);

  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION)
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN && self->parallel)
    gst_cl_parallel_finish (self->parallel);
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN && !self->skimmer)
    gst_cl_decoder_drain (&self->decoder);
  return gst_pad_query_default (pad, parent, query);
}

/* Our elements take frames in a GPU's memory only from a decoder that says that
 * it has such frames, and on which GPU. */
static gboolean
answer_downstream (GstPad *pad, GstObject *parent, GstQuery *query)
{
  gboolean is_for_decoder =
      query->type == GST_QUERY_CAPS || query->type == GST_QUERY_CONTEXT;

  return (is_for_decoder &&
             gst_cl_decoder_query (&GST_CL_DECODE (parent)->decoder, query)) ||
      gst_pad_query_default (pad, parent, query);
}

/* A decoder's failure is not the element's: another one is opened. */
static void
gst_cl_decode_handle_message (GstBin *bin, GstMessage *message)
{
  if (gst_cl_skimmer_take_message (bin, message))
    return;
  if (message->type == GST_MESSAGE_ERROR ||
      message->type == GST_MESSAGE_WARNING)
    gst_cl_instance_take_message (bin, message);
  else
    GST_BIN_CLASS (parent_class)->handle_message (bin, message);
}

static GstStateChangeReturn
gst_cl_decode_change_state (GstElement *element, GstStateChange transition)
{
  GstClDecode *self = GST_CL_DECODE (element);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    gst_cl_spares_hold ();
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    gst_cl_spares_release ();
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    reset (self);
    gst_clear_caps (&self->decoder.caps);
    g_clear_pointer (&self->decoder.told, g_slist_free);
    self->decoder.turn = GST_VIDEO_ORIENTATION_IDENTITY;
  }
  return result;
}

static void
gst_cl_decode_class_init (GstClDecodeClass *klass)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE (
      "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Video decoder bin",
      "Generic/Bin/Decoder/Video",
      "Decodes video packets with the best decoder that works, past damage",
      GST_CL_AUTHOR);
  gst_element_class_add_static_pad_template (element_class, &sink);
  gst_element_class_add_static_pad_template (element_class, &src);
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDecode, skim),
      g_param_spec_boolean ("skim", "Skim",
          "Decode only key frames while nothing stirs in the clmotion "
          "downstream",
          FALSE, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDecode, decoders),
      g_param_spec_uint ("decoders", "Decoders",
          "How many GOPs of a recording are decoded at once (0: as many as "
          "pay)",
          0, MOST_DECODERS, 0, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDecode, max_rate),
      g_param_spec_double ("max-rate", "Maximum rate",
          "The most frames to give each second (0: all)", 0, G_MAXINT, 0,
          GST_CL_PARAM_LIVE));
  element_class->change_state = gst_cl_decode_change_state;
  GST_BIN_CLASS (klass)->handle_message = gst_cl_decode_handle_message;
}

static GstPad *
add_pad (GstElement *element, const gchar *name)
{
  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (element, name), name);

  gst_element_add_pad (element, pad);
  return pad;
}

static void
gst_cl_decode_init (GstClDecode *self)
{
  GstPad *sink = add_pad (GST_ELEMENT (self), "sink");

  gst_pad_set_chain_function (sink, take_packet);
  gst_pad_set_event_function (sink, take_event);
  gst_pad_set_query_function (sink, answer);
  self->decoder = (GstClDecoder){ .bin = GST_BIN (self),
    .sink = sink,
    .outlet.max_rate = &self->max_rate,
    .outlet.pad = add_pad (GST_ELEMENT (self), "src") };
  gst_pad_set_query_function (self->decoder.outlet.pad, answer_downstream);
  gst_cl_decoder_reset (&self->decoder);
}
