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
#include "gstclrecord-private.h"

/* Seconds. The margin before an event is kept in memory. */
#define MAX_MARGIN 3600
/* Seconds: a year. A clip's length in nanoseconds must have room for sums. */
#define LONGEST_CLIP 31536000

#define parent_class gst_cl_record_parent_class
G_DEFINE_TYPE (GstClRecord, gst_cl_record, GST_TYPE_ELEMENT);
GST_ELEMENT_REGISTER_DEFINE (
    clrecord, "clrecord", GST_RANK_NONE, gst_cl_record_get_type ());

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
              "lead", G_TYPE_UINT64, (guint64) MAX (outcome->lead, 0), "offset",
              G_TYPE_UINT64, (guint64) MAX (outcome->offset, 0), "part",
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

static GstPad *
gst_cl_record_request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstPad) taken =
      gst_element_get_static_pad (element, template->name_template);

  return taken ?
      NULL :
      gst_cl_record_add_pad (GST_CL_RECORD (element), template->name_template);
}

static gboolean
start (GstClRecord *self)
{
  g_autofree gchar *folder = gst_cl_record_copy_text (self, &self->folder, ".");
  g_autoptr (GPtrArray) recovered = g_ptr_array_new_with_free_func (g_free);

  if (!gst_cl_record_check_folder (self))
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
  gst_element_foreach_sink_pad (
      GST_ELEMENT (self), gst_cl_record_open_pad, NULL);
  return TRUE;
}

/* The lock is let go first, since a handler of the last clips may emit `stop`.
 */
static void
stop (GstClRecord *self)
{
  g_rec_mutex_lock (&self->lock);
  self->is_started = FALSE;
  gst_cl_record_break_own_event (self);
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
      add_template (element_class, gst_cl_record_pad_names[i][j],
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
  g_signal_new ("format-name", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0,
      g_signal_accumulator_first_wins, NULL, NULL, G_TYPE_STRING, 2,
      G_TYPE_UINT, G_TYPE_UINT64);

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
  gst_cl_record_add_pad (self, "video");
  self->trigger = gst_cl_record_add_pad (self, "trigger");
}
