/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsource.h"

#include "toolconsole.h"
#include "tooldecoder.h"
#include "toolerror.h"
#include "toolparser.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* decodebin's GstAutoplugSelectResult, which is in no header. */
enum {
  AUTOPLUG_TRY = 0,
  AUTOPLUG_EXPOSE = 1
};

/* Milliseconds. Over TCP, no packet needs waiting for. */
#define RTSP_LATENCY 200

static gboolean
is_of_kind (const GstCaps *caps, const gchar *prefix)
{
  return gst_caps_get_size (caps) > 0 &&
      g_str_has_prefix (
          gst_structure_get_name (gst_caps_get_structure (caps, 0)), prefix);
}

static gboolean
is_video (const GstCaps *caps)
{
  return is_of_kind (caps, "video/") || is_of_kind (caps, "image/");
}

static gboolean
goes_on (GstElement *bin, GstPad *pad, GstCaps *caps, gpointer data)
{
  return !is_video (caps) || !tool_parser_find (caps);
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
post_error (ToolSource *self, const GError *error)
{
  gst_element_post_message (self->pipeline,
      gst_message_new_error (
          GST_OBJECT (self->pipeline), (GError *) error, NULL));
}

static GstPadProbeReturn
count_packet (GstPad *pad, GstPadProbeInfo *info, gpointer self)
{
  g_atomic_int_inc (&((ToolSource *) self)->packets);
  return GST_PAD_PROBE_OK;
}

/* Not before the first packet, when the video's tags are known as well. */
static GstPadProbeReturn
add_decoder (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolSource *self = data;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GError) error = NULL;
  GstPad *decoder = NULL;

  if (GST_IS_EVENT (info->data) && GST_EVENT_TYPE (info->data) != GST_EVENT_EOS)
    return GST_PAD_PROBE_OK;
  if (GST_IS_EVENT (info->data) || !caps)
    tool_fail (
        &error, TOOL_ERROR_SOURCE, "It has no picture that can be decoded");
  else if (tool_analysis_prepare (self->analysis, caps,
               self->taps[TOOL_TRACK_VIDEO].orientation != NULL, &error))
    decoder = tool_decoder_add (GST_BIN (self->pipeline), self->analysis,
        self->backlog, g_atomic_int_get (&self->input->is_camera), &error);

  if (decoder)
    gst_pad_link (pad, decoder);
  else
    post_error (self, error);
  return GST_PAD_PROBE_REMOVE;
}

#define DISCARD "fakesink sync=false async=false"

static GstElement *
add_branch (
    ToolSource *self, ToolTrack track, const GstCaps *caps, GError **error)
{
  const gchar *parser = tool_parser_find (caps);
  g_autofree gchar *line = g_strconcat (parser ? parser : "identity",
      track == TOOL_TRACK_VIDEO ? "" : " ! " DISCARD " name=end", NULL);
  GstElement *branch =
      tool_bin_add (GST_BIN (self->pipeline), line, TRUE, error);

  if (!branch)
    return NULL;
  self->branches[track] = branch->sinkpads->data;

  g_autoptr (GstElement) end = gst_bin_get_by_name (GST_BIN (branch), "end");
  GstPad *out = end ? end->sinkpads->data : branch->srcpads->data;
  tool_tap_attach (&self->taps[track], out);
  if (track == TOOL_TRACK_VIDEO) {
    gst_pad_add_probe (self->branches[track], GST_PAD_PROBE_TYPE_BUFFER,
        count_packet, self, NULL);
    gst_pad_add_probe (out,
        GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        add_decoder, self, NULL);
  }
  return branch;
}

static void
link_stream (GstElement *bin, GstPad *pad, ToolSource *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps =
      current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);
  ToolTrack track = is_video (caps) ? TOOL_TRACK_VIDEO : TOOL_TRACK_SOUND;
  gboolean wanted =
      is_video (caps) || (is_of_kind (caps, "audio/") && self->backlog);
  GstPad *old = wanted ? self->branches[track] : NULL;
  g_autoptr (GError) error = NULL;

  /* A transport stream may replace its tracks as it goes. */
  if (old && gst_pad_link (pad, old) == GST_PAD_LINK_OK)
    return;

  GstElement *branch = wanted && !old ?
      add_branch (self, track, caps, &error) :
      tool_bin_add (GST_BIN (self->pipeline), DISCARD, TRUE, &error);
  if (!branch) {
    post_error (self, error);
    return;
  }
  gst_element_sync_state_with_parent (branch);
  gst_pad_link (pad, branch->sinkpads->data);
}

static void
note_unknown (GstElement *bin, GstPad *pad, GstCaps *caps, ToolSource *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (is_video (caps) && !self->unknown_video)
    self->unknown_video =
        g_strdup (gst_structure_get_name (gst_caps_get_structure (caps, 0)));
}

static void
check_for_video (GstElement *bin, ToolSource *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GError) error = NULL;

  if (self->branches[TOOL_TRACK_VIDEO])
    return;
  if (self->unknown_video)
    tool_fail (&error, TOOL_ERROR_ANALYSIS,
        "GStreamer has no decoder for its video, which is %s",
        self->unknown_video);
  else
    tool_fail (&error, TOOL_ERROR_SOURCE, "It has sound, but no video");
  post_error (self, error);
}

static gboolean
is_a (gpointer object, const gchar *type)
{
  return g_str_equal (G_OBJECT_TYPE_NAME (object), type);
}

static void
set_up_element (
    GstBin *pipeline, GstBin *bin, GstElement *element, ToolSource *self)
{
  if (is_a (element, "GstRTSPSrc")) {
    /* The camera's own timestamps, not bent towards the times of arrival. */
    gst_util_set_object_arg (G_OBJECT (element), "buffer-mode", "none");
    g_object_set (element, "latency", RTSP_LATENCY, NULL);
    /* UDP loses packets, and so damages clips. rtspu:// still asks for it. */
    if (gst_uri_has_protocol (self->input->uri, "rtsp"))
      gst_util_set_object_arg (G_OBJECT (element), "protocols", "tcp");
  }
  if (is_a (element, "GstMultipartDemux")) {
    /* Otherwise megabytes pile up while more streams are awaited. */
    g_object_set (element, "single-stream", TRUE, NULL);
    g_atomic_int_set (&self->input->is_camera, self->input->size < 0);
  }
  GstElementFactory *factory = gst_element_get_factory (element);
  if (factory &&
      gst_element_factory_list_is_type (
          factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    g_weak_ref_set (&self->demuxer, element);
}

/* filesrc would open a pipe twice, and its writer would die in between. */
static gchar *
open_uri (ToolSource *self, GError **error)
{
  g_autofree gchar *path = g_filename_from_uri (self->input->uri, NULL, NULL);

  if (!path || self->input->size >= 0)
    return g_strdup (self->input->uri);
  self->fd = g_open (path, O_RDONLY | O_CLOEXEC, 0);
  if (self->fd >= 0)
    return g_strdup_printf ("fd://%d", self->fd);
  tool_fail (error, TOOL_ERROR_SOURCE, "%s", g_strerror (errno));
  return NULL;
}

static gboolean
build (ToolSource *self, GError **error)
{
  GstElement *bin = tool_element_new ("uridecodebin", error);
  g_autofree gchar *protocol = gst_uri_get_protocol (self->input->uri);

  if (!bin)
    return FALSE;
  gst_bin_add (GST_BIN (self->pipeline), bin);
  if (!protocol || !gst_uri_protocol_is_supported (GST_URI_SRC, protocol))
    return tool_fail (error, TOOL_ERROR_ANALYSIS,
        "GStreamer has no element that reads this kind of URI");

  g_autofree gchar *uri = open_uri (self, error);
  if (!uri)
    return FALSE;
  g_object_set (bin, "uri", uri, NULL);
  g_object_connect (bin, "signal::autoplug-continue", goes_on, NULL,
      "signal::autoplug-select", stop_at_decoders, NULL, "signal::pad-added",
      link_stream, self, "signal::unknown-type", note_unknown, self,
      "signal::no-more-pads", check_for_video, self, NULL);
  g_signal_connect (
      self->pipeline, "deep-element-added", G_CALLBACK (set_up_element), self);

  self->analysis = tool_analysis_new (
      GST_BIN (self->pipeline), self->input->settings, error);
  return self->analysis != NULL;
}

ToolSource *
tool_source_new (ToolInput *input, GError **error)
{
  ToolSource *self = g_new0 (ToolSource, 1);

  self->input = input;
  self->fd = -1;
  self->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  self->backlog = input->settings->clips ? tool_backlog_new () : NULL;
  g_mutex_init (&self->lock);
  gboolean built = build (self, error);
  for (guint i = 0; i < TOOL_TRACKS; i++) {
    self->taps[i] = (ToolTap){ i, self->backlog, &input->is_camera };
    g_mutex_init (&self->taps[i].lock);
  }
  if (!built) {
    tool_source_free (self);
    return NULL;
  }
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  return self;
}

static void
blame_demuxer (gpointer demuxer, GError **error)
{
  tool_fail (error, TOOL_ERROR_SOURCE,
      is_a (demuxer, "GstQTDemux") ?
          "Its index is missing or damaged, as when a recording is cut short" :
          "Its start is damaged");
}

gboolean
tool_source_check (ToolSource *self, GError **error)
{
  g_autoptr (GstElement) demuxer = g_weak_ref_get (&self->demuxer);
  g_autoptr (GstPad) pad =
      demuxer ? gst_element_get_static_pad (demuxer, "sink") : NULL;

  if (!pad || gst_pad_get_task_state (pad) != GST_TASK_PAUSED ||
      demuxer->numsrcpads > 0)
    return TRUE;
  blame_demuxer (demuxer, error);
  return FALSE;
}

void
tool_source_explain (ToolSource *self, GstMessage *message, GError **error)
{
  g_autofree gchar *text = tool_error_describe (message);
  g_autoptr (GError) cause = NULL;
  gboolean had_video = g_atomic_int_get (&self->packets) > 0;

  gst_message_parse_error (message, &cause, NULL);
  gboolean is_damaged = self->input->size >= 0 &&
      g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX);

  if (cause->domain == TOOL_ERROR)
    tool_fail (error, cause->code, "%s", text);
  else if (tool_analysis_posted (self->analysis, message) ||
      g_error_matches (cause, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
    tool_fail (error, TOOL_ERROR_ANALYSIS, "%s", text);
  else if (is_damaged && had_video)
    tool_console_say ("%s: It is cut short, and is read as far as it goes",
        self->input->label);
  else if (is_damaged)
    blame_demuxer (message->src, error);
  else
    tool_fail (error, TOOL_ERROR_SOURCE, "%s", text);
}

void
tool_source_free (ToolSource *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  g_clear_pointer (&self->analysis, tool_analysis_free);
  g_clear_pointer (&self->backlog, tool_backlog_free);
  for (guint i = 0; i < TOOL_TRACKS; i++)
    g_mutex_clear (&self->taps[i].lock);
  g_mutex_clear (&self->lock);
  if (self->fd >= 0)
    close (self->fd);
  g_weak_ref_clear (&self->demuxer);
  g_free (self->unknown_video);
  g_free (self);
}
