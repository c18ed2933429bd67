/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooltracks.h"

#include "gst/record/gstclclip.h"
#include "gst/record/gstcltime.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolparser.h"

#define SINK "fakesink name=end sync=false async=false enable-last-sample=false"
/* Packets in a row that a parser may keep while it waits for a frame's end. */
#define MAX_KEPT 4

/* One pad, and the elements behind it. */
typedef struct {
  ToolTracks *tracks;
  GstPad *pad;
  GstElement *bin;
  GstClMedium medium;
  /* Higher for a track that the file marks as its default. */
  gint rank;

  /* Under the lock. */
  gboolean has_packets, has_ended, is_held;
  gulong hold;
  GstClockTimeDiff first;
  /* The streaming thread's. */
  const gchar *orientation;
  guint kept;
  GstClockTimeDiff first_kept;
  gboolean has_flushed;
} Branch;

struct _ToolTracks {
  GstElement *pipeline;
  ToolFeed *feed;
  gboolean wants_sound;

  GMutex lock;
  gboolean holds;
  GPtrArray *branches;
  Branch *chosen[GST_CL_MEDIA];
  /* A pad has gone, and those that take its place are yet to come. */
  gboolean is_changing;
  ToolTracksState state;
};

static gboolean
is_of_kind (const GstCaps *caps, const gchar *prefix)
{
  return gst_caps_get_size (caps) > 0 &&
      g_str_has_prefix (
          gst_structure_get_name (gst_caps_get_structure (caps, 0)), prefix);
}

gboolean
tool_caps_are_video (const GstCaps *caps)
{
  return is_of_kind (caps, "video/") || is_of_kind (caps, "image/");
}

/* Only the chosen tracks are parsed. */
static GstPadProbeReturn
see_input (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  ToolTracks *self = branch->tracks;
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
  ToolTracks *self = branch->tracks;

  g_mutex_lock (&self->lock);
  if (branch->medium == GST_CL_VIDEO)
    self->state.swallowed = branch->kept = 0;
  else if (!branch->has_packets && !can_be_kept (pad))
    self->state.has_odd_sound = TRUE;
  self->state.has_sound |= branch->medium == GST_CL_SOUND;
  branch->has_packets = TRUE;
  g_mutex_unlock (&self->lock);

  tool_feed_push (
      self->feed, branch->medium, pad, info->data, branch->orientation);
  return GST_PAD_PROBE_DROP;
}

static void
note_date (ToolTracks *self, const GstTagList *tags)
{
  g_autoptr (GstDateTime) tag = NULL;

  if (gst_tag_list_get_date_time (tags, GST_TAG_DATE_TIME, &tag) &&
      gst_date_time_has_second (tag)) {
    g_autoptr (GDateTime) date = gst_date_time_to_g_date_time (tag);

    self->state.date = tool_date_from_container (date);
  }
}

static GstPadProbeReturn
note_held (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Branch *branch = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&branch->tracks->lock);

  if (!branch->is_held)
    branch->first = gst_cl_running_time (pad, GST_BUFFER_PTS (info->data));
  branch->is_held = TRUE;
  return GST_PAD_PROBE_OK;
}

/* A seek starts the running time again from 0. */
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
  g_autofree gchar *orientation = NULL;
  GstTagList *tags;

  branch->has_ended |= GST_EVENT_TYPE (info->data) == GST_EVENT_EOS;
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_TAG || branch->has_packets)
    return GST_PAD_PROBE_OK;
  gst_event_parse_tag (info->data, &tags);
  note_date (branch->tracks, tags);
  if (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation) &&
      !g_str_equal (orientation, "rotate-0"))
    branch->orientation = g_intern_string (orientation);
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
consider (ToolTracks *self, Branch *branch)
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

static void
add_branch (GstElement *demuxer, GstPad *pad, ToolTracks *self)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps =
      current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);
  GstClMedium medium = tool_caps_are_video (caps)      ? GST_CL_VIDEO :
      self->wants_sound && is_of_kind (caps, "audio/") ? GST_CL_SOUND :
                                                         GST_CL_MEDIA;
  const gchar *parser = medium == GST_CL_MEDIA ? NULL : tool_parser_find (caps);
  g_autofree gchar *line =
      g_strconcat (parser ? parser : "identity", " ! " SINK, NULL);
  g_autoptr (GError) error = NULL;
  GstElement *bin = tool_bin_add (GST_BIN (self->pipeline), line, TRUE, &error);

  if (!bin) {
    tool_error_post (self->pipeline, error);
    return;
  }

  g_autoptr (GstElement) end = gst_bin_get_by_name (GST_BIN (bin), "end");
  Branch *branch = g_new (Branch, 1);
  *branch = (Branch){ self, pad, gst_object_ref (bin), medium, get_rank (pad) };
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
  if (medium != GST_CL_MEDIA)
    consider (self, branch);
  g_mutex_unlock (&self->lock);
  gst_element_sync_state_with_parent (bin);
  gst_pad_link_full (pad, bin->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
}

/* A transport stream may replace its tracks as it goes. */
static void
end_branch (GstElement *demuxer, GstPad *pad, ToolTracks *self)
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

ToolTracks *
tool_tracks_new (GstElement *pipeline, ToolFeed *feed, gboolean wants_sound)
{
  ToolTracks *self = g_new (ToolTracks, 1);

  *self = (ToolTracks){ pipeline, feed, wants_sound,
    .branches = g_ptr_array_new_with_free_func (free_branch) };
  g_mutex_init (&self->lock);
  return self;
}

void
tool_tracks_follow (ToolTracks *self, GstElement *demuxer)
{
  g_object_connect (demuxer, "signal::pad-added", add_branch, self,
      "signal::pad-removed", end_branch, self, NULL);
}

void
tool_tracks_free (ToolTracks *self)
{
  g_ptr_array_unref (self->branches);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
tool_tracks_hold (ToolTracks *self)
{
  self->holds = TRUE;
}

gboolean
tool_tracks_seek (
    ToolTracks *self, GstClockTimeDiff time, GstClockTimeDiff *first)
{
  g_mutex_lock (&self->lock);
  const Branch *video = self->chosen[GST_CL_VIDEO];
  gboolean is_held = video && video->is_held;
  g_mutex_unlock (&self->lock);
  if (!is_held)
    return FALSE;

  /* A seek past the end would not show where the video ends. */
  time = MIN (time,
      MAX (tool_tracks_get_duration (self), 0) - (GstClockTimeDiff) GST_SECOND);
  if (time > 0 &&
      gst_pad_push_event (video->bin->sinkpads->data,
          gst_event_new_seek (1, GST_FORMAT_TIME,
              GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT |
                  GST_SEEK_FLAG_SNAP_BEFORE,
              GST_SEEK_TYPE_SET, time, GST_SEEK_TYPE_NONE, -1)))
    *first = video->first;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->holds = FALSE;
  for (guint i = 0; i < self->branches->len; i++) {
    const Branch *branch = self->branches->pdata[i];

    gst_pad_remove_probe (branch->bin->sinkpads->data, branch->hold);
  }
  return TRUE;
}

ToolTracksState
tool_tracks_get_state (ToolTracks *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  ToolTracksState state = self->state;

  state.has_ended = self->chosen[GST_CL_VIDEO] && !self->is_changing;
  for (guint i = 0; i < self->branches->len; i++)
    state.has_ended &= ((Branch *) self->branches->pdata[i])->has_ended;
  return state;
}

GstClockTimeDiff
tool_tracks_get_duration (ToolTracks *self)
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
