/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An H.264 decoder that outranks the real ones, as a board's or a GPU's does,
 * and cannot do the job. $CLVISION_FAULT says how it fails:
 *
 *   open    It cannot be opened.
 *   format  It refuses the stream once it is told its format.
 *   silent  It takes every packet, and gives no frame and no error.
 *   tiled   It gives only a tiled format, which no other element knows. */

#include <gst/video/video.h>

#ifndef PACKAGE
#define PACKAGE "gst-clvision"
#endif

#define TILED_FORMAT "NV12_128C8"

G_DECLARE_FINAL_TYPE (
    FaultyDecoder, faulty_decoder, FAULTY, DECODER, GstVideoDecoder)

struct _FaultyDecoder {
  GstVideoDecoder parent;
};

G_DEFINE_TYPE (FaultyDecoder, faulty_decoder, GST_TYPE_VIDEO_DECODER)

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
        GST_STATIC_CAPS ("video/x-h264, alignment=au"));

/* The registry keeps this, so it cannot depend on the fault. */
static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
        GST_STATIC_CAPS ("video/x-raw, format={ NV12, " TILED_FORMAT " }"));

static gboolean
has_fault (const gchar *name)
{
  return g_strcmp0 (g_getenv ("CLVISION_FAULT"), name) == 0;
}

static gboolean
faulty_decoder_open (GstVideoDecoder *decoder)
{
  if (!has_fault ("open"))
    return TRUE;

  GST_ELEMENT_ERROR (
      decoder, RESOURCE, BUSY, ("Every engine is taken."), (NULL));
  return FALSE;
}

static gboolean
faulty_decoder_set_format (GstVideoDecoder *decoder, GstVideoCodecState *input)
{
  if (has_fault ("format")) {
    GST_ELEMENT_ERROR (
        decoder, STREAM, FORMAT, ("The picture is too wide."), (NULL));
    return FALSE;
  }

  GstVideoCodecState *output = gst_video_decoder_set_output_state (decoder,
      GST_VIDEO_FORMAT_NV12, input->info.width, input->info.height, input);

  if (has_fault ("tiled")) {
    output->caps = gst_video_info_to_caps (&output->info);
    gst_caps_set_simple (
        output->caps, "format", G_TYPE_STRING, TILED_FORMAT, NULL);
  }
  gst_video_codec_state_unref (output);
  return TRUE;
}

static GstFlowReturn
faulty_decoder_handle_frame (
    GstVideoDecoder *decoder, GstVideoCodecFrame *frame)
{
  gst_video_decoder_release_frame (decoder, frame);
  if (has_fault ("tiled") && !gst_video_decoder_negotiate (decoder))
    return GST_FLOW_NOT_NEGOTIATED;
  return GST_FLOW_OK;
}

static void
faulty_decoder_class_init (FaultyDecoderClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstVideoDecoderClass *decoder_class = GST_VIDEO_DECODER_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Faulty H.264 decoder",
      "Codec/Decoder/Video/Hardware", "Fails to order", "gst-clvision");
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);
  decoder_class->open = faulty_decoder_open;
  decoder_class->set_format = faulty_decoder_set_format;
  decoder_class->handle_frame = faulty_decoder_handle_frame;
}

static void
faulty_decoder_init (FaultyDecoder *self G_GNUC_UNUSED)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (plugin, "faultyh264dec", GST_RANK_PRIMARY + 10,
      faulty_decoder_get_type ());
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, faulty,
    "A decoder that fails, for tests", plugin_init, "1", "LGPL", PACKAGE,
    "gst-clvision")
