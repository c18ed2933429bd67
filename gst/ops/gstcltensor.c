/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltensor.h"

#include <string.h>

#include "gstcllaunch.h"

/* Scales by @scale's size over its source, and centres. */
static GstClPlacement
place (GstClPlacement axis, const GstClPlacement *scale)
{
  axis.scaled = MAX (
      gst_util_uint64_scale_int_round (axis.source, scale->size, scale->source),
      1);
  /* Rounds down, also below 0. */
  axis.offset = (axis.size - axis.scaled - (axis.scaled > axis.size)) / 2;
  return axis;
}

/* Fills @count indices, then as many weights: blend that much of pixel index +
 * 1 into pixel index. A negative index is padding. Positions are worked out in
 * integers, as floats lose a part in ten thousand at 4K. */
static void
fill_taps (gpointer taps, gint count, const GstClPlacement *axis)
{
  cl_int *indices = taps;
  cl_float *weights = (cl_float *) taps + count;
  gint64 unit = 2 * (gint64) axis->scaled;

  for (gint i = 0; i < count; i++) {
    gint64 at = i - axis->offset,
           position = (2 * at + 1) * axis->source - axis->scaled;

    position = CLAMP (position, 0, (axis->source - 1) * unit);
    indices[i] = at < 0 || at >= axis->scaled ? -1 : position / unit;
    weights[i] = (gdouble) (position % unit) / unit;
  }
}

static void
update_placement (GstClJob *job, GstClTensor *state, const GstClGeometry *in,
    const GstClTensorParams *params)
{
  GstClPlacement x = { in->width,
    params->width ? (gint) params->width : in->width };
  GstClPlacement y = { in->height,
    params->height ? (gint) params->height : in->height };
  gboolean x_is_tighter = x.size * y.source < y.size * x.source;
  const GstClPlacement *common =
      x_is_tighter == (params->fit == GST_CL_FIT_LETTERBOX) ? &x : &y;
  GstClPlacement across =
      place (x, params->fit == GST_CL_FIT_STRETCH ? &x : common);
  GstClPlacement down =
      place (y, params->fit == GST_CL_FIT_STRETCH ? &y : common);

  if (state->taps.mem && memcmp (&across, &state->across, sizeof across) == 0 &&
      memcmp (&down, &state->down, sizeof down) == 0)
    return;

  gint columns = GST_ROUND_UP_16 (across.size);
  gsize size = 2 * (columns + down.size) * sizeof (cl_int);
  g_autofree cl_int *taps = g_malloc (size);
  fill_taps (taps, columns, &across);
  fill_taps (taps + 2 * columns, down.size, &down);
  _gst_cl_job_store (job, &state->taps, taps, size);
  state->across = across;
  state->down = down;
}

/* Sets the matrix from stored components to the tensor's. FALSE if they are the
 * same. */
static gboolean
choose_matrix (GstClImage *in, GstClTensorColor color)
{
  static const cl_float from_grey[3][4] = { { 1, 0, 0, 0 }, { 0, 0, 0, 128 },
    { 0, 0, 0, 128 } };
  /* Full-range BT.601. */
  static const cl_float from_rgb[3][4] = {
    { 0.299, 0.587, 0.114, 0 },
    { -0.299 / 1.772, -0.587 / 1.772, 0.5, 128 },
    { 0.5, -0.587 / 1.402, -0.114 / 1.402, 128 },
  };
  gboolean grey = in->layout == GST_CL_LAYOUT_GRAY8;

  if (!grey && in->layout < GST_CL_LAYOUT_RGB24)
    return color != GST_CL_TENSOR_YUV;
  memcpy (in->geometry.matrix, grey ? from_grey : from_rgb, sizeof from_rgb);
  return color == GST_CL_TENSOR_YUV;
}

void
gst_cl_tensor_run (GstClJob *job, GstClTensor *state, const GstClImage *in,
    const GstClBytes *out, const GstClTensorParams *params)
{
  gboolean reverse = params->color == GST_CL_TENSOR_BGR;
  cl_float4 pad = { 0 }, mean = { 0 }, scale = { 0 };
  GstClImage picture = *in;
  gboolean convert = choose_matrix (&picture, params->color), resize = FALSE;

  update_placement (job, state, &in->geometry, params);
  for (guint i = 0; i < 2; i++) {
    const GstClPlacement *axis = i ? &state->down : &state->across;

    resize |= axis->size != axis->source || axis->scaled != axis->source;
  }

  for (guint c = 0; c < 3; c++) {
    pad.s[c] =
        c > 0 && params->color == GST_CL_TENSOR_YUV ? 128 : params->pad_value;
    mean.s[c] = params->mean[reverse ? 2 - c : c];
    scale.s[c] = 1 / params->std[reverse ? 2 - c : c];
  }

  /* Vectors resize from whole words, which the narrowest rows do not have. */
  gint lanes = resize && in->geometry.width < 8 ?
      1 :
      gst_cl_float_lanes (job, resize ? 1 : 4);

  _gst_cl_job_launch (job, &gst_cl_source_tensor, "tensor",
      gst_cl_grid_for_vectors (
          job, state->across.size, state->down.size, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (&picture), GST_CL_ARG (out->mem),
          GST_CL_ARG ((cl_long){ out->offset }),
          GST_CL_ARG (state->across.size), GST_CL_ARG (state->down.size),
          GST_CL_ARG (state->taps.mem), GST_CL_ARG (pad), GST_CL_ARG (mean),
          GST_CL_ARG (scale)),
      "-DN=%d -DLAYOUT=%d -DCONVERT=%d -DRESIZE=%d -DREVERSE=%d "
      "-DINTERLEAVE=%d -DHALF=%d",
      lanes, in->layout, convert, resize, reverse,
      params->layout == GST_CL_TENSOR_NHWC,
      params->type == GST_CL_TENSOR_FLOAT16);
}

void
gst_cl_tensor_clear (GstClTensor *state)
{
  _gst_cl_scratch_clear (&state->taps);
}
