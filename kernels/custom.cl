/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a user's pixel() on each pixel. gstclcustom.c puts struct Frame and
 * gst_cl_read_uniforms() ahead of this text, and the user's code after it.
 * Options: IN_LAYOUT, REFERENCE_LAYOUT, OUT_LAYOUT. N is 1. */

#include "picture.h"

/* A CPU's compiler makes vectors of a loop over this many pixels. */
#define RUN 32

/* What a Frame points to. */
struct gst_cl_reader {
  Picture picture, reference;
  int has_alpha, reference_has_alpha;
  /* The column that is being worked out. Those up to @safe from it are known to
   * be in the frame. A compiler sees that such reads need no clamping, so they
   * stay side by side in memory. */
  int x, safe;
};

INLINE int
clamp_column (const Frame *in, int x)
{
  const int distance = x - in->gst_cl_reader->x, safe = in->gst_cl_reader->safe;

  return distance >= -safe && distance <= safe ?
      x :
      CLAMP (x, 0, in->gst_cl_reader->picture.g.width - 1);
}

INLINE float
read_luma (const Frame *in, const Picture *p, int x, int y)
{
  return fetch_luma (p, clamp_column (in, x), CLAMP (y, 0, p->g.height - 1));
}

INLINE float4
read_rgba (const Frame *in, const Picture *p, int has_alpha, int x, int y)
{
  float c[3], alpha = 255;

  x = clamp_column (in, x);
  y = CLAMP (y, 0, p->g.height - 1);
  if (p->layout == GST_CL_LAYOUT_RGB32) {
    uint word = load_uint (row_of (p, 0, y) + 4 * x, 1);

    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] = (int) (word >> 8 * p->g.position[i] & 0xff);
    alpha = has_alpha ? (int) (word >> 8 * ALPHA_POSITION (p) & 0xff) : 255;
  } else {
    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] = fetch_sample (p, p->layout == GST_CL_LAYOUT_GRAY8 ? 0 : i, x, y);
    if (p->layout != GST_CL_LAYOUT_GRAY8 && p->layout != GST_CL_LAYOUT_RGB24)
      apply_matrix (p, c);
  }
  return (float4) (c[0], c[1], c[2], alpha);
}

/* clang-format off */
/* What the user calls. gstclcustom.c renames the functions whose names start a
 * line, so these must not. */
INLINE float luma (const Frame *in, int x, int y)
{
  return read_luma (in, &in->gst_cl_reader->picture, x, y);
}

INLINE float reference_luma (const Frame *in, int x, int y)
{
  return read_luma (in, &in->gst_cl_reader->reference, x, y);
}

INLINE float4 rgba (const Frame *in, int x, int y)
{
  const struct gst_cl_reader *reader = in->gst_cl_reader;

  return read_rgba (in, &reader->picture, reader->has_alpha, x, y);
}

INLINE float4 reference_rgba (const Frame *in, int x, int y)
{
  const struct gst_cl_reader *reader = in->gst_cl_reader;

  return read_rgba (in, &reader->reference, reader->reference_has_alpha, x, y);
}

/* What the user writes. */
INLINE float4 pixel (const Frame *in, int x, int y);
/* clang-format on */

/* Rounded and saturated. NaN gives 0. */
INLINE uint
to_byte (float value)
{
  value = value > 0.0f ? value : 0.0f;
  return as_uint (LESSER (value, 255.0f) + ROUNDER) & 0xff;
}

INLINE void
work_out (const Frame *frame, struct gst_cl_reader *reader, const Picture *out,
    int from, int count, int y, int safe)
{
  global uchar *row = (global uchar *) row_of (out, 0, y);

#if CPU_HINTS
#pragma clang loop vectorize_width(16)
#endif
  for (int x = from; x < from + count; x++) {
    reader->x = x;
    reader->safe = safe;

    const float4 result = pixel (frame, x, y);
    if (OUT_LAYOUT == GST_CL_LAYOUT_GRAY8)
      row[x] = to_byte (result.x);
    else
      store_uint (to_byte (result.x) << 8 * out->g.position[0] |
              to_byte (result.y) << 8 |
              to_byte (result.z) << 8 * out->g.position[2] |
              to_byte (result.w) << 24,
          row + 4 * x, 1);
  }
}

kernel void
gst_cl_custom (PICTURE_ARG (in), PICTURE_ARG (reference), PICTURE_ARG (out),
    int has_alpha, int reference_has_alpha, float time,
    global const int *uniforms)
{
  const Picture out = PICTURE (out, OUT_LAYOUT);
  const int width = in_geometry.width, y = get_global_id (1);
  struct gst_cl_reader reader = {
    .picture = PICTURE (in, IN_LAYOUT),
    .reference = PICTURE (reference, REFERENCE_LAYOUT),
    .has_alpha = has_alpha,
    .reference_has_alpha = reference_has_alpha,
  };
  Frame frame = {
    .gst_cl_reader = &reader,
    .width = width,
    .height = in_geometry.height,
    .time = time,
  };

  gst_cl_read_uniforms (&frame, uniforms);
#if CPU
  /* The row's two ends, and then what lies between them. */
  const int inner = GREATER (width - 2 * RUN, 0) / RUN * RUN;

  for (int x = 0; x < width; x += RUN)
    prefetch_pixel (&reader.picture, x, y + 2);
  NO_UNROLL
  for (int end = 0; end < 2; end++)
    work_out (&frame, &reader, &out, end ? RUN + inner : 0,
        end ? width - RUN - inner : LESSER (width, RUN), y, 0);
  work_out (&frame, &reader, &out, RUN, inner, y, RUN);
#else
  if (get_global_id (0) < width && y < frame.height)
    work_out (&frame, &reader, &out, get_global_id (0), 1, y, 0);
#endif
}
