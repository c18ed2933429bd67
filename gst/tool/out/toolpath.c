/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpath.h"

#include <math.h>

/* How far a stored path may be from an object's foot or centre at any time, as
 * a share of the frame's width. The manual promises 1%, but a line that is
 * drawn on the page needs this to count as clcount does. */
#define TOLERANCE 0.005
/* The share of a box's side by which clcount has it pass a line. A side may be
 * wrong by so much more than a place. */
#define MARGIN_SHARE 0.25
#define HUNDREDTH (GST_SECOND / 100)

/* The pixels by which the way from @a to @b misses @point, at its time. */
static gdouble
measure_miss (
    const ToolWaypoint *a, const ToolWaypoint *b, const ToolWaypoint *point)
{
  gdouble share =
      (gdouble) (point->time - a->time) / MAX (b->time - a->time, 1);
#define MISS(side) \
  (a->box.side + share * (b->box.side - a->box.side) - point->box.side)
  gdouble across = MISS (x) + MISS (w) / 2,
          down =
              fmax (fabs (MISS (y) + MISS (h)), fabs (MISS (y) + MISS (h) / 2));

  return fmax (
      sqrt (across * across + down * down), MARGIN_SHARE * fabs (MISS (w)));
#undef MISS
}

static void
append (GString *text, const ToolWaypoint *point, GstClockTimeDiff start,
    gint count)
{
  glong degrees = lround (atan2 (point->vy, point->vx) * 180 / G_PI);

  g_string_append_printf (text, "%s%d,%d,%d,%d,%d,%ld,%d", text->len ? "," : "",
      (gint) ((point->time - start) / HUNDREDTH), point->box.x, point->box.y,
      point->box.w, point->box.h,
      point->vx == 0 && point->vy == 0 ? 0 : (degrees + 359) % 360 + 1, count);
}

/* Appends what is needed after @first, up to @last, by the method of Ramer,
 * Douglas and Peucker. */
static void
simplify (GString *text, const ToolWaypoint *first, const ToolWaypoint *last,
    GstClockTimeDiff start, gdouble tolerance)
{
  const ToolWaypoint *worst = NULL;
  gdouble most = tolerance;

  for (const ToolWaypoint *point = first + 1; point < last; point++) {
    gdouble miss = measure_miss (first, last, point);

    if (miss > most) {
      worst = point;
      most = miss;
    }
  }
  if (worst) {
    simplify (text, first, worst, start, tolerance);
    simplify (text, worst, last, start, tolerance);
  } else {
    append (text, last, start, last - first);
  }
}

gchar *
tool_path_encode (const GArray *waypoints, gint width)
{
  const ToolWaypoint *first = &g_array_index (waypoints, ToolWaypoint, 0);
  GString *text = g_string_new (NULL);

  append (text, first, first->time, 1);
  if (waypoints->len > 1)
    simplify (text, first, first + waypoints->len - 1, first->time,
        TOLERANCE * width);
  return g_string_free (text, FALSE);
}
