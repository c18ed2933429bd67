/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

static gint
level (const GstVideoFrame *frame, const GstVideoFrame *other, gint x, gint y,
    gboolean is_signed)
{
  gdouble rgb[3], yuv[3];

  if (GST_VIDEO_INFO_IS_RGB (&frame->info) &&
      GST_VIDEO_INFO_IS_YUV (&other->info)) {
    ref_colour (frame, x, y, rgb);
    ref_encode (rgb, &other->info.colorimetry, yuv);
    return lround (yuv[0]);
  }

  gint value = ref_luma (frame, x, y);
  return is_signed && value > 32767 ? value - 65536 : value;
}

gint
ref_absdiff (const GstVideoFrame *a, const GstVideoFrame *b, gint x, gint y,
    gboolean is_signed)
{
  gint p = level (a, b, x, y, is_signed), q = level (b, a, x, y, is_signed);

  if (GST_VIDEO_INFO_IS_YUV (&a->info) && GST_VIDEO_INFO_IS_YUV (&b->info) &&
      a->info.colorimetry.range != b->info.colorimetry.range) {
    gdouble mapped = a->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ?
        (q - 16) * 255.0 / 219 :
        16 + q * 219.0 / 255;

    q = lround (CLAMP (mapped, 0, 255));
  }
  return MIN (ABS (p - q), is_signed ? 32767 : 65535);
}
