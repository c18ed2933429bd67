/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the boxes on a frame, whoever attached them: regions of interest, and
 * with the feature `analytics` GstAnalyticsODMtds. */

#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/analytics/gstcltimeline.h"

/* An array of GstClObject for every box on the frame @buffer, which is at @now
 * in @segment. A box that is there in both forms is one. */
GArray *gst_cl_boxes_read (GstBuffer *buffer, const GstVideoInfo *info,
    const GstSegment *segment, const GstClMoment *now);

/* Counts what an element that needs ids has had. It starts as { 0 }. */
typedef struct {
  guint frames_without;
  gboolean is_done;
} GstClIdCheck;

/* Posts one warning if @element keeps getting boxes and never an id. @objects
 * is NULL at the end of the stream. */
void gst_cl_boxes_check_ids (
    GstClIdCheck *check, gpointer element, const GArray *objects);

/* The words of `only` that an element last had. It starts as { 0 }. */
typedef struct {
  GStrv checked;
} GstClOnlyCheck;

/* Posts a warning for each new word of @only that no box can match, as far as
 * the elements upstream of @element's pad `sink` tell. Call it for each frame,
 * with what gst_cl_only_parse() gave and the frame's @objects. Either may be
 * NULL. Do not hold the object lock. */
void gst_cl_boxes_check_only (
    GstClOnlyCheck *check, gpointer element, GStrv only, const GArray *objects);
void gst_cl_only_check_clear (GstClOnlyCheck *check);

/* For an element that touches no pixel: pads for any video in any memory, and
 * @info from their @caps. With a format that this GStreamer does not know, it
 * has only the size and the rate. */
void gst_cl_boxes_add_pads (gpointer klass);
gboolean gst_cl_boxes_read_caps (GstVideoInfo *info, const GstCaps *caps);
