/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolfeed.h"
#include "toolinput.h"

/* One reading of a file, or one connection to a camera, as far as its packets:
 *
 *   uridecodebin, stopped short of decoders, or libavformat ! tracks ! feed
 *
 * It is for one thread, but for the calls of its function. */
typedef struct _ToolSource ToolSource;

/* The way in which a source is opened. The first is all zeros. */
typedef struct {
  gboolean without_sound, over_udp, with_libav;
} ToolApproach;

/* Once started, it passes the packets at @uri, one of @input's, to @func. */
ToolSource *tool_source_new (ToolInput *input, const gchar *uri,
    ToolApproach approach, ToolPacketFunc func, gpointer data);

/* A file that can seek starts at a key frame before @from. */
void tool_source_start (ToolSource *self, GstClockTimeDiff from);

/* What is known of a file by its first packet. */
typedef struct {
  /* The date in its container, or 0. */
  gint64 date;
  /* What its own timestamps have where its packets' have 0. */
  GstClockTimeDiff origin;
  /* Its first picture's time after a seek, and else GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff first;
} ToolSourceStart;

ToolSourceStart tool_source_get_start (ToolSource *self);

/* It may take a while, if a camera does not answer. */
void tool_source_free (ToolSource *self);

ToolFeed *tool_source_get_feed (ToolSource *self);

/* Call it often. Returns FALSE once it has ended, failed or stalled. */
gboolean tool_source_poll (ToolSource *self);

/* The next sentence on something that it leaves out, or NULL. */
const gchar *tool_source_pop_warning (ToolSource *self);

/* Whether some of a file has been passed over. Any thread may ask. */
gboolean tool_source_is_damaged (ToolSource *self);

/* A file's length, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff tool_source_get_duration (ToolSource *self);

/* Why it is over. It is NULL only for a file that was read to its end. */
const GError *tool_source_get_error (ToolSource *self);

/* After a failure, changes @approach to one that is worth trying
 * at once, if there is one. */
gboolean tool_source_suggest (ToolSource *self, ToolApproach *approach);
