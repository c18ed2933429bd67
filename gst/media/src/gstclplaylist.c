/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclreader.h"

#include "gstcldate.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

/* Video that is read past the end, for the pictures that are out of order. */
#define OVERRUN SECONDS (1)
/* Names have whole seconds, so they cannot show a smaller step than this. */
#define NAME_RESOLUTION SECONDS (1)
/* A step between pieces that is worth a warning. A recorder may name a piece a
 * little before its first key frame. */
#define CLOCK_TOLERANCE SECONDS (3)
/* A seek past a piece lands this far before its end, since the next piece may
 * repeat some of it. A shorter seek would save nothing. */
#define TAIL SECONDS (10)
/* The pictures that the next piece may repeat: minutes of them. */
#define MAX_RECENT 8192
/* The bytes at a packet's end by which it is known again. At its start, a
 * muxer or a parser may have added parameter sets. */
#define SAMPLE_SIZE 256

typedef struct {
  guint hash;
  GstClockTimeDiff time;
} Picture;

static gboolean
is_joined (const GstClReader *self)
{
  return self->settings->uris[1] != NULL;
}

static const gchar *
get_name (const GstClReader *self)
{
  return self->settings->names[self->playlist.index];
}

static GstClockTimeDiff
get_start (const GstClReader *self)
{
  return (GstClockTimeDiff) self->segment.start - self->settings->margin;
}

static guint
hash_packet (const GstClPacket *packet)
{
  guint8 sample[SAMPLE_SIZE];
  gsize size = gst_buffer_get_size (packet->buffer);
  gsize length = gst_buffer_extract (
      packet->buffer, size - MIN (size, sizeof sample), sample, sizeof sample);
  g_autoptr (GBytes) bytes = g_bytes_new_static (sample, length);

  return g_bytes_hash (bytes);
}

static gchar *
format_clock (GstClockTimeDiff time, gboolean with_tenths)
{
  gint64 unit = with_tenths ? 1 : 10;
  gint64 tenths = (time / SECONDS (0.05) + unit) / (2 * unit) * unit;

  return g_strdup_printf ("%d:%02d:%02d%s%.*d", (gint) (tenths / 36000),
      (gint) (tenths / 600 % 60), (gint) (tenths / 10 % 60),
      with_tenths ? "." : "", with_tenths, (gint) (tenths % 10));
}

/* Whether the held pictures are the recent ones from @index on. */
static gboolean
repeats_from (const GstClReader *self, guint index)
{
  const GArray *recent = self->playlist.recent;

  for (GList *link = self->held.head; link && index < recent->len;
       link = link->next) {
    if (((GstClPacket *) link->data)->medium == GST_CL_VIDEO &&
        hash_packet (link->data) !=
            g_array_index (recent, Picture, index++).hash)
      return FALSE;
  }
  return TRUE;
}

/* Finds the pictures that the piece shares with the one before, and returns
 * what to add to the shift for them. A still scene may repeat itself, so a
 * match counts if it is the only one, or is where the clocks have a @step back
 * to. */
static GstClockTimeDiff
find_repeat (GstClReader *self, GstClockTimeDiff step)
{
  GstClPlaylist *list = &self->playlist;
  const GList *link = self->held.head;
  GstClockTimeDiff found = 0;
  guint matches = 0;

  while (((GstClPacket *) link->data)->medium != GST_CL_VIDEO)
    link = link->next;

  const GstClPacket *key = link->data;
  guint hash = hash_packet (key);
  for (guint i = 0; i < list->recent->len; i++) {
    const Picture *picture = &g_array_index (list->recent, Picture, i);
    GstClockTimeDiff back = picture->time - key->time - self->shift;

    if (picture->hash != hash || !repeats_from (self, i) ||
        (GST_CLOCK_STIME_IS_VALID (step) &&
            ABS (back - step) > MIN (CLOCK_TOLERANCE, -back - 1)))
      continue;
    if (matches++ == 0 ||
        (GST_CLOCK_STIME_IS_VALID (step) &&
            ABS (back - step) < ABS (found - step))) {
      found = back;
      list->repeated = i;
    }
  }
  if (matches == 0 || (matches > 1 && !GST_CLOCK_STIME_IS_VALID (step)))
    return list->repeated = 0;
  list->repeated_end = list->recent->len;
  GST_INFO_OBJECT (self->output->element, "%s repeats %u pictures",
      get_name (self), list->repeated_end - list->repeated);
  return found;
}

/* How far the piece's own clock is ahead of where the one before ended, or
 * GST_CLOCK_STIME_NONE. @stamp is its first picture's timestamp in its file. */
static GstClockTimeDiff
measure_step (const GstClPlaylist *list, GstClockTimeDiff stamp)
{
  const GstClPiece *piece = &list->piece, *last = &list->last;
  GstClockTimeDiff step = GST_CLOCK_STIME_IS_VALID (list->bias) ?
      piece->own_date + list->bias - piece->date :
      0;

  if (piece->is_named && GST_CLOCK_STIME_IS_VALID (list->bias)) {
    /* In the hour that comes twice as summer time ends, a name can be either.
     */
    GstClockTimeDiff on_the_wall = step +
        gst_cl_date_get_offset (piece->own_date) -
        gst_cl_date_get_offset (piece->own_date - step);

    return ABS (on_the_wall) < ABS (step) ? on_the_wall : step;
  }
  /* The chapters of one take have one date, and copies have that of copying. */
  if (piece->own_date && GST_CLOCK_STIME_IS_VALID (list->bias) &&
      !last->is_named && piece->own_date != last->own_date &&
      -step < (last->end - last->start) / 2)
    return step;
  /* Timestamps that start again in each piece say nothing. */
  step = stamp - last->end - last->to_stamp;
  return -step < (last->end - last->start) / 2 ? step : GST_CLOCK_STIME_NONE;
}

/* Sets the piece against the one before. */
static void
join (GstClReader *self, const GstClPacket *first, GstClockTimeDiff stamp)
{
  GstClPiece *piece = &self->playlist.piece;
  GstClockTimeDiff step = measure_step (&self->playlist, stamp);
  GstClockTimeDiff back = find_repeat (self, step);

  self->shift += back;
  if (!gst_cl_caps_are_alike (self->playlist.caps, first->caps))
    gst_cl_output_notify (self->output,
        gst_cl_notice_new_warning ("%s has another size or codec than the "
                                   "piece before it, so objects are not "
                                   "followed into it",
            get_name (self)));
  if (!GST_CLOCK_STIME_IS_VALID (step))
    return;

  step -= back;
  if (piece->date && ABS (step) >= NAME_RESOLUTION) {
    GST_INFO_OBJECT (self->output->element,
        "repairing the date by %" GST_STIME_FORMAT, GST_STIME_ARGS (step));
    piece->date += step;
  }

  g_autofree gchar *length = format_clock (ABS (step), FALSE);
  if (ABS (step) > CLOCK_TOLERANCE)
    gst_cl_output_notify (self->output,
        gst_cl_notice_new_warning (step > 0 ?
                "%s starts %s after the piece before it ends, so that much is "
                "missing" :
                "%s starts %s before the piece before it ends",
            get_name (self), length));
}

static GstStructure *
new_notice (const GstClReader *self, const gchar *name, GstClockTimeDiff time)
{
  return gst_structure_new (name, "index", G_TYPE_UINT, self->playlist.index,
      "stream-time", G_TYPE_UINT64, (guint64) time, NULL);
}

/* Gives the piece its dates. Only joined pieces need their @first picture. */
static void
announce (GstClReader *self, const GstClPacket *first)
{
  GstClPlaylist *list = &self->playlist;
  GstClPiece *piece = &list->piece;
  GstClFacts facts = gst_cl_source_get_state (self->source).facts;
  g_autofree gchar *path = g_filename_from_uri (self->request.uri, NULL, NULL);
  gint64 named = path ? gst_cl_date_from_path (path, NULL) : 0;

  piece->is_named = named != 0;
  piece->own_date = facts.clip_date      ? facts.clip_date :
      named                              ? named :
      path && gst_cl_date_is_clip (path) ? 0 :
                                           facts.date;
  piece->date = list->index == 0 ? self->settings->start_date : piece->date;
  self->shift = is_joined (self) && first ? piece->start - first->time : 0;
  if (list->caps && first)
    join (self, first, facts.origin + first->time);
  piece->to_stamp = facts.origin - self->shift;
  piece->date = piece->date ? piece->date : piece->own_date;
  if (piece->own_date && first && !GST_CLOCK_STIME_IS_VALID (list->bias))
    list->bias = self->settings->start_date ? piece->date - piece->own_date : 0;

  GstStructure *notice = new_notice (self, "piece", piece->start);
  gst_structure_set (notice, "shift", G_TYPE_INT64, self->shift, NULL);
  if (piece->date)
    gst_structure_set (notice, "unix-time", G_TYPE_UINT64, piece->date, NULL);
  if (piece->own_date)
    gst_structure_set (
        notice, "own-unix-time", G_TYPE_UINT64, piece->own_date, NULL);
  gst_cl_output_notify (self->output, notice);
}

gboolean
gst_cl_playlist_can_place (GstClReader *self)
{
  /* The first picture to be shown is among these. */
  return !is_joined (self) || self->pictures > MAX_REORDER;
}

GstClockTimeDiff
gst_cl_playlist_get_target (const GstClReader *self)
{
  /* A joined piece's head says where it lies, so that is read first. */
  return !is_joined (self)      ? get_start (self) :
      self->playlist.wants_seek ? self->playlist.target :
                                  0;
}

void
gst_cl_playlist_place (GstClReader *self, const GstClPacket *first)
{
  GstClPlaylist *list = &self->playlist;
  GstClockTimeDiff length = gst_cl_source_get_duration (self->source);

  if (!list->recent)
    list->recent = g_array_new (FALSE, FALSE, sizeof (Picture));
  announce (self, first);

  /* The pieces that are left are taken to be as long as this one. */
  GST_OBJECT_LOCK (self->output->element);
  if (length > 0)
    self->output->duration = list->piece.start +
        length * g_strv_length (self->settings->uris + list->index);
  GST_OBJECT_UNLOCK (self->output->element);

  list->target = MIN (get_start (self) - self->shift, MAX (length, 0) - TAIL);
  list->wants_seek = is_joined (self) && list->target > TAIL;
  if (list->wants_seek) {
    list->repeated_end = 0;
    gst_cl_reader_leave_source (self);
  }
}

/* Returns FALSE if the piece before has had this picture. */
static gboolean
remember (GstClReader *self, GstClPacket *packet)
{
  GstClPlaylist *list = &self->playlist;
  guint hash = hash_packet (packet);

  if (list->repeated < list->repeated_end) {
    if (g_array_index (list->recent, Picture, list->repeated++).hash == hash)
      return FALSE;
    /* The two only began alike. */
    list->repeated_end = 0;
    self->shift += list->piece.end - packet->time;
    packet->time = list->piece.end;
  }
  list->repeated = list->repeated_end = 0;
  if (list->recent->len >= 2 * MAX_RECENT)
    g_array_remove_range (list->recent, 0, MAX_RECENT);
  g_array_append_vals (
      list->recent, &(Picture){ .hash = hash, .time = packet->time }, 1);
  return TRUE;
}

void
gst_cl_playlist_take (GstClReader *self, GstClPacket *packet)
{
  GstClPlaylist *list = &self->playlist;
  GstClPiece *piece = &list->piece;
  gboolean is_video = packet->medium == GST_CL_VIDEO;

  if (g_atomic_int_get (&self->is_source_done) ||
      (is_video ? is_joined (self) && !remember (self, packet) :
                  list->index > 0 && packet->time < piece->start))
    return;
  gst_cl_output_add (self->output, packet,
      piece->date ? piece->date + packet->time - piece->start : 0,
      gst_cl_source_get_state (self->source).facts.orientation);
  if (!is_video)
    return;

  piece->end = MAX (piece->end, packet->time + packet->duration);
  gst_caps_replace (&list->caps, packet->caps);
  if (GST_CLOCK_TIME_IS_VALID (self->segment.stop) &&
      packet->time > (GstClockTimeDiff) self->segment.stop +
              self->settings->margin + OVERRUN)
    gst_cl_reader_leave_source (self);
}

/* Tells that a piece is over, and of the @error if that has cut it short. */
static void
conclude (GstClReader *self, const GError *error, gboolean has_failed)
{
  GstClPiece *piece = &self->playlist.piece;
  GstElement *element = self->output->element;
  GstStructure *notice = new_notice (self, "piece-done", piece->end);
  g_autofree gchar *reached = format_clock (piece->end - piece->start, TRUE);
  g_autofree gchar *reason = !error ? NULL :
      has_failed                    ? g_strdup (error->message) :
                   g_strdup_printf ("Only the part up to %s could be read: %s",
                       reached, error->message);

  if (reason)
    gst_structure_set (notice, "reason", G_TYPE_STRING, reason, "failed",
        G_TYPE_BOOLEAN, has_failed, NULL);
  gst_cl_output_notify (self->output, notice);
  if (has_failed && !is_joined (self))
    GST_ELEMENT_ERROR (element, RESOURCE, READ, ("%s", reason), (NULL));
  else if (reason)
    GST_ELEMENT_WARNING (
        element, RESOURCE, READ, ("%s: %s", get_name (self), reason), (NULL));
}

gboolean
gst_cl_playlist_go_on (GstClReader *self, const GError *error)
{
  GstClPlaylist *list = &self->playlist;
  gboolean has_failed = !self->is_placed;

  if (list->wants_seek)
    return TRUE;
  if (g_atomic_int_get (&self->is_source_done)) {
    conclude (self, NULL, FALSE);
    return FALSE;
  }

  /* If no way of reading a file works, the first says best why. */
  if (has_failed) {
    gst_cl_fail (&list->error, GST_RESOURCE_ERROR_READ, "%s",
        error ? error->message : "It has no picture");
    if (gst_cl_source_suggest (self->source, &self->approach))
      return TRUE;
    announce (self, NULL);
  } else if (gst_cl_source_is_photograph (self->source, self->pictures)) {
    has_failed = TRUE;
    gst_cl_fail (&list->error, GST_RESOURCE_ERROR_READ,
        "It is a single picture, which can show no movement");
  }
  conclude (self, has_failed ? list->error : error, has_failed);
  g_clear_error (&list->error);

  GstClPiece done = list->piece;
  if (done.end > done.start)
    list->last = done;
  list->piece = (GstClPiece){ .start = done.end,
    .end = done.end,
    .date = done.date ? done.date + done.end - done.start : 0 };
  list->repeated = list->repeated_end = 0;
  self->approach = (GstClApproach){ .with_libav = FALSE };
  return self->settings->uris[++list->index] != NULL;
}

void
gst_cl_playlist_clear (GstClPlaylist *playlist)
{
  gst_clear_caps (&playlist->caps);
  g_clear_pointer (&playlist->recent, g_array_unref);
  g_clear_error (&playlist->error);
}
