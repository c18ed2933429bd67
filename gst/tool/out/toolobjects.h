/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/analytics/gstclobject.h"

/* A box on an analysed frame. Its edges are shares of the frame, from 0 to 1.
 */
typedef struct {
  gint id;
  gboolean moving;
  gdouble left, top, right, bottom;
  GstClLabel label;
} ToolObject;

/* An array of ToolObject. */
GArray *tool_objects_read (GstSample *frame);
