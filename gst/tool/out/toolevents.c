/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolevents.h"

#include "gst/record/gstcltime.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolpicture.h"
#include "toolrecords.h"
#include "toolreport.h"
#include "toolstop.h"

#include <math.h>

/* How long a frame with an object is kept, in case an event begins. */
#define SNAPSHOT_MEMORY (6 * (GstClockTimeDiff) GST_SECOND)

typedef struct {
  guint number;
  GstClockTimeDiff start, end;
  /* The message that finished it, or NULL while it is open. */
  GstStructure *finish;
  /* Its files' name, with no folder or extension. */
  gchar *name;
  gboolean wants_clip, wants_snapshot, is_interrupted;
  gchar *snapshot;
  /* A GstValueArray of its clips' paths. */
  GValue clips;
  /* What only a report is told in its `end`. */
  GstStructure *details;
  /* A file's records that come after its `end`. They wait for that, so that
   * their order does not depend on the disk. */
  GQueue followers;
} Event;

void
tool_events_init (
    ToolEvents *self, ToolInput *input, ToolFeed *feed, ToolClips *clips)
{
  *self = (ToolEvents){ input, feed, clips,
    .snapshot = { input->settings->watch, input->settings->only },
    .watch = { input } };
}

static gboolean
is_camera (const ToolEvents *self)
{
  return g_atomic_int_get (&self->input->is_camera);
}

gint64
tool_events_get_date (const ToolEvents *self, GstClockTimeDiff time)
{
  if (!is_camera (self))
    return tool_input_get_date (self->input, time);

  GstClockTimeDiff lag = tool_feed_get_lag (self->feed);
  return GST_CLOCK_STIME_IS_VALID (lag) ?
      g_get_real_time () - g_get_monotonic_time () +
          (time + lag) / (GstClockTimeDiff) GST_USECOND :
      g_get_real_time ();
}

static GstStructure *
new_record (const ToolEvents *self, const gchar *type, GstClockTimeDiff time)
{
  return tool_record_new (type, self->input, tool_events_get_date (self, time));
}

static gboolean
is_due (const ToolEvents *self, const Event *event)
{
  return event->finish &&
      (!self->clips ||
          self->now >=
              event->end + gst_cl_from_seconds (self->input->settings->after));
}

static void
report (const ToolEvents *self, GstStructure *record)
{
  for (GList *link = self->pending.tail; link && !is_camera (self);
       link = link->prev) {
    if (is_due (self, link->data)) {
      g_queue_push_tail (&((Event *) link->data)->followers, record);
      return;
    }
  }
  tool_records_add (self->input, record);
}

static void
set_time (const ToolEvents *self, GstStructure *record, const gchar *field,
    GstClockTimeDiff time)
{
  gst_structure_set (record, field, G_TYPE_DOUBLE,
      MAX (gst_cl_to_seconds (time + self->offset), 0), NULL);
}

static GstStructure *
new_event_record (const ToolEvents *self, const gchar *type, const Event *event,
    GstClockTimeDiff time)
{
  GstStructure *record = new_record (self, type, time);

  gst_structure_set (record, "event", G_TYPE_UINT, event->number, NULL);
  set_time (self, record, "start", event->start);
  return record;
}

static gchar *
name_event (const ToolEvents *self, GstClockTimeDiff start)
{
  const ToolInput *input = self->input;
  gint seconds = gst_cl_to_seconds (start);

  if (!g_atomic_int_get (&input->is_camera))
    return g_strdup_printf ("%s-%02dh%02dm%02ds", input->stem, seconds / 3600,
        seconds / 60 % 60, seconds % 60);

  g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (
      tool_events_get_date (self, start) / G_USEC_PER_SEC);
  g_autofree gchar *when = g_date_time_format (date, "%F-%Hh%Mm%Ss");
  return g_strdup_printf ("%s-%s", input->stem, when);
}

/* Sets the message's boxes, in the displayed pixels that a snapshot has. */
static void
set_boxes (GstStructure *record, GstMessage *message)
{
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_ELEMENT (message->src)->sinkpads->data);
  GstVideoInfo info;

  gst_structure_set_value (record, "boxes",
      gst_structure_get_value (gst_message_get_structure (message), "boxes"));
  if (!caps || !gst_video_info_from_caps (&info, caps))
    return;

  const GValue *boxes = gst_structure_get_value (record, "boxes");
  gdouble stretch = (gdouble) tool_picture_size (caps).w / info.width;
  for (guint i = 0; i < gst_value_array_get_size (boxes); i++) {
    const GValue *box = gst_value_array_get_value (boxes, i);
    GValue *x = (GValue *) gst_value_array_get_value (box, 0);
    GValue *width = (GValue *) gst_value_array_get_value (box, 2);
    gint right = g_value_get_int (x) + g_value_get_int (width);

    g_value_set_int (x, floor (g_value_get_int (x) * stretch));
    g_value_set_int (width, lround (right * stretch) - g_value_get_int (x));
  }
}

static void
set_path (GstStructure *record, const gchar *field, const gchar *path)
{
  if (path) {
    g_autofree gchar *valid = g_utf8_make_valid (path, -1);

    gst_structure_set (record, field, G_TYPE_STRING, valid, NULL);
  }
}

/* Gives @record what a @message says about labels, which it does with a model.
 */
static void
set_labels (GstStructure *record, const GstStructure *message)
{
  static const gchar *const fields[] = { "labels", "categories",
    "description" };

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    if (gst_structure_has_field (message, fields[i]))
      gst_structure_set_value (
          record, fields[i], gst_structure_get_value (message, fields[i]));
  }
}

/* Takes @cause, a failure to write in @folder. A report that has limits makes
 * room on a full disk, and then only the one file is lost. */
static void
note_failure (
    ToolEvents *self, const gchar *folder, GError *cause, GError **error)
{
  if (cause->code == TOOL_ERROR_NO_SPACE &&
      tool_report_makes_room (self->input, folder))
    tool_records_warn (self->input, "%s", cause->message);
  else
    tool_fail (error, cause->code, "%s", cause->message);
  g_error_free (cause);
}

/* The second time, it replaces the first. */
static void
save_snapshot (ToolEvents *self, Event *event, GError **error)
{
  g_autofree gchar *file = g_strconcat (event->name, ".jpg", NULL);
  g_autofree gchar *first = g_build_filename (
      self->input->settings->snapshots, self->input->subfolder, file, NULL);
  GError *cause = NULL;
  gchar *path = tool_snapshot_save (&self->snapshot,
      event->snapshot ? event->snapshot : first, event->snapshot != NULL,
      &cause);

  if (cause)
    note_failure (self, self->input->settings->snapshots, cause, error);
  if (path) {
    tool_snapshot_describe (&self->snapshot, event->details);
    tool_report_add_file (self->input, event->number, 0, path);
    g_free (event->snapshot);
    event->snapshot = path;
  }
}

static void
begin (ToolEvents *self, GstMessage *message, GstClockTimeDiff time,
    const ToolFrame *frame, GError **error)
{
  ToolPiece *piece = tool_input_find_piece (self->input, time);
  Event *event = g_new0 (Event, 1);

  /* A camera's numbers go on from one connection to the next. */
  event->number = self->input->earlier_events +
      g_atomic_int_add (&self->input->events, 1) + 1;
  piece->events++;
  event->details = gst_structure_new_empty ("details");
  event->start = time;
  event->name = name_event (self, time);
  gst_value_array_init (&event->clips, 1);
  tool_report_claim (self->input, piece, event->number, &event->name);
  event->wants_snapshot = self->input->settings->snapshots != NULL;
  event->wants_clip = self->clips != NULL;
  if (event->wants_clip)
    tool_clips_begin (self->clips, event->number, time, event->name);
  if (event->wants_snapshot && frame) {
    if (self->snapshot.time < time)
      tool_snapshot_forget (&self->snapshot);
    tool_snapshot_see (&self->snapshot, frame, TRUE);
    save_snapshot (self, event, error);
  }
  g_queue_push_tail (&self->pending, event);

  GstStructure *record = new_event_record (self, "begin", event, time);
  set_boxes (record, message);
  set_labels (record, gst_message_get_structure (message));
  set_path (record, "snapshot", event->snapshot);
  gst_structure_set (
      record, TOOL_REPORT_FIELD, GST_TYPE_STRUCTURE, event->details, NULL);
  report (self, record);
}

/* Takes @message. */
static void
finish (ToolEvents *self, Event *event, GstStructure *message,
    GstClockTimeDiff time, GError **error)
{
  event->end = MAX (time, event->start);
  event->finish = message;
  if (self->input->settings->has_model) {
    g_autofree gchar *words = tool_names_describe (
        &self->names, gst_structure_get_value (message, "ids"));

    gst_structure_set (message, "description", G_TYPE_STRING, words, NULL);
  }
  if (event->wants_clip)
    tool_clips_finish (self->clips, event->number, event->end);
  if (event->wants_snapshot)
    save_snapshot (self, event, error);
  tool_snapshot_forget (&self->snapshot);
}

static void
pass_on (ToolEvents *self, const GstStructure *s, GstClockTimeDiff time)
{
  GstStructure *record = new_record (self, gst_structure_get_name (s), time);

  set_time (self, record, "at", time);
  for (gint i = 0; i < gst_structure_n_fields (s); i++) {
    const gchar *name = gst_structure_nth_field_name (s, i);

    if (!g_str_has_suffix (name, "-time"))
      gst_structure_set_value (record, name, gst_structure_get_value (s, name));
  }
  if (!self->input->settings->has_model)
    gst_structure_remove_fields (record, "label", "category", NULL);
  if (gst_structure_has_name (record, "crossing"))
    tool_watch_add_crossing (&self->watch, record);
  report (self, record);
}

static Event *
get_open (ToolEvents *self)
{
  Event *last = g_queue_peek_tail (&self->pending);

  return last && !last->finish ? last : NULL;
}

static void
take (ToolEvents *self, GstMessage *message, const ToolFrame *frame,
    GError **error)
{
  const GstStructure *s = gst_message_get_structure (message);
  Event *open = get_open (self);
  guint64 time;

  if (!gst_structure_get_uint64 (s, "running-time", &time))
    return;
  if (!gst_structure_has_name (s, "motion")) {
    pass_on (self, s, time);
  } else if (gst_structure_has_field (s, "motion_begin")) {
    begin (self, message, time, frame, error);
  } else if (gst_structure_has_field (s, "motion_finished") && open) {
    open->is_interrupted = !frame && tool_is_stopping ();
    finish (self, open, gst_structure_copy (s), time, error);
  }
}

void
tool_events_take (ToolEvents *self, GstMessage *message, GError **error)
{
  take (self, message, NULL, error);
}

void
tool_events_see (ToolEvents *self, const ToolFrame *frame, GError **error)
{
  self->now = frame->time;
  tool_watch_see (&self->watch, frame, frame->time + self->offset,
      tool_events_get_date (self, frame->time));
  if (!get_open (self))
    tool_names_forget (&self->names);
  if (self->input->settings->has_model)
    tool_names_see (&self->names, frame->analysed);
  for (GList *link = frame->messages.head; link; link = link->next)
    take (self, link->data, frame, error);
  if (self->clips)
    tool_clips_advance (self->clips, frame->time);
  if (!self->input->settings->snapshots)
    return;
  if (!get_open (self) && self->snapshot.time < frame->time - SNAPSHOT_MEMORY)
    tool_snapshot_forget (&self->snapshot);
  tool_snapshot_see (&self->snapshot, frame, FALSE);
}

void
tool_events_warn (ToolEvents *self, GstClockTimeDiff start,
    GstClockTimeDiff end, const gchar *why)
{
  g_autofree gchar *from =
      tool_console_clock (MAX (gst_cl_to_seconds (start + self->offset), 0), 1);
  g_autofree gchar *to =
      tool_console_clock (MAX (gst_cl_to_seconds (end + self->offset), 0), 1);
  g_autofree gchar *reason =
      g_strdup_printf ("From %s to %s, %s", from, to, why);
  GstStructure *record = new_record (self, "warning", start);

  set_time (self, record, "start", start);
  set_time (self, record, "end", end);
  gst_structure_set (record, "reason", G_TYPE_STRING, reason, NULL);
  report (self, record);
}

/* Reports the oldest event, and frees it. */
static void
report_oldest (ToolEvents *self)
{
  g_autofree Event *event = g_queue_pop_head (&self->pending);
  GstStructure *record = new_event_record (self, "end", event, event->end);

  set_time (self, record, "end", event->end);
  gst_structure_set (record, "objects", G_TYPE_UINT,
      gst_value_array_get_size (gst_structure_get_value (event->finish, "ids")),
      NULL);
  gst_structure_set_value (
      record, "zones", gst_structure_get_value (event->finish, "zones"));
  set_labels (record, event->finish);
  if (gst_value_array_get_size (&event->clips) > 0) {
    gst_structure_set_value (
        record, "clip", gst_value_array_get_value (&event->clips, 0));
    gst_structure_set_value (record, "clips", &event->clips);
  }
  set_path (record, "snapshot", event->snapshot);
  if (event->is_interrupted)
    gst_structure_set (record, "interrupted", G_TYPE_BOOLEAN, TRUE, NULL);
  gst_structure_set (
      record, TOOL_REPORT_FIELD, GST_TYPE_STRUCTURE, event->details, NULL);
  tool_records_add (self->input, record);
  while (event->followers.head)
    tool_records_add (self->input, g_queue_pop_head (&event->followers));

  gst_structure_free (event->finish);
  gst_structure_free (event->details);
  g_value_unset (&event->clips);
  g_free (event->snapshot);
  g_free (event->name);
}

/* Gives an event the clip that @about tells of: a `clip` message, or the
 * details of a warning or an error that a part has none. */
static void
settle_clip (ToolEvents *self, const GstStructure *about)
{
  const gchar *uri = gst_structure_get_string (about, "uri");
  g_autofree gchar *path = uri ? g_filename_from_uri (uri, NULL, NULL) : NULL;
  guint number = 0, part = 0;
  gboolean is_last = TRUE;
  guint64 lead;

  gst_structure_get (about, "event", G_TYPE_UINT, &number, "part", G_TYPE_UINT,
      &part, "last", G_TYPE_BOOLEAN, &is_last, NULL);
  for (GList *link = self->pending.head; link; link = link->next) {
    Event *event = link->data;

    if (event->number != number)
      continue;
    event->wants_clip = !is_last;
    tool_report_add_file (self->input, number, part, path);
    if (path)
      gst_value_array_append_value (
          &event->clips, gst_structure_get_value (about, "location"));
    if (part == 1 && gst_structure_get_uint64 (about, "lead", &lead))
      gst_structure_set (event->details, "lead", G_TYPE_DOUBLE,
          gst_cl_to_seconds (lead), NULL);
  }
}

static void
take_clip (ToolEvents *self, const GstStructure *clip)
{
  const gchar *location = gst_structure_get_string (clip, "location");
  gboolean is_recovered, is_fallback;
  guint event;

  gst_structure_get (clip, "event", G_TYPE_UINT, &event, "recovered",
      G_TYPE_BOOLEAN, &is_recovered, "fallback", G_TYPE_BOOLEAN, &is_fallback,
      NULL);
  if (is_recovered)
    tool_records_warn (self->input, "A clip that %s cut short is now %s",
        event ? "a write error" : "a crash", location);
  if (is_fallback)
    tool_records_warn (self->input,
        "The stream to record missed part of an event, so %s is from the input",
        location);
}

static void
take_outcome (ToolEvents *self, GstMessage *message, GError **error)
{
  const GstStructure *about = NULL;
  g_autoptr (GError) cause = NULL;
  GError *failure = NULL;

  if (message->type == GST_MESSAGE_ELEMENT) {
    about = gst_message_get_structure (message);
    take_clip (self, about);
  } else if (message->type == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &cause, NULL);
    gst_message_parse_warning_details (message, &about);
    tool_records_warn (self->input, "%s", cause->message);
  } else {
    gst_message_parse_error (message, &cause, NULL);
    gst_message_parse_error_details (message, &about);
    if (cause->domain == GST_STREAM_ERROR)
      tool_fail (&failure, TOOL_ERROR_ANALYSIS, "%s", cause->message);
    else
      tool_check_output (g_steal_pointer (&cause), &failure);
    note_failure (self, self->input->settings->clips, failure, error);
  }
  if (about)
    settle_clip (self, about);
}

void
tool_events_poll (ToolEvents *self, GError **error)
{
  GstMessage *message;
  const Event *oldest;

  while (self->clips && (message = tool_clips_pop_message (self->clips))) {
    take_outcome (self, message, error);
    gst_message_unref (message);
  }
  while ((oldest = g_queue_peek_head (&self->pending)) && !oldest->wants_clip &&
      oldest->finish && (is_camera (self) || is_due (self, oldest)))
    report_oldest (self);
}

void
tool_events_finish (ToolEvents *self, GError **error)
{
  Event *open = get_open (self);

  /* clmotion failed, or was too slow to see the end of the stream. */
  if (open) {
    open->is_interrupted = tool_is_stopping ();
    finish (self, open,
        gst_structure_new_from_string ("motion,ids=<>,zones=<>"), self->now,
        error);
  }
  if (self->clips)
    tool_clips_close (self->clips);
  tool_events_poll (self, error);
  while (self->pending.head)
    report_oldest (self);
  tool_snapshot_forget (&self->snapshot);
  tool_names_forget (&self->names);
  tool_watch_finish (&self->watch);
}
