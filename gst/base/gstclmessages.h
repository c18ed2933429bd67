/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The element messages that tell what gst/analytics finds, and the events
 * that end what it has begun. */

#pragma once

#include "gst/analytics/gstclcounter.h"
#include "gst/analytics/gstclroster.h"

/* A message's structure, with the `running-time` and `stream-time` of @when. */
GstStructure *gst_cl_message_new (const gchar *name, const GstClMoment *when);

/* Adds the `unix-time` of @when, if that is known. Call it just before the
 * message's last field is set, since programs rely on which that is. */
void gst_cl_message_add_unix_time (
    GstStructure *structure, const GstClMoment *when);

/* Takes @structure. */
void gst_cl_message_post (gpointer element, GstStructure *structure);

/* The structure of `motion`. */
GstStructure *gst_cl_message_new_motion (
    const GstClEventNotice *notice, gboolean with_labels);

/* Posts `crossing` or `zone`. */
void gst_cl_message_post_count (
    const GstClCountNotice *notice, gpointer element);

/* Posts `object`. */
void gst_cl_message_post_object (
    const GstClRosterNotice *notice, gpointer element);

/* Whether @event says that the camera has been lost. */
gboolean gst_cl_event_is_offline (GstEvent *event);

/* Whether @event is that, or the end of the stream or of a segment seek. An
 * element then finishes what it has begun, and passes the event on. */
gboolean gst_cl_event_is_end (GstEvent *event);
