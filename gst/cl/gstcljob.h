/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcompiler.h"
#include "gstcldevice.h"
#include "gstclstorage.h"

/* One stream's work on the device, a frame at a time:
 *
 *   _gst_cl_job_begin(), then bind buffers and record launches, then
 *   _gst_cl_job_submit().
 *
 * No kernel runs before the submit. The first error sticks, makes the calls
 * after it do nothing, and comes out of the submit, so recording code checks
 * nothing. A job owns its kernels, and belongs to one thread at a time. */
typedef struct _GstClJob GstClJob;

GST_CL_PRIVATE_API
GstClJob *_gst_cl_job_new (GstClContext *context);
GST_CL_PRIVATE_API
void _gst_cl_job_free (GstClJob *job);

/* @owner, which must outlive the job, posts a progress message with the code
 * `compile` around each long wait for the compiler. */
GST_CL_PRIVATE_API
void _gst_cl_job_set_owner (GstClJob *job, GstElement *owner);

/* From any thread. While it is set, a submit does not wait for the compiler,
 * but fails with gst_cl_error_is_interruption(). The frame's launches are lost,
 * so the ops' states must be cleared before it is unset. */
GST_CL_PRIVATE_API
void _gst_cl_job_set_interrupted (GstClJob *job, gboolean interrupted);

GST_CL_PRIVATE_API
GstClContext *_gst_cl_job_get_context (GstClJob *job);
GST_CL_PRIVATE_API
const GstClDevice *_gst_cl_job_get_device (GstClJob *job);

/* Blocks while three frames are in flight. */
GST_CL_PRIVATE_API
void _gst_cl_job_begin (GstClJob *job);

/* Enqueues the launches in order. Blocks only until new kernels are compiled
 * and foreign memory is read. */
GST_CL_PRIVATE_API
gboolean _gst_cl_job_submit (GstClJob *job, GError **error);

/* For a frame whose results the caller is about to wait for. On a GPU, its
 * launches may then be joined with other streams', and the submit waits too.
 * One that names more than GST_CL_BATCH_BUFFERS whole buffers prevents that. */
GST_CL_PRIVATE_API
void _gst_cl_job_allow_batch (GstClJob *job);

/* Waits for every frame in flight. */
GST_CL_PRIVATE_API
gboolean _gst_cl_job_finish (GstClJob *job, GError **error);

/* Where a failing call puts its error: NULL if the frame has already failed. */
GST_CL_PRIVATE_API
GError **_gst_cl_job_error (GstClJob *job);
GST_CL_PRIVATE_API
gboolean _gst_cl_job_has_failed (GstClJob *job);

/* Gives this frame's launches @size bytes of @buffer from @offset, and moves
 * @offset to where they lie in the result. Any memory can be read, but only the
 * context's own can be written. @buffer must hold them, and live until the
 * submit. */
GST_CL_PRIVATE_API
cl_mem _gst_cl_job_bind (GstClJob *job, GstBuffer *buffer, gsize *offset,
    gsize size, GstMapFlags flags);
GST_CL_PRIVATE_API
cl_mem _gst_cl_job_bind_storage (
    GstClJob *job, GstClStorage *storage, GstMapFlags flags);

/* Binds the frame's one result: a few kilobytes that its kernels write afresh,
 * and that only the host reads afterwards. */
GST_CL_PRIVATE_API
cl_mem _gst_cl_job_bind_result (GstClJob *job, GstClStorage *storage);

/* Device memory that only one job's kernels see. It starts as { 0 }. */
typedef struct {
  cl_mem mem;
  gsize size;
  /* A reference to the buffer that @mem is a part of, or NULL. */
  cl_mem whole;
  /* With that: a reference to the job's table of parts, which has @mem. */
  GHashTable *places;
} GstClScratch;

/* Reallocates @scratch, with undefined contents, unless it has @size already.
 * @what starts the message if it does not fit. TRUE if it changed. */
GST_CL_PRIVATE_API
gboolean _gst_cl_job_reserve (
    GstClJob *job, GstClScratch *scratch, guint64 size, const gchar *what);

typedef struct {
  GstClScratch *scratch;
  guint64 size;
} GstClPart;

/* The same for @count scratches, which all change if one does. On a GPU they
 * are parts of one buffer, since each buffer that a launch names costs the
 * driver a microsecond, and a batch has room for only a few. */
GST_CL_PRIVATE_API
void _gst_cl_job_reserve_parts (
    GstClJob *job, const GstClPart *parts, guint count, const gchar *what);

/* Replaces @scratch by a copy of @data, for kernels to read. */
GST_CL_PRIVATE_API
void _gst_cl_job_store (
    GstClJob *job, GstClScratch *scratch, gconstpointer data, gsize size);

/* Safe while submitted launches use it, but not recorded ones. */
GST_CL_PRIVATE_API
void _gst_cl_scratch_clear (GstClScratch *scratch);

/* clang-format off */
#define GST_CL_ARG(lvalue) \
  { .size = sizeof (lvalue), .value = &(lvalue), \
    .is_buffer = _Generic (lvalue, cl_mem: TRUE, default: FALSE) }
#define GST_CL_INT(number) \
  { .size = sizeof (cl_int), .value = &(cl_int) { number } }
#define GST_CL_FLOAT(number) \
  { .size = sizeof (cl_float), .value = &(cl_float) { number } }
#define GST_CL_ARGS(...) ((const GstClArg[]) { __VA_ARGS__, { 0 } })
/* clang-format on */

/* @options is a printf format, for integers only: a printed float follows the
 * locale. */
GST_CL_PRIVATE_API
void _gst_cl_job_launch (GstClJob *job, const GstClSource *source,
    const gchar *name, GstClGrid grid, const GstClArg *args,
    const gchar *options, ...) G_GNUC_PRINTF (6, 7);

/* For a frame whose commands the caller enqueues, in place of launches. Bind
 * its buffers first. What goes into the queue waits for them, and is the
 * frame's work once that is closed. NULL if the frame has failed, and else it
 * must be closed before the submit, also if the frame fails meanwhile. */
cl_command_queue gst_cl_job_open_queue (GstClJob *job);
void gst_cl_job_close_queue (GstClJob *job);

/* A kernel for such a frame, which the job owns. It waits for the compiler as a
 * submit does. An error is the caller's, and does not fail the frame. */
cl_kernel gst_cl_job_get_kernel (GstClJob *job, const GstClSource *source,
    const gchar *name, const gchar *options, GError **error);
