/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolannotation.h"

#include "toolconsole.h"
#include "toolpicture.h"
#include "toolwriter.h"

/* With no frames held back, it can finish at once after Ctrl-C. */
#define ENCODER \
  "x264enc pass=qual quantizer=22 bitrate=50000 speed-preset=veryfast " \
  "tune=zerolatency ! "

struct _ToolAnnotation {
  const gchar *path;
  ToolWriter *writer;
  GstVideoInfo info;
  ToolScaler left, right;
  GstClockTimeDiff earliest;
};

ToolAnnotation *
tool_annotation_new (const gchar *path)
{
  ToolAnnotation *self = g_new0 (ToolAnnotation, 1);

  self->path = path;
  return self;
}

static gboolean
open_file (ToolAnnotation *self, const GstCaps *caps, GError **error)
{
  GstVideoRectangle size = tool_picture_size (caps);
  g_autofree gchar *lower = g_ascii_strdown (self->path, -1);

  /* Ordinary players need 4:2:0, and that needs even sizes. */
  gst_video_info_set_format (&self->info, GST_VIDEO_FORMAT_I420,
      2 * GST_ROUND_UP_2 (size.w), GST_ROUND_UP_2 (size.h));
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate",
      &self->info.fps_n, &self->info.fps_d);
  self->writer = tool_writer_new (self->path,
      g_str_has_suffix (lower, ".mkv") ? ENCODER "matroskamux" :
                                         ENCODER "mp4mux",
      FALSE, error);
  return self->writer != NULL;
}

gboolean
tool_annotation_add (ToolAnnotation *self, const ToolFrame *frame,
    GstClockTimeDiff time, GError **error)
{
  GstVideoFrame picture;

  if (!frame->mask)
    return TRUE;
  if (!self->writer &&
      !open_file (self, gst_sample_get_caps (frame->analysed), error))
    return FALSE;

  gint half = self->info.width / 2;
  GstVideoRectangle left = { 0, 0, half }, right = { half, 0, half };
  tool_picture_init (&picture, &self->info);
  gboolean drawn =
      tool_scaler_draw (&self->left, frame->analysed, &picture, &left, error) &&
      tool_scaler_draw (&self->right, frame->mask, &picture, &right, error);

  time = MAX (time, self->earliest);
  self->earliest = time + GST_MSECOND;
  picture.buffer->duration = gst_sample_get_buffer (frame->analysed)->duration;
  g_autoptr (GstSample) sample = tool_picture_finish (&picture, time);
  if (drawn && tool_writer_push (self->writer, TOOL_TRACK_VIDEO, sample, error))
    return TRUE;
  g_clear_pointer (&self->writer, tool_writer_free);
  return FALSE;
}

gboolean
tool_annotation_finish (ToolAnnotation *self, GError **error)
{
  if (!self->writer)
    return TRUE;

  g_autofree gchar *path = tool_writer_finish (self->writer, TRUE, error);
  if (path)
    tool_console_say ("Wrote %s", path);
  return path != NULL;
}

void
tool_annotation_free (ToolAnnotation *self)
{
  g_clear_pointer (&self->writer, tool_writer_free);
  tool_scaler_clear (&self->left);
  tool_scaler_clear (&self->right);
  g_free (self);
}
