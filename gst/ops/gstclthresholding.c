/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclthresholding.h"

#include "gstcllaunch.h"

#define LANES 16

void
gst_cl_threshold_run (GstClJob *job, const GstClImage *in,
    const GstClImage *out, const GstClThresholdParams *params)
{
  gboolean binary = params->type == GST_CL_THRESHOLD_BINARY;
  guint top = in->layout == GST_CL_LAYOUT_GRAY16 ? G_MAXUINT16 : G_MAXUINT8;
  guint low = params->threshold + binary,
        high = binary ? top : MIN (params->upper, top);

  _gst_cl_job_launch (job, &gst_cl_source_threshold, "threshold",
      gst_cl_grid_over (job, in, LANES),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out), GST_CL_INT (low),
          GST_CL_INT (high - low),
          GST_CL_INT (low <= high ? params->true_value : params->false_value),
          GST_CL_INT (params->false_value)),
      "-DN=%d -DLAYOUT=%d -DDEEP=%d -DALIGNED=%d", LANES, in->layout,
      top > G_MAXUINT8,
      gst_cl_image_is_aligned (job, in) && gst_cl_image_is_aligned (job, out));
}
