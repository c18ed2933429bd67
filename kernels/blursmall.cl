/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A blur of up to 5 by 5 for a GPU, near the speed of memory. Rows are whole,
 * aligned vectors. A work-item goes down a strip, and keeps five rows in
 * registers. Option: STEP. N is 8 or 16. */

#include "blur-shared.h"
#include "vector.h"

#define ROWS GST_CL_BLUR_SMALL_ROWS
/* The rows that are loaded ahead of the one that is blurred. */
#ifndef AHEAD
#define AHEAD 6
#endif

/* The bytes that a window reaches to either side, and the words that hold them.
 */
#define REACH (GST_CL_BLUR_SMALL_RADIUS * STEP)
#define SIDE_WORDS ((REACH + 3) / 4)
#define WORDS (N / 4)

typedef union {
#if N == 8
  uint2 vector;
#else
  uint4 vector;
#endif
  uint at[WORDS];
} Words;

/* The words that a work-item needs of one row. Both sides count outwards. */
typedef struct {
  Words middle;
  uint left[SIDE_WORDS], right[SIDE_WORDS];
} Row;

/* A word of four of the bytes of @low and @high, which count from 0 to 7. Each
 * hexadecimal digit of @choice picks one. NVIDIA's compiler does not find the
 * one instruction that this is. */
INLINE uint
pick_bytes (uint low, uint high, uint choice)
{
  uint result = 0;

#ifdef __NV_CL_C_VERSION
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

/* The second byte of a float from 32768 up counts whole levels. So a @byte of
 * @word becomes 32768.5 plus its level, and the second byte of a mean of those
 * is the rounded result. A GPU's own conversions are slow. */
INLINE float
to_biased (uint word, uint byte)
{
  return as_float (pick_bytes (word, as_uint (32768.5f), 0x7604 | byte << 4));
}

/* At an end of the row, each word of that side is the row's outermost. */
INLINE Row
load_row (global const uchar *at, bool is_first, bool is_last)
{
  global const uint *words = (global const uint *) at;
  Row row = { .middle.vector = ((global const Words *) at)->vector };

  UNROLL
  for (int i = 0; i < SIDE_WORDS; i++) {
    row.left[i] = words[is_first ? 0 : -1 - i];
    row.right[i] = words[is_last ? WORDS - 1 : WORDS + i];
  }
  return row;
}

/* The middle has a weight of 1, and its neighbours @weights. */
INLINE void
sum_along (
    const Row *row, bool is_first, bool is_last, float2 weights, float sums[N])
{
  float v[REACH + N + REACH];

  UNROLL
  for (int i = 0; i < N; i++)
    v[REACH + i] = to_biased (row->middle.at[i / 4], i % 4);
  UNROLL
  for (int i = 0; i < REACH; i++) {
    v[REACH - 1 - i] = to_biased (
        row->left[i / 4], is_first ? STEP - 1 - i % STEP : 3 - i % 4);
    v[REACH + N + i] =
        to_biased (row->right[i / 4], is_last ? 4 - STEP + i % STEP : i % 4);
  }
  UNROLL
  for (int i = REACH; i < REACH + N; i++)
    sums[i - REACH] = v[i] + weights.x * (v[i - STEP] + v[i + STEP]) +
        weights.y * (v[i - 2 * STEP] + v[i + 2 * STEP]);
}

/* From the middle outwards. They add up to 1. */
INLINE float3
load_weights (global const ushort *weights)
{
  float near = weights[1] / (float) GST_CL_BLUR_ONE,
        far = weights[2] / (float) GST_CL_BLUR_ONE;

  return (float3) (1 - 2 * (near + far), near, far);
}

/* The plane has at least ROWS rows. The last strip overlaps the one above it.
 */
kernel void
blur_small (global const uchar *restrict in, long in_offset, int in_stride,
    global uchar *restrict out, long out_offset, int out_stride,
    GstClBlurPlane p, global const ushort *weights)
{
  const int x = get_global_id (0) * N, strip = get_global_id (1) * ROWS;
  const int top = LESSER (strip, p.height - ROWS);

  if (x >= p.length || strip >= p.height)
    return;

  const bool is_first = x == 0, is_last = x + N == p.length;
  const float3 across = load_weights (weights + p.across.weights),
               down = across.x * load_weights (weights + p.down.weights);
  const float2 beside = across.yz / across.x;
  Row rows[ROWS + 4];
  float sums[5][N];

  UNROLL
  for (int j = -AHEAD; j < ROWS + 4; j++) {
    const int next = j + AHEAD, y = top + next - 2;
    uint means[N];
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
      sum_along (&rows[j], is_first, is_last, beside, sums[j % 5]);
    if (j < 4)
      continue;

    UNROLL
    for (int i = 0; i < N; i++)
      means[i] = as_uint (down.x * sums[(j - 2) % 5][i] +
          down.y * (sums[(j - 3) % 5][i] + sums[(j - 1) % 5][i]) +
          down.z * (sums[(j - 4) % 5][i] + sums[j % 5][i]));
    UNROLL
    for (int i = 0; i < N; i += 4)
      result.at[i / 4] = pick_bytes (pick_bytes (means[i], means[i + 1], 0x51),
          pick_bytes (means[i + 2], means[i + 3], 0x51), 0x5410);
    ((global Words *) (ROW (out, top + j - 4) + x))->vector = result.vector;
  }
}
