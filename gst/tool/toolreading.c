/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreading.h"

#include "gst/record/gstcltime.h"
#include "tooldecoder.h"
#include "toolerror.h"
#include "toolevents.h"
#include "toolledger.h"
#include "toolplaylist.h"
#include "toolprogress.h"
#include "toolrecords.h"
#include "toolskimmer.h"
#include "toolstop.h"

#include <math.h>

/* How long a wait for a frame may keep us from the rest. */
#define TICK (50 * GST_MSECOND)
/* Seconds for which the elements may take to finish, after being told to. */
#define END_TIMEOUT 0.8
/* When this much of a camera's video has piled up, few of its frames are
 * analysed, until it is down to half. */
#define LATE (30 * (GstClockTimeDiff) GST_SECOND)

struct _ToolReading {
  ToolReader *reader;
  ToolPlaylist *playlist;
  /* For whoever passes on packets: those since the last key frame, until one is
   * past --from. */
  GQueue lead_in;
  gboolean has_begun;
  ToolLedger *ledger;
  ToolDecoder *decoder;
  ToolAnalysis *analysis;
  /* Each may be NULL. */
  ToolSkimmer *skimmer;
  ToolClips *clips;
  ToolEvents events;
  ToolOutcome outcome;

  gboolean is_draining, is_compiling;
  gint seconds_before;
  /* Running times: the end of the last frame, and since when it is late. */
  GstClockTimeDiff reached, late_since;
  /* Since tool_analysis_end(). */
  GTimer *ending;
};

static gboolean
is_camera (const ToolReading *self)
{
  return g_atomic_int_get (&self->reader->input->is_camera);
}

static ToolSource *
get_source (const ToolReading *self)
{
  return tool_playlist_get_source (self->playlist);
}

/* A hole in a file is no loss unless damage made it. */
static void
decode (ToolReading *self, const ToolPacket *packet)
{
  gboolean follows_loss = packet->follows_hole &&
      (is_camera (self) || tool_source_is_damaged (get_source (self)));

  if (self->skimmer && !is_camera (self)) {
    tool_skimmer_push (self->skimmer, packet, follows_loss);
  } else {
    tool_ledger_add_packet (self->ledger, packet, follows_loss);
    tool_decoder_push (self->decoder, packet);
  }
}

/* On the source's threads. Decoding starts at the last key frame that is not
 * after --from. */
static void
take_packet (const ToolPacket *packet, gpointer data)
{
  ToolReading *self = data;
  GstClockTimeDiff from = self->reader->input->settings->from;
  ToolPacket *held;

  if (self->clips)
    tool_clips_add (self->clips, packet);
  if (packet->medium != GST_CL_VIDEO)
    return;

  self->has_begun |= from == 0 || packet->time > from || is_camera (self);
  if (!self->has_begun) {
    if (packet->is_key)
      g_queue_clear_full (&self->lead_in, tool_packet_free);
    g_queue_push_tail (&self->lead_in, tool_packet_copy (packet));
    return;
  }
  while ((held = g_queue_pop_head (&self->lead_in))) {
    decode (self, held);
    tool_packet_free (held);
  }
  decode (self, packet);
}

/* On the decoder's thread. */
static void
note_decoded (GstClockTimeDiff time, guint64 number, gpointer data)
{
  ToolReading *self = data;

  tool_ledger_add_frame (self->ledger, time);
  if (self->clips && number != G_MAXUINT64)
    tool_clips_date (self->clips, number, time);
}

static void
note_compile (ToolReading *self, const gchar *text)
{
  if (self->is_compiling != (text != NULL))
    tool_progress_compiling (text);
  self->is_compiling = text != NULL;
}

static void
take_progress (ToolReading *self, GstMessage *message)
{
  g_autofree gchar *code = NULL, *text = NULL;
  GstProgressType type;

  gst_message_parse_progress (message, &type, &code, &text);
  if (g_str_equal (code, "compile"))
    note_compile (self, type <= GST_PROGRESS_TYPE_CONTINUE ? text : NULL);
}

/* A decoder's own errors end nothing: it starts afresh, and the ledger tells
 * what was lost. */
static void
take_error (ToolReading *self, GstMessage *message)
{
  g_autofree gchar *text = tool_error_describe (message);
  g_autoptr (GError) cause = NULL;

  gst_message_parse_error (message, &cause, NULL);
  if (tool_analysis_posted (self->analysis, message))
    tool_fail (&self->outcome.fatal, TOOL_ERROR_ANALYSIS, "%s", text);
  else if (cause->domain == TOOL_ERROR)
    tool_fail (&self->outcome.lost, cause->code, "%s", text);
}

static void
take_messages (ToolReading *self)
{
  GstBus *bus = GST_ELEMENT_BUS (tool_analysis_get_pipeline (self->analysis));
  GstMessage *message;

  while ((message = gst_bus_pop (bus))) {
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      take_error (self, message);
    else
      take_progress (self, message);
    gst_message_unref (message);
  }
}

/* A camera's times go on from the connections before. */
static void
note_first_frame (ToolReading *self, const ToolFrame *frame)
{
  ToolReader *reader = self->reader;
  ToolInput *input = reader->input;

  self->outcome.has_frames = TRUE;
  g_atomic_int_set (&input->is_writing, TRUE);
  g_atomic_int_set (&input->is_online, TRUE);
  if (is_camera (self))
    self->events.offset = (GstClockTimeDiff) GST_USECOND *
        MAX (tool_events_get_date (&self->events, 0) - reader->started, 0);
  if (reader->retry.loss)
    tool_records_add_state (input, "online",
        tool_events_get_date (&self->events, frame->time), NULL);
  g_clear_error (&reader->retry.loss);
}

static void
note_position (ToolReading *self, const ToolFrame *frame)
{
  ToolInput *input = self->reader->input;

  self->reached = frame->time +
      gst_cl_frame_duration (gst_sample_get_buffer (frame->analysed));
  gint seconds = self->seconds_before +
      lround (gst_cl_to_seconds (
          self->reached - (is_camera (self) ? 0 : input->settings->from)));
  if (seconds == g_atomic_int_get (&input->seconds_read))
    return;
  g_atomic_int_set (&input->seconds_read, seconds);
  g_atomic_int_set (&input->millionths_read,
      (gint) (1e6 * tool_playlist_get_progress (self->playlist, frame->time)));
}

static void
take_frame (ToolReading *self, const ToolFrame *frame)
{
  ToolReader *reader = self->reader;
  GError **fatal = &self->outcome.fatal;

  if (frame->time < 0)
    return;
  if (!self->outcome.has_frames)
    note_first_frame (self, frame);
  note_position (self, frame);

  GstClockTimeDiff time = frame->time + self->events.offset;
  if (reader->heatmap && !frame->is_skipped)
    tool_heatmap_add (reader->heatmap, frame, time);
  tool_events_see (&self->events, frame, fatal);
  if (reader->overlay && !*fatal)
    tool_annotation_add (reader->overlay, frame, time, fatal);
  if (reader->annotation && !*fatal)
    tool_annotation_add (reader->annotation, frame, time, fatal);
}

static void
report_losses (ToolReading *self)
{
  ToolInput *input = self->reader->input;
  gchar *warning;
  ToolStretch loss;

  if (!self->outcome.has_frames)
    return;
  while ((warning = tool_playlist_pop_warning (self->playlist))) {
    tool_records_warn (input, "%s", warning);
    g_free (warning);
  }
  while (tool_ledger_pop_loss (self->ledger, &loss)) {
    if (!is_camera (self))
      loss.end = MIN (loss.end, input->settings->to);
    if (loss.end <= loss.start)
      continue;

    ToolPiece *piece = tool_input_find_piece (input, loss.start);
    piece->seconds_lost += gst_cl_to_seconds (loss.end - loss.start);
    tool_marks_forget (
        &piece->marks, loss.start - piece->shift, loss.end - piece->shift);
    tool_events_warn (&self->events, loss.start, loss.end,
        is_camera (self) ?
            "video was lost or left out, and is not analysed" :
            "the video is damaged or missing, and is not analysed");
  }
}

static void
set_late (ToolReading *self, gboolean is_late)
{
  if (is_late == GST_CLOCK_STIME_IS_VALID (self->late_since))
    return;
  tool_analysis_set_late (self->analysis, is_late);
  if (is_late)
    tool_records_warn (self->reader->input,
        "The analysis has fallen behind, and may miss events until it catches "
        "up");
  else
    tool_events_warn (&self->events, self->late_since, self->reached,
        "the analysis was behind, and took one frame a second");
  self->late_since = is_late ? self->reached : GST_CLOCK_STIME_NONE;
}

static void
check_camera (ToolReading *self)
{
  gboolean was_late = GST_CLOCK_STIME_IS_VALID (self->late_since);

  if (self->outcome.has_frames)
    set_late (self,
        tool_decoder_get_delay (self->decoder) > (was_late ? LATE / 2 : LATE));
  if (tool_decoder_is_stuck (self->decoder))
    tool_fail (
        &self->outcome.lost, TOOL_ERROR_SOURCE, "Its video cannot be decoded");
}

static void
close_source (ToolReading *self, gboolean discard)
{
  const GError *error = tool_playlist_get_error (self->playlist);

  if (error)
    tool_fail (&self->outcome.lost, error->code, "%s", error->message);
  self->is_draining = TRUE;
  tool_decoder_release (self->decoder, discard);
  if (self->skimmer && discard)
    tool_skimmer_end (self->skimmer, TRUE);
  tool_playlist_close (self->playlist);
  if (!self->skimmer)
    tool_decoder_end (self->decoder);
  else if (!discard)
    tool_skimmer_end (self->skimmer, FALSE);
}

/* Ends the stream if it is time to. Returns whether more frames may come. */
static gboolean
goes_on (ToolReading *self)
{
  if (self->ending)
    return g_timer_elapsed (self->ending, NULL) < END_TIMEOUT;
  if (is_camera (self))
    check_camera (self);
  if (!self->is_draining &&
      (self->outcome.lost || !tool_playlist_poll (self->playlist)))
    close_source (self, FALSE);
  if (!self->outcome.fatal && !tool_is_stopping ())
    return TRUE;

  self->outcome.is_interrupted = !self->outcome.fatal;
  self->ending = g_timer_new ();
  close_source (self, TRUE);
  tool_analysis_end (self->analysis);
  return self->outcome.has_frames;
}

static void
follow (ToolReading *self)
{
  gboolean ended;

  do {
    g_auto (ToolFrame) frame = { 0 };

    /* Asked first, so that the stream's last errors are then on the bus. */
    ended = tool_analysis_has_ended (self->analysis);
    gboolean pulled = tool_analysis_pull (self->analysis, TICK, &frame);
    take_messages (self);
    if (pulled && !self->outcome.fatal)
      take_frame (self, &frame);
    report_losses (self);
    tool_events_poll (&self->events, &self->outcome.fatal);
  } while (!ended && goes_on (self));
}

static void
conclude (ToolReading *self)
{
  ToolOutcome *outcome = &self->outcome;
  GstMessage *message;

  close_source (self, TRUE);
  note_compile (self, NULL);
  while (outcome->has_frames && !outcome->fatal &&
      (message = tool_analysis_pop_message (self->analysis))) {
    tool_events_take (&self->events, message, &outcome->fatal);
    gst_message_unref (message);
  }
  report_losses (self);
  /* What is left of a file after a stop or a failure is told by its `done`. */
  if (is_camera (self) || !self->ending)
    tool_ledger_close (self->ledger);
  set_late (self, FALSE);
  report_losses (self);

  if (self->reader->main_stream)
    tool_main_stream_connect (self->reader->main_stream, NULL, NULL);
  tool_events_finish (&self->events, &outcome->fatal);
  if (self->lead_in.head && !outcome->lost && !self->ending)
    tool_records_warn (self->reader->input,
        "It ends before --from, so none of it is analysed");
  else if (!outcome->has_frames)
    tool_fail (&outcome->lost, TOOL_ERROR_SOURCE,
        "It has no picture that can be decoded");
  outcome->reached = gst_cl_to_seconds (self->reached);
  outcome->date = outcome->has_frames ?
      tool_events_get_date (&self->events, self->reached) :
      g_get_real_time ();
  g_atomic_int_set (&self->reader->input->is_online, FALSE);
}

ToolReading *
tool_reading_new (ToolReader *reader)
{
  ToolReading *self = g_new (ToolReading, 1);
  ToolInput *input = reader->input;

  *self = (ToolReading){ reader,
    tool_playlist_new (input, reader->retry.approach, take_packet, self),
    .ledger = tool_ledger_new (input->settings->from),
    .seconds_before = g_atomic_int_get (&input->seconds_read),
    .late_since = GST_CLOCK_STIME_NONE };
  self->analysis = tool_analysis_new (
      input->settings, &input->is_camera, &self->outcome.fatal);
  if (self->analysis)
    self->decoder = tool_decoder_new (
        tool_analysis_get_pipeline (self->analysis),
        tool_analysis_get_pad (self->analysis), input->gpu, note_decoded, self);
  if (self->analysis && input->settings->skim && !is_camera (self))
    self->skimmer = tool_skimmer_new (input, self->ledger, self->decoder,
        self->analysis, &self->outcome.fatal);
  if (input->settings->clips)
    self->clips = tool_clips_new (input, &self->outcome.fatal);
  tool_events_init (&self->events, input,
      tool_source_get_feed (get_source (self)), self->clips);
  return self;
}

const ToolOutcome *
tool_reading_run (ToolReading *self)
{
  if (self->outcome.fatal)
    return &self->outcome;
  if (self->reader->main_stream)
    tool_main_stream_connect (self->reader->main_stream, self->clips,
        tool_source_get_feed (get_source (self)));
  tool_playlist_poll (self->playlist);
  follow (self);
  conclude (self);
  return &self->outcome;
}

gboolean
tool_reading_suggest (ToolReading *self)
{
  return tool_source_suggest (get_source (self), &self->reader->retry.approach);
}

void
tool_reading_free (ToolReading *self)
{
  tool_playlist_free (self->playlist);
  g_queue_clear_full (&self->lead_in, tool_packet_free);
  if (self->skimmer)
    tool_decoder_release (self->decoder, TRUE);
  g_clear_pointer (&self->skimmer, tool_skimmer_free);
  if (self->analysis) {
    tool_analysis_stop (self->analysis);
    tool_decoder_free (self->decoder);
    tool_analysis_free (self->analysis);
  }
  g_clear_pointer (&self->clips, tool_clips_free);
  tool_ledger_free (self->ledger);
  g_clear_pointer (&self->ending, g_timer_destroy);
  g_clear_error (&self->outcome.lost);
  g_clear_error (&self->outcome.fatal);
  g_free (self);
}
