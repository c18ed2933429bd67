/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clsrc's pads, each with a queue and a task. A file waits for room in the
 * queue. A camera cannot wait, so its packets pile up, and are dropped if there
 * are too many. Times count from the start of the recording, or are a camera's
 * running times. */

#pragma once

#include "gstclalarm.h"

typedef struct {
  /* NULL if the pad was not requested. */
  GstPad *pad;
  /* Of buffers and events, and the sums over the buffers. */
  GQueue queue;
  gsize bytes;
  GstClockTimeDiff length;
  /* The last caps that were queued, and the time that has been accounted for.
   */
  GstCaps *caps;
  GstClockTimeDiff position;
  gboolean is_dropping;
} GstClOutlet;

/* It starts as zeros, but for @element and the pads. Any thread may use it. */
typedef struct {
  GstElement *element;
  /* It wakes the reader, as when downstream wants no more. */
  GstClAlarm alarm;
  /* The reader's estimate, under the element's object lock. */
  GstClockTimeDiff duration;

  GMutex lock;
  GCond cond;
  GstClOutlet outlets[GST_CL_MEDIA];
  GstSegment segment;
  guint32 seqnum;
  guint group;
  /* What is added to a time to make it a PTS, which cannot be negative. */
  GstClockTimeDiff origin;
  const gchar *orientation;
  gboolean is_flushing, has_failed;
} GstClOutput;

/* @seqnum is that of the seek which asked for @segment. */
void gst_cl_output_start (
    GstClOutput *self, const GstSegment *segment, guint32 seqnum);

/* Before the first packet: goes back to a segment that has everything. */
void gst_cl_output_forget_seek (GstClOutput *self);

/* Ends every wait, and drops whatever comes from now on. */
void gst_cl_output_flush (GstClOutput *self);

/* After a flush, and once nothing more is added: ends the tasks. */
void gst_cl_output_stop (GstClOutput *self);

/* Whether packets are still wanted. */
gboolean gst_cl_output_is_open (GstClOutput *self);

/* For a file's packet. The caller must hold no lock. */
void gst_cl_output_await_room (GstClOutput *self, GstClMedium medium);

/* @date is the packet's, in nanoseconds since 1970, or 0. @orientation is an
 * interned image-orientation tag, or NULL. */
void gst_cl_output_add (GstClOutput *self, const GstClPacket *packet,
    gint64 date, const gchar *orientation);

/* Says by gap events that no packets come before @time. */
void gst_cl_output_skip (
    GstClOutput *self, GstClMedium medium, GstClockTimeDiff time);

/* Takes a notice, and returns once it is posted and queued. */
void gst_cl_output_notify (GstClOutput *self, GstStructure *notice);

void gst_cl_output_end (GstClOutput *self);

/* How far the video has been accounted for, and how much of it is queued. */
GstClockTimeDiff gst_cl_output_get_position (GstClOutput *self);
GstClockTimeDiff gst_cl_output_get_delay (GstClOutput *self);
