/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Joins the frames of many streams into the same launches.
 *
 * A frame's kernels are too small to fill a GPU, and a driver takes only so
 * many commands a second. So frames that come while the device is busy wait for
 * it together. The first of them then leads: it launches those that are alike
 * as one, waits for the results, and wakes the others.
 *
 * No frame ever waits for another to come. A lone stream finds the device free,
 * and one that stalls or stops is simply not there. */

#pragma once

#include "gstcljob.h"

/* A context's. It starts as zeros. */
typedef struct {
  GMutex lock;
  GQueue waiting;
  guint leaders;
} GstClBatches;

/* Has @job's frame enqueued, as gst_cl_jobs_enqueue() does, and waits for it.
 */
void gst_cl_batches_submit (GstClBatches *self, GstClJob *job);
