/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltensor.h"

#include <string.h>

#include "gstcllaunch.h"
#include "gstclresize.h"

/* The most work-items that share an antialiased pixel: llvmpipe's largest
 * group. */
#define MOST_PARTS 32
/* A bound on the turns of loops that each column costs beside its rows. */
#define TURNS_PER_COLUMN 6

typedef enum {
  RESIZE_LINEAR,
  RESIZE_ANTIALIAS,
  COPY_FRAME,
} Kernel;

static const gchar *const kernel_names[] = { "resize_linear",
  "resize_antialias", "copy_frame" };

static gboolean
is_unchanged (const GstClExtent *axis, gint size)
{
  return axis->length == size && axis->scaled == size;
}

/* Makes @in's components, or else its matrix, give the tensor's channels. TRUE
 * if that takes the matrix. */
static gboolean
choose_channels (GstClImage *in, GstClTensorColor color)
{
  static const cl_float from_grey[3][4] = { { 1, 0, 0, 0 }, { 0, 0, 0, 128 },
    { 0, 0, 0, 128 } };
  /* Full-range BT.601. */
  static const cl_float from_rgb[3][4] = {
    { 0.299, 0.587, 0.114, 0 },
    { -0.299 / 1.772, -0.587 / 1.772, 0.5, 128 },
    { 0.5, -0.587 / 1.402, -0.114 / 1.402, 128 },
  };
  const GstClGeometry stored = in->geometry;
  GstClGeometry *g = &in->geometry;
  gboolean grey = in->layout == GST_CL_LAYOUT_GRAY8;

  if (color == GST_CL_TENSOR_BGR && in->layout >= GST_CL_LAYOUT_RGB24) {
    g->position[0] = stored.position[2];
    g->position[2] = stored.position[0];
  } else if (color == GST_CL_TENSOR_BGR) {
    memcpy (g->matrix, stored.matrix + 8, sizeof from_rgb[0]);
    memcpy (g->matrix + 8, stored.matrix, sizeof from_rgb[0]);
  }

  if (!grey && in->layout < GST_CL_LAYOUT_RGB24)
    return color != GST_CL_TENSOR_YUV;
  memcpy (g->matrix, grey ? from_grey : from_rgb, sizeof from_rgb);
  return color == GST_CL_TENSOR_YUV;
}

/* How many of a GPU's work-items share the rows under each antialiased pixel.
 * It needs many, however small the tensor is. */
static guint
count_parts (GstClJob *job, const GstClPlacement *placements, guint count)
{
  guint columns = 1, rows = 1;

  for (guint i = 0; i < count; i++) {
    columns = MAX (columns, gst_cl_resize_taps (&placements[i].axes[0]));
    rows = MAX (rows, gst_cl_resize_taps (&placements[i].axes[1]));
  }

  /* Each gets two rows or more. */
  guint parts = 1;
  while (parts < MOST_PARTS && 4 * parts <= rows)
    parts *= 2;

  gst_cl_resize_check_fit (
      job, columns, rows, columns * (rows / parts + TURNS_PER_COLUMN));
  return parts;
}

/* For each channel. See TENSOR_ARG in tensor.cl. */
typedef struct {
  cl_float4 pad, mean, scale, divisor;
} Terms;

static Terms
make_terms (const GstClTensorParams *params)
{
  Terms terms = { 0 };

  for (guint c = 0; c < 3; c++) {
    gdouble divisor =
        gst_cl_encoding_divisor (&params->encoding, params->std[c]);

    terms.pad.s[c] =
        c > 0 && params->color == GST_CL_TENSOR_YUV ? 128 : params->pad_value;
    terms.mean.s[c] = params->mean[c];
    terms.scale.s[c] = 1 / divisor;
    terms.divisor.s[c] = divisor;
  }
  return terms;
}

void
gst_cl_tensor_run_batch (GstClJob *job, GstClTensor *state,
    const GstClImage *in, const GstClPlacement *placements, guint count,
    guint batch, const GstClBytes *out, const GstClTensorParams *params)
{
  gint width = params->width, height = params->height;
  gboolean same_size = batch == 1 && width == in->geometry.width &&
      height == in->geometry.height;
  gint lanes = gst_cl_float_lanes (job, same_size ? 4 : 1);
  GstClImage picture = *in;
  gboolean convert = choose_channels (&picture, params->color);
  Terms terms = make_terms (params);

  g_autofree GstClSampling *samplings = g_new0 (GstClSampling, 2 * batch);
  for (guint i = 0; i < 2 * count; i++)
    samplings[i] = gst_cl_resize_sampling (
        &placements[i / 2].axes[i % 2], i % 2 ? height : width);
  cl_mem table = batch == 1 ? NULL :
                              gst_cl_table_bind (job, &state->samplings,
                                  samplings, sizeof *samplings * 2 * batch);

  Kernel chosen = params->interpolation == GST_CL_INTERPOLATION_ANTIALIAS ?
      RESIZE_ANTIALIAS :
      RESIZE_LINEAR;
  if (same_size && is_unchanged (&placements->axes[0], width) &&
      is_unchanged (&placements->axes[1], height))
    chosen = COPY_FRAME;
  guint parts = chosen == RESIZE_ANTIALIAS ?
      gst_cl_lanes (job, 1, count_parts (job, placements, count)) :
      1;

  /* New caps also compile the kernels that other settings would need. */
  gboolean new_caps = !state->started || state->layout != in->layout ||
      state->same_size != same_size;
  for (Kernel k = RESIZE_LINEAR;
       k <= (same_size ? COPY_FRAME : RESIZE_ANTIALIAS); k++) {
    GstClGrid grid = k == RESIZE_ANTIALIAS ?
        (GstClGrid){
          .size = { (gsize) (width + lanes - 1) / lanes * height * parts,
              batch },
          .group = { gst_cl_lanes (job, 1, GST_CL_ANTIALIAS_GROUP), 1 },
        } :
        gst_cl_grid_for_vectors (job, width, height * batch, lanes);

    if (k != chosen && !new_caps)
      continue;
    _gst_cl_job_launch (job, &gst_cl_source_tensor, kernel_names[k],
        gst_cl_grid_if (k == chosen, grid),
        GST_CL_ARGS (GST_CL_PICTURE (&picture), GST_CL_ARG (out->mem),
            GST_CL_ARG ((cl_long){ out->offset }), GST_CL_ARG (width),
            GST_CL_ARG (height), GST_CL_ARG (convert), GST_CL_ARG (terms.pad),
            GST_CL_ARG (terms.mean), GST_CL_ARG (terms.scale),
            GST_CL_ARG (terms.divisor),
            GST_CL_FLOAT (params->encoding.zero_point), GST_CL_ARG (batch),
            GST_CL_ARG (count), GST_CL_ARG (samplings[0]),
            GST_CL_ARG (samplings[1]), GST_CL_ARG (table), GST_CL_ARG (parts)),
        "-DN=%d -DLAYOUT=%d -DINTERLEAVE=%d -DTYPE=%d", lanes, in->layout,
        params->layout == GST_CL_TENSOR_NHWC, params->encoding.type);
  }
  state->started = TRUE;
  state->layout = in->layout;
  state->same_size = same_size;
}

void
gst_cl_tensor_run (GstClJob *job, GstClTensor *state, const GstClImage *in,
    const GstClBytes *out, const GstClTensorParams *params)
{
  GstClTensorParams sized = *params;

  sized.width = params->width ? (gint) params->width : in->geometry.width;
  sized.height = params->height ? (gint) params->height : in->geometry.height;
  gst_cl_tensor_run_batch (job, state, in,
      &(GstClPlacement){
          .axes[0] = { .length = in->geometry.width, .scaled = sized.width },
          .axes[1] = { .length = in->geometry.height, .scaled = sized.height },
      },
      1, 1, out, &sized);
}

void
gst_cl_tensor_clear (GstClTensor *state)
{
  gst_cl_table_clear (&state->samplings);
  state->started = FALSE;
}
