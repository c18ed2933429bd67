/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooloutlet.h"

/* The timestamp of running time 0, so that those before it are not negative. */
#define ORIGIN (1000 * (3600 * (GstClockTimeDiff) GST_SECOND))

GstPad *
tool_outlet_new (GstPad *sink)
{
  GstPad *outlet = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));

  gst_pad_set_active (outlet, TRUE);
  gst_pad_link_full (outlet, sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_push_event (
      outlet, gst_event_new_stream_start (GST_PAD_NAME (outlet)));
  return outlet;
}

void
tool_outlet_free (GstPad *outlet)
{
  gst_pad_set_active (outlet, FALSE);
  gst_object_unref (outlet);
}

static void
start_segment (GstPad *outlet, const gchar *orientation)
{
  g_autoptr (GstEvent) sent =
      gst_pad_get_sticky_event (outlet, GST_EVENT_SEGMENT, 0);
  GstSegment segment;

  if (sent)
    return;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.position = ORIGIN;
  gst_pad_push_event (outlet, gst_event_new_segment (&segment));
  if (orientation)
    gst_pad_push_event (outlet,
        gst_event_new_tag (
            gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL)));
}

GstFlowReturn
tool_outlet_push (GstPad *outlet, const ToolPacket *packet)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (outlet);
  GstBuffer *buffer = gst_buffer_copy (packet->buffer);
  GstClockTime stamp = MAX (ORIGIN + packet->time, 0);

  if (!caps || !gst_caps_is_strictly_equal (caps, packet->caps))
    gst_pad_push_event (outlet, gst_event_new_caps (packet->caps));
  start_segment (outlet, packet->orientation);

  /* Only one of the two was repaired, so a DTS that differs has to go. */
  gboolean has_pts = GST_BUFFER_PTS_IS_VALID (buffer);
  buffer->dts =
      !has_pts || buffer->dts == buffer->pts ? stamp : GST_CLOCK_TIME_NONE;
  buffer->pts = has_pts ? stamp : GST_CLOCK_TIME_NONE;
  return gst_pad_push (outlet, buffer);
}

void
tool_outlet_advance (GstPad *outlet, GstClockTimeDiff time)
{
  start_segment (outlet, NULL);
  gst_pad_push_event (
      outlet, gst_event_new_gap (ORIGIN + time, GST_CLOCK_TIME_NONE));
}
