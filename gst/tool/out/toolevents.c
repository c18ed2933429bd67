/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolevents.h"

#include "tooldate.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolrecords.h"
#include "toolreport.h"

/* How long a frame with an object is kept, in case an event begins. */
#define SNAPSHOT_MEMORY (6 * (GstClockTimeDiff) GST_SECOND)
/* Snapshots that may wait for the disk, each with its frame, before the
 * analysis waits too. */
#define MAX_UNWRITTEN 8
/* A record has this field until its picture is complete. */
#define AWAITS_PICTURE "awaits-picture"

typedef struct {
  guint number;
  GstClockTimeDiff start, end;
  /* The message that finished it, or NULL while it is open. */
  GstStructure *finish;
  /* Its files' name, with no folder or extension. */
  gchar *name;
  gboolean wants_clip, is_interrupted;
  /* The snapshots that are yet to be written, and the path of the last. */
  guint unwritten;
  gchar *snapshot;
  /* A GstValueArray of its clips' paths. */
  GValue clips;
  /* What only a report is told in its `end`. */
  GstStructure *details;
  /* A file's records that come after its `end`. They wait for that, so that
   * their order does not depend on the disk. */
  GQueue followers;
} Event;

typedef struct {
  Event *event;
  GstSample *frame;
  /* The record that waits for it, or NULL. */
  GstStructure *begin;
} SnapshotJob;

gint64
tool_events_get_date (const ToolEvents *self, GstClockTimeDiff time)
{
  if (!tool_is_camera (self->input))
    return tool_input_get_date (self->input, time);
  return self->date ? self->date + (time - self->now) / (gint64) GST_USECOND :
                      g_get_real_time ();
}

static gboolean
is_due (const ToolEvents *self, const Event *event)
{
  return event->finish &&
      (!self->input->settings->clips ||
          self->now >=
              event->end + tool_from_seconds (self->input->settings->after));
}

static void
empty_outbox (ToolEvents *self)
{
  while (self->outbox.head &&
      !gst_structure_has_field (self->outbox.head->data, AWAITS_PICTURE))
    tool_records_add (self->input, g_queue_pop_head (&self->outbox));
}

void
tool_events_add (ToolEvents *self, GstStructure *record)
{
  /* A camera's clips are completed as it goes offline, unless they come from
   * another stream. Their events are then told first. */
  gboolean is_offline =
      gst_structure_has_name (record, "offline") && !self->input->record;

  for (GList *link = self->pending.tail; link; link = link->prev) {
    Event *event = link->data;

    if (tool_is_camera (self->input) ? is_offline || event->followers.head :
                                       is_due (self, event)) {
      g_queue_push_tail (&event->followers, record);
      return;
    }
  }
  g_queue_push_tail (&self->outbox, record);
  empty_outbox (self);
}

static GstStructure *
new_event_record (const ToolEvents *self, const gchar *type, const Event *event,
    GstClockTimeDiff time)
{
  GstStructure *record = tool_record_new (
      type, self->input, tool_events_get_date (self, time), NULL);

  gst_structure_set (record, "event", G_TYPE_UINT, event->number, NULL);
  tool_record_set_time (record, "start", event->start);
  return record;
}

gchar *
tool_events_make_name (const ToolEvents *self, GstClockTimeDiff start)
{
  const ToolInput *input = self->input;
  gint seconds = tool_to_seconds (start);

  if (!tool_is_camera (input))
    return g_strdup_printf ("%s-%02dh%02dm%02ds", input->stem, seconds / 3600,
        seconds / 60 % 60, seconds % 60);

  g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (
      tool_events_get_date (self, start) / G_USEC_PER_SEC);
  g_autofree gchar *when = g_date_time_format (date, "%F-%Hh%Mm%Ss");
  return g_strdup_printf ("%s-%s", input->stem, when);
}

gchar *
tool_events_name (ToolEvents *self, guint event, GstClockTimeDiff time)
{
  gchar *name = tool_events_make_name (self, time);

  tool_report_claim (
      self->input, tool_input_find_piece (self->input, time), event, &name);
  g_queue_push_tail (&self->claimed, g_strdup (name));
  return name;
}

/* Brings a @box of @message's into the displayed pixels that a snapshot has. */
static void
display_box (const GValue *box, GstMessage *message)
{
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_ELEMENT (message->src)->sinkpads->data);
  GValue *x = (GValue *) gst_value_array_get_value (box, 0);
  GValue *width = (GValue *) gst_value_array_get_value (box, 2);
  GstVideoRectangle shown = { .x = g_value_get_int (x),
    .w = g_value_get_int (width) };

  if (caps)
    shown = tool_picture_box (caps, shown);
  g_value_set_int (x, shown.x);
  g_value_set_int (width, shown.w);
}

static void
set_boxes (GstStructure *record, GstMessage *message)
{
  gst_structure_set_value (record, "boxes",
      gst_structure_get_value (gst_message_get_structure (message), "boxes"));

  const GValue *boxes = gst_structure_get_value (record, "boxes");
  for (guint i = 0; i < gst_value_array_get_size (boxes); i++)
    display_box (gst_value_array_get_value (boxes, i), message);
}

static void
set_path (GstStructure *record, const gchar *field, const gchar *path)
{
  g_autofree gchar *valid = path ? g_utf8_make_valid (path, -1) : NULL;

  if (valid)
    gst_structure_set (record, field, G_TYPE_STRING, valid, NULL);
}

void
tool_events_hold (GstStructure *record)
{
  gst_structure_set (record, AWAITS_PICTURE, G_TYPE_BOOLEAN, TRUE, NULL);
}

void
tool_events_release (ToolEvents *self, GstStructure *record, const gchar *field,
    const gchar *path)
{
  gst_structure_remove_field (record, AWAITS_PICTURE);
  set_path (record, field, path);
  empty_outbox (self);
}

/* Gives @record what a @message says of labels, if there is a model. */
static void
set_labels (GstStructure *record, const GstStructure *message)
{
  static const gchar *const fields[] = { "labels", "categories", "description",
    NULL };

  tool_record_copy_fields (record, message, fields);
}

void
tool_events_fail (ToolEvents *self, const gchar *folder, GError *cause)
{
  if (cause->code == TOOL_ERROR_NO_SPACE &&
      tool_report_makes_room (self->input, folder))
    tool_records_warn (self->input, "%s", cause->message);
  else
    tool_fail (self->error, cause->code, "%s", cause->message);
  g_error_free (cause);
}

/* Reports the oldest event, and frees it. */
static void
report_oldest (ToolEvents *self)
{
  g_autofree Event *event = g_queue_pop_head (&self->pending);
  GstStructure *record = new_event_record (self, "end", event, event->end);

  tool_record_set_time (record, "end", event->end);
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
  g_queue_push_tail (&self->outbox, record);
  while (event->followers.head)
    g_queue_push_tail (&self->outbox, g_queue_pop_head (&event->followers));

  gst_structure_free (event->finish);
  gst_structure_free (event->details);
  g_value_unset (&event->clips);
  g_free (event->snapshot);
  g_free (event->name);
}

/* Reports the events whose files are complete, or with @all every one. */
static void
report_complete (ToolEvents *self, gboolean all)
{
  const Event *oldest;

  while ((oldest = g_queue_peek_head (&self->pending)) &&
      (all ||
          (!oldest->wants_clip && !oldest->unwritten && oldest->finish &&
              (tool_is_camera (self->input) || is_due (self, oldest)))))
    report_oldest (self);
  empty_outbox (self);
}

/* On the writer's thread. An event's second snapshot replaces its first. */
static void
write_snapshot (gpointer data, gpointer events)
{
  g_autofree SnapshotJob *job = data;
  ToolEvents *self = events;
  Event *event = job->event;
  const gchar *folder = self->input->settings->snapshots;
  g_autofree gchar *file = g_strconcat (event->name, ".jpg", NULL);
  g_autofree gchar *first =
      g_build_filename (folder, self->input->subfolder, file, NULL);
  GError *cause = NULL;
  gchar *path =
      tool_snapshot_save (job->frame, event->snapshot ? event->snapshot : first,
          event->snapshot != NULL, &cause);

  gst_sample_unref (job->frame);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  if (cause)
    tool_events_fail (self, folder, cause);
  if (path) {
    tool_report_add_file (self->input, event->number, 0, path, 0);
    g_free (event->snapshot);
    event->snapshot = path;
  }
  if (job->begin)
    tool_events_release (self, job->begin, "snapshot", event->snapshot);
  event->unwritten--;
  report_complete (self, FALSE);
  g_cond_signal (&self->written);
}

static void
save_snapshot (ToolEvents *self, Event *event, GstStructure *begin)
{
  if (!self->snapshot.frame)
    return;

  SnapshotJob job = { .event = event,
    .frame = gst_sample_ref (self->snapshot.frame),
    .begin = begin };
  tool_snapshot_describe (&self->snapshot, event->details);
  if (begin)
    tool_events_hold (begin);
  event->unwritten++;
  g_thread_pool_push (self->writer, g_memdup2 (&job, sizeof job), NULL);
}

void
tool_events_start (
    ToolEvents *self, ToolInput *input, ToolPipeline *pipeline, GError **error)
{
  *self = (ToolEvents){ .input = input,
    .pipeline = pipeline,
    .error = error,
    .writer = g_thread_pool_new (write_snapshot, self, 1, FALSE, NULL),
    .snapshot = { .watch = input->settings->watch,
        .only = input->settings->only },
    .watch = {
        .input = input, .count = tool_pipeline_get (pipeline, "count") } };
}

static void
begin (ToolEvents *self, GstMessage *message, GstClockTimeDiff time,
    const ToolFrame *frame)
{
  Event *event = g_new0 (Event, 1);

  event->number = self->input->earlier_events +
      g_atomic_int_add (&self->input->events, 1) + 1;
  tool_input_find_piece (self->input, time)->events++;
  event->details = gst_structure_new_empty ("details");
  event->start = time;
  /* clrecord has asked for the name already, if it has heard of the event. */
  event->wants_clip = self->claimed.head != NULL;
  if (!event->wants_clip)
    g_free (tool_events_name (self, event->number, time));
  event->name = g_queue_pop_head (&self->claimed);
  gst_value_array_init (&event->clips, 1);
  g_queue_push_tail (&self->pending, event);

  GstStructure *record = new_event_record (self, "begin", event, time);
  set_boxes (record, message);
  set_labels (record, gst_message_get_structure (message));
  if (self->input->settings->snapshots && frame) {
    if (self->snapshot.time < time)
      tool_snapshot_forget (&self->snapshot);
    tool_snapshot_see (&self->snapshot, frame, TRUE);
    save_snapshot (self, event, record);
  }
  gst_structure_set (
      record, TOOL_REPORT_FIELD, GST_TYPE_STRUCTURE, event->details, NULL);
  tool_events_add (self, record);
}

/* Takes @message. With no @frame, the stream has ended or paused. */
static void
finish (ToolEvents *self, Event *event, GstStructure *message,
    GstClockTimeDiff time, const ToolFrame *frame)
{
  event->end = MAX (time, event->start);
  event->finish = message;
  event->is_interrupted = !frame && tool_input_is_stopping (self->input);
  save_snapshot (self, event, NULL);
  tool_snapshot_forget (&self->snapshot);
}

GstClockTimeDiff
tool_events_get_time (const ToolEvents *self, GstMessage *message)
{
  guint64 running_time = 0;

  gst_structure_get_uint64 (
      gst_message_get_structure (message), "running-time", &running_time);
  return tool_pipeline_get_time (self->pipeline, running_time);
}

GstStructure *
tool_events_convert (const ToolEvents *self, GstMessage *message)
{
  const GstStructure *s = gst_message_get_structure (message);
  GstClockTimeDiff time = tool_events_get_time (self, message);
  GstStructure *record = tool_record_new (gst_structure_get_name (s),
      self->input, tool_events_get_date (self, time), NULL);

  tool_record_set_time (record, "at", time);
  for (gint i = 0; i < gst_structure_n_fields (s); i++) {
    const gchar *name = gst_structure_nth_field_name (s, i);

    if (!g_str_has_suffix (name, "-time"))
      gst_structure_set_value (record, name, gst_structure_get_value (s, name));
  }
  if (!self->input->settings->has_model)
    gst_structure_remove_fields (
        record, "label", "category", "confidence", NULL);
  if (gst_structure_has_field (record, "box"))
    display_box (gst_structure_get_value (record, "box"), message);
  return record;
}

static Event *
get_open (ToolEvents *self)
{
  Event *last = g_queue_peek_tail (&self->pending);

  return last && !last->finish ? last : NULL;
}

/* Takes the messages that have waited for @frame, which may be NULL. */
static void
take_messages (ToolEvents *self, const ToolFrame *frame)
{
  while (self->messages.head) {
    g_autoptr (GstMessage) message = g_queue_pop_head (&self->messages);
    const GstStructure *s = gst_message_get_structure (message);
    GstClockTimeDiff time = tool_events_get_time (self, message);

    if (!gst_structure_has_name (s, "motion"))
      tool_events_add (self, tool_events_convert (self, message));
    else if (gst_structure_has_field (s, "motion_begin"))
      begin (self, message, time, frame);
    else if (gst_structure_has_field (s, "motion_finished") && get_open (self))
      finish (self, get_open (self), gst_structure_copy (s), time, frame);
  }
}

void
tool_events_take (ToolEvents *self, GstMessage *message)
{
  g_queue_push_tail (&self->messages, gst_message_ref (message));
}

void
tool_events_see (ToolEvents *self, const ToolFrame *frame)
{
  self->now = frame->time;
  self->date = frame->date;
  tool_watch_see (
      &self->watch, frame, tool_events_get_date (self, frame->time));
  take_messages (self, frame);
  report_complete (self, FALSE);
  if (!self->input->settings->snapshots)
    return;
  if (!get_open (self) && self->snapshot.time < frame->time - SNAPSHOT_MEMORY)
    tool_snapshot_forget (&self->snapshot);
  tool_snapshot_see (&self->snapshot, frame, FALSE);
  while (g_thread_pool_unprocessed (self->writer) > MAX_UNWRITTEN)
    g_cond_wait (&self->written, &self->lock);
}

void
tool_events_warn (ToolEvents *self, GstClockTimeDiff start,
    GstClockTimeDiff end, const gchar *why)
{
  g_autofree gchar *from =
      tool_console_clock (MAX (tool_to_seconds (start), 0), 1);
  g_autofree gchar *to = tool_console_clock (MAX (tool_to_seconds (end), 0), 1);
  g_autofree gchar *reason =
      g_strdup_printf ("From %s to %s, %s", from, to, why);
  GstStructure *record = tool_record_new (
      "warning", self->input, tool_events_get_date (self, start), NULL);

  tool_record_set_time (record, "start", start);
  tool_record_set_time (record, "end", end);
  gst_structure_set (record, "reason", G_TYPE_STRING, reason, NULL);
  tool_events_add (self, record);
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
  guint64 lead = 0, offset = 0;

  gst_structure_get (about, "event", G_TYPE_UINT, &number, "part", G_TYPE_UINT,
      &part, "last", G_TYPE_BOOLEAN, &is_last, "lead", G_TYPE_UINT64, &lead,
      "offset", G_TYPE_UINT64, &offset, NULL);
  /* A write can fail before the frame that began its event has come. */
  if (self->claimed.head &&
      number > self->input->earlier_events + self->input->events)
    take_messages (self, NULL);
  for (GList *link = self->pending.head; link; link = link->next) {
    Event *event = link->data;

    if (event->number != number)
      continue;
    event->wants_clip = !is_last;
    tool_report_add_file (self->input, number, part, path,
        event->start + (GstClockTimeDiff) (offset - lead));
    if (path)
      gst_value_array_append_value (
          &event->clips, gst_structure_get_value (about, "location"));
    if (part == 1 && path)
      gst_structure_set (
          event->details, "lead", G_TYPE_DOUBLE, tool_to_seconds (lead), NULL);
  }
}

static void
warn_of_clip (ToolEvents *self, const GstStructure *clip)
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

void
tool_events_take_clip (ToolEvents *self, GstMessage *message)
{
  const GstStructure *about = NULL;
  g_autoptr (GError) cause = NULL;
  GError *failure = NULL;

  if (message->type == GST_MESSAGE_ELEMENT) {
    about = gst_message_get_structure (message);
    warn_of_clip (self, about);
  } else if (message->type == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &cause, NULL);
    gst_message_parse_warning_details (message, &about);
  } else if (message->type == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &cause, NULL);
    gst_message_parse_error_details (message, &about);
  }

  /* Video that no muxer holds is still analysed. */
  if (cause &&
      (message->type == GST_MESSAGE_WARNING ||
          cause->domain == GST_STREAM_ERROR)) {
    tool_records_warn (self->input, "%s", cause->message);
  } else if (cause && !about) {
    tool_fail (self->error, TOOL_ERROR_ANALYSIS, "%s", cause->message);
  } else if (cause) {
    tool_check_output (g_steal_pointer (&cause), &failure);
    tool_events_fail (self, self->input->settings->clips, failure);
  }
  if (about)
    settle_clip (self, about);
  report_complete (self, FALSE);
}

void
tool_events_pause (ToolEvents *self)
{
  if (!*self->error)
    take_messages (self, NULL);
  /* clmotion failed, or was too slow to see the end of the stream. */
  if (get_open (self))
    finish (self, get_open (self),
        gst_structure_new_from_string ("motion,ids=<>,zones=<>"), self->now,
        NULL);
  tool_snapshot_restart (&self->snapshot);
  tool_watch_pause (&self->watch);
  report_complete (self, FALSE);
}

void
tool_events_finish (ToolEvents *self)
{
  g_thread_pool_free (self->writer, FALSE, TRUE);
  report_complete (self, TRUE);
  g_queue_clear_full (&self->messages, (GDestroyNotify) gst_message_unref);
  g_queue_clear_full (&self->claimed, g_free);
}
