/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltimeline.h"

#include "gst/base/gstclprotocol.h"

/* Frames a second, where nothing says otherwise. */
#define USUAL_RATE 30
/* From this rate up, caps give a container's clock and not a camera's pace. */
#define CLOCK_RATE 1000
/* Networks and reordered frames move a timestamp by this much, either way. */
#define JITTER (250 * GST_MSECOND)
/* A step of this many usual ones is no jump: a frame was dropped, and the next
 * is a little late. */
#define LONGEST_STEP 2.5
/* What a frame takes while timestamps that fell behind catch up: well under any
 * camera's step. */
#define CATCH_UP_STEP (2 * GST_MSECOND)
/* Nanoseconds. A longer span could overflow a GstClockTimeDiff in a sum. */
#define LONGEST_SPAN 0x1p62

/* The caps of the clock time that rtspsrc takes from RTCP's sender reports. */
#define NTP_TIME_CAPS "timestamp/x-ntp"
/* Nanoseconds from NTP's epoch, which is 1900, to that of Unix. */
#define NTP_TO_UNIX (G_GUINT64_CONSTANT (2208988800) * GST_SECOND)

/* @time times @factor, which is above 0. */
static GstClockTime
scale (GstClockTime time, gdouble factor)
{
  return factor == 1 ? time :
                       (GstClockTime) MIN (time * factor + 0.5, LONGEST_SPAN);
}

static GstClMoment
locate (const GstSegment *segment, GstClockTime pts, GstClockTime duration)
{
  GstClMoment moment = {
    .pts = pts,
    .duration = duration,
    .running_time = GST_CLOCK_TIME_NONE,
    .stream_time = GST_CLOCK_TIME_NONE,
    .speed = ABS (segment->rate * segment->applied_rate),
  };

  if (segment->format == GST_FORMAT_TIME) {
    moment.running_time =
        gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts);
    moment.stream_time =
        gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts);
  }
  return moment;
}

/* The time of @buffer's reference timestamp meta whose caps have this @name. */
static GstClockTime
find_reference (GstBuffer *buffer, const gchar *name)
{
  const GstReferenceTimestampMeta *meta;
  gpointer state = NULL;

  while (
      (meta = (GstReferenceTimestampMeta *) gst_buffer_iterate_meta_filtered (
           buffer, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE))) {
    if (gst_caps_get_size (meta->reference) > 0 &&
        gst_structure_has_name (
            gst_caps_get_structure (meta->reference, 0), name))
      return meta->timestamp;
  }
  return GST_CLOCK_TIME_NONE;
}

static void
read_clock (GstClMoment *moment, GstBuffer *buffer)
{
  GstClockTime time = find_reference (buffer, GST_CL_UNIX_TIME_CAPS);

  if (!GST_CLOCK_TIME_IS_VALID (time)) {
    GstClockTime ntp = find_reference (buffer, NTP_TIME_CAPS);

    /* A camera whose clock was never set counts from its own start. */
    if (!GST_CLOCK_TIME_IS_VALID (ntp) || ntp < NTP_TO_UNIX)
      return;
    time = ntp - NTP_TO_UNIX;
  }
  moment->unix_time = time;
  moment->has_unix_time = TRUE;
}

/* Works out @moment's clock time from that of @known, if that has one. It is
 * the footage's clock, so it follows the rate of play, even in reverse. */
static void
infer_clock (
    GstClMoment *moment, const GstClMoment *known, const GstSegment *segment)
{
  gdouble shift = GST_CLOCK_DIFF (known->running_time, moment->running_time) *
      segment->rate * segment->applied_rate;

  if (!known->has_unix_time || ABS (shift) >= LONGEST_SPAN ||
      (shift < 0 && (GstClockTime) -shift > known->unix_time))
    return;
  moment->unix_time = known->unix_time + (GstClockTimeDiff) shift;
  moment->has_unix_time = TRUE;
}

static GstClockTime
running_length (const GstSegment *segment, GstClockTime duration)
{
  gdouble length = duration / ABS (segment->rate);

  return GST_CLOCK_TIME_IS_VALID (duration) && length < LONGEST_SPAN ? length :
                                                                       0;
}

/* The stamp of @moment, which follows the present. At a new rate of play,
 * stamps go on from where the segment starts. */
static GstClockTime
take_stamp (
    GstClTimeline *self, const GstSegment *segment, const GstClMoment *moment)
{
  if (self->anchored)
    self->shift += scale (segment->base, self->now.speed) -
        scale (segment->base, moment->speed);
  else
    self->shift = 0;
  return GST_CLOCK_TIME_IS_VALID (moment->running_time) ?
      scale (moment->running_time, moment->speed) + self->shift :
      GST_CLOCK_TIME_NONE;
}

/* Rounded up, so that whole seconds of frames are not a little short. */
static GstClockTime
nominal_step (const GstVideoInfo *info)
{
  return info->fps_n > 0 && info->fps_d > 0 &&
          info->fps_n / info->fps_d < CLOCK_RATE ?
      gst_util_uint64_scale_int_ceil (GST_SECOND, info->fps_d, info->fps_n) :
      GST_SECOND / USUAL_RATE + 1;
}

/* How long after the present @stamp claims to be. */
static GstClockTimeDiff
lead (const GstClTimeline *self, GstClockTime stamp)
{
  return (GstClockTimeDiff) (stamp + self->offset - self->now.elapsed);
}

static void
anchor (GstClTimeline *self, GstClockTime stamp)
{
  self->offset = self->now.elapsed - stamp;
  self->anchored = TRUE;
}

/* Lets the @next timestamp judge the one in doubt. */
static void
settle_doubt (GstClTimeline *self, GstClockTime next)
{
  if (!self->in_doubt)
    return;

  gboolean goes_on = GST_CLOCK_TIME_IS_VALID (next) &&
      GST_CLOCK_DIFF (self->stamp, next) >= 0 &&
      (self->forwards || lead (self, next) < 0);
  if (!goes_on) {
    self->jump = GST_CL_JUMP_STRAY;
  } else if (self->forwards) {
    self->late = MAX (lead (self, self->stamp), 0);
    self->now.elapsed += self->late;
    self->frame += self->late;
    if (self->late > LONGEST_STEP * (next - self->stamp))
      self->jump = GST_CL_JUMP_HOLE;
  } else {
    anchor (self, self->stamp);
  }
}

static void
move_on (GstClTimeline *self, GstClockTime stamp)
{
  self->jump = GST_CL_JUMP_NONE;
  self->late = 0;
  settle_doubt (self, stamp);
  self->in_doubt = FALSE;
}

void
gst_cl_timeline_frame (GstClTimeline *self, const GstSegment *segment,
    const GstVideoInfo *info, GstBuffer *buffer)
{
  GstClMoment now =
      locate (segment, GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer));
  GstClockTime stamp = take_stamp (self, segment, &now);
  GstClockTime nominal =
      scale (nominal_step (info), ABS (segment->applied_rate));
  GstClockTime usual = self->pace ? self->pace : nominal, step = nominal;
  gboolean stamped = GST_CLOCK_TIME_IS_VALID (stamp), measured = FALSE;

  move_on (self, stamp);
  /* A jump that has just been confirmed may be the stream's new pace. */
  GstClockTime slowest = MAX (MAX (usual, nominal),
      MAX (self->late,
          scale (running_length (segment, now.duration), now.speed)));
  gdouble longest = MAX (JITTER, LONGEST_STEP * slowest);

  /* A repeated timestamp tells no more than a missing one. */
  if (stamped && self->anchored && stamp != self->stamp) {
    GstClockTimeDiff ahead = lead (self, stamp);

    self->forwards = ahead > 0;
    self->in_doubt = ahead > longest || ahead < -JITTER;
    measured = self->forwards && !self->in_doubt;
    if (measured)
      step = ahead;
    else if (self->in_doubt)
      step = usual;
    else
      step = MIN (usual, (GstClockTime) CATCH_UP_STEP);
  }

  now.elapsed = self->begun ? self->now.elapsed + step : 0;
  now.running_time = stamped ? now.running_time : self->expected;
  read_clock (&now, buffer);
  /* A gap event's time is a hole, as far as it goes beyond a usual step. */
  if (self->now.elapsed > self->frame)
    step = MIN (now.elapsed - self->frame, MAX (step, slowest));

  self->now = now;
  self->step = (gdouble) step / GST_SECOND;
  self->begun = TRUE;
  self->frame = now.elapsed;
  self->expected = now.running_time + scale (nominal, 1 / now.speed);
  if (measured)
    self->pace = step;
  if (stamped)
    self->stamp = stamp;
  if (stamped && !self->anchored)
    anchor (self, stamp);
}

void
gst_cl_timeline_gap (
    GstClTimeline *self, const GstSegment *segment, GstEvent *event)
{
  GstClockTime start, duration;

  gst_event_parse_gap (event, &start, &duration);
  GstClMoment end = locate (segment, start, duration);
  GstClockTime length = running_length (segment, duration);
  gboolean stamped = GST_CLOCK_TIME_IS_VALID (end.running_time);

  /* In reverse, a gap ends at its timestamp. */
  if (!stamped)
    end.running_time = self->expected + length;
  else if (segment->rate > 0)
    end.running_time += length;
  GstClockTime stamp = take_stamp (self, segment, &end);
  move_on (self, stamped ? stamp : GST_CLOCK_TIME_NONE);

  /* Upstream says that this time has passed, so it needs no confirming. */
  GstClockTimeDiff ahead = lead (self, stamp);
  gboolean follows = stamped && self->anchored && ahead >= -JITTER;
  end.elapsed = self->now.elapsed +
      (follows ? (guint64) MAX (ahead, 0) : scale (length, end.speed));
  infer_clock (&end, &self->now, segment);

  self->now = end;
  self->begun = TRUE;
  self->expected = end.running_time;
  self->stamp = GST_CLOCK_TIME_NONE;
  if (stamped && !follows)
    anchor (self, stamp);
}

void
gst_cl_timeline_restart (GstClTimeline *self)
{
  self->anchored = self->in_doubt = FALSE;
  self->expected = self->pace = 0;
  self->now.has_unix_time = FALSE;
}

GstClMoment
gst_cl_moment_before (const GstClMoment *now, const GstSegment *segment,
    GstClockTime running_time)
{
  GstClockTime ago = scale (now->running_time - running_time,
      ABS (segment->rate * segment->applied_rate));

  if (ago > GST_CL_LONGEST_PAST)
    return *now;

  GstClMoment then = locate (segment,
      segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (now->pts) ?
          gst_segment_position_from_running_time (
              segment, GST_FORMAT_TIME, running_time) :
          GST_CLOCK_TIME_NONE,
      now->duration);
  then.running_time = running_time;
  /* Before the first frame it wraps around, so differences stay right. */
  then.elapsed = now->elapsed - ago;
  infer_clock (&then, now, segment);
  return then;
}
