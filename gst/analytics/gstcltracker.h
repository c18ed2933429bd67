/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns each frame's regions into objects with ids:
 *
 *     regions -> tracks -> features -> score -> objects
 *
 * Nothing flows back from the score: the tracks, the feedback to the mask and
 * the choice of frames are the same whatever the weights are. So a replay of
 * the regions gives exactly what other weights would have reported.
 *
 * The debug category `cltracker` logs each decision, and at the level TRACE it
 * dumps each frame as a GstClTrackerInput, its detections and its vectors, in
 * base64. */

#pragma once

#include "gstclscore.h"

typedef struct {
  /* clmotion's properties of the same names. */
  gdouble sensitivity, max_area_ratio;
  gint first_id;
  const GstClWeights *weights;
} GstClTrackerParams;

typedef struct {
  GstClMoment now;
  GstClFrameInfo frame;
  /* The frames before it were not decoded, and those after it will be if it
   * shows anything. One sighting has to do for a slow camera, but here more
   * evidence is about to come, so nothing becomes an object yet. */
  gboolean follows_skim;
} GstClTrackerInput;

/* A track in view that is not an object. */
typedef struct {
  GstClBox box;
  gdouble score;
  const gchar *reason;
} GstClRejection;

/* It starts as { 0 }, but for @owner. Others may read its fields. */
typedef struct {
  /* The GstObject that the log names, or NULL. */
  gpointer owner;
  /* Of GstClTrack, oldest first, and of GstClFeedback about the last frame.
   * They are NULL before the first. */
  GPtrArray *tracks;
  GArray *feedback;
  GstClSceneStats scene;
  /* The last frame had a track that is not parked, or the background is new. */
  gboolean stirring;
  GstClockTime elapsed;
  guint last_serial;
  gint last_id;
} GstClTracker;

/* Frees and forgets everything but which ids have been used. */
void gst_cl_tracker_reset (GstClTracker *tracker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClTracker, gst_cl_tracker_reset)

/* Takes an array of GstClDetection, largest first, and one of their
 * GstClVectors, for a frame that is later than the last. Returns a new array of
 * GstClObject, largest first. */
GArray *gst_cl_tracker_step (GstClTracker *tracker,
    const GstClTrackerParams *params, const GstClTrackerInput *input,
    const GArray *detections, const GArray *vectors);

/* Gives each of the last frame's @objects its path, unless it has had it. */
void gst_cl_tracker_add_paths (GstClTracker *tracker, GArray *objects);

/* A new array with the gint ids of the tracks that have been objects, and are
 * none on the last frame, or NULL if there are no such tracks. */
GArray *gst_cl_tracker_list_hidden (const GstClTracker *tracker);

/* A new array of GstClRejection for the last frame. */
GArray *gst_cl_tracker_explain (
    const GstClTracker *tracker, const GstClTrackerParams *params);
