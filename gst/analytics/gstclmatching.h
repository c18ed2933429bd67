/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out which regions of a frame belong to which tracks. */

#pragma once

#include "gstcltrack.h"
#include "gstcltracker.h"

#define GST_CL_MOST_TRACKS 128

/* Updates an array of predicted GstClTrack from one of GstClSighting. A region
 * that belongs to none starts a track, and a track that turns out to be a part
 * of another is removed. */
void gst_cl_tracks_match (GArray *tracks, const GArray *sightings,
    const GstClOutlook *outlook, const GstClMoment *now, gdouble step);
