/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldifference.h"

#include <math.h>

#include "gstcllaunch.h"

#define LANES 16
#define ONE 65536

typedef struct {
  GstClImage a, b;
  gboolean has_b, keep_a;
  /* Maps b's luma, in units of 1/ONE. */
  cl_int gain, bias;
} Operands;

static void
launch (
    GstClJob *job, const Operands *o, const GstClImage *out, gboolean is_signed)
{
  gboolean deep = o->a.layout == GST_CL_LAYOUT_GRAY16 ||
      o->b.layout == GST_CL_LAYOUT_GRAY16;
  gboolean aligned = gst_cl_image_is_aligned (job, &o->a) &&
      gst_cl_image_is_aligned (job, &o->b) &&
      gst_cl_image_is_aligned (job, out);

  _gst_cl_job_launch (job, &gst_cl_source_absdiff, "absdiff",
      gst_cl_grid_over (job, out, LANES),
      GST_CL_ARGS (GST_CL_PICTURE (&o->a), GST_CL_PICTURE (&o->b),
          GST_CL_PLANE (out), GST_CL_ARG (o->gain), GST_CL_ARG (o->bias),
          GST_CL_INT (o->has_b), GST_CL_INT (is_signed)),
      "-DN=%d -DLAYOUT_A=%d -DLAYOUT_B=%d -DREMAP_B=%d "
      "-DKEEP_A=%d -DOUT_16=%d -DALIGNED=%d -DDEEP=%d",
      LANES, o->a.layout, o->b.layout, o->gain != ONE, o->keep_a,
      out->layout == GST_CL_LAYOUT_GRAY16, aligned, deep);
}

/* Makes an RGB image's luma the Y that a YUV stream would store. */
static void
match_luma (
    GstClImage *image, const GstVideoInfo *info, const GstVideoInfo *other)
{
  if (!GST_VIDEO_INFO_IS_RGB (info) || !GST_VIDEO_INFO_IS_YUV (other))
    return;

  GstClYuvCoding k = gst_cl_yuv_coding (&other->colorimetry);
  image->geometry.luma[0] = lround (k.kr * k.y_scale * ONE);
  image->geometry.luma[1] = lround (k.kg * k.y_scale * ONE);
  image->geometry.luma[2] = lround (k.kb * k.y_scale * ONE);
  image->geometry.luma[3] = lround ((k.y_offset + 0.5) * ONE);
}

void
gst_cl_absdiff_run (GstClJob *job, const GstClImage *a,
    const GstVideoInfo *a_info, const GstClImage *b, const GstVideoInfo *b_info,
    const GstClImage *out, gboolean is_signed)
{
  Operands o = { .a = *a, .b = b ? *b : *a, .has_b = b != NULL, .gain = ONE };

  if (b) {
    match_luma (&o.a, a_info, b_info);
    match_luma (&o.b, b_info, a_info);
  }
  if (b && GST_VIDEO_INFO_IS_YUV (a_info) && GST_VIDEO_INFO_IS_YUV (b_info)) {
    GstClYuvCoding to = gst_cl_yuv_coding (&a_info->colorimetry),
                   from = gst_cl_yuv_coding (&b_info->colorimetry);
    gdouble gain = to.y_scale / from.y_scale;

    o.gain = lround (gain * ONE);
    o.bias = lround ((to.y_offset - gain * from.y_offset + 0.5) * ONE);
  }
  launch (job, &o, out, is_signed);
}

void
gst_cl_absdiff_run_previous (GstClJob *job, const GstClImage *a,
    GstClPrevious *previous, const GstClImage *out, gboolean is_signed)
{
  GstClLayout layout =
      a->layout == GST_CL_LAYOUT_GRAY16 ? a->layout : GST_CL_LAYOUT_GRAY8;
  gint width = a->geometry.width, height = a->geometry.height;
  Operands o = {
    .a = *a,
    .b = gst_cl_image_reserve (job, &previous->scratch, layout, width, height),
    .has_b = previous->width == width && previous->height == height &&
        previous->layout == layout,
    .keep_a = TRUE,
    .gain = ONE,
  };

  previous->layout = layout;
  previous->width = width;
  previous->height = height;
  launch (job, &o, out, is_signed);
}

void
gst_cl_previous_reset (GstClPrevious *previous)
{
  previous->width = previous->height = 0;
}

void
gst_cl_previous_clear (GstClPrevious *previous)
{
  _gst_cl_scratch_clear (&previous->scratch);
  gst_cl_previous_reset (previous);
}
