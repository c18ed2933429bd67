/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

guint8 *
ref_first_sample (const GstVideoFrame *frame, gint component)
{
  /* GStreamer 1.22 says that P010's V starts one byte into its plane. */
  return GST_VIDEO_FRAME_FORMAT (frame) == GST_VIDEO_FORMAT_P010_10LE &&
          component == 2 ?
      GST_VIDEO_FRAME_COMP_DATA (frame, 1) + 2 :
      GST_VIDEO_FRAME_COMP_DATA (frame, component);
}

gint
ref_sample (const GstVideoFrame *frame, gint component, gint x, gint y)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const guint8 *sample = ref_first_sample (frame, component) +
      (gssize) (y >> format->h_sub[component]) *
          GST_VIDEO_FRAME_COMP_STRIDE (frame, component) +
      (x >> format->w_sub[component]) * format->pixel_stride[component];

  gint value = format->bits > 8 ? sample[0] | sample[1] << 8 : *sample;

  return format->depth[0] == 10 ?
      MIN (255, ((value >> format->shift[0]) + 2) >> 2) :
      value;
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

typedef struct {
  gdouble kr, kb, black, luma_span, chroma_span;
} Coding;

static Coding
coding_of (const GstVideoColorimetry *colorimetry)
{
  gboolean bt709 = colorimetry->matrix == GST_VIDEO_COLOR_MATRIX_BT709;
  gboolean full = colorimetry->range == GST_VIDEO_COLOR_RANGE_0_255;

  return (Coding){ bt709 ? 0.2126 : 0.299, bt709 ? 0.0722 : 0.114,
    full ? 0 : 16, full ? 255 : 219, full ? 255 : 224 };
}

void
ref_encode (const gdouble rgb[3], const GstVideoColorimetry *colorimetry,
    gdouble yuv[3])
{
  Coding k = coding_of (colorimetry);
  gdouble luma = k.kr * rgb[0] + (1 - k.kr - k.kb) * rgb[1] + k.kb * rgb[2];

  yuv[0] = k.black + luma * k.luma_span / 255;
  yuv[1] =
      MIN (128 + (rgb[2] - luma) / (2 * (1 - k.kb)) * k.chroma_span / 255, 255);
  yuv[2] =
      MIN (128 + (rgb[0] - luma) / (2 * (1 - k.kr)) * k.chroma_span / 255, 255);
}

void
ref_colour (const GstVideoFrame *frame, gint x, gint y, gdouble rgb[3])
{
  const GstVideoInfo *info = &frame->info;

  for (gint c = 0; c < 3; c++)
    rgb[c] = ref_sample (frame, GST_VIDEO_INFO_IS_GRAY (info) ? 0 : c, x, y);
  if (!GST_VIDEO_INFO_IS_YUV (info))
    return;

  Coding k = coding_of (&info->colorimetry);
  gdouble luma = (rgb[0] - k.black) * 255 / k.luma_span;
  gdouble pb = (rgb[1] - 128) * 255 / k.chroma_span,
          pr = (rgb[2] - 128) * 255 / k.chroma_span;

  rgb[0] = luma + 2 * (1 - k.kr) * pr;
  rgb[2] = luma + 2 * (1 - k.kb) * pb;
  rgb[1] = (luma - k.kr * rgb[0] - k.kb * rgb[2]) / (1 - k.kr - k.kb);
  for (gint c = 0; c < 3; c++)
    rgb[c] = CLAMP (rgb[c], 0, 255);
}
