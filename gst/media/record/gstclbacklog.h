/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclwriter.h"

/* An input's last seconds, as the packets that it came in. Times are the
 * footage's. Any thread may call these. */
typedef struct _GstClBacklog GstClBacklog;

GstClBacklog *gst_cl_backlog_new (void);
void gst_cl_backlog_free (GstClBacklog *self);

/* Megabytes in a track. It is the only bound on a stream with no key frames. */
#define GST_CL_BACKLOG_MEGABYTES 256

/* Keeps a copy of @buffer. Returns FALSE if older packets had to go for it. */
gboolean gst_cl_backlog_add (GstClBacklog *self, GstClMedium track,
    GstBuffer *buffer, GstCaps *caps, GstClockTimeDiff time);

gboolean gst_cl_backlog_has_room (
    GstClBacklog *self, GstClMedium track, GstBuffer *buffer);

/* Whether the video takes more than half of its room. */
gboolean gst_cl_backlog_is_crowded (GstClBacklog *self);

void gst_cl_backlog_clear (GstClBacklog *self);

/* The time of the first key frame from @time on, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff gst_cl_backlog_find_key (
    GstClBacklog *self, GstClockTimeDiff time);

/* Drops what a clip that starts at @time would not need. */
void gst_cl_backlog_trim (GstClBacklog *self, GstClockTimeDiff time);

/* An array of GstClPacket: those of @track from the one numbered @first, up to
 * the last that is not after @until. */
GArray *gst_cl_backlog_read (GstClBacklog *self, GstClMedium track,
    guint64 first, GstClockTimeDiff until);
