/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolwriter.h"

/* An input's last seconds, as the packets that it came in. Times are running
 * times. Any thread may call these. */
typedef struct _ToolBacklog ToolBacklog;

typedef struct {
  /* Its place in its track, from 0. */
  guint64 number;
  /* When it is shown or heard. */
  GstClockTimeDiff time;
  GstBuffer *buffer;
  GstCaps *caps;
} ToolPacket;

ToolBacklog *tool_backlog_new (void);
void tool_backlog_free (ToolBacklog *self);

/* Keeps @buffer, which must be writable, and marks it for tool_backlog_date().
 */
void tool_backlog_add (ToolBacklog *self, ToolTrack track, GstBuffer *buffer,
    GstCaps *caps, GstClockTimeDiff time);

/* Keeps no more. Once a stream is told to end, its queues may drop packets. */
void tool_backlog_close (ToolBacklog *self);

/* Gives the packet that @frame was decoded from the frame's time. AVI and raw
 * streams do not say in which order their pictures are shown. */
void tool_backlog_date (
    ToolBacklog *self, GstBuffer *frame, GstClockTimeDiff time);

/* Drops what a clip that starts at @time would not need. */
void tool_backlog_trim (ToolBacklog *self, GstClockTimeDiff time);

/* An array of ToolPacket: those of @track from the one numbered @first, up to
 * the last that is not after @until. */
GArray *tool_backlog_read (
    ToolBacklog *self, ToolTrack track, guint64 first, GstClockTimeDiff until);

gboolean tool_packet_is_key (const ToolPacket *packet);
