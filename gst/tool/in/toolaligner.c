/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolaligner.h"

/* A camera may start with a burst of old packets, which is over by then. */
#define SETTLING ((GstClockTimeDiff) GST_SECOND)
/* An error that nobody notices, and one that is too large to creep up on. */
#define TOLERANCE (100 * (GstClockTimeDiff) GST_MSECOND)
#define LEAP ((GstClockTimeDiff) GST_SECOND)
/* The shift creeps by one part in this many of the time that passes. */
#define CREEP 10
/* Packets that may wait for a stream that does not come: a long group of
 * pictures, with its sound. */
#define MAX_WAITING 2000

static void
follow (ToolAligner *self, GstClockTimeDiff arrival, GstClockTimeDiff shift)
{
  GstClockTimeDiff error = shift - self->shift;
  GstClockTimeDiff most = CLAMP (arrival - self->since, 0, TOLERANCE) / CREEP;

  if (error > LEAP)
    self->shift = shift;
  else if (ABS (error) > TOLERANCE)
    self->shift += CLAMP (error, -most, most);
  self->since = MAX (self->since, arrival);
}

void
tool_aligner_push (
    ToolAligner *self, const ToolPacket *packet, GstClockTimeDiff shift)
{
  gboolean is_known = GST_CLOCK_STIME_IS_VALID (shift);

  if (!self->is_measuring && packet->medium == GST_CL_VIDEO && packet->is_key)
    tool_aligner_restart (self, TRUE);
  if (self->waiting.length >= MAX_WAITING)
    tool_packet_free (g_queue_pop_head (&self->waiting));
  g_queue_push_tail (&self->waiting, tool_packet_copy (packet));

  if (is_known && self->is_settled) {
    follow (self, packet->arrival, shift);
  } else if (is_known) {
    if (!self->is_measuring)
      self->since = packet->arrival;
    self->is_measuring = TRUE;
    self->is_settled = packet->arrival - self->since >= SETTLING;
    self->shift = shift;
  }

  while (self->is_settled && self->waiting.head) {
    g_autoptr (ToolPacket) next = g_queue_pop_head (&self->waiting);

    next->time += self->shift;
    self->func (next, self->data);
  }
}

void
tool_aligner_restart (ToolAligner *self, gboolean forget)
{
  self->is_measuring = self->is_settled = FALSE;
  if (forget)
    g_queue_clear_full (&self->waiting, tool_packet_free);
}
