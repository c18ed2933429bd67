/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: DEEP (either has 16 bits), LAYOUT_A, LAYOUT_B, REMAP_B,
 * KEEP_A, OUT_16. */

/* For GRAY8, the first layout. The others gain little, and compile slowly. */
#if LAYOUT_A == 0 && LAYOUT_B == 0
#define LONG_N 64
#endif

#include "picture.h"

#define DISTANCE(a, b) (GREATER (a, b) - LESSER (a, b))

INLINE ucharn
load_b (const Picture *b, int x, int y, int gain, int bias)
{
  ucharn luma = load_luma (b, x, y);
  intn mapped = (to_int (luma) * gain + bias) >> 16;

  return REMAP_B ? to_uchar (CLAMP (mapped, (intn) (0), (intn) (255))) : luma;
}

/* Adds 32768 if @is_signed, which puts signed and unsigned values in one order.
 */
INLINE ushortn
load_ordered (const Picture *p, int x, int y, int is_signed)
{
  return load_level (p, x, y) ^ (ushort) (is_signed ? 0x8000 : 0);
}

/* With KEEP_A, b is the job's own copy of the last frame, and a replaces it.
 * @valid is 1, or 0 when b holds no frame yet. */
kernel void
absdiff (PICTURE_ARG (a), PICTURE_ARG (b), PLANE_ARG (out), int gain, int bias,
    int valid, int is_signed)
{
  const Picture a = PICTURE (a, LAYOUT_A), b = PICTURE (b, LAYOUT_B);

  FOR_EACH_VECTOR (x, y, a.g.width, a.g.height) {
    global uchar *kept = (global uchar *) row_of (&b, 0, y);
    int count = a.g.width - x;

    READ_AHEAD (row_of (&a, 0, y) + x);
    READ_AHEAD (kept + x);

#if DEEP
    ushortn p = load_ordered (&a, x, y, is_signed),
            q = load_ordered (&b, x, y, is_signed);
    ushortn difference = DISTANCE (p, q) & (ushort) -valid;

    if (KEEP_A)
      store_ushort (load_level (&a, x, y), kept + 2 * x, count);
    store_ushort (LESSER (difference, (ushortn) (is_signed ? 32767 : 65535)),
        ROW (out, y) + 2 * x, count);
#else
    ucharn p = load_luma (&a, x, y), q = load_b (&b, x, y, gain, bias);
    ucharn difference = DISTANCE (p, q) & (uchar) -valid;

    if (KEEP_A)
      store_uchar (p, kept + x, count);
    if (OUT_16)
      store_ushort (to_ushort (difference), ROW (out, y) + 2 * x, count);
    else
      stream_uchar (
          difference, ROW (out, y) + x, count, a.g.width * a.g.height);
#endif
  }
}
