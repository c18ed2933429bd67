/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes an object's boxes into the path that a report stores. */

#pragma once

#include "toolpipeline.h"

typedef struct {
  /* From the input's start. */
  GstClockTimeDiff time;
  GstVideoRectangle box;
  /* The tracker's velocity. Only its direction is kept. */
  gdouble vx, vy;
} ToolWaypoint;

/* The fewest @waypoints that give the whole way, in a frame of this @width. The
 * text has seven whole numbers for each, between commas: the hundredths of a
 * second since the first, the box's x, y, width and height, the heading in
 * degrees, from 1 to 360 or 0 for none, and how many of @waypoints it stands
 * for, with those that were left out before it. This is a stored format. */
gchar *tool_path_encode (const GArray *waypoints, gint width);
