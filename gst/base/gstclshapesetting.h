/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A property that holds zones or lines. */

#pragma once

#include "gst/analytics/gstclshapes.h"

/* It starts as { 0 }. */
typedef struct {
  /* The property's field. */
  gchar *text;
  /* An array of GstClShape, which is replaced and never changed, and the text
   * that it was read from. */
  GPtrArray *shapes;
  gchar *parsed;
  /* What gst_cl_shape_setting_corners() gave. */
  GArray *corners;
} GstClShapeSetting;

/* Reads the text again if it has changed. Call it under the object lock. */
gboolean gst_cl_shape_setting_update (GstClShapeSetting *setting,
    const gchar *property, GstClShapeKind kind, GError **error);

/* The zones as gst_cl_zones_run() takes them, until the next update. */
GArray *gst_cl_shape_setting_corners (GstClShapeSetting *setting);

/* Frees all but the text. */
void gst_cl_shape_setting_clear (GstClShapeSetting *setting);
