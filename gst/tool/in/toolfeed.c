/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolfeed.h"

#include "gst/record/gstcltime.h"
#include "toolaligner.h"
#include "toolretimer.h"

/* A lag is the least of this period and the one before. That outlasts a jam on
 * the network, and still follows a camera whose clock runs wrong. */
#define LAG_PERIOD (5 * (GstClockTimeDiff) GST_SECOND)
/* Sender reports that are further than this from the arrivals are wrong. */
#define MAX_SKEW (3 * (GstClockTimeDiff) GST_SECOND)

typedef struct {
  ToolRetimer retimer;
  guint64 count;
  gboolean has_times;
  /* For packets with no time: that of the next, and the first arrival. */
  GstClockTimeDiff next, first_arrival;
  /* What makes a time into the sender's, if its reports have told. */
  GstClockTimeDiff to_ntp;
  /* Under the lock for the figures. */
  GstClockTimeDiff lags[2], period_end;
} Track;

struct _ToolFeed {
  const gint *is_camera;
  gboolean has_own_clocks;
  ToolPacketFunc func;
  gpointer data;
  GstCaps *ntp;

  /* It is held while a packet is passed on, which can wait for the decoder. */
  GMutex stream_lock;
  gboolean is_closed;
  Track tracks[GST_CL_MEDIA];
  ToolAligner sound;

  GMutex figures_lock;
  gboolean has_video, is_passing;
  gint64 last_video;
};

ToolFeed *
tool_feed_new (const gint *is_camera, gboolean has_own_clocks,
    ToolPacketFunc func, gpointer data)
{
  ToolFeed *self = g_new (ToolFeed, 1);

  *self = (ToolFeed){ is_camera, has_own_clocks, func, data,
    gst_caps_new_empty_simple ("timestamp/x-ntp"), .sound = { func, data },
    .last_video = g_get_monotonic_time () };
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    self->tracks[i].to_ntp = GST_CLOCK_STIME_NONE;
  g_mutex_init (&self->stream_lock);
  g_mutex_init (&self->figures_lock);
  return self;
}

void
tool_feed_free (ToolFeed *self)
{
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    g_queue_clear_full (&self->tracks[i].retimer.waiting, tool_packet_free);
  tool_aligner_restart (&self->sound, TRUE);
  gst_caps_unref (self->ntp);
  g_mutex_clear (&self->stream_lock);
  g_mutex_clear (&self->figures_lock);
  g_free (self);
}

static void
measure (ToolFeed *self, Track *track, const ToolPacket *packet)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->figures_lock);
  const GstReferenceTimestampMeta *ntp =
      gst_buffer_get_reference_timestamp_meta (packet->buffer, self->ntp);
  /* Sound cannot be sent until its end has been heard. */
  GstClockTimeDiff lag = packet->arrival - packet->time -
      (packet->medium == GST_CL_SOUND ? packet->duration : 0);

  if (packet->arrival >= track->period_end) {
    track->lags[1] = track->period_end ? track->lags[0] : lag;
    track->lags[0] = lag;
    track->period_end = packet->arrival + LAG_PERIOD;
  }
  track->lags[0] = MIN (track->lags[0], lag);
  /* A quarter of the range is 146 years, and leaves room for sums. */
  if (ntp && ntp->timestamp < G_MAXUINT64 / 4)
    track->to_ntp = (GstClockTimeDiff) ntp->timestamp - packet->time;
}

static GstClockTimeDiff
get_lag (ToolFeed *self, GstClMedium medium)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->figures_lock);
  const Track *track = &self->tracks[medium];

  return track->period_end ? MIN (track->lags[0], track->lags[1]) :
                             GST_CLOCK_STIME_NONE;
}

static GstClockTimeDiff
find_sound_shift (ToolFeed *self)
{
  GstClockTimeDiff lag = get_lag (self, GST_CL_VIDEO);
  GstClockTimeDiff video = self->tracks[GST_CL_VIDEO].to_ntp;
  GstClockTimeDiff sound = self->tracks[GST_CL_SOUND].to_ntp;

  if (!GST_CLOCK_STIME_IS_VALID (lag))
    return GST_CLOCK_STIME_NONE;

  GstClockTimeDiff shift = get_lag (self, GST_CL_SOUND) - lag;
  return GST_CLOCK_STIME_IS_VALID (video) && GST_CLOCK_STIME_IS_VALID (sound) &&
          ABS (sound - video - shift) < MAX_SKEW ?
      sound - video :
      shift;
}

static void
pass_on (ToolFeed *self, Track *track)
{
  ToolPacket *packet;

  while ((packet = tool_retimer_pop (&track->retimer, self->is_closed))) {
    if (GST_CLOCK_STIME_IS_VALID (packet->arrival))
      measure (self, track, packet);
    if (packet->medium == GST_CL_SOUND && self->has_own_clocks)
      tool_aligner_push (&self->sound, packet, find_sound_shift (self));
    else
      self->func (packet, self->data);
    tool_packet_free (packet);
  }
}

static void
note_video (ToolFeed *self, gboolean is_passing)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->figures_lock);

  self->has_video = TRUE;
  self->is_passing = is_passing;
  self->last_video = g_get_monotonic_time ();
}

void
tool_feed_push (ToolFeed *self, GstClMedium medium, GstPad *pad,
    GstBuffer *buffer, const gchar *orientation)
{
  GstClockTimeDiff now = g_get_monotonic_time () * (gint64) GST_USECOND;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stream_lock);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gboolean is_camera = g_atomic_int_get (self->is_camera);
  Track *track = &self->tracks[medium];

  if (self->is_closed || !caps)
    return;

  /* A camera's driver has only a few buffers, and needs them back. */
  g_autoptr (GstBuffer) own =
      buffer->pool ? gst_buffer_copy_deep (buffer) : gst_buffer_ref (buffer);
  ToolPacket packet = { medium, own, caps, orientation, track->count++,
    !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT),
    gst_cl_running_time (
        pad, GST_BUFFER_PTS_IS_VALID (buffer) ? buffer->pts : buffer->dts),
    gst_cl_frame_duration (buffer), is_camera ? now : GST_CLOCK_STIME_NONE };

  if (packet.number == 0)
    track->first_arrival = now;
  if (GST_CLOCK_STIME_IS_VALID (packet.time))
    track->has_times = TRUE;
  else
    packet.time = is_camera && !track->has_times ? now - track->first_arrival :
                                                   track->next;
  track->next = packet.time + packet.duration;
  tool_retimer_push (&track->retimer, tool_packet_copy (&packet));

  if (medium == GST_CL_VIDEO)
    note_video (self, TRUE);
  pass_on (self, track);
  if (medium == GST_CL_VIDEO)
    note_video (self, FALSE);
}

void
tool_feed_close (ToolFeed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stream_lock);

  self->is_closed = TRUE;
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    pass_on (self, &self->tracks[i]);
}

gboolean
tool_feed_has_video (ToolFeed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->figures_lock);

  return self->has_video;
}

gdouble
tool_feed_get_silence (ToolFeed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->figures_lock);

  return self->is_passing ?
      0 :
      (gdouble) (g_get_monotonic_time () - self->last_video) / G_USEC_PER_SEC;
}

GstClockTimeDiff
tool_feed_get_lag (ToolFeed *self)
{
  return get_lag (self, GST_CL_VIDEO);
}
