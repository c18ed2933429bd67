/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclclip.h"

#include "gstclparametersets.h"

/* Where a clip's timestamps start, so that those before it are not negative. */
#define ORIGIN (3600 * GST_SECOND)
/* Audio that is this far behind has stopped. Until the muxer knows that, it
 * keeps all the video in memory. */
#define MAX_SILENCE SECONDS (10)

/* A step between pictures is a hole if it exceeds this and HOLE_FRAMES frames,
 * which allow for reordering. */
#define HOLE (GST_SECOND / 2)
#define HOLE_FRAMES 5
/* One that no reordering and no slow camera makes. */
#define LONG_HOLE SECONDS (20)
/* How often a draft is put on the disk. It is longer than a fragment, so that
 * the first time finds one there. */
#define SECURE_INTERVAL SECONDS (2)

typedef struct {
  const gchar *muxer, *extension, *draft_options;
} Container;

static const Container containers[] = {
  { .muxer = "mp4mux",
      .extension = ".mp4",
      .draft_options = "fragment-duration=1000" },
  { .muxer = "matroskamux",
      .extension = ".mkv",
      .draft_options = "streamable=true" },
};

struct _GstClClip {
  GstClBacklog *backlog;
  gchar *stem;
  const gchar *orientation;
  GstClockTimeDiff from, event;
  gboolean is_draft;

  /* The rest is set once there is a key frame to start from. */
  GstClWriter *writer;
  GstCaps *caps[GST_CL_MEDIA];
  guint64 next[GST_CL_MEDIA];
  /* There was audio to start with, whether or not the file can hold it. */
  gboolean has_audio;
  GstClockTimeDiff start, last_audio, last_secured;
  /* The latest picture, and the latest before any hole in the event. */
  GstClockTimeDiff latest, unbroken;
  /* The header's parameter sets are no longer the only ones. */
  gboolean has_new_sets;
  /* Sorted times that are yet to serve as a DTS, and the last that did. */
  GArray *slots;
  GstClockTime last_dts;
  /* For MP4: by how much the first DTS is early, and the last picture's end. */
  GstClockTime lead, end;
  gboolean is_mp4;
  /* The pictures have changed their size, which a file cannot. */
  gboolean is_cut;
};

GstClClip *
gst_cl_clip_new (GstClBacklog *backlog, const gchar *stem,
    GstClockTimeDiff from, GstClockTimeDiff event, const gchar *orientation,
    gboolean is_draft)
{
  GstClClip self = { .backlog = backlog,
    .stem = g_strdup (stem),
    .orientation = orientation,
    .from = from,
    .event = event,
    .is_draft = is_draft,
    .slots = g_array_new (FALSE, FALSE, sizeof (GstClockTime)) };

  return g_memdup2 (&self, sizeof self);
}

static gboolean
follows_hole (const GstClPacket *packet, GstClockTimeDiff before)
{
  return packet->time - before >
      (GstClockTimeDiff) (HOLE +
          HOLE_FRAMES * gst_cl_frame_duration (packet->buffer));
}

static const GstClPacket *
find_start (const GstClClip *self, const GArray *video)
{
  const GstClPacket *p = (const GstClPacket *) video->data, *start = NULL;
  /* What came before a long hole or a change of size is no use as a margin. */
  gboolean is_stale = FALSE;

  for (guint i = 0; i < video->len; i++) {
    is_stale |= start &&
        (!gst_cl_caps_are_alike (p[i].caps, start->caps) ||
            (p[i - 1].time < self->from &&
                p[i].time - p[i - 1].time > LONG_HOLE));
    if (p[i].is_key &&
        (!start || p[i].time <= self->from ||
            (p[i].time <= self->event && is_stale))) {
      start = &p[i];
      is_stale = FALSE;
    }
  }
  return start;
}

/* The most frames that are stored before a frame, and shown after it. */
static guint
measure_reorder (const GArray *video)
{
  const GstClPacket *p = (const GstClPacket *) video->data;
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
 * time of the nth picture to be shown, less the frames of reordering.
 * h264timestamper and h265timestamper do the same, but for those codecs only,
 * and they are in gst-plugins-bad, which clips otherwise need only to parse. */
static void
prepare_slots (GstClClip *self, const GArray *video, GstClockTime duration)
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
stamp_dts (GstClClip *self, GstBuffer *buffer)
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
    buffer->duration = gst_cl_frame_duration (buffer);
    self->end = MAX (self->end, buffer->pts + buffer->duration);
    buffer->duration =
        MAX (buffer->duration + self->lead, self->end - buffer->dts) -
        self->lead;
  }
}

GstCaps *
gst_cl_clip_get_caps (const gchar *name)
{
  GstCaps *caps = gst_caps_new_empty ();

  for (guint i = 0; i < G_N_ELEMENTS (containers); i++) {
    g_autoptr (GstElementFactory) muxer =
        gst_element_factory_find (containers[i].muxer);
    const GList *link =
        muxer ? gst_element_factory_get_static_pad_templates (muxer) : NULL;

    for (; link; link = link->next) {
      GstStaticPadTemplate *pad = link->data;

      if (g_str_equal (pad->name_template, name))
        caps = gst_caps_merge (caps, gst_static_pad_template_get_caps (pad));
    }
  }
  return caps;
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
    if (holds (&containers[i], caps[GST_CL_VIDEO]) &&
        holds (&containers[i], caps[GST_CL_AUDIO]))
      return &containers[i];
  }
  return NULL;
}

/* A container's own date is that of writing, so the clip's is in a comment. */
static GstTagList *
make_tags (const GstClClip *self, GstBuffer *first)
{
  const GstReferenceTimestampMeta *meta =
      gst_buffer_get_reference_timestamp_meta (first, gst_cl_unix_time_caps ());
  g_autoptr (GstDateTime) date = meta ?
      gst_date_time_new_from_unix_epoch_utc_usecs (
          meta->timestamp / GST_USECOND) :
      NULL;
  g_autofree gchar *text = date ? gst_date_time_to_iso8601_string (date) : NULL;
  g_autofree gchar *comment = g_strconcat (GST_CL_CLIP_COMMENT, text, NULL);
  GstTagList *tags = gst_tag_list_new_empty ();

  if (text)
    gst_tag_list_add (
        tags, GST_TAG_MERGE_APPEND, GST_TAG_COMMENT, comment, NULL);
  if (self->orientation)
    gst_tag_list_add (tags, GST_TAG_MERGE_APPEND, GST_TAG_IMAGE_ORIENTATION,
        self->orientation, NULL);
  return tags;
}

static gboolean
open_file (GstClClip *self, GstBuffer *first, GError **error)
{
  const Container *container = choose_container (self->caps);

  /* Better a silent clip than none. */
  if (!container) {
    gst_clear_caps (&self->caps[GST_CL_AUDIO]);
    container = choose_container (self->caps);
  }
  if (!container) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "Neither MP4 nor Matroska can hold %s, so there can be no clips",
        gst_structure_get_name (
            gst_caps_get_structure (self->caps[GST_CL_VIDEO], 0)));
    return FALSE;
  }

  self->is_mp4 = container == &containers[0] && !self->is_draft;
  g_autofree gchar *path = g_strconcat (self->stem, container->extension, NULL);
  g_autofree gchar *elements = g_strdup_printf ("mux.video_0 %s name=mux %s",
      container->muxer, self->is_draft ? container->draft_options : "");
  self->writer = gst_cl_writer_new (
      path, elements, self->caps[GST_CL_AUDIO] != NULL, error);
  if (self->writer)
    gst_cl_writer_tag (
        self->writer, self->caps[GST_CL_VIDEO], make_tags (self, first));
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

/* Returns the caps of the clip's first audio, or NULL. */
static GstCaps *
find_audio (GstClClip *self, GstClockTimeDiff until)
{
  g_autoptr (GArray) audio =
      gst_cl_backlog_read (self->backlog, GST_CL_AUDIO, 0, until);

  for (guint i = 0; i < audio->len; i++) {
    const GstClPacket *p = &g_array_index (audio, GstClPacket, i);

    if (p->time >= self->start) {
      self->next[GST_CL_AUDIO] = p->number;
      return gst_caps_ref (p->caps);
    }
  }
  return NULL;
}

/* Leaves the writer unset while there is no key frame. */
static gboolean
begin (GstClClip *self, GstClockTimeDiff until, GstClockTimeDiff reach,
    GError **error)
{
  g_autoptr (GArray) video =
      gst_cl_backlog_read (self->backlog, GST_CL_VIDEO, 0, until);
  const GstClPacket *first = find_start (self, video);

  if (!first)
    return TRUE;
  self->start = self->last_audio = self->last_secured = first->time;
  self->latest = self->unbroken = first->time;
  self->next[GST_CL_VIDEO] = first->number;
  self->caps[GST_CL_VIDEO] = caps_for_muxer (first->caps);
  prepare_slots (self, video, gst_cl_frame_duration (first->buffer));

  self->caps[GST_CL_AUDIO] =
      find_audio (self, MAX (until, MIN (reach, self->start + MAX_SILENCE)));
  self->has_audio = self->caps[GST_CL_AUDIO] != NULL;
  return open_file (self, first->buffer, error);
}

static void
clear (GstClClip *self)
{
  if (self->writer)
    gst_cl_writer_close (self->writer, GST_CL_DISCARD, NULL);
  gst_clear_caps (&self->caps[GST_CL_VIDEO]);
  gst_clear_caps (&self->caps[GST_CL_AUDIO]);
  g_array_set_size (self->slots, 0);
  *self = (GstClClip){ .backlog = self->backlog,
    .stem = self->stem,
    .orientation = self->orientation,
    .from = self->from,
    .event = self->event,
    .is_draft = self->is_draft,
    .slots = self->slots };
}

/* A draft cannot wait to see whether audio will follow a stream's first
 * pictures, and a file cannot gain a track. */
static void
restart_for_audio (GstClClip *self, GstClockTimeDiff until)
{
  if (self->is_draft && self->writer && !self->has_audio &&
      until - self->start < MAX_SILENCE) {
    g_autoptr (GstCaps) caps = find_audio (self, until);

    if (caps)
      clear (self);
  }
}

static void
prepare_picture (GstClClip *self, const GstClPacket *packet, GstBuffer *buffer)
{
  if (self->unbroken == self->latest &&
      (packet->time <= self->event || !follows_hole (packet, self->latest)))
    self->unbroken = MAX (self->unbroken, packet->time);
  self->latest = MAX (self->latest, packet->time);
  stamp_dts (self, buffer);

  /* At each key frame, so that a player can seek. */
  gboolean differ =
      gst_cl_parameter_sets_differ (packet->caps, self->caps[GST_CL_VIDEO]);
  if (self->has_new_sets ? packet->is_key : differ)
    gst_cl_parameter_sets_insert (buffer, packet->caps);
  self->has_new_sets |= differ;
}

static gboolean
write_packet (GstClClip *self, GstClMedium track, const GstClPacket *packet,
    GError **error)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_copy (packet->buffer);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.position = ORIGIN;
  buffer->pts = buffer->dts = ORIGIN + (packet->time - self->start);
  if (track == GST_CL_VIDEO)
    prepare_picture (self, packet, buffer);

  g_autoptr (GstSample) sample =
      gst_sample_new (buffer, self->caps[track], &segment, NULL);
  return gst_cl_writer_push (self->writer, track, sample, error);
}

static gboolean
copy_track (
    GstClClip *self, GstClMedium track, GstClockTimeDiff until, GError **error)
{
  g_autoptr (GArray) packets =
      gst_cl_backlog_read (self->backlog, track, self->next[track], until);

  for (guint i = 0; i < packets->len && !self->is_cut; i++) {
    const GstClPacket *p = &g_array_index (packets, GstClPacket, i);

    self->next[track] = p->number + 1;
    if (!gst_cl_caps_are_alike (p->caps, self->caps[track])) {
      self->is_cut = track == GST_CL_VIDEO;
      continue;
    }
    /* Pictures shown before the key frame need those before it. */
    if (p->time < self->start ||
        (track == GST_CL_AUDIO && p->time < self->last_audio))
      continue;
    if (track == GST_CL_AUDIO)
      self->last_audio = p->time;
    if (!write_packet (self, track, p, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_clip_copy (GstClClip *self, GstClockTimeDiff until,
    GstClockTimeDiff reach, GError **error)
{
  if (until < self->event)
    return TRUE;
  restart_for_audio (self, until);
  if (!self->writer && !begin (self, until, reach, error))
    return FALSE;
  if (!self->writer)
    return TRUE;

  if (self->is_draft && self->latest - self->last_secured > SECURE_INTERVAL) {
    self->last_secured = self->latest;
    if (!gst_cl_writer_secure (self->writer, error))
      return FALSE;
  }
  if (self->caps[GST_CL_AUDIO] &&
      !copy_track (self, GST_CL_AUDIO, until, error))
    return FALSE;
  if (until - self->last_audio > MAX_SILENCE)
    gst_cl_writer_end_track (self->writer, GST_CL_AUDIO);
  return copy_track (self, GST_CL_VIDEO, until, error);
}

gboolean
gst_cl_clip_has_begun (const GstClClip *self)
{
  return self->writer != NULL;
}

GstClockTimeDiff
gst_cl_clip_get_start (const GstClClip *self)
{
  return self->start;
}

gboolean
gst_cl_clip_covers (const GstClClip *self, GstClockTimeDiff end)
{
  return self->writer && self->start <= self->event &&
      self->unbroken >= end - (GstClockTimeDiff) HOLE;
}

gboolean
gst_cl_clip_is_cut (const GstClClip *self)
{
  return self->is_cut;
}

gchar *
gst_cl_clip_finish (GstClClip *self, GError **error)
{
  return self->writer ?
      gst_cl_writer_close (g_steal_pointer (&self->writer), GST_CL_ADD, error) :
      NULL;
}

gchar *
gst_cl_clip_salvage (GstClClip *self)
{
  return self->writer ? gst_cl_writer_salvage (self->writer) : NULL;
}

void
gst_cl_clip_free (GstClClip *self)
{
  clear (self);
  g_array_unref (self->slots);
  g_free (self->stem);
  g_free (self);
}
