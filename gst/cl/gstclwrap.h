/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"

/* A read-only buffer that is the host's own bytes. OpenCL leaves buffers over
 * overlapping bytes undefined, and behind a tee several elements read one
 * frame, so the whole process shares these. Any thread may call them. */
typedef struct _GstClWrap GstClWrap;

/* NULL if the bytes must be copied: the driver refuses them, or they overlap a
 * wrap that cannot be shared. They must not change until it is released. */
GstClWrap *gst_cl_wrap_acquire (
    GstClContext *context, const guint8 *data, gsize size);

/* @data is its first byte. */
cl_mem gst_cl_wrap_get_buffer (const GstClWrap *wrap);

/* The caller's kernels must have ended. */
void gst_cl_wrap_release (GstClWrap *wrap);
