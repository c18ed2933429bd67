/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsource.h"

#include "tooldemuxer.h"
#include "toolerror.h"
#include "toolparser.h"
#include "toolrtsp.h"
#include "tooltracks.h"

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
/* How long video may come without the sound that was promised with it. */
#define SOUND_TIMEOUT (5 * (GstClockTimeDiff) GST_SECOND)
/* Seconds without a packet, after which a failed source has none left. */
#define DRAIN_TIMEOUT 1.0
/* How much of a file's end may be missing before it counts as cut short. A
 * recorder may round its length to seconds. */
#define MAX_SHORTFALL (2 * (GstClockTimeDiff) GST_SECOND)

typedef enum {
  WARN_OF_VIDEOS = 1,
  WARN_OF_ODD_SOUND = 2,
  WARN_OF_NO_SOUND = 4,
} Warning;

struct _ToolSource {
  ToolInput *input;
  const gchar *uri;
  ToolApproach approach;
  ToolFeed *feed;
  ToolTrust *trust;
  GstElement *pipeline;
  ToolTracks *tracks;
  /* libavformat's demuxer, which the pipeline owns, or NULL. */
  GstElement *libav;
  /* Where to seek once the tracks allow it, or 0. */
  GstClockTimeDiff target;
  ToolSourceStart start;
  ToolRtsp rtsp;
  gint fd;
  gboolean is_open, knows_length, lacks_transport;
  Warning said;
  GError *error;

  /* For the streaming threads. The first is interned, and they are atomic. */
  gpointer unknown_video;
  gint is_damaged;
  GWeakRef demuxer;
};

static gboolean
is_a (gpointer object, const gchar *type)
{
  return g_str_equal (G_OBJECT_TYPE_NAME (object), type);
}

static gboolean
is_camera (const ToolSource *self)
{
  return g_atomic_int_get (&self->input->is_camera);
}

static gboolean
goes_on (GstElement *bin, GstPad *pad, GstCaps *caps, gpointer data)
{
  return !tool_caps_are_video (caps) || !tool_parser_find (caps);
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
note_unknown (GstElement *bin, GstPad *pad, GstCaps *caps, ToolSource *self)
{
  if (tool_caps_are_video (caps))
    g_atomic_pointer_set (&self->unknown_video,
        (gpointer) g_intern_string (
            gst_structure_get_name (gst_caps_get_structure (caps, 0))));
}

static void
check_for_video (GstElement *bin, ToolSource *self)
{
  const gchar *unknown = g_atomic_pointer_get (&self->unknown_video);
  g_autoptr (GError) error = NULL;

  if (unknown &&
      (tool_tracks_get_state (self->tracks).videos == 0 ||
          tool_feed_has_video (self->feed)))
    tool_fail (&error, TOOL_ERROR_ANALYSIS,
        "GStreamer has no decoder for its video, which is %s", unknown);
  else if (tool_tracks_get_state (self->tracks).videos == 0 &&
      g_atomic_int_get (&self->rtsp.videos) == 0)
    tool_fail (&error, TOOL_ERROR_SOURCE, "It has sound, but no video");
  if (error)
    tool_error_post (self->pipeline, error);
}

static GstPadProbeReturn
check_for_length (GstPad *pad, GstPadProbeInfo *info, gpointer input)
{
  gint64 length;

  if (!gst_pad_query_duration (pad, GST_FORMAT_BYTES, &length) || length <= 0)
    g_atomic_int_set (&((ToolInput *) input)->is_camera, TRUE);
  return GST_PAD_PROBE_REMOVE;
}

static void
set_up_source (GstElement *bin, GstElement *source, ToolSource *self)
{
  if (g_object_class_find_property (
          G_OBJECT_GET_CLASS (source), "tls-database"))
    g_object_set (source, "tls-database", self->trust, NULL);
  /* GLib's OpenSSL backend also checks the host's name by itself. */
  if (is_a (source, "GstSoupHTTPSrc") &&
      g_signal_lookup ("accept-certificate", G_OBJECT_TYPE (source)))
    g_signal_connect_swapped (source, "accept-certificate",
        G_CALLBACK (tool_trust_knows), self->trust);
  if (is_a (source, "GstRTSPSrc"))
    tool_rtsp_set_up (&self->rtsp, source, self->uri);
  else if (g_str_has_prefix (self->uri, "http") && source->srcpads)
    gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        check_for_length, self->input, NULL);
}

static void
set_up_element (
    GstBin *pipeline, GstBin *bin, GstElement *element, ToolSource *self)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  if (is_a (element, "GstMultipartDemux")) {
    /* Otherwise megabytes pile up while more streams are awaited. */
    g_object_set (element, "single-stream", TRUE, NULL);
    g_atomic_int_set (&self->input->is_camera, self->input->size < 0);
  }
  if (factory &&
      gst_element_factory_list_is_type (
          factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    g_weak_ref_set (&self->demuxer, element);
}

/* Only errors wait on the bus. A warning must be known before the packets that
 * follow it. */
static GstBusSyncReply
sort_message (GstBus *bus, GstMessage *message, gpointer self)
{
  if (message->type == GST_MESSAGE_ERROR)
    return GST_BUS_PASS;
  if (message->type == GST_MESSAGE_WARNING)
    g_atomic_int_set (&((ToolSource *) self)->is_damaged, TRUE);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* filesrc would open a pipe twice, and its writer would die in between. */
static gchar *
open_uri (ToolSource *self, const gchar *path)
{
  if (!path || self->input->size >= 0)
    return g_strdup (self->uri);
  self->fd = g_open (path, O_RDONLY | O_CLOEXEC, 0);
  if (self->fd >= 0)
    return g_strdup_printf ("fd://%d", self->fd);
  tool_fail (&self->error, TOOL_ERROR_SOURCE, "%s", g_strerror (errno));
  return NULL;
}

static GstElement *
make_demuxer (ToolSource *self)
{
  g_autofree gchar *path = g_filename_from_uri (self->uri, NULL, NULL);
  g_autofree gchar *protocol = gst_uri_get_protocol (self->uri);
  GstElement *demuxer = path && self->input->size >= 0 ?
      tool_demuxer_new (path, self->approach.with_libav) :
      NULL;

  self->libav = demuxer;
  self->start.origin = demuxer ? tool_demuxer_get_origin (demuxer) : 0;
  self->knows_length = demuxer && tool_demuxer_knows_length (demuxer);
  if (demuxer)
    return demuxer;
  if (self->approach.with_libav || !protocol ||
      !gst_uri_protocol_is_supported (GST_URI_SRC, protocol)) {
    tool_fail (&self->error, TOOL_ERROR_ANALYSIS,
        "GStreamer has no element that reads this kind of URI");
    return NULL;
  }

  g_autofree gchar *uri = open_uri (self, path);
  if (!uri || !(demuxer = tool_element_new ("uridecodebin", &self->error)))
    return NULL;
  g_object_set (demuxer, "uri", uri, NULL);
  g_object_connect (demuxer, "signal::autoplug-continue", goes_on, NULL,
      "signal::autoplug-select", stop_at_decoders, NULL, "signal::source-setup",
      set_up_source, self, "signal::unknown-type", note_unknown, self, NULL);
  return gst_object_ref_sink (demuxer);
}

ToolSource *
tool_source_new (ToolInput *input, const gchar *uri, ToolApproach approach,
    ToolPacketFunc func, gpointer data)
{
  ToolSource *self = g_new (ToolSource, 1);
  gboolean wants_sound = input->settings->clips && !approach.without_sound;

  *self = (ToolSource){ input, uri, approach,
    tool_feed_new (
        &input->is_camera, g_str_has_prefix (uri, "rtsp"), func, data),
    tool_trust_new (input->settings->trust),
    .rtsp = { wants_sound, approach.over_udp }, .fd = -1,
    .start.first = GST_CLOCK_STIME_NONE };
  /* One that cannot be opened is still asked about its tracks. */
  self->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  self->tracks = tool_tracks_new (self->pipeline, self->feed, wants_sound);
  g_autoptr (GstElement) demuxer = make_demuxer (self);
  if (!demuxer)
    return self;

  self->is_open = TRUE;
  tool_tracks_follow (self->tracks, demuxer);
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
tool_source_start (ToolSource *self, GstClockTimeDiff from)
{
  if (!self->is_open)
    return;
  if (from > 0 && self->libav) {
    self->start.first = tool_demuxer_seek (self->libav, from);
  } else if (from > 0 && self->input->size >= 0) {
    self->target = from;
    tool_tracks_hold (self->tracks);
  }
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
}

ToolSourceStart
tool_source_get_start (ToolSource *self)
{
  ToolSourceStart start = self->start;

  start.date = tool_tracks_get_state (self->tracks).date;
  return start;
}

void
tool_source_free (ToolSource *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  tool_tracks_free (self->tracks);
  tool_feed_free (self->feed);
  g_object_unref (self->trust);
  if (self->fd >= 0)
    close (self->fd);
  g_weak_ref_clear (&self->demuxer);
  g_clear_error (&self->error);
  g_free (self);
}

ToolFeed *
tool_source_get_feed (ToolSource *self)
{
  return self->feed;
}

static void
blame_demuxer (ToolSource *self, gpointer demuxer)
{
  tool_fail (&self->error, TOOL_ERROR_SOURCE,
      tool_feed_has_video (self->feed) ?
          "It is damaged or cut short" :
          is_a (demuxer, "GstQTDemux") ?
          "Its index is missing or damaged, as when a recording is cut short" :
          "Its start is damaged");
}

static void
explain (ToolSource *self, GstMessage *message)
{
  g_autofree gchar *text = tool_error_describe (message);
  const gchar *certificate = tool_trust_get_refused (self->trust);
  g_autoptr (GError) cause = NULL;

  gst_message_parse_error (message, &cause, NULL);
  self->lacks_transport = g_atomic_int_get (&self->rtsp.videos) > 0 &&
      !g_atomic_pointer_get (&self->unknown_video) &&
      tool_rtsp_lacks_transport (cause);
  if (cause->domain == TOOL_ERROR)
    tool_fail (&self->error, cause->code, "%s", text);
  else if (certificate)
    tool_fail (&self->error, TOOL_ERROR_SOURCE,
        "Its TLS certificate is not trusted. If it is the camera's own, add "
        "--trust %s",
        certificate);
  else if (self->lacks_transport)
    tool_fail (&self->error, TOOL_ERROR_SOURCE,
        "It offers its video in no way that GStreamer can receive. Allow RTSP "
        "over TCP or UDP in the camera's settings.");
  else if (g_error_matches (
               cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED))
    tool_fail (&self->error, TOOL_ERROR_LOGIN, "Unauthorized: %s",
        is_a (message->src, "GstRTSPSrc") &&
                tool_rtsp_wants_sha (self->uri, self->trust) ?
            "it asks for SHA-256 digests, and GStreamer has only MD5. Allow "
            "MD5 in the camera's settings for RTSP, and check the password." :
            "the user name or the password is wrong or missing.");
  else if (g_error_matches (
               cause, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
    tool_fail (&self->error, TOOL_ERROR_ANALYSIS, "%s", text);
  else if (self->input->size >= 0 &&
      g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX))
    blame_demuxer (self, message->src);
  else
    tool_fail (&self->error, TOOL_ERROR_SOURCE, "%s", text);
}

/* decodebin drops an error that comes while it is still starting the demuxer,
 * so the bus does not always tell that it has given up. */
static void
check_demuxer (ToolSource *self)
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
states_its_length (ToolSource *self)
{
  g_autoptr (GstElement) demuxer = g_weak_ref_get (&self->demuxer);

  return self->knows_length ||
      (demuxer &&
          (is_a (demuxer, "GstQTDemux") || is_a (demuxer, "GstMatroskaDemux") ||
              is_a (demuxer, "GstAviDemux") || is_a (demuxer, "GstASFDemux") ||
              is_a (demuxer, "GstFlvDemux")));
}

static void
check_end (ToolSource *self, const ToolTracksState *state)
{
  GstClockTimeDiff duration = tool_tracks_get_duration (self->tracks);

  if (is_camera (self))
    tool_fail (&self->error, TOOL_ERROR_SOURCE, "The stream ended");
  else if (state->swallowed > MAX_SHORTFALL ||
      (states_its_length (self) &&
          duration > state->latest +
                  (state->is_damaged ? MAX_SHORTFALL / 2 : MAX_SHORTFALL)))
    tool_fail (&self->error, TOOL_ERROR_SOURCE, "It is damaged or cut short");
}

gboolean
tool_source_poll (ToolSource *self)
{
  if (!self->is_open)
    return FALSE;

  if (self->target &&
      tool_tracks_seek (self->tracks, self->target, &self->start.first))
    self->target = 0;

  /* Asked first, so that an error that led to the end is then on the bus. */
  ToolTracksState state = tool_tracks_get_state (self->tracks);
  g_autoptr (GstMessage) message =
      gst_bus_pop (GST_ELEMENT_BUS (self->pipeline));
  gboolean has_video = tool_feed_has_video (self->feed);
  gdouble silence = tool_feed_get_silence (self->feed);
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
  if (silence > timeout && (self->fd < 0 || is_camera (self)))
    tool_fail (
        &self->error, TOOL_ERROR_SOURCE, "No video for %d seconds", timeout);
  return !state.has_ended &&
      (!self->error || (has_video && silence < DRAIN_TIMEOUT));
}

static gboolean
is_news (ToolSource *self, Warning warning, gboolean holds)
{
  gboolean is_new = holds && !(self->said & warning);

  self->said |= holds ? warning : 0;
  return is_new;
}

static gboolean
misses_sound (ToolSource *self)
{
  return tool_rtsp_expects_sound (&self->rtsp) &&
      !tool_tracks_get_state (self->tracks).has_sound;
}

const gchar *
tool_source_pop_warning (ToolSource *self)
{
  if (!tool_feed_has_video (self->feed))
    return NULL;

  ToolTracksState state = tool_tracks_get_state (self->tracks);
  if (is_news (self, WARN_OF_VIDEOS,
          state.videos > 1 || g_atomic_int_get (&self->rtsp.videos) > 1))
    return "It has more than one video track, and only the default one is read";
  if (is_news (self, WARN_OF_ODD_SOUND, state.has_odd_sound))
    return "Neither MP4 nor Matroska can hold its sound, so clips have none";
  if (is_news (self, WARN_OF_NO_SOUND,
          self->approach.without_sound ||
              (misses_sound (self) && state.latest > SOUND_TIMEOUT)))
    return "Its sound cannot be received, so clips have none";
  return NULL;
}

gboolean
tool_source_is_damaged (ToolSource *self)
{
  return g_atomic_int_get (&self->is_damaged) ||
      tool_tracks_get_state (self->tracks).is_damaged;
}

GstClockTimeDiff
tool_source_get_duration (ToolSource *self)
{
  return tool_tracks_get_duration (self->tracks);
}

const GError *
tool_source_get_error (ToolSource *self)
{
  return self->error;
}

gboolean
tool_source_suggest (ToolSource *self, ToolApproach *approach)
{
  if (self->input->size >= 0 && !self->libav && !approach->with_libav)
    approach->with_libav = TRUE;
  else if (self->lacks_transport && !approach->over_udp &&
      gst_uri_has_protocol (self->uri, "rtsp"))
    approach->over_udp = TRUE;
  else if (self->error && self->error->code != TOOL_ERROR_LOGIN &&
      misses_sound (self))
    approach->without_sound = TRUE;
  else
    return FALSE;
  return TRUE;
}
