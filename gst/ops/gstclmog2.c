/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmog2.h"

#include "gstcllaunch.h"

static void
launch (GstClJob *job, const GstClMixture *mixture, const GstClImage *in,
    const GstClImage *out, const GstClGmmParams *params, gboolean any_k)
{
  GstClGrid grid = gst_cl_grid_over (job, in, mixture->lanes);

  _gst_cl_job_launch (job, &gst_cl_source_mog2, "mog2",
      any_k == (mixture->modes != mixture->first_modes) ?
          grid :
          gst_cl_grid_empty (grid),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_MODEL (mixture), GST_CL_ARG (mixture->rules),
          GST_CL_ARG (mixture->alpha), GST_CL_INT (mixture->frame == 1),
          GST_CL_INT (params->detect_shadows),
          GST_CL_INT (params->shadow_value), GST_CL_INT (mixture->frame % 2)),
      "-DN=%d -DLAYOUT=%d -DK=%d -DANY_K=%d -DC=%d -DOUTPUT=%d -DBLUE_FIRST=%d",
      mixture->lanes, in->layout, any_k ? GST_CL_MOST_MODES : mixture->modes,
      any_k, mixture->channels, params->output, out->geometry.position[0] != 0);
}

void
gst_cl_mog2_run (GstClJob *job, GstClMixture *mixture, const GstClImage *in,
    const GstClImage *out, const GstClGmmParams *params)
{
  gst_cl_mixture_advance (mixture, job, in->geometry.width, in->geometry.height,
      in->layout == GST_CL_LAYOUT_GRAY8 ? 1 : 3, params, NULL, 0);

  /* The kernel for any number of modes is compiled with the stream's first. */
  if (mixture->modes == mixture->first_modes)
    launch (job, mixture, in, out, params, FALSE);
  if (mixture->modes != mixture->first_modes || mixture->frame == 1)
    launch (job, mixture, in, out, params, TRUE);
}
