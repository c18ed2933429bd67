/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcrop.h"

#include <math.h>

/* Pixels. jpegenc fills a last, partial block of each row with whatever its
 * memory had, so the same picture would not always give the same file. */
#define JPEG_BLOCK 8
#define ENCODER \
  "jpegenc name=jpeg quality=85 ! fakesink name=sink sync=false async=false"

GstSample *
tool_crop (GstSample *frame, GstVideoRectangle area, gint longest_side)
{
  GstVideoInfo info, crop_info;
  GstVideoFrame from, to;

  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (frame)) ||
      !gst_video_frame_map (
          &from, &info, gst_sample_get_buffer (frame), GST_MAP_READ))
    return NULL;

  gdouble stretch = (gdouble) info.par_n / info.par_d;
  gdouble scale = MIN (longest_side / MAX (area.w * stretch, area.h), 1);
  gint width = GST_ROUND_UP_N (
      MAX ((gint) lround (area.w * stretch * scale), 1), JPEG_BLOCK);
  /* The area grows to that width, and stays even for its chroma's sake. */
  gint extra = MIN (lround (width / scale / stretch), info.width) - area.w;
  area.w += extra;
  area.x = CLAMP (area.x - extra / 2, 0, info.width - area.w) & ~1;
  /* In RGB, since jpegenc would keep video's limited range. */
  gst_video_info_set_format (&crop_info, GST_VIDEO_FORMAT_BGRx, width,
      MAX (lround (area.h * scale), 1));
  /* The converter takes no change of rate or of interlacing. */
  crop_info.fps_n = info.fps_n;
  crop_info.fps_d = info.fps_d;
  info.interlace_mode = from.info.interlace_mode =
      GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  from.flags = GST_VIDEO_FRAME_FLAG_NONE;

  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_allocate (NULL, crop_info.size, NULL);
  GstVideoConverter *converter = gst_video_converter_new (&info, &crop_info,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_SRC_X, G_TYPE_INT,
          area.x, GST_VIDEO_CONVERTER_OPT_SRC_Y, G_TYPE_INT, area.y,
          GST_VIDEO_CONVERTER_OPT_SRC_WIDTH, G_TYPE_INT, area.w,
          GST_VIDEO_CONVERTER_OPT_SRC_HEIGHT, G_TYPE_INT, area.h,
          GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD,
          GST_TYPE_VIDEO_RESAMPLER_METHOD, GST_VIDEO_RESAMPLER_METHOD_LINEAR,
          NULL));
  gst_video_frame_map (&to, &crop_info, buffer, GST_MAP_WRITE);
  gst_video_converter_frame (converter, &from, &to);
  gst_video_converter_free (converter);
  gst_video_frame_unmap (&to);
  gst_video_frame_unmap (&from);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&crop_info);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

GBytes *
tool_crop_encode (GstElement **encoder, GstSample *crop)
{
  gboolean is_new = !*encoder;

  if (is_new &&
      !(*encoder = gst_parse_bin_from_description_full (
            ENCODER, FALSE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL)))
    return NULL;

  g_autoptr (GstElement) jpegenc =
      gst_bin_get_by_name (GST_BIN (*encoder), "jpeg");
  GstPad *pad = jpegenc->sinkpads->data;
  if (is_new) {
    gst_element_set_state (gst_object_ref_sink (*encoder), GST_STATE_PLAYING);
    gst_pad_send_event (pad, gst_event_new_stream_start ("pictures"));
  }
  gst_pad_send_event (pad, gst_event_new_caps (gst_sample_get_caps (crop)));
  if (is_new) {
    GstSegment segment;

    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_pad_send_event (pad, gst_event_new_segment (&segment));
  }
  if (gst_pad_chain (pad, gst_buffer_ref (gst_sample_get_buffer (crop))) !=
      GST_FLOW_OK)
    return NULL;

  g_autoptr (GstSample) jpeg = NULL;
  gpointer bytes;
  gsize size;
  gst_child_proxy_get (
      GST_CHILD_PROXY (*encoder), "sink::last-sample", &jpeg, NULL);
  gst_buffer_extract_dup (
      gst_sample_get_buffer (jpeg), 0, G_MAXSIZE, &bytes, &size);
  return g_bytes_new_take (bytes, size);
}

void
tool_crop_free_encoder (GstElement *encoder)
{
  gst_element_set_state (encoder, GST_STATE_NULL);
  gst_object_unref (encoder);
}
