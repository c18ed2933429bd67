/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcodecs.h"

#include <libavcodec/avcodec.h>
#include <string.h>

static const struct {
  enum AVCodecID id;
  /* The caps of a bare stream, and what a header in the container changes. */
  const gchar *caps, *packaged;
} codecs[] = {
  { .id = AV_CODEC_ID_H264,
      .caps = "video/x-h264,stream-format=byte-stream",
      .packaged = "video/x-h264,stream-format=avc,alignment=au" },
  { .id = AV_CODEC_ID_HEVC,
      .caps = "video/x-h265,stream-format=byte-stream",
      .packaged = "video/x-h265,stream-format=hvc1,alignment=au" },
  { .id = AV_CODEC_ID_MPEG4,
      .caps = "video/mpeg,mpegversion=4,systemstream=false,parsed=false" },
  { .id = AV_CODEC_ID_MPEG2VIDEO,
      .caps = "video/mpeg,mpegversion=2,systemstream=false,parsed=false" },
  { .id = AV_CODEC_ID_MJPEG, .caps = "image/jpeg" },
  { .id = AV_CODEC_ID_AAC,
      .caps = "audio/mpeg,mpegversion=4,stream-format=adts",
      .packaged = "audio/mpeg,mpegversion=4,stream-format=raw" },
  { .id = AV_CODEC_ID_MP2, .caps = "audio/mpeg,mpegversion=1,layer=2" },
  { .id = AV_CODEC_ID_MP3, .caps = "audio/mpeg,mpegversion=1,layer=3" },
  { .id = AV_CODEC_ID_PCM_ALAW, .caps = "audio/x-alaw" },
  { .id = AV_CODEC_ID_PCM_MULAW, .caps = "audio/x-mulaw" },
  { .id = AV_CODEC_ID_PCM_S16LE,
      .caps = "audio/x-raw,format=S16LE,layout=interleaved" },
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
gst_cl_codec_get_caps (const AVStream *stream)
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
gst_cl_codec_follow (AVStream *stream, const AVPacket *packet)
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
gst_cl_codec_get_preamble (const AVStream *stream)
{
  const AVCodecParameters *codec = stream->codecpar;

  return codec->codec_type == AVMEDIA_TYPE_VIDEO &&
          codec->codec_id != AV_CODEC_ID_MJPEG && codec->extradata_size > 0 &&
          !has_header (codec) ?
      gst_buffer_new_memdup (codec->extradata, codec->extradata_size) :
      NULL;
}

struct _GstClRanker {
  GstCaps *caps;
  AVCodecContext *codec;
  AVCodecParserContext *parser;
  /* What is added to a picture order count, and the highest rank so far. */
  gint64 base, highest;
};

void
gst_cl_ranker_free (GstClRanker *self)
{
  av_parser_close (self->parser);
  avcodec_free_context (&self->codec);
  gst_clear_caps (&self->caps);
  g_free (self);
}

static void
open_parser (GstClRanker *self, GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  const GValue *header = gst_structure_get_value (s, "codec_data");
  GstBuffer *data = header ? gst_value_get_buffer (header) : NULL;
  gint version = 0;

  gst_structure_get_int (s, "mpegversion", &version);
  av_parser_close (self->parser);
  avcodec_free_context (&self->codec);
  gst_caps_replace (&self->caps, caps);
  self->codec = avcodec_alloc_context3 (NULL);
  self->codec->codec_id = gst_cl_caps_are (caps, "video/x-h264") ?
      AV_CODEC_ID_H264 :
      gst_cl_caps_are (caps, "video/x-h265") ? AV_CODEC_ID_HEVC :
      version == 4                           ? AV_CODEC_ID_MPEG4 :
      version > 0                            ? AV_CODEC_ID_MPEG2VIDEO :
                                               AV_CODEC_ID_NONE;
  self->parser = av_parser_init (self->codec->codec_id);
  if (self->parser)
    self->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  if (data) {
    gsize size = gst_buffer_get_size (data);

    self->codec->extradata = av_mallocz (size + AV_INPUT_BUFFER_PADDING_SIZE);
    self->codec->extradata_size =
        gst_buffer_extract (data, 0, self->codec->extradata, size);
  }
}

gboolean
gst_cl_codec_rank (
    GstClRanker **ranker, const GstClPacket *packet, gint64 *rank)
{
  GstClRanker *self = *ranker = *ranker ? *ranker : g_new0 (GstClRanker, 1);
  gsize size = gst_buffer_get_size (packet->buffer);
  guint8 *parsed;
  gint parsed_size;

  if (self->caps != packet->caps)
    open_parser (self, packet->caps);
  if (!self->parser)
    return FALSE;

  g_autofree guint8 *padded = g_malloc0 (size + AV_INPUT_BUFFER_PADDING_SIZE);
  gst_buffer_extract (packet->buffer, 0, padded, size);
  av_parser_parse2 (self->parser, self->codec, &parsed, &parsed_size, padded,
      size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);

  if (self->codec->codec_id == AV_CODEC_ID_H264 ||
      self->codec->codec_id == AV_CODEC_ID_HEVC) {
    /* The picture order count starts again at an IDR frame. */
    gint count = self->parser->output_picture_number;

    if (packet->is_key && self->base + count <= self->highest)
      self->base = self->highest + 1 - count;
    *rank = self->base + count;
  } else {
    /* In MPEG-2 and MPEG-4, a B-frame is shown just before the last other. */
    *rank =
        self->highest + (self->parser->pict_type == AV_PICTURE_TYPE_B ? -1 : 2);
  }
  self->highest = MAX (self->highest, *rank);
  return TRUE;
}
