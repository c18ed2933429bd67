/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolannotation.h"
#include "toolheatmap.h"
#include "toolsource.h"

/* What lasts from one connection to a camera to the next. */
typedef struct {
  ToolInput *input;
  /* When the input was started, in microseconds since 1970. */
  gint64 started;
  /* It has been reported as lost, and not yet as back. */
  gboolean is_lost;
  /* Either may be NULL. */
  ToolAnnotation *annotation;
  ToolHeatmap *heatmap;
} ToolReader;

/* Follows @source until it ends, fails or is stopped, and finishes its events.
 * A camera that ends or falls silent has failed. @error must not be NULL. */
void tool_reading_run (ToolReader *reader, ToolSource *source, GError **error);
