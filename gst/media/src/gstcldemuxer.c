/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* gst-libav has elements for libavformat's demuxers, but for none of these.
 * GStreamer's tsdemux closes the holes in a file, and so hides damage. */

#include "gstcldemuxer.h"

#include "gstclcodecs.h"
#include "gstcldate.h"

#include <libavutil/display.h>
#include <math.h>
#include <string.h>

/* Naming the formats keeps out playlists, which would open other files. */
#define RECORDERS "dhav,ifv,mpeg"
#define LAST_RESORT "mov,mp4,m4a,3gp,3g2,mj2,h264,hevc"
#define FORMATS RECORDERS ",avi,matroska,flv,asf,mpegts," LAST_RESORT
/* Where timestamps start, so that those before the first are not negative. */
#define ORIGIN SECONDS (100000)
/* A container's own bytes between two packets are fewer than this and an eighth
 * of the packets'. Any more were passed over. */
#define OVERHEAD 256
/* Bytes at a file's end that may belong to no packet, whatever its bit rate. */
#define TRAILER 4096

/* Tracks that run side by side start within this many packets of each other. */
#define LATE_PACKETS 50
/* With no index, a seek lands on any picture. A key frame comes within this. */
#define LONGEST_GOP SECONDS (30)

typedef struct {
  /* NULL if the track is not read. */
  GstPad *pad;
  enum AVCodecID codec;
  GstBuffer *preamble;
  /* Where its last packet was, and the bytes of all tracks' packets by then. */
  gint64 position, delivered;
  guint64 packets;
} Track;

G_DECLARE_FINAL_TYPE (GstClDemuxer, gst_cl_demuxer, GST_CL, DEMUXER, GstElement)

struct _GstClDemuxer {
  GstElement parent;

  AVFormatContext *file;
  GstClockTime duration;
  GThread *thread;
  /* Atomic. */
  gint is_stopping;

  /* The thread's: a Track for each stream. */
  GArray *tracks;
  gboolean has_video;
  gint64 delivered;
  /* The first and the last packet: their places in the file, and their times.
   */
  gint64 first_position, last_position;
  GstClockTime first_time, last_time;
};

G_DEFINE_TYPE (GstClDemuxer, gst_cl_demuxer, GST_TYPE_ELEMENT);

static gboolean
is_of_kind (const AVStream *stream, enum AVMediaType kind)
{
  return stream->codecpar->codec_type == kind &&
      !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

static gboolean
is_format (const AVFormatContext *file, const gchar *name)
{
  return g_str_equal (file->iformat->name, name);
}

static gboolean
answer (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstFormat format;

  if (GST_QUERY_TYPE (query) != GST_QUERY_DURATION)
    return gst_pad_query_default (pad, parent, query);
  gst_query_parse_duration (query, &format, NULL);
  gst_query_set_duration (query, format, GST_CL_DEMUXER (parent)->duration);
  return format == GST_FORMAT_TIME;
}

static void
remove_pad (GstClDemuxer *self, Track *track)
{
  if (track->pad)
    gst_element_remove_pad (GST_ELEMENT (self), g_steal_pointer (&track->pad));
  gst_clear_buffer (&track->preamble);
}

static void
add_pad (GstClDemuxer *self, const AVStream *stream, Track *track)
{
  g_autoptr (GstCaps) caps = gst_cl_codec_get_caps (stream);
  g_autofree gchar *name = g_strdup_printf ("src_%d", stream->index);
  GstSegment segment;

  remove_pad (self, track);
  track->codec = stream->codecpar->codec_id;
  if (!is_of_kind (stream, AVMEDIA_TYPE_VIDEO) &&
      !is_of_kind (stream, AVMEDIA_TYPE_AUDIO))
    return;
  if (!caps)
    caps = gst_caps_new_empty_simple (is_of_kind (stream, AVMEDIA_TYPE_VIDEO) ?
            "video/x-unknown" :
            "audio/x-unknown");

  GstEvent *start = gst_event_new_stream_start (name);
  if (stream->disposition & AV_DISPOSITION_DEFAULT)
    gst_event_set_stream_flags (start, GST_STREAM_FLAG_SELECT);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.position = ORIGIN;

  track->preamble = gst_cl_codec_get_preamble (stream);
  track->pad = gst_pad_new (name, GST_PAD_SRC);
  gst_pad_use_fixed_caps (track->pad);
  gst_pad_set_query_function (track->pad, answer);
  gst_pad_set_active (track->pad, TRUE);
  gst_pad_push_event (track->pad, start);
  gst_pad_set_caps (track->pad, caps);
  gst_pad_push_event (track->pad, gst_event_new_segment (&segment));

  gst_element_add_pad (GST_ELEMENT (self), track->pad);
}

/* A track that turns up in the middle takes the place of its like. */
static void
make_way (GstClDemuxer *self, const AVStream *newcomer)
{
  for (guint i = 0; i < self->tracks->len; i++) {
    Track *track = &g_array_index (self->tracks, Track, i);

    if (track->packets > LATE_PACKETS &&
        is_of_kind (self->file->streams[i], newcomer->codecpar->codec_type))
      remove_pad (self, track);
  }
}

static void
update_pad (GstClDemuxer *self, const AVStream *stream)
{
  g_array_set_size (self->tracks, self->file->nb_streams);

  Track *track = &g_array_index (self->tracks, Track, stream->index);
  if (track->codec == stream->codecpar->codec_id)
    return;
  if (track->packets == 0)
    make_way (self, stream);
  add_pad (self, stream, track);
}

static GstClockTime
convert_time (const GstClDemuxer *self, const AVStream *stream, gint64 stamp)
{
  gint64 start =
      self->file->start_time == AV_NOPTS_VALUE ? 0 : self->file->start_time;
  gdouble seconds =
      stamp * av_q2d (stream->time_base) - (gdouble) start / AV_TIME_BASE;

  /* The repair of time takes care of a stamp that damage has put so far off. */
  if (stamp == AV_NOPTS_VALUE || seconds * GST_SECOND < -ORIGIN ||
      seconds > G_MAXINT)
    return GST_CLOCK_TIME_NONE;
  return ORIGIN +
      av_rescale_q (
          stamp - av_rescale_q (start, AV_TIME_BASE_Q, stream->time_base),
          stream->time_base, (AVRational){ 1, GST_SECOND });
}

static gboolean
follows_damage (GstClDemuxer *self, Track *track, const AVPacket *packet)
{
  gint64 delivered = self->delivered - track->delivered;
  gboolean skipped = track->position > 0 &&
      packet->pos - track->position > delivered + delivered / 8 + OVERHEAD;

  if (packet->pos >= 0) {
    track->position = packet->pos;
    track->delivered = self->delivered;
  }
  return skipped || (packet->flags & AV_PKT_FLAG_CORRUPT);
}

static GstFlowReturn
push (GstClDemuxer *self, const AVPacket *packet)
{
  const AVStream *stream = self->file->streams[packet->stream_index];
  Track *track = &g_array_index (self->tracks, Track, packet->stream_index);

  if (!track->pad || packet->size == 0)
    return GST_FLOW_OK;

  GstBuffer *buffer = gst_buffer_new_memdup (packet->data, packet->size);
  track->packets++;
  self->has_video |= is_of_kind (stream, AVMEDIA_TYPE_VIDEO);
  if (track->preamble)
    buffer = gst_buffer_append (g_steal_pointer (&track->preamble), buffer);
  buffer->pts = convert_time (self, stream, packet->pts);
  buffer->dts = convert_time (self, stream, packet->dts);
  /* With no reordering, the order of decoding is that of showing. */
  if (!GST_BUFFER_PTS_IS_VALID (buffer) && stream->codecpar->video_delay == 0)
    buffer->pts = buffer->dts;
  if (packet->duration > 0)
    buffer->duration = av_rescale_q (
        packet->duration, stream->time_base, (AVRational){ 1, GST_SECOND });
  if (!(packet->flags & AV_PKT_FLAG_KEY) &&
      is_of_kind (stream, AVMEDIA_TYPE_VIDEO))
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  if (follows_damage (self, track, packet))
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_CORRUPTED);

  if (packet->pos >= 0 && GST_BUFFER_PTS_IS_VALID (buffer)) {
    if (!self->first_time) {
      self->first_position = packet->pos;
      self->first_time = buffer->pts;
    }
    self->last_time = buffer->pts;
  }

  GstFlowReturn flow = gst_pad_push (track->pad, buffer);
  return is_of_kind (stream, AVMEDIA_TYPE_VIDEO) ? flow : GST_FLOW_OK;
}

static gboolean
end_pad (GstElement *element, GstPad *pad, gpointer unused)
{
  gst_pad_push_event (pad, gst_event_new_eos ());
  return TRUE;
}

/* A stream with no index or length shows damage at its end only by bytes that
 * give no packet. Those count if they would have held a second of it. */
static gboolean
ends_in_garbage (const GstClDemuxer *self)
{
  gdouble seconds =
      (gdouble) GST_CLOCK_DIFF (self->first_time, self->last_time) / GST_SECOND;
  gint64 rest = avio_size (self->file->pb) - self->last_position;

  return (is_format (self->file, "mpegts") || is_format (self->file, "mpeg")) &&
      rest > TRAILER &&
      rest * seconds > self->last_position - self->first_position;
}

static gpointer
read_packets (gpointer data)
{
  GstClDemuxer *self = data;
  AVPacket *packet = av_packet_alloc ();
  GstFlowReturn flow = GST_FLOW_OK;
  gint status = 0;

  /* A transport stream's list has tracks that come only later. */
  for (guint i = 0;
       i < self->file->nb_streams && !is_format (self->file, "mpegts"); i++)
    update_pad (self, self->file->streams[i]);
  while (flow == GST_FLOW_OK && !g_atomic_int_get (&self->is_stopping)) {
    gint64 before = avio_tell (self->file->pb);

    /* After an error, a demuxer looks for the next packet that is whole. */
    status = av_read_frame (self->file, packet);
    if (status == AVERROR_EOF ||
        (status < 0 && avio_tell (self->file->pb) <= before))
      break;
    if (status < 0)
      continue;
    gst_cl_codec_follow (self->file->streams[packet->stream_index], packet);
    update_pad (self, self->file->streams[packet->stream_index]);
    flow = push (self, packet);
    self->delivered += packet->size;
    self->last_position =
        (packet->pos >= 0 ? packet->pos : self->last_position) + packet->size;
    av_packet_unref (packet);
  }
  av_packet_free (&packet);

  if (flow < GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  else if (self->file->pb->error < 0)
    GST_ELEMENT_ERROR (self, RESOURCE, READ,
        ("%s", av_err2str (self->file->pb->error)), (NULL));
  else if (status < 0 && status != AVERROR_EOF)
    GST_ELEMENT_ERROR (
        self, STREAM, DEMUX, ("%s", av_err2str (status)), (NULL));
  else if (status == AVERROR_EOF && ends_in_garbage (self))
    GST_ELEMENT_ERROR (self, STREAM, DEMUX, ("Its end is damaged"), (NULL));
  else if (!self->has_video)
    GST_ELEMENT_ERROR (self, STREAM, DEMUX, ("It has no picture"), (NULL));
  gst_element_foreach_src_pad (data, end_pad, NULL);
  return NULL;
}

static GstStateChangeReturn
gst_cl_demuxer_change_state (GstElement *element, GstStateChange transition)
{
  GstClDemuxer *self = GST_CL_DEMUXER (element);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING && !self->thread)
    self->thread = g_thread_new ("demuxer", read_packets, self);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY && self->thread) {
    g_atomic_int_set (&self->is_stopping, TRUE);
    g_thread_join (g_steal_pointer (&self->thread));
  }
  return GST_ELEMENT_CLASS (gst_cl_demuxer_parent_class)
      ->change_state (element, transition);
}

static void
gst_cl_demuxer_finalize (GObject *object)
{
  GstClDemuxer *self = GST_CL_DEMUXER (object);

  for (guint i = 0; i < self->tracks->len; i++)
    gst_clear_buffer (&g_array_index (self->tracks, Track, i).preamble);
  g_array_unref (self->tracks);
  avformat_close_input (&self->file);
  G_OBJECT_CLASS (gst_cl_demuxer_parent_class)->finalize (object);
}

static void
gst_cl_demuxer_class_init (GstClDemuxerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_demuxer_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_demuxer_change_state;
  av_log_set_level (AV_LOG_QUIET);
}

static void
gst_cl_demuxer_init (GstClDemuxer *self)
{
  self->tracks = g_array_new (FALSE, TRUE, sizeof (Track));
}

/* GStreamer knows more codecs, so it keeps the files that have another. */
static gboolean
suits (const AVFormatContext *file, gboolean last_resort)
{
  gboolean is_better =
      strstr (RECORDERS ",mpegts", file->iformat->name) != NULL;
  gboolean has_video = FALSE;

  for (guint i = 0; i < file->nb_streams; i++) {
    const AVStream *stream = file->streams[i];
    enum AVCodecID codec = stream->codecpar->codec_id;
    g_autoptr (GstCaps) caps = gst_cl_codec_get_caps (stream);

    if (is_of_kind (stream, AVMEDIA_TYPE_VIDEO)) {
      if (!caps ||
          !(last_resort || is_better || codec == AV_CODEC_ID_H264 ||
              codec == AV_CODEC_ID_HEVC))
        return FALSE;
      has_video = TRUE;
    } else if (is_of_kind (stream, AVMEDIA_TYPE_AUDIO) && !caps &&
        !last_resort && stream->codecpar->sample_rate > 0 &&
        !is_format (file, "dhav")) {
      return FALSE;
    }
  }
  return has_video;
}

static const gchar *
get_metadata (const AVDictionary *metadata, const gchar *key)
{
  const AVDictionaryEntry *entry = av_dict_get (metadata, key, NULL, 0);

  return entry ? entry->value : NULL;
}

static const gchar *
find_orientation (const AVStream *stream)
{
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData *side =
      av_packet_side_data_get (stream->codecpar->coded_side_data,
          stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const gint32 *matrix = side ? (const gint32 *) side->data : NULL;
#else
  const gint32 *matrix = (const gint32 *) av_stream_get_side_data (
      stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
  /* By quarter turns clockwise, without and with a mirror. */
  static const gchar *const tags[2][4] = {
    { NULL, "rotate-90", "rotate-180", "rotate-270" },
    { "flip-rotate-180", "flip-rotate-270", "flip-rotate-0", "flip-rotate-90" },
  };

  if (!matrix)
    return NULL;

  gdouble degrees = -av_display_rotation_get (matrix);
  if (isnan (degrees))
    return NULL;
  return g_intern_static_string (tags[(gint64) matrix[0] * matrix[4] <
      (gint64) matrix[1] * matrix[3]][lround (degrees / 90) & 3]);
}

static void
read_metadata (const AVFormatContext *file, GstClFacts *facts)
{
  /* Apple's has a zone, and stays as it is when a film is exported. */
  const gchar *apples =
      get_metadata (file->metadata, "com.apple.quicktime.creationdate");
  const gchar *timecode = get_metadata (file->metadata, "timecode");

  for (guint i = file->nb_streams; i-- > 0;) {
    const AVStream *stream = file->streams[i];

    if (!timecode)
      timecode = get_metadata (stream->metadata, "timecode");
    if (is_of_kind (stream, AVMEDIA_TYPE_VIDEO))
      facts->orientation = find_orientation (stream);
  }
  facts->has_metadata = TRUE;
  facts->date = gst_cl_date_from_container (
      apples ? apples : get_metadata (file->metadata, "creation_time"),
      apples ? NULL : timecode);
  facts->clip_date = gst_cl_date_from_comment (get_metadata (file->metadata,
      is_format (file, "matroska,webm") ? "comments" : "comment"));
}

static void
seek (GstClDemuxer *self, GstClockTimeDiff time, GstClockTimeDiff origin)
{
  gboolean has_index =
      is_format (self->file, "matroska,webm") || is_format (self->file, "avi");

  time = MIN (time, (GstClockTimeDiff) self->duration) -
      (has_index ? 0 : LONGEST_GOP);
  if (time > 0)
    av_seek_frame (
        self->file, -1, (time + origin) / GST_USECOND, AVSEEK_FLAG_BACKWARD);
}

GstElement *
gst_cl_demuxer_new (const gchar *path, gboolean last_resort,
    GstClockTimeDiff from, GstClFacts *facts)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (g_object_new (gst_cl_demuxer_get_type (), NULL));
  GstClDemuxer *self = GST_CL_DEMUXER (element);
  g_autofree gchar *url = g_strconcat ("file:", path, NULL);
  AVDictionary *options = NULL;

  av_dict_set (&options, "format_whitelist", FORMATS, 0);
  /* An AVI is then read by its index, which keeps its times right past damage.
   */
  av_dict_set (&options, "fflags", "+sortdts", 0);
  gint status = avformat_open_input (&self->file, url, NULL, &options);
  av_dict_free (&options);
  if (status < 0)
    return NULL;
  read_metadata (self->file, facts);
  if ((!last_resort && strstr (LAST_RESORT, self->file->iformat->name)) ||
      avformat_find_stream_info (self->file, NULL) < 0)
    return NULL;
  facts->origin = (gint64) GST_USECOND *
      CLAMP (self->file->start_time, 0, (gint64) G_MAXINT * AV_TIME_BASE);
  if (!suits (self->file, last_resort))
    return NULL;

  /* Our own parsers follow, and libavformat's would stay with the first codec.
   */
  if (is_format (self->file, "mpegts"))
    self->file->flags |= AVFMT_FLAG_NOPARSE;

  self->duration = self->file->duration > 0 ?
      (GstClockTime) self->file->duration * GST_USECOND :
      GST_CLOCK_TIME_NONE;
  facts->states_length =
      self->file->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
  seek (self, from, facts->origin);
  return g_steal_pointer (&element);
}
