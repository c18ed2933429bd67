/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Options: LAYOUT, DEEP (it has 16 bits). */

/* For GRAY8, the first layout. The others gain little, and compile slowly. */
#if LAYOUT == 0
#define LONG_N 64
#endif

#include "picture.h"

/* Tests low <= x <= low + span, in one comparison that wraps below low. */
kernel void
threshold (PICTURE_ARG (in), PLANE_ARG (out), int low, int span, int inside,
    int outside)
{
  const Picture in = PICTURE (in, LAYOUT);
  const ucharn yes = (uchar) inside, no = (uchar) outside;

  FOR_EACH_VECTOR (x, y, in.g.width, in.g.height) {
    READ_AHEAD (row_of (&in, 0, y) + x);

#if DEEP
    charn holds =
        to_char (load_level (&in, x, y) - (ushort) low <= (ushort) span);
#else
    charn holds = load_luma (&in, x, y) - (uchar) low <= (uchar) span;
#endif
    stream_uchar (holds ? yes : no, ROW (out, y) + x, in.g.width - x,
        in.g.width * in.g.height);
  }
}
