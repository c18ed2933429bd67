/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"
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

  /* Held while one frame's commands are enqueued, and never while waiting.
   * Threads that meet inside NVIDIA's driver spin; here they sleep. Taken
   * before a storage's lock. */
  GMutex submit_lock;

  /* gstclprogram.c's cache, under the object lock. */
  GHashTable *programs;
};
