/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tensor to tensor. Options: SOURCE and TYPE (GstClTensorTypes), INTERLEAVE,
 * STEPS (vectors for each work-item). */

#include "vector.h"

#include "tensorvalues.h"

INLINE floatn
load_values (global const uchar *tensor, long index, int count)
{
  if (SOURCE == GST_CL_TENSOR_FLOAT32)
    return WIDE (as_float) (load_uint (tensor + 4 * index, count));
  if (SOURCE == GST_CL_TENSOR_UINT8)
    return to_float (load_uchar (tensor + index, count));

  ushortn halves = load_ushort (tensor + 2 * index, count);
  return WIDE (vload_half) (0, (const half *) &halves);
}

/* The mean, the scale and the divisor of N values from the @first. With
 * INTERLEAVE, @table has those of N pixels, a vector of each in turn. Without,
 * it has those of each channel, whose planes have @plane values. */
INLINE void
look_up (global const float *table, uint first, uint plane, uint channels,
    floatn terms[3])
{
  if (INTERLEAVE) {
    UNROLL
    for (int i = 0; i < 3; i++)
      terms[i] = ((global const floatn *) table)[first / N % channels * 3 + i];
  } else if (LIKELY (plane - first % plane >= N)) {
    UNROLL
    for (int i = 0; i < 3; i++)
      terms[i] = table[first / plane % channels * 3 + i];
  } else {
    UNROLL
    for (int i = 0; i < 3; i++) {
      float lanes[N];

      UNROLL
      for (int lane = 0; lane < N; lane++)
        lanes[lane] = table[(first + lane) / plane % channels * 3 + i];
      terms[i] = PICK (floatn, lanes, 0, 1, 0);
    }
  }
}

/* Vectors take no notice of rows or planes, so they are aligned at any size. */
kernel void
normalise_tensor (global const uchar *in, long in_offset, global uchar *out,
    long out_offset, long total, uint plane, uint channels,
    global const float *table, float zero_point)
{
  for (int step = 0; step < STEPS; step++) {
    long first = ((long) get_global_id (0) * STEPS + step) * N;
    int count = LESSER (total - first, N);
    floatn terms[3];

    if (count <= 0)
      return;

    floatn values = load_values (in + in_offset, first, count);
    READ_AHEAD (in + in_offset + first * GST_CL_VALUE_SIZE (SOURCE));
    look_up (table, first, plane, channels, terms);
    store_values (normalise (values, terms[0], terms[1], terms[2], zero_point),
        out + out_offset, first, count);
  }
}
