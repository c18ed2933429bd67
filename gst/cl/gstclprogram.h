/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"

/* OpenCL C text that is compiled into the plugin. */
typedef struct {
  const gchar *name;
  const gchar *text;
} GstClSource;

GHashTable *gst_cl_program_cache_new (void);

/* Makes a kernel, which the caller owns. The first call in a context for a
 * @source with these @options blocks for the compiler, and so do those that
 * want the same program meanwhile. CPU is defined, as 0 or 1. */
cl_kernel gst_cl_program_make_kernel (GstClContext *context,
    const GstClSource *source, const gchar *options, const gchar *name,
    GError **error);
