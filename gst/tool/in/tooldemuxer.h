/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

#ifdef HAVE_LIBAV

/* An element that reads the file at @path with libavformat, and has a pad for
 * each track. It is NULL unless that reads it better than GStreamer does: a
 * recorder's export, or a container in which it finds its way past damage. As a
 * @last_resort, it takes what it can. */
GstElement *tool_demuxer_new (const gchar *path, gboolean last_resort);

/* Whether its duration is one that the file states, and not a guess. */
gboolean tool_demuxer_knows_length (GstElement *demuxer);

/* What the file's own timestamps have where the demuxer's have 0. */
GstClockTimeDiff tool_demuxer_get_origin (GstElement *demuxer);

/* Before it plays: has it start at a key frame before @time. Returns the time
 * of the file's first picture, or GST_CLOCK_STIME_NONE if it starts there. */
GstClockTimeDiff tool_demuxer_seek (GstElement *demuxer, GstClockTimeDiff time);

#else

static inline GstElement *
tool_demuxer_new (const gchar *path, gboolean last_resort)
{
  return NULL;
}

static inline gboolean
tool_demuxer_knows_length (GstElement *demuxer)
{
  return FALSE;
}

static inline GstClockTimeDiff
tool_demuxer_get_origin (GstElement *demuxer)
{
  return 0;
}

static inline GstClockTimeDiff
tool_demuxer_seek (GstElement *demuxer, GstClockTimeDiff time)
{
  return GST_CLOCK_STIME_NONE;
}

#endif
