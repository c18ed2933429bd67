/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclretimer.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

typedef GstClockTimeDiff Time;

/* The later packets, or witnesses, that judge one whose time has jumped. The
 * last three are shown after it, however it was reordered. */
#define WITNESSES (MAX_REORDER + 4)
/* A camera's packet waits no longer than this, once it has enough witnesses to
 * see past a run of three outliers. */
#define LEAST_WITNESSES 5
#define MAX_WAIT ((Time) GST_SECOND)
/* For this many packets after a reordered one, the stream counts as one that
 * reorders. */
#define REORDER_MEMORY 128
/* In usual steps: a gap that has room for a frame, and one that is no jump,
 * since a frame was dropped and the next is a little late. */
#define VACANCY 1.5
#define LONGEST_STEP 2.5
/* A hole is longer than both: a time worth telling of, and a few usual steps.
 */
#define LEAST_HOLE ((Time) GST_SECOND)
#define LEAST_HOLE_STEPS 5
/* Times this close are one, since containers round them. */
#define SAME_TIME (100 * (Time) GST_USECOND)
/* Matroska tells no smaller step. */
#define LEAST_STEP ((Time) GST_MSECOND)
/* How much sooner than ever before a network may deliver a packet. */
#define JITTER (500 * (Time) GST_MSECOND)
/* A camera's clock loses less than one part in this many. */
#define DRIFT 1000

/* The first waiting packet and its witnesses, with the offset added to every
 * time. @step is the usual interval between pictures. */
typedef struct {
  const GstClPacket *packet;
  Time time, step;
  Time witnesses[WITNESSES];
  guint count;
  /* It may wait no longer. */
  gboolean is_due;
} Case;

typedef enum {
  UNDECIDED,
  VALID,
  OUTLIER,
  STEP,
} Verdict;

static guint
remembered (const GstClRetimer *self)
{
  return MIN (self->count, GST_CL_RETIMER_HISTORY);
}

/* Sorts the history and the witnesses into @times, and returns their number. */
static guint
gather (const GstClRetimer *self, const Case *c, Time *times)
{
  guint count = 0;

  for (guint i = 0; i < remembered (self); i++)
    times[count++] = self->history[i];
  for (guint i = 0; i < c->count; i++)
    times[count++] = c->witnesses[i];
  if (count > 0)
    gst_cl_median (times, count);
  return count;
}

static Time
measure_step (const GstClRetimer *self, const Case *c)
{
  Time times[GST_CL_RETIMER_HISTORY + WITNESSES];
  guint count = gather (self, c, times), steps = 0;

  for (guint i = 1; i < count; i++) {
    if (times[i] - times[i - 1] >= SAME_TIME)
      times[steps++] = times[i] - times[i - 1];
  }
  /* The median needs three intervals. */
  return MAX (steps >= 3 ? gst_cl_median (times, steps) : c->packet->duration,
      LEAST_STEP);
}

static gboolean
is_live (const Case *c)
{
  return GST_CLOCK_STIME_IS_VALID (c->packet->arrival);
}

/* How far in time reordering can move a picture. */
static Time
reach (const Case *c)
{
  return (MAX_REORDER + VACANCY) * c->step;
}

/* Where the last witnesses are, whatever one outlier among them says. */
static Time
find_outcome (const Case *c)
{
  Time last[3];
  guint count = MIN (c->count, G_N_ELEMENTS (last));

  for (guint i = 0; i < count; i++)
    last[i] = c->witnesses[c->count - 1 - i];
  return gst_cl_median (last, count);
}

/* The least witness above @floor, or @otherwise if that is less. */
static Time
find_least (const Case *c, Time floor, Time otherwise)
{
  for (guint i = 0; i < c->count; i++) {
    if (c->witnesses[i] > floor)
      otherwise = MIN (otherwise, c->witnesses[i]);
  }
  return otherwise;
}

/* The first packets have not yet shown whether they are reordered. */
static gboolean
may_reorder (const GstClRetimer *self)
{
  return self->reordering || self->count <= MAX_REORDER;
}

/* Whether it is a picture that is shown before some that came earlier. */
static gboolean
is_reordered (const GstClRetimer *self, const Case *c)
{
  Time below = G_MININT64, above = self->highest;
  guint later = 0;

  for (guint i = 0; i < remembered (self); i++) {
    Time time = self->history[i];

    if (ABS (time - c->time) < SAME_TIME)
      return FALSE;
    later += time > c->time;
    if (time > c->time)
      above = MIN (above, time);
    else
      below = MAX (below, time);
  }
  if (c->packet->is_key || later > MAX_REORDER || self->behind >= MAX_REORDER ||
      c->time <= self->settled)
    return FALSE;
  if (below == G_MININT64)
    return self->count == self->behind + 1 && above - c->time < reach (c);
  return may_reorder (self) || above - below >= VACANCY * c->step;
}

static Verdict
judge_early (const GstClRetimer *self, const Case *c)
{
  if (is_reordered (self, c))
    return VALID;
  if (!c->is_due)
    return UNDECIDED;
  if (c->count == 0)
    return OUTLIER;

  /* Do the witnesses go on from where the stream was, or from here? */
  Time start = find_outcome (c) - (c->count - (c->count > 1)) * c->step;
  return ABS (start - self->highest - c->step) <= ABS (start - c->time) ?
      OUTLIER :
      STEP;
}

static Verdict
judge_late (const GstClRetimer *self, const Case *c)
{
  Time jump = c->time - self->highest;
  gboolean is_near = jump < reach (c);

  if (jump <= LONGEST_STEP * c->step || (is_near && may_reorder (self)) ||
      (is_live (c) && c->time <= c->packet->arrival - self->least_lag + JITTER))
    return VALID;
  if (!c->is_due)
    return UNDECIDED;
  if (c->count == 0)
    return is_near ? VALID : OUTLIER;

  /* Pictures that are shown before it fill the gap. An outlier leaves its own.
   */
  Time gap = find_least (c, self->highest, c->time) - self->highest;
  if (gap < VACANCY * c->step && is_near)
    return VALID;
  if (gap >= VACANCY * c->step && gap < LONGEST_STEP * c->step &&
      !may_reorder (self))
    return OUTLIER;

  Time outcome = find_outcome (c);
  if (outcome > self->highest - reach (c) && outcome < c->time &&
      (c->count == WITNESSES || outcome - self->highest < c->time - outcome))
    return OUTLIER;
  return is_live (c) ? STEP : VALID;
}

static Verdict
judge (const GstClRetimer *self, const Case *c)
{
  if (self->count == 0)
    return VALID;
  if (c->packet->time == self->last_stamp)
    return c->is_due ? OUTLIER : UNDECIDED;
  return c->time - self->highest >= SAME_TIME ? judge_late (self, c) :
                                                judge_early (self, c);
}

/* The earliest picture that a reordered one may still be shown after. */
static Time
find_floor (const GstClRetimer *self, const Case *c)
{
  Time times[GST_CL_RETIMER_HISTORY];
  guint count = gather (self, &(Case){ .count = 0 }, times);

  return MAX (MAX (times[count - MIN (count, MAX_REORDER)], self->settled),
      self->highest - reach (c));
}

static Time
place_outlier (const GstClRetimer *self, const Case *c)
{
  Time times[GST_CL_RETIMER_HISTORY + WITNESSES + 1];
  guint count = self->reordering ? gather (self, c, times) : 0;
  Time floor = c->packet->is_key || self->behind >= MAX_REORDER ?
      self->highest :
      find_floor (self, c);

  /* It may be shown after all that have come. */
  if (count > 0) {
    times[count] = times[count - 1] + 2 * c->step;
    count++;
  }

  for (guint i = 1; i < count && times[i - 1] < self->highest + reach (c);
       i++) {
    if (times[i - 1] >= floor && times[i] - times[i - 1] >= VACANCY * c->step)
      return times[i - 1] + MIN (c->step, (times[i] - times[i - 1]) / 2);
  }

  /* Those that are ahead of the next valid one share the room up to it. */
  Time next = find_least (c, self->highest, G_MAXINT64), step = c->step;
  for (guint i = 0; i < c->count; i++) {
    if (c->witnesses[i] == next)
      return self->highest +
          CLAMP ((next - self->highest) / (i + 2), LEAST_STEP, step);
  }
  if (is_live (c) && c->packet->time == self->last_stamp)
    step = c->packet->arrival - self->last_arrival;
  return self->highest + MAX (step, LEAST_STEP);
}

/* What must be added to the times from a step on. */
static Time
measure_correction (const GstClRetimer *self, const Case *c)
{
  Time silence = is_live (c) ? c->packet->arrival - self->last_arrival : 0;
  Time first =
      self->reordering ? find_least (c, c->time - reach (c), c->time) : c->time;
  Time last = self->highest;

  /* Some that come later may be shown before the step, and have not taken it.
   */
  for (guint i = 0; i < c->count && self->reordering; i++) {
    if (ABS (c->witnesses[i] - self->highest) < reach (c) &&
        ABS (c->witnesses[i] - c->time - (i + 1) * c->step) > reach (c))
      last = MAX (last, c->witnesses[i]);
  }
  return last + (silence > MAX (LEAST_HOLE, reach (c)) ? silence : c->step) -
      first;
}

static gboolean
is_hole (const GstClRetimer *self, const Case *c, Time time)
{
  Time least = MAX (
      LEAST_HOLE, self->reordering ? reach (c) : LEAST_HOLE_STEPS * c->step);

  /* The first few packets have not shown their pace, but may state it. */
  gboolean has_pace = self->count > 3 ||
      (self->count > 0 && is_live (c) && c->packet->buffer &&
          GST_BUFFER_DURATION_IS_VALID (c->packet->buffer));

  return has_pace &&
      time - self->highest >
      MAX (least, find_least (c, self->highest, time) < time ? reach (c) : 0);
}

static void
remember (GstClRetimer *self, const GstClPacket *packet, gboolean is_valid)
{
  gboolean is_behind = self->count > 0 && packet->time < self->highest;

  if (GST_CLOCK_STIME_IS_VALID (packet->arrival)) {
    Time lag = packet->arrival - packet->time;

    self->least_lag = self->count == 0 ?
        lag :
        MIN (lag,
            self->least_lag + (packet->arrival - self->last_arrival) / DRIFT);
    self->last_arrival = packet->arrival;
  }
  self->behind = is_behind ? self->behind + 1 : 0;
  if (is_behind && is_valid)
    self->reordering = REORDER_MEMORY;
  else if (self->reordering > 0)
    self->reordering--;
  if (!is_behind)
    self->highest = packet->time;

  Time *slot = &self->history[self->count++ % GST_CL_RETIMER_HISTORY];
  self->settled = self->count > GST_CL_RETIMER_HISTORY ?
      MAX (self->settled, *slot) :
      G_MININT64;
  *slot = packet->time;
}

void
gst_cl_retimer_push (GstClRetimer *self, GstClPacket *packet)
{
  g_queue_push_tail (&self->waiting, packet);
}

GstClPacket *
gst_cl_retimer_pop (GstClRetimer *self, gboolean is_over)
{
  GstClPacket *packet = g_queue_peek_head (&self->waiting);
  const GstClPacket *last = g_queue_peek_tail (&self->waiting);

  if (!packet)
    return NULL;

  Case c = { .packet = packet, .time = packet->time + self->offset };
  for (GList *link = self->waiting.head->next; link && c.count < WITNESSES;
       link = link->next)
    c.witnesses[c.count++] = ((GstClPacket *) link->data)->time + self->offset;
  c.step = measure_step (self, &c);
  c.is_due = is_over || c.count == WITNESSES ||
      (is_live (&c) && c.count >= LEAST_WITNESSES &&
          last->arrival - packet->arrival > MAX_WAIT);

  Verdict verdict = judge (self, &c);
  if (verdict == UNDECIDED)
    return NULL;
  if (verdict == STEP)
    self->offset += measure_correction (self, &c);

  Time time = verdict == OUTLIER ? place_outlier (self, &c) :
                                   packet->time + self->offset;
  if (verdict != VALID)
    GST_INFO ("repairing %s in the %s: %" GST_STIME_FORMAT
              " becomes %" GST_STIME_FORMAT,
        verdict == STEP ? "a step" : "an outlier",
        packet->medium == GST_CL_VIDEO ? "video" : "audio",
        GST_STIME_ARGS (c.time), GST_STIME_ARGS (time));
  packet->follows_hole = is_hole (self, &c, time);
  /* RTP tells no durations, and MP4 stretches one across a hole. */
  if (is_live (&c) ?
          packet->buffer && !GST_BUFFER_DURATION_IS_VALID (packet->buffer) :
          self->count > 3 &&
              packet->duration > MAX (LEAST_HOLE, LEAST_HOLE_STEPS * c.step))
    packet->duration = c.step;
  self->last_stamp = packet->time;
  packet->time = time;
  remember (self, packet, verdict == VALID);
  return g_queue_pop_head (&self->waiting);
}
