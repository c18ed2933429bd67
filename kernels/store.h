/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes pixels in every picture format, two rows at a time. N is 4 or more. */

#include "picture.h"

/* N pixels of two rows, from an even column and an even row: their three stored
 * components, and then alpha, each from 0 to 255. Pixels that share a chroma
 * sample all have its value. */
typedef struct {
  intn c[2][4];
} Block;

/* Whether two pixels side by side share their chroma. */
#define HALVES_CHROMA(p) \
  ((p)->layout >= GST_CL_LAYOUT_PLANAR_HALF && \
      (p)->layout <= GST_CL_LAYOUT_PACKED_YUV)

/* Each lane gets the value of the other in its pair. Of a floatn or an intn. */
#if N == 4
#define SWAP_PAIRS(v) (v).s1032
#elif N == 8
#define SWAP_PAIRS(v) (v).s10325476
#else
#define SWAP_PAIRS(v) (v).s1032547698badcfe
#endif

#define OUTPUT_ROW(p, component, y) ((global uchar *) row_of (p, component, y))

/* Stores the even lanes, for a row that has @count pixels left. */
INLINE void
store_halved (intn value, global uchar *to, int count)
{
  union {
    ucharn vector;
    uchar at[N];
  } bytes = { to_uchar (value) };

  if (LIKELY (count >= N)) {
    UNROLL
    for (int i = 0; i < N / 2; i++)
      to[i] = bytes.at[2 * i];
  } else {
    NO_UNROLL
    for (int i = 0; 2 * i < count; i++)
      to[i] = bytes.at[2 * i];
  }
}

INLINE void
store_rgb24 (const Picture *p, global uchar *to, int count, const intn c[4])
{
  union {
    sortn vector[3];
    SORT at[3][N];
  } planar = { { to_sort (p->g.position[0] ? c[2] : c[0]), to_sort (c[1]),
      to_sort (p->g.position[0] ? c[0] : c[2]) } };
  SORT mixed[3 * N];

  UNROLL
  for (int i = 0; i < 3 * N; i++)
    mixed[i] = planar.at[i % 3][i / 3];
  UNROLL
  for (int i = 0; i < 3; i++)
    store_uchar (to_uchar (PICK (sortn, mixed, i * N, 1, 0)), to + i * N,
        3 * count - i * N);
}

INLINE void
store_row (const Picture *p, int x, int y, const intn c[4], bool with_chroma)
{
  const int count = p->g.width - x, even_count = (count + 1) & ~1;
  global uchar *row = OUTPUT_ROW (p, 0, y);

  if (p->layout < GST_CL_LAYOUT_PACKED_YUV)
    store_uchar (to_uchar (c[0]), row + x, count);

  if (p->layout == GST_CL_LAYOUT_PLANAR) {
    store_uchar (to_uchar (c[1]), OUTPUT_ROW (p, 1, y) + x, count);
    store_uchar (to_uchar (c[2]), OUTPUT_ROW (p, 2, y) + x, count);
  } else if (p->layout == GST_CL_LAYOUT_PLANAR_HALF && with_chroma) {
    store_halved (c[1], OUTPUT_ROW (p, 1, y) + x / 2, count);
    store_halved (c[2], OUTPUT_ROW (p, 2, y) + x / 2, count);
  } else if (p->layout == GST_CL_LAYOUT_SEMI_PLANAR && with_chroma) {
    store_uchar (to_uchar ((LANE & 1) == p->g.position[1] ? c[1] : c[2]),
        OUTPUT_ROW (p, 1, y) + x, even_count);
  } else if (p->layout == GST_CL_LAYOUT_PACKED_YUV) {
    intn luma = LANE < count ? c[0] : SWAP_PAIRS (c[0]),
         chroma = (LANE & 1) == 0 ? c[1] : c[2];

    store_ushort (to_ushort (luma << 8 * p->g.position[0] |
                      chroma << 8 * p->g.position[1]),
        row + 2 * x, even_count);
  } else if (p->layout == GST_CL_LAYOUT_RGB24) {
    store_rgb24 (p, row + 3 * x, count, c);
  } else if (p->layout == GST_CL_LAYOUT_RGB32) {
    uintn words = to_uint (c[3]) << (uint) (8 * ALPHA_POSITION (p));

    UNROLL
    for (int i = 0; i < 3; i++)
      words |= to_uint (c[i]) << (uint) (8 * p->g.position[i]);
    store_uint (words, row + 4 * x, count);
  }
}

/* Leaves out what lies beyond the picture. */
INLINE void
store_block (const Picture *p, int x, int y, const Block *block)
{
  store_row (p, x, y, block->c[0], true);
  if (ALIGNED || y + 1 < p->g.height)
    store_row (p, x, y + 1, block->c[1], p->g.chroma_rows_shift == 0);
}
