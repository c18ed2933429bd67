/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

#define TOOL_UNKNOWN "unknown"

/* A box on an analysed frame. Its edges are shares of the frame, from 0 to 1.
 */
typedef struct {
  gint id;
  gboolean moving;
  gdouble left, top, right, bottom;
  /* Interned. Both are TOOL_UNKNOWN if it has no label. */
  const gchar *label, *category;
} ToolObject;

/* An array of ToolObject. */
GArray *tool_objects_read (GstSample *frame);
