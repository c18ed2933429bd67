/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolevents.h"

#include "toolclip.h"
#include "toolconsole.h"
#include "toolpicture.h"
#include "toolreport.h"
#include "tooltime.h"

#include <math.h>

/* Seconds by which a message may follow the frame that it dates from. */
#define MESSAGE_DELAY 6
/* Seconds by which sound may arrive after the video that it goes with. */
#define SOUND_DELAY 0.5
/* Seconds of clmotion's `gap` that are worth keeping in memory. With a longer
 * one, a clip runs on for the rest. */
#define MAX_GAP 60

typedef struct {
  guint number;
  GstClockTimeDiff start, end;
  /* The message that finished it, or NULL while it is open. */
  GstStructure *finish;
  /* Its files' name, with no folder or extension. */
  gchar *name;
  ToolClip *clip;
  gboolean wants_snapshot;
  gchar *snapshot;
} Event;

void
tool_events_init (ToolEvents *self, ToolSource *source)
{
  *self =
      (ToolEvents){ source, .snapshot = { source->input->settings->watch } };
}

/* Microseconds since 1970. */
static gint64
wall_time (const ToolEvents *self, GstClockTimeDiff time)
{
  return tool_tap_get_epoch (&self->source->taps[TOOL_TRACK_VIDEO]) +
      time / (GstClockTimeDiff) GST_USECOND;
}

static GstStructure *
new_record (const ToolEvents *self, const gchar *type, GstClockTimeDiff time)
{
  return tool_record_new (type, self->source->input, wall_time (self, time));
}

static void
set_time (const ToolEvents *self, GstStructure *record, const gchar *field,
    GstClockTimeDiff time)
{
  gst_structure_set (record, field, G_TYPE_DOUBLE,
      MAX (tool_to_seconds (time + self->offset), 0), NULL);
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
  const ToolInput *input = self->source->input;
  gint seconds = tool_to_seconds (start);

  if (!g_atomic_int_get (&input->is_camera))
    return g_strdup_printf ("%s-%02dh%02dm%02ds", input->stem, seconds / 3600,
        seconds / 60 % 60, seconds % 60);

  g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (
      wall_time (self, start) / G_USEC_PER_SEC);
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
begin (ToolEvents *self, GstMessage *message, GstClockTimeDiff time)
{
  ToolSource *source = self->source;
  const ToolSettings *settings = source->input->settings;
  Event *event = g_new0 (Event, 1);

  /* A camera's numbers go on from one connection to the next. */
  event->number = g_atomic_int_add (&source->input->events, 1) + 1;
  event->start = time;
  event->name = name_event (self, time);
  event->wants_snapshot = settings->snapshots != NULL;
  if (settings->clips) {
    g_autofree gchar *stem =
        g_build_filename (settings->clips, event->name, NULL);

    event->clip = tool_clip_new (source->backlog, stem,
        time - tool_from_seconds (settings->before), time,
        source->taps[TOOL_TRACK_VIDEO].orientation);
  }
  g_queue_push_tail (&self->pending, event);

  GstStructure *record = new_event_record (self, "begin", event, time);
  set_boxes (record, message);
  tool_report (source->input, record);
}

static void
pass_on (const ToolEvents *self, const GstStructure *s, GstClockTimeDiff time)
{
  GstStructure *record = new_record (self, gst_structure_get_name (s), time);

  set_time (self, record, "at", time);
  for (gint i = 0; i < gst_structure_n_fields (s); i++) {
    const gchar *name = gst_structure_nth_field_name (s, i);

    if (!g_str_has_suffix (name, "-time"))
      gst_structure_set_value (record, name, gst_structure_get_value (s, name));
  }
  tool_report (self->source->input, record);
}

void
tool_events_take (ToolEvents *self, GstMessage *message)
{
  const GstStructure *s = gst_message_get_structure (message);
  Event *last = g_queue_peek_tail (&self->pending);
  guint64 time;

  if (!gst_structure_get_uint64 (s, "running-time", &time))
    return;
  if (!gst_structure_has_name (s, "motion")) {
    pass_on (self, s, time);
  } else if (gst_structure_has_field (s, "motion_begin")) {
    begin (self, message, time);
  } else if (gst_structure_has_field (s, "motion_finished") && last) {
    last->end = MAX ((GstClockTimeDiff) time, last->start);
    last->finish = gst_structure_copy (s);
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

static gboolean
save_snapshot (ToolEvents *self, Event *event, GError **error)
{
  g_autofree gchar *stem = g_build_filename (
      self->source->input->settings->snapshots, event->name, NULL);

  event->wants_snapshot = FALSE;
  event->snapshot = tool_snapshot_save (&self->snapshot, stem, error);
  return !*error;
}

/* After a failure, the clip is given up. */
static gboolean
copy_clip (Event *event, GstClockTimeDiff until, GError **error)
{
  if (!event->clip || tool_clip_copy (event->clip, until, error))
    return TRUE;
  g_clear_pointer (&event->clip, tool_clip_free);
  return FALSE;
}

static GstClockTimeDiff
clip_end (const ToolEvents *self, const Event *event)
{
  return event->end + tool_from_seconds (self->source->input->settings->after);
}

/* Completes the oldest event's files, reports it, and frees it. */
static void
report_oldest (ToolEvents *self, GError **error)
{
  g_autofree Event *event = g_queue_pop_head (&self->pending);
  GstStructure *record = new_event_record (self, "end", event, event->end);
  g_autofree gchar *clip = NULL;

  if (event->wants_snapshot)
    save_snapshot (self, event, error);
  if (event->clip && copy_clip (event, clip_end (self, event), error)) {
    clip = tool_clip_finish (event->clip, error);
    if (!clip && !*error)
      tool_console_say ("%s: Event %u has no key frame, and so no clip",
          self->source->input->label, event->number);
  }

  set_time (self, record, "end", event->end);
  gst_structure_set (record, "objects", G_TYPE_UINT,
      gst_value_array_get_size (gst_structure_get_value (event->finish, "ids")),
      NULL);
  gst_structure_set_value (
      record, "zones", gst_structure_get_value (event->finish, "zones"));
  set_path (record, "clip", clip);
  set_path (record, "snapshot", event->snapshot);
  tool_report (self->source->input, record);

  g_clear_pointer (&event->clip, tool_clip_free);
  gst_structure_free (event->finish);
  g_free (event->snapshot);
  g_free (event->name);
}

static gboolean
advance_snapshots (ToolEvents *self, const ToolFrame *frame, GError **error)
{
  const Event *current = NULL;

  for (GList *link = self->pending.head; link && !current; link = link->next) {
    Event *event = link->data;

    if (event->wants_snapshot && !(event->finish && event->end < frame->time))
      current = event;
    else if (event->wants_snapshot && !save_snapshot (self, event, error))
      return FALSE;
  }

  GstClockTimeDiff earliest = current ?
      current->start :
      frame->time - tool_from_seconds (MESSAGE_DELAY);
  if (self->snapshot.time < earliest)
    tool_snapshot_forget (&self->snapshot);
  tool_snapshot_see (
      &self->snapshot, frame, current && current->start <= frame->time);
  return TRUE;
}

/* An open event may turn out to have ended a while ago, so its clip stays that
 * far behind. */
static gboolean
advance_clips (ToolEvents *self, GError **error)
{
  const ToolSettings *settings = self->source->input->settings;
  gdouble gap;

  g_object_get (settings->motion, "gap", &gap, NULL);
  gdouble doubt =
      MAX (MIN (gap, MAX_GAP) + MESSAGE_DELAY - settings->after, SOUND_DELAY);
  for (GList *link = self->pending.head; link; link = link->next) {
    Event *event = link->data;
    GstClockTimeDiff until = self->now - tool_from_seconds (doubt);

    if (event->finish)
      until = MIN (until, clip_end (self, event));
    if (!copy_clip (event, until, error))
      return FALSE;
  }
  tool_backlog_trim (self->source->backlog,
      self->now -
          tool_from_seconds (MAX (doubt, MESSAGE_DELAY) + settings->before));
  return TRUE;
}

static gboolean
is_complete (const ToolEvents *self, const Event *event)
{
  return event && event->finish && !event->wants_snapshot &&
      (!event->clip ||
          clip_end (self, event) <=
              self->now - tool_from_seconds (SOUND_DELAY));
}

gboolean
tool_events_see (ToolEvents *self, const ToolFrame *frame, GError **error)
{
  const ToolSettings *settings = self->source->input->settings;

  self->now = frame->time;
  if ((settings->snapshots && !advance_snapshots (self, frame, error)) ||
      (settings->clips && !advance_clips (self, error)))
    return FALSE;
  while (!*error && is_complete (self, g_queue_peek_head (&self->pending)))
    report_oldest (self, error);
  return !*error;
}

void
tool_events_finish (ToolEvents *self, GError **error)
{
  Event *last = g_queue_peek_tail (&self->pending);

  /* clmotion failed, or was too slow to see the end of the stream. */
  if (last && !last->finish) {
    last->end = MAX (self->now, last->start);
    last->finish = gst_structure_new_from_string ("motion,ids=<>,zones=<>");
  }
  while (self->pending.head)
    report_oldest (self, error);
  tool_snapshot_forget (&self->snapshot);
}
