/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clyuvnorm's kernels for tensors, regions and antialiasing. */

#include "measure.h"

#include "gst/cl/gstclcontext-private.h"
#include "gst/cl/gstclmemory.h"
#include "gst/ops/gstcltensor.h"

/* As in networks.py. */
#define SIDE 224
#define REGIONS 16
#define CHANNELS 3

typedef struct {
  const Footage *footage;
  const gchar *name;
  GstClJob *job;
  /* One for each frame of a batch, which has more in flight than an element. */
  GstClTensor *tensors;
  GstClTable terms;
} Bench;

static const GstClTensorParams imagenet = {
  .color = GST_CL_TENSOR_RGB,
  .width = SIDE,
  .height = SIDE,
  .mean = { 123.675, 116.28, 103.53 },
  .std = { 58.395, 57.12, 57.375 },
};

static gboolean
is_tensor (const gchar *name)
{
  return g_str_equal (name, "nchw") || g_str_equal (name, "nhwc");
}

/* The frames are float16 tensors, held as grey pictures of their bytes. */
static void
record_tensor (Bench *b, const GstClImage *in, const GstClBytes *out)
{
  GstClTensorInfo info = { GST_CL_TENSOR_FLOAT16,
    g_str_equal (b->name, "nhwc") ? GST_CL_TENSOR_NHWC : GST_CL_TENSOR_NCHW,
    in->geometry.width / 2, in->geometry.height / CHANNELS, CHANNELS, 1 };

  gst_cl_normalise_run (b->job, &b->terms,
      &(GstClBytes){ in->planes[0], in->geometry.offset[0] }, &info, out,
      &(GstClEncoding){ .type = GST_CL_TENSOR_FLOAT16 }, imagenet.mean,
      imagenet.std, CHANNELS);
}

/* As boxes() in networks.py. */
static void
record_regions (
    Bench *b, const GstClImage *in, const GstClBytes *out, gint frame)
{
  GstClTensorParams params = imagenet;
  GstClPlacement placements[REGIONS];

  for (gint i = 0; i < REGIONS; i++)
    placements[i] = (GstClPlacement){
      .axes[0] = { .start = i % 4 * 460 + 2 * frame,
          .length = 64 + 16 * i,
          .scaled = SIDE },
      .axes[1] = { .start = i / 4 * 200,
          .length = 96 + 24 * i,
          .scaled = SIDE },
    };
  /* blobFromImages() has one factor for all channels. */
  params.std[0] = params.std[1] = params.std[2] = 255;
  gst_cl_tensor_run_batch (b->job,
      &b->tensors[frame % (b->footage->frames / BATCHES)], in, placements,
      REGIONS, REGIONS, out, &params);
}

static void
record (Bench *b, GstBuffer *input, GstBuffer *output, guint frame)
{
  GstClImage in = gst_cl_image_bind (
      b->job, input, &b->footage->info, GST_CL_IMAGE_READ_COLOUR);
  GstClTensorParams params = imagenet;
  GstClBytes out = { 0 };

  out.mem = _gst_cl_job_bind (
      b->job, output, &out.offset, gst_buffer_get_size (output), GST_MAP_WRITE);
  params.interpolation = GST_CL_INTERPOLATION_ANTIALIAS;
  if (is_tensor (b->name))
    record_tensor (b, &in, &out);
  else if (g_str_equal (b->name, "regions"))
    record_regions (b, &in, &out, frame);
  else
    gst_cl_tensor_run (b->job, b->tensors, &in, &out, &params);
}

void
measure_network (const Footage *footage, const gchar *name)
{
  GstAllocator *allocator = gst_cl_allocator_new (footage->context, NULL);
  Bench b = {
    .footage = footage,
    .name = name,
    .job = _gst_cl_job_new (footage->context),
  };
  guint frames = footage->frames, batch = frames / BATCHES;
  g_autofree GstBuffer **inputs = g_new0 (GstBuffer *, frames);
  g_autofree GstBuffer **outputs = g_new0 (GstBuffer *, frames);
  gboolean regions = g_str_equal (name, "regions");
  gsize size = is_tensor (name) ?
      footage->info.size :
      sizeof (gfloat) * CHANNELS * SIDE * SIDE * (regions ? REGIONS : 1);
  g_autofree GstClTensor *tensors = g_new0 (GstClTensor, batch);
  GError *error = NULL;

  b.tensors = tensors;
  for (guint i = 0; i < frames; i++) {
    inputs[i] = gst_buffer_new_allocate (allocator, footage->info.size, NULL);
    outputs[i] = gst_buffer_new_allocate (allocator, size, NULL);
    gst_buffer_fill (
        inputs[i], 0, footage_frame (footage, i), footage->info.size);
  }

  for (guint first = 0; first < PASSES * frames; first += batch) {
    gint64 start = g_get_monotonic_time ();

    for (guint i = first % frames; i < first % frames + batch; i++) {
      record (&b, inputs[i], outputs[i], i);
      /* Moving regions bring an upload with each frame, which must count. */
      if (regions || (i + 1) % batch == 0)
        _gst_cl_job_submit (b.job, &error);
      check (error);
    }
    clFinish (footage->context->compute);
    if (first >= WARM_PASSES * frames)
      report ("sample", (gdouble) (g_get_monotonic_time () - start) / batch);
    _gst_cl_job_finish (b.job, &error);
    check (error);
  }
  footage_save_result (footage, outputs[frames - 1]);
}
