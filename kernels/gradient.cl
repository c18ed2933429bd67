/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: LAYOUT, MAGNITUDE (its bytes per pixel in the first output,
 * or 0 for the phase) and SECOND (whether a second output takes the phase). */

#include "gradient-shared.h"
#include "picture.h"

/* The exact phase, in the low 8 bits.
 *
 * The angle is a multiple of 45 degrees, plus or minus a rest of at most 22.5.
 * Only the rest is inexact, and its error stays below its distance from any
 * rounding boundary, for all 511 x 511 gradients. Products with 0 and 1 stand
 * in for selections, of which a GPU does half as many per cycle. */
INLINE intn
phase_of (floatn gx, floatn gy, int is_signed)
{
  const floatn zero = 0.0f, one = 1.0f;
  const float eighth = is_signed ? 32.0f : 45.0f;
  floatn ax = fabs (gx), ay = fabs (gy);
  floatn low = LESSER (ax, ay), high = GREATER (ax, ay);
  floatn diagonal = low > 0.41421356f * high ? one : zero;
  floatn flat = 1.0f - 2.0f * (ay > ax ? one : zero);
  /* The lower half plane is the upper one, half a turn on. */
  floatn rightwards = 1.0f - 2.0f * (gx * (gy + 0.5f) < 0.0f ? one : zero);

  floatn t = flat * rightwards * (low - diagonal * high) /
      (high + diagonal * low + 1e-10f),
         u = t * t;
  floatn rest = t *
      (57.2957784f +
          u *
              (-19.0982808f +
                  u * (11.4443443f + u * (-7.934941f + u * 4.5710391f))));
  floatn base =
      eighth * (2.0f - rightwards * (1.0f + flat * (1.0f - diagonal)));

  if (is_signed)
    return WIDE (as_int) (
        rest * (32.0f / 45.0f) + ROUNDER + (gy < 0.0f ? base + 128.0f : base));
  /* The only whole rest is 0, and -0.5 rounds to that. */
  return WIDE (as_int) (rest - 0.5f + ROUNDER + base);
}

/* The magnitude in the low 16 bits, and the phase in the next 8. */
INLINE intn
work_out (intn gx, intn gy, int is_signed)
{
  floatn x = to_float (gx), y = to_float (gy);

  /* No root of a whole number is within OpenCL's 3 ulp of a half. */
  return (WIDE (as_int) (sqrt (x * x + y * y) + ROUNDER) & 0xffff) |
      phase_of (x, y, is_signed) << 16;
}

/* The arithmetic is one long chain, so a CPU does better with a table of it. */
kernel void
fill_table (global intn *table, int is_signed)
{
  FOR_EACH_VECTOR (x, y, GST_CL_GRADIENT_TABLE_ROWS, GST_CL_GRADIENT_TABLE_ROWS)
    table[(y * GST_CL_GRADIENT_TABLE_STRIDE + x) / N] =
        work_out (x + LANE - 255, y - 255, is_signed);
}

INLINE intn
look_up (global const int *table, intn gx, intn gy)
{
  union {
    intn vector;
    int at[N];
  } index = { gy * GST_CL_GRADIENT_TABLE_STRIDE + gx +
    255 * (GST_CL_GRADIENT_TABLE_STRIDE + 1) };
  int found[N];

  UNROLL
  for (int lane = 0; lane < N; lane++)
    found[lane] = table[index.at[lane]];
  return PICK (intn, found, 0, 1, 0);
}

kernel void
gradient (PICTURE_ARG (in), PLANE_ARG (first), PLANE_ARG (second),
    global const int *table, int border, int border_value, int is_signed)
{
  const Picture in = PICTURE (in, LAYOUT);
  const int width = in.g.width, height = in.g.height;

  FOR_EACH_VECTOR (x, y, width, height) {
    int inner = x > 0 && x + N < width && y > 0 && y < height - 1;
    ucharn centre = load_luma (&in, x, y);
    intn above = to_int (load_luma (&in, x, GREATER (y - 1, 0))),
         below = to_int (load_luma (&in, x, LESSER (y + 1, height - 1)));
    intn left, right;

    prefetch_pixel (&in, x, y + 3);
    /* A CPU loads from any address, and a GPU would rather move lanes. */
    if (CPU && LIKELY (inner)) {
      left = to_int (load_luma (&in, x - 1, y));
      right = to_int (load_luma (&in, x + 1, y));
    } else {
      union {
        ucharn vector[3];
        uchar at[3 * N];
      } row;

      row.vector[1] = centre;
      row.at[N - 1] = fetch_luma (&in, GREATER (x - 1, 0), y);
      row.at[2 * N] = fetch_luma (&in, LESSER (x + N, width - 1), y);
      left = to_int (PICK (ucharn, row.at, N - 1, 1, 0));
      right = to_int (PICK (ucharn, row.at, N + 1, 1, 0));
    }

    intn gx = right - left, gy = below - above;
    if (!LIKELY (inner)) {
      const intn column = x + LANE, value = border_value;
      intn at_left = column == 0, at_right = column == width - 1;
      intn at_top = (intn) (y) == 0, at_bottom = (intn) (y) == height - 1;
      intn outside = border == GST_CL_BORDER_CONSTANT ? value : to_int (centre);

      gx = (at_right ? outside : right) - (at_left ? outside : left);
      gy = (at_bottom ? outside : below) - (at_top ? outside : above);
      if (border == GST_CL_BORDER_UNDEFINED) {
        intn ring = at_left || at_right || at_top || at_bottom;

        gx = ring ? (intn) (0) : gx;
        gy = ring ? (intn) (0) : gy;
      }
    }

    intn both = CPU ? look_up (table, gx, gy) : work_out (gx, gy, is_signed);
    intn magnitude = both & 0xffff;
    ucharn phase = to_uchar (both >> 16);

    if (MAGNITUDE == 2)
      store_ushort (to_ushort (magnitude), ROW (first, y) + 2 * x, width - x);
    else if (MAGNITUDE == 1)
      store_uchar (to_uchar (LESSER (magnitude, (intn) (255))),
          ROW (first, y) + x, width - x);
    else
      store_uchar (phase, ROW (first, y) + x, width - x);
    if (SECOND)
      store_uchar (phase, ROW (second, y) + x, width - x);
  }
}
