/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclregions.h"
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
} GstClDetectorParams;

/* It starts as { 0 }. */
typedef struct {
  GstClRobust robust;
  GstClZones zones;
  GstClRegions regions;
  /* By which the last frame was reduced. */
  gint factor;
} GstClDetector;

/* @ignore is as for gst_cl_zones_run(), or empty. */
void gst_cl_detector_run (GstClJob *job, GstClDetector *state,
    const GstClImage *in, GArray *ignore, const GstClDetectorParams *params);

/* After the submit: waits for an array of GstClRegion, in the frame's pixels.
 */
GArray *gst_cl_detector_collect (GstClDetector *state, GError **error);

/* Forgets the background. */
void gst_cl_detector_reset (GstClDetector *state);

void gst_cl_detector_clear (GstClDetector *state);
