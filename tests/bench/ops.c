/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "measure.h"

#include "gst/cl/gstclcontext-private.h"
#include "gst/cl/gstclmemory.h"
#include "gst/ops/gstclblurring.h"
#include "gst/ops/gstclconversion.h"
#include "gst/ops/gstcldifference.h"
#include "gst/ops/gstclgradient.h"
#include "gst/ops/gstclmog2.h"
#include "gst/ops/gstclrobust.h"
#include "gst/ops/gstcltensor.h"
#include "gst/ops/gstclthresholding.h"

/* Outputs take turns too, over far more than any cache. */
#define OUTPUT_BYTES (400 << 20)

typedef struct {
  const Footage *footage;
  GstClJob *job;
  GstVideoInfo out_info, phase_info;
  GPtrArray *inputs, *outputs, *phases;
  GstClMixture mixture;
  GstClRobust robust;
  GstClTensor tensor;
  GstClGradient gradient;
  GstClConversion conversion;
  GstClTable weights;
} Bench;

static GstClImage
bind (Bench *b, GPtrArray *buffers, guint index, const GstVideoInfo *info,
    GstClImageUse use)
{
  return gst_cl_image_bind (
      b->job, buffers->pdata[index % buffers->len], info, use);
}

static void
record (Bench *b, const gchar *name, guint frame)
{
  const GstVideoInfo *info = &b->footage->info;
  GstClImage in = bind (b, b->inputs, frame, info, GST_CL_IMAGE_READ_COLOUR);
  GstClImage out =
      bind (b, b->outputs, frame, &b->out_info, GST_CL_IMAGE_WRITE);

  if (g_str_equal (name, "mog2")) {
    gst_cl_mog2_run (b->job, &b->mixture, &in, &out, &gst_cl_gmm_defaults);
  } else if (g_str_equal (name, "robust")) {
    gst_cl_robust_run (b->job, &b->robust, &in, &out, &gst_cl_gmm_defaults);
  } else if (g_str_equal (name, "threshold")) {
    gst_cl_threshold_run (b->job, &in, &out,
        &(GstClThresholdParams){ .threshold = 128, .true_value = 255 });
  } else if (g_str_equal (name, "absdiff")) {
    GstClImage other = bind (
        b, b->inputs, frame + b->inputs->len / 2, info, GST_CL_IMAGE_READ_LUMA);

    gst_cl_absdiff_run (b->job, &in, info, &other, info, &out, FALSE);
  } else if (g_str_equal (name, "blur")) {
    gst_cl_blur_run (
        b->job, &b->weights, &in, &out, &(GstClBlurParams){ .radius = 2 });
  } else if (g_str_equal (name, "convert")) {
    gst_cl_convert_run (b->job, &b->conversion, &in, info, &out, &b->out_info,
        &(GstClConvertParams){
            .view = gst_cl_view (info->width, info->height, &(GstClCrop){ 0 },
                GST_VIDEO_ORIENTATION_IDENTITY),
        });
  } else if (g_str_equal (name, "gradient")) {
    GstClImage phase =
        bind (b, b->phases, frame, &b->phase_info, GST_CL_IMAGE_WRITE);

    gst_cl_gradient_run (
        b->job, &b->gradient, &in, &out, &phase, &(GstClGradientParams){ 0 });
  } else {
    guint side = g_str_equal (name, "tensor640") ? 640 : 0;

    gst_cl_tensor_run (b->job, &b->tensor, &in,
        &(GstClBytes){ out.planes[0], out.geometry.offset[0] },
        &(GstClTensorParams){
            .color = GST_CL_TENSOR_RGB,
            .width = side,
            .height = side,
            .std = { 255, 255, 255 },
        });
  }
}

static GPtrArray *
allocate (GstAllocator *allocator, gsize size, guint count)
{
  GPtrArray *buffers = g_ptr_array_new ();

  for (guint i = 0; i < count; i++)
    g_ptr_array_add (buffers, gst_buffer_new_allocate (allocator, size, NULL));
  return buffers;
}

/* Between frames of the footage, which stand in for any data. */
static void
measure_copy (const Footage *footage)
{
  GstClContext *context = footage->context;
  gsize size = MIN (g_mapped_file_get_length (footage->file), OUTPUT_BYTES);
  GstClJob *job = _gst_cl_job_new (context);
  GstClScratch from = { 0 }, to = { 0 };
  static const GstClSource source = {
    .name = "copy",
    .text = "kernel void copy (global const uint4 *a, global uint4 *b) {"
            "  size_t at = get_global_id (0) * RUN;"
            "  for (int i = 0; i < RUN; i++) b[at + i] = a[at + i]; }",
  };
  gint run = gst_cl_device_is_cpu (context->device) ? 256 : 1;
  GError *error = NULL;

  size &= ~(gsize) 4095;
  _gst_cl_job_store (job, &from, footage_frame (footage, 0), size);
  _gst_cl_job_reserve (job, &to, size, "A copy");
  for (guint pass = 0; pass < 12; pass++) {
    gint64 start = g_get_monotonic_time ();

    for (guint i = 0; i < 4; i++) {
      _gst_cl_job_launch (job, &source, "copy",
          (GstClGrid){ { size / 16 / run, 1 }, { 256 / run, 1 } },
          GST_CL_ARGS (GST_CL_ARG (from.mem), GST_CL_ARG (to.mem)), "-DRUN=%d",
          run);
    }
    _gst_cl_job_submit (job, &error);
    check (error);
    clFinish (context->compute);
    if (pass >= WARM_PASSES)
      report ("sample", (g_get_monotonic_time () - start) / 4.0);
  }
  report ("bytes", 2.0 * size);
}

static void
set_output (Bench *b, const gchar *name)
{
  gint width = b->footage->info.width, height = b->footage->info.height;

  gst_video_info_set_format (
      &b->phase_info, GST_VIDEO_FORMAT_GRAY8, width, height);
  /* Three planes of floats have the size of three RGBA pictures. */
  if (g_str_equal (name, "tensor640"))
    gst_video_info_set_format (
        &b->out_info, GST_VIDEO_FORMAT_RGBA, 640, 3 * 640);
  else if (g_str_equal (name, "tensor"))
    gst_video_info_set_format (
        &b->out_info, GST_VIDEO_FORMAT_RGBA, width, 3 * height);
  else if (g_str_equal (name, "gradient"))
    gst_video_info_set_format (
        &b->out_info, GST_VIDEO_FORMAT_GRAY16_LE, width, height);
  else if (g_str_equal (name, "convert"))
    gst_video_info_set_format (
        &b->out_info, GST_VIDEO_FORMAT_RGBA, width, height);
  else if (g_str_equal (name, "blur"))
    b->out_info = b->footage->info;
  else
    b->out_info = b->phase_info;
}

void
measure_op (const Footage *footage, const gchar *name)
{
  GstAllocator *allocator = gst_cl_allocator_new (footage->context, NULL);
  Bench b = { .footage = footage, .job = _gst_cl_job_new (footage->context) };
  guint batch = footage->frames / BATCHES, frame = 0;
  GError *error = NULL;

  if (g_str_equal (name, "copy")) {
    measure_copy (footage);
    return;
  }

  set_output (&b, name);
  guint outputs = CLAMP (OUTPUT_BYTES / b.out_info.size, 2, footage->frames);
  b.inputs = allocate (allocator, footage->info.size, footage->frames);
  b.outputs = allocate (allocator, b.out_info.size, outputs);
  b.phases = allocate (allocator, b.phase_info.size, outputs);
  for (guint i = 0; i < footage->frames; i++)
    gst_buffer_fill (
        b.inputs->pdata[i], 0, footage_frame (footage, i), footage->info.size);

  while (frame < PASSES * footage->frames) {
    for (guint i = 0; i < batch; i++)
      record (&b, name, frame++);

    gint64 start = g_get_monotonic_time ();
    _gst_cl_job_submit (b.job, &error);
    check (error);
    clFinish (footage->context->compute);
    if (frame > WARM_PASSES * footage->frames)
      report ("sample", (gdouble) (g_get_monotonic_time () - start) / batch);
  }

  report ("model",
      b.mixture.counts.size + b.mixture.weights.size +
          b.mixture.gaussians.size);
  footage_save_result (footage, b.outputs->pdata[(frame - 1) % b.outputs->len]);
}
