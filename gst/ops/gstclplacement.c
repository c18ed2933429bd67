/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclplacement.h"

#include <math.h>

/* In pixels: how far a size may fall short of a whole number and still count as
 * that. A ratio such as 224 / 232 is written with only a few digits. */
#define RATIO_SLACK 0.05

gboolean
gst_cl_extent_cut (GstClExtent *axis, gint64 start, gint64 length, gint frame,
    gdouble margin, guint min_size)
{
  if (length == 0 || start >= frame || start + length <= 0)
    return FALSE;

  gint64 grown = MAX (length + 2 * llround (margin * length), min_size);
  axis->length = MIN (grown, frame);
  axis->start = CLAMP (start - (grown - length) / 2, 0, frame - axis->length);
  return TRUE;
}

void
gst_cl_placement_fit (GstClPlacement *placement, const gint size[2],
    const gint pixel[2], GstClFit fit, gdouble crop_ratio)
{
  gboolean as_torchvision = fit == GST_CL_FIT_CROP && crop_ratio < 1;
  gdouble shape[2], target[2];

  for (guint i = 0; i < 2; i++) {
    shape[i] = (gdouble) placement->axes[i].length * pixel[i];
    target[i] =
        as_torchvision ? floor (size[i] / crop_ratio + RATIO_SLACK) : size[i];
  }

  /* The axis that comes out at its target. */
  guint ruling = (target[0] * shape[1] < target[1] * shape[0]) !=
      (fit == GST_CL_FIT_LETTERBOX);

  for (guint i = 0; i < 2; i++) {
    GstClExtent *axis = &placement->axes[i];
    /* It divides last, so that ties are exact. rint() takes them to even. */
    gdouble exact = shape[i] * target[ruling] / shape[ruling];

    if (fit == GST_CL_FIT_STRETCH || i == ruling)
      axis->scaled = target[i];
    else if (fit == GST_CL_FIT_LETTERBOX)
      axis->scaled = MAX (rint (exact), 1);
    else
      axis->scaled = as_torchvision ? floor (exact) : round (exact);

    gdouble spare = (size[i] - axis->scaled) / 2;
    axis->offset = as_torchvision ? rint (spare) : floor (spare);
  }
}
