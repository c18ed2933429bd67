/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

typedef struct {
  const GstVideoFrame *frame;
  const GstVideoInfo *out;
  const RefConvertSettings *settings;
  gint component;
  /* After the crop, and after the turn. */
  gint width, height, size[2];
} Work;

/* YUV from one matrix and range to another, with no clamping in between. */
static gdouble
recode (const Work *w, gint x, gint y)
{
  gdouble black[3], columns[3][3], rgb[3], yuv[3];

  ref_encode ((gdouble[3]){ 0 }, &w->frame->info.colorimetry, black);
  for (gint i = 0; i < 3; i++) {
    ref_encode ((gdouble[3]){ i == 0, i == 1, i == 2 },
        &w->frame->info.colorimetry, columns[i]);
    for (gint c = 0; c < 3; c++)
      columns[i][c] -= black[c];
    yuv[i] = ref_sample (w->frame, i, x, y) - black[i];
  }
  /* Cramer's rule. */
  for (gint i = 0; i < 3; i++) {
    const gdouble *a = columns[(i + 1) % 3], *b = columns[(i + 2) % 3];
    gdouble above = 0, below = 0;

    for (gint c = 0; c < 3; c++) {
      gdouble normal =
          a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];

      above += normal * yuv[c];
      below += normal * columns[i][c];
    }
    rgb[i] = above / below;
  }
  ref_encode (rgb, &w->out->colorimetry, yuv);
  return CLAMP (yuv[w->component], 0, 255);
}

static gdouble
convert_pixel (const Work *w, gint x, gint y)
{
  const GstVideoInfo *in = &w->frame->info;
  const RefConvertSettings *s = w->settings;
  gdouble rgb[3], yuv[3];

  if (w->component == 3)
    return GST_VIDEO_INFO_HAS_ALPHA (in) ? ref_sample (w->frame, 3, x, y) : 255;
  if (GST_VIDEO_INFO_IS_YUV (in) && GST_VIDEO_INFO_IS_YUV (w->out))
    return recode (w, x, y);

  ref_colour (w->frame, x, y, rgb);
  if (GST_VIDEO_INFO_FORMAT (in) == GST_VIDEO_FORMAT_GRAY16_LE) {
    gdouble level =
        255 * (rgb[0] - s->black_level) / (s->white_level - s->black_level);

    rgb[0] = rgb[1] = rgb[2] = CLAMP (level, 0, 255);
  } else if (GST_VIDEO_INFO_IS_GRAY (w->out)) {
    return ref_luma (w->frame, x, y);
  }
  ref_encode (rgb, &w->out->colorimetry, yuv);
  return (GST_VIDEO_INFO_IS_YUV (w->out) ? yuv : rgb)[w->component];
}

static gdouble
turned_pixel (const Work *w, gint x, gint y)
{
  const gint right = w->width - 1, bottom = w->height - 1;
  const gint from[][2] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = { x, y },
    [GST_VIDEO_ORIENTATION_90R] = { y, bottom - x },
    [GST_VIDEO_ORIENTATION_180] = { right - x, bottom - y },
    [GST_VIDEO_ORIENTATION_90L] = { right - y, x },
    [GST_VIDEO_ORIENTATION_HORIZ] = { right - x, y },
    [GST_VIDEO_ORIENTATION_VERT] = { x, bottom - y },
    [GST_VIDEO_ORIENTATION_UL_LR] = { y, x },
    [GST_VIDEO_ORIENTATION_UR_LL] = { right - y, bottom - x },
  };
  const gint *at = from[w->settings->direction];

  return convert_pixel (w, w->settings->left + at[0], w->settings->top + at[1]);
}

static gdouble
resized_pixel (const Work *w, gint x, gint y)
{
  const gint at[] = { x, y }, size[] = { w->out->width, w->out->height };
  gdouble middle[2], radius[2], sum = 0, total = 0;

  if (g_str_equal (w->settings->interpolation, "nearest"))
    return turned_pixel (w, (2 * x + 1) * w->size[0] / (2 * size[0]),
        (2 * y + 1) * w->size[1] / (2 * size[1]));

  for (gint i = 0; i < 2; i++) {
    gdouble step = (gdouble) w->size[i] / size[i];

    middle[i] = (at[i] + 0.5) * step - 0.5;
    radius[i] =
        g_str_equal (w->settings->interpolation, "linear") ? 1 : MAX (step, 1);
  }
  for (gint row = MAX (floor (middle[1] - radius[1]) + 1, 0);
       row < MIN (middle[1] + radius[1], w->size[1]); row++) {
    for (gint column = MAX (floor (middle[0] - radius[0]) + 1, 0);
         column < MIN (middle[0] + radius[0], w->size[0]); column++) {
      gdouble weight = (1 - fabs (column - middle[0]) / radius[0]) *
          (1 - fabs (row - middle[1]) / radius[1]);

      sum += weight * turned_pixel (w, column, row);
      total += weight;
    }
  }
  return sum / total;
}

gdouble
ref_convert (const GstVideoFrame *frame, const GstVideoInfo *out,
    gint component, gint x, gint y, const RefConvertSettings *s)
{
  const gint across = out->finfo->w_sub[component],
             down = out->finfo->h_sub[component];
  const gboolean swaps = s->direction == GST_VIDEO_ORIENTATION_90R ||
      s->direction == GST_VIDEO_ORIENTATION_90L ||
      s->direction >= GST_VIDEO_ORIENTATION_UL_LR;
  Work w = {
    .frame = frame,
    .out = out,
    .settings = s,
    .component = component,
    .width = frame->info.width - s->left - s->right,
    .height = frame->info.height - s->top - s->bottom,
  };
  gdouble sum = 0, count = 0;

  w.size[swaps] = w.width;
  w.size[!swaps] = w.height;
  for (gint row = y << down; row < MIN ((y + 1) << down, out->height); row++) {
    for (gint column = x << across;
         column < MIN ((x + 1) << across, out->width); column++) {
      sum += resized_pixel (&w, column, row);
      count++;
    }
  }
  return sum / count;
}
