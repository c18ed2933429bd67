/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timestamps of a stream with no pictures, for the logic on lists of boxes.
 */

#pragma once

#include "gst/analytics/gstcltimeline.h"
#include "suite.h"

typedef struct {
  GstClTimeline time;
  GstSegment segment;
  GstVideoInfo info;
  /* The next frame's timestamp, and the step to the one after. */
  GstClockTime pts, period;
} Stream;

/* It starts an hour in. Neither caps nor durations tell the rate. */
Stream stream_at (gdouble rate);

/* The next frame, and the same with a wrong timestamp. */
void stream_frame (Stream *stream);
void stream_stamp (Stream *stream, GstClockTime pts);

void stream_gap (Stream *stream, GstClockTime duration);

typedef enum {
  STREAM_FRAME,
  STREAM_GAP,
  STREAM_FLUSH,
} StreamItem;

/* Mostly the next frame, and now and then anything that goes wrong with time.
 */
StreamItem stream_stumble (Stream *stream, GRand *random);

/* How many seeds a property is tried with. */
#define SEEDS (g_getenv ("CLVISION_FULL") ? 2000U : 100U)

#define expect_seconds(time, seconds) \
  fail_unless (ABS ((gdouble) (time) / GST_SECOND - (seconds)) < 1e-3, \
      "%s is %f s, not %f", #time, (gdouble) (time) / GST_SECOND, \
      (gdouble) (seconds))
