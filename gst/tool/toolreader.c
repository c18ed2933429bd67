/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreader.h"

#include "gst/record/gstcltime.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolreading.h"
#include "toolrecords.h"
#include "toolstop.h"

/* A camera that fails sooner than this, and is tried in another way at once, is
 * not called offline in between, unless it gave more than these seconds of
 * video. */
#define BRIEF_TRY (5 * G_TIME_SPAN_SECOND)
#define BRIEF_VIDEO 1
#define CONVERSION \
  "FFmpeg may be able to convert it: ffmpeg -i FILE -c:v libx264 " \
  "converted.mp4"

static gboolean
is_camera (const ToolReader *reader)
{
  return g_atomic_int_get (&reader->input->is_camera);
}

/* Reports a camera's loss, and frees the @reading. Returns whether to go on. */
static gboolean
await_camera (ToolReader *reader, ToolReading *reading,
    const ToolOutcome *outcome, gint64 began)
{
  gboolean at_once = tool_reading_suggest (reading);
  gboolean was_offline = reader->retry.loss != NULL;
  gdouble seconds = outcome->reached;

  if ((!at_once || seconds > BRIEF_VIDEO ||
          g_get_monotonic_time () - began > BRIEF_TRY) &&
      tool_retry_note_loss (&reader->retry, outcome->lost)) {
    if (was_offline)
      tool_records_warn (reader->input, "%s", outcome->lost->message);
    else
      tool_records_add_state (
          reader->input, "offline", outcome->date, outcome->lost->message);
  }
  if (!reader->annotation && !reader->overlay && !reader->heatmap)
    g_atomic_int_set (&reader->input->is_writing, FALSE);
  tool_reading_free (reading);
  return at_once ? !tool_is_stopping () :
                   tool_retry_wait (&reader->retry, seconds);
}

/* Returns the last reading, if there still is one. Shutting it down may take a
 * while, so that is left until the files are finished. */
static ToolReading *
read_with_retries (ToolReader *reader, ToolOutcome *result)
{
  for (;;) {
    gint64 began = g_get_monotonic_time ();
    ToolReading *reading = tool_reading_new (reader);
    const ToolOutcome *outcome = tool_reading_run (reading);
    gboolean can_go_on =
        !outcome->fatal && !outcome->is_interrupted && outcome->lost;

    if (can_go_on && is_camera (reader) &&
        tool_retry_is_possible (outcome->lost)) {
      if (await_camera (reader, reading, outcome, began))
        continue;
      *result = (ToolOutcome){ .is_interrupted = TRUE };
      return NULL;
    }

    /* If no way of reading a file works, the first says best why. */
    GError *earlier = result->lost;
    *result = *outcome;
    result->fatal = outcome->fatal ? g_error_copy (outcome->fatal) : NULL;
    result->lost = earlier && !outcome->has_frames ?
        g_steal_pointer (&earlier) :
        outcome->lost ? g_error_copy (outcome->lost) :
                        NULL;
    g_clear_error (&earlier);
    if (!can_go_on || outcome->has_frames || reader->input->pieces->len > 1 ||
        !tool_reading_suggest (reading))
      return reading;
    tool_reading_free (reading);
  }
}

static gchar *
explain (const ToolPiece *piece, const GError *error, gboolean can_convert)
{
  return !can_convert || piece->size <= 0 ?
      g_strdup (error->message) :
      g_strconcat (error->message,
          g_str_has_suffix (error->message, ".") ? " " : ". ", CONVERSION,
          NULL);
}

static void
report_failure (ToolInput *input, const gchar *reason)
{
  g_atomic_int_set (&input->has_failed, TRUE);
  tool_records_add_state (input, "error",
      g_atomic_int_get (&input->is_camera) ? g_get_real_time () :
                                             tool_input_get_date (input, 0),
      reason);
}

/* Reports what went wrong with @piece, and returns its status and its @reason.
 * The input as a whole may have ended with a @failure. */
static const gchar *
judge (ToolInput *input, const ToolPiece *piece, const ToolOutcome *outcome,
    const gchar *failure, gchar **reason)
{
  gboolean is_joined = input->pieces->len > 1;
  gboolean is_past = is_joined &&
      piece <
          tool_input_find_piece (input, gst_cl_from_seconds (outcome->reached));
  const GError *error = piece->error ? piece->error :
      is_past                        ? NULL :
                                       outcome->lost;
  g_autofree gchar *name =
      g_strconcat (is_joined ? piece->label : "", is_joined ? ": " : "", NULL);

  if (piece->error && piece->end == piece->start) {
    *reason = explain (piece, error, TRUE);
    g_autofree gchar *text = g_strconcat (name, *reason, NULL);
    report_failure (input, text);
    return "failed";
  }
  if (!is_past && (failure || outcome->is_interrupted)) {
    *reason = g_strdup (failure);
    return failure ? "failed" : "interrupted";
  }
  if (error) {
    g_autofree gchar *reached = tool_console_clock (piece->error ?
            gst_cl_to_seconds (piece->end - piece->start) :
            MAX (outcome->reached - gst_cl_to_seconds (piece->start), 0),
        1);

    *reason = g_strdup_printf (
        "Only the part up to %s could be read: %s", reached, error->message);
    tool_records_warn (input, "%s%s", name, *reason);
  } else if (piece->seconds_lost > 0) {
    *reason = g_strdup_printf (
        "%.1f seconds of it are damaged or missing", piece->seconds_lost);
  }
  return *reason ? "partial" : "complete";
}

static gdouble
count_seconds (
    const ToolInput *input, const ToolPiece *piece, const ToolOutcome *outcome)
{
  gdouble from = gst_cl_to_seconds (MAX (piece->start, input->settings->from));
  gdouble to = input->pieces->len > 1 ?
      MIN (outcome->reached, gst_cl_to_seconds (piece->end)) :
      outcome->reached;

  return MAX (to - from - piece->seconds_lost, 0);
}

/* Each piece's `done` comes after every other record of the input. */
static void
report_outcome (
    ToolInput *input, const ToolOutcome *outcome, const GError *error)
{
  guint count = input->pieces->len;
  g_autofree gchar *failure = !error ?
      NULL :
      explain (tool_input_get_piece (input, 0), error, error == outcome->lost);
  g_autofree const gchar **statuses = g_new (const gchar *, count);
  g_autofree gchar **reasons = g_new0 (gchar *, count);

  if (failure)
    report_failure (input, failure);
  if (error &&
      (error->code == TOOL_ERROR_OUTPUT || error->code == TOOL_ERROR_NO_SPACE))
    tool_stop ();
  if (!tool_records_may_conclude (input))
    return;

  for (guint i = 0; i < count; i++)
    statuses[i] = judge (
        input, tool_input_get_piece (input, i), outcome, failure, &reasons[i]);
  for (guint i = 0; i < count; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);

    tool_records_conclude (input, piece, statuses[i],
        count_seconds (input, piece, outcome), reasons[i]);
    g_free (reasons[i]);
  }
}

static const GError *
find_failure (const ToolReader *reader, const ToolOutcome *outcome)
{
  if (outcome->fatal || outcome->is_interrupted)
    return outcome->fatal;
  return !outcome->has_frames || is_camera (reader) ? outcome->lost : NULL;
}

void
tool_read_input (ToolInput *input)
{
  const ToolSettings *settings = input->settings;
  ToolReader reader = { input, g_get_real_time (),
    .annotation = settings->annotate ?
        tool_annotation_new (settings->annotate, settings) :
        NULL,
    .overlay = settings->overlay ?
        tool_annotation_new (settings->overlay, NULL) :
        NULL,
    .heatmap = settings->heatmap ? tool_heatmap_new (settings) : NULL,
    .main_stream = input->record ? tool_main_stream_new (input) : NULL };
  ToolOutcome outcome = { 0 };
  ToolReading *reading = NULL;

  if (input->problem)
    tool_fail (&outcome.fatal, TOOL_ERROR_SOURCE, "%s", input->problem);
  else
    reading = read_with_retries (&reader, &outcome);

  /* After a failure, what these files had before is worth more. */
  if (!find_failure (&reader, &outcome) && reader.annotation)
    tool_annotation_finish (reader.annotation, &outcome.fatal);
  if (!find_failure (&reader, &outcome) && reader.overlay)
    tool_annotation_finish (reader.overlay, &outcome.fatal);
  if (!find_failure (&reader, &outcome) && reader.heatmap)
    tool_heatmap_finish (reader.heatmap, &outcome.fatal);
  g_clear_pointer (&reader.annotation, tool_annotation_free);
  g_clear_pointer (&reader.overlay, tool_annotation_free);
  g_clear_pointer (&reader.heatmap, tool_heatmap_free);
  report_outcome (input, &outcome, find_failure (&reader, &outcome));

  g_atomic_int_set (&input->is_writing, FALSE);
  g_clear_pointer (&reading, tool_reading_free);
  g_clear_pointer (&reader.main_stream, tool_main_stream_free);
  g_clear_error (&reader.retry.loss);
  g_clear_error (&outcome.lost);
  g_clear_error (&outcome.fatal);
}
