/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpicture.h"

#include "gst/base/gstcldrawing.h"
#include "gst/media/record/gstclwriter.h"
#include "toolconsole.h"
#include "toolerror.h"

/* With no frames held back, it can finish at once after Ctrl-C. */
#define ENCODER \
  "x264enc pass=qual quantizer=22 bitrate=50000 speed-preset=veryfast " \
  "tune=zerolatency ! "

/* Converts and scales frames into one half of a picture, or all of it. */
typedef struct {
  GstVideoInfo from;
  GstVideoConverter *converter;
} Scaler;

struct _ToolAnnotation {
  const gchar *path;
  const ToolSettings *explained;
  GstClWriter *writer;
  GstVideoInfo info;
  Scaler scalers[2];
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

/* Draws @sample into @picture, or with a mask beside it into one @half. */
static gboolean
draw (ToolAnnotation *self, GstSample *sample, GstVideoFrame picture, gint half)
{
  Scaler *scaler = &self->scalers[half];
  g_autoptr (GstBuffer) buffer =
      gst_buffer_copy (gst_sample_get_buffer (sample));
  GstVideoFrame frame;
  GstVideoInfo from;

  /* A converter that is told of a place may still write whole rows. */
  picture.info.width /= self->explained ? 2 : 1;
  for (guint c = 0; c < GST_VIDEO_FRAME_N_PLANES (&picture); c++)
    picture.data[c] = (guint8 *) picture.data[c] +
        (gsize) half * GST_VIDEO_FRAME_COMP_WIDTH (&picture, c);

  gst_video_info_from_caps (&from, gst_sample_get_caps (sample));
  if (self->explained && half == 0 &&
      !gst_cl_draw_guides (buffer, &from,
          &(GstClGuides){ .ignore = self->explained->ignore,
              .watch = self->explained->watch }))
    return FALSE;

  /* A converter takes no change in these, and we need none. */
  from.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  from.fps_n = picture.info.fps_n;
  from.fps_d = picture.info.fps_d;
  if (!scaler->converter || !gst_video_info_is_equal (&from, &scaler->from)) {
    g_clear_pointer (&scaler->converter, gst_video_converter_free);
    scaler->from = from;
    scaler->converter = gst_video_converter_new (&from, &picture.info, NULL);
  }
  if (!gst_video_frame_map (&frame, &from, buffer, GST_MAP_READ))
    return FALSE;
  gst_video_converter_frame (scaler->converter, &frame, &picture);
  gst_video_frame_unmap (&frame);
  return TRUE;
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

  g_autoptr (GstBuffer) buffer = gst_buffer_new_and_alloc (self->info.size);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&self->info);
  buffer->pts = MAX (frame->time, self->earliest);
  buffer->duration = frame->duration;
  self->earliest = buffer->pts + GST_MSECOND;
  gst_video_frame_map (&picture, &self->info, buffer, GST_MAP_READWRITE);
  gboolean is_drawn = draw (self, frame->analysed, picture, 0) &&
      (!self->explained || draw (self, frame->mask, picture, 1));
  gst_video_frame_unmap (&picture);
  if (!is_drawn)
    return tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot read a frame");

  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  gst_cl_writer_push (self->writer, GST_CL_VIDEO, sample, &cause);
  return tool_check_output (cause, error);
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
  for (guint i = 0; i < G_N_ELEMENTS (self->scalers); i++)
    g_clear_pointer (&self->scalers[i].converter, gst_video_converter_free);
  g_free (self);
}
