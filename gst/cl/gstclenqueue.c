/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends recorded frames to the device: one, or a batch in the same launches. */

#include "gstcljob-private.h"

#include <string.h>

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "kernels/batch-shared.h"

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

/* @offset in @mem, as the table has it. What it is a part of joins @buffers. */
static cl_ulong
refer_to (cl_mem mem, gsize offset, cl_mem *buffers)
{
  cl_mem whole = NULL;
  guint index = 0;

  clGetMemObjectInfo (
      mem, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof whole, &whole, NULL);
  if (whole)
    clGetMemObjectInfo (mem, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
  else
    whole = mem;
  while (buffers[index] && buffers[index] != whole) {
    index++;
    g_assert (index < GST_CL_BATCH_BUFFERS);
  }
  buffers[index] = whole;
  return offset * GST_CL_BATCH_BUFFERS + index;
}

static void
add_to_table (GByteArray *table, const GstClJob *job, const GstClLaunch *launch,
    cl_mem results, cl_mem *buffers)
{
  for (guint a = launch->first_arg; a < launch->end_arg; a++) {
    gconstpointer value = job->bytes->data + ARG (job, a)->offset;
    cl_ulong pointer;

    if (ARG (job, a)->is_buffer) {
      cl_mem mem = *(const cl_mem *) value;

      pointer = mem == job->result_mem ?
          refer_to (results, job->result_offset, buffers) :
          refer_to (mem, 0, buffers);
      value = &pointer;
    }
    g_byte_array_append (table, value, GST_CL_BATCH_ROOM (ARG (job, a)->size));
  }
}

/* Fills in each launch's @args. The first job leaves the table's bytes alone
 * until its frame has ended. */
static gboolean
send_table (GstClJob **jobs, guint count, BatchArgs *args, GError **error)
{
  GstClJob *first = jobs[0];
  GByteArray *table = g_byte_array_set_size (first->table_bytes, 0);
  cl_mem results = gst_cl_storage_get_device_side (first->results, NULL);

  for (guint i = 0; i < first->launches->len; i++) {
    args[i].offset = table->len;
    for (guint j = 0; j < count; j++)
      add_to_table (
          table, jobs[j], LAUNCH (jobs[j], i), results, args[i].buffers[j]);
  }

  gsize most = table->len / count * GST_CL_BATCH_SIZE;
  if (first->table.size < most)
    _gst_cl_job_reserve (first, &first->table, most, "A batch's table");
  if (first->error) {
    g_propagate_error (error, g_steal_pointer (&first->error));
    return FALSE;
  }
  return GST_CL_CALL (error, clEnqueueWriteBuffer, first->context->compute,
      first->table.mem, CL_FALSE, 0, table->len, table->data, 0, NULL, NULL);
}

static gboolean
set_batch_args (
    cl_kernel kernel, cl_mem table, const BatchArgs *args, GError **error)
{
  gboolean ok =
      GST_CL_CALL (error, clSetKernelArg, kernel, 0, sizeof table, &table) &&
      GST_CL_CALL (
          error, clSetKernelArg, kernel, 1, sizeof args->offset, &args->offset);

  for (guint i = 0; ok && i < GST_CL_BATCH_SIZE * GST_CL_BATCH_BUFFERS; i++)
    ok = GST_CL_CALL (error, clSetKernelArg, kernel, 2 + i, sizeof (cl_mem),
        &args->buffers[i / GST_CL_BATCH_BUFFERS][i % GST_CL_BATCH_BUFFERS]);
  return ok;
}

/* The queue is in order, so only the first launch waits, and only the last has
 * an event. */
static GstClFence *
launch_all (GstClJob **jobs, guint count, GPtrArray *fences, GError **error)
{
  GstClJob *first = jobs[0];
  gboolean is_batch = first->result_source != NULL;
  cl_command_queue queue = first->context->compute;
  g_autofree BatchArgs *args =
      is_batch ? g_new0 (BatchArgs, first->launches->len) : NULL;
  cl_event event = NULL;
  cl_int status = CL_SUCCESS;
  cl_uint waits;
  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &waits);

  if (is_batch && !send_table (jobs, count, args, error))
    return NULL;
  for (guint i = 0; i < first->launches->len && status == CL_SUCCESS; i++) {
    const GstClLaunch *launch = LAUNCH (first, i);
    const GstClKernel *kernel = launch->kernel;
    GstClGrid grid = gst_cl_build_fit (
        is_batch ? kernel->batch_build : kernel->build, launch->grid);

    if (is_batch ? !set_batch_args (kernel->batch_handle, first->table.mem,
                       &args[i], error) :
                   !set_args (first, launch, error))
      return NULL;
    status = clEnqueueNDRangeKernel (queue,
        is_batch ? kernel->batch_handle : kernel->handle, is_batch ? 3 : 2,
        NULL, (gsize[]){ grid.size[0], grid.size[1], count },
        (gsize[]){ grid.group[0], grid.group[1], 1 }, i == 0 ? waits : 0,
        i == 0 ? events : NULL, i + 1 == first->launches->len ? &event : NULL);
  }
  return gst_cl_fence_new (
      first->context, queue, "clEnqueueNDRangeKernel", status, event, error);
}

/* A download of its own would cost each frame a fifth of its time on the GPU.
 */
static void
bind_results (GstClJob **jobs, guint count)
{
  GstClJob *first = jobs[0];

  if (count == 1) {
    first->result_source = NULL;
    if (first->result)
      _gst_cl_job_bind_storage (first, first->result, GST_MAP_WRITE);
    return;
  }

  gsize room = GST_ROUND_UP_128 (_gst_cl_storage_get_size (first->result));
  gsize size = room * GST_CL_BATCH_SIZE;
  if (first->results && _gst_cl_storage_get_size (first->results) != size)
    g_clear_pointer (&first->results, _gst_cl_storage_free);
  if (!first->results)
    first->results = _gst_cl_storage_new (first->context, size);
  _gst_cl_job_bind_storage (first, first->results, GST_MAP_WRITE);
  for (guint i = 0; i < count; i++) {
    jobs[i]->result_source = first->results;
    jobs[i]->result_offset = i * room;
  }
}

static gboolean
begin_accesses (GstClJob *job, GPtrArray *fences)
{
  for (guint i = 0; i < job->accesses->len; i++) {
    const GstClAccess *access = ACCESS (job, i);

    if (!gst_cl_storage_begin (
            access->storage, access->flags, fences, &job->error))
      return FALSE;
  }
  return TRUE;
}

static void
end_accesses (GstClJob *job)
{
  for (guint i = 0; i < job->accesses->len; i++) {
    const GstClAccess *access = ACCESS (job, i);

    gst_cl_storage_end (
        access->storage, access->flags, job->fence, _gst_cl_job_error (job));
  }
}

void
gst_cl_jobs_enqueue (GstClJob **jobs, guint count)
{
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  g_autoptr (GError) error = NULL;
  GstClJob *ready[GST_CL_BATCH_SIZE];
  guint ready_count = 0;

  bind_results (jobs, count);
  /* A job whose own memory fails drops out, and the others go on. Without the
   * first, they have no kernels for a batch. */
  g_mutex_lock (jobs[0]->submit_lock);
  for (guint i = 0; i < count && !jobs[0]->error; i++) {
    if (begin_accesses (jobs[i], fences))
      ready[ready_count++] = jobs[i];
  }
  g_autoptr (GstClFence) fence =
      ready_count > 0 ? launch_all (ready, ready_count, fences, &error) : NULL;
  g_mutex_unlock (jobs[0]->submit_lock);

  /* No fence covers the commands that did go in. */
  if (!fence)
    clFinish (jobs[0]->context->compute);
  for (guint i = 1; ready_count == 0 && i < count; i++)
    gst_cl_jobs_enqueue (&jobs[i], 1);
  /* This can block, so the submit lock has been let go. */
  for (guint i = 0; i < ready_count; i++) {
    if (fence) {
      ready[i]->fence = gst_cl_fence_ref (fence);
      end_accesses (ready[i]);
    } else {
      ready[i]->error = g_error_copy (error);
    }
  }
}

void
gst_cl_job_await (GstClJob *job)
{
  if (!job->fence || !gst_cl_fence_wait (job->fence, _gst_cl_job_error (job)) ||
      !job->result_source)
    return;

  GError **error = _gst_cl_job_error (job);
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
