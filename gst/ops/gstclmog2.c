/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmog2.h"

#include "gstcllaunch.h"

void
gst_cl_mog2_run (GstClJob *job, GstClMixture *mixture, const GstClImage *in,
    const GstClImage *out, const GstClGmmParams *params)
{
  gst_cl_mixture_advance (mixture, job, in->geometry.width, in->geometry.height,
      in->layout == GST_CL_LAYOUT_GRAY8 ? 1 : 3, params);

  /* In grey, every darker object would pass for a shadow. */
  gboolean shadows = params->detect_shadows && mixture->channels > 1;

  _gst_cl_job_launch (job, &gst_cl_source_mog2, "mog2",
      gst_cl_grid_over (job, in, mixture->lanes),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_MODEL (mixture), GST_CL_ARG (mixture->rules),
          GST_CL_ARG (mixture->alpha), GST_CL_INT (mixture->frame == 1),
          GST_CL_INT (params->shadow_value), GST_CL_INT (mixture->frame % 2)),
      "-DN=%d -DLAYOUT=%d -DK=%d -DC=%d -DSHADOWS=%d -DOUTPUT=%d "
      "-DBLUE_FIRST=%d",
      mixture->lanes, in->layout, mixture->modes, mixture->channels, shadows,
      params->output, out->geometry.position[0] != 0);
}
