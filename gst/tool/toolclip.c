/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolclip.h"

#include "toolerror.h"
#include "tooltime.h"

/* Where a clip's timestamps start, so that those before it are not negative. */
#define ORIGIN (3600 * GST_SECOND)
/* The most frames by which H.264 and HEVC may be stored out of order. */
#define MAX_REORDER 16
/* Sound that is this far behind has stopped. Until the muxer knows that, it
 * keeps all the video in memory. */
#define MAX_SILENCE (10 * (GstClockTimeDiff) GST_SECOND)

typedef struct {
  const gchar *muxer, *extension;
} Container;

static const Container containers[] = {
  { "mp4mux", ".mp4" },
  { "matroskamux", ".mkv" },
};

struct _ToolClip {
  ToolBacklog *backlog;
  gchar *stem;
  const gchar *orientation;
  GstClockTimeDiff from, event;

  /* The rest is set once there is a key frame to start from. */
  ToolWriter *writer;
  GstCaps *caps[TOOL_TRACKS];
  guint64 next[TOOL_TRACKS];
  GstClockTimeDiff start, last_sound;
  /* Sorted times that are yet to serve as a DTS, and the last that did. */
  GArray *slots;
  GstClockTime last_dts;
  /* For MP4: by how much the first DTS is early, and the last picture's end. */
  GstClockTime lead, end;
  gboolean is_mp4;
  /* The pictures have changed their size, which a file cannot. */
  gboolean is_cut;
};

ToolClip *
tool_clip_new (ToolBacklog *backlog, const gchar *stem, GstClockTimeDiff from,
    GstClockTimeDiff event, const gchar *orientation)
{
  ToolClip self = { backlog, g_strdup (stem), orientation, from, event,
    .slots = g_array_new (FALSE, FALSE, sizeof (GstClockTime)) };

  return g_memdup2 (&self, sizeof self);
}

static gboolean
is_same_stream (const GstCaps *a, const GstCaps *b)
{
  static const gchar *const fields[] = { "width", "height", "rate",
    "channels" };
  const GstStructure *s = gst_caps_get_structure (a, 0);
  const GstStructure *t = gst_caps_get_structure (b, 0);

  for (guint i = 0; a != b && i < G_N_ELEMENTS (fields); i++) {
    gint in_a = 0, in_b = 0;

    gst_structure_get_int (s, fields[i], &in_a);
    gst_structure_get_int (t, fields[i], &in_b);
    if (in_a != in_b)
      return FALSE;
  }
  return gst_structure_has_name (s, gst_structure_get_name (t));
}

static const ToolPacket *
find_start (const ToolClip *self, const GArray *video)
{
  const ToolPacket *start = NULL;

  for (guint i = 0; i < video->len; i++) {
    const ToolPacket *p = &g_array_index (video, ToolPacket, i);

    if (tool_packet_is_key (p) &&
        (!start || p->time <= self->from ||
            (p->time <= self->event && !is_same_stream (p->caps, start->caps))))
      start = p;
  }
  return start;
}

/* The most frames that are stored before a frame, and shown after it. */
static guint
measure_reorder (const GArray *video)
{
  const ToolPacket *p = (const ToolPacket *) video->data;
  guint most = 0;

  for (guint i = 0; i < video->len; i++) {
    guint later = 0;

    for (guint j = i - MIN (i, MAX_REORDER); j < i; j++)
      later += p[j].time > p[i].time;
    most = MAX (most, later);
  }
  return most;
}

/* Matroska and RTP carry no DTS, and MP4 needs one. The nth packet's is the
 * time of the nth picture to be shown, less the frames of reordering. */
static void
prepare_slots (ToolClip *self, const GArray *video, GstClockTime duration)
{
  guint reorder = measure_reorder (video);

  /* One to spare, since encoders choose the order as the scene goes. */
  for (guint i = reorder + (reorder > 0); i > 0; i--) {
    GstClockTime slot = ORIGIN - i * MIN (duration, GST_SECOND);

    g_array_append_val (self->slots, slot);
    self->lead = MAX (self->lead, ORIGIN - slot);
  }
}

static void
stamp_dts (ToolClip *self, GstBuffer *buffer)
{
  guint place = self->slots->len;

  while (place > 0 &&
      g_array_index (self->slots, GstClockTime, place - 1) > buffer->pts)
    place--;
  g_array_insert_val (self->slots, place, buffer->pts);
  self->last_dts = buffer->dts =
      MAX (g_array_index (self->slots, GstClockTime, 0),
          self->last_dts + GST_MSECOND);
  buffer->pts = MAX (buffer->pts, buffer->dts);
  g_array_remove_index (self->slots, 0);

  /* mp4mux takes the file's length from the last packet's DTS and duration, and
   * players drop what lies beyond. It has no other use for durations. */
  if (self->is_mp4) {
    buffer->duration = tool_frame_duration (buffer);
    self->end = MAX (self->end, buffer->pts + buffer->duration);
    buffer->duration =
        MAX (buffer->duration + self->lead, self->end - buffer->dts) -
        self->lead;
  }
}

static gboolean
holds (const Container *container, const GstCaps *caps)
{
  g_autoptr (GstElementFactory) muxer =
      gst_element_factory_find (container->muxer);

  return !caps ||
      (muxer && gst_element_factory_can_sink_all_caps (muxer, caps));
}

static const Container *
choose_container (GstCaps *const *caps)
{
  for (guint i = 0; i < G_N_ELEMENTS (containers); i++) {
    if (holds (&containers[i], caps[TOOL_TRACK_VIDEO]) &&
        holds (&containers[i], caps[TOOL_TRACK_SOUND]))
      return &containers[i];
  }
  return NULL;
}

static gboolean
open_file (ToolClip *self, GError **error)
{
  const Container *container = choose_container (self->caps);

  /* Better a silent clip than none. */
  if (!container) {
    gst_clear_caps (&self->caps[TOOL_TRACK_SOUND]);
    container = choose_container (self->caps);
  }
  if (!container)
    return tool_fail (error, TOOL_ERROR_ANALYSIS,
        "Neither MP4 nor Matroska can hold %s, so there can be no clips",
        gst_structure_get_name (
            gst_caps_get_structure (self->caps[TOOL_TRACK_VIDEO], 0)));

  self->is_mp4 = container == &containers[0];
  g_autofree gchar *path = g_strconcat (self->stem, container->extension, NULL);
  g_autofree gchar *elements =
      g_strdup_printf ("mux.video_0 %s name=mux", container->muxer);
  self->writer = tool_writer_new (
      path, elements, self->caps[TOOL_TRACK_SOUND] != NULL, error);
  if (self->writer && self->orientation)
    tool_writer_orient (
        self->writer, self->caps[TOOL_TRACK_VIDEO], self->orientation);
  return self->writer != NULL;
}

static GstCaps *
caps_for_muxer (const GstCaps *packets)
{
  GstCaps *caps = gst_caps_copy (packets);
  GstStructure *s = gst_caps_get_structure (caps, 0);

  /* GStreamer 1.22's mp4mux crashes on VP9 that does not state this. */
  if (gst_structure_has_name (s, "video/x-vp9") &&
      !gst_structure_has_field (s, "chroma-site"))
    gst_structure_set (s, "chroma-site", G_TYPE_STRING, "mpeg2", NULL);
  return caps;
}

/* Leaves the writer unset while there is no key frame. */
static gboolean
begin (ToolClip *self, GstClockTimeDiff until, GError **error)
{
  g_autoptr (GArray) video =
      tool_backlog_read (self->backlog, TOOL_TRACK_VIDEO, 0, until);
  g_autoptr (GArray) sound =
      tool_backlog_read (self->backlog, TOOL_TRACK_SOUND, 0, until);
  const ToolPacket *first = find_start (self, video);

  if (!first)
    return TRUE;
  self->start = self->last_sound = first->time;
  self->next[TOOL_TRACK_VIDEO] = first->number;
  self->caps[TOOL_TRACK_VIDEO] = caps_for_muxer (first->caps);
  prepare_slots (self, video, tool_frame_duration (first->buffer));

  for (guint i = 0; i < sound->len && !self->caps[TOOL_TRACK_SOUND]; i++) {
    const ToolPacket *p = &g_array_index (sound, ToolPacket, i);

    self->next[TOOL_TRACK_SOUND] = p->number;
    if (p->time >= self->start)
      self->caps[TOOL_TRACK_SOUND] = gst_caps_ref (p->caps);
  }
  return open_file (self, error);
}

static gboolean
write_packet (
    ToolClip *self, ToolTrack track, const ToolPacket *packet, GError **error)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_copy (packet->buffer);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.position = ORIGIN;
  buffer->pts = buffer->dts = ORIGIN + (packet->time - self->start);
  if (track == TOOL_TRACK_VIDEO)
    stamp_dts (self, buffer);

  g_autoptr (GstSample) sample =
      gst_sample_new (buffer, self->caps[track], &segment, NULL);
  return tool_writer_push (self->writer, track, sample, error);
}

static gboolean
copy_track (
    ToolClip *self, ToolTrack track, GstClockTimeDiff until, GError **error)
{
  g_autoptr (GArray) packets =
      tool_backlog_read (self->backlog, track, self->next[track], until);

  for (guint i = 0; i < packets->len && !self->is_cut; i++) {
    const ToolPacket *p = &g_array_index (packets, ToolPacket, i);

    self->next[track] = p->number + 1;
    if (!is_same_stream (p->caps, self->caps[track])) {
      self->is_cut = track == TOOL_TRACK_VIDEO;
      continue;
    }
    /* Pictures shown before the key frame need those before it. */
    if (p->time < self->start ||
        (track == TOOL_TRACK_SOUND && p->time < self->last_sound))
      continue;
    if (track == TOOL_TRACK_SOUND)
      self->last_sound = p->time;
    if (!write_packet (self, track, p, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
tool_clip_copy (ToolClip *self, GstClockTimeDiff until, GError **error)
{
  if (until < self->event)
    return TRUE;
  if (!self->writer && !begin (self, until, error))
    return FALSE;
  if (!self->writer)
    return TRUE;

  if (self->caps[TOOL_TRACK_SOUND] &&
      !copy_track (self, TOOL_TRACK_SOUND, until, error))
    return FALSE;
  if (until - self->last_sound > MAX_SILENCE)
    tool_writer_end_track (self->writer, TOOL_TRACK_SOUND);
  return copy_track (self, TOOL_TRACK_VIDEO, until, error);
}

gchar *
tool_clip_finish (ToolClip *self, GError **error)
{
  return self->writer ? tool_writer_finish (self->writer, FALSE, error) : NULL;
}

void
tool_clip_free (ToolClip *self)
{
  g_clear_pointer (&self->writer, tool_writer_free);
  gst_clear_caps (&self->caps[TOOL_TRACK_VIDEO]);
  gst_clear_caps (&self->caps[TOOL_TRACK_SOUND]);
  g_array_unref (self->slots);
  g_free (self->stem);
  g_free (self);
}
