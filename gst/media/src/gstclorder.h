/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives a PTS to video packets that have none, as in AVI, raw streams and
 * MPEG-PS. The pictures' own headers say in which order they are shown. */

#pragma once

#include "gstclcodecs.h"

/* It starts as zeros. */
typedef struct {
  /* The packets in the order of decoding, and those that are yet to be given a
   * time in the order of showing, with their decoding times. */
  GQueue waiting, unshown;
  GstClockTimeDiff slots[MAX_REORDER + 1];
  /* The packets that may still pass before all are taken to have a PTS. */
  guint doubt;
  /* Some packet has had a PTS that is not just its DTS. */
  gboolean has_true_pts;
  /* The last PTS was not believed. */
  gboolean has_slipped;
  /* The end of the last picture that was shown. */
  GstClockTimeDiff shown;
  GstClRanker *ranker;
} GstClOrder;

/* Takes @packet. Its time is its PTS if its buffer has one, and else @dts. */
void gst_cl_order_push (
    GstClOrder *self, GstClPacket *packet, GstClockTimeDiff dts);

/* The next packet, or NULL if that has to wait. With @is_over, none waits. */
GstClPacket *gst_cl_order_pop (GstClOrder *self, gboolean is_over);

void gst_cl_order_clear (GstClOrder *self);
