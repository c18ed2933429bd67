/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcloutput.h"

/* The packet is valid during the call only. */
typedef void (*GstClPacketFunc) (const GstClPacket *packet, gpointer data);

/* What a source is to read, and where its packets go. */
typedef struct {
  /* With the password, if there is one. */
  const gchar *uri;
  /* Certificates' fingerprints, in lower case, or NULL. */
  const gchar *trust;
  /* For a stream that states no rate, or 0/1. */
  gint fps_n, fps_d;
  gboolean wants_audio;
  /* Atomic. The source sets it when it finds that an http stream has no end. */
  gint *is_camera;
  /* A file waits for room there, and the alarm there tells of news. */
  GstClOutput *output;
  GstClPacketFunc func;
  gpointer data;
} GstClRequest;

/* Makes one source's buffers into packets whose times can be trusted. Any
 * thread may call these. */
typedef struct _GstClFeed GstClFeed;

typedef struct {
  gboolean has_video;
  /* The packets have neither times nor a rate. */
  gboolean is_untimed;
  /* The time since the last video, or the start, but for waits for room. */
  GstClockTimeDiff silence;
  /* A camera's clock offset: the minimum of arrival - time over a window. It is
   * GST_CLOCK_STIME_NONE before the first packet. */
  GstClockTimeDiff lag;
} GstClFeedState;

GstClFeed *gst_cl_feed_new (const GstClRequest *request);
void gst_cl_feed_free (GstClFeed *self);

/* Takes a copy of a buffer that is passing @pad. */
void gst_cl_feed_push (
    GstClFeed *self, GstClMedium medium, GstPad *pad, GstBuffer *buffer);

/* Passes on the packets that wait. After this, the function is not called. */
void gst_cl_feed_close (GstClFeed *self);

GstClFeedState gst_cl_feed_get_state (GstClFeed *self);
