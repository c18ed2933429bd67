/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"
#include "toolpacket.h"

/* The clips of one reading, which clrecord writes. */
typedef struct _ToolClips ToolClips;

ToolClips *tool_clips_new (const ToolInput *input, GError **error);
void tool_clips_free (ToolClips *self);

/* Each of these three is for a thread of its own. The first takes the packets
 * that are analysed, and the second those of --record. */
void tool_clips_add (ToolClips *self, const ToolPacket *packet);
void tool_clips_add_recorded (ToolClips *self, const ToolPacket *packet);

/* Says when the analysed packet @number is shown. AVI and raw streams do not
 * tell that themselves. */
void tool_clips_date (ToolClips *self, guint64 number, GstClockTimeDiff time);

/* The rest is for the thread that follows the events. */
void tool_clips_begin (
    ToolClips *self, guint event, GstClockTimeDiff time, const gchar *name);
void tool_clips_finish (ToolClips *self, guint event, GstClockTimeDiff time);
void tool_clips_advance (ToolClips *self, GstClockTimeDiff time);

/* Completes every clip. No more packets may be added. */
void tool_clips_close (ToolClips *self);

/* clrecord's next `clip`, warning or error, or NULL. */
GstMessage *tool_clips_pop_message (ToolClips *self);
