/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclprogram.h"

/* Work-items in two dimensions. @group is halved where the device needs it, and
 * then @size is rounded up to whole groups: a size of 1 means one group. */
typedef struct {
  gsize size[2];
  gsize group[2];
} GstClGrid;

/* A launch over this only compiles its kernel, so that a later frame that needs
 * it does not wait. */
static inline GstClGrid
gst_cl_grid_empty (GstClGrid grid)
{
  grid.size[0] = 0;
  return grid;
}

/* A kernel argument, copied when the launch is recorded. */
typedef struct {
  gsize size;
  gconstpointer value;
  gboolean is_buffer;
} GstClArg;

/* A context's kernels. They are compiled once, on threads of its own, so that a
 * frame's programs compile side by side and a stream can stop meanwhile. Any
 * thread that holds a reference to the context may call it. */
typedef struct _GstClCompiler GstClCompiler;

/* One kernel of one program, compiled or not. The compiler owns it. */
typedef struct _GstClBuild GstClBuild;

GstClCompiler *gst_cl_compiler_new (GstClContext *context);
void gst_cl_compiler_free (GstClCompiler *compiler);

/* Compiles nothing yet. @grid and @args are those of any launch of it. */
GstClBuild *gst_cl_compiler_find (GstClCompiler *compiler,
    const GstClSource *source, const gchar *options, const gchar *name,
    GstClGrid grid, const GstClArg *args);

/* The same kernel with its head for batches, which only a GPU may ask for. */
GstClBuild *gst_cl_build_for_batches (GstClBuild *build);

/* Starts each GstClBuild in @builds that is not done. Every order is withdrawn
 * in the end, and one that has not started by then is dropped. */
void gst_cl_compiler_order (GstClCompiler *compiler, GPtrArray *builds);
void gst_cl_compiler_withdraw (GstClCompiler *compiler, GPtrArray *builds);

/* Blocks until the ordered @builds have ended, or the atomic @interrupted is
 * set. FALSE if the monotonic time @deadline came first. */
gboolean gst_cl_compiler_wait (GstClCompiler *compiler, GPtrArray *builds,
    const gint *interrupted, gint64 deadline);

/* Makes the waiting threads look at their @interrupted. */
void gst_cl_compiler_wake (GstClCompiler *compiler);

/* A kernel, which the caller owns, from an ordered @build. The error is the
 * compiler's, or an interruption if it has not ended. */
cl_kernel gst_cl_build_make_kernel (GstClBuild *build, GError **error);

/* @grid as it must be enqueued, once @build has made a kernel. */
GstClGrid gst_cl_build_fit (const GstClBuild *build, GstClGrid grid);
