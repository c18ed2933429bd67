/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolannotation.h"
#include "toolheatmap.h"
#include "toolmainstream.h"
#include "toolretry.h"

/* What lasts from one connection to a camera to the next. */
typedef struct {
  ToolInput *input;
  /* When the input was started, in microseconds since 1970. */
  gint64 started;
  ToolRetry retry;
  /* Each may be NULL. */
  ToolAnnotation *annotation, *overlay;
  ToolHeatmap *heatmap;
  ToolMainStream *main_stream;
} ToolReader;

/* One reading of a file, or one connection to a camera:
 *
 *   playlist ! skimmer ! decoder ! analysis ! events
 *          \-> clips <-----------------------/
 */
typedef struct _ToolReading ToolReading;

typedef struct {
  gboolean has_frames, is_interrupted;
  /* The last frame: its time in a file, and a camera's in microseconds since
   * 1970, or else the present. */
  gdouble reached;
  gint64 date;
  /* Why the source or the decoder gave no more, and why nothing else could go
   * on. A camera that ends or falls silent has failed. */
  GError *lost, *fatal;
} ToolOutcome;

ToolReading *tool_reading_new (ToolReader *reader);

/* Follows it until it ends, fails or is stopped, and finishes its events. The
 * result is valid until it is freed, which may take a while. */
const ToolOutcome *tool_reading_run (ToolReading *self);
void tool_reading_free (ToolReading *self);

/* As tool_source_suggest(), for the reader's next reading. */
gboolean tool_reading_suggest (ToolReading *self);
