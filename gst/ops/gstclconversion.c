/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclconversion.h"

#include "gstcllaunch.h"
#include "gstclresize.h"
#include "kernels/levels-shared.h"

/* A GPU's lanes. Four pixels of RGBA are its widest store. */
#define GPU_LANES 4
/* Enough to even out a CPU's cores, and few enough that each band's weights for
 * the columns cost little. */
#define BANDS_PER_CORE 6
/* The floats in a CPU's widest vector. */
#define WIDEST 16
/* In pixels. It moves a centre that lies on the edge between two pixels into
 * the second, whatever the rounding. No other centre is within twice this of an
 * edge. */
#define NEAREST_BIAS (0.25 / GST_CL_LONGEST_SIDE)

GstClView
gst_cl_view (gint width, gint height, const GstClCrop *crop,
    GstVideoOrientationMethod direction)
{
  static const GstClView turns[] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = { .across_x = 1, .down_y = 1 },
    [GST_VIDEO_ORIENTATION_90R] = { .across_y = -1, .down_x = 1 },
    [GST_VIDEO_ORIENTATION_180] = { .across_x = -1, .down_y = -1 },
    [GST_VIDEO_ORIENTATION_90L] = { .across_y = 1, .down_x = -1 },
    [GST_VIDEO_ORIENTATION_HORIZ] = { .across_x = -1, .down_y = 1 },
    [GST_VIDEO_ORIENTATION_VERT] = { .across_x = 1, .down_y = -1 },
    [GST_VIDEO_ORIENTATION_UL_LR] = { .across_y = 1, .down_x = 1 },
    [GST_VIDEO_ORIENTATION_UR_LL] = { .across_y = -1, .down_x = -1 },
  };
  GstClView view = turns[direction];

  width -= crop->left + crop->right;
  height -= crop->top + crop->bottom;
  view.width = view.across_x ? width : height;
  view.height = view.across_x ? height : width;
  view.left = crop->left + (view.across_x + view.down_x < 0 ? width - 1 : 0);
  view.top = crop->top + (view.across_y + view.down_y < 0 ? height - 1 : 0);
  return view;
}

gboolean
gst_cl_view_is_whole (const GstClView *view, gint width, gint height)
{
  return view->width == width && view->height == height &&
      view->across_x == 1 && view->down_y == 1;
}

GstClImageUse
gst_cl_convert_input_use (const GstVideoInfo *out_info)
{
  return GST_VIDEO_INFO_IS_GRAY (out_info) ? GST_CL_IMAGE_READ_LUMA :
                                             GST_CL_IMAGE_READ_COLOUR;
}

gboolean
gst_cl_yuv_is_alike (const GstVideoInfo *a, const GstVideoInfo *b)
{
  GstClYuvCoding one = gst_cl_yuv_coding (&a->colorimetry),
                 other = gst_cl_yuv_coding (&b->colorimetry);

  return one.kr == other.kr && one.y_offset == other.y_offset;
}

/* Makes @in's matrix give the output's components. FALSE if they need none.
 * Grey is a colour whose R, G and B are equal. */
static gboolean
choose_matrix (
    GstClImage *in, const GstVideoInfo *in_info, const GstVideoInfo *out_info)
{
  gboolean from_yuv = GST_VIDEO_INFO_IS_YUV (in_info);

  if (!GST_VIDEO_INFO_IS_YUV (out_info))
    return from_yuv && GST_VIDEO_INFO_IS_RGB (out_info);
  if (from_yuv && gst_cl_yuv_is_alike (in_info, out_info))
    return FALSE;

  const GstClYuvCoding k = gst_cl_yuv_coding (&out_info->colorimetry);
  const gdouble u = k.c_scale / (2 * (1 - k.kb)),
                v = k.c_scale / (2 * (1 - k.kr));
  const gdouble from_rgb[3][4] = {
    { k.kr * k.y_scale, k.kg * k.y_scale, k.kb * k.y_scale, k.y_offset },
    { -k.kr * u, -k.kg * u, (1 - k.kb) * u, 128 },
    { (1 - k.kr) * v, -k.kg * v, -k.kb * v, 128 },
  };
  const GstClGeometry stored = in->geometry;

  for (guint i = 0; i < 3 * 4; i++) {
    gdouble sum = i % 4 == 3 || !from_yuv ? from_rgb[i / 4][i % 4] : 0;

    for (guint c = 0; from_yuv && c < 3; c++)
      sum += from_rgb[i / 4][c] * stored.matrix[4 * c + i % 4];
    in->geometry.matrix[i] = sum;
  }
  return TRUE;
}

static void
follow_levels (GstClJob *job, GstClConversion *state, const GstClImage *in,
    const GstClConvertParams *params)
{
  const GstClLevels fixed = { .black = params->black_level,
    .white = params->white_level };
  gboolean afresh =
      _gst_cl_job_reserve (job, &state->levels, sizeof fixed, "A table") ||
      state->black_level != params->black_level ||
      state->white_level != params->white_level;

  state->black_level = params->black_level;
  state->white_level = params->white_level;
  _gst_cl_job_launch (job, &gst_cl_source_levels, "follow_levels",
      gst_cl_grid_if (afresh || fixed.black < 0 || fixed.white < 0,
          gst_cl_grid_of_groups (job, 1, GST_CL_LEVELS_GROUP)),
      GST_CL_ARGS (GST_CL_PLANE (in), GST_CL_ARG (in->geometry.width),
          GST_CL_ARG (in->geometry.height), GST_CL_ARG (fixed),
          GST_CL_FLOAT (afresh ? -1 : params->seconds),
          GST_CL_ARG (state->levels.mem)),
      "-DN=1");
}

/* All that convert.cl's kernels take. */
typedef struct {
  GstClImage in, out;
  GstClView view;
  cl_int interpolation;
  cl_mem levels, rooms;
  GstClSampling samplings[2];
  GstClBand band;
  /* For the options. */
  const GstVideoFormatInfo *format;
  gint channels;
  gboolean has_matrix;
} Pass;

static Pass
describe_pass (const GstClImage *in, const GstVideoInfo *in_info,
    const GstClImage *out, const GstVideoInfo *out_info, GstClView view)
{
  Pass pass = {
    .in = *in,
    .out = *out,
    .view = view,
    .format = in_info->finfo,
    .channels = GST_VIDEO_INFO_IS_GRAY (out_info) ? 1 : 3,
  };

  pass.channels +=
      GST_VIDEO_INFO_HAS_ALPHA (in_info) && GST_VIDEO_INFO_HAS_ALPHA (out_info);
  pass.has_matrix = choose_matrix (&pass.in, in_info, out_info);
  return pass;
}

static void
launch (GstClJob *job, const Pass *p, const gchar *name, GstClGrid grid,
    gboolean aligned)
{
  _gst_cl_job_launch (job, &gst_cl_source_convert, name, grid,
      GST_CL_ARGS (GST_CL_PICTURE (&p->in), GST_CL_PICTURE (&p->out),
          GST_CL_ARG (p->view), GST_CL_ARG (p->levels),
          GST_CL_ARG (p->interpolation), GST_CL_ARG (p->samplings[0]),
          GST_CL_ARG (p->samplings[1]), GST_CL_ARG (p->rooms),
          GST_CL_ARG (p->band)),
      "-DN=%d -DLAYOUT=%d -DOUT_LAYOUT=%d -DCHANNELS=%d -DMATRIX=%d "
      "-DALIGNED=%d "
      "-D%s=%u",
      gst_cl_float_lanes (job, GPU_LANES), p->in.layout, p->out.layout,
      p->channels, p->has_matrix, aligned,
      p->format->depth[0] == 10 ? "TEN_BITS" : "UNUSED", p->format->shift[0]);
}

static GstClGrid
grid_over_pairs (GstClJob *job, const GstClImage *out)
{
  return gst_cl_grid_for_vectors (
      job, out->geometry.width, (out->geometry.height + 1) / 2, GPU_LANES);
}

/* Whether this is a GPU, and every vector of @image is whole and aligned. */
static gboolean
is_aligned (GstClJob *job, const GstClImage *image)
{
  const GstClGeometry *g = &image->geometry;
  const GstClImage all_planes = {
    .layout = GST_CL_LAYOUT_GRAY8,
    .geometry = {
      .offset = { g->offset[0] | g->offset[1] | g->offset[2] },
      .stride = { g->stride[0] | g->stride[1] | g->stride[2] },
      .width = g->width,
    },
  };

  return image->layout != GST_CL_LAYOUT_PLANAR_HALF &&
      gst_cl_image_is_aligned (job, &all_planes);
}

/* Gives a CPU its bands, and returns their grid. */
static GstClGrid
make_bands (
    GstClJob *job, GstClConversion *state, Pass *p, const GstClExtent axes[2])
{
  const GstClGeometry *out = &p->out.geometry;
  gint wanted = BANDS_PER_CORE * _gst_cl_job_get_device (job)->compute_units;
  GstClBand *band = &p->band;

  band->rows = GST_ROUND_UP_2 ((out->height + wanted - 1) / wanted);
  band->taps = p->interpolation == GST_CL_INTERPOLATION_ANTIALIAS ?
      (gint) gst_cl_resize_taps (&axes[0]) :
      MIN (2, axes[0].length);
  /* A vector is loaded from up to a line's last column. */
  band->line_size = GST_ROUND_UP_N (axes[0].length, WIDEST) + WIDEST;
  band->column_weights = 2 * p->channels * band->line_size;
  band->row_weights = band->column_weights +
      GST_ROUND_UP_N (out->width, WIDEST) * (band->taps + 1);
  band->size = band->row_weights + GST_ROUND_UP_N (2 * axes[1].length, WIDEST);

  gint count = (out->height + band->rows - 1) / band->rows;
  guint64 size = (guint64) count * band->size * sizeof (cl_float);
  /* It only grows, since a crop may change with every frame. */
  if (size > state->rooms.size)
    _gst_cl_job_reserve (job, &state->rooms, size, "The room for resizing");
  p->rooms = state->rooms.mem;
  return gst_cl_grid_for_vectors (job, 1, count, 1);
}

/* For each of its two rows, a GPU's work-item loads the vectors under its
 * lanes. It gathers one lane by lane, and loads the last of a row byte by byte.
 */
static void
check_turns (GstClJob *job, const Pass *p, const GstClExtent axes[2])
{
  const guint taps = gst_cl_resize_taps (&axes[0]), bytes = 4 * GPU_LANES;
  const gboolean gathers = p->view.across_x != 1 || p->view.left % 2;
  guint rows = p->interpolation == GST_CL_INTERPOLATION_ANTIALIAS ?
      gst_cl_resize_taps (&axes[1]) :
      2;
  guint64 vectors =
      MIN (taps * (GPU_LANES + 1) / 2, (guint) axes[0].length) / GPU_LANES + 2;

  gst_cl_resize_check_fit (job, taps, rows,
      2 * (rows + 2) * (vectors * (gathers ? GPU_LANES + 2 : 1) + 2 * bytes));
}

/* Fills in what resize_view() needs, and returns its grid. */
static GstClGrid
plan_resizing (GstClJob *job, GstClConversion *state, Pass *p)
{
  const GstClExtent axes[2] = {
    { .length = p->view.width, .scaled = p->out.geometry.width },
    { .length = p->view.height, .scaled = p->out.geometry.height },
  };

  for (guint i = 0; i < 2; i++) {
    p->samplings[i] = gst_cl_resize_sampling (&axes[i], axes[i].scaled);
    if (p->interpolation == GST_CL_INTERPOLATION_NEAREST)
      p->samplings[i].origin +=
          (cl_long) ((0.5 + NEAREST_BIAS) * GST_CL_WHOLE_PIXEL);
  }
  if (gst_cl_device_is_cpu (_gst_cl_job_get_device (job)))
    return make_bands (job, state, p, axes);

  check_turns (job, p, axes);
  return grid_over_pairs (job, &p->out);
}

void
gst_cl_convert_run (GstClJob *job, GstClConversion *state, const GstClImage *in,
    const GstVideoInfo *in_info, const GstClImage *out,
    const GstVideoInfo *out_info, const GstClConvertParams *params)
{
  const GstClView *view = &params->view;
  Pass pass = describe_pass (in, in_info, out, out_info, *view);
  gboolean resizes =
      view->width != out_info->width || view->height != out_info->height;
  gboolean aligned = !resizes && view->height % 2 == 0 &&
      gst_cl_view_is_whole (view, in_info->width, in_info->height) &&
      is_aligned (job, in) && is_aligned (job, out);
  GstClGrid pairs = grid_over_pairs (job, out);

  if (in->layout == GST_CL_LAYOUT_GRAY16)
    follow_levels (job, state, in, params);
  pass.levels = state->levels.mem;
  pass.interpolation = params->interpolation;

  /* The kernels that another crop would need are compiled too. */
  GstClGrid resizing =
      resizes ? plan_resizing (job, state, &pass) : gst_cl_grid_empty (pairs);
  launch (job, &pass, "resize_view", resizing, FALSE);
  launch (job, &pass, "copy_view", gst_cl_grid_if (!resizes && !aligned, pairs),
      FALSE);
  if (aligned)
    launch (job, &pass, "copy_view", pairs, TRUE);
}

void
gst_cl_convert_copy (GstClJob *job, const GstClImage *in, const GstClImage *out,
    const GstVideoInfo *info)
{
  Pass pass = describe_pass (in, info, out, info,
      gst_cl_view (info->width, info->height, &(GstClCrop){ 0 },
          GST_VIDEO_ORIENTATION_IDENTITY));

  launch (job, &pass, "copy_view", grid_over_pairs (job, out), FALSE);
}

void
gst_cl_conversion_clear (GstClConversion *state)
{
  _gst_cl_scratch_clear (&state->rooms);
  _gst_cl_scratch_clear (&state->levels);
}
