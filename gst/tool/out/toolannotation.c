/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolannotation.h"

#include "gst/base/gstclarraymeta.h"
#include "gst/base/gstcldrawing.h"
#include "gst/record/gstclwriter.h"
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
  gpointer state = NULL;
  const GstClArrayMeta *rejections =
      gst_cl_array_meta_next (copy, GST_CL_ARRAY_REJECTIONS, &state);
  GstVideoFrame canvas;
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  if (!gst_cl_canvas_map (&canvas, copy, &info, NULL))
    return tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot read a frame");
  gst_cl_draw_explanation (&canvas, rejections ? rejections->array : NULL,
      self->explained->watch, self->explained->ignore);
  gst_video_frame_unmap (&canvas);

  g_autoptr (GstSample) sample = gst_sample_new (copy, caps, NULL, NULL);
  gint half = self->info.width / 2;
  return tool_scaler_draw (&self->left, sample, picture,
             &(GstVideoRectangle){ 0, 0, half }, error) &&
      tool_scaler_draw (&self->right, frame->mask, picture,
          &(GstVideoRectangle){ half, 0, half }, error);
}

gboolean
tool_annotation_add (ToolAnnotation *self, const ToolFrame *frame,
    GstClockTimeDiff time, GError **error)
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
          &(GstVideoRectangle){ 0, 0, self->info.width }, error);

  time = MAX (time, self->earliest);
  self->earliest = time + GST_MSECOND;
  picture.buffer->duration = gst_sample_get_buffer (frame->analysed)->duration;
  g_autoptr (GstSample) sample = tool_picture_finish (&picture, time);
  if (drawn && gst_cl_writer_push (self->writer, GST_CL_VIDEO, sample, &cause))
    return TRUE;
  tool_check_output (cause, error);
  g_clear_pointer (&self->writer, gst_cl_writer_free);
  return FALSE;
}

gboolean
tool_annotation_finish (ToolAnnotation *self, GError **error)
{
  if (!self->writer)
    return TRUE;

  GError *cause = NULL;
  g_autofree gchar *path = gst_cl_writer_finish (self->writer, TRUE, &cause);
  if (path)
    tool_console_say ("Wrote %s", path);
  return tool_check_output (cause, error);
}

void
tool_annotation_free (ToolAnnotation *self)
{
  g_clear_pointer (&self->writer, gst_cl_writer_free);
  tool_scaler_clear (&self->left);
  tool_scaler_clear (&self->right);
  g_free (self);
}
