/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Blurs one plane of any format. Option: STEP, for blur_small() alone. */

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

#ifndef STEP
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
  DECLARE_CHUNK (
      chunk, in, p.length, p.height, p.step, p.across.radius, p.down.radius);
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
#else
/* The 32-bit words that hold the bytes which a window reaches to either side.
 */
#define SIDE_WORDS ((GST_CL_BLUR_SMALL_RADIUS * STEP + 3) / 4)
#define SIDE (4 * SIDE_WORDS)
#define WORDS (N / 4)
typedef union {
  ucharn bytes;
  uint at[WORDS];
} Words;

/* The bits of the float 32768, whose second byte counts whole levels. So bytes
 * become floats, and floats bytes, with none of a GPU's slow conversions. */
#define BIAS 0x47000000u

/* A word of four of the bytes of @low and @high, which count from 0 to 7. Each
 * hexadecimal digit of @choice picks one. */
INLINE uint
pick_bytes (uint low, uint high, uint choice)
{
  uint result = 0;

#if defined(__NV_CL_C_VERSION) && !defined(NOASM)
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(result)
      : "r"(low), "r"(high), "r"(choice));
#else
  UNROLL
  for (int i = 0; i < 4; i++) {
    const uint byte = choice >> 4 * i & 7;

    result |= ((byte < 4 ? low : high) >> 8 * (byte % 4) & 0xff) << 8 * i;
  }
#endif
  return result;
}

#define ROW_WORDS (SIDE_WORDS + WORDS + SIDE_WORDS)

/* N bytes from @at, and those to each side. Beyond the row, any will do. */
INLINE void
load_words (
    global const uchar *at, bool is_first, bool is_last, uint words[ROW_WORDS])
{
  global const uint *left = (global const uint *) (at - (is_first ? 0 : SIDE)),
                    *right =
                        (global const uint *) (at + N - (is_last ? SIDE : 0));
  const Words middle = { *(global const ucharn *) at };

  UNROLL
  for (int i = 0; i < ROW_WORDS; i++)
    words[i] = i < SIDE_WORDS ? left[i] :
        i < SIDE_WORDS + WORDS ? middle.at[i - SIDE_WORDS] :
                                 right[i - SIDE_WORDS - WORDS];
}

/* Blurs along a row, into BIAS plus the levels. */
INLINE void
blur_along (const uint words[ROW_WORDS], bool is_first, bool is_last,
    float3 weight, float result[N])
{
  float v[SIDE + N + SIDE];

  UNROLL
  for (int i = 0; i < SIDE + N + SIDE; i++)
    v[i] = as_float (pick_bytes (words[i / 4], BIAS, 0x7404 | i % 4 << 4));
  UNROLL
  for (int i = 0; i < GST_CL_BLUR_SMALL_RADIUS * STEP; i++) {
    v[SIDE - 1 - i] =
        is_first ? v[SIDE + STEP - 1 - i % STEP] : v[SIDE - 1 - i];
    v[SIDE + N + i] = is_last ? v[SIDE + N - STEP + i % STEP] : v[SIDE + N + i];
  }
  UNROLL
  for (int i = SIDE; i < SIDE + N; i++)
    result[i - SIDE] = weight.x * v[i] +
        weight.y * (v[i - STEP] + v[i + STEP]) +
        weight.z * (v[i - 2 * STEP] + v[i + 2 * STEP]);
}

INLINE float3
load_weights (global const ushort *weights)
{
  float near = weights[1] / (float) GST_CL_BLUR_ONE,
        far = weights[2] / (float) GST_CL_BLUR_ONE;

  return (float3) (1 - 2 * (near + far), near, far);
}

/* For a GPU, whose rows are whole, aligned vectors: a window of up to 5 by 5,
 * at the speed of memory. A work-item goes down a strip, and keeps five rows in
 * registers. */
kernel void
blur_small (global const uchar *restrict in, long in_offset, int in_stride,
    global uchar *restrict out, long out_offset, int out_stride,
    GstClBlurPlane p, global const ushort *weights)
{
  const int x = get_global_id (0) * N,
            top = get_global_id (1) * GST_CL_BLUR_SMALL_ROWS;

  if (x >= p.length || top >= p.height)
    return;

  const float3 across = load_weights (weights + p.across.weights),
               down = load_weights (weights + p.down.weights);
  const bool is_first = x == 0, is_last = x + N == p.length;
  uint words[GST_CL_BLUR_SMALL_ROWS + 4][ROW_WORDS];
  float rows[5][N];

  /* All loads come first, so that they are in flight together. */
  UNROLL
  for (int j = 0; j < GST_CL_BLUR_SMALL_ROWS + 4; j++)
    load_words (ROW (in, CLAMP (top + j - 2, 0, p.height - 1)) + x, is_first,
        is_last, words[j]);

  UNROLL
  for (int j = 0; j < GST_CL_BLUR_SMALL_ROWS + 4; j++) {
    uint sums[N];
    Words result;

    blur_along (words[j], is_first, is_last, across, rows[j % 5]);
    if (j < 4)
      continue;

    UNROLL
    for (int i = 0; i < N; i++)
      sums[i] = as_uint (down.x * rows[(j - 2) % 5][i] + 0.5f +
          down.y * (rows[(j - 3) % 5][i] + rows[(j - 1) % 5][i]) +
          down.z * (rows[(j - 4) % 5][i] + rows[j % 5][i]));
    UNROLL
    for (int i = 0; i < N; i += 4)
      result.at[i / 4] = pick_bytes (pick_bytes (sums[i], sums[i + 1], 0x51),
          pick_bytes (sums[i + 2], sums[i + 3], 0x51), 0x5410);
    if (top + j - 4 < p.height)
      *(global ucharn *) (ROW (out, top + j - 4) + x) = result.bytes;
  }
}
#endif
