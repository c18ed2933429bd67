/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What clsrc, cldecode and clrecord share. */

#pragma once

#include <gst/gst.h>

#include "gst/base/gstclprotocol.h"

#define GST_CL_AUTHOR "The gst-clvision developers"

GST_ELEMENT_REGISTER_DECLARE (clsrc);
GST_ELEMENT_REGISTER_DECLARE (cldecode);
GST_ELEMENT_REGISTER_DECLARE (clrecord);

/* Each folder's files log in the category of its element. */
GST_DEBUG_CATEGORY_EXTERN (gst_cl_src_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cl_decode_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cl_record_debug);

/* Signed, so that a comparison with a negative time is right. */
#define SECONDS(n) ((GstClockTimeDiff) ((n) * (GstClockTimeDiff) GST_SECOND))
/* The most frames by which H.264 and HEVC may be stored out of order. */
#define MAX_REORDER 16
/* Frames a second, for a stream that states no rate. */
#define ASSUMED_RATE 25
/* A shorter loss hides no event, and is not reported by itself. */
#define LEAST_LOSS SECONDS (1)

/* A custom upstream event, by which cldecode has clsrc connect again. It has a
 * `running-time` and a `reason`. */
#define GST_CL_RECONNECT "GstClReconnect"
/* Starts the comment in a clip, which goes on with its start in ISO 8601. It
 * has no space, since matroskamux would then quote and escape the comment. */
#define GST_CL_CLIP_COMMENT "clip-start:"

typedef enum {
  GST_CL_VIDEO,
  GST_CL_AUDIO,
  GST_CL_MEDIA,
} GstClMedium;

/* A coded picture or a piece of audio, while its time is being worked out. */
typedef struct {
  GstClMedium medium;
  GstBuffer *buffer;
  GstCaps *caps;
  /* Its place in its track, from 0. */
  guint64 number;
  gboolean is_key;
  /* When it is shown. Unlike a PTS, this may be negative. */
  GstClockTimeDiff time, duration;
  /* On the system clock if it is from a camera, else GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff arrival;
  /* There are no packets for a while before it. */
  gboolean follows_hole;
} GstClPacket;

GstClPacket *gst_cl_packet_copy (const GstClPacket *packet);
void gst_cl_packet_free (gpointer packet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClPacket, gst_cl_packet_free)

/* The running time of @timestamp on @pad, which is negative before the start of
 * the segment, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff gst_cl_running_time (GstPad *pad, GstClockTime timestamp);

/* A stretch of one speed, and its start in running time and in the footage. */
typedef struct {
  gdouble speed;
  GstClockTimeDiff start, footage;
} GstClLeg;

/* Turns one pad's running times into the footage's, which run @speed times as
 * fast, and do not jump when that changes. Make it { 0 } at each flush. */
typedef struct {
  /* An event may be dated before the latest change. */
  GstClLeg now, before;
  /* The segment's, without what upstream has applied. */
  gdouble rate;
  gboolean is_reverse;
} GstClPace;

void gst_cl_pace_follow (GstClPace *pace, const GstSegment *segment);
GstClockTimeDiff gst_cl_pace_get_footage_time (
    const GstClPace *pace, GstClockTimeDiff running_time);
/* The running time that a buffer of this @duration takes. */
GstClockTimeDiff gst_cl_pace_get_playing_time (
    const GstClPace *pace, GstClockTime duration);

/* The buffer's duration, or else that of a frame at ASSUMED_RATE. */
GstClockTime gst_cl_frame_duration (const GstBuffer *buffer);

/* The caps of the meta with a clock time. They are never freed. */
GstCaps *gst_cl_unix_time_caps (void);

/* Sorts @times, and returns the middle one. */
GstClockTimeDiff gst_cl_median (GstClockTimeDiff *times, guint count);

/* Whether the name of the first structure of @caps starts with @prefix. */
gboolean gst_cl_caps_are (const GstCaps *caps, const gchar *prefix);

/* Whether two caps have the same codec, picture size and audio layout. */
gboolean gst_cl_caps_are_alike (const GstCaps *a, const GstCaps *b);

/* How a decoder can start at a packet that is flagged as a key frame. */
typedef enum {
  /* A parser flags any picture that it has put parameter sets in front of. */
  GST_CL_ENTRY_NONE,
  /* With intra refresh, the picture heals in a sweep that starts here. */
  GST_CL_ENTRY_GRADUAL,
  /* In an open GOP, pictures that follow may refer to those before. */
  GST_CL_ENTRY_OPEN,
  /* An IDR picture, or any key frame of another codec than H.264 and H.265. */
  GST_CL_ENTRY_CLOSED,
} GstClEntry;

GstClEntry gst_cl_find_entry (const GstCaps *caps, GstBuffer *packet);

/* The same, and appends each SPS before the picture to @sps, if that is set. */
GstClEntry gst_cl_read_entry (
    const GstCaps *caps, GstBuffer *packet, GByteArray *sps);

/* Takes @notice, posts it as an element message, and returns it as an event for
 * downstream. One that is named `warning` is posted as a warning. */
GstEvent *gst_cl_notice_post (GstElement *element, GstStructure *notice);
GstStructure *gst_cl_notice_new_warning (const gchar *format, ...)
    G_GNUC_PRINTF (1, 2);

/* `lost`, for what @segment has of the stretch from @start to @end, or NULL.
 * Its `duration` is the footage's. */
GstStructure *gst_cl_notice_new_lost (const GstSegment *segment,
    GstClockTime start, GstClockTime end, const gchar *reason);

/* Sets @error, unless an earlier failure has. Returns FALSE. A camera is tried
 * again after the codes READ and NOT_AUTHORIZED, and after no other. */
gboolean gst_cl_fail (GError **error, GstResourceError code,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);

/* The text of an error or a warning from a bus, with the system's reason. */
gchar *gst_cl_message_describe (GstMessage *message);

/* Adds to @parent a bin of the elements in @line, which must hold no text from
 * a user. Their unlinked pads become the bin's. */
GstElement *gst_cl_bin_add (gpointer parent, const gchar *line, GError **error);

/* Stops @child, and removes it from its bin. */
void gst_cl_bin_remove (GstElement *child);
