/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timed half of the benchmark. bench.py runs it once for each figure:
 *
 *   measure op|network|pipeline|cameras WHAT FORMAT WIDTH HEIGHT FRAMES RESULT
 *
 * It prints a line of `name value` for each finding. `sample` repeats, and is
 * microseconds per frame. The last frame's output goes to the file RESULT. */

#pragma once

#include "gst/ops/gstclimage.h"

/* Every peer sees the same: the frames in order, PASSES times. */
#define PASSES 5
#define WARM_PASSES 2
#define BATCHES 4

typedef struct {
  GstClContext *context;
  GstVideoInfo info;
  GMappedFile *file;
  guint frames;
  const gchar *result_path;
} Footage;

const guint8 *footage_frame (const Footage *footage, guint index);
void footage_save_result (const Footage *footage, GstBuffer *result);
void report (const gchar *name, gdouble value);

/* Ends the program if there is an error. */
void check (GError *error);

/* An op's kernels alone, on frames that are already on the device. */
void measure_op (const Footage *footage, const gchar *name);

/* The same, for one of networks.py's rows. */
void measure_network (const Footage *footage, const gchar *name);

/* Elements from host memory to host memory. @what is "pool:" or "heap:", for
 * where the frames lie, and then a launch line. What reaches a sink named
 * `side` is mapped too. */
void measure_pipeline (const Footage *footage, const gchar *what);

/* @what live clmotion pipelines at 30 frames a second. */
void measure_cameras (const Footage *footage, const gchar *what);
