/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcltracks.h"

/* One reading of a file, or one connection to a camera, as far as its packets:
 *
 *   uridecodebin, stopped short of decoders, or libavformat ! tracks ! feed
 *
 * It has a pipeline of its own, so its errors, its states and its passwords
 * stay out of the application's. It is for one thread, but the request's
 * function may ask for its state, its duration and its warnings. */
typedef struct _GstClSource GstClSource;

/* The way in which a source is opened. The first is all zeros. */
typedef struct {
  gboolean without_audio, over_udp, with_libav;
} GstClApproach;

/* Once started, it passes on packets as @request says, which must outlive it.
 * A file that can seek starts at a key frame before @from. */
GstClSource *gst_cl_source_new (
    const GstClRequest *request, GstClApproach approach, GstClockTimeDiff from);
void gst_cl_source_start (GstClSource *self);

/* It may take a while, if a camera does not answer. */
void gst_cl_source_free (GstClSource *self);

GstClFeed *gst_cl_source_get_feed (GstClSource *self);
GstClTracksState gst_cl_source_get_state (GstClSource *self);

/* Call it often. Returns FALSE once it has ended, failed or stalled. */
gboolean gst_cl_source_poll (GstClSource *self);

/* The next sentence on something that it leaves out or assumes, or NULL. */
const gchar *gst_cl_source_pop_warning (GstClSource *self);

/* A file's length, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff gst_cl_source_get_duration (GstClSource *self);

/* Why it is over. It is NULL only for a file that was read to its end. */
const GError *gst_cl_source_get_error (GstClSource *self);

/* Whether it is a photograph, of which there were this many @pictures. */
gboolean gst_cl_source_is_photograph (GstClSource *self, guint pictures);

/* After a failure, changes @approach to one that is worth trying at once, if
 * there is one. */
gboolean gst_cl_source_suggest (GstClSource *self, GstClApproach *approach);
