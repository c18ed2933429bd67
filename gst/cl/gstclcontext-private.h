/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclbatch.h"
#include "gstclcompiler.h"
#include "gstcldevice.h"

/* Constant after construction, but for what the locks guard. */
struct _GstClContext {
  GstObject parent;

  cl_context handle;
  GstClDevice *device;
  gboolean wrapped;
  /* Host and device share one allocation: see GST_CL_MEMORY. */
  gboolean unified;

  /* In order, and shared by every stream. */
  cl_command_queue upload, compute, download;

  /* Each job holds one of these, picked in turn, while it enqueues a frame, and
   * never while waiting. Threads that meet inside NVIDIA's driver spin, so only
   * a few may; but behind a single lock, waking the next thread takes as long
   * as enqueueing. Taken before a storage's lock. */
  GMutex submit_locks[3];
  guint jobs_made;

  GstClCompiler *compiler;
  GstClBatches batches;

  /* gstclexternal.c's, set once. */
  gsize external_tried;
  gint external_device;
  /* Atomic: known bytes have come through shared memory as they were sent. */
  gint external_is_proven;
};
