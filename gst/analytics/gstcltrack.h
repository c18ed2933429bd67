/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One thing that is followed: where it is, how it moves and how it looks. A
 * track does not know whether it is an object. Lengths are in pixels, and times
 * in seconds. */

#pragma once

#include "gstclmovement.h"

/* Seconds in one place after which something has stopped. */
#define GST_CL_STOP_TIME 3.0
/* The points of a path that are kept. A longer one is thinned out. */
#define GST_CL_MOST_WAYPOINTS 32

typedef enum {
  /* It has not yet moved away from where it appeared. */
  GST_CL_TRACK_TENTATIVE,
  /* It has. It keeps its identity when it meets others, and is waited for. */
  GST_CL_TRACK_CONFIRMED,
  /* It was confirmed, and is out of sight. */
  GST_CL_TRACK_LOST,
  /* It was confirmed, and has stopped. */
  GST_CL_TRACK_PARKED,
} GstClTrackState;

typedef struct {
  GstClTrackState state;

  /* Where it is or is expected to be, and where it was last seen. */
  GstClRect rect, seen;
  /* Running averages, as are all that follow unless they say otherwise. */
  gdouble size[2], velocity[2];
  /* The velocity of its box's centre over a longer time, and its speed. */
  gdouble drift[2], drift_speed;
  /* Of its GstClMovements: how often one is known, and their shares. */
  gdouble flowing, shares[GST_CL_BLOCK_KINDS], agreement;
  /* The velocity of what agrees inside it over a longer time, and its speed. */
  gdouble flow[2], flow_speed;

  GstClAppearance appearance;
  gdouble area;
  /* How much its area, as a share, and its colours, in levels, change from one
   * frame to the next. */
  gdouble area_jitter, colour_jitter;
  /* The share of it that is brighter than the background, over a longer time.
   */
  gdouble was_brighter;

  /* The frames that showed it. */
  guint hits;
  /* The seconds since it appeared, those of them in view, those since it was
   * last seen, and those since it last had a region to itself. */
  gdouble age, in_view, unseen, occluded;

  /* Where it appeared, how far it has moved since, and the most that this has
   * been. A jump of its box is no movement. */
  GstClRect origin;
  gdouble travel[2], displacement;
  /* All the ground that it has covered, how often that has grown, and the
   * seconds since it last did. */
  GstClRect ground;
  guint advances;
  gdouble confined_for;
  /* It is still while it stays near @anchor, and @travel near @anchor_travel.
   */
  GstClRect anchor;
  gdouble anchor_travel[2], still_for;

  /* Its way since it appeared or last set off. It is never empty. */
  GstClWaypoint path[GST_CL_MOST_WAYPOINTS];
  guint waypoints;

  /* The tracker's, which nothing else reads. @serial is for the log, and @id is
   * given when it first becomes an object. */
  struct {
    guint serial;
    gint id;
    gfloat score;
    gboolean is_object, path_sent;
    GstClTrackState logged;
  } report;
} GstClTrack;

/* The side of a square with its box's area. */
static inline gdouble
gst_cl_track_size (const GstClTrack *track)
{
  return sqrt (track->size[0] * track->size[1]);
}

/* The unit that its movement is measured in. */
gdouble gst_cl_track_scale (
    const GstClTrack *track, const GstClFrameInfo *frame);

/* Whether it moves faster than the mask's noise. */
gboolean gst_cl_track_has_speed (
    const GstClTrack *track, const GstClFrameInfo *frame);

/* Free it with g_free(). */
GstClTrack *gst_cl_track_new (const GstClDetection *detection,
    const GstClMovement *movement, const GstClMoment *now, gdouble step);

/* Starts the path of a new @track earlier, within the @parent that it left. */
void gst_cl_track_trace_back (
    GstClTrack *track, const GstClTrack *parent, const GstClFrameInfo *frame);

/* Moves it on by @step, and along with the camera. */
void gst_cl_track_predict (
    GstClTrack *track, const GstClFrameInfo *frame, gdouble step);

/* Tells it that it is at @rect. @detection is its own, or NULL if it shares one
 * with others. */
void gst_cl_track_update (GstClTrack *track, const GstClRect *rect,
    const GstClDetection *detection, const GstClMovement *movement,
    const GstClFrameInfo *frame, const GstClMoment *now, gdouble step);

/* The mean difference of their colours, in levels. */
gdouble gst_cl_colour_distance (
    const GstClAppearance *a, const GstClAppearance *b);
