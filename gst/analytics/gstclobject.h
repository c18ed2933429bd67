/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the tracker takes and gives, and what events, metas and drawing take. */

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

/* How a region looks. Levels run from 0 to 255, and shares from 0 to 1. */
typedef struct {
  /* R, G and B of its upper half, and then of its lower. */
  gfloat colours[6];
  /* Levels from the background, and from the frame before. */
  gfloat contrast, change;
  /* The share of it that is brighter than the background. */
  gfloat brighter;
  /* The share of the texture there that is the background's own. */
  gfloat sheerness;
  /* The step at its outline, in levels: in the frame, and in the background. */
  gfloat outline, old_outline;
  /* The share of that step that is taken within two cells. */
  gfloat sharpness;
} GstClLook;

#define GST_CL_SHAPE_SIDE 16

/* A region of one frame's mask. */
typedef struct {
  GstClBox box;
  guint area;
  GstClLook look;
  /* A coarse picture of it in its box: rows, with the left in the low bit. */
  guint16 shape[GST_CL_SHAPE_SIDE];
} GstClSighting;

/* What one frame says about the camera. */
typedef struct {
  /* The frame's size, and the side of a cell of its mask, in pixels. */
  gint width, height, cell;
  /* What was at p in the frame before is now at p + shift + zoom (p - centre).
   */
  gdouble shift_x, shift_y, zoom;
  /* The share of places where the frame has an outline. */
  gdouble detail;
  /* The background has been forgotten, and with @jumped that is because the
   * view is suddenly another. */
  gboolean restarted, jumped;
} GstClOutlook;

/* What the tracker has found out about a part of the mask. */
typedef struct {
  GstClBox box;
  /* It is an object, or else it is to become background. */
  gboolean is_object;
} GstClAdvice;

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
