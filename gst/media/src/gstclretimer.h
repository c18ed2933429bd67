/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmedia.h"

/* The packets that a track's pace is measured over. */
#define GST_CL_RETIMER_HISTORY 32

/* Repairs one track's times, in the order of decoding. It must come before the
 * decoder, which holds every frame to the highest time that it has seen.
 *
 * A packet whose time jumps waits until those behind it show what it was. An
 * outlier takes the place that they leave free. A step back is taken out of all
 * that follow, and so is a camera's step forwards unless their arrival shows it
 * too. Any other step forwards is a hole, and stays. It starts as zeros. */
typedef struct {
  GQueue waiting;
  /* What is added to each time, the last as it came, and the highest result. */
  GstClockTimeDiff offset, last_stamp, highest;
  /* A ring of the last results, and how many there have been. */
  GstClockTimeDiff history[GST_CL_RETIMER_HISTORY];
  guint64 count;
  /* The highest that has left the ring. No later packet is shown before it. */
  GstClockTimeDiff settled;
  /* Packets in a row below @highest, and how many more may pass before the
   * stream no longer counts as one that reorders its pictures. */
  guint behind, reordering;
  /* The last arrival, and the least by which one has trailed its time. */
  GstClockTimeDiff last_arrival, least_lag;
} GstClRetimer;

/* It reads @packet's time, duration, arrival and is_key, and changes its time,
 * duration and follows_hole. */
void gst_cl_retimer_push (GstClRetimer *self, GstClPacket *packet);

/* The next packet, or NULL if that has to wait. With @is_over, none waits. */
GstClPacket *gst_cl_retimer_pop (GstClRetimer *self, gboolean is_over);
