/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Rectangles between pixels. Axis 0 is across, and 1 is down. */

#pragma once

#include <math.h>

#include "gstclobject.h"

typedef struct {
  gdouble low[2], high[2];
} GstClRect;

static inline gdouble
gst_cl_frame_side (const GstClFrameInfo *frame, guint axis)
{
  return axis ? frame->height : frame->width;
}

static inline gdouble
gst_cl_rect_side (const GstClRect *rect, guint axis)
{
  return rect->high[axis] - rect->low[axis];
}

static inline gdouble
gst_cl_rect_centre (const GstClRect *rect, guint axis)
{
  return (rect->low[axis] + rect->high[axis]) / 2;
}

static inline gdouble
gst_cl_rect_area (const GstClRect *rect)
{
  return gst_cl_rect_side (rect, 0) * gst_cl_rect_side (rect, 1);
}

/* hypot() without its guard against overflow, which costs more than the rest.
 */
static inline gdouble
gst_cl_length (gdouble x, gdouble y)
{
  return sqrt (x * x + y * y);
}

/* Between their centres. */
static inline gdouble
gst_cl_rect_distance (const GstClRect *a, const GstClRect *b)
{
  return gst_cl_length (gst_cl_rect_centre (a, 0) - gst_cl_rect_centre (b, 0),
      gst_cl_rect_centre (a, 1) - gst_cl_rect_centre (b, 1));
}

/* How far two rectangles overlap along @axis. Below 0 it is their gap. */
static inline gdouble
gst_cl_rect_overlap (const GstClRect *a, const GstClRect *b, guint axis)
{
  return MIN (a->high[axis], b->high[axis]) - MAX (a->low[axis], b->low[axis]);
}

static inline gdouble
gst_cl_rect_intersection (const GstClRect *a, const GstClRect *b)
{
  return MAX (gst_cl_rect_overlap (a, b, 0), 0) *
      MAX (gst_cl_rect_overlap (a, b, 1), 0);
}

static inline GstClRect
gst_cl_rect_union (const GstClRect *a, const GstClRect *b)
{
  return (
      GstClRect){ { MIN (a->low[0], b->low[0]), MIN (a->low[1], b->low[1]) },
    { MAX (a->high[0], b->high[0]), MAX (a->high[1], b->high[1]) } };
}

static inline gboolean
gst_cl_rect_touches_border (const GstClRect *rect, const GstClFrameInfo *frame)
{
  return MIN (rect->low[0], rect->low[1]) <= 0 ||
      rect->high[0] >= frame->width || rect->high[1] >= frame->height;
}

static inline GstClRect
gst_cl_rect_from_box (const GstClBox *box)
{
  return (GstClRect){ { box->x, box->y },
    { box->x + box->width, box->y + box->height } };
}

/* At least a pixel, and inside the frame. Halves round outwards, so that a
 * mirrored rectangle gives the mirrored box. */
static inline GstClBox
gst_cl_rect_to_box (const GstClRect *rect, const GstClFrameInfo *frame)
{
  gint x = ceil (CLAMP (rect->low[0], 0, frame->width - 1) - 0.5),
       y = ceil (CLAMP (rect->low[1], 0, frame->height - 1) - 0.5);

  return (GstClBox){ x, y,
    (gint) (CLAMP (rect->high[0], x + 1, frame->width) + 0.5) - x,
    (gint) (CLAMP (rect->high[1], y + 1, frame->height) + 0.5) - y };
}
