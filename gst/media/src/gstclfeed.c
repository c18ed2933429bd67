/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfeed.h"

#include "gstclorder.h"
#include "gstclretimer.h"

/* A lag is the least of this period and the one before. That outlasts a jam on
 * the network, and still follows a camera whose clock runs wrong. */
#define LAG_PERIOD SECONDS (5)
/* Sender reports that are further than this from the arrivals are wrong. */
#define MAX_SKEW SECONDS (3)
/* A camera may start with a burst of old packets, which is over by then. */
#define SETTLING SECONDS (1)
/* Errors in the audio's time: one that nobody notices, and one that is too
 * large to correct gradually. */
#define TOLERANCE SECONDS (0.1)
#define LEAP SECONDS (1)
/* A gradual correction is one part in this many of the time that passes. */
#define SLEW 10
/* Audio packets that may wait for video that does not come: most of a minute.
 */
#define MAX_WAITING 2000

typedef struct {
  GstClRetimer retimer;
  guint64 count;
  gboolean has_times;
  /* For packets with no time: that of the next, and the first arrival. */
  GstClockTimeDiff next, first_arrival;
  /* The sender's NTP time less the packets' time, if its reports have told. */
  GstClockTimeDiff to_ntp;
  /* Under the state lock: the least lag in this period and in the last. */
  GstClockTimeDiff lags[2], period_end;
} Track;

struct _GstClFeed {
  const GstClRequest *request;
  /* In RTSP each track's times start from its first packet. */
  gboolean has_own_clocks;

  /* It is held while a packet is passed on, and guards all down to the next. */
  GMutex stream_lock;
  gboolean is_closed;
  Track tracks[GST_CL_MEDIA];
  GstClOrder order;
  /* Audio that waits until its offset from the video has settled, that offset,
   * and the arrival at which it was first known or last corrected. */
  GQueue audio;
  GstClockTimeDiff audio_offset, audio_since;
  gboolean is_audio_settled;

  GMutex state_lock;
  GstClFeedState state;
  guint pushes;
  GstClockTimeDiff last_video;
};

GstClFeed *
gst_cl_feed_new (const GstClRequest *request)
{
  GstClFeed *self = g_new (GstClFeed, 1);

  *self = (GstClFeed){ .request = request,
    .has_own_clocks = g_str_has_prefix (request->uri, "rtsp"),
    .audio_since = GST_CLOCK_STIME_NONE,
    .last_video = gst_cl_now () };
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    self->tracks[i].to_ntp = GST_CLOCK_STIME_NONE;
  return self;
}

void
gst_cl_feed_free (GstClFeed *self)
{
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    g_queue_clear_full (&self->tracks[i].retimer.waiting, gst_cl_packet_free);
  g_queue_clear_full (&self->audio, gst_cl_packet_free);
  gst_cl_order_clear (&self->order);
  g_free (self);
}

static void
measure (GstClFeed *self, Track *track, const GstClPacket *packet)
{
  static GstStaticCaps ntp_caps = GST_STATIC_CAPS ("timestamp/x-ntp");
  g_autoptr (GstCaps) caps = gst_static_caps_get (&ntp_caps);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->state_lock);
  const GstReferenceTimestampMeta *ntp =
      gst_buffer_get_reference_timestamp_meta (packet->buffer, caps);
  /* Audio cannot be sent until its end has been heard. */
  GstClockTimeDiff lag = packet->arrival - packet->time -
      (packet->medium == GST_CL_AUDIO ? packet->duration : 0);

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
get_lag (const Track *track)
{
  return track->period_end ? MIN (track->lags[0], track->lags[1]) :
                             GST_CLOCK_STIME_NONE;
}

/* Brings the audio's offset up to date. It goes by the sender reports where
 * those agree with the arrivals, and else by the arrivals. */
static void
align_audio (GstClFeed *self, GstClockTimeDiff arrival)
{
  const Track *video = &self->tracks[GST_CL_VIDEO],
              *audio = &self->tracks[GST_CL_AUDIO];
  GstClockTimeDiff offset = get_lag (audio) - get_lag (video);

  if (GST_CLOCK_STIME_IS_VALID (video->to_ntp) &&
      GST_CLOCK_STIME_IS_VALID (audio->to_ntp) &&
      ABS (audio->to_ntp - video->to_ntp - offset) < MAX_SKEW)
    offset = audio->to_ntp - video->to_ntp;
  if (!GST_CLOCK_STIME_IS_VALID (self->audio_since))
    self->audio_since = arrival;

  GstClockTimeDiff error = offset - self->audio_offset;
  GstClockTimeDiff passed = arrival - self->audio_since;
  GstClockTimeDiff most = CLAMP (passed, 0, TOLERANCE) / SLEW;
  if (!self->is_audio_settled || error > LEAP)
    self->audio_offset = offset;
  else if (ABS (error) > TOLERANCE)
    self->audio_offset += CLAMP (error, -most, most);
  self->is_audio_settled |= passed >= SETTLING;
  if (self->is_audio_settled)
    self->audio_since = MAX (self->audio_since, arrival);
}

/* Takes @packet, and moves it onto the video's times. */
static void
pass_on_audio (GstClFeed *self, GstClPacket *packet)
{
  if (self->audio.length >= MAX_WAITING)
    gst_cl_packet_free (g_queue_pop_head (&self->audio));
  g_queue_push_tail (&self->audio, packet);
  if (self->tracks[GST_CL_VIDEO].period_end)
    align_audio (self, packet->arrival);

  while (self->is_audio_settled && self->audio.head) {
    g_autoptr (GstClPacket) next = g_queue_pop_head (&self->audio);

    next->time += self->audio_offset;
    self->request->func (next, self->request->data);
  }
}

static void
pass_on (GstClFeed *self, GstClMedium medium)
{
  Track *track = &self->tracks[medium];
  GstClPacket *packet;

  while (medium == GST_CL_VIDEO &&
      (packet = gst_cl_order_pop (&self->order, self->is_closed)))
    gst_cl_retimer_push (&track->retimer, packet);
  while ((packet = gst_cl_retimer_pop (&track->retimer, self->is_closed))) {
    if (GST_CLOCK_STIME_IS_VALID (packet->arrival))
      measure (self, track, packet);
    if (medium == GST_CL_AUDIO && self->has_own_clocks) {
      pass_on_audio (self, packet);
    } else {
      self->request->func (packet, self->request->data);
      gst_cl_packet_free (packet);
    }
  }
}

/* Gives video that states no rate the one that was asked for. */
static void
assume_rate (GstClFeed *self, GstClPacket *packet)
{
  const GstClRequest *request = self->request;
  gint fps_n = 0, fps_d = 1;

  gst_structure_get_fraction (
      gst_caps_get_structure (packet->caps, 0), "framerate", &fps_n, &fps_d);
  if (fps_n > 0 || request->fps_n == 0)
    return;
  packet->caps = gst_caps_make_writable (packet->caps);
  gst_caps_set_simple (packet->caps, "framerate", GST_TYPE_FRACTION,
      request->fps_n, request->fps_d, NULL);
  packet->duration =
      gst_util_uint64_scale (GST_SECOND, request->fps_d, request->fps_n);
}

/* Under the stream lock. Takes @packet, whose buffer is passing @pad. */
static void
add (GstClFeed *self, GstClPacket *packet, GstPad *pad)
{
  Track *track = &self->tracks[packet->medium];
  GstClockTimeDiff pts = gst_cl_running_time (pad, packet->buffer->pts);
  GstClockTimeDiff dts = gst_cl_running_time (pad, packet->buffer->dts);
  gboolean is_camera = GST_CLOCK_STIME_IS_VALID (packet->arrival);

  packet->number = track->count++;
  if (packet->number == 0)
    track->first_arrival = packet->arrival;
  if (packet->medium == GST_CL_VIDEO)
    assume_rate (self, packet);
  if (!GST_CLOCK_STIME_IS_VALID (dts))
    dts = pts;
  /* A parser gives the first packet the time 0, whatever it knows. */
  track->has_times |= GST_CLOCK_STIME_IS_VALID (dts) && dts != 0;
  if (!GST_CLOCK_STIME_IS_VALID (dts))
    dts = is_camera && !track->has_times ?
        packet->arrival - track->first_arrival :
        track->next;
  packet->time = GST_CLOCK_STIME_IS_VALID (pts) ? pts : dts;
  track->next = dts + packet->duration;

  if (packet->medium == GST_CL_AUDIO) {
    gst_cl_retimer_push (&track->retimer, packet);
    return;
  }
  if (packet->number == 0 &&
      gst_cl_find_entry (packet->caps, packet->buffer) == GST_CL_ENTRY_NONE)
    packet->is_key = FALSE;
  g_mutex_lock (&self->state_lock);
  self->state.has_video = TRUE;
  self->state.is_untimed = !is_camera && !track->has_times &&
      packet->number > 0 && !GST_BUFFER_DURATION_IS_VALID (packet->buffer);
  g_mutex_unlock (&self->state_lock);
  gst_cl_order_push (&self->order, packet, dts);
}

static void
count_push (GstClFeed *self, gint change)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->state_lock);

  self->pushes += change;
  self->last_video = gst_cl_now ();
}

void
gst_cl_feed_push (
    GstClFeed *self, GstClMedium medium, GstPad *pad, GstBuffer *buffer)
{
  gboolean is_camera = g_atomic_int_get (self->request->is_camera);
  /* A file's video cannot come while its audio waits for room. */
  gboolean is_alive = medium == GST_CL_VIDEO || !is_camera;
  /* A camera's driver has only a few buffers, and needs them back. */
  g_autoptr (GstBuffer) own =
      buffer->pool ? gst_buffer_copy_deep (buffer) : gst_buffer_ref (buffer);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstClPacket packet = { .medium = medium,
    .buffer = own,
    .caps = caps,
    .is_key = !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT),
    .duration = gst_cl_frame_duration (buffer),
    .arrival = is_camera ? gst_cl_now () : GST_CLOCK_STIME_NONE };

  if (is_alive)
    count_push (self, 1);
  if (!is_camera)
    gst_cl_output_await_room (self->request->output, medium);
  g_mutex_lock (&self->stream_lock);
  if (!self->is_closed && caps) {
    add (self, gst_cl_packet_copy (&packet), pad);
    pass_on (self, medium);
  }
  g_mutex_unlock (&self->stream_lock);
  if (is_alive)
    count_push (self, -1);
}

void
gst_cl_feed_close (GstClFeed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stream_lock);

  self->is_closed = TRUE;
  for (guint i = 0; i < GST_CL_MEDIA; i++)
    pass_on (self, i);
}

GstClFeedState
gst_cl_feed_get_state (GstClFeed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->state_lock);
  GstClFeedState state = self->state;

  state.silence = self->pushes ? 0 : gst_cl_now () - self->last_video;
  state.lag = get_lag (&self->tracks[GST_CL_VIDEO]);
  return state;
}
