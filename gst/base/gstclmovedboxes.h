/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves a frame's boxes with its picture, when that is cropped, turned or
 * resized. */

#pragma once

#include "gst/analytics/gstcltimeline.h"
#include "kernels/convert-shared.h"

typedef struct {
  /* @view of a frame of @from fills one of @to. */
  const GstVideoInfo *from, *to;
  GstClView view;
} GstClMove;

/* Whether gst_cl_boxes_move() writes this kind of @meta afresh. */
gboolean gst_cl_boxes_are_in (const GstMeta *meta);

/* Gives @output the boxes of @input, which is at @now in @segment. They are cut
 * to the picture, and those outside it are left out. */
void gst_cl_boxes_move (const GstClMove *move, GstBuffer *input,
    GstBuffer *output, const GstSegment *segment, const GstClMoment *now);
