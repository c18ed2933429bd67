/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcllaunch.h"

#include "gst/cl/gstclcontext-private.h"
#include "kernels/window-shared.h"

gint
gst_cl_lanes (GstClJob *job, gint on_cpu, gint on_gpu)
{
  return gst_cl_device_is_cpu (_gst_cl_job_get_device (job)) ? on_cpu : on_gpu;
}

gint
gst_cl_float_lanes (GstClJob *job, gint on_gpu)
{
  return gst_cl_lanes (
      job, _gst_cl_job_get_device (job)->native_floats >= 16 ? 16 : 8, on_gpu);
}

gboolean
gst_cl_is_nvidias (GstClJob *job)
{
  const GstClDevice *device = _gst_cl_job_get_device (job);

  /* PoCL can drive such a GPU too, with another compiler. */
  return device->nvidia_generation > 0 && !device->is_pocl;
}

gboolean
gst_cl_image_is_aligned (GstClJob *job, const GstClImage *image)
{
  const GstClGeometry *g = &image->geometry;

  /* On the unified path, foreign memory starts at any address. */
  return !gst_cl_device_is_cpu (_gst_cl_job_get_device (job)) &&
      !_gst_cl_job_get_context (job)->unified &&
      image->layout <= GST_CL_LAYOUT_GRAY16 && g->width % 16 == 0 &&
      (g->offset[0] | g->stride[0]) %
          (image->layout == GST_CL_LAYOUT_GRAY16 ? 32 : 16) ==
      0;
}

GstClGrid
gst_cl_grid_for_vectors (GstClJob *job, gint width, gint height, gint lanes)
{
  /* One group size for every frame: PoCL compiles anew for each. */
  if (gst_cl_device_is_cpu (_gst_cl_job_get_device (job)))
    return (GstClGrid){ .size = { 1, height }, .group = { 1, 1 } };
  return (GstClGrid){ .size = { (width + lanes - 1) / lanes, height },
    .group = { 32, 4 } };
}

GstClGrid
gst_cl_grid_over (GstClJob *job, const GstClImage *image, gint lanes)
{
  return gst_cl_grid_for_vectors (
      job, image->geometry.width, image->geometry.height, lanes);
}

GstClGrid
gst_cl_grid_for_short_rows (GstClJob *job, gint width, gint height, gint lanes)
{
  GstClGrid grid = gst_cl_grid_for_vectors (job, width, height, lanes);

  grid.group[0] = gst_cl_lanes (job, 1, 8);
  grid.group[1] = gst_cl_lanes (job, 1, 16);
  return grid;
}

GstClGrid
gst_cl_grid_of_groups (GstClJob *job, gint count, gint members)
{
  /* Only a group's height is halved to fit a device, so its number stays. */
  return (GstClGrid){ .size = { count, 1 },
    .group = { 1, gst_cl_lanes (job, 1, members) } };
}

GstClGrid
gst_cl_grid_for_windows (GstClJob *job, gint length, gint height)
{
  gint chunk =
      GST_CL_WINDOW_CHUNK (gst_cl_device_is_cpu (_gst_cl_job_get_device (job)));

  return gst_cl_grid_of_groups (
      job, (length + chunk - 1) / chunk * height, GST_CL_WINDOW_GROUP);
}
