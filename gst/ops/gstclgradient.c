/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclgradient.h"

#include "gstcllaunch.h"

void
gst_cl_gradient_run (GstClJob *job, GstClGradient *state, const GstClImage *in,
    const GstClImage *out, const GstClImage *phase,
    const GstClGradientParams *params)
{
  gint lanes = gst_cl_lanes (job, 16, 8);
  gint magnitude_bytes = out->layout == GST_CL_LAYOUT_GRAY16 ?
      2 :
      params->output == GST_CL_GRADIENT_MAGNITUDE;
  gboolean aligned = gst_cl_image_is_aligned (job, in) &&
      gst_cl_image_is_aligned (job, out) &&
      (!phase || gst_cl_image_is_aligned (job, phase));
  cl_int is_signed = params->phase_type == GST_CL_PHASE_SIGNED;
  g_autofree gchar *options = g_strdup_printf (
      "-DN=%d -DLAYOUT=%d -DMAGNITUDE=%d -DSECOND=%d -DALIGNED=%d", lanes,
      in->layout, magnitude_bytes, phase != NULL, aligned);

  if (gst_cl_device_is_cpu (_gst_cl_job_get_device (job)) &&
      (_gst_cl_job_reserve (job, &state->table,
           GST_CL_GRADIENT_TABLE_ROWS * GST_CL_GRADIENT_TABLE_STRIDE *
               sizeof (cl_int),
           "A table") ||
          state->phase_type != params->phase_type)) {
    state->phase_type = params->phase_type;
    _gst_cl_job_launch (job, &gst_cl_source_gradient, "fill_table",
        gst_cl_grid_for_vectors (
            job, GST_CL_GRADIENT_TABLE_ROWS, GST_CL_GRADIENT_TABLE_ROWS, lanes),
        GST_CL_ARGS (GST_CL_ARG (state->table.mem), GST_CL_ARG (is_signed)),
        "%s", options);
  }

  _gst_cl_job_launch (job, &gst_cl_source_gradient, "gradient",
      gst_cl_grid_over (job, in, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_PLANE (phase ? phase : out), GST_CL_ARG (state->table.mem),
          GST_CL_INT (params->border), GST_CL_INT (params->border_value),
          GST_CL_ARG (is_signed)),
      "%s", options);
}

void
gst_cl_gradient_clear (GstClGradient *state)
{
  _gst_cl_scratch_clear (&state->table);
}
