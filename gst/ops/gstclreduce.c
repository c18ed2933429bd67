/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclreduce.h"

#include <string.h>

#include "kernels/gstclkernels.h"

GstClImage
gst_cl_reduce_run (
    GstClJob *job, GstClScratch *scratch, const GstClImage *in, gint factor)
{
  if (factor == 1)
    return *in;

  GstClImage out = gst_cl_image_reserve (job, scratch,
      in->layout == GST_CL_LAYOUT_GRAY8 ? in->layout : GST_CL_LAYOUT_PLANAR,
      (in->geometry.width + factor - 1) / factor,
      (in->geometry.height + factor - 1) / factor);

  if (in->layout < GST_CL_LAYOUT_RGB24)
    memcpy (
        out.geometry.matrix, in->geometry.matrix, sizeof out.geometry.matrix);

  gst_cl_launch_over (job, &out, gst_cl_float_lanes (job, 1),
      &gst_cl_source_reduce, "reduce",
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (&out),
          GST_CL_ARG (out.geometry.offset[1]), GST_CL_ARG (out.geometry.width),
          GST_CL_ARG (out.geometry.height)),
      "-DLAYOUT=%d -DFACTOR=%d", in->layout, factor);
  return out;
}
