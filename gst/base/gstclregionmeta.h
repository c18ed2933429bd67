/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes regions and objects as metas on a frame. gstclboxes.h reads them. */

#pragma once

#include "gst/analytics/gstcltimeline.h"
#include "gst/ops/gstclregions.h"

/* Registers the metas of our own. Call it from a class's init function. */
void gst_cl_metas_register (void);

/* Marks the writable frame @buffer as one that was not analysed. */
void gst_cl_buffer_mark_skipped (GstBuffer *buffer);
gboolean gst_cl_buffer_is_skipped (GstBuffer *buffer);

/* Marks it as one that stands in for those after it, which were not decoded. */
void gst_cl_buffer_mark_stand_in (GstBuffer *buffer);
gboolean gst_cl_buffer_is_stand_in (GstBuffer *buffer);

/* Attaches an array of GstClObject to the writable frame @buffer, which is at
 * @now. That may be NULL if none has an id. The frame keeps the array. */
void gst_cl_objects_attach (GstBuffer *buffer, const GstVideoInfo *info,
    GArray *objects, const GstClMoment *now);

/* The same for an array of GstClRegion. */
void gst_cl_regions_attach (
    GstBuffer *buffer, const GstVideoInfo *info, const GArray *regions);

/* Attaches the labels of the @objects that gst_cl_boxes_read() gave for
 * @buffer, which keeps the array. @model_name is that of the model that gave
 * them. */
void gst_cl_objects_attach_labels (GstBuffer *buffer, const GstVideoInfo *info,
    GArray *objects, const gchar *model_name, const GstClMoment *now);

/* Attaches what outlasts the regions' parameters: @objects themselves for our
 * elements, and those with an id for applications. */
void gst_cl_objects_keep (GstBuffer *buffer, const GstVideoInfo *info,
    GArray *objects, const GstClMoment *now);

/* The parameter `track` of @object's region. */
GstStructure *gst_cl_object_write_track (const GstClObject *object);
