/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Marks the pixels whose centres lie inside any polygon. N is 1. */

#include "vector.h"
#include "zones-shared.h"

/* @scale takes pixels to the corners' coordinates. */
kernel void
zones (PLANE_ARG (out), int width, int height,
    global const GstClCorner *corners, int count, float scale_x, float scale_y)
{
  FOR_EACH_VECTOR (x, y, width, height) {
    /* A short block at the edge has its centre outside the frame. */
    float px = LESSER ((x + 0.5f) * scale_x, 1.0f - FLT_EPSILON),
          py = LESSER ((y + 0.5f) * scale_y, 1.0f - FLT_EPSILON);
    bool inside = false;

    for (int i = 0; i < count; i++) {
      GstClCorner a = corners[i], b = corners[a.next];

      if ((a.y > py) != (b.y > py) &&
          px < a.x + (py - a.y) / (b.y - a.y) * (b.x - a.x))
        inside = !inside;
      if (inside && a.next <= i)
        break;
    }
    ROW (out, y)[x] = inside ? 255 : 0;
  }
}
