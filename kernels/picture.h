/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads luma or colour, in place, from every picture format. */

#include "picture-shared.h"
#include "vector.h"

/* With the option TEN_BITS, each sample of a grey, PLANAR_HALF or SEMI_PLANAR
 * layout is a word that has ten bits above that many unused ones. It is read as
 * eight. */
#ifdef TEN_BITS
#define NARROW(word) LESSER (((word) >> TEN_BITS) + 2 >> 2, 255)
#define FETCH_STORED(row, at) \
  NARROW ((row)[2 * (at)] | (row)[2 * (at) + 1] << 8)
#define LOAD_STORED(row, at, count) \
  to_uchar (NARROW (to_int (load_ushort ((row) + 2 * (at), count))))
#else
#define FETCH_STORED(row, at) (row)[at]
#define LOAD_STORED(row, at, count) load_uchar ((row) + (at), count)
#endif

typedef struct {
  /* A GstClLayout. Pass a build option, so that the other layouts fold away. */
  int layout;
  global const uchar *plane[3];
  GstClGeometry g;
} Picture;

/* clang-format off */
/* Passed with GST_CL_PICTURE(). */
#define PICTURE_ARG(name) \
  global const uchar *name##_0, global const uchar *name##_1, \
  global const uchar *name##_2, GstClGeometry name##_geometry
#define PICTURE(name, layout) \
  { layout, { name##_0, name##_1, name##_2 }, name##_geometry }
/* clang-format on */

/* An index that depended on the layout would keep the Picture in memory, and
 * then the layout would be no constant. */
INLINE global const uchar *
row_of (const Picture *p, int component, int y)
{
#define ROW_IN(i, y) (p->plane[i] + p->g.offset[i] + (long) (y) *p->g.stride[i])
  if (component == 0 || p->layout >= GST_CL_LAYOUT_PACKED_YUV)
    return ROW_IN (0, y);
  if (p->layout == GST_CL_LAYOUT_SEMI_PLANAR)
    return ROW_IN (1, y >> 1);
  y >>= p->g.chroma_rows_shift;
  return component == 1 ? ROW_IN (1, y) : ROW_IN (2, y);
}

/* Has a CPU fetch a pixel that it will soon need. That may lie below the frame.
 */
INLINE void
prefetch_pixel (const Picture *p, int x, int y)
{
  const int size = p->layout == GST_CL_LAYOUT_RGB32 ? 4 :
      p->layout == GST_CL_LAYOUT_RGB24              ? 3 :
      p->layout == GST_CL_LAYOUT_PACKED_YUV ||
          p->layout == GST_CL_LAYOUT_GRAY16 ?
                                         2 :
                                         1;

  PREFETCH (row_of (p, 0, y) + size * x);
  if (p->layout == GST_CL_LAYOUT_SEMI_PLANAR) {
    PREFETCH (row_of (p, 1, y) + x);
  } else if (p->layout == GST_CL_LAYOUT_PLANAR ||
      p->layout == GST_CL_LAYOUT_PLANAR_HALF) {
    x >>= p->layout == GST_CL_LAYOUT_PLANAR_HALF;
    PREFETCH (row_of (p, 1, y) + x);
    PREFETCH (row_of (p, 2, y) + x);
  }
}

/* One stored component of one pixel. Grey has only the first. */
INLINE uchar
fetch_sample (const Picture *p, int component, int x, int y)
{
  global const uchar *row = row_of (p, component, y);
  int position = p->g.position[component];

  switch (p->layout) {
    case GST_CL_LAYOUT_PLANAR_HALF:
      return FETCH_STORED (row, component ? x >> 1 : x);
    case GST_CL_LAYOUT_SEMI_PLANAR:
      return FETCH_STORED (row, component ? (x & ~1) + (position > 0) : x);
    case GST_CL_LAYOUT_PACKED_YUV:
      return row[2 * (component ? x & ~1 : x) + position];
    case GST_CL_LAYOUT_RGB24:
      return row[3 * x + position];
    case GST_CL_LAYOUT_RGB32:
      return row[4 * x + position];
    default:
      return FETCH_STORED (row, x);
  }
}

/* Which byte of an RGB32 pixel is its alpha, or is unused. */
#define ALPHA_POSITION(p) \
  (0 + 1 + 2 + 3 - (p)->g.position[0] - (p)->g.position[1] - (p)->g.position[2])

/* The lanes in which bytes are sorted. A CPU's compiler takes eight bytes for
 * one integer, and moves them singly. */
#if CPU && N == 8
#define SORT ushort
#define to_sort to_ushort
#else
#define SORT uchar
#define to_sort to_uchar
#endif
typedef PASTE (SORT, n) sortn;

/* The stored components of N pixels from @x, which is even. Lanes past
 * the row's end are undefined. */
INLINE void
load_samples (const Picture *p, int x, int y, ucharn c[3])
{
  int count = p->g.width - x, even_count = (count + 1) & ~1;
  global const uchar *row = row_of (p, 0, y);
  union {
    sortn vector[3];
    SORT at[3 * N];
  } bytes;

  if (p->layout == GST_CL_LAYOUT_GRAY8) {
    c[0] = c[1] = c[2] = LOAD_STORED (row, x, count);
  } else if (N == 1) {
    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] = fetch_sample (p, i, x, y);
  } else if (p->layout == GST_CL_LAYOUT_PLANAR) {
    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] = load_uchar (row_of (p, i, y) + x, count);
  } else if (p->layout == GST_CL_LAYOUT_PLANAR_HALF) {
    c[0] = LOAD_STORED (row, x, count);
    UNROLL
    for (int i = 1; i < 3; i++) {
      bytes.vector[0] =
          to_sort (LOAD_STORED (row_of (p, i, y), x / 2, even_count / 2));
      c[i] = to_uchar (PICK (sortn, bytes.at, 0, 1, 1));
    }
  } else if (p->layout == GST_CL_LAYOUT_SEMI_PLANAR) {
    c[0] = LOAD_STORED (row, x, count);
    bytes.vector[0] = to_sort (LOAD_STORED (row_of (p, 1, y), x, even_count));
    ucharn even = to_uchar (PICK (sortn, bytes.at, 0, 2, 1)),
           odd = to_uchar (PICK (sortn, bytes.at, 1, 2, 1));
    c[1] = p->g.position[1] ? odd : even;
    c[2] = p->g.position[1] ? even : odd;
  } else if (p->layout == GST_CL_LAYOUT_PACKED_YUV) {
    ushortn pairs = load_ushort (row + 2 * x, even_count);
    c[0] = to_uchar (pairs >> (ushort) (8 * p->g.position[0]));
    bytes.vector[0] = to_sort (pairs >> (ushort) (8 * p->g.position[1]));
    c[1] = to_uchar (PICK (sortn, bytes.at, 0, 2, 1));
    c[2] = to_uchar (PICK (sortn, bytes.at, 1, 2, 1));
  } else if (p->layout == GST_CL_LAYOUT_RGB24) {
    UNROLL
    for (int i = 0; i < 3; i++)
      bytes.vector[i] =
          to_sort (load_uchar (row + 3 * x + i * N, 3 * count - i * N));
    ucharn first = to_uchar (PICK (sortn, bytes.at, 0, 3, 0)),
           last = to_uchar (PICK (sortn, bytes.at, 2, 3, 0));
    c[0] = p->g.position[0] ? last : first;
    c[1] = to_uchar (PICK (sortn, bytes.at, 1, 3, 0));
    c[2] = p->g.position[0] ? first : last;
  } else {
    uintn words = load_uint (row + 4 * x, count);
    UNROLL
    for (int i = 0; i < 3; i++)
      c[i] = to_uchar (words >> (uint) (8 * p->g.position[i]));
  }
}

/* The fourth byte of N pixels of RGB32, and 255 for other layouts. */
INLINE ucharn
load_alpha (const Picture *p, int x, int y)
{
  if (p->layout != GST_CL_LAYOUT_RGB32)
    return 255;
  return to_uchar (load_uint (row_of (p, 0, y) + 4 * x, p->g.width - x) >>
      (uint) (8 * ALPHA_POSITION (p)));
}

#define WEIGH_LUMA(p, red, green, blue) \
  (((red) * (p)->g.luma[0] + (green) * (p)->g.luma[1] + \
       (blue) * (p)->g.luma[2] + (p)->g.luma[3]) >> \
      16)

/* The luma of N pixels from @x. Not for GRAY16. */
INLINE ucharn
load_luma (const Picture *p, int x, int y)
{
  global const uchar *row = row_of (p, 0, y);
  ucharn c[3];

  if (p->layout < GST_CL_LAYOUT_PACKED_YUV)
    return LOAD_STORED (row, x, p->g.width - x);
  if (p->layout == GST_CL_LAYOUT_PACKED_YUV)
    return to_uchar (load_ushort (row + 2 * x, p->g.width - x) >>
        (ushort) (8 * p->g.position[0]));

  load_samples (p, x, y, c);
  return to_uchar (WEIGH_LUMA (p, to_int (c[0]), to_int (c[1]), to_int (c[2])));
}

INLINE int
fetch_luma (const Picture *p, int x, int y)
{
  if (p->layout < GST_CL_LAYOUT_RGB24)
    return fetch_sample (p, 0, x, y);
  return WEIGH_LUMA (p, fetch_sample (p, 0, x, y), fetch_sample (p, 1, x, y),
      fetch_sample (p, 2, x, y));
}

/* As load_luma(), for GRAY16 too. */
INLINE ushortn
load_level (const Picture *p, int x, int y)
{
  if (p->layout == GST_CL_LAYOUT_GRAY16)
    return load_ushort (row_of (p, 0, y) + 2 * x, p->g.width - x);
  return to_ushort (load_luma (p, x, y));
}

/* Takes stored components through the geometry's matrix. */
INLINE void
apply_matrix (const Picture *p, floatn c[3])
{
  floatn c0 = c[0], c1 = c[1], c2 = c[2];

  UNROLL
  for (int i = 0; i < 3; i++) {
    floatn value = c0 * p->g.matrix[4 * i] +
        (c1 * p->g.matrix[4 * i + 1] +
            (c2 * p->g.matrix[4 * i + 2] + p->g.matrix[4 * i + 3]));

    /* A comparison and a selection are one instruction on a CPU, and two on a
     * GPU. */
#if CPU
    value = GREATER (value, (floatn) (0.0f));
    c[i] = LESSER (value, (floatn) (255.0f));
#else
    c[i] = clamp (value, 0.0f, 255.0f);
#endif
  }
}

/* R, G and B of N pixels from @x, which is a multiple of N. */
INLINE void
load_colour (const Picture *p, int x, int y, floatn colour[3])
{
  ucharn c[3];

  load_samples (p, x, y, c);
  UNROLL
  for (int i = 0; i < 3; i++)
    colour[i] = to_float (c[i]);
  if (p->layout >= GST_CL_LAYOUT_PLANAR &&
      p->layout <= GST_CL_LAYOUT_PACKED_YUV)
    apply_matrix (p, colour);
}
