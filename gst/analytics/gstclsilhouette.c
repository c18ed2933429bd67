/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsilhouette.h"

#define SIDE GST_CL_SILHOUETTE_SIDE

/* Height over width. A walker in full stride still has this. */
#define UPRIGHT 1.3
/* Width over height. One person is narrower than this, and two are wider. */
#define WIDEST_PERSON 0.55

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
