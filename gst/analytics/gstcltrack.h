/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One thing that is followed: where it is, how it moves and how it looks. Only
 * the tracker and the judge see it. Lengths are in pixels, times in seconds. */

#pragma once

#include <math.h>

#include "gstclobject.h"

/* The share of its path by which a thing that is going somewhere has got
 * further. Leaves come back. */
#define GST_CL_STRAIGHTNESS 0.6

/* Index 0 is across, and 1 is down. */
typedef struct {
  gdouble low[2], high[2];
} GstClRect;

typedef struct {
  /* The judge's. An @id is given once, and @is_object can come and go. */
  gint id;
  gboolean is_object;
  /* It has gone far enough to be trusted when it stops. */
  gboolean proven;
  /* It is brighter than the ground nearly all over. */
  gboolean glows;
  /* The seconds for which it has looked like a ghost or a light. */
  gdouble suspected;

  /* Where it is, or is expected to be, and where it was last seen. */
  GstClRect rect, seen;
  gdouble size[2], velocity[2];
  guint area;
  /* A running average, and a slower one of its share that is brighter. */
  GstClLook look;
  gdouble was_brighter;
  guint frames;
  /* The seconds since it appeared, those of them in view, and those since. */
  gdouble age, in_view, unseen;
  /* For how long it has been in one region with another. */
  gdouble shared;
  /* The most that it has lately strayed from its course, in its own sizes, and
   * a running average of the share by which its area jumps from frame to frame.
   */
  gdouble swerve, flicker;

  /* Where it appeared, and the way that it has come from there without leaps.
   */
  GstClRect origin;
  gdouble way[2];
  /* How far that has got it, and its length, as far as @waypoint. */
  gdouble travel, path;
  gdouble waypoint[2];

  /* All the ground that it has covered, how often that has grown, and the
   * seconds since it last did. */
  GstClRect ground;
  guint advances;
  gdouble confined_for;

  /* Where it last got to, and the range around that in which it has lately
   * been: across, down and in size. Within that it counts as still. */
  GstClRect anchor;
  gdouble haunt_low[3], haunt_high[3];
  gdouble still_for;
  /* How long its last stride took, and for how long it has not even swayed. */
  gdouble stride_time, calm_for;
  /* The last frame on which it was exactly there, and @rest_box its box. */
  GstClMoment rest;
  GstClBox rest_box;
  GstClMoment onset;
  GstClBox onset_box;
} GstClTrack;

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

/* How far two rectangles overlap along @axis. Below 0 it is their gap. */
static inline gdouble
gst_cl_rect_overlap (const GstClRect *a, const GstClRect *b, guint axis)
{
  return MIN (a->high[axis], b->high[axis]) - MAX (a->low[axis], b->low[axis]);
}

static inline gdouble
gst_cl_rect_common_area (const GstClRect *a, const GstClRect *b)
{
  return MAX (gst_cl_rect_overlap (a, b, 0), 0) *
      MAX (gst_cl_rect_overlap (a, b, 1), 0);
}

static inline GstClRect
gst_cl_rect_from_box (const GstClBox *box)
{
  return (GstClRect){ { box->x, box->y },
    { box->x + box->width, box->y + box->height } };
}

/* At least a pixel, and inside the frame. */
GstClBox gst_cl_rect_to_box (
    const GstClRect *rect, const GstClOutlook *outlook);

GstClTrack gst_cl_track_start (
    const GstClSighting *sighting, const GstClMoment *now);

/* Moves it on by @step, and along with the camera. */
void gst_cl_track_predict (
    GstClTrack *track, const GstClOutlook *outlook, gdouble step);

/* Tells it that it is at @rect. @sighting is its own, or NULL if it shares one.
 */
void gst_cl_track_observe (GstClTrack *track, const GstClRect *rect,
    const GstClSighting *sighting, const GstClOutlook *outlook,
    const GstClMoment *now, gdouble step);

/* Takes it to have appeared where it is. */
void gst_cl_track_forget_way (GstClTrack *track);

/* The mean difference of their colours, in levels. */
gdouble gst_cl_look_distance (const GstClLook *a, const GstClLook *b);
