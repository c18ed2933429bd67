/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclbacklog.h"

/* Makes a clip of each event. It writes on a thread of its own, so that no
 * packet waits for the disk. Times are the footage's, and so are running times
 * at the normal rate of play. Any thread may call it. */
typedef struct _GstClRecorder GstClRecorder;

/* Clips come from the main stream, unless that misses part of an event. */
typedef enum {
  GST_CL_MAIN,
  GST_CL_FALLBACK,
  GST_CL_STREAMS,
} GstClStream;

/* Who tells of an event. Each has one open at most, and theirs may overlap. */
typedef enum {
  GST_CL_BY_TRIGGER,
  GST_CL_BY_APPLICATION,
  GST_CL_CAUSES,
} GstClCause;

/* What goes between an event's name and the number of each part but the first.
 */
#define GST_CL_PART_MARK "-part"

/* What became of an event, or of one part of a long event. */
typedef struct {
  /* Parts count from 1. */
  guint event, part;
  gboolean is_last;
  /* NULL if there is no clip. With no @error, there was no key frame. With one,
   * the clip is what its draft had. */
  gchar *location;
  GError *error;
  gboolean is_fallback, is_cut;
  /* There is no clip, since the recorder was paused from the event's start. */
  gboolean is_unplayed;
  /* From the start of the clip to that of the part, and from the start of the
   * event to that of the part. */
  GstClockTimeDiff lead, offset;
} GstClOutcome;

/* Called on the recorder's thread: with each outcome, and with NULL once the
 * events and every track that was opened have ended. */
typedef void (*GstClOutcomeFunc) (const GstClOutcome *outcome, gpointer data);

GstClRecorder *gst_cl_recorder_new (GstClOutcomeFunc func, gpointer data);
void gst_cl_recorder_free (GstClRecorder *self);

/* While it is paused, as it is at first, it keeps what comes and writes
 * nothing. */
void gst_cl_recorder_set_paused (GstClRecorder *self, gboolean is_paused);

/* Ends the waits of pads that have begun to flush. */
void gst_cl_recorder_interrupt (GstClRecorder *self);

/* Says whether more packets may come on a track. At first, none may. */
void gst_cl_recorder_set_open (GstClRecorder *self, GstClStream stream,
    GstClMedium medium, gboolean is_open);

/* @orientation is an interned image-orientation tag. */
void gst_cl_recorder_orient (
    GstClRecorder *self, GstClStream stream, const gchar *orientation);

/* If a pause has filled the backlog, waits for its end or until @pad flushes.
 */
void gst_cl_recorder_await_room (GstClRecorder *self, GstPad *pad,
    GstClStream stream, GstClMedium medium, GstBuffer *buffer);

/* Returns FALSE if the backlog is full, and so loses packets. */
gboolean gst_cl_recorder_add (GstClRecorder *self, GstClStream stream,
    GstClMedium medium, GstBuffer *buffer, GstCaps *caps,
    GstClockTimeDiff time);

/* For events that are yet to begin: their margins, and the length from which
 * they go on in another clip, or 0. */
void gst_cl_recorder_set_lengths (GstClRecorder *self, GstClockTimeDiff before,
    GstClockTimeDiff after, GstClockTimeDiff max_duration);

/* The analysis has come to @time. This waits while the disk is far behind, but
 * not in a pause, or once @pad flushes. */
void gst_cl_recorder_advance (
    GstClRecorder *self, GstPad *pad, GstClockTimeDiff time);

/* The clip will be @stem and an extension. */
void gst_cl_recorder_begin (GstClRecorder *self, GstClCause cause, guint event,
    GstClockTimeDiff time, const gchar *stem);
/* With GST_CLOCK_STIME_NONE, the event ends as far as it has come. */
void gst_cl_recorder_finish (
    GstClRecorder *self, GstClCause cause, GstClockTimeDiff time);

/* Says whether the trigger may tell more. Its open event is finished. */
void gst_cl_recorder_set_analysing (GstClRecorder *self, gboolean is_analysing);

/* Completes every clip with what there is, even in a pause, and then forgets
 * all packets. Events that began in that pause get no clip. */
void gst_cl_recorder_drain (GstClRecorder *self);
