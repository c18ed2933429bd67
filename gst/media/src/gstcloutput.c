/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcloutput.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

/* What may pile up of a camera's video, during a compile or on a machine that
 * is too slow. */
#define MAX_DELAY SECONDS (60)
#define MAX_BYTES (256 << 20)
/* A file's packets that wait: enough to keep a decoder busy. */
#define FILE_PACKETS 32
/* Room before a first packet whose time is negative, for those that are stored
 * after it and shown before it. */
#define HEADROOM SECONDS (3600)
/* The least length of a gap event that stands for missing audio. */
#define SILENCE_STEP SECONDS (0.5)
/* A gap event needs caps, so a source with no audio has these. */
#define SILENCE_CAPS \
  "audio/x-raw,format=S16LE,layout=interleaved,rate=8000,channels=1"

static void
account (GstClOutlet *outlet, gpointer item, gint sign)
{
  if (GST_IS_BUFFER (item)) {
    outlet->bytes += sign * (gssize) gst_buffer_get_size (item);
    outlet->length += sign * (GstClockTimeDiff) GST_BUFFER_DURATION (item);
  }
}

/* Under the lock. Takes @item. */
static void
enqueue (GstClOutput *self, GstClOutlet *outlet, gpointer item)
{
  if (GST_IS_EVENT (item) && self->seqnum != GST_SEQNUM_INVALID)
    gst_event_set_seqnum (item, self->seqnum);
  account (outlet, item, 1);
  g_queue_push_tail (&outlet->queue, item);
  g_cond_broadcast (&self->cond);
}

static void
push_next (gpointer pad)
{
  GstClOutput *self = gst_pad_get_element_private (pad);
  GstClOutlet *outlet = &self->outlets[pad != self->outlets[GST_CL_VIDEO].pad];
  GstFlowReturn flow = GST_FLOW_OK;

  g_mutex_lock (&self->lock);
  while (!outlet->queue.head && !self->is_flushing)
    g_cond_wait (&self->cond, &self->lock);
  gpointer item = self->is_flushing ? NULL : g_queue_pop_head (&outlet->queue);
  gboolean has_failed = self->has_failed;
  if (item)
    account (outlet, item, -1);
  /* A file's thread is woken once there is room for many packets. */
  if (outlet->queue.length == FILE_PACKETS / 2)
    g_cond_broadcast (&self->cond);
  g_mutex_unlock (&self->lock);

  if (!item)
    gst_pad_pause_task (pad);
  else if (GST_IS_EVENT (item))
    gst_pad_push_event (pad, item);
  else if (has_failed)
    gst_buffer_unref (item);
  else
    flow = gst_pad_push (pad, item);

  /* Whatever becomes of the audio, the video goes on. */
  if (flow == GST_FLOW_OK || outlet != &self->outlets[GST_CL_VIDEO])
    return;
  if (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR (self->element, flow);
  g_mutex_lock (&self->lock);
  self->has_failed = TRUE;
  g_mutex_unlock (&self->lock);
  gst_cl_alarm_ring (&self->alarm);
}

void
gst_cl_output_start (
    GstClOutput *self, const GstSegment *segment, guint32 seqnum)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->segment = *segment;
  self->seqnum = seqnum;
  self->group = self->group ? self->group : gst_util_group_id_next ();
  self->origin = 0;
  self->orientation = NULL;
  self->is_flushing = self->has_failed = FALSE;
  for (guint i = 0; i < GST_CL_MEDIA && self->outlets[i].pad; i++) {
    GstClOutlet *outlet = &self->outlets[i];
    g_autofree gchar *id =
        g_strdup_printf ("%08x/%s", self->group, GST_PAD_NAME (outlet->pad));
    GstEvent *start = gst_event_new_stream_start (id);

    *outlet = (GstClOutlet){ .pad = outlet->pad, .position = segment->start };
    gst_event_set_group_id (start, self->group);
    enqueue (self, outlet, start);
    gst_pad_start_task (outlet->pad, push_next, outlet->pad, NULL);
  }
}

void
gst_cl_output_forget_seek (GstClOutput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->outlets[GST_CL_VIDEO].caps)
    return;
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    self->outlets[i].position = 0;
}

void
gst_cl_output_flush (GstClOutput *self)
{
  g_mutex_lock (&self->lock);
  self->is_flushing = TRUE;
  g_cond_broadcast (&self->cond);
  g_mutex_unlock (&self->lock);
  gst_cl_alarm_ring (&self->alarm);
}

void
gst_cl_output_stop (GstClOutput *self)
{
  for (guint i = 0; i < GST_CL_MEDIA && self->outlets[i].pad; i++) {
    gst_pad_stop_task (self->outlets[i].pad);
    g_queue_clear_full (
        &self->outlets[i].queue, (GDestroyNotify) gst_mini_object_unref);
    gst_clear_caps (&self->outlets[i].caps);
  }
}

gboolean
gst_cl_output_is_open (GstClOutput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return !self->is_flushing && !self->has_failed;
}

void
gst_cl_output_await_room (GstClOutput *self, GstClMedium medium)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (
      self->outlets[medium].queue.length > FILE_PACKETS && !self->is_flushing)
    g_cond_wait (&self->cond, &self->lock);
}

/* The segment in terms of PTS. */
static GstSegment
get_segment (const GstClOutput *self)
{
  GstSegment segment = self->segment;

  segment.position = segment.start += self->origin;
  if (GST_CLOCK_TIME_IS_VALID (segment.stop))
    segment.stop += self->origin;
  return segment;
}

/* Under the lock. A segment must come after the first caps. */
static void
set_caps (GstClOutput *self, GstClOutlet *outlet, GstCaps *caps)
{
  GstSegment segment = get_segment (self);

  if (outlet->caps && gst_caps_is_strictly_equal (outlet->caps, caps))
    return;
  enqueue (self, outlet, gst_event_new_caps (caps));
  if (!outlet->caps)
    enqueue (self, outlet, gst_event_new_segment (&segment));
  gst_caps_replace (&outlet->caps, caps);
}

/* Under the lock. */
static void
skip (GstClOutput *self, GstClOutlet *outlet, GstClockTimeDiff time)
{
  time = MIN ((GstClockTime) MAX (time, 0), self->segment.stop);
  if (!outlet->caps || time <= outlet->position)
    return;
  enqueue (self, outlet,
      gst_event_new_gap (
          self->origin + outlet->position, time - outlet->position));
  outlet->position = time;
}

/* Under the lock. Returns whether a camera's @packet must be left out. */
static gboolean
overflows (const GstClOutlet *outlet, const GstClPacket *packet)
{
  /* What follows a dropped packet cannot be decoded before a key frame. */
  return GST_CLOCK_STIME_IS_VALID (packet->arrival) &&
      (outlet->length > MAX_DELAY || outlet->bytes > MAX_BYTES ||
          (outlet->is_dropping && !packet->is_key));
}

static GstBuffer *
stamp (const GstClPacket *packet, GstClockTime pts, gint64 date)
{
  GstBuffer *buffer = gst_buffer_copy (packet->buffer);

  /* Only the PTS was repaired, so a DTS that differs has to go. */
  buffer->dts = GST_BUFFER_PTS_IS_VALID (buffer) && buffer->dts == buffer->pts ?
      pts :
      GST_CLOCK_TIME_NONE;
  buffer->pts = pts;
  buffer->duration = packet->duration;
  if (!packet->is_key)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  if (date > 0)
    gst_buffer_add_reference_timestamp_meta (
        buffer, gst_cl_unix_time_caps (), date, GST_CLOCK_TIME_NONE);
  return buffer;
}

void
gst_cl_output_add (GstClOutput *self, const GstClPacket *packet, gint64 date,
    const gchar *orientation)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClOutlet *outlet = &self->outlets[packet->medium];
  gboolean is_video = packet->medium == GST_CL_VIDEO;
  gboolean was_dropping = outlet->is_dropping, is_first = !outlet->caps;

  if (is_video && is_first && packet->time < 0)
    self->origin = HEADROOM - packet->time;
  outlet->is_dropping = overflows (outlet, packet);
  if (outlet->is_dropping && !was_dropping)
    GST_INFO_OBJECT (outlet->pad, "downstream is far behind: dropping packets");
  if (outlet->is_dropping || self->is_flushing || !outlet->pad ||
      packet->time + self->origin < 0)
    return;

  set_caps (self, outlet, packet->caps);
  if (is_video && orientation != self->orientation)
    enqueue (self, outlet,
        gst_event_new_tag (gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION,
            orientation ? orientation : "rotate-0", NULL)));
  self->orientation = is_video ? orientation : self->orientation;

  /* A seek may have gone too far, or into a hole. */
  if (is_video &&
      (packet->follows_hole || was_dropping ||
          (is_first && self->segment.start > 0 &&
              packet->time - outlet->position >= LEAST_LOSS))) {
    GstStructure *lost = gst_cl_notice_new_lost (&self->segment,
        outlet->position, MAX (packet->time, 0),
        was_dropping ? "video was left out, since downstream is far behind" :
                       "the video is missing");

    /* A handler of the message may ask the element for its delay. */
    g_mutex_unlock (&self->lock);
    if (lost)
      gst_cl_output_notify (self, lost);
    g_mutex_lock (&self->lock);
    skip (self, outlet, packet->time);
  } else if (is_first && GST_CLOCK_STIME_IS_VALID (packet->arrival)) {
    skip (self, outlet, packet->time);
  }
  enqueue (self, outlet, stamp (packet, self->origin + packet->time, date));
  outlet->position = MAX (outlet->position, packet->time + packet->duration);
}

void
gst_cl_output_skip (
    GstClOutput *self, GstClMedium medium, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClOutlet *outlet = &self->outlets[medium];

  if (!outlet->pad || !self->outlets[GST_CL_VIDEO].caps)
    return;
  if (!outlet->caps) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (SILENCE_CAPS);

    set_caps (self, outlet, caps);
    time = MAX (time, outlet->position + 1);
  } else if (medium == GST_CL_AUDIO && time < outlet->position + SILENCE_STEP) {
    return;
  }
  skip (self, outlet, time);
}

void
gst_cl_output_notify (GstClOutput *self, GstStructure *notice)
{
  GST_INFO_OBJECT (self->element, "%" GST_PTR_FORMAT, notice);

  GstEvent *event = gst_cl_notice_post (self->element, notice);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  enqueue (self, &self->outlets[GST_CL_VIDEO], event);
}

void
gst_cl_output_end (GstClOutput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < GST_CL_MEDIA && self->outlets[i].pad; i++)
    enqueue (self, &self->outlets[i], gst_event_new_eos ());
}

GstClockTimeDiff
gst_cl_output_get_position (GstClOutput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->outlets[GST_CL_VIDEO].position;
}

GstClockTimeDiff
gst_cl_output_get_delay (GstClOutput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->outlets[GST_CL_VIDEO].length;
}
