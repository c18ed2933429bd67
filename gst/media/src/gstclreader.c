/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclreader.h"

#include "gstcladdress.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

/* How often a source is looked at for timeouts. Its other news rings the alarm.
 */
#define TICK SECONDS (0.25)
/* Packets that may be held: minutes of audio that waits for a picture. */
#define MAX_HELD 10000

static gboolean
is_camera (const GstClReader *self)
{
  return g_atomic_int_get (self->request.is_camera);
}

static void
pass_on (GstClReader *self, GstClPacket packet)
{
  const gchar *warning;

  packet.time += self->shift;
  if (is_camera (self))
    gst_cl_camera_take (self, &packet);
  else
    gst_cl_playlist_take (self, &packet);
  if (packet.medium != GST_CL_VIDEO)
    return;

  /* A sink of the audio must not wait for any. */
  if (!gst_cl_source_get_state (self->source).offers_audio)
    gst_cl_output_skip (self->output, GST_CL_AUDIO, packet.time);
  while ((warning = gst_cl_source_pop_warning (self->source)))
    gst_cl_output_notify (self->output,
        self->settings->names[1] ?
            gst_cl_notice_new_warning ("%s: %s",
                self->settings->names[self->playlist.index], warning) :
            gst_cl_notice_new_warning ("%s", warning));
}

/* Settles what is added to the source's times, and passes on what was held. */
static void
place (GstClReader *self)
{
  const GstClPacket *first = NULL;

  for (GList *link = self->held.head; link; link = link->next) {
    const GstClPacket *packet = link->data;

    if (packet->medium == GST_CL_VIDEO &&
        (!first || packet->time < first->time))
      first = packet;
  }
  if (!first)
    return;
  self->is_placed = TRUE;
  if (is_camera (self))
    gst_cl_camera_place (self, first);
  else
    gst_cl_playlist_place (self, first);

  /* The video goes first, since its first packet decides what PTS 0 is. */
  for (guint medium = 0; medium < GST_CL_MEDIA; medium++) {
    for (GList *link = self->held.head; link; link = link->next) {
      if (((GstClPacket *) link->data)->medium == medium)
        pass_on (self, *(GstClPacket *) link->data);
    }
  }
  g_queue_clear_full (&self->held, gst_cl_packet_free);
}

/* Running time stands still in PAUSED, so a camera starts afresh after it. */
static void
notice_pause (GstClReader *self)
{
  if (!is_camera (self) ||
      !g_atomic_int_compare_and_exchange (&self->was_paused, TRUE, FALSE))
    return;
  self->is_placed = FALSE;
  self->camera.needs_key = TRUE;
  g_queue_clear_full (&self->held, gst_cl_packet_free);
}

/* On the source's threads, one at a time. */
static void
take_packet (const GstClPacket *packet, gpointer data)
{
  GstClReader *self = data;
  gboolean is_video = packet->medium == GST_CL_VIDEO;

  notice_pause (self);
  if (self->camera.needs_key &&
      !(is_video && packet->is_key && g_atomic_int_get (&self->is_playing)))
    return;
  self->camera.needs_key = FALSE;

  self->pictures += is_video;
  if (self->is_placed) {
    pass_on (self, *packet);
    return;
  }
  if (self->held.length >= MAX_HELD && self->pictures == 0)
    gst_cl_packet_free (g_queue_pop_head (&self->held));
  g_queue_push_tail (&self->held, gst_cl_packet_copy (packet));
  if (self->pictures > 0 &&
      (self->held.length > MAX_HELD ||
          (is_camera (self) ? gst_cl_camera_can_place (self, packet) :
                              gst_cl_playlist_can_place (self))))
    place (self);
}

/* The error that downstream has asked for, if it is about this connection. */
static GError *
take_complaint (GstClReader *self)
{
  GError *error = NULL;

  GST_OBJECT_LOCK (self->output->element);
  if (self->complaint && self->complaint_time >= self->camera.began)
    gst_cl_fail (&error, GST_RESOURCE_ERROR_READ, "%s", self->complaint);
  g_clear_pointer (&self->complaint, g_free);
  GST_OBJECT_UNLOCK (self->output->element);
  return error;
}

/* A source's errors may quote its URI. */
static GError *
hide_passwords (const GError *error)
{
  g_autofree gchar *hidden = gst_cl_address_hide (error->message);

  return g_error_new_literal (error->domain, error->code, hidden);
}

/* Runs one source. Returns why it ended, or NULL if it did not fail. */
static GError *
read_source (GstClReader *self)
{
  GError *error = NULL;
  gboolean is_over = FALSE;

  GST_INFO_OBJECT (self->output->element,
      "opening %s (without audio: %d, over UDP: %d, libavformat forced: %d)",
      self->settings->names[self->playlist.index], self->approach.without_audio,
      self->approach.over_udp, self->approach.with_libav);
  self->request.uri = self->settings->uris[self->playlist.index];
  self->source = gst_cl_source_new (
      &self->request, self->approach, gst_cl_playlist_get_target (self));
  self->is_placed = self->playlist.wants_seek;
  self->is_source_done = self->playlist.wants_seek = FALSE;
  self->pictures = 0;
  self->camera.began = G_MAXINT64;
  self->camera.opened = gst_cl_now ();
  gst_cl_source_start (self->source);

  while (gst_cl_reader_is_running (self) &&
      !g_atomic_int_get (&self->is_source_done) &&
      !(error = take_complaint (self)) &&
      !(is_over = !gst_cl_source_poll (self->source)))
    gst_cl_alarm_sleep (&self->output->alarm, TICK);
  gst_cl_feed_close (gst_cl_source_get_feed (self->source));
  notice_pause (self);
  if (is_over && gst_cl_source_get_error (self->source))
    error = hide_passwords (gst_cl_source_get_error (self->source));

  /* A camera that is at once tried in another way has not been online. */
  GstClApproach other = self->approach;
  if (!is_camera (self) || !gst_cl_source_suggest (self->source, &other))
    place (self);
  g_queue_clear_full (&self->held, gst_cl_packet_free);
  return error;
}

static gpointer
run (gpointer data)
{
  GstClReader *self = data;
  gboolean goes_on = TRUE;

  /* A live source gives nothing before PLAYING. */
  while ((is_camera (self) || self->settings->waits) &&
      !g_atomic_int_get (&self->is_playing) && gst_cl_reader_is_running (self))
    gst_cl_alarm_sleep (&self->output->alarm, TICK);

  while (goes_on && gst_cl_reader_is_running (self)) {
    g_autoptr (GError) error = read_source (self);

    /* Until an http URI has answered, it may be a file or a camera. */
    if (gst_cl_reader_is_running (self))
      goes_on = is_camera (self) ||
              (self->settings->waits && self->pictures == 0 && error) ?
          gst_cl_camera_go_on (self, error) :
          gst_cl_playlist_go_on (self, error);
    if (!goes_on || !gst_cl_reader_is_running (self))
      break;
    g_clear_pointer (&self->source, gst_cl_source_free);
  }
  /* A camera may be slow to say goodbye, and downstream need not wait. */
  gst_cl_output_end (self->output);
  g_clear_pointer (&self->source, gst_cl_source_free);
  return NULL;
}

GstClReader *
gst_cl_reader_new (const GstClSrcSettings *settings, GstClOutput *output,
    const GstSegment *segment, gint *camera_flag)
{
  GstClReader *self = g_new (GstClReader, 1);

  *self = (GstClReader){ .settings = settings,
    .output = output,
    .request = { .trust = settings->trust,
        .fps_n = settings->fps_n,
        .fps_d = settings->fps_d,
        .wants_audio = output->outlets[GST_CL_AUDIO].pad != NULL,
        .is_camera = camera_flag,
        .output = output,
        .func = take_packet,
        .data = self },
    .segment = *segment,
    .is_playing = GST_STATE (output->element) == GST_STATE_PLAYING,
    .playlist.bias = GST_CLOCK_STIME_NONE };
  self->thread = g_thread_new ("clsrc", run, self);
  return self;
}

void
gst_cl_reader_free (GstClReader *self)
{
  g_thread_join (self->thread);
  gst_cl_playlist_clear (&self->playlist);
  g_clear_error (&self->camera.loss);
  g_free (self->complaint);
  g_free (self);
}
