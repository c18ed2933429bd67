/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A blur of up to 5 by 5 for a GPU, on rows of whole vectors. A work-item goes
 * down a strip, and keeps five rows in registers. Options: STEP, ALIGNED, and
 * HALVES for NVIDIA's 16-bit floats. N is 16. */

#include "blur-shared.h"
#include "vector.h"

#define ROWS GST_CL_BLUR_SMALL_ROWS
/* The rows that are loaded ahead of the one that is blurred. */
#define AHEAD 4

/* The bytes that a window reaches to either side, and the words that hold them.
 */
#define REACH (GST_CL_BLUR_SMALL_RADIUS * STEP)
#define SIDE_WORDS ((REACH + 3) / 4)
#define WORDS (N / 4)

typedef union {
  uint4 vector;
  uint at[WORDS];
} Words;

/* The words that a work-item needs of one row. Both sides count outwards. */
typedef struct {
  Words middle;
  uint left[SIDE_WORDS], right[SIDE_WORDS];
} Row;

/* A Pair is two neighbouring bytes' levels, less 128. */
#if HALVES
/* One instruction works on both. They are good to a 32nd of a level, and all of
 * a result's errors together stay under 0.35. NVIDIA's OpenCL C lacks the type.
 */
typedef uint Pair;

#define DEFINE_INSTRUCTION(name, instruction) \
  INLINE uint name (uint a, uint b, uint c) \
  { \
    uint result; \
\
    asm(instruction : "=r"(result) : "r"(a), "r"(b), "r"(c)); \
    return result; \
  }
DEFINE_INSTRUCTION (multiply_add, "fma.rn.f16x2 %0, %1, %2, %3;")
/* Each hexadecimal digit of the third picks one of the eight bytes of the
 * others.
 */
DEFINE_INSTRUCTION (pick_bytes, "prmt.b32 %0, %1, %2, %3;")

INLINE Pair
both (float value)
{
  ushort bits;

  vstore_half (value, 0, (half *) &bits);
  return bits * 0x10001u;
}

#define ONES 0x3c003c00u
#define ADD(a, b) multiply_add (a, ONES, b)
/* From 1024 up, the low byte counts whole levels. These are 1024 + 128, and its
 * negative. */
#define MIDDLES 0x64806480u
#define MINUS_MIDDLES 0xe480e480u

INLINE Pair
read_pair (uint word, uint first, uint second)
{
  return ADD (
      pick_bytes (word, MIDDLES, 0x5050 | first | second << 8), MINUS_MIDDLES);
}

INLINE Pair
between (Pair a, Pair b)
{
  return pick_bytes (a, b, 0x5432);
}

INLINE uint
round_pairs (Pair a, Pair b)
{
  return pick_bytes (ADD (a, MIDDLES), ADD (b, MIDDLES), 0x6420);
}
#else
typedef float2 Pair;

#define multiply_add(a, b, c) ((a) * (b) + (c))
#define both(value) (float2) (value)
#define ADD(a, b) ((a) + (b))

INLINE Pair
read_pair (uint word, uint first, uint second)
{
  return convert_float2 (
             (uint2) (word >> 8 * first, word >> 8 * second) & 0xff) -
      128;
}

INLINE Pair
between (Pair a, Pair b)
{
  return (Pair) (a.y, b.x);
}

INLINE uint
round_pairs (Pair a, Pair b)
{
  return as_uint (
      convert_uchar4 (as_uint4 ((float4) (a, b) + (128 + ROUNDER)) & 0xff));
}
#endif

/* From the middle outwards. */
typedef struct {
  Pair middle, near, far;
} Weights;

INLINE Weights
to_weights (ushort4 given)
{
  const float4 shares = convert_float4 (given) * (1.0f / GST_CL_BLUR_ONE);

  return (Weights){
    .middle = both (shares.x), .near = both (shares.y), .far = both (shares.z)
  };
}

INLINE Pair
blend (const Weights *w, Pair a, Pair b, Pair middle, Pair d, Pair e)
{
  return multiply_add (w->middle, middle,
      multiply_add (
          w->near, ADD (b, d), multiply_add (w->far, ADD (a, e), (Pair) (0))));
}

INLINE uint
load_word (global const uchar *at)
{
  return ALIGNED ? *(global const uint *) at : as_uint (vload4 (0, at));
}

/* At an end of the row, each word of that side is the row's outermost. */
INLINE Row
load_row (global const uchar *at, bool is_first, bool is_last)
{
  Row row = { .middle.vector = ALIGNED ? *(global const uint4 *) at :
                                         as_uint4 (load_uchar (at, N)) };

  UNROLL
  for (int i = 0; i < SIDE_WORDS; i++) {
    row.left[i] = load_word (at + 4 * (is_first ? 0 : -1 - i));
    row.right[i] = load_word (at + 4 * (is_last ? WORDS - 1 : WORDS + i));
  }
  return row;
}

INLINE void
blur_along (const Row *row, bool is_first, bool is_last, const Weights *weights,
    Pair result[N / 2])
{
  Pair v[REACH + N / 2];

  /* Which byte of its word holds the sample that is @i + 1 bytes outside. */
#define LEFT(i) (is_first ? STEP - 1 - (i) % STEP : 3 - (i) % 4)
#define RIGHT(i) (is_last ? 4 - STEP + (i) % STEP : (i) % 4)
  UNROLL
  for (int i = 0; i < N; i += 2)
    v[(REACH + i) / 2] = read_pair (row->middle.at[i / 4], i % 4, i % 4 + 1);
  UNROLL
  for (int i = 0; i < REACH; i += 2) {
    v[(REACH - 2 - i) / 2] =
        read_pair (row->left[i / 4], LEFT (i + 1), LEFT (i));
    v[(REACH + N + i) / 2] =
        read_pair (row->right[i / 4], RIGHT (i), RIGHT (i + 1));
  }

#define AT(i) ((i) % 2 ? between (v[(i) / 2], v[((i) + 1) / 2]) : v[(i) / 2])
  UNROLL
  for (int i = REACH; i < REACH + N; i += 2)
    result[(i - REACH) / 2] = blend (weights, AT (i - 2 * STEP), AT (i - STEP),
        AT (i), AT (i + STEP), AT (i + 2 * STEP));
}

/* It writes the whole strips, and leaves any rows below those. */
kernel void
blur_small (global const uchar *restrict in, long in_offset, int in_stride,
    global uchar *restrict out, long out_offset, int out_stride,
    GstClBlurPlane p, ushort4 across_weights, ushort4 down_weights)
{
  const int x = get_global_id (0) * N, top = get_global_id (1) * ROWS;

  if (x >= p.length || top + ROWS > p.height)
    return;

  const bool is_first = x == 0, is_last = x + N == p.length;
  const Weights across = to_weights (across_weights),
                down = to_weights (down_weights);
  Row rows[ROWS + 4];
  Pair sums[5][N / 2];

  UNROLL
  for (int j = -AHEAD; j < ROWS + 4; j++) {
    const int next = j + AHEAD, y = top + next - 2;
    Words result;

    if (next < ROWS + 4)
      rows[next] =
          load_row (ROW (in,
                        next < 2            ? GREATER (y, 0) :
                            next < ROWS + 2 ? y :
                                              LESSER (y, p.height - 1)) +
                  x,
              is_first, is_last);
    if (j >= 0)
      blur_along (&rows[j], is_first, is_last, &across, sums[j % 5]);
    if (j < 4)
      continue;

#define DOWN(i) \
  blend (&down, sums[(j - 4) % 5][i], sums[(j - 3) % 5][i], \
      sums[(j - 2) % 5][i], sums[(j - 1) % 5][i], sums[j % 5][i])
    UNROLL
    for (int i = 0; i < WORDS; i++)
      result.at[i] = round_pairs (DOWN (2 * i), DOWN (2 * i + 1));
    global uchar *to = ROW (out, top + j - 4) + x;
    if (ALIGNED)
      *(global uint4 *) to = result.vector;
    else
      store_uchar (as_uchar16 (result.vector), to, N);
  }
}
