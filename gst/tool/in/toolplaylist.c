/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolplaylist.h"

#include "gst/record/gstcltime.h"
#include "toolchoice.h"
#include "toolconsole.h"
#include "tooldate.h"
#include "toolerror.h"

/* The packets among which a piece's first picture is: H.264 and HEVC may store
 * this many out of order. */
#define MAX_REORDER 16
/* Video that is read past the end, for the pictures that are out of order. */
#define OVERRUN ((GstClockTimeDiff) GST_SECOND)
/* By how much two pieces' clocks may differ. Names have whole seconds, and a
 * recorder may name a piece a little before its first key frame. */
#define CLOCK_TOLERANCE (3 * G_TIME_SPAN_SECOND)
/* Sound that waits for a picture: minutes of it. */
#define MAX_WAITING 10000

struct _ToolPlaylist {
  ToolInput *input;
  ToolApproach approach;
  ToolPacketFunc func;
  gpointer data;
  GAsyncQueue *warnings;

  guint index;
  ToolSource *source;
  gboolean is_started;
  /* Atomic: the video has passed --to. */
  gint is_past_end;

  /* For whoever passes on packets. A piece's first ones wait until it is known
   * what must be added to their times. */
  GQueue waiting;
  guint pictures;
  gboolean is_placed;
  guint64 numbers[GST_CL_MEDIA];
  /* The last picture's caps, and the piece's end by its own timestamps. */
  GstCaps *caps;
  GstClockTimeDiff stamp_shift, last_stamp;
};

static ToolPiece *
get_piece (const ToolPlaylist *self)
{
  return tool_input_get_piece (self->input, self->index);
}

static gboolean
is_joined (const ToolPlaylist *self)
{
  return self->input->pieces->len > 1;
}

/* Warns if the piece's clock is @step ahead of where the one before ended. */
static void
note_step (ToolPlaylist *self, GTimeSpan step)
{
  ToolPiece *piece = get_piece (self);
  g_autofree gchar *length =
      tool_console_clock ((gdouble) ABS (step) / G_TIME_SPAN_SECOND, 0);

  if (ABS (step) <= CLOCK_TOLERANCE)
    return;
  piece->date += piece->date ? step : 0;
  g_async_queue_push (self->warnings,
      g_strdup_printf (step > 0 ?
              "%s starts %s after the piece before it ends, so that much is "
              "missing" :
              "%s starts %s before the piece before it ends",
          piece->label, length));
}

static gboolean
has_names_with_dates (const ToolPlaylist *self)
{
  return self->index > 0 && get_piece (self)->name_date &&
      get_piece (self)[-1].name_date;
}

static void
compare_names (ToolPlaylist *self)
{
  const ToolPiece *piece = get_piece (self), *last = piece - 1;
  gint64 due = last->name_date +
      (last->end - last->start) / (GstClockTimeDiff) GST_USECOND;
  GTimeSpan step = piece->name_date - due;
  /* In the hour that comes twice as summer time ends, a name can be either. */
  GTimeSpan on_the_wall = step + tool_date_get_offset (piece->name_date) -
      tool_date_get_offset (due);

  get_piece (self)->name_date -=
      ABS (on_the_wall) < ABS (step) ? step - on_the_wall : 0;
  note_step (self, piece->name_date - due);
}

static void
pass_on (ToolPlaylist *self, ToolPacket *packet)
{
  const ToolSettings *settings = self->input->settings;
  ToolPiece *piece = get_piece (self);

  if (packet->medium == GST_CL_VIDEO && self->input->report &&
      !GST_CLOCK_STIME_IS_VALID (packet->arrival))
    tool_marks_add (&piece->marks, packet);
  packet->time += piece->shift;
  packet->number = self->numbers[packet->medium]++;
  if (packet->medium == GST_CL_VIDEO) {
    piece->end = MAX (piece->end, packet->time + packet->duration);
    self->last_stamp = piece->end + self->stamp_shift;
    gst_caps_replace (&self->caps, packet->caps);
    if (!GST_CLOCK_STIME_IS_VALID (packet->arrival) &&
        packet->time > settings->to + OVERRUN +
                (settings->clips ? gst_cl_from_seconds (settings->after) : 0))
      g_atomic_int_set (&self->is_past_end, TRUE);
  }
  if (!g_atomic_int_get (&self->is_past_end))
    self->func (packet, self->data);
}

/* Sets where the piece's first picture is, and passes on what has waited. */
static void
place (ToolPlaylist *self)
{
  ToolSourceStart start = tool_source_get_start (self->source);
  ToolPiece *piece = get_piece (self);
  const ToolPacket *first = NULL;
  ToolPacket *packet;

  for (GList *link = self->waiting.head; link; link = link->next) {
    packet = link->data;
    if (packet->medium == GST_CL_VIDEO &&
        (!first || packet->time < first->time))
      first = packet;
  }
  if (!GST_CLOCK_STIME_IS_VALID (start.first))
    start.first = first ? first->time : 0;

  self->is_placed = TRUE;
  piece->shift = is_joined (self) ? piece->start - start.first : 0;
  self->stamp_shift = start.origin - piece->shift;
  if (self->caps && first && !tool_choice_is_same (self->caps, first->caps))
    g_async_queue_push (self->warnings,
        g_strdup_printf ("%s has another size or codec than the piece before "
                         "it, so objects are not followed into it",
            piece->label));
  /* Timestamps that start again in each piece say nothing. */
  if (self->caps && !has_names_with_dates (self))
    note_step (self,
        MAX (start.origin + start.first - self->last_stamp, 0) / GST_USECOND);

  while ((packet = g_queue_pop_head (&self->waiting))) {
    pass_on (self, packet);
    tool_packet_free (packet);
  }
}

static void
take_packet (const ToolPacket *packet, gpointer data)
{
  ToolPlaylist *self = data;
  ToolPiece *piece = get_piece (self);
  ToolPacket moved = *packet;

  self->pictures += packet->medium == GST_CL_VIDEO;
  if (self->pictures == 1 && !piece->own_date)
    piece->own_date = tool_source_get_start (self->source).date;
  if (self->pictures == 1 && self->index == 0)
    piece->date = piece->own_date;
  if (self->is_placed) {
    pass_on (self, &moved);
    return;
  }
  g_queue_push_tail (&self->waiting, tool_packet_copy (packet));
  if (!is_joined (self) || self->pictures > MAX_REORDER ||
      self->waiting.length > MAX_WAITING)
    place (self);
}

static void
open_source (ToolPlaylist *self, ToolApproach approach)
{
  g_clear_pointer (&self->source, tool_source_free);
  self->source = tool_source_new (
      self->input, get_piece (self)->uri, approach, take_packet, self);
  tool_marks_clear (&get_piece (self)->marks);
  self->approach = approach;
  self->is_started = self->is_placed = FALSE;
  self->pictures = 0;
}

ToolPlaylist *
tool_playlist_new (
    ToolInput *input, ToolApproach approach, ToolPacketFunc func, gpointer data)
{
  ToolPlaylist *self = g_new (ToolPlaylist, 1);

  *self = (ToolPlaylist){ input, .func = func, .data = data,
    .warnings = g_async_queue_new_full (g_free) };
  open_source (self, approach);
  return self;
}

void
tool_playlist_free (ToolPlaylist *self)
{
  tool_source_free (self->source);
  g_queue_clear_full (&self->waiting, tool_packet_free);
  gst_clear_caps (&self->caps);
  g_async_queue_unref (self->warnings);
  g_free (self);
}

ToolSource *
tool_playlist_get_source (ToolPlaylist *self)
{
  return self->source;
}

static void
collect_warnings (ToolPlaylist *self)
{
  const gchar *warning;

  while ((warning = tool_source_pop_warning (self->source)))
    g_async_queue_push (self->warnings,
        is_joined (self) ?
            g_strdup_printf ("%s: %s", get_piece (self)->label, warning) :
            g_strdup (warning));
}

void
tool_playlist_close (ToolPlaylist *self)
{
  tool_feed_close (tool_source_get_feed (self->source));
  if (self->waiting.head)
    place (self);
  collect_warnings (self);
}

/* Returns FALSE if no piece is left. */
static gboolean
go_on (ToolPlaylist *self)
{
  const GError *error = tool_source_get_error (self->source);
  ToolPiece *last = get_piece (self), *piece = last + 1;
  ToolApproach approach = self->approach;

  tool_playlist_close (self);
  if (self->pictures == 0 && !last->error)
    tool_fail (&last->error, TOOL_ERROR_SOURCE, "%s",
        error ? error->message : "It has no picture");
  if (self->pictures == 0 && tool_source_suggest (self->source, &approach)) {
    open_source (self, approach);
    return TRUE;
  }
  if (self->pictures > 0) {
    g_clear_error (&last->error);
    last->error = error ? g_error_copy (error) : NULL;
  }
  if (self->index + 1 == self->input->pieces->len)
    return FALSE;

  self->index++;
  piece->date = last->date ? tool_input_get_date (self->input, last->end) :
                             piece->name_date;
  piece->start = piece->end = last->end;
  if (has_names_with_dates (self))
    compare_names (self);
  open_source (self, (ToolApproach){ 0 });
  return TRUE;
}

gboolean
tool_playlist_poll (ToolPlaylist *self)
{
  const ToolSettings *settings = self->input->settings;

  if (!self->is_started)
    tool_source_start (self->source,
        settings->from - get_piece (self)->start -
            (settings->clips ? gst_cl_from_seconds (settings->before) : 0));
  self->is_started = TRUE;
  if (g_atomic_int_get (&self->is_past_end))
    return FALSE;
  return tool_source_poll (self->source) || (is_joined (self) && go_on (self));
}

gchar *
tool_playlist_pop_warning (ToolPlaylist *self)
{
  collect_warnings (self);
  return g_async_queue_try_pop (self->warnings);
}

const GError *
tool_playlist_get_error (ToolPlaylist *self)
{
  return is_joined (self) || g_atomic_int_get (&self->is_past_end) ?
      NULL :
      tool_source_get_error (self->source);
}

gdouble
tool_playlist_get_progress (ToolPlaylist *self, GstClockTimeDiff time)
{
  const ToolSettings *settings = self->input->settings;
  GstClockTimeDiff duration =
      self->input->size > 0 ? tool_source_get_duration (self->source) : 0;

  if (duration <= 0)
    return 0;

  /* The pieces that are left are taken to be as long as this one. */
  gdouble end = MIN (settings->to,
      get_piece (self)->start +
          (gdouble) duration * (self->input->pieces->len - self->index));
  return CLAMP ((time - settings->from) / MAX (end - settings->from, 1), 0, 1);
}
