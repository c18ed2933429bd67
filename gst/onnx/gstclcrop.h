/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An object and its surroundings as a model's input, turned each of four ways.
 */

#pragma once

#include "gst/analytics/gstclrect.h"
#include "gst/ops/gstcltensor.h"

/* The quarter turns, clockwise, from none to three. */
#define GST_CL_TURNS 4

/* Where a crop comes from. */
typedef struct {
  /* The model's width and height. */
  gint size[2];
  /* Before it is turned: for the even turns, and for the odd ones, which have
   * the width and the height swapped. */
  GstClPlacement placements[2];
} GstClCropPlace;

/* Places the crop of @box for a model of @size. FALSE if @box is outside the
 * frame. */
gboolean gst_cl_crop_place (GstClCropPlace *place, const GstClBox *box,
    const GstVideoInfo *info, const gint size[2], gboolean is_close);

/* Takes @rect from the frame's pixels to those of a @turn's picture, and back.
 */
GstClRect gst_cl_crop_from_frame (
    const GstClCropPlace *place, guint turn, GstClRect rect);
GstClRect gst_cl_crop_to_frame (
    const GstClCropPlace *place, guint turn, GstClRect rect);

/* It starts as { 0 }. */
typedef struct {
  GstClTensor tensor;
  GstClScratch lying;
} GstClCropper;

/* Fills @out with the picture of each turn. @params have the layout NCHW, and
 * their size is not read. */
void gst_cl_cropper_run (GstClJob *job, GstClCropper *state,
    const GstClImage *in, const GstClCropPlace *place, cl_mem out,
    const GstClTensorParams *params);
void gst_cl_cropper_clear (GstClCropper *state);
