/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: LAYOUT, SIGNED, MAGNITUDE (its bytes per pixel in the first output,
 * or 0 for the phase) and SECOND (whether a second output takes the phase). */

#include "picture.h"

/* As GstClBorder. */
#define REPLICATE 0
#define CONSTANT 1
#define UNDEFINED 2

/* The luma of the N pixels from @x, of which some may lie outside the row. */
INLINE ucharn
load_across_edge (const Picture *p, int x, int y, int border, int value)
{
  union {
    ucharn vector[3];
    uchar at[3 * N];
  } luma;
  int start = GREATER (x, 0), count = p->g.width - start;

  if (count <= 0)
    start = p->g.width - 1, count = 1;
  luma.vector[1] = load_luma (p, start, y);
  luma.at[N - 1] = border == CONSTANT ? value : luma.at[N];
  if (count <= N)
    luma.at[N + count] = border == CONSTANT ? value : luma.at[N + count - 1];
  return WIDE (vload) (0, luma.at + N + x - start);
}

/* The exact floor of the angle, in degrees or in 256ths of a turn.
 *
 * The angle is a multiple of 45 degrees, plus or minus a rest of at most 22.5.
 * Only the rest is a float, so its error stays below its distance from any
 * rounding boundary, for all 511 x 511 gradients. */
INLINE intn
phase_of (floatn gx, floatn gy)
{
  floatn ax = GREATER (gx, -gx), ay = GREATER (gy, -gy);
  floatn low = LESSER (ax, ay), high = GREATER (ax, ay);
  intn diagonal = low > 0.41421356f * high;
  floatn above = diagonal ? low - high : low,
         below = diagonal ? low + high : high;
  floatn t = above / GREATER (below, (floatn) (1.0f)), u = t * t;
  floatn rest = t *
      (57.2957784f +
          u *
              (-19.0982808f +
                  u * (11.4443443f + u * (-7.934941f + u * 4.5710391f))));

  const int eighth = SIGNED ? 32 : 45;
  intn base = diagonal ? (intn) (eighth) : (intn) (0);
  base = ay > ax ? 2 * eighth - base : base;
  rest = ay > ax ? -rest : rest;
  base = gx < 0.0f ? 4 * eighth - base : base;
  base = gy < 0.0f ? 8 * eighth - base : base;
  rest = (gx < 0.0f) != (gy < 0.0f) ? -rest : rest;

  if (SIGNED)
    rest = rest * (32.0f / 45.0f) + 0.5f;
  intn whole = to_int (rest),
       angle = base + (to_float (whole) > rest ? whole - 1 : whole);
  if (SIGNED)
    return angle & 255;
  return gy < 0.0f ? angle - 180 : angle;
}

kernel void
gradient (PICTURE_ARG (in), PLANE_ARG (first), PLANE_ARG (second), int border,
    int border_value)
{
  const Picture in = PICTURE (in, LAYOUT);
  const int width = in.g.width, height = in.g.height;

  FOR_EACH_VECTOR (x, y, width, height) {
    ucharn above = load_luma (&in, x, GREATER (y - 1, 0)),
           below = load_luma (&in, x, LESSER (y + 1, height - 1));
    ucharn left, right;
    int inner = x > 0 && x + N < width && y > 0 && y < height - 1;

    if (inner) {
      left = load_luma (&in, x - 1, y);
      right = load_luma (&in, x + 1, y);
    } else {
      left = load_across_edge (&in, x - 1, y, border, border_value);
      right = load_across_edge (&in, x + 1, y, border, border_value);
      above = border == CONSTANT && y == 0 ? (ucharn) ((uchar) border_value) :
                                             above;
      below = border == CONSTANT && y == height - 1 ?
          (ucharn) ((uchar) border_value) :
          below;
    }

    floatn gx = to_float (to_int (right) - to_int (left)),
           gy = to_float (to_int (below) - to_int (above));
    if (!inner && border == UNDEFINED) {
      intn column = x + LANE;
      intn ring = column == 0 || column == width - 1 || (intn) (y) == 0 ||
          (intn) (y) == height - 1;

      gx = ring ? (floatn) (0.0f) : gx;
      gy = ring ? (floatn) (0.0f) : gy;
    }

    /* No root of a whole number is within OpenCL's 3 ulp of a half. */
    intn magnitude = to_int (sqrt (gx * gx + gy * gy) + 0.5f);
    ucharn phase = to_uchar (phase_of (gx, gy));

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
