/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

/* Takes @in. @kind is the first letter of erode, dilate or majority. */
static guint8 *
filter (guint8 *in, gint width, gint height, gchar kind, gint radius)
{
  guint8 *out = g_malloc (width * height);

  for (gint i = 0; i < width * height; i++) {
    gint least = 255, most = 0, votes = 0;

    for (gint y = i / width - radius; y <= i / width + radius; y++) {
      for (gint x = i % width - radius; x <= i % width + radius; x++) {
        gint value =
            in[CLAMP (y, 0, height - 1) * width + CLAMP (x, 0, width - 1)];

        least = MIN (least, value);
        most = MAX (most, value);
        votes += value > 128 ? 1 : -1;
      }
    }
    out[i] = kind == 'e' ? least : kind == 'd' ? most : 255 * (votes > 0);
  }
  g_free (in);
  return out;
}

guint8 *
ref_morph (const GstVideoFrame *frame, const gchar *operation, gint radius)
{
  gint width = frame->info.width, height = frame->info.height;
  guint8 *pixels = g_malloc (width * height);

  for (gint i = 0; i < width * height; i++)
    pixels[i] = ref_sample (frame, 0, i % width, i / width);

  if (g_str_equal (operation, "open"))
    return filter (filter (pixels, width, height, 'e', radius), width, height,
        'd', radius);
  if (g_str_equal (operation, "close"))
    return filter (filter (pixels, width, height, 'd', radius), width, height,
        'e', radius);
  return filter (pixels, width, height, operation[0], radius);
}
