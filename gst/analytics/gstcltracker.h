/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns each frame's regions into objects with ids.
 *
 * A region is not an object: one thing can fall into several regions, and
 * several things can share one. So each is a track with its own size and
 * course, and gstcljudge.h says which tracks are objects. */

#pragma once

#include "gstclobject.h"

/* Regions past this many in a frame are left out. */
#define GST_CL_MOST_SIGHTINGS 64

typedef struct _GstClTracker GstClTracker;

GstClTracker *gst_cl_tracker_new (void);
void gst_cl_tracker_free (GstClTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTracker, gst_cl_tracker_free)

/* Forgets everything but which ids have been used. */
void gst_cl_tracker_reset (GstClTracker *tracker);

/* Takes an array of GstClSighting, largest first, for a frame that is later
 * than the last. Returns a new array of GstClObject, largest first. */
GArray *gst_cl_tracker_step (GstClTracker *tracker, const GstClMoment *now,
    const GstClOutlook *outlook, const GArray *sightings);

/* An array of GstClAdvice about the last frame, valid until the next. */
const GArray *gst_cl_tracker_get_advice (GstClTracker *tracker);
