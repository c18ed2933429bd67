/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends recorded frames to the device: one, or a batch in the same launches. */

#include "gstcljob-private.h"

#include <string.h>

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "kernels/batch-shared.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

static gboolean
set_args (GstClJob *job, const GstClLaunch *launch, GError **error)
{
  for (guint a = launch->first_arg; a < launch->end_arg; a++) {
    if (!GST_CL_CALL (error, clSetKernelArg, launch->kernel->handle,
            a - launch->first_arg, ARG (job, a)->size,
            job->bytes->data + ARG (job, a)->offset))
      return FALSE;
  }
  return TRUE;
}

/* One launch of a batch. */
typedef struct {
  cl_int offset;
  cl_mem buffers[GST_CL_BATCH_SIZE][GST_CL_BATCH_BUFFERS];
} BatchArgs;

/* Gives @place as the table has it. Its buffer joins @buffers, unless they are
 * full. A buffer that a kernel does not use may be NULL. */
static gboolean
refer_to (GstClPlace place, cl_mem *buffers, cl_ulong *pointer, GError **error)
{
  for (guint i = 0; i < GST_CL_BATCH_BUFFERS; i++) {
    if (!buffers[i] || buffers[i] == place.whole) {
      buffers[i] = place.whole;
      *pointer = place.offset * GST_CL_BATCH_BUFFERS + i;
      return TRUE;
    }
  }
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
      "A kernel has more than %d buffers", GST_CL_BATCH_BUFFERS);
  return FALSE;
}

static gboolean
add_to_table (GByteArray *table, const GstClJob *job, const GstClLaunch *launch,
    cl_mem results, cl_mem *buffers, GError **error)
{
  for (guint a = launch->first_arg; a < launch->end_arg; a++) {
    gconstpointer value = job->bytes->data + ARG (job, a)->offset;
    cl_ulong pointer;

    if (ARG (job, a)->is_buffer) {
      cl_mem mem = *(const cl_mem *) value;
      const GstClPlace *part = g_hash_table_lookup (job->places, mem);
      GstClPlace place = part ? *part : (GstClPlace){ .whole = mem };

      if (mem == job->result_mem)
        place = (GstClPlace){ .whole = results, .offset = job->result_offset };
      if (!refer_to (place, buffers, &pointer, error))
        return FALSE;
      value = &pointer;
    }
    g_byte_array_append (table, value, GST_CL_BATCH_ROOM (ARG (job, a)->size));
  }
  return TRUE;
}

static gboolean
reserve_table (GstClJob *job, gsize size, GError **error)
{
  cl_int status;

  if (job->table && job->table_size >= size)
    return TRUE;
  GST_CL_RELEASE (clReleaseMemObject, &job->table);
  job->table_size = size;
  job->table = clCreateBuffer (job->context->handle,
      CL_MEM_READ_WRITE | gst_cl_device_get_buffer_flags (job->context->device),
      size, NULL, &status);
  return gst_cl_check (status, "clCreateBuffer", error);
}

/* Fills in each launch's @args. The first job leaves the table's bytes alone
 * until its frame has ended. */
static gboolean
send_table (GstClJob **jobs, guint count, cl_mem results, BatchArgs *args,
    GError **error)
{
  GstClJob *first = jobs[0];
  GByteArray *table = g_byte_array_set_size (first->table_bytes, 0);

  for (guint i = 0; i < first->launches->len; i++) {
    args[i].offset = table->len;
    for (guint j = 0; j < count; j++) {
      if (!add_to_table (table, jobs[j], LAUNCH (jobs[j], i), results,
              args[i].buffers[j], error))
        return FALSE;
    }
  }
  return reserve_table (
             first, (gsize) table->len / count * GST_CL_BATCH_SIZE, error) &&
      GST_CL_CALL (error, clEnqueueWriteBuffer, first->context->compute,
          first->table, CL_FALSE, 0, table->len, table->data, 0, NULL, NULL);
}

G_STATIC_ASSERT (GST_CL_BATCH_BUFFERS <= 64 / GST_CL_BATCH_SIZE);

/* Most buffers are NULL in every batch, and are not set again. */
static gboolean
set_batch_args (
    GstClKernel *kernel, cl_mem table, const BatchArgs *args, GError **error)
{
  cl_kernel handle = kernel->batch_handle;
  guint64 were_null = kernel->null_buffers, are_null = 0;
  gboolean ok =
      GST_CL_CALL (error, clSetKernelArg, handle, 0, sizeof table, &table) &&
      GST_CL_CALL (
          error, clSetKernelArg, handle, 1, sizeof args->offset, &args->offset);

  for (guint i = 0; ok && i < GST_CL_BATCH_SIZE * GST_CL_BATCH_BUFFERS; i++) {
    cl_mem mem =
        args->buffers[i / GST_CL_BATCH_BUFFERS][i % GST_CL_BATCH_BUFFERS];

    are_null |= (guint64) !mem << i;
    ok = (were_null & are_null) >> i & 1 ||
        GST_CL_CALL (error, clSetKernelArg, handle, 2 + i, sizeof mem, &mem);
  }
  kernel->null_buffers = ok ? are_null : 0;
  return ok;
}

/* How far the launches of a frame, or of a batch, have come. */
typedef struct {
  /* The launches that the driver has taken. They must not run twice, since they
   * change the stream's state. */
  guint sent;
  /* Where a batch's launches write their results. */
  cl_mem results;
} Progress;

/* Sends the launches that are left, for a batch if there are @args. The queue
 * is in order, so only the first command waits, and only the last has an event.
 */
static GstClFence *
launch_rest (GstClJob *job, guint count, const BatchArgs *args,
    GPtrArray *fences, Progress *progress, GError **error)
{
  cl_command_queue queue = job->context->compute;
  cl_event event = NULL;
  cl_uint waits;
  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &waits);

  /* A batch has begun this frame, and perhaps its result. */
  if (progress->sent > 0 &&
      !GST_CL_CALL (error, clEnqueueCopyBuffer, queue, progress->results,
          job->result_mem, job->result_offset, 0,
          _gst_cl_storage_get_size (job->result), waits, events, NULL))
    return NULL;

  for (; progress->sent < job->launches->len; progress->sent++) {
    guint i = progress->sent;
    const GstClLaunch *launch = LAUNCH (job, i);
    GstClKernel *kernel = launch->kernel;
    GstClGrid grid = gst_cl_build_fit (
        args ? kernel->batch_build : kernel->build, launch->grid);
    const gsize size[] = { grid.size[0], grid.size[1], count };
    const gsize group[] = { grid.group[0], grid.group[1], 1 };
    gboolean has_args = args ?
        set_batch_args (kernel, job->table, &args[i], error) :
        set_args (job, launch, error);

    if (!has_args ||
        !GST_CL_CALL (error, clEnqueueNDRangeKernel, queue,
            args ? kernel->batch_handle : kernel->handle, args ? 3 : 2, NULL,
            size, group, i == 0 ? waits : 0, i == 0 ? events : NULL,
            i + 1 == job->launches->len ? &event : NULL))
      return NULL;
  }
  return gst_cl_fence_new (
      job->context, queue, "clEnqueueNDRangeKernel", CL_SUCCESS, event, error);
}

/* Gives each result a place in one buffer. A download of its own would cost
 * each frame a fifth of its time on the GPU. */
static cl_mem
place_results (GstClJob **jobs, guint count, GError **error)
{
  GstClJob *first = jobs[0];
  gsize room = GST_ROUND_UP_128 (_gst_cl_storage_get_size (first->result));
  gsize size = room * GST_CL_BATCH_SIZE;

  if (first->results && _gst_cl_storage_get_size (first->results) != size)
    g_clear_pointer (&first->results, _gst_cl_storage_free);
  if (!first->results)
    first->results = _gst_cl_storage_new (first->context, size);
  for (guint i = 0; i < count; i++)
    jobs[i]->result_offset = i * room;
  return gst_cl_storage_get_device_side (first->results, error);
}

static gboolean
begin_accesses (GstClJob *job, GPtrArray *fences, GError **error)
{
  for (guint i = 0; i < job->accesses->len; i++) {
    const GstClAccess *access = ACCESS (job, i);

    if (!gst_cl_storage_begin (access->storage, access->flags, fences, error))
      return FALSE;
  }
  return TRUE;
}

/* This can block, so the submit lock must not be held. */
static void
end_accesses (GstClJob *job)
{
  for (guint i = 0; i < job->accesses->len; i++) {
    const GstClAccess *access = ACCESS (job, i);

    gst_cl_storage_end (
        access->storage, access->flags, job->fence, ERROR_OF (job));
  }
}

/* Without a fence, nothing covers the commands that did go in. */
static void
end_alone (GstClJob *job)
{
  if (job->fence)
    end_accesses (job);
  else
    clFinish (job->context->compute);
}

static void
enqueue_alone (GstClJob *job, Progress progress)
{
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  GstClAccess result = { .storage = job->result, .flags = GST_MAP_WRITE };

  if (job->result)
    g_array_append_val (job->accesses, result);
  g_mutex_lock (job->submit_lock);
  if (begin_accesses (job, fences, &job->error))
    job->fence = launch_rest (job, 1, NULL, fences, &progress, &job->error);
  g_mutex_unlock (job->submit_lock);
  end_alone (job);
}

cl_command_queue
gst_cl_job_open_queue (GstClJob *job)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (job->submit_lock);
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  cl_command_queue queue = job->context->compute;
  cl_uint waits;

  if (job->error || !begin_accesses (job, fences, &job->error))
    return NULL;

  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &waits);
  if (waits > 0)
    GST_CL_CALL (
        &job->error, clEnqueueBarrierWithWaitList, queue, waits, events, NULL);
  return job->error ? NULL : queue;
}

void
gst_cl_job_close_queue (GstClJob *job)
{
  cl_command_queue queue = job->context->compute;
  cl_event event = NULL;

  if (!job->error) {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (job->submit_lock);
    cl_int status = clEnqueueMarkerWithWaitList (queue, 0, NULL, &event);

    job->fence = gst_cl_fence_new (job->context, queue,
        "clEnqueueMarkerWithWaitList", status, event, &job->error);
  }
  end_alone (job);
}

static gboolean
enqueue_batch (GstClJob **jobs, guint count, Progress *progress, GError **error)
{
  GstClJob *first = jobs[0];
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  g_autofree BatchArgs *args = g_new0 (BatchArgs, first->launches->len);
  g_autoptr (GstClFence) fence = NULL;

  progress->results = place_results (jobs, count, error);
  g_mutex_lock (first->submit_lock);
  gboolean ok = progress->results &&
      gst_cl_storage_begin (first->results, GST_MAP_WRITE, fences, error);
  for (guint i = 0; ok && i < count; i++)
    ok = begin_accesses (jobs[i], fences, error);
  if (ok && send_table (jobs, count, progress->results, args, error))
    fence = launch_rest (first, count, args, fences, progress, error);
  g_mutex_unlock (first->submit_lock);
  if (!fence)
    return FALSE;

  /* If the early download fails, the map of the results tries again. */
  gst_cl_storage_end (first->results, GST_MAP_WRITE, fence, NULL);
  for (guint i = 0; i < count; i++) {
    jobs[i]->fence = gst_cl_fence_ref (fence);
    jobs[i]->result_source = first->results;
    end_accesses (jobs[i]);
  }
  return TRUE;
}

void
gst_cl_jobs_enqueue (GstClJob **jobs, guint count)
{
  g_autoptr (GError) error = NULL;
  Progress progress = { 0 };

  if (count == 1) {
    enqueue_alone (jobs[0], progress);
    return;
  }
  if (enqueue_batch (jobs, count, &progress, &error))
    return;

  /* If the queue itself fails, there is no telling what has run. */
  gboolean goes_on = clFinish (jobs[0]->context->compute) == CL_SUCCESS &&
      progress.sent < jobs[0]->launches->len;
  if (goes_on)
    GST_WARNING ("streams will be launched one by one: %s", error->message);
  jobs[0]->cannot_batch = TRUE;
  for (guint i = 0; i < count; i++) {
    if (goes_on)
      enqueue_alone (jobs[i], progress);
    else
      jobs[i]->error = g_error_copy (error);
  }
}

void
gst_cl_job_await (GstClJob *job)
{
  if (!job->fence || !gst_cl_fence_wait (job->fence, ERROR_OF (job)) ||
      !job->result_source)
    return;

  GError **error = ERROR_OF (job);
  const guint8 *from =
      _gst_cl_storage_map (job->result_source, GST_MAP_READ, error);
  if (!from)
    return;
  guint8 *to = _gst_cl_storage_map (job->result, GST_MAP_WRITE, error);
  if (to) {
    memcpy (
        to, from + job->result_offset, _gst_cl_storage_get_size (job->result));
    _gst_cl_storage_unmap (job->result, error);
  }
  _gst_cl_storage_unmap (job->result_source, NULL);
}
