/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltracks.h"

#include "gstcldate.h"
#include "record/gstclclip.h"

#define SINK "fakesink name=end sync=false async=false enable-last-sample=false"
/* Packets in a row that a parser may keep while it waits for a frame's end. */
#define MAX_KEPT 4

/* One pad, and the elements behind it. */
typedef struct {
  GstClTracks *tracks;
  GstPad *pad;
  GstElement *bin;
  GstClMedium medium;
  /* Higher for a track that the file marks as its default. */
  gint rank;

  /* Under the lock. */
  gboolean has_packets, has_ended, is_held;
  gulong hold;
  /* The streaming thread's. */
  guint kept;
  GstClockTimeDiff first_kept;
  gboolean has_flushed;
} Branch;

struct _GstClTracks {
  GstElement *pipeline;
  GstClFeed *feed;
  const GstClRequest *request;

  GMutex lock;
  gboolean holds;
  GPtrArray *branches;
  Branch *chosen[GST_CL_MEDIA];
  /* A pad has gone, and those that take its place are yet to come. */
  gboolean is_changing;
  GstClTracksState state;
};

static const struct {
  const gchar *caps, *elements;
} parsers[] = {
  { "video/x-h264",
      "h264parse ! capsfilter "
      "caps=video/x-h264,stream-format=avc,alignment=au" },
  { "video/x-h265",
      "h265parse ! capsfilter "
      "caps=video/x-h265,stream-format=hvc1,alignment=au" },
  { "audio/mpeg,mpegversion=1", "mpegaudioparse" },
  { "audio/mpeg,mpegversion={2,4}",
      "aacparse ! capsfilter caps=audio/mpeg,stream-format=raw" },
};

const gchar *
gst_cl_parser_find (const GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  gboolean is_parsed;
  gint version;

  /* A camera's pictures over HTTP, or a file of nothing but JPEGs. */
  if (gst_structure_has_name (s, "image/jpeg") &&
      !(gst_structure_has_field (s, "width") &&
          gst_structure_has_field (s, "framerate")))
    return "jpegparse";
  /* decodebin parses these itself, but libavformat's come as they are. */
  if (gst_structure_has_name (s, "video/mpeg") &&
      gst_structure_get_boolean (s, "parsed", &is_parsed) && !is_parsed &&
      gst_structure_get_int (s, "mpegversion", &version))
    return version == 4 ? "mpeg4videoparse config-interval=-1" :
                          "mpegvideoparse";
  for (guint i = 0; i < G_N_ELEMENTS (parsers); i++) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (parsers[i].caps);

    if (gst_caps_can_intersect (caps, parsed))
      return parsers[i].elements;
  }
  return NULL;
}

gboolean
gst_cl_caps_are_video (const GstCaps *caps)
{
  return gst_cl_caps_are (caps, "video/") || gst_cl_caps_are (caps, "image/");
}

/* Only the chosen tracks are parsed. */
static GstPadProbeReturn
see_input (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  GstClTracks *self = branch->tracks;
  GstBuffer *buffer = info->data;
  GstClockTimeDiff time = gst_cl_running_time (
      pad, GST_BUFFER_PTS_IS_VALID (buffer) ? buffer->pts : buffer->dts);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (GST_CLOCK_STIME_IS_VALID (time))
    self->state.latest = MAX (self->state.latest,
        time + (GstClockTimeDiff) gst_cl_frame_duration (buffer));
  if (branch->medium == GST_CL_MEDIA || branch != self->chosen[branch->medium])
    return GST_PAD_PROBE_DROP;

  if (branch->medium == GST_CL_VIDEO && GST_CLOCK_STIME_IS_VALID (time)) {
    if (branch->kept++ == 0)
      branch->first_kept = time;
    self->state.swallowed =
        branch->kept > MAX_KEPT ? time - branch->first_kept : 0;
    self->state.is_damaged |= branch->has_packets &&
        (branch->kept > MAX_KEPT ||
            (GST_BUFFER_FLAGS (buffer) &
                (GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_CORRUPTED)));
  }
  return GST_PAD_PROBE_OK;
}

static gboolean
can_be_kept (GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) held = gst_cl_clip_get_caps ("audio_%u");

  return caps && gst_caps_is_subset (caps, held);
}

static GstPadProbeReturn
see_packet (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  GstClTracks *self = branch->tracks;

  g_mutex_lock (&self->lock);
  if (branch->medium == GST_CL_VIDEO)
    self->state.swallowed = branch->kept = 0;
  else if (!branch->has_packets && !can_be_kept (pad))
    self->state.has_odd_audio = TRUE;
  self->state.has_audio |= branch->medium == GST_CL_AUDIO;
  branch->has_packets = TRUE;
  g_mutex_unlock (&self->lock);

  gst_cl_feed_push (self->feed, branch->medium, pad, info->data);
  return GST_PAD_PROBE_DROP;
}

/* Under the lock. */
static void
read_tags (GstClFacts *facts, const GstTagList *tags, GstClMedium medium)
{
  g_autoptr (GstDateTime) date = NULL;
  g_autofree gchar *comment = NULL, *orientation = NULL;

  if (medium == GST_CL_VIDEO &&
      gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation))
    facts->orientation = g_str_equal (orientation, "rotate-0") ?
        NULL :
        g_intern_string (orientation);
  if (facts->has_metadata)
    return;
  if (gst_tag_list_get_string (tags, GST_TAG_COMMENT, &comment))
    facts->clip_date = gst_cl_date_from_comment (comment);
  if (gst_tag_list_get_date_time (tags, GST_TAG_DATE_TIME, &date) &&
      gst_date_time_has_second (date)) {
    g_autofree gchar *text = gst_date_time_to_iso8601_string (date);

    facts->date = gst_cl_date_from_container (text, NULL);
  }
}

static GstPadProbeReturn
note_held (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&branch->tracks->lock);

  branch->is_held = TRUE;
  gst_cl_alarm_ring (&branch->tracks->request->output->alarm);
  return GST_PAD_PROBE_OK;
}

/* A seek would start the running time again from 0. This undoes that. */
static GstPadProbeReturn
keep_time (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  GstSegment segment;

  branch->has_flushed |= GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_STOP;
  if (branch->has_flushed && GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment (info->data, &segment);
    segment.base = segment.time;
    gst_event_unref (info->data);
    info->data = gst_event_new_segment (&segment);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
see_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&branch->tracks->lock);
  GstClFacts *facts = &branch->tracks->state.facts;
  const GstSegment *segment;
  GstTagList *tags;

  if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS) {
    branch->has_ended = TRUE;
    gst_cl_alarm_ring (&branch->tracks->request->output->alarm);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_TAG &&
      !branch->has_packets) {
    gst_event_parse_tag (info->data, &tags);
    read_tags (facts, tags, branch->medium);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT &&
      !facts->has_metadata && branch->medium == GST_CL_VIDEO &&
      !branch->has_packets) {
    gst_event_parse_segment (info->data, &segment);
    facts->origin = GST_CLOCK_DIFF (segment->time, segment->start);
  }
  return GST_PAD_PROBE_OK;
}

static gint
get_rank (GstPad *pad)
{
  g_autoptr (GstEvent) start =
      gst_pad_get_sticky_event (pad, GST_EVENT_STREAM_START, 0);
  GstStreamFlags flags = 0;

  if (start)
    gst_event_parse_stream_flags (start, &flags);
  return !!(flags & GST_STREAM_FLAG_SELECT) -
      !!(flags & GST_STREAM_FLAG_UNSELECT);
}

/* Under the lock. */
static void
consider (GstClTracks *self, Branch *branch)
{
  Branch **chosen = &self->chosen[branch->medium];
  guint videos = 0;

  if (!*chosen || (*chosen)->has_ended ||
      (!(*chosen)->has_packets && branch->rank > (*chosen)->rank))
    *chosen = branch;
  for (guint i = 0; i < self->branches->len; i++) {
    const Branch *other = self->branches->pdata[i];

    videos += other->medium == GST_CL_VIDEO && !other->has_ended;
  }
  self->state.videos = MAX (self->state.videos, videos);
}

void
gst_cl_tracks_fail (GstClTracks *self, GError *error)
{
  gst_element_post_message (self->pipeline,
      gst_message_new_error (GST_OBJECT (self->pipeline), error, NULL));
}

static void
add_branch (GstElement *demuxer, GstPad *pad, GstClTracks *self)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps =
      current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);
  GstClMedium medium = gst_cl_caps_are_video (caps) ? GST_CL_VIDEO :
      self->request->wants_audio && gst_cl_caps_are (caps, "audio/") ?
                                                      GST_CL_AUDIO :
                                                      GST_CL_MEDIA;
  const gchar *parser =
      medium == GST_CL_MEDIA ? NULL : gst_cl_parser_find (caps);
  g_autofree gchar *line =
      g_strconcat (parser ? parser : "identity", " ! " SINK, NULL);
  g_autoptr (GError) error = NULL;
  GstElement *bin = gst_cl_bin_add (self->pipeline, line, &error);

  if (!bin) {
    gst_cl_tracks_fail (self, error);
    return;
  }

  g_autoptr (GstElement) end = gst_bin_get_by_name (GST_BIN (bin), "end");
  Branch *branch = g_new (Branch, 1);
  *branch = (Branch){ .tracks = self,
    .pad = pad,
    .bin = gst_object_ref (bin),
    .medium = medium,
    .rank = get_rank (pad) };
  gst_pad_add_probe (
      bin->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, see_input, branch, NULL);
  gst_pad_add_probe (
      end->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, see_packet, branch, NULL);
  gst_pad_add_probe (end->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      see_event, branch, NULL);

  g_mutex_lock (&self->lock);
  if (self->holds) {
    branch->hold = gst_pad_add_probe (bin->sinkpads->data,
        GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, note_held, branch,
        NULL);
    gst_pad_add_probe (bin->sinkpads->data,
        GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
        keep_time, branch, NULL);
  }
  g_ptr_array_add (self->branches, branch);
  self->is_changing = FALSE;
  self->state.offers_audio |= medium == GST_CL_AUDIO;
  if (gst_cl_caps_are (caps, "image/")) {
    self->state.is_images = TRUE;
    self->state.is_still = !gst_cl_caps_are (caps, "image/jpeg") &&
        !gst_cl_caps_are (caps, "image/png") &&
        !gst_cl_caps_are (caps, "image/gif");
  }
  if (medium != GST_CL_MEDIA)
    consider (self, branch);
  g_mutex_unlock (&self->lock);
  gst_element_sync_state_with_parent (bin);
  gst_pad_link_full (pad, bin->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
}

/* A transport stream may replace its tracks as it goes. */
static void
end_branch (GstElement *demuxer, GstPad *pad, GstClTracks *self)
{
  Branch *branch = NULL;

  g_mutex_lock (&self->lock);
  for (guint i = 0; i < self->branches->len; i++) {
    if (((Branch *) self->branches->pdata[i])->pad == pad)
      branch = self->branches->pdata[i];
  }
  if (branch)
    branch->pad = NULL;
  self->is_changing = TRUE;
  g_mutex_unlock (&self->lock);

  /* The parser still has its last frame. */
  if (branch)
    gst_pad_send_event (branch->bin->sinkpads->data, gst_event_new_eos ());
  g_mutex_lock (&self->lock);
  if (branch)
    branch->has_ended = TRUE;
  g_mutex_unlock (&self->lock);
}

static void
free_branch (gpointer branch)
{
  gst_object_unref (((Branch *) branch)->bin);
  g_free (branch);
}

GstClTracks *
gst_cl_tracks_new (GstElement *pipeline, GstClFeed *feed,
    const GstClRequest *request, const GstClFacts *facts)
{
  GstClTracks *self = g_new (GstClTracks, 1);

  *self = (GstClTracks){ .pipeline = pipeline,
    .feed = feed,
    .request = request,
    .state.facts = *facts,
    .branches = g_ptr_array_new_with_free_func (free_branch) };

  return self;
}

void
gst_cl_tracks_follow (GstClTracks *self, GstElement *demuxer)
{
  g_object_connect (demuxer, "signal::pad-added", add_branch, self,
      "signal::pad-removed", end_branch, self, NULL);
}

void
gst_cl_tracks_free (GstClTracks *self)
{
  g_ptr_array_unref (self->branches);

  g_free (self);
}

void
gst_cl_tracks_hold (GstClTracks *self)
{
  self->holds = TRUE;
}

gboolean
gst_cl_tracks_seek (GstClTracks *self, GstClockTimeDiff time)
{
  g_mutex_lock (&self->lock);
  const Branch *video = self->chosen[GST_CL_VIDEO];
  gboolean is_held = video && video->is_held;
  g_mutex_unlock (&self->lock);
  if (!is_held)
    return FALSE;

  /* A seek past the end would not show where the video ends. */
  time = MIN (time,
      MAX (gst_cl_tracks_get_duration (self), 0) -
          (GstClockTimeDiff) GST_SECOND);
  if (time > 0)
    gst_pad_push_event (video->bin->sinkpads->data,
        gst_event_new_seek (1, GST_FORMAT_TIME,
            GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT |
                GST_SEEK_FLAG_SNAP_BEFORE,
            GST_SEEK_TYPE_SET, time, GST_SEEK_TYPE_NONE, -1));

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->holds = FALSE;
  for (guint i = 0; i < self->branches->len; i++) {
    const Branch *branch = self->branches->pdata[i];

    gst_pad_remove_probe (branch->bin->sinkpads->data, branch->hold);
  }
  return TRUE;
}

GstClTracksState
gst_cl_tracks_get_state (GstClTracks *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClTracksState state = self->state;

  state.has_ended = self->chosen[GST_CL_VIDEO] && !self->is_changing;
  for (guint i = 0; i < self->branches->len; i++)
    state.has_ended &= ((Branch *) self->branches->pdata[i])->has_ended;
  return state;
}

GstClockTimeDiff
gst_cl_tracks_get_duration (GstClTracks *self)
{
  gint64 duration;

  g_mutex_lock (&self->lock);
  const Branch *video = self->chosen[GST_CL_VIDEO];
  g_mutex_unlock (&self->lock);
  return video &&
          gst_pad_peer_query_duration (
              video->bin->sinkpads->data, GST_FORMAT_TIME, &duration) &&
          duration > 0 ?
      duration :
      GST_CLOCK_STIME_NONE;
}
