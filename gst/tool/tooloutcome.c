/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooloutcome.h"

#include "toolconsole.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolrecords.h"
#include "toolstop.h"

#define CONVERSION \
  "FFmpeg may be able to convert it: ffmpeg -i FILE -c:v libx264 " \
  "converted.mp4"

const GError *
tool_outcome_get_failure (const ToolOutcome *self, const ToolInput *input)
{
  if (self->fatal || self->is_interrupted)
    return self->fatal;
  return !self->has_frames || tool_is_camera (input) ||
          tool_input_get_piece (input, 0)->has_failed ?
      self->lost :
      NULL;
}

/* Adds advice for a file that has given no frame. */
static gchar *
explain (const ToolPiece *piece, const gchar *reason, gboolean is_unread)
{
  return !is_unread || piece->size <= 0 ?
      g_strdup (reason) :
      g_strconcat (reason, g_str_has_suffix (reason, ".") ? " " : ". ",
          CONVERSION, NULL);
}

static void
report_failure (ToolInput *input, const gchar *reason)
{
  g_atomic_int_set (&input->has_failed, TRUE);
  tool_records_add (input,
      tool_record_new ("error", input,
          tool_is_camera (input) ? g_get_real_time () :
                                   tool_input_get_date (input, 0),
          reason));
}

/* Reports what went wrong with @piece, and returns its status and its @reason.
 * The input as a whole may have ended with a @failure. */
static const gchar *
judge (const ToolOutcome *self, ToolInput *input, const ToolPiece *piece,
    const gchar *failure, gchar **reason)
{
  gboolean is_joined = input->pieces->len > 1;
  gboolean is_past =
      is_joined && piece < tool_input_find_piece (input, self->reached);
  g_autofree gchar *name =
      g_strconcat (is_joined ? piece->label : "", is_joined ? ": " : "", NULL);

  if (is_joined && piece->has_failed) {
    *reason = explain (piece, piece->reason, piece->end == piece->start);
    g_autofree gchar *text = g_strconcat (name, *reason, NULL);
    report_failure (input, text);
    return "failed";
  }
  if (!is_past && (failure || self->is_interrupted)) {
    *reason = g_strdup (failure);
    return failure ? "failed" : "interrupted";
  }

  g_autofree gchar *reached = tool_console_clock (
      tool_to_seconds (MAX (self->reached - piece->start, 0)), 1);
  *reason = self->lost && !is_past ?
      g_strdup_printf ("Only the part up to %s could be read: %s", reached,
          self->lost->message) :
      g_strdup (piece->reason);
  if (*reason)
    tool_records_warn (input, "%s%s", name, *reason);
  else if (piece->seconds_lost > 0)
    *reason = g_strdup_printf (
        "%.1f seconds of it are damaged or missing", piece->seconds_lost);
  return *reason ? "partial" : "complete";
}

/* Each piece's `done` comes after every other record of the input. */
void
tool_outcome_report (const ToolOutcome *self, ToolInput *input)
{
  const GError *error = tool_outcome_get_failure (self, input);
  guint count = input->pieces->len;
  g_autofree gchar *failure = !error ?
      NULL :
      explain (tool_input_get_piece (input, 0), error->message,
          error == self->lost && !self->has_frames);
  g_autofree const gchar **statuses = g_new (const gchar *, count);
  g_autofree gchar **reasons = g_new0 (gchar *, count);

  if (failure)
    report_failure (input, failure);
  if (error &&
      (error->code == TOOL_ERROR_OUTPUT || error->code == TOOL_ERROR_NO_SPACE))
    tool_stop ();
  if (!tool_records_may_conclude (input))
    return;

  if (!error && !self->is_interrupted && self->reached == 0 &&
      input->settings->from > 0)
    tool_records_warn (
        input, "It ends before --from, so none of it is analysed");
  for (guint i = 0; i < count; i++)
    statuses[i] = judge (
        self, input, tool_input_get_piece (input, i), failure, &reasons[i]);
  for (guint i = 0; i < count; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);
    GstClockTimeDiff length =
        MIN (self->reached, count > 1 ? piece->end : TOOL_FOREVER) -
        MAX (piece->start, input->settings->from);

    tool_records_conclude (input, piece, statuses[i],
        MAX (tool_to_seconds (length) - piece->seconds_lost, 0), reasons[i]);
    g_free (reasons[i]);
  }
}
