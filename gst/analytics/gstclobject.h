/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the tracker takes and gives, and what events, metas and drawing take. */

#pragma once

#include <gst/gst.h>

#include "gstcllabel.h"
#include "kernels/block-shared.h"

/* In the frame's pixels. */
typedef struct {
  gint x, y, width, height;
} GstClBox;

/* When a frame is. */
typedef struct {
  /* As messages give them. Only @running_time is always valid. */
  GstClockTime pts, duration, running_time, stream_time;
  /* The time that decisions go by, which is the footage's. It never runs
   * backwards, and a stray timestamp does not move it. */
  GstClockTime elapsed;
  /* The footage's seconds in a second of running time. Above 0. */
  gdouble speed;
  /* The clock time of @running_time, in nanoseconds since 1970. */
  GstClockTime unix_time;
  gboolean has_unix_time;
} GstClMoment;

/* How a region looks. Levels run from 0 to 255, and shares from 0 to 1. */
typedef struct {
  /* R, G and B of its upper half, and then of its lower. */
  gfloat colours[6];
  /* Levels from the background, and from the frame before. */
  gfloat contrast, change;
  /* The share of it that is brighter than the background. */
  gfloat brighter;
  /* Up to 1 if the background's texture shows through it, as through light. */
  gfloat texture_correlation;
  /* The step at its outline, in levels: in the frame, and in the background. */
  gfloat edge, background_edge;
  /* The share of that step that is taken within two cells. */
  gfloat sharpness;
  /* Levels from the background in colour alone, and levels of fine detail. */
  gfloat tint, detail;
  /* Its @contrast and @change a little way outside its outline. */
  gfloat outer_contrast, outer_change;
} GstClAppearance;

/* The frame's share of the steps at an outline. It is near 1 for something that
 * hides the ground, a half for leaves that have swayed, and near 0 for a ghost:
 * the place of something that the background had, and that has left. */
static inline gfloat
gst_cl_edge_ratio (const GstClAppearance *appearance)
{
  return (appearance->edge + 0.5F) /
      (appearance->edge + appearance->background_edge + 1);
}

#define GST_CL_SILHOUETTE_SIDE 16

/* How a small block of a region has moved since the frame before, in pixels. */
typedef struct {
  GstClBlockKind kind;
  gfloat way[2];
} GstClVector;

/* A region of one frame's mask. */
typedef struct {
  GstClBox box;
  guint area;
  GstClAppearance appearance;
  /* A coarse picture of it in its box: rows, with the left in the low bit. */
  guint16 silhouette[GST_CL_SILHOUETTE_SIDE];
  /* The grid of blocks over its box, row by row among the frame's vectors. */
  struct {
    guint first;
    guint16 columns, rows;
  } field;
} GstClDetection;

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
} GstClFrameInfo;

/* What the background model is to do with the foreground in a box: @hold it
 * there, or else absorb it. */
typedef struct {
  GstClBox box;
  gboolean hold;
} GstClFeedback;

/* Where something was, and when. */
typedef struct {
  GstClMoment when;
  GstClBox box;
} GstClWaypoint;

/* Nothing is dated further back than this. */
#define GST_CL_LONGEST_PAST (30 * GST_SECOND)

/* A thing that is followed from frame to frame, as one frame shows it. */
typedef struct {
  /* From 1. It is 0 for a plain region, which has only @box and @area. */
  gint id;
  GstClBox box;
  /* The pixels of the box that it covers. */
  guint area;
  /* Seconds since it appeared, and pixels a second. */
  gdouble age, vx, vy;
  /* Seconds for which it has stayed in one place. */
  gdouble still_for;
  /* Where it appeared or last set off. That can be seconds before the first
   * frame on which it counts as an object. */
  GstClWaypoint onset;
  /* From 0 to 1: how sure it is that this is an object. */
  gdouble score;
  /* On one frame, its earlier GstClWaypoints, oldest first. Otherwise NULL. */
  GArray *path;
  GstClLabel label;
  gboolean moving;

  /* Other trackers may count from 0, and may not say when it began to move or
   * for how long it has been still. */
  gboolean has_id, has_track;
  /* On a frame: its region of interest's id or -1, and its GstAnalyticsODMtd's.
   */
  gint region;
  gboolean has_detection;
  guint detection;
} GstClObject;

static inline gboolean
gst_cl_object_has_id (const GstClObject *object)
{
  return object->has_id || object->id != 0;
}

/* An array of GstClObject that owns their paths. */
GArray *gst_cl_objects_new (void);
