/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "stream.h"

#define HOUR (3600 * GST_SECOND)

Stream
stream_at (gdouble rate)
{
  Stream stream = { .pts = HOUR, .period = GST_SECOND / rate };

  gst_segment_init (&stream.segment, GST_FORMAT_TIME);
  gst_video_info_init (&stream.info);
  return stream;
}

void
stream_stamp (Stream *stream, GstClockTime pts)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  GST_BUFFER_PTS (buffer) = pts;
  gst_cl_timeline_frame (
      &stream->time, &stream->segment, &stream->info, buffer);
  stream->pts += stream->period;
}

void
stream_frame (Stream *stream)
{
  stream_stamp (stream, stream->pts);
}

void
stream_gap (Stream *stream, GstClockTime duration)
{
  g_autoptr (GstEvent) event = gst_event_new_gap (stream->pts, duration);

  gst_cl_timeline_gap (&stream->time, &stream->segment, event);
  stream->pts += GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0;
}

StreamItem
stream_stumble (Stream *stream, GRand *random)
{
  /* From a millisecond to a quarter of an hour. */
  GstClockTime leap = GST_MSECOND << g_rand_int_range (random, 0, 21);

  switch (g_rand_int_range (random, 0, 80)) {
    case 0:
      stream_gap (stream, g_rand_boolean (random) ? leap : GST_CLOCK_TIME_NONE);
      return STREAM_GAP;
    case 1:
      gst_cl_timeline_restart (&stream->time);
      stream->pts = leap;
      return STREAM_FLUSH;
    case 2:
    case 3:
      stream_stamp (stream, GST_CLOCK_TIME_NONE);
      return STREAM_FRAME;
    case 4:
      stream_stamp (stream, stream->pts + leap);
      return STREAM_FRAME;
    case 5:
      stream_stamp (stream, stream->pts - MIN (leap, stream->pts));
      return STREAM_FRAME;
    case 6:
      stream->pts += leap;
      break;
    case 7:
      stream->pts -= MIN (leap, stream->pts);
      break;
    case 8:
      stream->period = GST_SECOND * 5 / g_rand_int_range (random, 1, 300);
      break;
    default:
      break;
  }
  stream_frame (stream);
  return STREAM_FRAME;
}
