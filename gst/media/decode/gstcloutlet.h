/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cldecode's source pad. It lets out the frames of one decoder after another,
 * with upstream's events in their right places between them, and says what was
 * lost. A decoder may give frames on a thread of its own, so the pad's stream
 * lock guards all this. */

#pragma once

#include "gstclledger.h"

/* It starts as zeros, but for the first two, and is then reset. */
typedef struct {
  GstPad *pad;
  /* The property, which is under the element's object lock. */
  const gdouble *max_rate;
  gboolean is_live;
  /* Upstream's segment, and its event until that has been passed on. */
  GstSegment segment;
  GstEvent *segment_event;
  /* Events that wait for the frames of the packets before them. */
  GQueue events;
  GstClLedger ledger;
  gboolean has_frames;
  /* The highest PTS so far, and the last packet's clock time less its PTS. */
  GstClockTimeDiff latest, to_unix;
  /* The PTS of the last frame that has gone out. */
  GstClockTime last_passed;
  gboolean has_passed;
  /* Atomic: what downstream last returned. */
  gint flow;
} GstClFrameOutlet;

/* Tells of a packet, whether or not it is decoded. */
void gst_cl_outlet_expect (GstClFrameOutlet *self, GstBuffer *packet);

/* Takes a serialized event, but for caps. It goes out after the frames of all
 * the packets so far. */
void gst_cl_outlet_defer (GstClFrameOutlet *self, GstEvent *event);

gboolean gst_cl_outlet_set_caps (GstClFrameOutlet *self, GstCaps *caps);

/* Takes @frame. */
GstFlowReturn gst_cl_outlet_push (
    GstClFrameOutlet *self, GstBuffer *frame, gboolean is_stand_in);

/* Once no decoder holds a frame: lets out the events that wait. With @is_break,
 * later packets are not related to those so far. */
void gst_cl_outlet_release (GstClFrameOutlet *self, gboolean is_break);

/* Takes a notice, posts it, and sends it downstream. */
void gst_cl_outlet_notify (GstClFrameOutlet *self, GstStructure *notice);

/* After a flush. */
void gst_cl_outlet_reset (GstClFrameOutlet *self);
