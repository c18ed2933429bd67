/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstcltensor.h"
#include "gstclsettings.h"

/* clyuvnorm's properties, and the checks on them. */

typedef enum {
  GST_CL_SOURCE_FRAME,
  GST_CL_SOURCE_REGIONS,
} GstClTensorSource;

typedef struct {
  /* Its mean and std are not set: see gst_cl_tensor_settings_read_channels().
   */
  GstClTensorParams params;
  GstClFit fit;
  gdouble crop_ratio;
  gboolean use_pixel_aspect;
  GstClTensorSource source;
  guint batch, min_size;
  gdouble margin;
  /* Only for use under the element's object lock, even in a copy. */
  GValue mean, std;
} GstClTensorSettings;

/* For an element that has its GstClTensorSettings at @offset. */
void gst_cl_tensor_settings_install (gpointer klass, gsize offset);

/* Replaces the doubles in @mean and @std by equally many of each: one, or one
 * for each of @channels. Hold the object lock. It tells @judge if a kernel
 * could not use them. */
void gst_cl_tensor_settings_read_channels (const GstClTensorSettings *settings,
    guint channels, GArray *mean, GArray *std, GstClJudge *judge);

/* Tells @judge if one of @element's properties that are only for pictures is
 * not at its default. Do not hold the object lock. */
void gst_cl_tensor_settings_check_for_tensors (
    gpointer element, GstClJudge *judge);
