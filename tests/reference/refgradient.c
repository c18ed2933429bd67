/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

static gint
luma_at (const GstVideoFrame *frame, gint x, gint y, const gchar *border,
    gint border_value)
{
  gint column = CLAMP (x, 0, frame->info.width - 1),
       row = CLAMP (y, 0, frame->info.height - 1);

  if ((column != x || row != y) && g_str_equal (border, "constant"))
    return border_value;
  return ref_luma (frame, column, row);
}

RefGradient
ref_gradient (
    const GstVideoFrame *frame, gint x, gint y, const gchar *border, gint value)
{
  gboolean on_ring = x == 0 || y == 0 || x == frame->info.width - 1 ||
      y == frame->info.height - 1;

  if (on_ring && g_str_equal (border, "undefined"))
    return (RefGradient){ 0 };

  gint gx = luma_at (frame, x + 1, y, border, value) -
      luma_at (frame, x - 1, y, border, value);
  gint gy = luma_at (frame, x, y + 1, border, value) -
      luma_at (frame, x, y - 1, border, value);
  gdouble degrees = fmod (atan2 (gy, gx) * 180 / G_PI + 360, 360);

  /* Only these angles are whole, and doubles may fall just short of them. */
  if (gx == 0 || gy == 0 || ABS (gx) == ABS (gy))
    degrees = round (degrees);

  return (RefGradient){
    floor (sqrt (gx * gx + gy * gy) + 0.5),
    floor (degrees) - (degrees > 180 ? 180 : 0),
    (gint) floor (degrees * 256 / 360 + 0.5) % 256,
  };
}
