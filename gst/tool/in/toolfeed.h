/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* Makes one source's buffers into packets whose times can be trusted. Any
 * thread may call these. */
typedef struct _ToolFeed ToolFeed;

/* @is_camera is read atomically, and packets are then timed as they arrive.
 * With
 * @has_own_clocks, each track's times start from its first packet, as in RTSP,
 * and the sound is moved onto the video's. */
ToolFeed *tool_feed_new (const gint *is_camera, gboolean has_own_clocks,
    ToolPacketFunc func, gpointer data);
void tool_feed_free (ToolFeed *self);

/* Takes a buffer that is passing @pad. */
void tool_feed_push (ToolFeed *self, GstClMedium medium, GstPad *pad,
    GstBuffer *buffer, const gchar *orientation);

/* Passes on the packets that wait. After this, the function is not called. */
void tool_feed_close (ToolFeed *self);

gboolean tool_feed_has_video (ToolFeed *self);

/* Seconds since the last video, or the start. A wait for the decoder is none.
 */
gdouble tool_feed_get_silence (ToolFeed *self);

/* What makes a camera's running time into one on the monotonic clock, going by
 * its promptest packets of late. GST_CLOCK_STIME_NONE before the first. */
GstClockTimeDiff tool_feed_get_lag (ToolFeed *self);
