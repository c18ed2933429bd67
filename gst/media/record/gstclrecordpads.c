/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells the recorder what comes on clrecord's pads. */

#include "gstclclip.h"
#include "gstclrecord-private.h"

static GstFlowReturn
flow (GstClRecord *self, GstPad *pad)
{
  if (GST_PAD_IS_FLUSHING (pad))
    return GST_FLOW_FLUSHING;
  return g_atomic_int_get (&self->has_failed) ? GST_FLOW_ERROR : GST_FLOW_OK;
}

static GstFlowReturn
take_packet (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstClRecord *self = GST_CL_RECORD (parent);
  GstClRecordTrack *track = gst_pad_get_element_private (pad);
  g_autoptr (GstBuffer) packet = buffer;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstClockTimeDiff time = gst_cl_running_time (
      pad, GST_BUFFER_PTS_IS_VALID (packet) ? packet->pts : packet->dts);

  if (!caps)
    return GST_FLOW_NOT_NEGOTIATED;
  if (track->pace.is_reverse)
    return flow (self, pad);
  if (!GST_CLOCK_STIME_IS_VALID (time))
    time = track->next;
  track->next = time +
      gst_cl_pace_get_playing_time (
          &track->pace, gst_cl_frame_duration (packet));

  gst_cl_recorder_await_room (
      self->recorder, pad, track->stream, track->medium, packet);
  if (GST_PAD_IS_FLUSHING (pad))
    return GST_FLOW_FLUSHING;

  GstClockTimeDiff footage = gst_cl_pace_get_footage_time (&track->pace, time);
  if (!gst_cl_recorder_add (self->recorder, track->stream, track->medium,
          packet, caps, footage) &&
      g_atomic_int_compare_and_exchange (&self->has_overflowed, FALSE, TRUE))
    GST_ELEMENT_WARNING (self, RESOURCE, NO_SPACE_LEFT,
        ("The video that is kept for clips has passed %d MB, so they may start "
         "late",
            GST_CL_BACKLOG_MEGABYTES),
        (NULL));
  if (track->medium == GST_CL_VIDEO) {
    gst_cl_record_note_picture (self, time, footage);
    /* Nothing else would let old packets go. */
    if (!gst_pad_is_linked (self->trigger))
      gst_cl_recorder_advance (self->recorder, pad, footage);
  }
  return flow (self, pad);
}

static void
advance (GstClRecord *self, GstClockTime timestamp)
{
  GstClockTimeDiff time = gst_cl_running_time (self->trigger, timestamp);

  if (GST_CLOCK_STIME_IS_VALID (time) && !self->pace.is_reverse)
    gst_cl_recorder_advance (self->recorder, self->trigger,
        gst_cl_pace_get_footage_time (&self->pace, time));
}

static GstFlowReturn
take_frame (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstClockTime timestamp = buffer->pts;

  gst_buffer_unref (buffer);
  advance (GST_CL_RECORD (parent), timestamp);
  return flow (GST_CL_RECORD (parent), pad);
}

static void
take_motion (GstClRecord *self, const GstStructure *s)
{
  guint64 time;
  guint event = 0;

  if (!gst_structure_get_uint64 (s, "running-time", &time) ||
      !GST_CLOCK_TIME_IS_VALID (time) || self->pace.is_reverse)
    return;

  GstClockTimeDiff footage = gst_cl_pace_get_footage_time (&self->pace, time);
  gst_structure_get_uint (s, "event", &event);
  if (gst_structure_has_field (s, "motion_begin"))
    gst_cl_record_begin (self, GST_CL_BY_TRIGGER, event, time, footage);
  else if (gst_structure_has_field (s, "motion_finished"))
    gst_cl_recorder_finish (self->recorder, GST_CL_BY_TRIGGER, footage);
}

static void
set_open (GstClRecord *self, GstPad *pad, gboolean is_open)
{
  const GstClRecordTrack *track = gst_pad_get_element_private (pad);

  GST_OBJECT_LOCK (self);
  self->has_ended &= !is_open;
  GST_OBJECT_UNLOCK (self);
  if (track)
    gst_cl_recorder_set_open (
        self->recorder, track->stream, track->medium, is_open);
  else
    gst_cl_recorder_set_analysing (self->recorder, is_open);
}

/* Closes the unlinked pads but @spared. */
static gboolean
close_if_unlinked (GstElement *element, GstPad *pad, gpointer spared)
{
  if (pad != spared && !gst_pad_is_linked (pad))
    set_open (GST_CL_RECORD (element), pad, FALSE);
  return TRUE;
}

/* Nothing is to be recorded from @pad until its next segment, so no event stays
 * open, and no clip waits for its margin. Unlike EOS, this ends no stream. */
static void
rest (GstClRecord *self, GstPad *pad)
{
  GstClRecordTrack *track = gst_pad_get_element_private (pad);

  if (!track) {
    gst_cl_recorder_finish (
        self->recorder, GST_CL_BY_TRIGGER, GST_CLOCK_STIME_NONE);
    return;
  }
  if (track == &self->tracks[GST_CL_MAIN][GST_CL_VIDEO])
    gst_cl_record_break_own_event (self);
  track->is_resting = TRUE;
  set_open (self, pad, FALSE);
  gst_element_foreach_sink_pad (
      GST_ELEMENT (self), close_if_unlinked, self->trigger);
}

static void
take_segment (GstClRecord *self, GstPad *pad, GstEvent *event)
{
  GstClRecordTrack *track = gst_pad_get_element_private (pad);
  GstClPace *pace = track ? &track->pace : &self->pace;
  gboolean was_reverse = pace->is_reverse;
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  gst_cl_pace_follow (pace, segment);
  if (pace->is_reverse) {
    rest (self, pad);
    if (!was_reverse && track == &self->tracks[GST_CL_MAIN][GST_CL_VIDEO])
      GST_ELEMENT_WARNING (self, STREAM, FORMAT,
          ("There are no clips of video that plays in reverse"), (NULL));
  } else if (track && track->is_resting) {
    track->is_resting = FALSE;
    set_open (self, pad, TRUE);
  }
}

/* Notes this for @track, if there is one, and acts on the end of all video. */
static void
set_eos (GstClRecord *self, GstClRecordTrack *track, gboolean has_had_eos)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  if (track)
    track->has_had_eos = has_had_eos;
  if (gst_cl_record_video_has_ended (self))
    gst_cl_record_break_own_event (self);
}

gboolean
gst_cl_record_open_pad (GstElement *element, GstPad *pad, gpointer unused)
{
  GstClRecord *self = GST_CL_RECORD (element);
  GstClRecordTrack *track = gst_pad_get_element_private (pad);

  *(track ? &track->pace : &self->pace) = (GstClPace){ 0 };
  set_eos (self, track, FALSE);
  set_open (self, pad, TRUE);
  return TRUE;
}

static void
interrupt (GstClRecord *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  if (self->recorder)
    gst_cl_recorder_interrupt (self->recorder);
}

/* A pad that is being deactivated flushes too. */
static gboolean
activate (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  if (!active && parent)
    interrupt (GST_CL_RECORD (parent));
  return mode == GST_PAD_MODE_PUSH;
}

static void
take_tags (GstClRecord *self, const GstClRecordTrack *track, GstEvent *event)
{
  g_autofree gchar *orientation = NULL;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation))
    gst_cl_recorder_orient (
        self->recorder, track->stream, g_intern_string (orientation));
}

/* No clip waits for the packets of a camera that is offline. */
static void
set_online (GstClRecord *self, GstClStream stream, gboolean is_online)
{
  for (guint i = 0; i < GST_CL_MEDIA; i++) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (
        GST_ELEMENT (self), gst_cl_record_pad_names[stream][i]);

    if (pad && gst_pad_is_linked (pad))
      set_open (self, pad, is_online);
  }
  if (is_online)
    gst_cl_record_check_folder (self);
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *taken)
{
  GstClRecord *self = GST_CL_RECORD (parent);
  GstClRecordTrack *track = gst_pad_get_element_private (pad);
  g_autoptr (GstEvent) event = taken;
  GstClockTime start, duration;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      interrupt (self);
      break;
    case GST_EVENT_FLUSH_STOP:
      if (track == &self->tracks[GST_CL_MAIN][GST_CL_VIDEO]) {
        gst_cl_record_break_own_event (self);
        gst_cl_recorder_drain (self->recorder);
        /* An earlier EOS has closed it, and no flush comes to it. */
        if (!gst_pad_is_linked (self->trigger))
          set_open (self, self->trigger, TRUE);
      }
      gst_cl_record_open_pad (GST_ELEMENT (self), pad, NULL);
      break;
    case GST_EVENT_STREAM_START:
      set_eos (self, track, FALSE);
      if (track)
        set_open (self, pad, TRUE);
      break;
    case GST_EVENT_SEGMENT:
      take_segment (self, pad, event);
      break;
    case GST_EVENT_SEGMENT_DONE:
      rest (self, pad);
      break;
    case GST_EVENT_EOS:
      GST_OBJECT_LOCK (self);
      self->seqnum = gst_event_get_seqnum (event);
      GST_OBJECT_UNLOCK (self);
      set_eos (self, track, TRUE);
      gst_element_foreach_sink_pad (
          GST_ELEMENT (self), close_if_unlinked, NULL);
      set_open (self, pad, FALSE);
      break;
    case GST_EVENT_TAG:
      if (track && track->medium == GST_CL_VIDEO)
        take_tags (self, track, event);
      break;
    case GST_EVENT_GAP:
      gst_event_parse_gap (event, &start, &duration);
      if (!track)
        advance (
            self, start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0));
      break;
    case GST_EVENT_CUSTOM_DOWNSTREAM:
      if (!track && gst_event_has_name (event, "motion"))
        take_motion (self, gst_event_get_structure (event));
      else if (track && gst_event_has_name (event, GST_CL_OFFLINE))
        set_online (self, track->stream, FALSE);
      else if (track && gst_event_has_name (event, GST_CL_ONLINE))
        set_online (self, track->stream, TRUE);
      break;
    default:
      break;
  }
  return TRUE;
}

/* Parsers are asked for the form that the muxers take. Other packets are still
 * accepted, since audio that no muxer holds must not stop the video. */
static gboolean
answer (GstPad *pad, GstObject *parent, GstQuery *query)
{
  const GstClRecordTrack *track = gst_pad_get_element_private (pad);

  if (GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS &&
      (!track || track->medium == GST_CL_AUDIO ||
          GST_CL_RECORD (parent)->keeps_going)) {
    gst_query_set_accept_caps_result (query, TRUE);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) != GST_QUERY_CAPS || !track)
    return gst_pad_query_default (pad, parent, query);

  g_autoptr (GstCaps) ours = gst_cl_clip_get_caps (
      track->medium == GST_CL_VIDEO ? "video_%u" : "audio_%u");
  GstCaps *filter;
  gst_query_parse_caps (query, &filter);
  g_autoptr (GstCaps) caps = filter ?
      gst_caps_intersect_full (filter, ours, GST_CAPS_INTERSECT_FIRST) :
      gst_caps_ref (ours);
  gst_query_set_caps_result (query, caps);
  return TRUE;
}

GstPad *
gst_cl_record_add_pad (GstClRecord *self, const gchar *name)
{
  GstElement *element = GST_ELEMENT (self);
  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (element, name), name);

  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    for (guint j = 0; j < GST_CL_MEDIA; j++) {
      if (g_str_equal (name, gst_cl_record_pad_names[i][j])) {
        self->tracks[i][j] = (GstClRecordTrack){ .stream = i, .medium = j };
        gst_pad_set_element_private (pad, &self->tracks[i][j]);
      }
    }
  }
  gst_pad_set_chain_function (
      pad, gst_pad_get_element_private (pad) ? take_packet : take_frame);
  gst_pad_set_event_function (pad, take_event);
  gst_pad_set_query_function (pad, answer);
  gst_pad_set_activatemode_function (pad, activate);
  GST_PAD_SET_ACCEPT_INTERSECT (pad);
  gst_element_add_pad (element, pad);
  return pad;
}

void
gst_cl_record_release_pad (GstElement *element, GstPad *pad)
{
  GstClRecord *self = GST_CL_RECORD (element);

  gst_pad_set_active (pad, FALSE);
  GST_STATE_LOCK (self);
  if (self->recorder)
    set_open (self, pad, FALSE);
  GST_STATE_UNLOCK (self);
  gst_element_remove_pad (element, pad);
  /* It may have been the last that could bring video. */
  set_eos (self, NULL, FALSE);
}
