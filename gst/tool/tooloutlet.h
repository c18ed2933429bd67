/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* An outlet is a pad of no element's, through which packets are pushed into
 * one. */

/* Returns a new outlet, which is linked to @sink. */
GstPad *tool_outlet_new (GstPad *sink);
void tool_outlet_free (GstPad *outlet);

/* Sends whatever events must go before @packet, too. */
GstFlowReturn tool_outlet_push (GstPad *outlet, const ToolPacket *packet);

/* Says that the stream has come to the running time @time. */
void tool_outlet_advance (GstPad *outlet, GstClockTimeDiff time);
