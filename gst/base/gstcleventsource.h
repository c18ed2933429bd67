/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The part of an element that turns objects into events: its properties, its
 * clock, the `motion` messages and events, the `object` messages, and the gate.
 */

#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/analytics/gstclroster.h"
#include "gstclshapesetting.h"

typedef struct {
  GstClEventParams params;
  gboolean gate, post_objects;
} GstClEventSettings;

/* A member of the element. */
typedef struct {
  /* Properties, under the element's object lock. */
  GstClEventSettings settings;
  gboolean post_messages;
  gchar *only;
  /* Whether messages have `labels` and `categories`. It does not change. */
  gboolean with_labels;
  /* All but its text is the streaming thread's. */
  GstClShapeSetting watch;

  /* The streaming thread's. The element moves it on to each frame. */
  GstClTimeline time;
  /* The element notes its own faults here too. */
  GstClJudge judge;
  /* The last good settings, and the words of their `only` or NULL. */
  GstClEventSettings current;
  GStrv filter;

  /*< private >*/
  GstBaseTransform *element;
  GstClEventFinder *events;
  GstClRoster *roster;
  /* Of GstEvent. Any thread can finish an event, but only the streaming thread
   * may say so downstream. */
  GAsyncQueue *outbox;
  /* The `elapsed` at which the closed gate owes its next gap event. */
  GstClockTime next_gap;
} GstClEventSource;

/* Installs all but `post-messages` and `only`, for the member at @offset. */
void gst_cl_event_source_install (gpointer klass, gsize offset);

void gst_cl_event_source_init (GstClEventSource *source, gpointer element);
void gst_cl_event_source_clear (GstClEventSource *source);

/* Checks the properties, and puts them in force if the judge has found no fault
 * in them or in the element's own. Returns whether it did. Call it for each
 * frame under the object lock, and then gst_cl_judge_report(). */
gboolean gst_cl_event_source_read_settings (GstClEventSource *source);

/* Starts on a frame. Returns whether gst_cl_event_source_reset() has been
 * called since the last. */
gboolean gst_cl_event_source_begin (
    GstClEventSource *source, GstBuffer *buffer, const GstVideoInfo *info);

/* Counts that frame's array of GstClObject, which is NULL if it was skipped.
 * @hidden is as for gst_cl_roster_step(). Returns GST_FLOW_OK if the gate lets
 * the frame through. */
GstFlowReturn gst_cl_event_source_end (GstClEventSource *source,
    GArray *objects, const GArray *hidden, const GstVideoInfo *info);

/* Handles an @event on the sink pad, and has @parent_class forward it. */
gboolean gst_cl_event_source_sink_event (
    GstClEventSource *source, GstEvent *event, gpointer parent_class);

/* Finishes the open event. The frame in flight begins no other. */
void gst_cl_event_source_reset (GstClEventSource *source);

/* On going to READY. */
void gst_cl_event_source_stop (GstClEventSource *source);
