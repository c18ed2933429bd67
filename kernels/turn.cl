/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns planar pictures. Options: SIZE, the bytes of a value. */

#define N 1
#include "vector.h"

#if SIZE == 2
typedef ushort Value;
#else
typedef uint Value;
#endif

/* @pictures has four, each of three planes. The second is made from @lying,
 * which has the width and the height swapped, by a quarter turn clockwise. The
 * third is made from the first by a half turn, and the fourth from @lying by
 * three quarters. The grid goes over the rows of the three planes. */
kernel void
turn (global const Value *lying, global Value *pictures, int width, int height)
{
  const long plane = (long) width * height;

  FOR_EACH_VECTOR (x, row, width, 3 * height) {
    const int y = row % height, far_x = width - 1 - x, far_y = height - 1 - y;
    const long start = row / height * plane, at = (long) row * width + x;

    pictures[3 * plane + at] = lying[start + (long) far_x * height + y];
    pictures[6 * plane + at] = pictures[start + (long) far_y * width + far_x];
    pictures[9 * plane + at] = lying[start + (long) x * height + far_y];
  }
}
