/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcodecs.h"

#include <string.h>

static const struct {
  enum AVCodecID id;
  /* The caps of a bare stream, and what a header in the container changes. */
  const gchar *caps, *packaged;
} codecs[] = {
  { AV_CODEC_ID_H264, "video/x-h264,stream-format=byte-stream",
      "video/x-h264,stream-format=avc,alignment=au" },
  { AV_CODEC_ID_HEVC, "video/x-h265,stream-format=byte-stream",
      "video/x-h265,stream-format=hvc1,alignment=au" },
  { AV_CODEC_ID_MPEG4,
      "video/mpeg,mpegversion=4,systemstream=false,parsed=false" },
  { AV_CODEC_ID_MPEG2VIDEO,
      "video/mpeg,mpegversion=2,systemstream=false,parsed=false" },
  { AV_CODEC_ID_MJPEG, "image/jpeg" },
  { AV_CODEC_ID_AAC, "audio/mpeg,mpegversion=4,stream-format=adts",
      "audio/mpeg,mpegversion=4,stream-format=raw" },
  { AV_CODEC_ID_MP2, "audio/mpeg,mpegversion=1,layer=2" },
  { AV_CODEC_ID_MP3, "audio/mpeg,mpegversion=1,layer=3" },
  { AV_CODEC_ID_PCM_ALAW, "audio/x-alaw" },
  { AV_CODEC_ID_PCM_MULAW, "audio/x-mulaw" },
  { AV_CODEC_ID_PCM_S16LE, "audio/x-raw,format=S16LE,layout=interleaved" },
};

/* Video's is either a record of version 1, or units with their start codes. */
static gboolean
has_header (const AVCodecParameters *codec)
{
  return codec->extradata_size > 0 &&
      (codec->codec_type == AVMEDIA_TYPE_AUDIO || codec->extradata[0] == 1);
}

static GstCaps *
describe (const AVStream *stream, const gchar *bare, const gchar *packaged)
{
  const AVCodecParameters *codec = stream->codecpar;
  gboolean is_packaged = packaged && has_header (codec);
  GstCaps *caps = gst_caps_from_string (is_packaged ? packaged : bare);
  AVRational rate = stream->avg_frame_rate,
             aspect = stream->sample_aspect_ratio;

  if (is_packaged) {
    g_autoptr (GstBuffer) header =
        gst_buffer_new_memdup (codec->extradata, codec->extradata_size);

    gst_caps_set_simple (caps, "codec_data", GST_TYPE_BUFFER, header, NULL);
  }
  if (codec->codec_type == AVMEDIA_TYPE_AUDIO)
    gst_caps_set_simple (caps, "rate", G_TYPE_INT, codec->sample_rate,
        "channels", G_TYPE_INT, codec->ch_layout.nb_channels, NULL);
  if (rate.num > 0 && rate.den > 0)
    gst_caps_set_simple (
        caps, "framerate", GST_TYPE_FRACTION, rate.num, rate.den, NULL);
  if (aspect.num > 0 && aspect.den > 0)
    gst_caps_set_simple (caps, "pixel-aspect-ratio", GST_TYPE_FRACTION,
        aspect.num, aspect.den, NULL);
  return caps;
}

GstCaps *
tool_codec_get_caps (const AVStream *stream)
{
  const AVCodecParameters *codec = stream->codecpar;

  if (codec->codec_type == AVMEDIA_TYPE_AUDIO &&
      (codec->sample_rate <= 0 || codec->ch_layout.nb_channels <= 0))
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (codecs); i++) {
    if (codecs[i].id == codec->codec_id)
      return describe (stream, codecs[i].caps, codecs[i].packaged);
  }
  return NULL;
}

void
tool_codec_follow (AVStream *stream, const AVPacket *packet)
{
  /* How a picture starts: a delimiter, parameter sets or a sequence header. */
  static const struct {
    enum AVCodecID id;
    gint size;
    const gchar *bytes;
  } starts[] = {
    { AV_CODEC_ID_H264, 5, "\0\0\0\1\x09" },
    { AV_CODEC_ID_H264, 5, "\0\0\0\1\x67" },
    { AV_CODEC_ID_HEVC, 6, "\0\0\0\1\x46\1" },
    { AV_CODEC_ID_HEVC, 6, "\0\0\0\1\x40\1" },
    { AV_CODEC_ID_MPEG2VIDEO, 4, "\0\0\1\xb3" },
  };
  AVCodecParameters *codec = stream->codecpar;

  if (codec->codec_type != AVMEDIA_TYPE_VIDEO || has_header (codec) ||
      codec->codec_id == AV_CODEC_ID_MPEG4)
    return;
  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    if (starts[i].id != codec->codec_id && packet->size > starts[i].size &&
        memcmp (packet->data, starts[i].bytes, starts[i].size) == 0) {
      codec->codec_id = starts[i].id;
      codec->extradata_size = 0;
    }
  }
}

GstBuffer *
tool_codec_get_preamble (const AVStream *stream)
{
  const AVCodecParameters *codec = stream->codecpar;

  return codec->codec_type == AVMEDIA_TYPE_VIDEO &&
          codec->codec_id != AV_CODEC_ID_MJPEG && codec->extradata_size > 0 &&
          !has_header (codec) ?
      gst_buffer_new_memdup (codec->extradata, codec->extradata_size) :
      NULL;
}
