/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreading.h"

#include "toolerror.h"
#include "toolevents.h"
#include "toolprogress.h"
#include "toolreport.h"
#include "toolstop.h"
#include "tooltime.h"

#include <math.h>

/* How long a wait for a frame may keep us from the bus. */
#define TICK (50 * GST_MSECOND)
/* Seconds for which a camera may send no video: at first, and later. */
#define CONNECT_TIMEOUT 15
#define STALL_TIMEOUT 6
/* Seconds without a frame, after which a failed source has none left. */
#define DRAIN_TIMEOUT 1.0
/* Seconds for which the elements may take to finish, after being told to. */
#define END_TIMEOUT 0.8

typedef struct {
  ToolReader *reader;
  ToolSource *source;
  ToolEvents events;
  /* Why the source failed, and any failure that lets no more frames come. */
  GError *lost, *fatal;
  gboolean source_is_over, has_frames, is_compiling;
  gint packets, seconds_before;
  /* Since the last packet, the last sign of work, and tool_analysis_end(). */
  GTimer *silent, *idle, *ending;
} Reading;

static void
note_compile (Reading *self, const gchar *text)
{
  if (self->is_compiling != (text != NULL))
    tool_progress_compiling (text);
  self->is_compiling = text != NULL;
}

static void
take_progress (Reading *self, GstMessage *message)
{
  g_autofree gchar *code = NULL, *text = NULL;
  GstProgressType type;

  gst_message_parse_progress (message, &type, &code, &text);
  if (g_str_equal (code, "compile"))
    note_compile (self, type <= GST_PROGRESS_TYPE_CONTINUE ? text : NULL);
}

static void
take_error (Reading *self, GstMessage *message)
{
  gboolean ours = tool_analysis_posted (self->source->analysis, message);

  /* A source's first error is the cause of its others. */
  if (ours || !self->source_is_over)
    tool_source_explain (
        self->source, message, ours ? &self->fatal : &self->lost);
  self->source_is_over = TRUE;
  g_timer_start (self->idle);
}

/* A camera's times go on from the connections before. */
static void
note_first_frame (Reading *self)
{
  ToolReader *reader = self->reader;
  ToolInput *input = reader->input;

  if (self->has_frames)
    return;
  self->has_frames = TRUE;
  g_atomic_int_set (&input->is_writing, TRUE);
  g_atomic_int_set (&input->is_online, TRUE);
  if (g_atomic_int_get (&input->is_camera))
    self->events.offset = (GstClockTimeDiff) GST_USECOND *
        (tool_tap_get_epoch (&self->source->taps[TOOL_TRACK_VIDEO]) -
            reader->started);
  if (reader->is_lost)
    tool_report_state (input, "online", NULL);
  reader->is_lost = FALSE;
}

static void
take_messages (Reading *self)
{
  GstMessage *message;

  while ((message = gst_bus_pop (GST_ELEMENT_BUS (self->source->pipeline)))) {
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      take_error (self, message);
    } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_PROGRESS) {
      take_progress (self, message);
    } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT &&
        tool_analysis_posted (self->source->analysis, message)) {
      note_first_frame (self);
      tool_events_take (&self->events, message);
    }
    gst_message_unref (message);
  }
}

static void
note_position (Reading *self, const ToolFrame *frame)
{
  ToolInput *input = self->reader->input;
  GstClockTime step =
      tool_frame_duration (gst_sample_get_buffer (frame->analysed));
  gint seconds =
      self->seconds_before + lround (tool_to_seconds (frame->time + step));
  gint64 duration;

  if (seconds == g_atomic_int_get (&input->seconds_read))
    return;
  g_atomic_int_set (&input->seconds_read, seconds);
  if (input->size > 0 &&
      gst_pad_peer_query_duration (
          tool_analysis_get_pad (self->source->analysis), GST_FORMAT_TIME,
          &duration) &&
      duration > 0)
    g_atomic_int_set (&input->millionths_read,
        (gint) (1e6 * MIN (frame->time, duration) / duration));
}

static void
take_frame (Reading *self, const ToolFrame *frame)
{
  ToolReader *reader = self->reader;

  note_first_frame (self);
  if (frame->time < 0)
    return;
  note_position (self, frame);

  GstClockTimeDiff time = frame->time + self->events.offset;
  if (reader->heatmap)
    tool_heatmap_add (reader->heatmap, frame, time);
  if (tool_events_see (&self->events, frame, &self->fatal) &&
      reader->annotation)
    tool_annotation_add (reader->annotation, frame, time, &self->fatal);
}

static void
check_for_stall (Reading *self)
{
  gint packets = g_atomic_int_get (&self->source->packets);
  gint timeout = packets > 0 ? STALL_TIMEOUT : CONNECT_TIMEOUT;

  if (packets != self->packets)
    g_timer_start (self->silent);
  self->packets = packets;
  if (packets == 0 && !tool_source_check (self->source, &self->lost))
    self->source_is_over = TRUE;
  if (g_atomic_int_get (&self->reader->input->is_camera) &&
      g_timer_elapsed (self->silent, NULL) > timeout) {
    tool_fail (
        &self->lost, TOOL_ERROR_SOURCE, "No video for %d seconds", timeout);
    self->source_is_over = TRUE;
  }
}

/* Ends the stream if it is time to. Returns whether more frames may come. */
static gboolean
goes_on (Reading *self)
{
  ToolAnalysis *analysis = self->source->analysis;

  check_for_stall (self);
  if (tool_analysis_is_busy (analysis))
    g_timer_start (self->idle);
  if (self->ending)
    return g_timer_elapsed (self->ending, NULL) < END_TIMEOUT;

  gboolean drained = self->source_is_over &&
      (self->packets == 0 ||
          g_timer_elapsed (self->idle, NULL) > DRAIN_TIMEOUT);
  if (!drained && !self->fatal && !tool_is_stopping ())
    return TRUE;
  self->ending = g_timer_new ();
  if (self->source->backlog)
    tool_backlog_close (self->source->backlog);
  tool_analysis_end (analysis);
  return self->has_frames;
}

static void
follow (Reading *self)
{
  ToolAnalysis *analysis = self->source->analysis;
  gboolean ended;

  do {
    g_auto (ToolFrame) frame = { 0 };

    /* Asked first, so that the stream's last messages are then on the bus. */
    ended = tool_analysis_has_ended (analysis);
    gboolean pulled = tool_analysis_pull (analysis, TICK, &frame);
    take_messages (self);
    if (pulled && !self->fatal)
      take_frame (self, &frame);
    if (pulled)
      g_timer_start (self->idle);
  } while (!ended && goes_on (self));
}

static void
conclude (Reading *self, GError **error)
{
  if (!self->fatal && !tool_is_stopping ()) {
    if (g_atomic_int_get (&self->reader->input->is_camera))
      tool_fail (&self->lost, TOOL_ERROR_SOURCE, "The stream ended");
    else if (!self->has_frames)
      tool_fail (&self->lost, TOOL_ERROR_SOURCE,
          "It has no picture that can be decoded");
  }
  if (self->fatal || self->lost)
    *error = g_error_copy (self->fatal ? self->fatal : self->lost);
  g_clear_error (&self->fatal);
  g_clear_error (&self->lost);
}

void
tool_reading_run (ToolReader *reader, ToolSource *source, GError **error)
{
  g_autoptr (GTimer) silent = g_timer_new (), idle = g_timer_new ();
  Reading self = { reader, source,
    .seconds_before = g_atomic_int_get (&reader->input->seconds_read),
    .silent = silent, .idle = idle };

  tool_events_init (&self.events, self.source);
  follow (&self);
  note_compile (&self, NULL);
  tool_events_finish (&self.events, &self.fatal);
  conclude (&self, error);
  g_clear_pointer (&self.ending, g_timer_destroy);
  g_atomic_int_set (&reader->input->is_online, FALSE);
}
