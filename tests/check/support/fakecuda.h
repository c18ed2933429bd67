/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A stand-in for NVIDIA's libcuda.so.1, whose GPU memory is the host's. It
 * aborts on a call that the real one would refuse. */

#pragma once

#include <glib.h>

#include "shim.h"

/* Its device 1 has SHIM_UUID. */
#define FAKE_CUDA_DEVICE 1

/* The library's variable `fake_cuda`. */
typedef struct {
  /* This function fails, once it has succeeded @spared more times. */
  const gchar *failing;
  gint spared;
  gboolean fired;
  /* Writes from the host do not arrive, once @spared more have. */
  gboolean loses_writes;
  /* The device that frames are said to be on. */
  gint owner;
  /* Atomic: the copies made, the blocks made, and what is now held. */
  gint copies, blocks, held;
  /* Atomic: those of the frames' context. */
  guint flags;
} FakeCuda;
