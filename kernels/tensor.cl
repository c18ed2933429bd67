/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pictures to a tensor. Options: LAYOUT, TYPE, INTERLEAVE. They follow from the
 * caps alone, so no setting needs another program while playing. */

#include "picture.h"
#include "tensorvalues.h"

typedef struct {
  global uchar *values;
  int width, height;
  float pad[3], mean[3], scale[3], divisor[3], zero_point;
} Tensor;

/* clang-format off */
/* Every kernel here takes the same arguments. */
#define TENSOR_ARG \
  global uchar *out, long offset, int width, int height, int convert, \
  float4 pad, float4 mean, float4 scale, float4 divisor, float zero_point
#define THREE(v) { v.x, v.y, v.z }
/* The part of the tensor that holds its picture number @index. */
#define TENSOR(index) \
  { out + offset + 3L * GST_CL_VALUE_SIZE (TYPE) * width * height * (index), \
    width, height, THREE (pad), THREE (mean), THREE (scale), \
    THREE (divisor), zero_point }
/* A tensor has @batch pictures, of which the first @used are in use. Each has
 * two samplings: across, and down. A lone picture's need no upload. */
#define BATCH_ARG \
  int batch, int used, GstClSampling lone_across, GstClSampling lone_down, \
  global const GstClSampling *samplings, uint parts
#define ACROSS(index) (batch == 1 ? lone_across : samplings[2 * (index)])
#define DOWN(index) (batch == 1 ? lone_down : samplings[2 * (index) + 1])
/* clang-format on */

/* Normalises and stores N pixels, or zero bytes unless the picture is @used. */
INLINE void
store_pixels (const Tensor *t, int x, int y, const floatn c[3], bool used)
{
  long pixel = (long) y * t->width + x;
  union {
    floatn vector[3];
    float at[3][N];
  } planar;
  float mixed[3 * N];

  UNROLL
  for (int i = 0; i < 3; i++) {
    planar.vector[i] = used ? normalise (c[i], t->mean[i], t->scale[i],
                                  t->divisor[i], t->zero_point) :
                              (floatn) (0);
  }

  UNROLL
  for (int i = 0; i < 3 * N; i++)
    mixed[i] = planar.at[i % 3][i / 3];

  UNROLL
  for (int i = 0; i < 3; i++) {
    if (INTERLEAVE)
      store_values (PICK (floatn, mixed, i * N, 1, 0), t->values,
          3 * pixel + i * N, 3 * (t->width - x) - i * N);
    else
      store_values (planar.vector[i], t->values,
          (long) i * t->width * t->height + pixel, t->width - x);
  }
}

INLINE void
load_components (const Picture *p, int x, int y, floatn c[3])
{
  ucharn samples[3];

  load_samples (p, x, y, samples);
  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = to_float (samples[i]);
}

/* What resize.h reads. */
#define CHANNELS 3
typedef struct {
  Picture picture;
  /* Whether the picture's matrix applies. */
  int convert;
} Source;
#define SOURCE \
  { \
    PICTURE (in, LAYOUT), convert \
  }

INLINE void
load_channels (const Source *s, int x, int y, floatn c[CHANNELS])
{
  load_components (&s->picture, x, y, c);
  if (s->convert)
    apply_matrix (&s->picture, c);
}

#include "resize.h"

/* A whole frame, at its own size. */
kernel void
copy_frame (PICTURE_ARG (in), TENSOR_ARG, BATCH_ARG)
{
  const Source in = SOURCE;
  const Tensor t = TENSOR (0);

  FOR_EACH_VECTOR (x, y, width, height) {
    floatn c[3];

    load_channels (&in, x, y, c);
    store_pixels (&t, x, y, c, true);
  }
}

/* Whether any of @count pixels from @at is not padding. */
INLINE bool
shows (const GstClSampling *s, int at, int count)
{
  return at + count > s->begin && at < s->end;
}

INLINE void
add_padding (const Tensor *t, const GstClSampling *across, int x,
    bool row_shows, floatn c[3])
{
  intn at = x + LANE;
  int end = row_shows ? across->end : 0;

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = at >= across->begin && at < end ? c[i] : (floatn) (t->pad[i]);
}

/* Two of the frame's rows, and a blend of them at N columns from @from. */
typedef struct {
  int top, bottom, from;
  float downward;
  floatn c[3];
} Strip;

#if N == 1
/* Gives @strip at the columns @left and @right. All twelve loads come before
 * the branch, so that a GPU has them in flight together. */
INLINE void
pick_columns (const Source *s, Strip *strip, int left, int right, float near[3],
    float far[3])
{
  float c[4][3];

  UNROLL
  for (int k = 0; k < 4; k++)
    load_components (&s->picture, k & 1 ? right : left,
        k & 2 ? strip->bottom : strip->top, c[k]);
  if (s->convert) {
    UNROLL
    for (int k = 0; k < 4; k++)
      apply_matrix (&s->picture, c[k]);
  }

  UNROLL
  for (int i = 0; i < 3; i++) {
    near[i] = c[0][i] + strip->downward * (c[2][i] - c[0][i]);
    far[i] = c[1][i] + strip->downward * (c[3][i] - c[1][i]);
  }
}
#else
INLINE void
move_strip (const Source *s, Strip *strip, int from)
{
  floatn below[3];

  strip->from = from;
  load_channels (s, from, strip->top, strip->c);
  load_channels (s, from, strip->bottom, below);
  UNROLL
  for (int i = 0; i < 3; i++)
    strip->c[i] += strip->downward * (below[i] - strip->c[i]);
}

/* Moves @strip along, and picks out the columns that each lane needs. On a CPU,
 * that is faster than gathering them. */
INLINE void
pick_columns (const Source *s, Strip *strip, intn left, intn right,
    floatn near[3], floatn far[3])
{
  union {
    intn vector;
    int at[N];
  } rights = { right };

  for (int from = left.s0 & -N; from <= rights.at[N - 1]; from += N) {
    if (from != strip->from)
      move_strip (s, strip, from);
    UNROLL
    for (int i = 0; i < 3; i++) {
      near[i] = left >= from ? permute (strip->c[i], left) : near[i];
      far[i] = right >= from ? permute (strip->c[i], right) : far[i];
    }
  }
}
#endif

/* Blends the four pixels around each position. The grid goes over the rows of
 * all the pictures. */
kernel void
resize_linear (PICTURE_ARG (in), TENSOR_ARG, BATCH_ARG)
{
  const uint row = get_global_id (1);
  const int index = row < height ? 0 : row / height, y = row - index * height;

  if (index >= batch)
    return;

  const Source in = SOURCE;
  const Tensor t = TENSOR (index);
  const GstClSampling across = ACROSS (index), down = DOWN (index);
  const intn low = across.low, high = across.high;
  Strip strip = { .from = -1 };
  int top = locate (&down, y, &strip.downward);

  strip.top = CLAMP (top, down.low, down.high);
  strip.bottom = CLAMP (top + 1, down.low, down.high);
  for (int x = CPU ? 0 : get_global_id (0) * N; x < width;
       x = CPU ? x + N : INT_MAX) {
    floatn c[3] = { 0, 0, 0 }, far[3] = { 0, 0, 0 }, rightward;
    intn left = locate_lanes (&across, x, &rightward);

    if (shows (&across, x, N) && shows (&down, y, 1))
      pick_columns (&in, &strip, CLAMP (left, low, high),
          CLAMP (left + 1, low, high), c, far);
    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] += rightward * (far[i] - c[i]);
    add_padding (&t, &across, x, shows (&down, y, 1), c);
    store_pixels (&t, x, y, c, index < used);
  }
}

/* Blends every pixel under a triangle. The grid goes over a picture's vectors,
 * and then over the batch. On a GPU, @parts work-items share each vector: a
 * power of two. */
kernel void
resize_antialias (PICTURE_ARG (in), TENSOR_ARG, BATCH_ARG)
{
#if CPU
  parts = 1;
#else
  local floatn shares[4][GST_CL_ANTIALIAS_GROUP];

  parts = LESSER (parts, (uint) get_local_size (0));
#endif

  const int index = get_global_id (1), place = get_local_id (0);
  const uint item = (uint) get_global_id (0) / parts,
             per_row = (width + N - 1) / N;
  const int x = item % per_row * N, y = item / per_row, part = place % parts;
  const Source in = SOURCE;
  const Tensor t = TENSOR (index);
  const GstClSampling across = ACROSS (index), down = DOWN (index);
  floatn sums[4] = { 0, 0, 0, 0 }, c[3];

  if (shows (&across, x, N) && shows (&down, y, 1))
    weigh (&in, GST_CL_INTERPOLATION_ANTIALIAS, &across, &down, x, y, part,
        parts, sums);

#if !CPU
  UNROLL
  for (int i = 0; i < 4; i++)
    shares[i][place] = sums[i];
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int other = 1; other < parts; other++) {
    UNROLL
    for (int i = 0; i < 4; i++)
      sums[i] += shares[i][place ^ other];
  }
#endif

  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = sums[i] / sums[3];
  add_padding (&t, &across, x, shows (&down, y, 1), c);
  if (part == 0 && y < height)
    store_pixels (&t, x, y, c, index < used);
}
