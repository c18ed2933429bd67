/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/analytics/gstclobject.h"
#include "gstclrobust.h"
#include "gstclzones.h"

/* From a frame to the regions that move in it: reduce, subtract the background,
 * leave out zones, find regions. */

/* clmotion's properties of the same names. */
typedef struct {
  guint analysis_width;
  gdouble sensitivity;
  gdouble learning_rate;
  gdouble min_area_ratio;
  /* Since the last frame that was analysed. */
  gdouble seconds;
} GstClDetectorParams;

/* It starts as { 0 }. */
typedef struct {
  GstClRobust robust;
  GstClZones zones;
  GstClRegions regions;
  /* For the next frame. */
  GstClFeedbackBoxes feedback;
  /* By which the last frame was reduced. */
  gint factor;
} GstClDetector;

/* By how much a frame of @width is reduced. */
gint gst_cl_detector_factor (gint width, guint analysis_width);

/* @ignore is as for gst_cl_zones_run(), or empty. */
void gst_cl_detector_run (GstClJob *job, GstClDetector *state,
    const GstClImage *in, GArray *ignore, const GstClDetectorParams *params);

/* Writes the mask that the last frame's regions came from. */
void gst_cl_detector_show (
    GstClJob *job, GstClDetector *state, const GstClImage *out);

/* After the submit: waits for an array of GstClDetection, largest first,
 * and appends the GstClVectors that they refer to to @vectors. */
GArray *gst_cl_detector_collect (GstClDetector *state, GstClFrameInfo *frame,
    GArray *vectors, GError **error);

/* Takes an array of GstClFeedback, which may be NULL, into account when the
 * next frame is learnt. */
void gst_cl_detector_take_feedback (
    GstClDetector *state, const GArray *feedback);

/* Forgets the background. */
void gst_cl_detector_reset (GstClDetector *state);

void gst_cl_detector_clear (GstClDetector *state);
