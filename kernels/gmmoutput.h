/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes what either method found. Options: C, OUTPUT, BLUE_FIRST. */

#include "mixture-shared.h"
#include "vector.h"

INLINE uintn
pack_colour (const floatn colour[C])
{
  uintn word = 0;

  UNROLL
  for (int c = 0; c < 3; c++) {
    floatn level = CLAMP (colour[c % C], (floatn) (0.0f), (floatn) (255.0f));

    word |= to_uint (to_int (level + 0.5f)) << (8 * (BLUE_FIRST ? 2 - c : c));
  }
  return word;
}

INLINE void
store_result (global uchar *row, int x, int count, const floatn colour[C],
    const floatn mean[C], intn background, intn shadow, int shadow_value)
{
  const uintn opaque = 0xff000000;

  if (OUTPUT == GST_CL_GMM_OUTPUT_MASK) {
    intn label = shadow ? (intn) (shadow_value) : (intn) (255);
    store_uchar (to_uchar (background ? (intn) (0) : label), row + x, count);
  } else if (OUTPUT == GST_CL_GMM_OUTPUT_BACKGROUND) {
    store_uint (pack_colour (mean) | opaque, row + 4 * x, count);
  } else if (OUTPUT == GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND) {
    store_uint (
        (background ? pack_colour (colour) : pack_colour (mean)) | opaque,
        row + 4 * x, count);
  } else {
    store_uint (
        pack_colour (colour) | (background || shadow ? (uintn) (0) : opaque),
        row + 4 * x, count);
  }
}
