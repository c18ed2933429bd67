/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsource.h"

#include "gstclrtsp.h"
#include "gstcltsdemux.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* decodebin's GstAutoplugSelectResult, which is in no header. */
enum {
  AUTOPLUG_TRY = 0,
  AUTOPLUG_EXPOSE = 1
};

/* Seconds for which a camera may send no video: at first, and later. */
#define CONNECT_TIMEOUT 15
#define STALL_TIMEOUT 6
/* The same for a file, whose demuxer is then stuck. A disk may have to wake. */
#define FILE_TIMEOUT 60
/* How long video may come without the audio that was promised with it. */
#define AUDIO_TIMEOUT SECONDS (5)
/* The time without a packet, after which a failed source has none left. */
#define DRAIN_TIMEOUT SECONDS (1)
/* How much of a file's end may be missing before it counts as cut short. A
 * recorder may round its length to seconds. */
#define MAX_SHORTFALL SECONDS (2)
/* A photograph may have previews after it, so it is up to this many pictures.
 */
#define PHOTOGRAPH_PICTURES 3

typedef enum {
  WARN_OF_VIDEOS = 1,
  WARN_OF_ODD_AUDIO = 2,
  WARN_OF_NO_AUDIO = 4,
  WARN_OF_NO_RATE = 8,
} Warning;

struct _GstClSource {
  const GstClRequest *request;
  /* It is an ordinary file, and no pipe or URL. */
  gboolean is_file;
  GstClApproach approach;
  GstClFeed *feed;
  GstClTrust *trust;
  GstElement *pipeline;
  GstClTracks *tracks;
  gboolean has_libav;
  /* Where to seek once the tracks allow it, or 0. */
  GstClockTimeDiff target;

  GstClRtsp rtsp;
  gint fd;
  gboolean is_open, lacks_transport;
  Warning said;
  GError *error;

  /* For the streaming threads. The first is atomic and interned. */
  gpointer unknown_video;

  GWeakRef demuxer;
  GAsyncQueue *errors;
};

static gboolean
is_a (gpointer object, const gchar *type)
{
  return g_str_equal (G_OBJECT_TYPE_NAME (object), type);
}

static gboolean
is_camera (const GstClSource *self)
{
  return g_atomic_int_get (self->request->is_camera);
}

static gboolean
goes_on (GstElement *bin, GstPad *pad, GstCaps *caps, gpointer data)
{
  return !gst_cl_caps_are_video (caps) || !gst_cl_parser_find (caps);
}

static gint
stop_at_decoders (GstElement *bin, GstPad *pad, GstCaps *caps,
    GstElementFactory *factory, gpointer data)
{
  return gst_element_factory_list_is_type (
             factory, GST_ELEMENT_FACTORY_TYPE_DECODER) ?
      AUTOPLUG_EXPOSE :
      AUTOPLUG_TRY;
}

static void
note_unknown (GstElement *bin, GstPad *pad, GstCaps *caps, GstClSource *self)
{
  if (gst_cl_caps_are_video (caps))
    g_atomic_pointer_set (&self->unknown_video,
        (gpointer) g_intern_string (
            gst_structure_get_name (gst_caps_get_structure (caps, 0))));
}

static void
check_for_video (GstElement *bin, GstClSource *self)
{
  const gchar *unknown = g_atomic_pointer_get (&self->unknown_video);
  g_autoptr (GError) error = NULL;

  if (unknown &&
      (gst_cl_tracks_get_state (self->tracks).videos == 0 ||
          gst_cl_feed_get_state (self->feed).has_video))
    gst_cl_fail (&error, GST_RESOURCE_ERROR_FAILED,
        "GStreamer has no decoder for its video, which is %s", unknown);
  else if (gst_cl_tracks_get_state (self->tracks).videos == 0 &&
      g_atomic_int_get (&self->rtsp.videos) == 0)
    gst_cl_fail (&error, GST_RESOURCE_ERROR_READ, "It has sound, but no video");
  if (error)
    gst_cl_tracks_fail (self->tracks, error);
}

static GstPadProbeReturn
check_for_length (GstPad *pad, GstPadProbeInfo *info, gpointer is_endless)
{
  gint64 length;

  if (!gst_pad_query_duration (pad, GST_FORMAT_BYTES, &length) || length <= 0)
    g_atomic_int_set ((gint *) is_endless, TRUE);
  return GST_PAD_PROBE_REMOVE;
}

static void
set_up_source (GstElement *bin, GstElement *source, GstClSource *self)
{
  if (g_object_class_find_property (
          G_OBJECT_GET_CLASS (source), "tls-database"))
    g_object_set (source, "tls-database", self->trust, NULL);
  /* GLib's OpenSSL backend also checks the host's name by itself. */
  if (is_a (source, "GstSoupHTTPSrc") &&
      g_signal_lookup ("accept-certificate", G_OBJECT_TYPE (source)))
    g_signal_connect_swapped (source, "accept-certificate",
        G_CALLBACK (gst_cl_trust_knows), self->trust);
  if (is_a (source, "GstRTSPSrc"))
    gst_cl_rtsp_set_up (&self->rtsp, source, self->request->uri);
  else if (g_str_has_prefix (self->request->uri, "http") && source->srcpads)
    gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        check_for_length, self->request->is_camera, NULL);
}

static void
set_up_element (
    GstBin *pipeline, GstBin *bin, GstElement *element, GstClSource *self)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  if (is_a (element, "GstMultipartDemux")) {
    /* Otherwise megabytes pile up while more streams are awaited. */
    g_object_set (element, "single-stream", TRUE, NULL);
    g_atomic_int_set (self->request->is_camera, !self->is_file);
  }
  if (is_a (element, "GstTSDemux") && !is_camera (self))
    gst_cl_tsdemux_keep_holes (element);
  if (factory &&
      gst_element_factory_list_is_type (
          factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    g_weak_ref_set (&self->demuxer, element);
}

static GstBusSyncReply
sort_message (GstBus *bus, GstMessage *message, gpointer data)
{
  GstClSource *self = data;

  gst_cl_tsdemux_take_message (message);
  if (message->type == GST_MESSAGE_ERROR) {
    g_async_queue_push (self->errors, gst_message_ref (message));
    gst_cl_alarm_ring (&self->request->output->alarm);
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* filesrc would open a pipe twice, and its writer would die in between. */
static gchar *
open_uri (GstClSource *self, const gchar *path)
{
  if (!path || self->is_file)
    return g_strdup (self->request->uri);
  self->fd = g_open (path, O_RDONLY | O_CLOEXEC, 0);
  if (self->fd >= 0)
    return g_strdup_printf ("fd://%d", self->fd);
  gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ, "%s", g_strerror (errno));
  return NULL;
}

static GstElement *
make_demuxer (GstClSource *self, GstClockTimeDiff from, GstClFacts *facts)
{
  g_autofree gchar *path = g_filename_from_uri (self->request->uri, NULL, NULL);
  g_autofree gchar *protocol = gst_uri_get_protocol (self->request->uri);

  self->is_file = path && g_file_test (path, G_FILE_TEST_IS_REGULAR);

  GstElement *demuxer = self->is_file ?
      gst_cl_demuxer_new (path, self->approach.with_libav, from, facts) :
      NULL;
  self->has_libav = demuxer != NULL;
  if (demuxer)
    return demuxer;

  g_autofree gchar *uri = open_uri (self, path);
  if (uri && !self->approach.with_libav && protocol &&
      gst_uri_protocol_is_supported (GST_URI_SRC, protocol))
    demuxer = gst_element_factory_make ("uridecodebin", NULL);
  if (!demuxer) {
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_FAILED,
        "GStreamer has no element that reads this kind of URI");
    return NULL;
  }
  self->target = self->is_file ? from : 0;
  g_object_set (demuxer, "uri", uri, NULL);
  g_object_connect (demuxer, "signal::autoplug-continue", goes_on, NULL,
      "signal::autoplug-select", stop_at_decoders, NULL, "signal::source-setup",
      set_up_source, self, "signal::unknown-type", note_unknown, self, NULL);
  return gst_object_ref_sink (demuxer);
}

GstClSource *
gst_cl_source_new (
    const GstClRequest *request, GstClApproach approach, GstClockTimeDiff from)
{
  GstClSource *self = g_new (GstClSource, 1);
  GstClFacts facts = { .date = 0 };

  *self = (GstClSource){ .request = request,
    .approach = approach,
    .feed = gst_cl_feed_new (request),
    .trust = gst_cl_trust_new (request->trust),
    .pipeline = gst_object_ref_sink (gst_pipeline_new (NULL)),
    .rtsp = { .wants_audio = request->wants_audio && !approach.without_audio,
        .over_udp = approach.over_udp },
    .fd = -1,
    .errors = g_async_queue_new_full ((GDestroyNotify) gst_message_unref) };

  /* One that cannot be opened is still asked about its tracks. */
  g_autoptr (GstElement) demuxer = make_demuxer (self, from, &facts);
  self->tracks =
      gst_cl_tracks_new (self->pipeline, self->feed, request, &facts);
  if (!demuxer)
    return self;

  self->is_open = TRUE;
  gst_cl_tracks_follow (self->tracks, demuxer);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (self->pipeline), sort_message, self, NULL);
  g_signal_connect (
      demuxer, "no-more-pads", G_CALLBACK (check_for_video), self);
  g_signal_connect (
      self->pipeline, "deep-element-added", G_CALLBACK (set_up_element), self);
  gst_bin_add (GST_BIN (self->pipeline), demuxer);
  return self;
}

void
gst_cl_source_start (GstClSource *self)
{
  if (self->target > 0)
    gst_cl_tracks_hold (self->tracks);
  if (self->is_open)
    gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
}

GstClTracksState
gst_cl_source_get_state (GstClSource *self)
{
  GstClTracksState state = gst_cl_tracks_get_state (self->tracks);

  state.offers_audio |= gst_cl_rtsp_expects_audio (&self->rtsp);
  return state;
}

void
gst_cl_source_free (GstClSource *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  gst_cl_tracks_free (self->tracks);
  gst_cl_feed_free (self->feed);
  g_object_unref (self->trust);
  if (self->fd >= 0)
    close (self->fd);
  g_weak_ref_clear (&self->demuxer);
  g_async_queue_unref (self->errors);
  g_clear_error (&self->error);
  g_free (self);
}

GstClFeed *
gst_cl_source_get_feed (GstClSource *self)
{
  return self->feed;
}

static void
blame_demuxer (GstClSource *self, gpointer demuxer)
{
  gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ,
      gst_cl_feed_get_state (self->feed).has_video ?
          "It is damaged or cut short" :
          is_a (demuxer, "GstQTDemux") ?
          "Its index is missing or damaged, as when a recording is cut short" :
          "Its start is damaged");
}

static void
explain (GstClSource *self, GstMessage *message)
{
  g_autofree gchar *text = gst_cl_message_describe (message);
  const gchar *certificate = gst_cl_trust_get_refused (self->trust);
  g_autoptr (GError) cause = NULL;

  gst_message_parse_error (message, &cause, NULL);
  self->lacks_transport = g_atomic_int_get (&self->rtsp.videos) > 0 &&
      !g_atomic_pointer_get (&self->unknown_video) &&
      gst_cl_rtsp_lacks_transport (cause);
  if (message->src == GST_OBJECT (self->pipeline))
    gst_cl_fail (&self->error, cause->code, "%s", text);
  else if (certificate)
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ,
        "Its TLS certificate is not trusted. If it is the camera's own, set "
        "trust, or give the program --trust %s",
        certificate);
  else if (self->lacks_transport)
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ,
        "It offers its video in no way that GStreamer can receive. Allow RTSP "
        "over TCP or UDP in the camera's settings.");
  else if (g_error_matches (
               cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED))
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_NOT_AUTHORIZED,
        "Unauthorized: %s",
        is_a (message->src, "GstRTSPSrc") &&
                gst_cl_rtsp_wants_sha (self->request->uri, self->trust) ?
            "it asks for SHA-256 digests, and GStreamer has only MD5. Allow "
            "MD5 in the camera's settings for RTSP, and check the password." :
            "the user name or the password is wrong or missing.");
  else if (g_error_matches (
               cause, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_FAILED, "%s", text);
  else if (self->is_file &&
      g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX))
    blame_demuxer (self, message->src);
  else
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ, "%s", text);
}

/* decodebin drops an error that comes while it is still starting the demuxer,
 * so the bus does not always tell that it has given up. */
static void
check_demuxer (GstClSource *self)
{
  g_autoptr (GstElement) demuxer = g_weak_ref_get (&self->demuxer);
  g_autoptr (GstPad) pad =
      demuxer ? gst_element_get_static_pad (demuxer, "sink") : NULL;

  if (pad && gst_pad_get_task_state (pad) == GST_TASK_PAUSED &&
      demuxer->numsrcpads == 0)
    blame_demuxer (self, demuxer);
}

/* Others guess it from the first and last timestamps, or from the bit rate. */
static gboolean
states_its_length (GstClSource *self)
{
  g_autoptr (GstElement) demuxer = g_weak_ref_get (&self->demuxer);

  return gst_cl_tracks_get_state (self->tracks).facts.states_length ||
      (demuxer &&
          (is_a (demuxer, "GstQTDemux") || is_a (demuxer, "GstMatroskaDemux") ||
              is_a (demuxer, "GstAviDemux") || is_a (demuxer, "GstASFDemux") ||
              is_a (demuxer, "GstFlvDemux")));
}

static void
check_end (GstClSource *self, const GstClTracksState *state)
{
  GstClockTimeDiff duration = gst_cl_tracks_get_duration (self->tracks);
  GstClockTimeDiff allowed = MAX_SHORTFALL / (state->is_damaged ? 2 : 1);

  /* If timestamps do not start at 0, some muxers state the last as the length.
   */
  if (is_camera (self))
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ, "The stream ended");
  else if (state->swallowed > MAX_SHORTFALL ||
      (states_its_length (self) && duration > state->latest + allowed &&
          ABS (duration - state->latest - state->facts.origin) > allowed))
    gst_cl_fail (
        &self->error, GST_RESOURCE_ERROR_READ, "It is damaged or cut short");
}

gboolean
gst_cl_source_poll (GstClSource *self)
{
  if (!self->is_open)
    return FALSE;

  if (self->target > 0 && gst_cl_tracks_seek (self->tracks, self->target))
    self->target = 0;

  /* Asked first, so that an error that led to the end is then known. */
  GstClTracksState state = gst_cl_tracks_get_state (self->tracks);
  g_autoptr (GstMessage) message = g_async_queue_try_pop (self->errors);
  gboolean has_video = gst_cl_feed_get_state (self->feed).has_video;
  GstClockTimeDiff silence = gst_cl_feed_get_state (self->feed).silence;
  gint timeout = !is_camera (self) ? FILE_TIMEOUT :
      has_video                    ? STALL_TIMEOUT :
                                     CONNECT_TIMEOUT;

  /* The first error is the cause of the others. */
  if (message && !self->error)
    explain (self, message);
  if (!has_video)
    check_demuxer (self);
  if (state.has_ended)
    check_end (self, &state);
  /* A pipe's writer may take as long as it likes. */
  if (silence > SECONDS (timeout) && (self->fd < 0 || is_camera (self)))
    gst_cl_fail (&self->error, GST_RESOURCE_ERROR_READ,
        "No video for %d seconds", timeout);
  return !state.has_ended &&
      (!self->error || (has_video && silence < DRAIN_TIMEOUT));
}

static gboolean
is_news (GstClSource *self, Warning warning, gboolean holds)
{
  gboolean is_new = holds && !(self->said & warning);

  self->said |= holds ? warning : 0;
  return is_new;
}

static gboolean
misses_audio (GstClSource *self)
{
  return gst_cl_rtsp_expects_audio (&self->rtsp) &&
      !gst_cl_tracks_get_state (self->tracks).has_audio;
}

const gchar *
gst_cl_source_pop_warning (GstClSource *self)
{
  if (!gst_cl_feed_get_state (self->feed).has_video)
    return NULL;

  GstClTracksState state = gst_cl_tracks_get_state (self->tracks);
  if (is_news (self, WARN_OF_NO_RATE,
          self->request->fps_n == 0 &&
              gst_cl_feed_get_state (self->feed).is_untimed))
    return "It states no frame rate, so its times go by " G_STRINGIFY (
        ASSUMED_RATE) " frames a second. Set framerate, or give the program "
                      "--fps.";
  if (is_news (self, WARN_OF_VIDEOS,
          state.videos > 1 || g_atomic_int_get (&self->rtsp.videos) > 1))
    return "It has more than one video track, and only the default one is read";
  if (is_news (self, WARN_OF_ODD_AUDIO, state.has_odd_audio))
    return "Neither MP4 nor Matroska can hold its sound, so clips have none";
  if (is_news (self, WARN_OF_NO_AUDIO,
          self->approach.without_audio ||
              (misses_audio (self) && state.latest > AUDIO_TIMEOUT)))
    return "Its sound cannot be received, so clips have none";
  return NULL;
}

gboolean
gst_cl_source_is_photograph (GstClSource *self, guint pictures)
{
  g_autoptr (GstElement) demuxer = g_weak_ref_get (&self->demuxer);
  GstClTracksState state = gst_cl_tracks_get_state (self->tracks);

  return !demuxer && !self->has_libav && state.is_images && pictures > 0 &&
      (state.is_still || pictures <= PHOTOGRAPH_PICTURES);
}

GstClockTimeDiff
gst_cl_source_get_duration (GstClSource *self)
{
  return gst_cl_tracks_get_duration (self->tracks);
}

const GError *
gst_cl_source_get_error (GstClSource *self)
{
  return self->error;
}

gboolean
gst_cl_source_suggest (GstClSource *self, GstClApproach *approach)
{
  if (self->is_file && !self->has_libav && !approach->with_libav)
    approach->with_libav = TRUE;
  else if (self->lacks_transport && !approach->over_udp &&
      gst_uri_has_protocol (self->request->uri, "rtsp"))
    approach->over_udp = TRUE;
  else if (self->error &&
      self->error->code != GST_RESOURCE_ERROR_NOT_AUTHORIZED &&
      misses_audio (self))
    approach->without_audio = TRUE;
  else
    return FALSE;
  return TRUE;
}
