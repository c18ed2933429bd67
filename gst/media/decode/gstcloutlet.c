/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcloutlet.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

#define LOCK(self) \
  g_autoptr (GRecMutexLocker) locker = \
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK ((self)->pad))

typedef struct {
  GstEvent *event;
  /* The highest PTS before it. */
  GstClockTimeDiff after;
} Deferred;

void
gst_cl_outlet_notify (GstClFrameOutlet *self, GstStructure *notice)
{
  GstElement *element = GST_PAD_PARENT (self->pad);
  LOCK (self);

  GST_INFO_OBJECT (element, "%" GST_PTR_FORMAT, notice);
  gst_pad_push_event (self->pad, gst_cl_notice_post (element, notice));
}

/* Returns FALSE if there are no caps yet, which must come first. */
static gboolean
start_segment (GstClFrameOutlet *self)
{
  if (!gst_pad_has_current_caps (self->pad))
    return FALSE;
  if (self->segment_event)
    gst_pad_push_event (self->pad, g_steal_pointer (&self->segment_event));
  return TRUE;
}

static void
tell_losses (GstClFrameOutlet *self)
{
  GstStructure *notice;
  guint64 start, duration;

  while ((notice = g_queue_pop_head (&self->ledger.notices))) {
    gboolean is_stretch = gst_structure_get (notice, "running-time",
        G_TYPE_UINT64, &start, "duration", G_TYPE_UINT64, &duration, NULL);

    gst_cl_outlet_notify (self, notice);
    if (is_stretch && start_segment (self))
      gst_pad_push_event (self->pad,
          gst_event_new_gap (gst_segment_position_from_running_time (
                                 &self->segment, GST_FORMAT_TIME, start),
              duration / ABS (self->segment.applied_rate)));
  }
}

/* Lets out the events that go before a frame at @time. */
static void
release (GstClFrameOutlet *self, GstClockTimeDiff time)
{
  while (self->events.head &&
      ((Deferred *) self->events.head->data)->after < time) {
    g_autofree Deferred *next = g_queue_pop_head (&self->events);
    gboolean is_gap = GST_EVENT_TYPE (next->event) == GST_EVENT_GAP;

    if (is_gap) {
      gst_cl_ledger_add_gap (&self->ledger, next->event);
      tell_losses (self);
    }
    if (is_gap && !start_segment (self))
      gst_event_unref (next->event);
    else
      gst_pad_push_event (self->pad, next->event);
  }
}

void
gst_cl_outlet_expect (GstClFrameOutlet *self, GstBuffer *packet)
{
  const GstReferenceTimestampMeta *date =
      gst_buffer_get_reference_timestamp_meta (
          packet, gst_cl_unix_time_caps ());
  LOCK (self);

  self->to_unix = date && GST_BUFFER_PTS_IS_VALID (packet) ?
      date->timestamp - packet->pts :
      0;
  if (GST_BUFFER_PTS_IS_VALID (packet))
    self->latest = MAX (self->latest, (GstClockTimeDiff) packet->pts);
  /* A camera is not watched until its first frame. */
  if (self->segment.rate > 0 && (!self->is_live || self->has_frames))
    gst_cl_ledger_add_packet (&self->ledger, packet);
}

void
gst_cl_outlet_defer (GstClFrameOutlet *self, GstEvent *event)
{
  Deferred deferred = { .event = event, .after = self->latest };
  LOCK (self);

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment (event, &self->segment);
    gst_event_take (&self->segment_event, event);
  } else {
    g_queue_push_tail (&self->events, g_memdup2 (&deferred, sizeof deferred));
  }
}

gboolean
gst_cl_outlet_set_caps (GstClFrameOutlet *self, GstCaps *caps)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->pad);
  LOCK (self);

  if (current && gst_caps_is_strictly_equal (current, caps))
    return TRUE;

  /* A queue takes a caps event at once, whatever fails further on. */
  g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (self->pad, caps);
  return !gst_caps_is_empty (taken) && gst_pad_set_caps (self->pad, caps);
}

/* Returns whether the frame is within the segment, and `max-rate` has room. */
static gboolean
choose (GstClFrameOutlet *self, GstBuffer **frame, gboolean is_stand_in)
{
  GstClockTime pts = (*frame)->pts;
  GstClockTimeDiff step = GST_CLOCK_DIFF (self->last_passed, pts);
  GstClockTimeDiff interval;

  if (!GST_CLOCK_TIME_IS_VALID (pts))
    return TRUE;
  GST_OBJECT_LOCK (GST_PAD_PARENT (self->pad));
  interval =
      *self->max_rate > 0 ? SECONDS (MIN (1 / *self->max_rate, G_MAXINT)) : 0;
  GST_OBJECT_UNLOCK (GST_PAD_PARENT (self->pad));
  /* A tenth of the interval allows for timestamps that were rounded. A stand-in
   * that lasts for an interval keeps to the rate by itself, and the frame
   * before it does not cover its time. */
  GstClockTimeDiff least = interval - interval / 10;
  gboolean is_early = self->has_passed && step >= 0 && step < least &&
      !(is_stand_in && (GstClockTimeDiff) (*frame)->duration >= least);
  if (pts < self->segment.start || pts >= self->segment.stop || is_early)
    return FALSE;
  self->has_passed = TRUE;
  self->last_passed = pts;

  /* It stands for those that are left out, which would otherwise be a hole. */
  if ((*frame)->duration < (GstClockTime) interval) {
    *frame = gst_buffer_make_writable (*frame);
    (*frame)->duration = interval;
  }
  return TRUE;
}

GstFlowReturn
gst_cl_outlet_push (
    GstClFrameOutlet *self, GstBuffer *frame, gboolean is_stand_in)
{
  LOCK (self);

  start_segment (self);
  release (
      self, GST_BUFFER_PTS_IS_VALID (frame) ? (gint64) frame->pts : G_MAXINT64);
  /* What is made up for missing pictures is passed on, but does not count. */
  if (!GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED)) {
    gst_cl_ledger_add_frame (&self->ledger, frame, is_stand_in);
    self->has_frames = TRUE;
  }
  tell_losses (self);

  if (!choose (self, &frame, is_stand_in)) {
    gst_buffer_unref (frame);
    return GST_FLOW_OK;
  }

  /* Most decoders carry the meta over themselves. */
  if (self->to_unix && GST_BUFFER_PTS_IS_VALID (frame) &&
      !gst_buffer_get_reference_timestamp_meta (
          frame, gst_cl_unix_time_caps ())) {
    frame = gst_buffer_make_writable (frame);
    gst_buffer_add_reference_timestamp_meta (frame, gst_cl_unix_time_caps (),
        frame->pts + self->to_unix, GST_CLOCK_TIME_NONE);
  }

  GstFlowReturn flow = gst_pad_push (self->pad, frame);
  g_atomic_int_set (&self->flow, flow);
  return flow;
}

void
gst_cl_outlet_release (GstClFrameOutlet *self, gboolean is_break)
{
  LOCK (self);

  release (self, G_MAXINT64);
  if (!is_break)
    return;
  gst_cl_ledger_close (&self->ledger);
  tell_losses (self);
  start_segment (self);
  self->has_frames = self->latest = 0;
}

void
gst_cl_outlet_reset (GstClFrameOutlet *self)
{
  while (self->events.head) {
    g_autofree Deferred *next = g_queue_pop_head (&self->events);

    gst_event_unref (next->event);
  }
  gst_clear_event (&self->segment_event);
  *self = (GstClFrameOutlet){ .pad = self->pad,
    .max_rate = self->max_rate,
    .ledger.segment = &self->segment };
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
}
