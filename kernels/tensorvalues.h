/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Normalises values, and stores them as the option TYPE, a GstClTensorType.
 * Include it after vector.h. */

#include "tensor-shared.h"

/* (@value - @mean) / @divisor, where @scale is 1 / @divisor. For a quantised
 * TYPE, the result is a whole number in its range. */
INLINE floatn
normalise (
    floatn value, floatn mean, floatn scale, floatn divisor, float zero_point)
{
  floatn centred = value - mean, result = centred * scale;

  if (!GST_CL_IS_QUANTISED (TYPE))
    return result;

  /* The product can miss a tie by its last bit, as can OpenCL's division. */
  const floatn lowest = TYPE == GST_CL_TENSOR_INT8 ? -128 : 0;
  floatn tie = rint (result - 0.5f) + 0.5f;

  result = tie * divisor == centred ? tie : result;
  result = isnan (result) ? (floatn) (0) : result;
  result = rint (result) + zero_point;
  return CLAMP (result, lowest, lowest + 255);
}

/* Stores up to @count @values from the @index-th of @tensor on. */
INLINE void
store_values (floatn values, global uchar *tensor, long index, int count)
{
  if (TYPE == GST_CL_TENSOR_FLOAT32) {
    store_uint (WIDE (as_uint) (values), tensor + 4 * index, count);
  } else if (TYPE == GST_CL_TENSOR_FLOAT16) {
    ushortn halves;

    PASTE (WIDE (vstore_half), _rte) (values, 0, (half *) &halves);
    store_ushort (halves, tensor + 2 * index, count);
  } else {
    store_uchar (to_uchar (to_int (values) & 255), tensor + index, count);
  }
}
