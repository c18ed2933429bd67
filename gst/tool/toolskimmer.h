/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* --skim. A scout decodes the key frames alone, and looks at each. The video
 * from one to the next is decoded only if either shows something, or if the
 * analysis is following something. Otherwise the analysis gets just the key
 * frame, which keeps its background fresh.
 *
 *   packets -+-> scout's decoder -> scout
 *            |                        | key frames, and what they show
 *            +-> groups that wait ----+-> decoder -> analysis
 */

#pragma once

#include "toolanalysis.h"
#include "tooldecoder.h"
#include "toolinput.h"
#include "toolledger.h"

typedef struct _ToolSkimmer ToolSkimmer;

/* What it chooses goes to @ledger and @decoder, which feeds @analysis. */
ToolSkimmer *tool_skimmer_new (const ToolInput *input, ToolLedger *ledger,
    ToolDecoder *decoder, ToolAnalysis *analysis, GError **error);

/* Call it once the decoder has been told to discard. */
void tool_skimmer_free (ToolSkimmer *self);

/* Takes a video packet, and may wait as tool_decoder_push() does. */
void tool_skimmer_push (
    ToolSkimmer *self, const ToolPacket *packet, gboolean follows_loss);

/* Ends the decoder's stream, after the packets that have come, or at once with
 * @discard. From now on, no packet waits. */
void tool_skimmer_end (ToolSkimmer *self, gboolean discard);
