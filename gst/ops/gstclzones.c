/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclzones.h"

#include "kernels/gstclkernels.h"

GstClImage
gst_cl_zones_run (GstClJob *job, GstClZones *state, const GArray *corners,
    gint width, gint height, gint factor)
{
  GstClImage mask =
      gst_cl_image_reserve (job, &state->pixels, GST_CL_LAYOUT_GRAY8,
          (width + factor - 1) / factor, (height + factor - 1) / factor);

  if (state->width == width && state->height == height &&
      state->factor == factor)
    return mask;

  state->width = width;
  state->height = height;
  state->factor = factor;
  gst_cl_job_store (
      job, &state->corners, corners->data, corners->len * sizeof (GstClCorner));
  gst_cl_launch_over (job, &mask, 1, &gst_cl_source_zones, "zones",
      GST_CL_ARGS (GST_CL_PLANE (&mask), GST_CL_ARG (mask.geometry.width),
          GST_CL_ARG (mask.geometry.height), GST_CL_ARG (state->corners.mem),
          GST_CL_INT (corners->len), GST_CL_FLOAT ((gdouble) factor / width),
          GST_CL_FLOAT ((gdouble) factor / height)),
      " ");
  return mask;
}

void
gst_cl_zones_clear (GstClZones *state)
{
  gst_cl_scratch_clear (&state->corners);
  gst_cl_scratch_clear (&state->pixels);
  state->width = 0;
}
