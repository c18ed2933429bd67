/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclnormalise.h"

#include "gstcllaunch.h"

/* The widest access that a GPU's thread makes at once, in bytes. */
#define GPU_ACCESS 16
/* In work-items. */
#define GPU_GROUP 256
/* Vectors for each of a CPU's work-items: enough to hide the cost of one. */
#define CPU_STEPS 512

gsize
gst_cl_tensor_info_size (const GstClTensorInfo *info)
{
  return (gsize) info->width * info->height * info->channels * info->batch *
      GST_CL_VALUE_SIZE (info->type);
}

gdouble
gst_cl_encoding_divisor (const GstClEncoding *encoding, gdouble std)
{
  return GST_CL_IS_QUANTISED (encoding->type) ? std * encoding->quant_scale :
                                                std;
}

void
gst_cl_normalise_run (GstClJob *job, GstClTable *state, const GstClBytes *in,
    const GstClTensorInfo *info, const GstClBytes *out,
    const GstClEncoding *encoding, const gdouble *mean, const gdouble *std,
    guint count)
{
  gint in_size = GST_CL_VALUE_SIZE (info->type),
       out_size = GST_CL_VALUE_SIZE (encoding->type);
  gsize lanes = gst_cl_float_lanes (job, GPU_ACCESS / MAX (in_size, out_size));
  gsize steps = gst_cl_lanes (job, CPU_STEPS, 1);
  gsize total = gst_cl_tensor_info_size (info) / in_size;
  gboolean interleave = info->layout == GST_CL_TENSOR_NHWC;

  /* See look_up() in normalise.cl. */
  gsize side_by_side = interleave ? lanes : 1, length = count * side_by_side;
  g_autofree cl_float *terms = g_new (cl_float, 3 * length);
  for (gsize i = 0; i < length; i++) {
    cl_float *term = terms + 3 * i - 2 * (i % side_by_side);
    gdouble divisor = gst_cl_encoding_divisor (encoding, std[i % count]);

    term[0] = mean[i % count];
    term[side_by_side] = 1 / divisor;
    term[2 * side_by_side] = divisor;
  }
  cl_mem table =
      gst_cl_table_bind (job, state, terms, 3 * length * sizeof *terms);

  _gst_cl_job_launch (job, &gst_cl_source_normalise, "normalise_tensor",
      (GstClGrid){ .size = { (total - 1) / (lanes * steps) + 1, 1 },
          .group = { gst_cl_lanes (job, 1, GPU_GROUP), 1 } },
      GST_CL_ARGS (GST_CL_ARG (in->mem), GST_CL_ARG ((cl_long){ in->offset }),
          GST_CL_ARG (out->mem), GST_CL_ARG ((cl_long){ out->offset }),
          GST_CL_ARG ((cl_long){ total }),
          GST_CL_ARG ((cl_uint){ info->width * info->height }),
          GST_CL_ARG (count), GST_CL_ARG (table),
          GST_CL_FLOAT (encoding->zero_point)),
      "-DN=%d -DSTEPS=%d -DSOURCE=%d -DTYPE=%d -DINTERLEAVE=%d", (gint) lanes,
      (gint) steps, info->type, encoding->type, interleave);
}
