/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclwriter.h"

#include <errno.h>
#include <gst/app/gstappsrc.h>
#include <string.h>
#include <unistd.h>

/* Bytes of video that may wait for a slow disk or encoder. */
#define MAX_WAITING (8 << 20)
/* How often a wait for them looks again. */
#define POLL (2 * G_TIME_SPAN_MILLISECOND)
#define SOURCE "appsrc format=time handle-segment-change=true max-bytes=0"

struct _GstClWriter {
  GstClHidden *file;
  GstElement *bin;
  /* Gets the end of the file, or an error. */
  GAsyncQueue *outcome;
  /* NULL for a track that is absent or has ended. */
  GstAppSrc *sources[GST_CL_MEDIA];
  /* The bytes of the first picture. */
  gsize first_size;
};

static GstBusSyncReply
note_outcome (GstBus *bus, GstMessage *message, gpointer outcome)
{
  if (message->type == GST_MESSAGE_EOS || message->type == GST_MESSAGE_ERROR)
    g_async_queue_push (outcome, gst_message_ref (message));
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* Takes @outcome, which may be NULL, and fails if it is an error. */
static gboolean
check (GstClWriter *self, GstMessage *outcome, GError **error)
{
  g_autoptr (GstMessage) message = outcome;
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *debug = NULL;

  if (!message || message->type == GST_MESSAGE_EOS)
    return TRUE;
  gst_message_parse_error (message, &cause, &debug);
  /* The last line of the details has the system's reason. */
  const gchar *details = debug ? strrchr (g_strchomp (debug), '\n') : NULL;
  g_autofree gchar *reason = details ?
      g_strdup_printf ("%s (%s)", cause->message, details + 1) :
      g_strdup (cause->message);
  /* filesink has an error code for a full disk, but none for a full quota. */
  gint code = cause->domain != GST_RESOURCE_ERROR ?
      0 :
      cause->code == GST_RESOURCE_ERROR_NO_SPACE_LEFT ?
      ENOSPC :
      gst_cl_hidden_try_writing (self->file);
  return gst_cl_hidden_fail (self->file, code, reason, error);
}

static gboolean
start (GstClWriter *self, const gchar *elements, gboolean audio, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *line = g_strconcat (SOURCE " name=video ! ", elements,
      " ! filesink name=file sync=false async=false buffer-mode=unbuffered ",
      audio ? SOURCE " name=audio ! mux.audio_0" : "", NULL);

  self->bin = gst_parse_bin_from_description_full (
      line, FALSE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  if (!self->bin)
    return gst_cl_hidden_fail (self->file, 0, cause->message, error);

  /* A pipeline's bus needs file descriptors, and is mute if there are none. */
  g_autoptr (GstBus) bus = gst_object_ref_sink (
      g_object_new (GST_TYPE_BUS, "enable-async", FALSE, NULL));
  gst_bus_set_sync_handler (bus, note_outcome, self->outcome, NULL);
  gst_element_set_bus (self->bin, bus);

  GstBin *bin = gst_object_ref_sink (self->bin);
  g_autoptr (GstElement) file = gst_bin_get_by_name (bin, "file");
  g_object_set (file, "location", self->file->hidden, NULL);
  self->sources[GST_CL_VIDEO] =
      GST_APP_SRC (gst_bin_get_by_name (bin, "video"));
  self->sources[GST_CL_AUDIO] =
      GST_APP_SRC (gst_bin_get_by_name (bin, "audio"));
  if (gst_element_set_state (self->bin, GST_STATE_PLAYING) !=
      GST_STATE_CHANGE_FAILURE)
    return TRUE;
  return check (self, g_async_queue_try_pop (self->outcome), error) &&
      gst_cl_hidden_fail (self->file, 0, "GStreamer cannot start", error);
}

GstClWriter *
gst_cl_writer_new (
    const gchar *path, const gchar *elements, gboolean audio, GError **error)
{
  GstClWriter *self = g_new0 (GstClWriter, 1);

  self->outcome = g_async_queue_new_full ((GDestroyNotify) gst_message_unref);
  self->file = gst_cl_hidden_new (path, NULL, error);
  if (self->file && start (self, elements, audio, error))
    return self;
  gst_cl_writer_close (self, GST_CL_DISCARD, NULL);
  return NULL;
}

void
gst_cl_writer_tag (GstClWriter *self, const GstCaps *caps, GstTagList *tags)
{
  g_autoptr (GstElement) mux = gst_bin_get_by_name (GST_BIN (self->bin), "mux");

  /* Muxers take a comment as the file's, and an orientation as the track's. The
   * caps must go before that. */
  gst_tag_setter_merge_tags (GST_TAG_SETTER (mux), tags, GST_TAG_MERGE_REPLACE);
  gst_tag_list_remove_tag (tags, GST_TAG_COMMENT);
  gst_app_src_set_caps (self->sources[GST_CL_VIDEO], caps);
  gst_element_send_event (
      GST_ELEMENT (self->sources[GST_CL_VIDEO]), gst_event_new_tag (tags));
}

/* A muxer that has no audio is waiting for us, and must not be waited for. */
static gboolean
is_behind (GstClWriter *self)
{
  GstAppSrc *audio = self->sources[GST_CL_AUDIO];

  return gst_app_src_get_current_level_bytes (self->sources[GST_CL_VIDEO]) >
      MAX_WAITING &&
      (!audio || gst_app_src_get_current_level_bytes (audio) > 0);
}

gboolean
gst_cl_writer_push (
    GstClWriter *self, GstClMedium track, GstSample *sample, GError **error)
{
  while (is_behind (self)) {
    if (!check (self, g_async_queue_timeout_pop (self->outcome, POLL), error))
      return FALSE;
  }
  if (track == GST_CL_VIDEO && !self->first_size)
    self->first_size = gst_buffer_get_size (gst_sample_get_buffer (sample));
  if (self->sources[track])
    gst_app_src_push_sample (self->sources[track], sample);
  return check (self, g_async_queue_try_pop (self->outcome), error);
}

void
gst_cl_writer_end_track (GstClWriter *self, GstClMedium track)
{
  if (self->sources[track])
    gst_app_src_end_of_stream (self->sources[track]);
  gst_clear_object (&self->sources[track]);
}

gboolean
gst_cl_writer_secure (GstClWriter *self, GError **error)
{
  /* The muxer may be behind, and a file with no picture is not worth keeping.
   */
  return lseek (self->file->fd, 0, SEEK_END) <= (off_t) self->first_size ||
      gst_cl_hidden_secure (self->file, error);
}

gchar *
gst_cl_writer_salvage (GstClWriter *self)
{
  gst_element_set_state (self->bin, GST_STATE_NULL);
  return gst_cl_hidden_salvage (self->file);
}

gchar *
gst_cl_writer_close (GstClWriter *self, GstClFate fate, GError **error)
{
  for (guint i = GST_CL_MEDIA; i-- > 0 && fate != GST_CL_DISCARD;)
    gst_cl_writer_end_track (self, i);
  if (fate != GST_CL_DISCARD &&
      !check (self, g_async_queue_pop (self->outcome), error))
    fate = GST_CL_DISCARD;
  if (self->bin)
    gst_element_set_state (self->bin, GST_STATE_NULL);

  gchar *path =
      self->file ? gst_cl_hidden_close (self->file, fate, error) : NULL;
  gst_clear_object (&self->sources[GST_CL_VIDEO]);
  gst_clear_object (&self->sources[GST_CL_AUDIO]);
  gst_clear_object (&self->bin);
  g_async_queue_unref (self->outcome);
  g_free (self);
  return path;
}
