/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcljob-private.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "gstclmemory-private.h"

#define FRAMES_IN_FLIGHT 3
/* Bytes. No device asks for more at the start of a sub-buffer. */
#define PART_ALIGNMENT 4096

/* A shorter wait is a driver that reads its cache, and is not announced. */
#define QUIET_WAIT_US (500 * G_TIME_SPAN_MILLISECOND)

static void
kernel_free (gpointer data)
{
  GstClKernel *kernel = data;

  GST_CL_RELEASE (clReleaseKernel, &kernel->handle);
  GST_CL_RELEASE (clReleaseKernel, &kernel->batch_handle);
  g_free (kernel);
}

GstClJob *
_gst_cl_job_new (GstClContext *context)
{
  GstClJob *job = g_new0 (GstClJob, 1);

  job->context = gst_object_ref (context);
  job->submit_lock =
      &context->submit_locks[(guint) g_atomic_int_add (&context->jobs_made, 1) %
          G_N_ELEMENTS (context->submit_locks)];
  job->kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, kernel_free);
  job->places = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  job->importer = gst_cl_importer_new (context);
  job->launches = g_array_new (FALSE, FALSE, sizeof (GstClLaunch));
  job->accesses = g_array_new (FALSE, FALSE, sizeof (GstClAccess));
  job->args = g_array_new (FALSE, FALSE, sizeof (GstClRecordedArg));
  job->bytes = g_byte_array_new ();
  job->batch_builds = g_ptr_array_new ();
  job->table_bytes = g_byte_array_new ();
  job->mailbox = g_async_queue_new ();
  return job;
}

void
_gst_cl_job_free (GstClJob *job)
{
  _gst_cl_job_finish (job, NULL);
  gst_cl_importer_free (job->importer);
  g_hash_table_unref (job->kernels);
  g_hash_table_unref (job->places);
  g_array_unref (job->launches);
  g_array_unref (job->accesses);
  g_array_unref (job->args);
  g_byte_array_unref (job->bytes);
  gst_cl_compiler_withdraw (job->context->compiler, job->batch_builds);
  g_ptr_array_unref (job->batch_builds);
  GST_CL_RELEASE (clReleaseMemObject, &job->table);
  g_byte_array_unref (job->table_bytes);
  g_clear_pointer (&job->results, _gst_cl_storage_free);
  g_async_queue_unref (job->mailbox);
  gst_object_unref (job->context);
  g_free (job);
}

void
_gst_cl_job_set_owner (GstClJob *job, GstElement *owner)
{
  job->owner = owner;
}

void
_gst_cl_job_set_interrupted (GstClJob *job, gboolean interrupted)
{
  g_atomic_int_set (&job->interrupted, interrupted);
  gst_cl_compiler_wake (job->context->compiler);
}

GstClContext *
_gst_cl_job_get_context (GstClJob *job)
{
  return job->context;
}

const GstClDevice *
_gst_cl_job_get_device (GstClJob *job)
{
  return job->context->device;
}

GError **
_gst_cl_job_error (GstClJob *job)
{
  return ERROR_OF (job);
}

gboolean
_gst_cl_job_has_failed (GstClJob *job)
{
  return job->error != NULL;
}

static gboolean
take_error (GstClJob *job, GError **error)
{
  if (!job->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&job->error));
  return FALSE;
}

/* Drops the frames that have ended, and waits until at most @most are left. */
static void
retire (GstClJob *job, guint most)
{
  while (job->in_flight.length > most ||
      (job->in_flight.length > 0 &&
          gst_cl_fence_is_done (job->in_flight.head->data))) {
    g_autoptr (GstClFence) fence = g_queue_pop_head (&job->in_flight);

    gst_cl_fence_wait (fence, _gst_cl_job_error (job));
  }
}

void
_gst_cl_job_begin (GstClJob *job)
{
  retire (job, FRAMES_IN_FLIGHT - 1);
}

gboolean
_gst_cl_job_finish (GstClJob *job, GError **error)
{
  retire (job, 0);
  return take_error (job, error);
}

cl_mem
_gst_cl_job_bind_storage (
    GstClJob *job, GstClStorage *storage, GstMapFlags flags)
{
  GstClAccess access = { .storage = storage, .flags = flags };

  if (job->error)
    return NULL;
  g_array_append_val (job->accesses, access);
  return gst_cl_storage_get_device_side (storage, &job->error);
}

cl_mem
_gst_cl_job_bind_result (GstClJob *job, GstClStorage *storage)
{
  if (job->error)
    return NULL;
  gst_cl_storage_discard (storage);
  job->result = storage;
  job->result_mem = gst_cl_storage_get_device_side (storage, &job->error);
  return job->result_mem;
}

cl_mem
_gst_cl_job_bind (GstClJob *job, GstBuffer *buffer, gsize *offset, gsize size,
    GstMapFlags flags)
{
  guint index, count;
  gsize skip;

  if (job->error)
    return NULL;

  if (!gst_buffer_find_memory (buffer, *offset, size, &index, &count, &skip))
    g_return_val_if_reached (NULL);

  GstMemory *memory = gst_buffer_peek_memory (buffer, index);
  if (count == 1 && gst_cl_memory_get_context (memory) == job->context &&
      gst_cl_storage_is_available (((GstClMemory *) memory)->storage, flags)) {
    *offset = memory->offset + skip;
    return _gst_cl_job_bind_storage (
        job, ((GstClMemory *) memory)->storage, flags);
  }

  if (flags & GST_MAP_WRITE) {
    g_set_error (&job->error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
        "The output buffer is still mapped, or is not on the device");
    return NULL;
  }

  GstClStorage *copy = NULL;
  cl_mem in_place = NULL;
  *offset = 0;
  gst_cl_importer_add (job->importer, buffer, index, count, skip, size,
      &in_place, &copy, &job->error);
  return copy ? _gst_cl_job_bind_storage (job, copy, GST_MAP_READ) : in_place;
}

void
_gst_cl_scratch_clear (GstClScratch *scratch)
{
  if (scratch->places)
    g_hash_table_remove (scratch->places, scratch->mem);
  g_clear_pointer (&scratch->places, g_hash_table_unref);
  GST_CL_RELEASE (clReleaseMemObject, &scratch->mem);
  GST_CL_RELEASE (clReleaseMemObject, &scratch->whole);
  scratch->size = 0;
}

static void
allocate (GstClJob *job, GstClScratch *scratch, cl_mem_flags flags,
    gconstpointer data, guint64 size, const gchar *what)
{
  cl_int status;

  _gst_cl_scratch_clear (scratch);
  if (job->error ||
      !_gst_cl_device_check_fit (
          job->context->device, what, size, size, &job->error))
    return;

  scratch->mem = clCreateBuffer (job->context->handle,
      flags | gst_cl_device_get_buffer_flags (job->context->device), size,
      (gpointer) data, &status);
  if (gst_cl_check (status, "clCreateBuffer", &job->error))
    scratch->size = size;
}

gboolean
_gst_cl_job_reserve (
    GstClJob *job, GstClScratch *scratch, guint64 size, const gchar *what)
{
  if (scratch->size == size)
    return FALSE;
  allocate (job, scratch, CL_MEM_READ_WRITE, NULL, size, what);
  return TRUE;
}

static gboolean
is_on_gpu (const GstClJob *job)
{
  return (job->context->device->type & CL_DEVICE_TYPE_GPU) != 0;
}

void
_gst_cl_job_reserve_parts (
    GstClJob *job, const GstClPart *parts, guint count, const gchar *what)
{
  GstClScratch whole = { 0 };
  gboolean changes = FALSE;
  guint64 size = 0;
  cl_int status;

  for (guint i = 0; i < count; i++) {
    changes |= parts[i].scratch->size != parts[i].size;
    size += GST_ROUND_UP_N (parts[i].size, PART_ALIGNMENT);
  }
  if (!changes)
    return;
  for (guint i = 0; i < count; i++)
    _gst_cl_scratch_clear (parts[i].scratch);
  if (is_on_gpu (job) && size <= job->context->device->max_allocation)
    _gst_cl_job_reserve (job, &whole, size, what);

  cl_buffer_region region = { 0 };
  for (const GstClPart *part = parts; part < parts + count && !job->error;
       part++) {
    if (!whole.mem) {
      _gst_cl_job_reserve (job, part->scratch, part->size, what);
      continue;
    }
    region.size = part->size;
    part->scratch->mem = clCreateSubBuffer (
        whole.mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    /* A batch passes kernels the whole. A part keeps only its bytes alive, and
     * not its handle. */
    if (gst_cl_check (status, "clCreateSubBuffer", &job->error) &&
        GST_CL_CALL (&job->error, clRetainMemObject, whole.mem)) {
      GstClPlace place = { .whole = whole.mem, .offset = region.origin };

      g_hash_table_insert (
          job->places, part->scratch->mem, g_memdup2 (&place, sizeof place));
      part->scratch->places = g_hash_table_ref (job->places);
      part->scratch->whole = whole.mem;
      part->scratch->size = part->size;
    }
    region.origin += GST_ROUND_UP_N (part->size, PART_ALIGNMENT);
  }
  _gst_cl_scratch_clear (&whole);
}

void
_gst_cl_job_store (
    GstClJob *job, GstClScratch *scratch, gconstpointer data, gsize size)
{
  allocate (job, scratch, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, data, size,
      "A table");
}

void
_gst_cl_job_launch (GstClJob *job, const GstClSource *source, const gchar *name,
    GstClGrid grid, const GstClArg *args, const gchar *options, ...)
{
  va_list values;

  if (job->error)
    return;

  va_start (values, options);
  g_autofree gchar *printed = g_strdup_vprintf (options, values);
  va_end (values);

  g_autofree gchar *key = g_strjoin (" ", source->name, name, printed, NULL);
  GstClKernel *kernel = g_hash_table_lookup (job->kernels, key);
  if (!kernel) {
    kernel = g_new0 (GstClKernel, 1);
    kernel->build = gst_cl_compiler_find (
        job->context->compiler, source, printed, name, grid, args);
    g_hash_table_insert (job->kernels, g_steal_pointer (&key), kernel);
  }

  GstClLaunch launch = {
    .kernel = kernel,
    .grid = grid,
    .first_arg = job->args->len,
  };
  for (; args->value; args++) {
    GstClRecordedArg arg = {
      .offset = job->bytes->len,
      .size = args->size,
      .is_buffer = args->is_buffer,
    };

    g_array_append_val (job->args, arg);
    g_byte_array_append (job->bytes, args->value, args->size);
    g_byte_array_set_size (job->bytes, GST_ROUND_UP_8 (job->bytes->len));
  }
  launch.end_arg = job->args->len;
  g_array_append_val (job->launches, launch);
}

static void
post_progress (GstClJob *job, GstProgressType type, const gchar *verb)
{
  g_autofree gchar *text =
      g_strdup_printf ("%s for %s", verb, job->context->device->name);

  if (job->owner)
    gst_element_post_message (job->owner,
        gst_message_new_progress (
            GST_OBJECT (job->owner), type, "compile", text));
}

/* Waits for the compiler, if this frame launches a kernel for the first time.
 */
static void
make_kernels (GstClJob *job)
{
  GstClCompiler *compiler = job->context->compiler;
  g_autoptr (GPtrArray) builds = g_ptr_array_new ();

  for (guint i = 0; i < job->launches->len; i++) {
    const GstClKernel *kernel = LAUNCH (job, i)->kernel;

    if (!kernel->handle)
      g_ptr_array_add (builds, kernel->build);
  }
  if (builds->len == 0)
    return;

  gst_cl_compiler_order (compiler, builds);
  gboolean slow = !gst_cl_compiler_wait (compiler, builds, &job->interrupted,
      g_get_monotonic_time () + QUIET_WAIT_US);
  if (slow) {
    post_progress (job, GST_PROGRESS_TYPE_START, "compiling");
    gst_cl_compiler_wait (compiler, builds, &job->interrupted, G_MAXINT64);
  }

  for (guint i = 0; i < job->launches->len && !job->error; i++) {
    GstClKernel *kernel = LAUNCH (job, i)->kernel;

    if (!kernel->handle)
      kernel->handle = gst_cl_build_make_kernel (kernel->build, &job->error);
  }
  gst_cl_compiler_withdraw (compiler, builds);

  if (slow && !job->error)
    post_progress (job, GST_PROGRESS_TYPE_COMPLETE, "compiled");
  else if (slow && gst_cl_error_is_interruption (job->error))
    post_progress (job, GST_PROGRESS_TYPE_CANCELED, "stopped compiling");
  else if (slow)
    post_progress (job, GST_PROGRESS_TYPE_ERROR, "could not compile");
}

cl_kernel
gst_cl_job_get_kernel (GstClJob *job, const GstClSource *source,
    const gchar *name, const gchar *options, GError **error)
{
  /* The launch is recorded only to be compiled. */
  _gst_cl_job_launch (
      job, source, name, (GstClGrid){ 0 }, &(GstClArg){ 0 }, "%s", options);
  if (job->error) {
    g_propagate_error (error, g_error_copy (job->error));
    return NULL;
  }

  make_kernels (job);
  cl_kernel kernel = LAUNCH (job, job->launches->len - 1)->kernel->handle;
  g_array_set_size (job->launches, job->launches->len - 1);
  return take_error (job, error) ? kernel : NULL;
}

void
_gst_cl_job_allow_batch (GstClJob *job)
{
  job->allows_batch = is_on_gpu (job) && job->result;
}

gboolean
_gst_cl_job_submit (GstClJob *job, GError **error)
{
  if (!job->error)
    make_kernels (job);
  for (guint i = job->launches->len; i-- > 0;) {
    if (LAUNCH (job, i)->grid.size[0] == 0)
      g_array_remove_index (job->launches, i);
  }
  if (!job->error && job->launches->len > 0) {
    if (job->allows_batch)
      gst_cl_batches_submit (&job->context->batches, job);
    else
      gst_cl_jobs_enqueue (&job, 1);
  }

  GstClFence *fence = g_steal_pointer (&job->fence);
  if (fence)
    g_queue_push_tail (&job->in_flight, fence);
  gst_cl_importer_end (job->importer, fence, _gst_cl_job_error (job));
  g_array_set_size (job->launches, 0);
  g_array_set_size (job->accesses, 0);
  g_array_set_size (job->args, 0);
  g_byte_array_set_size (job->bytes, 0);
  job->allows_batch = FALSE;
  job->result = job->result_source = NULL;
  return take_error (job, error);
}
