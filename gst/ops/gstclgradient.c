/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclgradient.h"

#include "kernels/gstclkernels.h"

void
gst_cl_gradient_run (GstClJob *job, const GstClImage *in, const GstClImage *out,
    const GstClImage *phase, const GstClGradientParams *params)
{
  gint magnitude_bytes = out->layout == GST_CL_LAYOUT_GRAY16 ?
      2 :
      params->output == GST_CL_GRADIENT_MAGNITUDE;

  gboolean aligned = gst_cl_image_is_aligned (job, in) &&
      gst_cl_image_is_aligned (job, out) &&
      (!phase || gst_cl_image_is_aligned (job, phase));

  gst_cl_launch_over (job, in, gst_cl_lanes (job, 16, 8),
      &gst_cl_source_gradient, "gradient",
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_PLANE (phase ? phase : out), GST_CL_INT (params->border),
          GST_CL_INT (params->border_value)),
      "-DLAYOUT=%d -DSIGNED=%d -DMAGNITUDE=%d -DSECOND=%d -DALIGNED=%d",
      in->layout, params->phase_type == GST_CL_PHASE_SIGNED, magnitude_bytes,
      phase != NULL, aligned);
}
