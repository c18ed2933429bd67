/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltsdemux.h"

#include <math.h>
#include <string.h>

#define KEY "gst-cl-stamps"
/* A PID has 13 bits. A PTS has 33, and counts at 90 kHz. */
#define PIDS 8192
#define PTS_RATE 90000
#define PTS_WRAP (0x1p33 / PTS_RATE * GST_SECOND)
/* The demuxer holds its first packets until it has a PCR, which comes every 0.1
 * seconds. The first lead can be wrong by that much, so a correction that is
 * smaller than this is not made. */
#define LEAST_CORRECTION SECONDS (0.25)

/* Only the demuxer's streaming thread uses these. */
typedef struct {
  /* For each PID, the stream's own PTS of the packet that is being read. */
  GstClockTimeDiff pts[PIDS];
  /* How far that was ahead of the running time in the first packet. */
  GstClockTimeDiff first_lead;
} Stamps;

static GstPadProbeReturn
restore_time (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stamps *stamps = data;
  GstBuffer *buffer = info->data;
  /* A pad's name ends in its PID, as in video_0_0100. */
  guint64 pid =
      g_ascii_strtoull (strrchr (GST_PAD_NAME (pad), '_') + 1, NULL, 16);
  GstClockTimeDiff time = gst_cl_running_time (pad, buffer->pts);

  if (!GST_CLOCK_STIME_IS_VALID (time))
    return GST_PAD_PROBE_OK;

  GstClockTimeDiff lead = stamps->pts[pid % PIDS] - time;
  if (!GST_CLOCK_STIME_IS_VALID (stamps->first_lead))
    stamps->first_lead = lead;

  GstClockTimeDiff correction =
      llround (remainder (lead - stamps->first_lead, PTS_WRAP));
  if (ABS (correction) < LEAST_CORRECTION ||
      (gint64) MIN (buffer->pts, buffer->dts) + correction < 0)
    return GST_PAD_PROBE_OK;
  info->data = buffer = gst_buffer_make_writable (buffer);
  buffer->pts += correction;
  if (GST_BUFFER_DTS_IS_VALID (buffer))
    buffer->dts += correction;
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
ignore_seek (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_EVENT_TYPE (info->data) == GST_EVENT_SEEK ? GST_PAD_PROBE_DROP :
                                                         GST_PAD_PROBE_OK;
}

static void
watch_pad (GstElement *demuxer, GstPad *pad, Stamps *stamps)
{
  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BUFFER, restore_time, stamps, NULL);
  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, ignore_seek, NULL, NULL);
}

void
gst_cl_tsdemux_keep_holes (GstElement *demuxer)
{
  Stamps *stamps = g_new0 (Stamps, 1);

  stamps->first_lead = GST_CLOCK_STIME_NONE;
  g_object_set_data_full (G_OBJECT (demuxer), KEY, stamps, g_free);
  g_object_set (demuxer, "emit-stats", TRUE, NULL);
  g_signal_connect (demuxer, "pad-added", G_CALLBACK (watch_pad), stamps);
}

void
gst_cl_tsdemux_take_message (GstMessage *message)
{
  Stamps *stamps = gst_message_has_name (message, "tsdemux") ?
      g_object_get_data (G_OBJECT (message->src), KEY) :
      NULL;
  guint pid;
  guint64 pts;

  if (stamps &&
      gst_structure_get (gst_message_get_structure (message), "pid",
          G_TYPE_UINT, &pid, "pts", G_TYPE_UINT64, &pts, NULL))
    stamps->pts[pid % PIDS] = gst_util_uint64_scale (pts, GST_SECOND, PTS_RATE);
}
