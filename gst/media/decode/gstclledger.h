/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets the frames that leave a decoder against the packets that came, to find
 * what was lost. Times are PTS. Its owner locks it. */

#pragma once

#include "gstclmedia.h"

/* The intervals whose median is the stream's pace. */
#define GST_CL_LEDGER_STEPS 15
/* Seconds over which short losses are added up. */
#define GST_CL_LEDGER_WINDOW 60

/* It starts as zeros, but for @segment, and is made anew after a break. */
typedef struct {
  const GstSegment *segment;
  /* The `lost` and `warning` notices that it has for its owner. */
  GQueue notices;

  gboolean has_packets, has_frames, follows_gap, was_stand_in;
  /* The last frame, the end of what is accounted for, and the highest packet.
   */
  GstClockTimeDiff last, reached, highest;
  /* The packets since the last frame. */
  guint packets;
  GstClockTimeDiff steps[GST_CL_LEDGER_STEPS];
  guint64 step_count;
  /* A short loss, which counts once the stream goes on at its old pace. */
  GstClockTimeDiff suspected;
  /* The short losses in each second of the window, the window's first time, and
   * its latest second. Then the time of the last warning, or 0. */
  GstClockTimeDiff missing[GST_CL_LEDGER_WINDOW], window_start, second, warned;
} GstClLedger;

void gst_cl_ledger_add_packet (GstClLedger *self, const GstBuffer *packet);

/* A stand-in accounts for its whole duration. */
void gst_cl_ledger_add_frame (
    GstClLedger *self, const GstBuffer *frame, gboolean is_stand_in);

/* Upstream has said that it has nothing for this stretch. */
void gst_cl_ledger_add_gap (GstClLedger *self, GstEvent *gap);

/* No more frames will come for the packets so far. It then starts afresh. */
void gst_cl_ledger_close (GstClLedger *self);
