/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the timestamps that streams really have into a time to decide by.
 * That is the footage's, so the rate of play does not change it.
 *
 * A timestamp that jumps, either way, is in doubt, and its frame counts as one
 * usual step. The next frame tells whether it was a stray or the stream goes on
 * from there. Only then does a jump forwards count as time. */

#pragma once

#include <gst/video/video.h>

#include "gstclobject.h"

/* What a frame in doubt turned out to be. */
typedef enum {
  /* The previous frame was not in doubt, or the stream goes on from it at an
   * earlier time or a slower pace. */
  GST_CL_JUMP_NONE,
  GST_CL_JUMP_STRAY,
  /* Frames are missing ahead of it. */
  GST_CL_JUMP_HOLE,
} GstClJump;

/* It starts as { 0 }, and owns nothing. */
typedef struct {
  /* The present frame, or the end of the present gap event. @now.elapsed rises
   * with every frame. */
  GstClMoment now;
  /* The seconds since the previous frame, without any hole. Above 0. */
  gdouble step;
  gboolean in_doubt;
  /* About the previous frame: what it was, and how much later than its
   * `elapsed` said. */
  GstClJump jump;
  GstClockTime late;

  /*< private >*/
  gboolean begun, anchored, forwards;
  /* A stamp is a running time at the footage's pace: times @now.speed, plus
   * @shift. @offset takes it to `elapsed`. Both are modulo 2^64. */
  guint64 shift, offset;
  /* The last stamp, and the running time of a frame with none. */
  GstClockTime stamp, expected;
  /* The last frame's `elapsed`, and the last step that timestamps showed. */
  GstClockTime frame, pace;
} GstClTimeline;

/* Moves on to the frame @buffer. @info gives the frame rate, if it has one.
 * The clock time is that of the buffer's reference timestamp meta, if any. */
void gst_cl_timeline_frame (GstClTimeline *timeline, const GstSegment *segment,
    const GstVideoInfo *info, GstBuffer *buffer);

/* Moves on to the end of the gap @event. */
void gst_cl_timeline_gap (
    GstClTimeline *timeline, const GstSegment *segment, GstEvent *event);

/* After a flush: the next timestamp is unrelated to the last. `elapsed` goes on
 * from where it is. */
void gst_cl_timeline_restart (GstClTimeline *timeline);

/* The moment at @running_time, or @now if that is not in its recent past, as
 * when timestamps have jumped in between. */
GstClMoment gst_cl_moment_before (const GstClMoment *now,
    const GstSegment *segment, GstClockTime running_time);
