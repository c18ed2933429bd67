/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

RefPlacement
ref_placement (const GstVideoInfo *info, const RefTensorSettings *s)
{
  const gint source[] = { info->width, info->height },
             size[] = { s->width, s->height };
  gdouble across = (gdouble) s->width / info->width,
          down = (gdouble) s->height / info->height;
  gdouble scale =
      g_str_equal (s->fit, "crop") ? MAX (across, down) : MIN (across, down);
  RefPlacement placement;

  for (gint i = 0; i < 2; i++) {
    placement.scaled[i] = g_str_equal (s->fit, "stretch") ?
        size[i] :
        MAX (lround (scale * source[i] + 1e-9), 1);
    placement.offset[i] = floor ((size[i] - placement.scaled[i]) / 2.0);
  }
  return placement;
}

static void
convert (const GstVideoFrame *frame, gint x, gint y, const gchar *color,
    gdouble out[3])
{
  static const GstVideoColorimetry jpeg = { GST_VIDEO_COLOR_RANGE_0_255,
    GST_VIDEO_COLOR_MATRIX_BT601 };
  gdouble rgb[3];

  x = CLAMP (x, 0, frame->info.width - 1);
  y = CLAMP (y, 0, frame->info.height - 1);
  ref_colour (frame, x, y, rgb);

  if (!g_str_equal (color, "yuv")) {
    for (gint c = 0; c < 3; c++)
      out[c] = rgb[g_str_equal (color, "bgr") ? 2 - c : c];
  } else if (GST_VIDEO_INFO_IS_YUV (&frame->info)) {
    for (gint c = 0; c < 3; c++)
      out[c] = ref_sample (frame, c, x, y);
  } else {
    ref_encode (rgb, &jpeg, out);
  }
}

void
ref_tensor (const GstVideoFrame *frame, gint x, gint y,
    const RefTensorSettings *s, gdouble channels[3])
{
  RefPlacement p = ref_placement (&frame->info, s);

  x -= p.offset[0];
  y -= p.offset[1];
  if (x < 0 || y < 0 || x >= p.scaled[0] || y >= p.scaled[1]) {
    channels[0] = s->pad_value;
    channels[1] = channels[2] =
        g_str_equal (s->color, "yuv") ? 128 : s->pad_value;
    return;
  }

  gdouble u = (x + 0.5) * frame->info.width / p.scaled[0] - 0.5,
          v = (y + 0.5) * frame->info.height / p.scaled[1] - 0.5;
  channels[0] = channels[1] = channels[2] = 0;
  for (gint row = floor (v); row < v + 1; row++) {
    for (gint column = floor (u); column < u + 1; column++) {
      gdouble pixel[3];

      convert (frame, column, row, s->color, pixel);
      for (gint c = 0; c < 3; c++)
        channels[c] +=
            pixel[c] * (1 - fabs (column - u)) * (1 - fabs (row - v));
    }
  }
}
