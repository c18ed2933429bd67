/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreader.h"

#include "gst/base/gstclprotocol.h"
#include "toolconsole.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolobjects.h"
#include "tooloutcome.h"
#include "toolprogress.h"
#include "toolrecords.h"
#include "tooltracks.h"

#include <math.h>

/* How often a wait for a message looks for a stop, and for a camera's delay. */
#define TICK (100 * GST_MSECOND)
/* How long the elements may take to finish, after being told to. */
#define END_TIMEOUT (800 * G_TIME_SPAN_MILLISECOND)
/* How long the packets that --skim holds of a camera may be analysed before
 * that. They are a GOP at most. */
#define DRAIN_TIMEOUT (800 * G_TIME_SPAN_MILLISECOND)
/* When this much of a camera's video has piled up, LATE_RATE frames a second
 * are analysed, until it is down to half. */
#define LATE (30 * GST_SECOND)
#define LATE_RATE 1.0

typedef struct {
  ToolInput *input;
  ToolPipeline *pipeline;
  gboolean is_compiling;

  /* The rest is under the events' lock. These three may be NULL. */
  ToolAnnotation *annotation, *overlay;
  ToolHeatmap *heatmap;
  ToolEvents events;
  ToolObjects objects;
  ToolOutcome outcome;
  /* The losses since the last frame, as one stretch. */
  GstClockTimeDiff loss_start, loss_end;
  /* The end of the last frame, the sum of what was read, and since when the
   * analysis is late. */
  GstClockTimeDiff last_frame, seen, late_since;
} Reader;

static void
report_loss (Reader *self)
{
  GstClockTimeDiff start = self->loss_start, end = self->loss_end;

  self->loss_start = self->loss_end = 0;
  if (end <= start)
    return;

  ToolPiece *piece = tool_input_find_piece (self->input, start);
  piece->seconds_lost += tool_to_seconds (end - start);
  tool_marks_forget (&piece->marks, start - piece->shift, end - piece->shift);
  self->outcome.reached = MAX (self->outcome.reached, end);
  self->events.watch.has_lost = TRUE;
  tool_events_warn (&self->events, start, end,
      tool_is_camera (self->input) ?
          "video was lost or left out, and is not analysed" :
          "the video is damaged or missing, and is not analysed");
}

static void
set_late (Reader *self, gboolean is_late)
{
  if (is_late == GST_CLOCK_STIME_IS_VALID (self->late_since))
    return;
  g_object_set (tool_pipeline_get (self->pipeline, "decode"), "max-rate",
      is_late ? LATE_RATE : MAX (self->input->settings->rate, 0.0), NULL);
  if (is_late)
    tool_records_warn (self->input,
        "The analysis has fallen behind, and may miss events until it catches "
        "up");
  else
    tool_events_warn (&self->events, self->late_since, self->outcome.reached,
        "the analysis was behind, and took one frame a second");
  self->late_since = is_late ? self->outcome.reached : GST_CLOCK_STIME_NONE;
}

static void
note_position (Reader *self, const ToolFrame *frame)
{
  ToolInput *input = self->input;
  const ToolSettings *s = input->settings;
  gint64 duration;

  self->seen += frame->time + frame->duration -
      (g_atomic_int_get (&input->state) == TOOL_ONLINE ? self->last_frame :
                                                         frame->time);
  self->outcome.reached = self->last_frame = frame->time + frame->duration;

  gint seconds = lround (tool_to_seconds (self->seen));
  if (seconds == g_atomic_int_get (&input->seconds_read))
    return;
  g_atomic_int_set (&input->seconds_read, seconds);
  if (gst_element_query_duration (tool_pipeline_get (self->pipeline, "source"),
          GST_FORMAT_TIME, &duration))
    g_atomic_int_set (&input->millionths_read,
        (gint) MIN (
            1e6 * self->seen / MAX (MIN (duration, s->to) - s->from, 1), 1e6));
}

static void
take_frame (gpointer data, const ToolFrame *frame)
{
  Reader *self = data;
  ToolInput *input = self->input;
  GError **fatal = &self->outcome.fatal;

  if (*fatal)
    return;
  report_loss (self);
  note_position (self, frame);
  if (g_atomic_int_get (&input->state) == TOOL_OFFLINE && frame->date)
    tool_events_add (
        &self->events, tool_record_new ("online", input, frame->date, NULL));
  g_atomic_int_set (&input->is_writing, TRUE);
  g_atomic_int_set (&input->state, TOOL_ONLINE);
  self->outcome.has_frames = TRUE;

  if (self->heatmap && !frame->is_skipped)
    tool_heatmap_add (self->heatmap, frame);
  tool_objects_see (&self->objects, frame);
  tool_events_see (&self->events, frame);
  tool_tracks_add (
      input, frame, tool_events_get_date (&self->events, frame->time), fatal);
  if (self->overlay && !*fatal)
    tool_annotation_add (self->overlay, frame, fatal);
  if (self->annotation && !*fatal)
    tool_annotation_add (self->annotation, frame, fatal);
  tool_objects_wait (&self->objects);
}

static void
go_offline (Reader *self, const gchar *reason)
{
  ToolInput *input = self->input;
  gint state = g_atomic_int_get (&input->state);

  tool_objects_pause (&self->objects);
  tool_events_pause (&self->events);
  /* A camera that gave packets but no frame has not been called online. */
  if (state != TOOL_OFFLINE)
    tool_events_add (&self->events,
        tool_record_new ("offline", input,
            state == TOOL_ONLINE ?
                tool_events_get_date (&self->events, self->last_frame) :
                g_get_real_time (),
            reason));
  report_loss (self);
  set_late (self, FALSE);
  g_atomic_int_set (&input->state, TOOL_OFFLINE);
}

static void
take_notice (gpointer data, const GstStructure *notice)
{
  Reader *self = data;
  const gchar *reason = gst_structure_get_string (notice, "reason");
  guint64 running_time = 0, length;

  gst_structure_get_uint64 (notice, "running-time", &running_time);
  GstClockTimeDiff time = tool_pipeline_get_time (self->pipeline, running_time);
  if (gst_structure_get_uint64 (notice, "duration", &length)) {
    self->loss_start = self->loss_end ? MIN (self->loss_start, time) : time;
    self->loss_end = MAX (self->loss_end, time + (GstClockTimeDiff) length);
  } else if (gst_structure_has_name (notice, GST_CL_OFFLINE)) {
    go_offline (self, reason);
  } else if (gst_structure_has_name (notice, "warning")) {
    if (gst_structure_get_uint64 (notice, "missing", &length))
      tool_input_find_piece (self->input, time)->seconds_lost +=
          tool_to_seconds (length);
    tool_events_add (
        &self->events, tool_record_new_warning (self->input, reason));
  }
}

static void
take_result (gpointer data, GstMessage *message)
{
  Reader *self = data;

  if (gst_message_has_name (message, "object"))
    tool_objects_take (&self->objects, message);
  else
    tool_events_take (&self->events, message);
}

static gchar *
name_event (gpointer self, guint event, GstClockTimeDiff time)
{
  return tool_events_name (&((Reader *) self)->events, event, time);
}

static void
note_compile (Reader *self, const gchar *text)
{
  if (self->is_compiling != (text != NULL))
    tool_progress_compiling (text);
  self->is_compiling = text != NULL;
}

/* The stream of --record may come and go without harm to the analysis. */
static void
take_news_of_main (Reader *self, GstMessage *message, const gchar *text)
{
  if (gst_message_has_name (message, GST_CL_ONLINE))
    tool_console_say ("%s: The stream to record is back", self->input->label);
  else if (message->type == GST_MESSAGE_WARNING)
    tool_records_warn (self->input, "The stream to record: %s", text);
  else if (text || gst_message_has_name (message, GST_CL_OFFLINE))
    tool_records_warn (self->input,
        "The stream to record is lost, so clips come from the input: %s",
        text ? text :
               gst_structure_get_string (
                   gst_message_get_structure (message), "reason"));
}

/* The source's and the decoder's warnings also come as notices. */
static void
take_message (Reader *self, GstMessage *message)
{
  const gchar *from = message->src ? GST_MESSAGE_SRC_NAME (message) : "";
  g_autofree gchar *text = tool_error_describe (message), *code = NULL;
  GstProgressType progress;

  if (g_str_equal (from, "main")) {
    take_news_of_main (self, message, text);
  } else if (g_str_equal (from, "recorder")) {
    tool_events_take_clip (&self->events, message);
  } else if (message->type == GST_MESSAGE_WARNING &&
      (g_str_equal (from, "classify") || g_str_equal (from, "events"))) {
    tool_records_warn (self->input, "%s", text);
  } else if (message->type == GST_MESSAGE_INFO) {
    tool_console_say ("%s: %s", self->input->label, text);
  } else if (message->type == GST_MESSAGE_PROGRESS) {
    gst_message_parse_progress (message, &progress, &code, &text);
    if (g_str_equal (code, "compile"))
      note_compile (self, progress <= GST_PROGRESS_TYPE_CONTINUE ? text : NULL);
  } else if (message->type == GST_MESSAGE_ERROR) {
    tool_fail (g_str_equal (from, "source") || g_str_equal (from, "decode") ?
            &self->outcome.lost :
            &self->outcome.fatal,
        TOOL_ERROR_ANALYSIS, "%s", text);
  }
}

/* Returns whether the analysis is to end early. */
static gboolean
must_end (Reader *self)
{
  gboolean is_stopping = tool_input_is_stopping (self->input);
  guint64 delay;

  g_object_get (
      tool_pipeline_get (self->pipeline, "source"), "delay", &delay, NULL);
  if (tool_is_camera (self->input) &&
      g_atomic_int_get (&self->input->state) == TOOL_ONLINE)
    set_late (self,
        delay >
            (GST_CLOCK_STIME_IS_VALID (self->late_since) ? LATE / 2 : LATE));
  self->outcome.is_interrupted = is_stopping && !self->outcome.fatal;
  return is_stopping || self->outcome.fatal ||
      (self->outcome.lost && tool_is_camera (self->input));
}

/* What has come into view since a skimmed camera's last key frame is in packets
 * that are still to be decoded. */
static gboolean
holds_packets (const Reader *self)
{
  return self->input->settings->skim && tool_is_camera (self->input) &&
      g_atomic_int_get (&self->input->state) == TOOL_ONLINE &&
      self->outcome.is_interrupted;
}

static void
watch_bus (Reader *self, GstBus *bus)
{
  gint64 drained_by = 0, deadline = 0;

  while (!deadline || g_get_monotonic_time () < deadline) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop (bus, TICK);
    GstMessageType type = message ? message->type : GST_MESSAGE_UNKNOWN;

    if (type == GST_MESSAGE_EOS ||
        ((drained_by || deadline) && type == GST_MESSAGE_APPLICATION))
      return;
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->events.lock);
    if (message)
      take_message (self, message);
    if (deadline || !must_end (self))
      continue;
    if (!drained_by && holds_packets (self)) {
      tool_pipeline_drain (self->pipeline);
      drained_by = g_get_monotonic_time () + DRAIN_TIMEOUT;
    } else if (g_get_monotonic_time () >= drained_by) {
      tool_pipeline_end (self->pipeline);
      deadline = g_get_monotonic_time () +
          (g_atomic_int_get (&self->input->is_writing) ? END_TIMEOUT : 0);
    }
  }
}

static void
read_pipeline (Reader *self)
{
  GstBus *bus = GST_ELEMENT_BUS (tool_pipeline_get (self->pipeline, NULL));
  GstMessage *message;

  tool_events_start (
      &self->events, self->input, self->pipeline, &self->outcome.fatal);
  tool_objects_start (&self->objects, &self->events);
  if (tool_pipeline_start (self->pipeline))
    watch_bus (self, bus);
  tool_pipeline_close (self->pipeline);

  g_mutex_lock (&self->events.lock);
  tool_objects_pause (&self->objects);
  tool_events_pause (&self->events);
  report_loss (self);
  set_late (self, FALSE);
  while ((message = gst_bus_pop (bus))) {
    take_message (self, message);
    gst_message_unref (message);
  }
  g_mutex_unlock (&self->events.lock);
  note_compile (self, NULL);
  tool_objects_finish (&self->objects);
  tool_events_finish (&self->events);
}

void
tool_read_input (ToolInput *input)
{
  const ToolSettings *s = input->settings;
  Reader self = { .input = input,
    .annotation = s->annotate ? tool_annotation_new (s->annotate, s) : NULL,
    .overlay = s->overlay ? tool_annotation_new (s->overlay, NULL) : NULL,
    .heatmap = s->heatmap ? tool_heatmap_new (s) : NULL,
    .late_since = GST_CLOCK_STIME_NONE };
  ToolHandlers handlers = { .lock = &self.events.lock,
    .data = &self,
    .message = take_result,
    .frame = take_frame,
    .notice = take_notice,
    .name = name_event };
  GError **fatal = &self.outcome.fatal;

  if (input->problem)
    tool_fail (fatal, TOOL_ERROR_ANALYSIS, "%s", input->problem);
  else if ((self.pipeline = tool_pipeline_new (input, &handlers, fatal)))
    read_pipeline (&self);

  /* After a failure, what these files had before is worth more. */
  gboolean keeps = !tool_outcome_get_failure (&self.outcome, input);
  if (self.annotation)
    tool_annotation_close (self.annotation, keeps, fatal);
  if (self.overlay)
    tool_annotation_close (self.overlay, keeps && !*fatal, fatal);
  if (self.heatmap)
    tool_heatmap_close (self.heatmap, keeps && !*fatal, fatal);
  tool_outcome_report (&self.outcome, input);

  g_atomic_int_set (&input->is_writing, FALSE);
  g_clear_pointer (&self.pipeline, tool_pipeline_free);
  g_clear_error (&self.outcome.lost);
  g_clear_error (fatal);
}
