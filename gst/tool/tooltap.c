/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooltap.h"

#include "tooltime.h"

static void
stamp (ToolTap *self, GstBuffer *buffer)
{
  gint64 now = g_get_monotonic_time ();
  GstClockTime known =
      GST_BUFFER_PTS_IS_VALID (buffer) ? buffer->pts : buffer->dts;

  if (!self->first_arrival)
    self->first_arrival = now;
  if (!GST_CLOCK_TIME_IS_VALID (known))
    known = buffer->dts = g_atomic_int_get (self->is_camera) ?
        (GstClockTime) (now - self->first_arrival) * GST_USECOND :
        self->next;
  self->next = known + tool_frame_duration (buffer);
}

static GstPadProbeReturn
see_packet (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolTap *self = data;
  GstBuffer *buffer = info->data = gst_buffer_make_writable (info->data);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  stamp (self, buffer);
  GstClockTimeDiff time = tool_running_time (
      pad, GST_BUFFER_PTS_IS_VALID (buffer) ? buffer->pts : buffer->dts);
  if (!caps || !GST_CLOCK_STIME_IS_VALID (time))
    return GST_PAD_PROBE_OK;

  if (self->backlog)
    tool_backlog_add (self->backlog, self->track, buffer, caps, time);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->epoch = g_get_real_time () - time / (GstClockTimeDiff) GST_USECOND;
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
see_tags (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolTap *self = data;
  g_autofree gchar *orientation = NULL;
  GstTagList *tags;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_TAG || self->first_arrival)
    return GST_PAD_PROBE_OK;
  gst_event_parse_tag (info->data, &tags);
  if (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation) &&
      !g_str_equal (orientation, "rotate-0"))
    self->orientation = g_intern_string (orientation);
  return GST_PAD_PROBE_OK;
}

void
tool_tap_attach (ToolTap *self, GstPad *pad)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, see_packet, self, NULL);
  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, see_tags, self, NULL);
}

gint64
tool_tap_get_epoch (ToolTap *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->epoch;
}
