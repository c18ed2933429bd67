/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The numbers by which a track is scored. They are a pure function of the track
 * and its scene. After changing one, fit the weights again: see tests/eval. */

#pragma once

#include "gstcltrack.h"

/* The frame is divided into this many places each way. */
#define GST_CL_SCENE_PLACES 16

/* What has lately gone on around the tracks. It starts as { 0 }. */
typedef struct {
  GstClFrameInfo frame;
  /* Seconds: since the frame before, since the first, and since the background
   * was last forgotten. */
  gdouble step, age, background_age;
  /* The share of recent frames in which the camera moved. */
  gdouble shake;
  /* The fading seconds that tracks which went nowhere spent in each place. */
  gfloat clutter[GST_CL_SCENE_PLACES][GST_CL_SCENE_PLACES];
  /* The fading count of tracks that have ended, and their usual log size. */
  gdouble turnover, turnover_size;
  /* The area of all that is in view, in pixels. */
  gdouble foreground;
} GstClSceneStats;

/* Moves on to a @frame that is @step after the last. */
void gst_cl_scene_advance (GstClSceneStats *scene, const GstClFrameInfo *frame,
    const GArray *detections, gdouble step);

/* Takes note of a track that has ended. */
void gst_cl_scene_note_end (GstClSceneStats *scene, const GstClTrack *track);

/* Each has its name, the one way in which more of it may move the score (0 for
 * either), and the reason to give when it weighs most against a track. */
/* clang-format off */
#define GST_CL_FEATURES(X) \
  X (duration, 0, "brief") \
  X (hits, 0, "few frames") \
  X (frame_interval, +1, "few frames") \
  X (presence, +1, "comes and goes") \
  X (displacement, +1, "goes nowhere") \
  X (cell_displacement, +1, "goes nowhere") \
  X (advances, 0, "goes nowhere") \
  X (steadiness, +1, "sways") \
  X (moved, +1, "nothing moves in it") \
  X (rigidity, +1, "changes shape") \
  X (unmatched, 0, "changes shape") \
  X (accord, 0, "box and content disagree") \
  X (confinement, 0, "gains no ground") \
  X (stillness, 0, "still") \
  X (speed, 0, "odd speed") \
  X (frame_speed, 0, "odd speed") \
  X (area_jitter, 0, "flickers") \
  X (colour_jitter, 0, "flickers") \
  X (area, 0, "small") \
  X (cells, 0, "small") \
  X (dominance, 0, "one of many") \
  X (fill, 0, "ragged") \
  X (elongation, 0, "thin") \
  X (contrast, 0, "faint") \
  X (tint, 0, "odd colour") \
  X (lightness, 0, "odd colour") \
  X (saturation, 0, "odd colour") \
  X (warmth, 0, "odd colour") \
  X (detail, 0, "little detail") \
  X (change, 0, "odd change") \
  X (brighter, 0, "glows") \
  X (one_sided, 0, "like light") \
  X (texture_correlation, -1, "like light") \
  X (reversal, -1, "ghost") \
  X (edge_ratio, +1, "no new outline") \
  X (edge_strength, 0, "weak outline") \
  X (sharpness, +1, "blurred") \
  X (outer_contrast, -1, "all around changes") \
  X (outer_change, 0, "all around changes") \
  X (at_border, 0, "at the border") \
  X (clutter, 0, "restless place") \
  X (lingering, 0, "lingers") \
  X (busyness, 0, "one of many") \
  X (lookalikes, -1, "one of many") \
  X (drifting, 0, "drifts with others") \
  X (turnover, 0, "one of many") \
  X (falling, -1, "falls with others") \
  X (beside_larger, -1, "part of another") \
  X (scene_age, 0, "just started") \
  X (background_age, +1, "view changed") \
  X (shake, -1, "camera moves")

#define GST_CL_FEATURE_MEMBER(name, sign, reason) gfloat name;
#define GST_CL_FEATURE_ONE(name, sign, reason) + 1 /* NOLINT */
/* clang-format on */
#define GST_CL_FEATURE_COUNT (0 GST_CL_FEATURES (GST_CL_FEATURE_ONE))

typedef union {
  struct {
    GST_CL_FEATURES (GST_CL_FEATURE_MEMBER)
  };
  gfloat values[GST_CL_FEATURE_COUNT];
} GstClFeatures;

typedef struct {
  const gchar *name;
  gint sign;
  const gchar *reason;
} GstClFeatureInfo;

extern const GstClFeatureInfo gst_cl_feature_info[GST_CL_FEATURE_COUNT];

/* @tracks has every GstClTrack of the scene. */
GstClFeatures gst_cl_features_measure (const GstClTrack *track,
    const GstClSceneStats *scene, const GPtrArray *tracks);
