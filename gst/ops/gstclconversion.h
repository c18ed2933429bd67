/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/convert-shared.h"

/* From a picture, 10-bit YUV or 16-bit grey, to a picture of any format and
 * size. */

typedef struct {
  gint left, right, top, bottom;
} GstClCrop;

/* What is left of a frame of this size after @crop, and then turned. @direction
 * is neither `auto` nor `custom`. */
GstClView gst_cl_view (gint width, gint height, const GstClCrop *crop,
    GstVideoOrientationMethod direction);

/* Whether @view is all of a frame of this size, as it is. */
gboolean gst_cl_view_is_whole (const GstClView *view, gint width, gint height);

typedef struct {
  GstClView view;
  GstClInterpolation interpolation;
  /* As clconvert's properties. */
  gint black_level, white_level;
  /* The seconds since the last frame, which levels that are found follow. */
  gdouble seconds;
} GstClConvertParams;

/* It starts as { 0 }. */
typedef struct {
  GstClScratch rooms, levels;
  /* The levels that were asked for when @levels were last written. */
  gint black_level, white_level;
} GstClConversion;

/* How to bind the input for an output of @out_info. */
GstClImageUse gst_cl_convert_input_use (const GstVideoInfo *out_info);

void gst_cl_convert_run (GstClJob *job, GstClConversion *state,
    const GstClImage *in, const GstVideoInfo *in_info, const GstClImage *out,
    const GstVideoInfo *out_info, const GstClConvertParams *params);

/* Copies a picture to one of the same format and size. */
void gst_cl_convert_copy (GstClJob *job, const GstClImage *in,
    const GstClImage *out, const GstVideoInfo *info);

/* Whether YUV has the same values for the same colours in both. */
gboolean gst_cl_yuv_is_alike (const GstVideoInfo *a, const GstVideoInfo *b);

void gst_cl_conversion_clear (GstClConversion *state);
