/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Blurs one plane of any format. */

#define LONG_N 64
#define LINE_TYPE ushort
#define LARGEST_RADIUS GST_CL_BLUR_LARGEST_RADIUS

#include "blur-shared.h"
#include "window.h"

/* Sums have this many bits below the point, so that two fit into a ushort. */
#define FRACTION_BITS 7

/* Clang does not find the one instruction that this is on x86. */
#if CPU_HINTS && defined(__AVX512BW__)
#define REGISTER_LANES 32
#define MULTIPLY_HIGH __builtin_ia32_pmulhuw512
#elif CPU_HINTS && defined(__AVX2__)
#define REGISTER_LANES 16
#define MULTIPLY_HIGH __builtin_ia32_pmulhuw256
#endif

INLINE ushortn
scale (ushortn value, ushort weight)
{
#ifdef MULTIPLY_HIGH
  typedef short Register __attribute__ ((ext_vector_type (REGISTER_LANES)));
  union {
    ushortn whole;
    Register part[N / REGISTER_LANES];
  } lanes = { value };

  UNROLL
  for (int i = 0; i < N / REGISTER_LANES; i++)
    lanes.part[i] = MULTIPLY_HIGH (lanes.part[i], (Register) ((short) weight));
  return lanes.whole;
#else
  return to_ushort (to_uint (value) * (uint) weight >> 16);
#endif
}

#define EIGHT_PARITIES 0, 1, 0, 1, 0, 1, 0, 1
constant uchar parities[] = { EIGHT_PARITIES, EIGHT_PARITIES, EIGHT_PARITIES,
  EIGHT_PARITIES, EIGHT_PARITIES, EIGHT_PARITIES, EIGHT_PARITIES,
  EIGHT_PARITIES };

/* Keeps the output's bytes of the parity @kept, unless that is negative. */
INLINE void
store_result (ucharn value, global uchar *to, int left, int kept)
{
  if (kept >= 0)
    value = PICK (ucharn, parities, 0, 1, 0) == (uchar) kept ?
        load_uchar (to, left) :
        value;
  store_uchar (value, to, left);
}

/* Each product is rounded down, by half a unit on average. Sums start with that
 * loss, so the result is within a quarter of a level before it is rounded. */
#define LOSS(radius) (ushort) (((radius) + 1) / 2)

INLINE ushortn
blur_column (
    const Chunk *c, global const ushort *weights, int radius, int x, int left)
{
#define LOAD(below) to_ushort (load_row (c, below, x, left))
  ushortn sum =
      LOSS (radius) + scale (LOAD (0) << (ushort) FRACTION_BITS, weights[0]);

  read_below (c, radius, x);
  NO_UNROLL
  for (int i = 1; i <= radius; i++)
    sum += scale ((LOAD (-i) + LOAD (i)) << (ushort) FRACTION_BITS, weights[i]);
  return sum;
}

INLINE ucharn
blur_line (const Chunk *c, global const ushort *weights, int radius, int x)
{
  ushortn sum = (ushort) (LOSS (radius) + (1 << FRACTION_BITS) / 2) +
      scale (LINE_VECTOR (c, x), weights[0]);

  NO_UNROLL
  for (int i = 1; i <= radius; i++)
    sum += scale (
        LINE_VECTOR (c, x - i * c->step) + LINE_VECTOR (c, x + i * c->step),
        weights[i]);
  return to_uchar (sum >> (ushort) FRACTION_BITS);
}

kernel void
blur (PLANE_ARG (in), PLANE_ARG (out), GstClBlurPlane p,
    global const ushort *weights)
{
  DECLARE_CHUNK (chunk, in, p.top, p.length, p.height, p.step, p.across.radius,
      p.down.radius);
  global const ushort *across = weights + p.across.weights,
                      *down = weights + p.down.weights;
  global uchar *row = ROW (out, chunk.y);

  VISIT_COLUMNS (&chunk,
      LINE_VECTOR (&chunk, x) =
          blur_column (&chunk, down, p.down.radius, x, left));
  finish_line (&chunk);
  VISIT_OUTPUT (&chunk,
      store_result (blur_line (&chunk, across, p.across.radius, x), row + x,
          left, p.kept));
}

/* N bytes of @row from @x, which may lie outside it. */
INLINE ucharn
load_replicated (global const uchar *row, int x, const GstClBlurPlane *p)
{
  Bytes_uchar part;

  if (LIKELY (x >= 0 && x + N <= p->length))
    return load_uchar (row + x, N);
  NO_UNROLL
  for (int i = 0; i < N; i++) {
    int at = x + i;

    while (at < 0)
      at += p->step;
    if (at >= p->length)
      at = p->length - p->step + at % p->step;
    part.bytes[i] = row[at];
  }
  return part.value;
}

#define SMALL_SIDE (2 * GST_CL_BLUR_SMALL_RADIUS + 1)

INLINE void
put_in_order (ucharn *low, ucharn *high)
{
  ucharn a = *low, b = *high;

  *low = LESSER (a, b);
  *high = GREATER (a, b);
}

/* Of any @count / 2 + 2 values, the least and the greatest cannot be the
 * median. So those two go, the next value comes in, and so on until one is
 * left. */
INLINE ucharn
select_median (const ucharn *window, int count)
{
  const int last = count / 2 + 1;
  ucharn v[SMALL_SIDE * SMALL_SIDE / 2 + 2];

  UNROLL
  for (int i = 0; i < last; i++)
    v[i] = window[i];
  UNROLL
  for (int first = 0; first < last - 1; first++) {
    v[last] = window[last + first];
    UNROLL
    for (int i = 0; i < last; i++) {
      if (i >= first)
        put_in_order (&v[i], &v[last]);
    }
    UNROLL
    for (int i = 1; i < last; i++) {
      if (i > first)
        put_in_order (&v[first], &v[i]);
    }
  }
  return v[last - 1];
}

kernel void
median (PLANE_ARG (in), PLANE_ARG (out), GstClBlurPlane p,
    global const ushort *weights)
{
  FOR_EACH_VECTOR (x, y, p.length, p.height) {
    ucharn window[SMALL_SIDE * SMALL_SIDE];
    int count = 0;

    for (int j = -p.down.radius; j <= p.down.radius; j++) {
      global const uchar *row = ROW (in, CLAMP (y + j, 0, p.height - 1));

      for (int i = -p.across.radius; i <= p.across.radius; i++)
        window[count++] = load_replicated (row, x + i * p.step, &p);
    }
    /* Chroma that is halved only across has a window of 3 by 5. */
    store_result (count == 3 * 3 ? select_median (window, 3 * 3) :
            count == 3 * 5       ? select_median (window, 3 * 5) :
                                   select_median (window, 5 * 5),
        ROW (out, y) + x, p.length - x, p.kept);
  }
}
