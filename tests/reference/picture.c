/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

gint
ref_sample (const GstVideoFrame *frame, gint component, gint x, gint y)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const guint8 *sample = GST_VIDEO_FRAME_COMP_DATA (frame, component) +
      (gssize) (y >> format->h_sub[component]) *
          GST_VIDEO_FRAME_COMP_STRIDE (frame, component) +
      (x >> format->w_sub[component]) * format->pixel_stride[component];

  return format->bits > 8 ? GST_READ_UINT16_LE (sample) : *sample;
}

gint
ref_luma (const GstVideoFrame *frame, gint x, gint y)
{
  if (!GST_VIDEO_INFO_IS_RGB (&frame->info))
    return ref_sample (frame, 0, x, y);
  return (77 * ref_sample (frame, 0, x, y) + 150 * ref_sample (frame, 1, x, y) +
             29 * ref_sample (frame, 2, x, y) + 128) >>
      8;
}

void
ref_colour (const GstVideoFrame *frame, gint x, gint y, gdouble rgb[3])
{
  const GstVideoInfo *info = &frame->info;

  for (gint c = 0; c < 3; c++)
    rgb[c] = ref_sample (frame, GST_VIDEO_INFO_IS_GRAY (info) ? 0 : c, x, y);
  if (!GST_VIDEO_INFO_IS_YUV (info))
    return;

  gboolean bt709 = info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709;
  gboolean full = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  gdouble kr = bt709 ? 0.2126 : 0.299, kb = bt709 ? 0.0722 : 0.114;
  gdouble luma = full ? rgb[0] : (rgb[0] - 16) * 255 / 219;
  gdouble pb = (rgb[1] - 128) * (full ? 1 : 255 / 224.0),
          pr = (rgb[2] - 128) * (full ? 1 : 255 / 224.0);

  rgb[0] = luma + 2 * (1 - kr) * pr;
  rgb[2] = luma + 2 * (1 - kb) * pb;
  rgb[1] = (luma - kr * rgb[0] - kb * rgb[2]) / (1 - kr - kb);
  for (gint c = 0; c < 3; c++)
    rgb[c] = CLAMP (rgb[c], 0, 255);
}
