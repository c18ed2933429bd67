/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out which regions of a frame belong to which tracks. A region is not a
 * thing: one thing can fall into several, and several things can share one. */

#pragma once

#include "gstcltrack.h"

/* Regions past this many in a frame are left out, and so are further tracks. */
#define GST_CL_MOST_DETECTIONS 64
#define GST_CL_MOST_TRACKS 128

/* Updates an array of predicted GstClTrack from one of GstClDetection. A region
 * that belongs to none starts a track. A track that turns out to be a part of
 * another gets an infinite `unseen`. */
void gst_cl_tracks_match (GPtrArray *tracks, const GArray *detections,
    const GArray *vectors, const GstClFrameInfo *frame, const GstClMoment *now,
    gdouble step);
