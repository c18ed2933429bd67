/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclzones.h"

#include "gstcllaunch.h"

GstClImage
gst_cl_zones_run (GstClJob *job, GstClZones *state, GArray *corners, gint width,
    gint height, gint factor)
{
  GstClImage mask =
      gst_cl_image_reserve (job, &state->pixels, GST_CL_LAYOUT_GRAY8,
          (width + factor - 1) / factor, (height + factor - 1) / factor);

  if (state->corners == corners && state->width == width &&
      state->height == height && state->factor == factor)
    return mask;

  g_clear_pointer (&state->corners, g_array_unref);
  state->corners = g_array_ref (corners);
  state->width = width;
  state->height = height;
  state->factor = factor;
  /* With no zone, it runs all the same, so that a later one needs no compile.
   */
  if (corners->len > 0)
    _gst_cl_job_store (
        job, &state->table, corners->data, corners->len * sizeof (GstClCorner));
  _gst_cl_job_launch (job, &gst_cl_source_zones, "zones",
      gst_cl_grid_over (job, &mask, 1),
      GST_CL_ARGS (GST_CL_PLANE (&mask), GST_CL_ARG (mask.geometry.width),
          GST_CL_ARG (mask.geometry.height), GST_CL_ARG (state->table.mem),
          GST_CL_INT (corners->len), GST_CL_FLOAT ((gdouble) factor / width),
          GST_CL_FLOAT ((gdouble) factor / height)),
      "-DN=1");
  return mask;
}

void
gst_cl_zones_clear (GstClZones *state)
{
  g_clear_pointer (&state->corners, g_array_unref);
  _gst_cl_scratch_clear (&state->table);
  _gst_cl_scratch_clear (&state->pixels);
}
