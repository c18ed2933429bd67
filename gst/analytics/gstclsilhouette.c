/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsilhouette.h"

#define SIDE GST_CL_SILHOUETTE_SIDE

/* Height over width. A walker in full stride still has this. */
#define UPRIGHT 1.3
/* Width over height. One person is narrower than this, and two are wider. */
#define WIDEST_PERSON 0.55
/* Between two figures, a column is at most this share as full as the fullest of
 * each, and those have at least this many of their 16 rows filled. */
#define VALLEY 0.7
#define LEAST_PEAK 7

gboolean
gst_cl_rect_is_person (const GstClRect *rect)
{
  return gst_cl_rect_side (rect, 1) > UPRIGHT * gst_cl_rect_side (rect, 0);
}

gboolean
gst_cl_rect_is_one_person (const GstClRect *rect)
{
  return gst_cl_rect_side (rect, 0) <
      WIDEST_PERSON * gst_cl_rect_side (rect, 1);
}

static gint
peak (const gint *columns, gint from, gint to)
{
  gint most = 0;

  for (gint i = from; i < to; i++)
    most = MAX (most, columns[i]);
  return most;
}

/* The part of @whole in the columns that are set in @keep. */
static GstClDetection
cut (const GstClDetection *whole, guint keep, const gint *columns)
{
  GstClDetection part = *whole;
  gint top = SIDE, bottom = 0, kept = 0, all = 0;
  guint used = 0;

  for (gint i = 0; i < SIDE; i++) {
    if (whole->silhouette[i] & keep) {
      top = MIN (top, i);
      bottom = i + 1;
    }
    used |= whole->silhouette[i] & keep;
    kept += keep >> i & 1 ? columns[i] : 0;
    all += columns[i];
  }

  gint left = g_bit_nth_lsf (used, -1), right = g_bit_nth_msf (used, -1) + 1;
  part.box.x += left * whole->box.width / SIDE;
  part.box.y += top * whole->box.height / SIDE;
  part.box.width = whole->box.width - left * whole->box.width / SIDE -
      (SIDE - right) * whole->box.width / SIDE;
  part.box.height = whole->box.height - top * whole->box.height / SIDE -
      (SIDE - bottom) * whole->box.height / SIDE;
  for (gint row = 0; row < SIDE; row++) {
    guint bits =
        whole->silhouette[top + (2 * row + 1) * (bottom - top) / (2 * SIDE)];

    part.silhouette[row] = 0;
    for (gint i = 0; i < SIDE; i++)
      part.silhouette[row] |=
          (bits >> (left + (2 * i + 1) * (right - left) / (2 * SIDE)) & 1) << i;
  }
  part.area = MAX ((guint64) whole->area * kept / MAX (all, 1), 1);
  return part;
}

gboolean
gst_cl_silhouette_split (const GstClDetection *whole, GstClDetection parts[2])
{
  gint columns[SIDE] = { 0 }, valley = 0;
  gdouble deepest = VALLEY;

  if (whole->box.width < MAX (WIDEST_PERSON * whole->box.height, SIDE))
    return FALSE;
  for (gint row = 0; row < SIDE; row++) {
    for (gint i = 0; i < SIDE; i++)
      columns[i] += whole->silhouette[row] >> i & 1;
  }

  for (gint i = 1; i < SIDE - 1; i++) {
    gint lower = MIN (peak (columns, 0, i), peak (columns, i + 1, SIDE));

    if (lower >= LEAST_PEAK && columns[i] < deepest * lower) {
      deepest = (gdouble) columns[i] / lower;
      valley = i;
    }
  }
  if (!valley)
    return FALSE;

  /* What joins them, such as a shadow, belongs to neither. */
  gint from = valley, to = valley;
  while (columns[from - 1] <= columns[valley] + 1)
    from--;
  while (columns[to + 1] <= columns[valley] + 1)
    to++;
  parts[0] = cut (whole, (1U << from) - 1, columns);
  parts[1] = cut (whole, ~0U << (to + 1), columns);

  GstClRect left = gst_cl_rect_from_box (&parts[0].box),
            right = gst_cl_rect_from_box (&parts[1].box);
  return gst_cl_rect_is_person (&left) && gst_cl_rect_is_person (&right);
}

gboolean
gst_cl_silhouette_is_near (
    const GstClDetection *region, const GstClRect *rect, gdouble reach)
{
  GstClRect box = gst_cl_rect_from_box (&region->box);
  gint from[2], to[2];
  guint columns = 0;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble side = gst_cl_rect_side (&box, axis);

    from[axis] = CLAMP (
        (rect->low[axis] - reach - box.low[axis]) * SIDE / side, 0, SIDE);
    to[axis] =
        CLAMP (ceil ((rect->high[axis] + reach - box.low[axis]) * SIDE / side),
            0, SIDE);
  }
  for (gint row = from[1]; row < to[1]; row++)
    columns |= region->silhouette[row];
  return (columns & ((1U << to[0]) - 1)) >> from[0] != 0;
}
