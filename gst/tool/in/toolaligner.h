/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* Moves live packets onto the times of another stream. The shift is measured
 * from arrivals, so the first packets wait until it has settled, and later ones
 * follow it gently. It starts as zeros, but for @func and @data. */
typedef struct {
  ToolPacketFunc func;
  gpointer data;

  GQueue waiting;
  gboolean is_measuring, is_settled;
  /* The arrival from which the shift was known, or once settled, the last. */
  GstClockTimeDiff since, shift;
} ToolAligner;

/* @shift is what should be added to @packet's time, as far as is known by now,
 * or GST_CLOCK_STIME_NONE. */
void tool_aligner_push (
    ToolAligner *self, const ToolPacket *packet, GstClockTimeDiff shift);

/* Measures the shift afresh. With @forget, waiting packets are dropped. */
void tool_aligner_restart (ToolAligner *self, gboolean forget);
