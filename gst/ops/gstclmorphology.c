/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmorphology.h"

#include "gstcllaunch.h"

static void
pass (GstClJob *job, const gchar *name, GstClFold fold, const GstClImage *in,
    const GstClImage *out, guint radius)
{
  gint lanes = gst_cl_lanes (job, 16, 4);

  _gst_cl_job_launch (job, &gst_cl_source_morph, name,
      gst_cl_grid_over (job, in, lanes),
      GST_CL_ARGS (GST_CL_PLANE (in), GST_CL_PLANE (out),
          GST_CL_ARG (in->geometry.width), GST_CL_ARG (in->geometry.height),
          GST_CL_INT (radius), GST_CL_INT (fold)),
      "-DN=%d", lanes);
}

void
gst_cl_morph_run (GstClJob *job, GstClScratch *scratch, const GstClImage *in,
    const GstClImage *out, const GstClMorphParams *params)
{
  static const struct {
    guint count;
    GstClFold folds[2];
  } steps[] = {
    [GST_CL_MORPH_ERODE] = { 1, { GST_CL_FOLD_MINIMUM } },
    [GST_CL_MORPH_DILATE] = { 1, { GST_CL_FOLD_MAXIMUM } },
    [GST_CL_MORPH_OPEN] = { 2, { GST_CL_FOLD_MINIMUM, GST_CL_FOLD_MAXIMUM } },
    [GST_CL_MORPH_CLOSE] = { 2, { GST_CL_FOLD_MAXIMUM, GST_CL_FOLD_MINIMUM } },
    [GST_CL_MORPH_MAJORITY] = { 1, { GST_CL_FOLD_COUNT } },
  };
  GstClImage rows = gst_cl_image_reserve (job, scratch, GST_CL_LAYOUT_GRAY8,
      in->geometry.width, in->geometry.height);

  for (guint i = 0; i < steps[params->operation].count; i++) {
    GstClFold fold = steps[params->operation].folds[i];

    pass (job, "along_rows", fold, i == 0 ? in : out, &rows, params->radius);
    pass (job, "down_columns", fold, &rows, out, params->radius);
  }
}
