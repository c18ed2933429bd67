/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* Sets the frames that leave the decoder against the packets that came, to find
 * the stretches that were not analysed. Any thread may call these. */
typedef struct _ToolLedger ToolLedger;

typedef struct {
  GstClockTimeDiff start, end;
} ToolStretch;

/* Frames are due from the time @from on. */
ToolLedger *tool_ledger_new (GstClockTimeDiff from);
void tool_ledger_free (ToolLedger *self);

/* With @follows_loss, packets are missing before this one. */
void tool_ledger_add_packet (
    ToolLedger *self, const ToolPacket *packet, gboolean follows_loss);
void tool_ledger_add_frame (ToolLedger *self, GstClockTimeDiff time);

/* No more frames will come. */
void tool_ledger_close (ToolLedger *self);

gboolean tool_ledger_pop_loss (ToolLedger *self, ToolStretch *loss);
