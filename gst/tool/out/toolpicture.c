/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpicture.h"

#include "toolerror.h"
#include "gst/media/record/gstclwriter.h"

/* A damaged header must not ask for a picture that no memory holds. */
#define MAX_SIDE 16384

GstVideoRectangle
tool_picture_size (const GstCaps *caps)
{
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  guint64 width =
      gst_util_uint64_scale_int_round (info.width, info.par_n, info.par_d);
  return (
      GstVideoRectangle){ .w = CLAMP (width, 1, MAX_SIDE), .h = info.height };
}

gboolean
tool_scaler_draw (ToolScaler *self, GstSample *frame, GstVideoFrame *picture,
    const GstVideoRectangle *place, GError **error)
{
  GstVideoFrame mapped;
  GstVideoInfo from;

  /* A converter that is told of a place may still write whole rows. */
  GstVideoFrame part = *picture;
  const GstVideoFormatInfo *format = part.info.finfo;
  part.info.width = place->w;
  for (guint c = 0; c < format->n_planes; c++)
    part.data[c] = (guint8 *) part.data[c] +
        (gsize) GST_VIDEO_FORMAT_INFO_SCALE_WIDTH (format, c, place->x) *
            format->pixel_stride[c];

  /* A converter takes no change in these, and we need none. */
  gst_video_info_from_caps (&from, gst_sample_get_caps (frame));
  from.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  from.fps_n = picture->info.fps_n;
  from.fps_d = picture->info.fps_d;

  if (!self->converter || !gst_video_info_is_equal (&from, &self->from)) {
    tool_scaler_clear (self);
    self->from = from;
    self->converter = gst_video_converter_new (&from, &part.info, NULL);
  }
  if (!gst_video_frame_map (
          &mapped, &from, gst_sample_get_buffer (frame), GST_MAP_READ))
    return tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot read a frame");
  gst_video_converter_frame (self->converter, &mapped, &part);
  gst_video_frame_unmap (&mapped);
  return TRUE;
}

void
tool_scaler_clear (ToolScaler *self)
{
  g_clear_pointer (&self->converter, gst_video_converter_free);
}

void
tool_picture_init (GstVideoFrame *picture, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_allocate (NULL, info->size, NULL);

  gst_video_frame_map (picture, info, buffer, GST_MAP_READWRITE);
}

gboolean
tool_picture_init_from_frame (
    GstVideoFrame *picture, GstSample *frame, gint zoom, GError **error)
{
  GstVideoRectangle size = tool_picture_size (gst_sample_get_caps (frame));
  ToolScaler scaler = { 0 };
  GstVideoInfo info;

  size.w *= zoom;
  size.h *= zoom;
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_BGRx, size.w, size.h);
  tool_picture_init (picture, &info);
  gboolean drawn = tool_scaler_draw (&scaler, frame, picture, &size, error);
  tool_scaler_clear (&scaler);
  if (!drawn)
    gst_video_frame_unmap (picture);
  return drawn;
}

GstSample *
tool_picture_finish (GstVideoFrame *picture, GstClockTime time)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&picture->info);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  picture->buffer->pts = time;
  GstSample *sample = gst_sample_new (picture->buffer, caps, &segment, NULL);
  gst_video_frame_unmap (picture);
  return sample;
}

gchar *
tool_picture_save (GstVideoFrame *picture, const gchar *encoder,
    const gchar *path, gboolean replace, GError **error)
{
  g_autoptr (GstSample) sample = tool_picture_finish (picture, 0);
  GError *cause = NULL;
  GstClWriter *writer = gst_cl_writer_new (path, encoder, FALSE, &cause);

  if (writer)
    gst_cl_writer_push (writer, GST_CL_VIDEO, sample, &cause);

  GstClFate fate = cause ? GST_CL_DISCARD :
      replace            ? GST_CL_REPLACE :
                           GST_CL_ADD;
  gchar *saved = writer ? gst_cl_writer_close (writer, fate, &cause) : NULL;
  tool_check_output (cause, error);
  return saved;
}
