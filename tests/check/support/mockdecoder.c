/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mockdecoder.h"

/* Pixels each way, as in MOCK_CAPS. */
#define SIZE 16

MockScript mock_scripts[MOCK_DECODERS];

typedef struct {
  GstVideoDecoder parent;
  GQueue held;
  gboolean awaits_key;
} MockDecoder;

typedef struct {
  GstVideoDecoderClass parent;
  guint number;
} MockDecoderClass;

static guint
get_number (GstVideoDecoder *decoder)
{
  return ((MockDecoderClass *) G_OBJECT_GET_CLASS (decoder))->number;
}

static const MockScript *
get_script (GstVideoDecoder *decoder)
{
  return &mock_scripts[get_number (decoder)];
}

static gboolean
open_session (GstVideoDecoder *decoder)
{
  if (get_script (decoder)->fault != MOCK_FAILS_TO_OPEN)
    return TRUE;
  GST_ELEMENT_ERROR (decoder, LIBRARY, INIT, ("No session is left"), (NULL));
  return FALSE;
}

static gboolean
stop (GstVideoDecoder *decoder)
{
  g_queue_clear_full (&((MockDecoder *) decoder)->held,
      (GDestroyNotify) gst_video_codec_frame_unref);
  return TRUE;
}

static gboolean
set_format (GstVideoDecoder *decoder, GstVideoCodecState *input)
{
  if (get_script (decoder)->fault == MOCK_REFUSES_FORMAT) {
    GST_ELEMENT_ERROR (decoder, STREAM, FORMAT, ("No such profile"), (NULL));
    return FALSE;
  }

  GstVideoCodecState *output = gst_video_decoder_set_output_state (
      decoder, GST_VIDEO_FORMAT_GRAY8, SIZE, SIZE, input);
  if (get_script (decoder)->fault == MOCK_GIVES_ODD_FRAMES) {
    output->caps = gst_video_info_to_caps (&output->info);
    gst_caps_set_features_simple (
        output->caps, gst_caps_features_from_string ("memory:Mock"));
  }
  gst_video_codec_state_unref (output);
  return TRUE;
}

/* Lets out all frames but the last @kept. */
static GstFlowReturn
let_out (GstVideoDecoder *decoder, guint kept)
{
  GQueue *held = &((MockDecoder *) decoder)->held;
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK && held->length > kept) {
    if (!gst_pad_has_current_caps (decoder->srcpad) &&
        !gst_video_decoder_negotiate (decoder))
      return GST_FLOW_NOT_NEGOTIATED;

    GstVideoCodecFrame *frame = g_queue_pop_head (held);
    frame->output_buffer = gst_buffer_new_and_alloc (SIZE * SIZE);
    gst_buffer_memset (
        frame->output_buffer, 0, get_number (decoder), SIZE * SIZE);
    flow = gst_video_decoder_finish_frame (decoder, frame);
  }
  return flow;
}

static GstFlowReturn
handle_frame (GstVideoDecoder *decoder, GstVideoCodecFrame *frame)
{
  MockDecoder *self = (MockDecoder *) decoder;
  const MockScript *script = get_script (decoder);
  guint8 is_damaged;

  gst_buffer_extract (frame->input_buffer, 0, &is_damaged, sizeof is_damaged);
  self->awaits_key = is_damaged ||
      (self->awaits_key && !GST_VIDEO_CODEC_FRAME_IS_SYNC_POINT (frame));
  if (!self->awaits_key && script->fault != MOCK_GIVES_NOTHING) {
    g_queue_push_tail (&self->held, frame);
    return let_out (decoder, script->delay);
  }
  gst_video_decoder_release_frame (decoder, frame);
  if (!self->awaits_key || !script->is_strict)
    return GST_FLOW_OK;
  GST_ELEMENT_ERROR (decoder, STREAM, DECODE, ("A bad packet"), (NULL));
  return GST_FLOW_ERROR;
}

static GstFlowReturn
finish (GstVideoDecoder *decoder)
{
  return let_out (decoder, 0);
}

static gboolean
transform_meta (
    GstVideoDecoder *decoder, GstVideoCodecFrame *frame, GstMeta *meta)
{
  return !get_script (decoder)->drops_metas;
}

static void
init_class (gpointer klass, gpointer number)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE (
      "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-mock"));
  static GstStaticPadTemplate src =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
          GST_STATIC_CAPS ("video/x-raw; video/x-raw(memory:Mock)"));
  GstVideoDecoderClass *decoder_class = klass;

  gst_element_class_set_static_metadata (klass, "Mock decoder",
      "Codec/Decoder/Video", "Follows a script", "The tests");
  gst_element_class_add_static_pad_template (klass, &sink);
  gst_element_class_add_static_pad_template (klass, &src);
  ((MockDecoderClass *) klass)->number = GPOINTER_TO_UINT (number);
  decoder_class->open = open_session;
  decoder_class->stop = decoder_class->flush = stop;
  decoder_class->set_format = set_format;
  decoder_class->handle_frame = handle_frame;
  decoder_class->finish = decoder_class->drain = finish;
  decoder_class->transform_meta = transform_meta;
}

void
mock_decoders_set_up (void)
{
  for (guint i = 0; i < MOCK_DECODERS; i++) {
    g_autofree gchar *name = g_strdup_printf ("mockdec%u", i);
    GTypeInfo info = { .class_size = sizeof (MockDecoderClass),
      .class_init = init_class,
      .class_data = GUINT_TO_POINTER (i),
      .instance_size = sizeof (MockDecoder) };

    mock_scripts[i] = (MockScript){ .fault = MOCK_WORKS };
    if (!g_type_from_name (name))
      gst_element_register (NULL, name, GST_RANK_PRIMARY - i,
          g_type_register_static (GST_TYPE_VIDEO_DECODER, name, &info, 0));
  }
}

GstBuffer *
mock_packet_new (gboolean is_key, gboolean is_damaged)
{
  GstBuffer *packet = gst_buffer_new_memdup (&(guint8){ is_damaged }, 1);

  if (!is_key)
    GST_BUFFER_FLAG_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT);
  return packet;
}
