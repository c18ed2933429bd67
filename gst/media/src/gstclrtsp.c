/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclrtsp.h"

#include <gst/rtsp/gstrtspconnection.h>
#include <string.h>

/* Milliseconds. Over TCP, no packet needs waiting for. */
#define LATENCY 200
/* The camera has only just answered, so it needs no longer. */
#define TIMEOUT (2 * G_TIME_SPAN_SECOND)

/* A track that is not asked for cannot fail. */
static gboolean
select_stream (
    GstElement *rtspsrc, guint number, GstCaps *caps, GstClRtsp *self)
{
  const gchar *media =
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "media");

  if (g_strcmp0 (media, "video") == 0)
    return g_atomic_int_add (&self->videos, 1) == 0;
  return g_strcmp0 (media, "audio") == 0 &&
      g_atomic_int_add (&self->audios, 1) == 0 && self->wants_audio;
}

/* A redirection brings a second description. */
static void
forget_tracks (GstElement *rtspsrc, gpointer sdp, GstClRtsp *self)
{
  g_atomic_int_set (&self->videos, 0);
  g_atomic_int_set (&self->audios, 0);
}

gboolean
gst_cl_rtsp_expects_audio (GstClRtsp *self)
{
  return self->wants_audio && g_atomic_int_get (&self->audios) > 0;
}

/* rtspsrc adds each pad on its track's own thread, and may say that there are
 * no more while another thread is still adding one. uridecodebin would never
 * link that track. So the signal passes only once, when every track has its
 * pad. */
static void
gate_no_more_pads (GstElement *rtspsrc, GstClRtsp *self)
{
  gint tracks =
      (g_atomic_int_get (&self->videos) > 0) + gst_cl_rtsp_expects_audio (self);

  if (!g_atomic_int_compare_and_exchange (&self->pads, tracks, tracks + 1))
    g_signal_stop_emission_by_name (rtspsrc, "no-more-pads");
}

static void
count_pad (GstElement *rtspsrc, GstPad *pad, GstClRtsp *self)
{
  g_atomic_int_inc (&self->pads);
  gst_element_no_more_pads (rtspsrc);
}

void
gst_cl_rtsp_set_up (GstClRtsp *self, GstElement *rtspsrc, const gchar *uri)
{
  /* The camera's own timestamps, bent neither towards the times of arrival nor
   * by its sender reports, which the feed weighs for itself. */
  gst_util_set_object_arg (G_OBJECT (rtspsrc), "buffer-mode", "none");
  g_object_set (rtspsrc, "latency", LATENCY, "max-ts-offset", (gint64) 1,
      "add-reference-timestamp-meta", self->wants_audio, NULL);
  /* UDP loses packets, and so damages clips. It also bypasses TLS. rtspu://
   * still asks for it. */
  if (gst_uri_has_protocol (uri, "rtsp") || gst_uri_has_protocol (uri, "rtsps"))
    gst_util_set_object_arg (G_OBJECT (rtspsrc), "protocols",
        self->over_udp ? "udp+udp-mcast" : "tcp");
  g_object_connect (rtspsrc, "signal::on-sdp", forget_tracks, self,
      "signal::select-stream", select_stream, self, "signal::no-more-pads",
      gate_no_more_pads, self, "signal-after::pad-added", count_pad, self,
      NULL);
}

gboolean
gst_cl_rtsp_lacks_transport (const GError *error)
{
  return g_error_matches (
             error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
      g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);
}

static gboolean
offers_sha (const GstRTSPMessage *response)
{
  gchar *challenge;

  for (gint i = 0;
       gst_rtsp_message_get_header (response, GST_RTSP_HDR_WWW_AUTHENTICATE,
           &challenge, i) == GST_RTSP_OK;
       i++) {
    if (g_regex_match_simple ("algorithm\\s*=\\s*\"?SHA", challenge,
            G_REGEX_CASELESS | G_REGEX_RAW, 0))
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cl_rtsp_wants_sha (const gchar *uri, GstClTrust *trust)
{
  GstRTSPMessage request = { 0 }, response = { 0 };
  GstRTSPConnection *connection;
  GstRTSPUrl *url;

  if (gst_rtsp_url_parse (uri, &url) != GST_RTSP_OK)
    return FALSE;

  g_autofree gchar *target = gst_rtsp_url_get_request_uri (url);
  gst_rtsp_connection_create (url, &connection);
  gst_rtsp_connection_set_tls_database (connection, G_TLS_DATABASE (trust));
  gst_rtsp_message_init_request (&request, GST_RTSP_DESCRIBE, target);
  gboolean wants_sha =
      gst_rtsp_connection_connect_usec (connection, TIMEOUT) == GST_RTSP_OK &&
      gst_rtsp_connection_send_usec (connection, &request, TIMEOUT) ==
          GST_RTSP_OK &&
      gst_rtsp_connection_receive_usec (connection, &response, TIMEOUT) ==
          GST_RTSP_OK &&
      offers_sha (&response);

  gst_rtsp_message_unset (&request);
  gst_rtsp_message_unset (&response);
  gst_rtsp_connection_free (connection);
  gst_rtsp_url_free (url);
  return wants_sha;
}
