/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which tracks are objects. An object lasts, keeps its size and gets
 * somewhere. The less it looks like one, and the more its place has given rise
 * to tracks that went nowhere, the longer and further it must go. */

#pragma once

#include "gstcltrack.h"

/* The frame is divided into this many places each way. */
#define GST_CL_JUDGE_PLACES 16

/* It starts as { 0 }, and owns nothing. */
typedef struct {
  /* The seconds that tracks which went nowhere have lately spent in each place.
   */
  gfloat unrest[GST_CL_JUDGE_PLACES * GST_CL_JUDGE_PLACES];
  /* How many specks have lately come and gone anywhere, as in rain or snow, and
   * their usual size in pixels. */
  gdouble specks, speck_size;
  /* Seconds: since the frame before, and until the mask has settled. */
  gdouble step, upset;
} GstClJudge;

/* What the background model is to do with a track's region. */
typedef enum {
  GST_CL_RULING_NONE,
  GST_CL_RULING_HOLD,
  GST_CL_RULING_RELEASE,
} GstClRuling;

/* Moves on to a frame that is @step seconds after the last, and on which the
 * background has been @restarted. */
void gst_cl_judge_advance (GstClJudge *judge, gboolean restarted, gdouble step);

/* Sets whether @track, which this frame shows, is an object. */
GstClRuling gst_cl_judge_rule (
    GstClJudge *judge, GstClTrack *track, const GstClOutlook *outlook);

/* Learns from a track that has ended. */
void gst_cl_judge_bury (
    GstClJudge *judge, const GstClTrack *track, const GstClOutlook *outlook);
