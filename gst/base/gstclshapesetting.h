/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A property that holds zones or lines. */

#pragma once

#include "gst/analytics/gstclshapes.h"
#include "gstclsettings.h"

/* It starts as { 0 }. */
typedef struct {
  /* The property's field. */
  gchar *text;
  /* The array of GstClShape that is in force. It is replaced, and never
   * changed. */
  GPtrArray *shapes;

  /*< private >*/
  /* The last text that was checked, and its shapes or else what is wrong. */
  gchar *parsed;
  GPtrArray *checked;
  GError *error;
  /* What gst_cl_shape_setting_corners() gave. */
  GArray *corners;
} GstClShapeSetting;

/* Tells @judge if the text is wrong. Call it under the object lock. */
void gst_cl_shape_setting_check (GstClShapeSetting *setting,
    const gchar *property, GstClShapeKind kind, GstClJudge *judge);

/* Puts what was checked in force, once the judge approves. */
void gst_cl_shape_setting_accept (GstClShapeSetting *setting);

/* The zones as gst_cl_zones_run() takes them, until others are accepted. */
GArray *gst_cl_shape_setting_corners (GstClShapeSetting *setting);

/* Frees all but the text. */
void gst_cl_shape_setting_clear (GstClShapeSetting *setting);
