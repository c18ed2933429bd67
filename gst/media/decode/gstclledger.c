/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclledger.h"

#include <string.h>

#define REASON "the video is damaged, and gives no frames"
/* In paces: an interval that has room for a frame, one that a variable frame
 * rate does not explain, and one that is a hole even in slow video. */
#define VACANCY 1.5
#define LONGEST_STEP 2.5
#define HOLE_STEPS 5
/* Packets between two frames that show a loss, whatever the pace. */
#define LEAST_PACKETS 4
/* A shorter pace is that of packets that are stamped as they come, in bursts.
 */
#define LEAST_PACE SECONDS (0.005)
/* Short losses are told once they are one part in this many of the window. */
#define TOLERATED 10

static GstClockTimeDiff
get_pace (const GstClLedger *self)
{
  GstClockTimeDiff steps[GST_CL_LEDGER_STEPS];

  memcpy (steps, self->steps, sizeof steps);
  /* The median needs three intervals. */
  return self->step_count < 3 ?
      0 :
      gst_cl_median (steps, MIN (self->step_count, GST_CL_LEDGER_STEPS));
}

static void
add_loss (GstClLedger *self, GstClockTimeDiff end)
{
  GstStructure *lost =
      gst_cl_notice_new_lost (self->segment, self->reached, end, REASON);

  if (lost)
    g_queue_push_tail (&self->notices, lost);
}

/* Warns if the short losses are too much of this @length of video. */
static void
check_window (GstClLedger *self, GstClockTimeDiff length)
{
  GstClockTimeDiff sum = 0;

  for (guint i = 0; i < GST_CL_LEDGER_WINDOW; i++)
    sum += self->missing[i];
  if (sum < LEAST_LOSS || sum * TOLERATED < length)
    return;

  GstStructure *warning = gst_cl_notice_new_warning (
      "Many short losses add up to %d seconds, a tenth of the frames or more, "
      "within a minute",
      (gint) ((sum + SECONDS (0.5)) / SECONDS (1)));
  gst_structure_set (warning, "running-time", G_TYPE_UINT64,
      gst_segment_to_running_time (self->segment, GST_FORMAT_TIME, self->last),
      "missing", G_TYPE_UINT64, sum, NULL);
  g_queue_push_tail (&self->notices, warning);
  memset (self->missing, 0, sizeof self->missing);
  self->warned = self->last;
}

static void
add_short_loss (GstClLedger *self, GstClockTimeDiff missing)
{
  GstClockTimeDiff second = self->last / SECONDS (1);

  for (guint i = 0; self->second < second && i < GST_CL_LEDGER_WINDOW; i++)
    self->missing[++self->second % GST_CL_LEDGER_WINDOW] = 0;
  self->second = second;
  self->missing[second % GST_CL_LEDGER_WINDOW] += missing;
  /* One warning a minute is enough. */
  if (missing > 0 &&
      (!self->warned ||
          self->last - self->warned >= SECONDS (GST_CL_LEDGER_WINDOW - 1)))

    check_window (self, SECONDS (GST_CL_LEDGER_WINDOW));
}

void
gst_cl_ledger_add_packet (GstClLedger *self, const GstBuffer *packet)
{
  GstClockTime time =
      GST_BUFFER_PTS_IS_VALID (packet) ? packet->pts : packet->dts;

  if (!GST_CLOCK_TIME_IS_VALID (time))
    return;
  if (!self->has_packets)
    self->reached = MAX (time, self->segment->start);
  self->has_packets = TRUE;
  self->highest = MAX (self->highest,
      (GstClockTimeDiff) MIN (
          time + gst_cl_frame_duration (packet), self->segment->stop));
  self->packets++;
}

void
gst_cl_ledger_add_frame (
    GstClLedger *self, const GstBuffer *frame, gboolean is_stand_in)
{
  GstClockTimeDiff time = frame->pts, pace = get_pace (self);
  GstClockTimeDiff step = time - self->last, missing = time - self->reached;
  gboolean has_step = self->has_frames && !self->follows_gap;

  if (!self->has_packets || !GST_BUFFER_PTS_IS_VALID (frame))
    return;
  if (self->follows_gap && self->has_frames ?
          missing > VACANCY * MAX (pace, SECONDS (1) / ASSUMED_RATE) :
          missing >= LEAST_LOSS &&
              (self->packets >= LEAST_PACKETS ||
                  (pace > 0 && step > HOLE_STEPS * pace))) {
    add_loss (self, time);
  } else if (has_step && pace >= LEAST_PACE) {
    /* A stream that stays slower has changed its rate, and lost nothing. */
    gboolean is_late = missing > (VACANCY - 1) * pace;
    gboolean had_packets = is_late && self->packets > 1;

    add_short_loss (self,
        had_packets ? missing + self->suspected :
            is_late ? 0 :
                      self->suspected);
    self->suspected =
        !had_packets && missing > (LONGEST_STEP - 1) * pace ? missing : 0;
  }

  if (has_step && step > 0 && !is_stand_in && !self->was_stand_in)
    self->steps[self->step_count++ % GST_CL_LEDGER_STEPS] = step;
  if (!self->has_frames)
    self->window_start = time;
  pace = get_pace (self);
  self->last = time;
  self->reached = time +
      (is_stand_in || !pace ? (GstClockTimeDiff) gst_cl_frame_duration (frame) :
                              pace);
  self->has_frames = TRUE;
  self->was_stand_in = is_stand_in;
  self->packets = self->follows_gap = 0;
}

void
gst_cl_ledger_add_gap (GstClLedger *self, GstEvent *gap)
{
  GstClockTime start, duration;

  gst_event_parse_gap (gap, &start, &duration);
  if (!self->has_packets || !GST_CLOCK_TIME_IS_VALID (duration))
    return;
  /* Frames that are lost beside a gap make it longer, however few they are. */
  if ((GstClockTimeDiff) start - self->reached > MAX (get_pace (self), 0) &&
      !self->follows_gap && self->has_frames)
    add_loss (self, start);
  self->reached = MAX (self->reached, (GstClockTimeDiff) (start + duration));
  self->follows_gap = TRUE;
}

void
gst_cl_ledger_close (GstClLedger *self)
{
  if (self->has_frames && self->highest - self->reached >= LEAST_LOSS)
    add_loss (self, self->highest);
  /* Once short losses have been told, so is the rest of them. */
  if (self->has_frames)
    check_window (self,
        self->warned ? 0 :
                       MIN (self->last - self->window_start,
                           SECONDS (GST_CL_LEDGER_WINDOW)));
  *self = (GstClLedger){ .segment = self->segment, .notices = self->notices };
}
