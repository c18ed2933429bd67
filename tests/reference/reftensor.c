/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

/* Far above a double's error, and far below the tests' least fraction. */
#define TINY 1e-7

static gint
round_to_even (gdouble value)
{
  gint up = floor (value + 0.5 + TINY);

  return up % 2 && up - value > 0.5 - TINY ? up - 1 : up;
}

RefPlacement
ref_placement (const GstVideoInfo *info, const RefTensorSettings *s)
{
  const gint size[] = { s->width, s->height };
  gboolean crop = g_str_equal (s->fit, "crop");
  gdouble ratio = crop && s->crop_ratio ? s->crop_ratio : 1;
  RefPlacement p = {
    .start = { s->box[0], s->box[1] },
    .length = { s->box[2] ? s->box[2] : info->width,
        s->box[3] ? s->box[3] : info->height },
  };
  const gdouble shown[] = { p.length[0] *
        (s->use_pixel_aspect ? (gdouble) info->par_n / info->par_d : 1),
    p.length[1] };
  gdouble across = floor (s->width / ratio + TINY) / shown[0],
          down = floor (s->height / ratio + TINY) / shown[1];
  gdouble scale = crop ? MAX (across, down) : MIN (across, down);

  for (gint i = 0; i < 2; i++) {
    if (g_str_equal (s->fit, "stretch"))
      p.scaled[i] = size[i];
    else if (crop)
      p.scaled[i] = floor (scale * shown[i] + (ratio < 1 ? 0 : 0.5) + TINY);
    else
      p.scaled[i] = MAX (round_to_even (scale * shown[i]), 1);
    p.offset[i] = ratio < 1 ? -round_to_even ((p.scaled[i] - size[i]) / 2.0) :
                              floor ((size[i] - p.scaled[i]) / 2.0);
  }
  return p;
}

static void
convert (const GstVideoFrame *frame, gint x, gint y, const gchar *color,
    gdouble out[3])
{
  static const GstVideoColorimetry jpeg = {
    .range = GST_VIDEO_COLOR_RANGE_0_255,
    .matrix = GST_VIDEO_COLOR_MATRIX_BT601,
  };
  gdouble rgb[3];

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
  const gint at[] = { x - p.offset[0], y - p.offset[1] };
  gdouble middle[2], radius[2], total = 0;
  gint first[2], last[2];

  if (at[0] < 0 || at[1] < 0 || at[0] >= p.scaled[0] || at[1] >= p.scaled[1]) {
    channels[0] = s->pad_value;
    channels[1] = channels[2] =
        g_str_equal (s->color, "yuv") ? 128 : s->pad_value;
    return;
  }

  for (gint i = 0; i < 2; i++) {
    gdouble step = (gdouble) p.length[i] / p.scaled[i];

    middle[i] = p.start[i] + (at[i] + 0.5) * step - 0.5;
    radius[i] = s->antialias ? MAX (step, 1) : 1;
    first[i] = MAX (ceil (middle[i] - radius[i]), p.start[i]);
    last[i] = MIN (floor (middle[i] + radius[i]), p.start[i] + p.length[i] - 1);
  }

  channels[0] = channels[1] = channels[2] = 0;
  for (gint row = first[1]; row <= last[1]; row++) {
    for (gint column = first[0]; column <= last[0]; column++) {
      gdouble pixel[3],
          weight = (1 - fabs (column - middle[0]) / radius[0]) *
          (1 - fabs (row - middle[1]) / radius[1]);

      convert (frame, column, row, s->color, pixel);
      for (gint c = 0; c < 3; c++)
        channels[c] += pixel[c] * weight;
      total += weight;
    }
  }
  for (gint c = 0; c < 3; c++)
    channels[c] /= total;
}

gdouble
ref_tensor_value (
    gconstpointer values, const gchar *type, gsize index, gdouble *unit)
{
  *unit = 1;
  if (g_str_equal (type, "uint8"))
    return ((const guint8 *) values)[index];
  if (g_str_equal (type, "int8"))
    return ((const gint8 *) values)[index];
  if (g_str_equal (type, "float32")) {
    gfloat value = ((const gfloat *) values)[index];

    *unit = nextafterf (fabsf (value), INFINITY) - fabsf (value);
    return value;
  }

  gint bits = ((const guint16 *) values)[index], exponent = bits >> 10 & 31;
  gdouble sign = bits >> 15 ? -1 : 1;

  *unit = ldexp (1, MAX (exponent, 1) - 25);
  if (exponent == 31)
    return bits & 1023 ? NAN : sign * INFINITY;
  return sign * ((bits & 1023) + (exponent ? 1024 : 0)) * *unit;
}

gdouble
ref_quantise (gdouble value, const gchar *type, gint zero_point)
{
  gint lowest = g_str_equal (type, "int8") ? -128 : 0;
  gdouble level = (isnan (value) ? 0 : rint (value)) + zero_point;

  return CLAMP (level, lowest, lowest + 255);
}
