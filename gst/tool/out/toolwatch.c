/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolwatch.h"

#include "gst/analytics/gstclcounter.h"
#include "tooldate.h"
#include "toolrecords.h"
#include "toolreport.h"

/* How often the report hears that an input is still being watched. */
#define HEARTBEAT (20 * G_TIME_SPAN_SECOND)
/* A longer time with no frame was not watched. A camera that is behind has one
 * each second. */
#define LONGEST_STEP (2 * (GstClockTimeDiff) GST_SECOND)
/* A date that is further than this from what the time gives is another clock's:
 * that of a joined file, or of a computer that has been set. */
#define CLOCK_STEP (2 * G_TIME_SPAN_SECOND)

/* Takes @record. */
static void
tell (const ToolWatch *self, GstStructure *record)
{
  tool_report_add (self->input, record);
  gst_structure_free (record);
}

static void
tell_piece (ToolWatch *self)
{
  if (self->pieces > 0)
    tool_report_add_piece (
        self->input, tool_input_get_piece (self->input, self->pieces - 1));
}

/* A piece is told of when it is reached, and again when it is left. */
static void
follow_pieces (ToolWatch *self, GstClockTimeDiff time)
{
  while (self->pieces < self->input->pieces->len &&
      tool_input_get_piece (self->input, self->pieces)->start <= time) {
    tell_piece (self);
    self->pieces++;
    tell_piece (self);
  }
}

static void
append_text (GValue *array, const gchar *text)
{
  GValue item = G_VALUE_INIT;

  g_value_set_string (g_value_init (&item, G_TYPE_STRING), text);
  gst_value_array_append_and_take_value (array, &item);
}

/* Which ways a line is crossed depends on the picture's shape. */
static void
tell_view (const ToolWatch *self, gint64 date)
{
  static const gchar *const given[] = { "lines", "zones", "watch", "ignore",
    "only", NULL };
  const ToolSettings *settings = self->input->settings;
  GstStructure *record = tool_record_new ("view", self->input, date, NULL);
  GValue level = G_VALUE_INIT, upright = G_VALUE_INIT;
  g_autoptr (GstStructure) counts = NULL;
  gint anchor;

  g_object_get (self->count, "counts", &counts, "anchor", &anchor, NULL);
  gst_value_array_init (&level, 0);
  gst_value_array_init (&upright, 0);
  for (guint i = 0; i < settings->lines->len; i++) {
    const GstClShape *line = settings->lines->pdata[i];
    g_autofree gchar *left = g_strconcat (line->name, "-left", NULL);

    append_text (
        gst_structure_has_field (counts, left) ? &upright : &level, line->name);
  }
  gst_structure_take_value (record, "upright-lines", &upright);
  gst_structure_take_value (record, "level-lines", &level);
  gst_structure_set (record, "camera", G_TYPE_BOOLEAN,
      tool_is_camera (self->input), "model", G_TYPE_BOOLEAN,
      settings->has_model, "centre", G_TYPE_BOOLEAN,
      anchor == GST_CL_ANCHOR_CENTRE, NULL);
  tool_record_copy_fields (record, settings->properties, given);
  tell (self, record);
}

static void
tell_stretch (ToolWatch *self)
{
  GstStructure *record =
      tool_record_new ("watched", self->input, self->date, NULL);

  gst_structure_set (record, "start", G_TYPE_DOUBLE,
      tool_to_seconds (self->start), "end", G_TYPE_DOUBLE,
      tool_to_seconds (self->end), NULL);
  tell (self, record);
  tell_piece (self);
  self->told = g_get_monotonic_time ();
}

/* Whether summer time has begun or ended since the stretch did. It does so on
 * the minute. */
static gboolean
has_new_offset (ToolWatch *self, gint64 date)
{
  if (date / G_TIME_SPAN_MINUTE == self->minute)
    return FALSE;
  self->minute = date / G_TIME_SPAN_MINUTE;
  return tool_date_get_offset (date) != tool_date_get_offset (self->date);
}

void
tool_watch_see (ToolWatch *self, const ToolFrame *frame, gint64 date)
{
  GstClockTimeDiff time = frame->time;
  gint64 due = self->date + (time - self->start) / (gint64) GST_USECOND;
  gint report_moves = g_atomic_int_get (&self->input->report_moves);

  /* A report that has begun again has none of what was told, nor its events. */
  if (report_moves != self->report_moves)
    self->has_frames = self->pieces = self->told = 0;
  self->report_moves = report_moves;

  gboolean breaks = self->has_frames &&
      (self->has_lost || time - self->end > LONGEST_STEP ||
          (date &&
              (ABS (date - due) > CLOCK_STEP || has_new_offset (self, date))));

  self->has_lost = FALSE;
  if (!self->input->report)
    return;
  if (!self->has_frames)
    tell_view (self, date);
  follow_pieces (self, time);
  if (breaks)
    tell_stretch (self);
  if (breaks || !self->has_frames) {
    self->start = time;
    self->date = date;
  }
  self->has_frames = TRUE;
  self->end = time + frame->duration;
  if (breaks || g_get_monotonic_time () - self->told > HEARTBEAT)
    tell_stretch (self);
}

void
tool_watch_pause (ToolWatch *self)
{
  if (self->has_frames)
    tell_stretch (self);
  self->has_frames = FALSE;
}
