/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmorphology.h"

#include "gstcllaunch.h"

static void
pass (GstClJob *job, GstClFold fold, const GstClImage *in,
    const GstClImage *out, guint radius)
{
  const GstClGeometry *g = &in->geometry;

  _gst_cl_job_launch (job, &gst_cl_source_morph, "morph",
      gst_cl_grid_for_windows (job, g->width, g->height),
      GST_CL_ARGS (GST_CL_PLANE (in), GST_CL_PLANE (out), GST_CL_ARG (g->width),
          GST_CL_ARG (g->height), GST_CL_INT (radius), GST_CL_INT (fold)),
      "-DN=%d", gst_cl_lanes (job, 16, 4));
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
  const GstClFold *folds = steps[params->operation].folds;

  if (steps[params->operation].count == 1) {
    pass (job, folds[0], in, out, params->radius);
    return;
  }

  GstClImage between = gst_cl_image_reserve (job, scratch, GST_CL_LAYOUT_GRAY8,
      in->geometry.width, in->geometry.height);
  pass (job, folds[0], in, &between, params->radius);
  pass (job, folds[1], &between, out, params->radius);
}
