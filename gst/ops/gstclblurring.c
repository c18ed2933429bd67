/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclblurring.h"

#include <math.h>

#include "gstcllaunch.h"

#define WEIGHTS (GST_CL_BLUR_LARGEST_RADIUS + 1)
/* The bytes that a work-item of blur_small() takes from each row. */
#define SMALL_LANES 16
/* The first of NVIDIA's generations whose 16-bit floats are all fast. */
#define FAST_HALVES 7

/* Fills the weights for an axis at full size, or with @halved for chroma. */
static GstClBlurAxis
make_axis (const GstClBlurParams *params, gboolean halved, cl_ushort *table)
{
  const GstClBlurAxis axis = {
    .radius = (params->radius + halved) >> halved,
    .weights = halved * WEIGHTS,
  };
  gdouble sigma =
      params->sigma > 0 ? params->sigma / (1 + halved) : axis.radius / 2.0;
  gdouble exact[WEIGHTS], total = 1;
  guint rest = GST_CL_BLUR_ONE;

  for (gint i = 1; i <= axis.radius; i++) {
    exact[i] = params->method == GST_CL_BLUR_BOX ?
        1 :
        exp (-0.5 * (i / sigma) * (i / sigma));
    total += 2 * exact[i];
  }
  for (gint i = 1; i <= axis.radius; i++) {
    table[axis.weights + i] = lround (GST_CL_BLUR_ONE * exact[i] / total);
    rest -= 2 * table[axis.weights + i];
  }
  table[axis.weights] = MIN (rest, G_MAXUINT16);
  return axis;
}

/* The luma or the RGB, and then the chroma, in as few passes as can be. */
static guint
count_passes (GstClLayout layout)
{
  if (layout == GST_CL_LAYOUT_PLANAR || layout == GST_CL_LAYOUT_PLANAR_HALF)
    return 3;
  return layout == GST_CL_LAYOUT_SEMI_PLANAR ||
          layout == GST_CL_LAYOUT_PACKED_YUV ?
      2 :
      1;
}

static GstClBlurPlane
describe_pass (const GstClImage *image, guint pass, const GstClBlurAxis axes[2])
{
  static const gint steps[][2] = {
    [GST_CL_LAYOUT_GRAY8] = { 1 },
    [GST_CL_LAYOUT_PLANAR] = { 1, 1 },
    [GST_CL_LAYOUT_PLANAR_HALF] = { 1, 1 },
    [GST_CL_LAYOUT_SEMI_PLANAR] = { 1, 2 },
    [GST_CL_LAYOUT_PACKED_YUV] = { 2, 4 },
    [GST_CL_LAYOUT_RGB24] = { 3 },
    [GST_CL_LAYOUT_RGB32] = { 4 },
  };
  const GstClGeometry *g = &image->geometry;
  gboolean is_chroma = pass > 0;
  gint step = steps[image->layout][is_chroma],
       narrow = is_chroma && image->layout != GST_CL_LAYOUT_PLANAR,
       low = is_chroma ? g->chroma_rows_shift : 0;

  return (GstClBlurPlane){
    .length = ((g->width + narrow) >> narrow) * step,
    .step = step,
    .height = (g->height + low) >> low,
    .kept = is_chroma && image->layout == GST_CL_LAYOUT_PACKED_YUV ?
        g->position[0] :
        -1,
    .across = axes[narrow],
    .down = axes[low],
  };
}

/* The bytes of one pass, as a grey picture. */
static GstClImage
as_grey (const GstClImage *image, guint pass, const GstClBlurPlane *plane)
{
  return (GstClImage){
    .layout = GST_CL_LAYOUT_GRAY8,
    .planes = { image->planes[pass] },
    .geometry = {
      .offset = { image->geometry.offset[pass] },
      .stride = { image->geometry.stride[pass] },
      .width = plane->length,
      .height = plane->height,
    },
  };
}

static void
launch_small (GstClJob *job, const cl_ushort *table, const GstClImage *in,
    const GstClImage *out, GstClBlurPlane plane, gboolean runs)
{
  const gint strips = plane.height / GST_CL_BLUR_SMALL_ROWS;

  _gst_cl_job_launch (job, &gst_cl_source_blursmall, "blur_small",
      gst_cl_grid_if (runs && strips > 0,
          gst_cl_grid_for_vectors (job, plane.length, strips, SMALL_LANES)),
      GST_CL_ARGS (GST_CL_PLANE (in), GST_CL_PLANE (out), GST_CL_ARG (plane),
          { .size = sizeof (cl_ushort4),
              .value = table + plane.across.weights },
          { .size = sizeof (cl_ushort4), .value = table + plane.down.weights }),
      "-DN=%d -DSTEP=%d -DHALVES=%d -DALIGNED=%d", SMALL_LANES, plane.step,
      _gst_cl_job_get_device (job)->nvidia_generation >= FAST_HALVES,
      gst_cl_image_is_aligned (job, in) && gst_cl_image_is_aligned (job, out));
}

/* The kernels that other settings would need are compiled too. */
static void
run_pass (GstClJob *job, const cl_ushort *table, cl_mem weights,
    const GstClImage *in, const GstClImage *out, GstClBlurPlane plane,
    GstClBlurMethod method)
{
  gint lanes = gst_cl_lanes (job, 16, 4);
  gboolean is_median = method == GST_CL_BLUR_MEDIAN;
  /* The two kernels round differently, so strides have no say in the choice. */
  gboolean has_small = !gst_cl_device_is_cpu (_gst_cl_job_get_device (job)) &&
      plane.kept < 0 && plane.length % SMALL_LANES == 0;
  gboolean is_small = has_small && !is_median &&
      MAX (plane.across.radius, plane.down.radius) <= GST_CL_BLUR_SMALL_RADIUS;

  /* The general kernel takes the rows below the small one's last strip. */
  if (is_small)
    plane.top = plane.height - plane.height % GST_CL_BLUR_SMALL_ROWS;

  const GstClArg *args = GST_CL_ARGS (GST_CL_PLANE (in), GST_CL_PLANE (out),
      GST_CL_ARG (plane), GST_CL_ARG (weights));
  _gst_cl_job_launch (job, &gst_cl_source_blur, "blur",
      gst_cl_grid_if (!is_median,
          gst_cl_grid_for_windows (
              job, plane.length, plane.height - plane.top)),
      args, "-DN=%d", lanes);
  _gst_cl_job_launch (job, &gst_cl_source_blur, "median",
      gst_cl_grid_if (is_median, gst_cl_grid_over (job, in, lanes)), args,
      "-DN=%d", lanes);
  if (has_small)
    launch_small (job, table, in, out, plane, is_small);
}

void
gst_cl_blur_run (GstClJob *job, GstClTable *weights, const GstClImage *in,
    const GstClImage *out, const GstClBlurParams *params)
{
  cl_ushort table[2 * WEIGHTS] = { 0 };
  const GstClBlurAxis axes[2] = { make_axis (params, FALSE, table),
    make_axis (params, TRUE, table) };
  cl_mem bound = gst_cl_table_bind (job, weights, table, sizeof table);

  for (guint pass = 0; pass < count_passes (in->layout); pass++) {
    GstClBlurPlane plane = describe_pass (in, pass, axes);
    GstClImage from = as_grey (in, pass, &plane),
               to = as_grey (out, pass, &plane);

    run_pass (job, table, bound, &from, &to, plane, params->method);
  }
}
