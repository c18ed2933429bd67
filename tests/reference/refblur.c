/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>
#include <stdlib.h>

static gint
compare (gconstpointer a, gconstpointer b)
{
  return *(const gint *) a - *(const gint *) b;
}

static gdouble
weigh (gint distance, gint radius, gdouble sigma)
{
  gdouble deviations = distance / (sigma > 0 ? sigma : radius / 2.0);

  return exp (-deviations * deviations / 2);
}

gdouble
ref_blur (const GstVideoFrame *frame, gint c, gint x, gint y,
    const gchar *method, gint radius, gdouble sigma)
{
  const gint across = frame->info.finfo->w_sub[c],
             down = frame->info.finfo->h_sub[c];
  const gint rx = across ? (radius + 1) / 2 : radius,
             ry = down ? (radius + 1) / 2 : radius;
  const gboolean is_box = g_str_equal (method, "box");
  gint window[63 * 63], count = 0;
  gdouble weights[63], sum = 0, total = 0;

  for (gint i = -rx; i <= rx; i++)
    weights[rx + i] = is_box ? 1 : weigh (i, rx, across ? sigma / 2 : sigma);
  for (gint j = -ry; j <= ry; j++) {
    gdouble row_weight = is_box ? 1 : weigh (j, ry, down ? sigma / 2 : sigma);
    gint row = CLAMP (y + j, 0, GST_VIDEO_FRAME_COMP_HEIGHT (frame, c) - 1);

    for (gint i = -rx; i <= rx; i++) {
      gint column = CLAMP (x + i, 0, GST_VIDEO_FRAME_COMP_WIDTH (frame, c) - 1);

      window[count] = ref_sample (frame, c, column << across, row << down);
      sum += row_weight * weights[rx + i] * window[count++];
      total += row_weight * weights[rx + i];
    }
  }
  if (!g_str_equal (method, "median"))
    return sum / total;
  qsort (window, count, sizeof *window, compare);
  gint median = window[count / 2];
  return median;
}
