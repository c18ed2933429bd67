/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* The running time of @timestamp on @pad, which is negative before the start of
 * the segment, or GST_CLOCK_STIME_NONE. */
static inline GstClockTimeDiff
gst_cl_running_time (GstPad *pad, GstClockTime timestamp)
{
  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;
  GstClockTime time;

  if (!event || !GST_CLOCK_TIME_IS_VALID (timestamp))
    return GST_CLOCK_STIME_NONE;
  gst_event_parse_segment (event, &segment);
  if (segment->format != GST_FORMAT_TIME)
    return timestamp;
  gint sign = gst_segment_to_running_time_full (
      segment, GST_FORMAT_TIME, timestamp, &time);
  return sign ? sign * (GstClockTimeDiff) time : GST_CLOCK_STIME_NONE;
}

/* A stream that states no rate is taken to have 25 frames a second. */
static inline GstClockTime
gst_cl_frame_duration (const GstBuffer *buffer)
{
  return GST_BUFFER_DURATION_IS_VALID (buffer) && buffer->duration > 0 ?
      buffer->duration :
      GST_SECOND / 25;
}

static inline GstClockTimeDiff
gst_cl_from_seconds (gdouble seconds)
{
  return seconds * GST_SECOND;
}

static inline gdouble
gst_cl_to_seconds (GstClockTimeDiff time)
{
  return (gdouble) time / GST_SECOND;
}
