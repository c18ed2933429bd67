/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/gstclkernels.h"

/* For ops: how images are handed to kernels, in a shape that suits the device.
 */

/* Kernel arguments, for PICTURE_ARG() and PLANE_ARG(). */
#define GST_CL_PICTURE(image) \
  GST_CL_ARG ((image)->planes[0]), GST_CL_ARG ((image)->planes[1]), \
      GST_CL_ARG ((image)->planes[2]), GST_CL_ARG ((image)->geometry)
#define GST_CL_PLANE(image) \
  GST_CL_ARG ((image)->planes[0]), GST_CL_ARG ((image)->geometry.offset[0]), \
      GST_CL_ARG ((image)->geometry.stride[0])

/* A width to suit the device. */
gint gst_cl_lanes (GstClJob *job, gint on_cpu, gint on_gpu);

/* N for a kernel that computes in floats: a CPU's own width, or @on_gpu. */
gint gst_cl_float_lanes (GstClJob *job, gint on_gpu);

/* A build option, with a space before it, that has NVIDIA's compiler keep to
 * @count registers for each work-item. It is empty for other drivers. Left
 * alone, that compiler takes so many for a batch's arguments that too few
 * work-items run at once to hide the waits for memory. */
#define GST_CL_MOST_REGISTERS(job, count) \
  (gst_cl_is_nvidias (job) ? " -cl-nv-maxrregcount=" G_STRINGIFY (count) : "")
gboolean gst_cl_is_nvidias (GstClJob *job);

/* Whether this is a GPU, and every row of @image is whole, aligned vectors. If
 * so for all its images, a kernel with N <= 16 can be built with ALIGNED. */
gboolean gst_cl_image_is_aligned (GstClJob *job, const GstClImage *image);

/* The grid for FOR_EACH_VECTOR() with N = @lanes. */
GstClGrid gst_cl_grid_for_vectors (
    GstClJob *job, gint width, gint height, gint lanes);

/* The same, for the size of @image. */
GstClGrid gst_cl_grid_over (GstClJob *job, const GstClImage *image, gint lanes);

/* gst_cl_grid_for_vectors() for rows of few vectors. A GPU's work-groups are
 * narrow and tall, so that few of their work-items lie beyond a row's end. */
GstClGrid gst_cl_grid_for_short_rows (
    GstClJob *job, gint width, gint height, gint lanes);

/* @grid, or unless it @runs one that only has its kernel compiled. */
static inline GstClGrid
gst_cl_grid_if (gboolean runs, GstClGrid grid)
{
  return runs ? grid : gst_cl_grid_empty (grid);
}

/* The grid for window.h, over @height rows of @length bytes. */
GstClGrid gst_cl_grid_for_windows (GstClJob *job, gint length, gint height);

/* @count work-groups: of one work-item on a CPU, and else of up to
 * @members. */
GstClGrid gst_cl_grid_of_groups (GstClJob *job, gint count, gint members);
