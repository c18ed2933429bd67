/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Converts, crops, turns and resizes. Options: LAYOUT, TEN_BITS, OUT_LAYOUT,
 * MATRIX (whether the picture's applies) and CHANNELS: 1 for luma, 3 for
 * colour, or 4 with alpha. With ALIGNED, the view is the whole frame, and has
 * an even number of rows. */

#include "convert-shared.h"
#include "levels-shared.h"
#include "store.h"

/* How far ahead a CPU fetches: beyond the rows that it is summing. */
#define ROWS_AHEAD 8

#define IS_DEEP (LAYOUT == GST_CL_LAYOUT_GRAY16)

/* What resize.h reads. */
typedef struct {
  Picture picture;
  GstClView view;
  /* For GRAY16. */
  GstClLevels levels;
} Source;

/* clang-format off */
/* Every kernel here takes the same arguments. */
#define CONVERT_ARG \
  GstClView view, global const GstClLevels *levels, \
  int interpolation, GstClSampling across, GstClSampling down, \
  global float *rooms, GstClBand band
/* A Source is never copied, since its layout would then be no constant. */
#define SOURCE \
  { .picture = PICTURE (in, LAYOUT), .view = view, \
    .levels = { .black = IS_DEEP ? levels->black : 0, \
                .white = IS_DEEP ? levels->white : 0 } }
/* clang-format on */

/* The stored components and alpha of a view that is read along the frame's
 * rows.
 */
INLINE void
load_in_order (const Source *s, int x, int y, intn c[4])
{
  const Picture *p = &s->picture;
  ucharn samples[3];

  x += ALIGNED ? 0 : s->view.left;
  y = ALIGNED ? y : s->view.top + y * s->view.down_y;
  if (IS_DEEP) {
    c[0] = c[1] = c[2] = to_int (load_level (p, x, y));
    return;
  }
  load_samples (p, x, y, samples);
  UNROLL
  for (int i = 0; i < 3; i++)
    c[i] = to_int (samples[i]);
  if (CHANNELS == 4)
    c[3] = to_int (load_alpha (p, x, y));
}

/* The same for any view, pixel by pixel. */
INLINE void
gather (const Source *s, int x, int y, intn c[4])
{
  const Picture *p = &s->picture;
  const GstClView *v = &s->view;
  const bool is_grey = LAYOUT <= GST_CL_LAYOUT_GRAY16;
  union {
    intn vector[4];
    int at[4][N];
  } lanes;

  NO_UNROLL
  for (int lane = 0; lane < N; lane++) {
    const int column = LESSER (x + lane, v->width - 1);
    const int from_x = v->left + column * v->across_x + y * v->down_x,
              from_y = v->top + column * v->across_y + y * v->down_y;
    global const uchar *row = row_of (p, 0, from_y);

    UNROLL
    for (int i = 0; i < (is_grey ? 1 : 3); i++)
      lanes.at[i][lane] = IS_DEEP ? row[2 * from_x] | row[2 * from_x + 1] << 8 :
                                    fetch_sample (p, i, from_x, from_y);
    if (CHANNELS == 4)
      lanes.at[3][lane] = row[4 * from_x + ALPHA_POSITION (p)];
  }
  UNROLL
  for (int i = 0; i < (CHANNELS == 4 ? 4 : 3); i++)
    c[i] = lanes.vector[is_grey ? 0 : i];
}

/* Whether load_in_order() can read the view. */
#define IS_IN_ORDER(s) \
  (ALIGNED || \
      ((s)->view.across_x == 1 && \
          !(HALVES_CHROMA (&(s)->picture) && (s)->view.left & 1)))

/* N pixels of the view, in the output's components. */
INLINE void
load_channels (const Source *s, int x, int y, floatn result[CHANNELS])
{
  intn stored[4] = { 0 };
  floatn c[4];

  if (LIKELY (IS_IN_ORDER (s)))
    load_in_order (s, x, y, stored);
  else
    gather (s, x, y, stored);

  if (CHANNELS == 1 && LAYOUT >= GST_CL_LAYOUT_RGB24)
    stored[0] = WEIGH_LUMA (&s->picture, stored[0], stored[1], stored[2]);
  UNROLL
  for (int i = 0; i < 4; i++)
    c[i] = to_float (stored[i]);
  if (IS_DEEP) {
    floatn level =
        (c[0] - s->levels.black) * (255 / (s->levels.white - s->levels.black));

    c[0] = c[1] = c[2] = CLAMP (level, 0.0f, 255.0f);
  }
  if (MATRIX)
    apply_matrix (&s->picture, c);
  UNROLL
  for (int i = 0; i < CHANNELS; i++)
    result[i] = c[i];
}

INLINE void
prefetch_channels (const Source *s, int x, int y)
{
  prefetch_pixel (&s->picture, s->view.left + x,
      s->view.top + (y + ROWS_AHEAD) * s->view.down_y);
}

/* Whether @count pixels from @x lie in order, and far enough from the frame's
 * edge that every load is of a whole vector. */
INLINE bool
has_run (const Source *s, int x, int count)
{
  return IS_IN_ORDER (s) && x + count <= s->view.width &&
      s->view.left + x + count + (LAYOUT == GST_CL_LAYOUT_PLANAR_HALF) * N <=
      s->picture.g.width;
}

/* Makes @run, which is otherwise like the source, such that a compiler sees all
 * that. */
INLINE void
cut_run (Source *run, int x, int count)
{
  run->view.across_x = 1;
  run->view.left &= ~HALVES_CHROMA (&run->picture);
  run->picture.g.width = run->view.left + x + count + N;
}

#include "resize.h"

/* Rounds and stores two rows. Chroma is the mean of the pixels that share it.
 */
INLINE void
store_pixels (const Picture *out, int x, int y, floatn c[2][CHANNELS])
{
  Block block;

  UNROLL
  for (int r = 0; r < 2; r++) {
    block.c[r][3] = 255;
    UNROLL
    for (int i = 0; i < CHANNELS; i++) {
      floatn value = c[r][i];

      if (i > 0 && HALVES_CHROMA (out)) {
        value = out->g.chroma_rows_shift ? 0.5f * (c[0][i] + c[1][i]) : value;
        value = x + (LANE | 1) < out->g.width ?
            0.5f * (value + SWAP_PAIRS (value)) :
            (LANE & 1) == 0 ? value :
                              SWAP_PAIRS (value);
      }
      block.c[r][i] = WIDE (as_int) (value + ROUNDER) & 0xff;
    }
  }
  store_block (out, x, y, &block);
}

/* The view at its own size. The grid goes over pairs of rows. */
kernel void
copy_view (PICTURE_ARG (in), PICTURE_ARG (out), CONVERT_ARG)
{
  const Source in = SOURCE;
  const Picture out = PICTURE (out, OUT_LAYOUT);

  FOR_EACH_VECTOR (x, pair, view.width, (view.height + 1) / 2) {
    floatn c[2][CHANNELS];

    prefetch_channels (&in, x, 2 * pair);
    prefetch_channels (&in, x, 2 * pair + 1);
    load_channels (&in, x, 2 * pair, c[0]);
    load_channels (&in, x,
        ALIGNED ? 2 * pair | 1 : LESSER (2 * pair + 1, view.height - 1), c[1]);
    store_pixels (&out, x, 2 * pair, c);
  }
}

#if CPU
#include "resizeband.h"
#endif

/* A CPU's grid goes over bands, and a GPU's over pairs of rows. */
kernel void
resize_view (PICTURE_ARG (in), PICTURE_ARG (out), CONVERT_ARG)
{
  const Source in = SOURCE;
  const Picture out = PICTURE (out, OUT_LAYOUT);
  floatn c[2][CHANNELS];

#if CPU
  const int top = get_global_id (1) * band.rows;
  global float *room = rooms + get_global_id (1) * band.size;
  Source run = SOURCE;

  weigh_columns (room, &band, interpolation, &across);
  for (int y = top; y < LESSER (top + band.rows, out.g.height); y += 2) {
    sum_rows (room, &band, &in, &run, interpolation, &across, &down, y);
    for (int x = 0; x < out.g.width; x += N) {
      sum_columns (room, &band, x, c);
      store_pixels (&out, x, y, c);
    }
  }
#else
  FOR_EACH_VECTOR (x, pair, out.g.width, (out.g.height + 1) / 2) {
    UNROLL
    for (int r = 0; r < 2; r++) {
      floatn sums[CHANNELS + 1] = { 0 };

      weigh (&in, interpolation, &across, &down, x,
          LESSER (2 * pair + r, out.g.height - 1), 0, 1, sums);
      UNROLL
      for (int i = 0; i < CHANNELS; i++)
        c[r][i] = sums[i] / sums[CHANNELS];
    }
    store_pixels (&out, x, 2 * pair, c);
  }
#endif
}
