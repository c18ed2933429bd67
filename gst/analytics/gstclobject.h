/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the tracker gives, and what events, metas and drawing take. */

#pragma once

#include <gst/gst.h>

/* In the frame's pixels. */
typedef struct {
  gint x, y, width, height;
} GstClBox;

/* When a frame is. */
typedef struct {
  /* As messages give them. Only @running_time is always valid. */
  GstClockTime pts, duration, running_time, stream_time;
  /* The time that decisions go by. It never runs backwards, and a stray
   * timestamp does not move it. */
  GstClockTime elapsed;
} GstClMoment;

/* A thing that is followed from frame to frame, as one frame shows it. */
typedef struct {
  /* From 1. It is 0 for a plain region, which has only @box and @area. */
  gint id;
  GstClBox box;
  /* The pixels of the box that it covers. */
  guint area;
  /* Seconds since it appeared, and pixels a second. */
  gdouble age, vx, vy;
  gboolean moving;
  /* Seconds for which it has stayed in one place. */
  gdouble still_for;
  /* The frame on which it appeared or last set off, and its box there. That can
   * be seconds before the first frame on which it counts as an object. */
  GstClMoment onset;
  GstClBox onset_box;
} GstClObject;
