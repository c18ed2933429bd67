/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolwriter.h"

#include "toolerror.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>
#include <string.h>
#include <unistd.h>

/* Bytes of video that may wait for a slow disk or encoder. */
#define MAX_WAITING (8 << 20)
#define SOURCE "appsrc format=time handle-segment-change=true max-bytes=0"

struct _ToolWriter {
  gchar *path, *hidden;
  gint fd;
  GstElement *pipeline;
  /* NULL for a track that is absent or has ended. */
  GstAppSrc *sources[TOOL_TRACKS];
};

static gchar *
hidden_template (const gchar *folder)
{
  return g_build_filename (folder, ".gst-clvision-XXXXXX.part", NULL);
}

gboolean
tool_writer_check_folder (const gchar *folder, GError **error)
{
  g_autofree gchar *hidden = hidden_template (folder);
  gint fd = g_mkdir_with_parents (folder, 0777) == 0 ? g_mkstemp (hidden) : -1;

  if (fd < 0)
    return tool_fail (error, TOOL_ERROR_OUTPUT,
        "Cannot write in the folder %s: %s", folder, g_strerror (errno));
  close (fd);
  g_unlink (hidden);
  return TRUE;
}

static gboolean
fail (const ToolWriter *self, const gchar *reason, GError **error)
{
  return tool_fail (
      error, TOOL_ERROR_OUTPUT, "Cannot write %s: %s", self->path, reason);
}

/* Waits for the file's end or for an error, for @timeout at most. */
static gboolean
await (ToolWriter *self, GstClockTime timeout, GError **error)
{
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (self->pipeline), timeout,
          GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (!message || GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return TRUE;
  g_autofree gchar *reason = tool_error_describe (message);
  return fail (self, reason, error);
}

static gboolean
start (ToolWriter *self, const gchar *elements, gboolean sound, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *line =
      g_strconcat (SOURCE " name=video ! ", elements, " ! filesink name=file ",
          sound ? SOURCE " name=sound ! mux.audio_0" : "", NULL);

  self->pipeline =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  if (!self->pipeline)
    return fail (self, cause->message, error);

  GstBin *bin = GST_BIN (self->pipeline);
  g_autoptr (GstElement) file = gst_bin_get_by_name (bin, "file");
  g_object_set (file, "location", self->hidden, NULL);
  self->sources[TOOL_TRACK_VIDEO] =
      GST_APP_SRC (gst_bin_get_by_name (bin, "video"));
  self->sources[TOOL_TRACK_SOUND] =
      GST_APP_SRC (gst_bin_get_by_name (bin, "sound"));
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  return await (self, 0, error);
}

ToolWriter *
tool_writer_new (
    const gchar *path, const gchar *elements, gboolean sound, GError **error)
{
  g_autoptr (ToolWriter) self = g_new0 (ToolWriter, 1);
  g_autofree gchar *folder = g_path_get_dirname (path);

  /* Someone may have tidied the folder away since the last event. */
  g_mkdir_with_parents (folder, 0777);
  self->path = g_strdup (path);
  self->hidden = hidden_template (folder);
  self->fd = g_mkstemp_full (self->hidden, O_RDWR | O_CLOEXEC, 0666);
  if (self->fd < 0) {
    fail (self, g_strerror (errno), error);
    return NULL;
  }
  return start (self, elements, sound, error) ? g_steal_pointer (&self) : NULL;
}

void
tool_writer_orient (
    ToolWriter *self, const GstCaps *caps, const gchar *orientation)
{
  /* Caps must go first. */
  gst_app_src_set_caps (self->sources[TOOL_TRACK_VIDEO], caps);
  gst_element_send_event (GST_ELEMENT (self->sources[TOOL_TRACK_VIDEO]),
      gst_event_new_tag (
          gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL)));
}

/* A muxer that has no sound is waiting for us, and must not be waited for. */
static gboolean
is_behind (ToolWriter *self)
{
  GstAppSrc *sound = self->sources[TOOL_TRACK_SOUND];

  return gst_app_src_get_current_level_bytes (self->sources[TOOL_TRACK_VIDEO]) >
      MAX_WAITING &&
      (!sound || gst_app_src_get_current_level_bytes (sound) > 0);
}

gboolean
tool_writer_push (
    ToolWriter *self, ToolTrack track, GstSample *sample, GError **error)
{
  while (is_behind (self)) {
    if (!await (self, 2 * GST_MSECOND, error))
      return FALSE;
  }
  if (self->sources[track])
    gst_app_src_push_sample (self->sources[track], sample);
  return await (self, 0, error);
}

void
tool_writer_end_track (ToolWriter *self, ToolTrack track)
{
  if (self->sources[track])
    gst_app_src_end_of_stream (self->sources[track]);
  gst_clear_object (&self->sources[track]);
}

/* NAME.EXT, then NAME-2.EXT, and so on. */
static gchar *
numbered (const gchar *path, guint number)
{
  const gchar *dot = strrchr (path, '.');

  if (number == 1)
    return g_strdup (path);
  return g_strdup_printf ("%.*s-%u%s", (gint) (dot - path), path, number, dot);
}

static gchar *
publish (ToolWriter *self, gboolean replace, GError **error)
{
  /* GIO looks before it renames, so two threads could pick one name. */
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GFile) from = g_file_new_for_path (self->hidden);

  for (guint number = 1;; number++) {
    g_autofree gchar *path = numbered (self->path, number);
    g_autoptr (GFile) to = g_file_new_for_path (path);
    g_autoptr (GError) cause = NULL;

    if (g_file_move (from, to, replace ? G_FILE_COPY_OVERWRITE : 0, NULL, NULL,
            NULL, &cause))
      return g_steal_pointer (&path);
    if (replace || !g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_EXISTS)) {
      fail (self, cause->message, error);
      return NULL;
    }
  }
}

gchar *
tool_writer_finish (ToolWriter *self, gboolean replace, GError **error)
{
  tool_writer_end_track (self, TOOL_TRACK_SOUND);
  tool_writer_end_track (self, TOOL_TRACK_VIDEO);
  if (!await (self, GST_CLOCK_TIME_NONE, error))
    return NULL;
  gst_element_set_state (self->pipeline, GST_STATE_NULL);

  /* Some file systems only now say that they are full. */
  if (g_fsync (self->fd) != 0) {
    fail (self, g_strerror (errno), error);
    return NULL;
  }
  return publish (self, replace, error);
}

void
tool_writer_free (ToolWriter *self)
{
  if (self->pipeline)
    gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_clear_object (&self->sources[TOOL_TRACK_VIDEO]);
  gst_clear_object (&self->sources[TOOL_TRACK_SOUND]);
  gst_clear_object (&self->pipeline);
  if (self->fd >= 0) {
    close (self->fd);
    g_unlink (self->hidden);
  }
  g_free (self->hidden);
  g_free (self->path);
  g_free (self);
}
