/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolannotation.h"

#include "gst/base/gstcldrawing.h"
#include "gst/media/record/gstclwriter.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolpicture.h"

/* With no frames held back, it can finish at once after Ctrl-C. */
#define ENCODER \
  "x264enc pass=qual quantizer=22 bitrate=50000 speed-preset=veryfast " \
  "tune=zerolatency ! "

struct _ToolAnnotation {
  const gchar *path;
  const ToolSettings *explained;
  GstClWriter *writer;
  GstVideoInfo info;
  ToolScaler left, right;
  GstClockTimeDiff earliest;
};

ToolAnnotation *
tool_annotation_new (const gchar *path, const ToolSettings *explained)
{
  ToolAnnotation *self = g_new0 (ToolAnnotation, 1);

  self->path = path;
  self->explained = explained;
  return self;
}

static gboolean
open_file (ToolAnnotation *self, const GstCaps *caps, GError **error)
{
  GstVideoRectangle size = tool_picture_size (caps);
  g_autofree gchar *lower = g_ascii_strdown (self->path, -1);
  GError *cause = NULL;

  /* Ordinary players need 4:2:0, and that needs even sizes. */
  gst_video_info_set_format (&self->info, GST_VIDEO_FORMAT_I420,
      (self->explained ? 2 : 1) * GST_ROUND_UP_2 (size.w),
      GST_ROUND_UP_2 (size.h));
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate",
      &self->info.fps_n, &self->info.fps_d);
  self->writer = gst_cl_writer_new (self->path,
      g_str_has_suffix (lower, ".mkv") ? ENCODER "matroskamux" :
                                         ENCODER "mp4mux",
      FALSE, &cause);
  return tool_check_output (cause, error);
}

static gboolean
draw_explained (ToolAnnotation *self, const ToolFrame *frame,
    GstVideoFrame *picture, GError **error)
{
  GstCaps *caps = gst_sample_get_caps (frame->analysed);
  g_autoptr (GstBuffer) copy =
      gst_buffer_copy (gst_sample_get_buffer (frame->analysed));
  GstClGuides guides = { .ignore = self->explained->ignore,
    .watch = self->explained->watch };
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  if (!gst_cl_draw_guides (copy, &info, &guides))
    return tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot read a frame");

  g_autoptr (GstSample) sample = gst_sample_new (copy, caps, NULL, NULL);
  gint half = self->info.width / 2;
  return tool_scaler_draw (&self->left, sample, picture,
             &(GstVideoRectangle){ .w = half }, error) &&
      tool_scaler_draw (&self->right, frame->mask, picture,
          &(GstVideoRectangle){ .x = half, .w = half }, error);
}

gboolean
tool_annotation_add (
    ToolAnnotation *self, const ToolFrame *frame, GError **error)
{
  GstVideoFrame picture;
  GError *cause = NULL;

  if (self->explained && !frame->mask)
    return TRUE;
  if (!self->writer &&
      !open_file (self, gst_sample_get_caps (frame->analysed), error))
    return FALSE;

  tool_picture_init (&picture, &self->info);
  gboolean drawn = self->explained ?
      draw_explained (self, frame, &picture, error) :
      tool_scaler_draw (&self->left, frame->analysed, &picture,
          &(GstVideoRectangle){ .w = self->info.width }, error);

  GstClockTimeDiff time = MAX (frame->time, self->earliest);
  self->earliest = time + GST_MSECOND;
  picture.buffer->duration = gst_sample_get_buffer (frame->analysed)->duration;
  g_autoptr (GstSample) sample = tool_picture_finish (&picture, time);
  if (drawn)
    gst_cl_writer_push (self->writer, GST_CL_VIDEO, sample, &cause);
  return tool_check_output (cause, error) && drawn;
}

void
tool_annotation_close (ToolAnnotation *self, gboolean keeps, GError **error)
{
  GError *cause = NULL;
  g_autofree gchar *path = !self->writer ?
      NULL :
      gst_cl_writer_close (
          self->writer, keeps ? GST_CL_REPLACE : GST_CL_DISCARD, &cause);

  if (path)
    tool_console_say ("Wrote %s", path);
  tool_check_output (cause, error);
  tool_scaler_clear (&self->left);
  tool_scaler_clear (&self->right);
  g_free (self);
}
