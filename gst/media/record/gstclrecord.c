/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clrecord
 * @title: clrecord
 *
 * Writes a clip of each event from packets that are already encoded, with the
 * seconds before and after it. The `trigger` pad takes any stream that carries
 * `motion` events. It posts the element message `clip` as each file is
 * complete, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 clsrc uri=in.mp4 ! tee name=t  t. ! queue ! r.video \
 *     t. ! queue ! cldecode ! clmotion ! r.trigger  clrecord name=r
 * folder=events
 * ]|
 *
 * Since: 0.3
 */

#include "gst/base/gstclsettings.h"
#include "gstclclip.h"
#include "gstclrecorder.h"

#include <errno.h>

/* Seconds. The margin before an event is kept in memory. */
#define MAX_MARGIN 3600
/* Seconds: a year. A clip's length in nanoseconds must have room for sums. */
#define LONGEST_CLIP 31536000
/* The number of the application's own events. A trigger counts from 1. */
#define OWN_EVENT 0

/* The pads for packets, by stream and medium. */
static const gchar *const pad_names[GST_CL_STREAMS][GST_CL_MEDIA] = {
  { "video", "audio" },
  { "fallback_video", "fallback_audio" },
};

typedef struct {
  GstClStream stream;
  GstClMedium medium;
  /* The streaming thread's. @next is the running time of a packet that has
   * none. A track rests from the end of a segment, and in reverse playback. */
  GstClPace pace;
  GstClockTimeDiff next;
  gboolean is_resting;
  /* Under the element's lock. */
  gboolean has_had_eos;
} Track;

G_DECLARE_FINAL_TYPE (GstClRecord, gst_cl_record, GST, CL_RECORD, GstElement)

struct _GstClRecord {
  GstElement parent;

  /* Under the object lock. */
  gchar *folder, *prefix;
  gdouble before, after, max_duration;
  gboolean keeps_going;
  /* An EOS message that waits for PLAYING, and its sequence number. */
  gboolean has_ended, is_playing;
  guint32 seqnum;

  GstPad *trigger;
  Track tracks[GST_CL_STREAMS][GST_CL_MEDIA];
  /* The trigger's streaming thread's. */
  GstClPace pace;

  /* Guards the fields below. Streaming threads use the recorder without it,
   * since they end first. It is held while `format-name` names an event of the
   * application's own, and the handler may emit `start` or `stop`. */
  GRecMutex lock;
  /* From PAUSED up. */
  GstClRecorder *recorder;
  /* The newest video packet's running time and footage time, or
   * GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff newest, newest_footage;
  /* It is between `start` and `stop`, and the recorder has an event for that.
   */
  gboolean is_started, has_own_event;

  /* Atomic. */
  gint has_failed, has_overflowed;
};

#define parent_class gst_cl_record_parent_class
G_DEFINE_TYPE (GstClRecord, gst_cl_record, GST_TYPE_ELEMENT);
GST_ELEMENT_REGISTER_DEFINE (
    clrecord, "clrecord", GST_RANK_NONE, gst_cl_record_get_type ());

static guint format_name_signal;

static void
post_clip (GstClRecord *self, const GstClOutcome *outcome, gboolean recovered)
{
  /* A structure takes only UTF-8, which a path need not be. */
  g_autofree gchar *location = g_utf8_make_valid (outcome->location, -1);
  g_autofree gchar *absolute =
      g_canonicalize_filename (outcome->location, NULL);
  g_autofree gchar *uri = g_filename_to_uri (absolute, NULL, NULL);

  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_element (GST_OBJECT (self),
          gst_structure_new ("clip", "event", G_TYPE_UINT, outcome->event,
              "location", G_TYPE_STRING, location, "recovered", G_TYPE_BOOLEAN,
              recovered, "fallback", G_TYPE_BOOLEAN, outcome->is_fallback,
              "lead", G_TYPE_UINT64, (guint64) MAX (outcome->lead, 0), "part",
              G_TYPE_UINT, outcome->part, "last", G_TYPE_BOOLEAN,
              outcome->is_last && !outcome->error, "uri", G_TYPE_STRING, uri,
              NULL)));
}

/* The details of an error or a warning that a part has no whole clip. */
static GstStructure *
describe_loss (const GstClOutcome *outcome)
{
  return gst_structure_new ("details", "event", G_TYPE_UINT, outcome->event,
      "part", G_TYPE_UINT, outcome->part, "last", G_TYPE_BOOLEAN,
      outcome->is_last, NULL);
}

/* A sink posts EOS each time that it is in PLAYING after its end. */
static void
post_end (GstClRecord *self)
{
  GST_OBJECT_LOCK (self);
  gboolean due = self->has_ended && self->is_playing;
  guint32 seqnum = self->seqnum;
  GST_OBJECT_UNLOCK (self);

  if (due) {
    GstMessage *message = gst_message_new_eos (GST_OBJECT (self));

    if (seqnum != GST_SEQNUM_INVALID)
      gst_message_set_seqnum (message, seqnum);
    gst_element_post_message (GST_ELEMENT (self), message);
  }
}

static void
set_flag (GstClRecord *self, gboolean *flag, gboolean value)
{
  GST_OBJECT_LOCK (self);
  *flag = value;
  GST_OBJECT_UNLOCK (self);
}

static void
announce (const GstClOutcome *outcome, gpointer data)
{
  GstClRecord *self = data;

  if (!outcome) {
    set_flag (self, &self->has_ended, TRUE);
    post_end (self);
  } else if (outcome->error) {
    g_atomic_int_set (&self->has_failed, !self->keeps_going);
    if (outcome->location)
      post_clip (self, outcome, TRUE);
    gst_element_post_message (data,
        gst_message_new_error_with_details (
            data, outcome->error, NULL, describe_loss (outcome)));
  } else if (!outcome->location) {
    g_autoptr (GError) warning = g_error_new (GST_STREAM_ERROR,
        GST_STREAM_ERROR_MUX,
        outcome->is_unplayed ?
            "Event %u came in PAUSED and was never played, so it has no clip" :
            "Event %u has no key frame, and so no clip",
        outcome->event);

    gst_element_post_message (data,
        gst_message_new_warning_with_details (
            data, warning, NULL, describe_loss (outcome)));
  } else {
    if (outcome->is_cut)
      GST_ELEMENT_WARNING (self, STREAM, FORMAT,
          ("The clip of event %u ends early, where the video changes its size "
           "or codec",
              outcome->event),
          (NULL));
    post_clip (self, outcome, FALSE);
  }
}

static gchar *
copy_text (GstClRecord *self, gchar *const *property, const gchar *otherwise)
{
  GST_OBJECT_LOCK (self);
  gchar *text = g_strdup (*property && **property ? *property : otherwise);
  GST_OBJECT_UNLOCK (self);
  return text;
}

/* @time is the running time, which names the clip. */
static void
begin (GstClRecord *self, GstClCause cause, guint event, guint64 time,
    GstClockTimeDiff footage)
{
  g_autofree gchar *folder = copy_text (self, &self->folder, ".");
  g_autofree gchar *prefix = copy_text (self, &self->prefix, "event");
  g_autofree gchar *name = NULL;
  guint64 seconds = time / GST_SECOND;

  g_signal_emit (self, format_name_signal, 0, event, time, &name);
  if (!name)
    name =
        g_strdup_printf ("%s-%02uh%02um%02us", prefix, (guint) (seconds / 3600),
            (guint) (seconds / 60 % 60), (guint) (seconds % 60));

  g_autofree gchar *stem = g_build_filename (
      folder, g_strdelimit (name, G_DIR_SEPARATOR_S, '_'), NULL);
  g_atomic_int_set (&self->has_overflowed, FALSE);
  gst_cl_recorder_begin (self->recorder, cause, event, footage, stem);
}

/* Under the lock: begins or finishes the application's event at the newest
 * packet. With no packet yet, it begins at the first. */
static void
set_own_event (GstClRecord *self, gboolean is_open)
{
  if (is_open == self->has_own_event ||
      !GST_CLOCK_STIME_IS_VALID (self->newest))
    return;
  self->has_own_event = is_open;
  if (is_open)
    begin (self, GST_CL_BY_APPLICATION, OWN_EVENT, MAX (self->newest, 0),
        self->newest_footage);
  /* A handler of `format-name` may have stopped it. */
  if (!self->has_own_event)
    gst_cl_recorder_finish (
        self->recorder, GST_CL_BY_APPLICATION, self->newest_footage);
}

/* The video has stopped. If more comes before `stop`, it has another event. */
static void
break_own_event (GstClRecord *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  set_own_event (self, FALSE);
  self->newest = self->newest_footage = GST_CLOCK_STIME_NONE;
}

static gboolean
video_has_ended (GstClRecord *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  gboolean has_ended = FALSE;

  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (
        GST_ELEMENT (self), pad_names[i][GST_CL_VIDEO]);

    if (self->tracks[i][GST_CL_VIDEO].has_had_eos)
      has_ended = TRUE;
    else if (pad && gst_pad_is_linked (pad))
      return FALSE;
  }
  return has_ended;
}

static void
set_started (GstClRecord *self, gboolean is_started)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  self->is_started = is_started;
  set_own_event (self, is_started);
}

static void
gst_cl_record_start (GstClRecord *self)
{
  set_started (self, TRUE);
  if (video_has_ended (self))
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("The video has ended, so there is nothing to record"), (NULL));
}

static void
gst_cl_record_stop (GstClRecord *self)
{
  set_started (self, FALSE);
}

static void
note_picture (
    GstClRecord *self, GstClockTimeDiff time, GstClockTimeDiff footage)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  if (!GST_CLOCK_STIME_IS_VALID (self->newest) || time > self->newest) {
    self->newest = time;
    self->newest_footage = footage;
  }
  set_own_event (self, self->is_started);
}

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
  Track *track = gst_pad_get_element_private (pad);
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
    note_picture (self, time, footage);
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
    begin (self, GST_CL_BY_TRIGGER, event, time, footage);
  else if (gst_structure_has_field (s, "motion_finished"))
    gst_cl_recorder_finish (self->recorder, GST_CL_BY_TRIGGER, footage);
}

static void
set_open (GstClRecord *self, GstPad *pad, gboolean is_open)
{
  const Track *track = gst_pad_get_element_private (pad);

  if (is_open)
    set_flag (self, &self->has_ended, FALSE);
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
  Track *track = gst_pad_get_element_private (pad);

  if (!track) {
    gst_cl_recorder_finish (
        self->recorder, GST_CL_BY_TRIGGER, GST_CLOCK_STIME_NONE);
    return;
  }
  if (track == &self->tracks[GST_CL_MAIN][GST_CL_VIDEO])
    break_own_event (self);
  track->is_resting = TRUE;
  set_open (self, pad, FALSE);
  gst_element_foreach_sink_pad (
      GST_ELEMENT (self), close_if_unlinked, self->trigger);
}

static void
take_segment (GstClRecord *self, GstPad *pad, GstEvent *event)
{
  Track *track = gst_pad_get_element_private (pad);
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
set_eos (GstClRecord *self, Track *track, gboolean has_had_eos)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  if (track)
    track->has_had_eos = has_had_eos;
  if (video_has_ended (self))
    break_own_event (self);
}

/* Makes @pad as it is before any data. */
static gboolean
open_pad (GstElement *element, GstPad *pad, gpointer unused)
{
  GstClRecord *self = GST_CL_RECORD (element);
  Track *track = gst_pad_get_element_private (pad);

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
take_tags (GstClRecord *self, const Track *track, GstEvent *event)
{
  g_autofree gchar *orientation = NULL;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation))
    gst_cl_recorder_orient (
        self->recorder, track->stream, g_intern_string (orientation));
}

/* Finds now, and not at the next event, that nothing can be written. */
static gboolean
check_folder (GstClRecord *self)
{
  g_autofree gchar *folder = copy_text (self, &self->folder, ".");
  g_autofree gchar *name = g_utf8_make_valid (folder, -1);
  g_autofree gchar *path = g_build_filename (folder, "trial", NULL);
  GstClHidden *trial = gst_cl_hidden_new (path, NULL, NULL);
  const gchar *cause = g_strerror (errno);

  if (trial)
    gst_cl_hidden_close (trial, GST_CL_DISCARD, NULL);
  else
    GST_ELEMENT_ERROR (self, RESOURCE, OPEN_WRITE,
        ("Cannot write in the folder %s: %s", name, cause), (NULL));
  return trial != NULL;
}

/* No clip waits for the packets of a camera that is offline. */
static void
set_online (GstClRecord *self, GstClStream stream, gboolean is_online)
{
  for (guint i = 0; i < GST_CL_MEDIA; i++) {
    g_autoptr (GstPad) pad =
        gst_element_get_static_pad (GST_ELEMENT (self), pad_names[stream][i]);

    if (pad && gst_pad_is_linked (pad))
      set_open (self, pad, is_online);
  }
  if (is_online)
    check_folder (self);
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *taken)
{
  GstClRecord *self = GST_CL_RECORD (parent);
  Track *track = gst_pad_get_element_private (pad);
  g_autoptr (GstEvent) event = taken;
  GstClockTime start, duration;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      interrupt (self);
      break;
    case GST_EVENT_FLUSH_STOP:
      if (track == &self->tracks[GST_CL_MAIN][GST_CL_VIDEO]) {
        break_own_event (self);
        gst_cl_recorder_drain (self->recorder);
        /* An earlier EOS has closed it, and no flush comes to it. */
        if (!gst_pad_is_linked (self->trigger))
          set_open (self, self->trigger, TRUE);
      }
      open_pad (GST_ELEMENT (self), pad, NULL);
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
  const Track *track = gst_pad_get_element_private (pad);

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

static GstPad *
add_pad (GstClRecord *self, const gchar *name)
{
  GstElement *element = GST_ELEMENT (self);
  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (element, name), name);

  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    for (guint j = 0; j < GST_CL_MEDIA; j++) {
      if (g_str_equal (name, pad_names[i][j])) {
        self->tracks[i][j] = (Track){ .stream = i, .medium = j };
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

static GstPad *
gst_cl_record_request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstPad) taken =
      gst_element_get_static_pad (element, template->name_template);

  return taken ? NULL :
                 add_pad (GST_CL_RECORD (element), template->name_template);
}

static void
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

static gboolean
start (GstClRecord *self)
{
  g_autofree gchar *folder = copy_text (self, &self->folder, ".");
  g_autoptr (GPtrArray) recovered = g_ptr_array_new_with_free_func (g_free);

  if (!check_folder (self))
    return FALSE;
  gst_cl_hidden_recover (folder, recovered);
  for (guint i = 0; i < recovered->len; i++)
    post_clip (self,
        &(GstClOutcome){
            .part = 1, .is_last = TRUE, .location = recovered->pdata[i] },
        TRUE);

  self->has_failed = self->has_overflowed = FALSE;
  g_rec_mutex_lock (&self->lock);
  self->recorder = gst_cl_recorder_new (announce, self);
  g_rec_mutex_unlock (&self->lock);
  gst_cl_recorder_set_lengths (self->recorder, SECONDS (self->before),
      SECONDS (self->after), SECONDS (self->max_duration));
  gst_element_foreach_sink_pad (GST_ELEMENT (self), open_pad, NULL);
  return TRUE;
}

/* The lock is let go first, since a handler of the last clips may emit `stop`.
 */
static void
stop (GstClRecord *self)
{
  g_rec_mutex_lock (&self->lock);
  self->is_started = FALSE;
  break_own_event (self);
  for (guint i = 0; i < GST_CL_STREAMS; i++)
    self->tracks[i][GST_CL_VIDEO].has_had_eos = FALSE;
  GstClRecorder *recorder = g_steal_pointer (&self->recorder);
  g_rec_mutex_unlock (&self->lock);
  if (recorder)
    gst_cl_recorder_free (recorder);
}

static GstStateChangeReturn
gst_cl_record_change_state (GstElement *element, GstStateChange transition)
{
  GstClRecord *self = GST_CL_RECORD (element);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start (self))
    return GST_STATE_CHANGE_FAILURE;

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);
  set_flag (self, &self->is_playing,
      GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING ||
      transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
    gst_cl_recorder_set_paused (
        self->recorder, transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    post_end (self);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop (self);
  return result;
}

/* A bin sends a seek to its sinks. */
static gboolean
gst_cl_record_send_event (GstElement *element, GstEvent *event)
{
  GstPad *trigger = GST_CL_RECORD (element)->trigger;
  g_autoptr (GstPad) video = gst_element_get_static_pad (element, "video");

  if (GST_EVENT_IS_UPSTREAM (event))
    return gst_pad_push_event (
        gst_pad_is_linked (trigger) ? trigger : video, event);
  gst_event_unref (event);
  return FALSE;
}

static void
gst_cl_record_finalize (GObject *object)
{
  gst_cl_settings_clear (object);
  g_rec_mutex_clear (&GST_CL_RECORD (object)->lock);
  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define FIELD(field) GST_CL_FIELD (GstClRecord, field)

static void
install_properties (GstClRecordClass *klass)
{
  gst_cl_settings_install (klass, FIELD (folder),
      g_param_spec_string ("folder", "Folder",
          "Where clips go. It is made if it is missing.", ".",
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (prefix),
      g_param_spec_string ("prefix", "Prefix", "The start of each file's name",
          "event", GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (before),
      g_param_spec_double ("before", "Before",
          "Seconds that a clip has before its event, at least", 0, MAX_MARGIN,
          3, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (after),
      g_param_spec_double ("after", "After",
          "Seconds that a clip has after its event", 0, MAX_MARGIN, 2,
          GST_CL_PARAM_CAPS));

  /**
   * GstClRecord:max-duration:
   *
   * Since: 0.4
   */
  gst_cl_settings_install (klass, FIELD (max_duration),
      g_param_spec_double ("max-duration", "Maximum duration",
          "Seconds after which an event goes on in another clip, from the next "
          "key frame (0 = no limit)",
          0, LONGEST_CLIP, 600, GST_CL_PARAM_CAPS));

  /**
   * GstClRecord:keep-going:
   *
   * Since: 0.4
   */
  gst_cl_settings_install (klass, FIELD (keeps_going),
      g_param_spec_boolean ("keep-going", "Keep going",
          "After posting a write error, let the stream go on, and try later "
          "clips",
          FALSE, GST_CL_PARAM_CAPS));
}

static void
add_template (
    GstElementClass *klass, const gchar *name, GstPadPresence presence)
{
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, GST_PAD_SINK, presence, GST_CAPS_ANY));
}

static void
gst_cl_record_class_init (GstClRecordClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Event recorder",
      "Sink/File", "Writes a clip of each motion event from encoded packets",
      GST_CL_AUTHOR);
  add_template (element_class, "trigger", GST_PAD_ALWAYS);
  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    for (guint j = 0; j < GST_CL_MEDIA; j++)
      add_template (element_class, pad_names[i][j],
          i == GST_CL_MAIN && j == GST_CL_VIDEO ? GST_PAD_ALWAYS :
                                                  GST_PAD_REQUEST);
  }
  install_properties (klass);

  /**
   * GstClRecord::format-name:
   * @event: the event's number
   * @running_time: its start
   *
   * Returns: (transfer full) (nullable): the clip's name, with no folder or
   * extension, or %NULL for `prefix` and the running time
   *
   * Since: 0.3
   */
  format_name_signal = g_signal_new ("format-name", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST, 0, g_signal_accumulator_first_wins, NULL, NULL,
      G_TYPE_STRING, 2, G_TYPE_UINT, G_TYPE_UINT64);

  /**
   * GstClRecord::start:
   *
   * Begins an event of the application's own at the newest video packet, with
   * the usual margins. Its number is 0. A repeat does nothing.
   *
   * Since: 0.4
   */
  g_signal_new_class_handler ("start", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_record_start),
      NULL, NULL, NULL, G_TYPE_NONE, 0);

  /**
   * GstClRecord::stop:
   *
   * Finishes the event that #GstClRecord::start began, at the newest video
   * packet. A repeat does nothing.
   *
   * Since: 0.4
   */
  g_signal_new_class_handler ("stop", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_record_stop),
      NULL, NULL, NULL, G_TYPE_NONE, 0);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_record_finalize;
  element_class->change_state = gst_cl_record_change_state;
  element_class->request_new_pad = gst_cl_record_request_new_pad;
  element_class->send_event = gst_cl_record_send_event;
  element_class->release_pad = gst_cl_record_release_pad;
}

static void
gst_cl_record_init (GstClRecord *self)
{
  gst_cl_settings_init (self);
  g_rec_mutex_init (&self->lock);
  self->newest = self->newest_footage = GST_CLOCK_STIME_NONE;
  GST_OBJECT_FLAG_SET (self, GST_ELEMENT_FLAG_SINK);
  add_pad (self, "video");
  self->trigger = add_pad (self, "trigger");
}
