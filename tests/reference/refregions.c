/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

static gint
larger_first (gconstpointer a, gconstpointer b)
{
  return (gint) ((const RefRegion *) b)->area -
      (gint) ((const RefRegion *) a)->area;
}

/* Clears the region that holds pixel @start of @on. */
static RefRegion
flood (guint8 *on, gint width, gint height, gint start, gint *stack)
{
  gint left = width, right = 0, bottom = 0, area = 0, depth = 0;

  g_assert (width > 0);
  on[start] = FALSE;
  stack[depth++] = start;
  while (depth > 0) {
    gint at = stack[--depth], x = at % width, y = at / width;

    area++;
    left = MIN (left, x);
    right = MAX (right, x);
    bottom = MAX (bottom, y);
    for (gint row = MAX (y - 1, 0); row <= MIN (y + 1, height - 1); row++) {
      for (gint column = MAX (x - 1, 0); column <= MIN (x + 1, width - 1);
           column++) {
        if (on[row * width + column]) {
          on[row * width + column] = FALSE;
          stack[depth++] = row * width + column;
        }
      }
    }
  }
  return (RefRegion){ left, start / width, right - left + 1,
    bottom - start / width + 1, area };
}

GArray *
ref_regions (const GstVideoFrame *mask)
{
  gint width = mask->info.width, height = mask->info.height;
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (RefRegion));
  g_autofree guint8 *on = g_malloc0 (width * height);
  g_autofree gint *stack = g_new (gint, width * height);

  g_assert (width > 0);
  for (gint i = 0; i < width * height; i++)
    on[i] = ref_sample (mask, 0, i % width, i / width) > 128;

  for (gint i = 0; i < width * height; i++) {
    if (on[i]) {
      RefRegion region = flood (on, width, height, i, stack);

      g_array_append_val (regions, region);
    }
  }
  /* The sort is stable. */
  g_array_sort (regions, larger_first);
  return regions;
}
