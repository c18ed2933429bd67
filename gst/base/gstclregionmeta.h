/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Regions and objects, as metas on a frame. */

#pragma once

#include "gst/analytics/gstclobject.h"
#include "gst/ops/gstclregions.h"

/* Attaches an array of GstClObject to the writable frame @buffer, which is at
 * @now. That may be NULL if none has an id. */
void gst_cl_objects_attach (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *objects, const GstClMoment *now);

/* The same for an array of GstClRegion. */
void gst_cl_regions_attach (
    GstBuffer *buffer, const GstVideoInfo *info, const GArray *regions);

/* An array of GstClObject, each with only its id and box, for the regions of
 * interest on @buffer that have an `object_id`, whoever attached them. */
GArray *gst_cl_objects_read (GstBuffer *buffer);
