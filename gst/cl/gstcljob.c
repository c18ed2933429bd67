/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcljob.h"

#include <string.h>

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "gstclimport.h"
#include "gstclmemory-private.h"

#define FRAMES_IN_FLIGHT 3

/* A shorter wait is a driver that reads its cache, and is not announced. */
#define QUIET_WAIT_US (500 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  GstClBuild *build;
  /* NULL until the build has been waited for. */
  cl_kernel handle;
} Kernel;

typedef struct {
  Kernel *kernel;
  GstClGrid grid;
  /* In the job's argument bytes, where each is its size and then its value. */
  guint args_start, args_end;
} Launch;

typedef struct {
  GstClStorage *storage;
  GstMapFlags flags;
} Access;

struct _GstClJob {
  GstClContext *context;
  GstElement *owner;
  /* Atomic. */
  gint interrupted;
  GMutex *submit_lock;
  GHashTable *kernels;
  /* The fences of submitted frames, oldest first. */
  GQueue in_flight;
  GstClImporter *importer;

  /* The frame being recorded. */
  GError *error;
  GArray *launches, *accesses;
  GByteArray *args;
};

static void
kernel_free (gpointer data)
{
  Kernel *kernel = data;

  GST_CL_RELEASE (clReleaseKernel, &kernel->handle);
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
  job->importer = gst_cl_importer_new (context);
  job->launches = g_array_new (FALSE, FALSE, sizeof (Launch));
  job->accesses = g_array_new (FALSE, FALSE, sizeof (Access));
  job->args = g_byte_array_new ();
  return job;
}

void
_gst_cl_job_free (GstClJob *job)
{
  _gst_cl_job_finish (job, NULL);
  gst_cl_importer_free (job->importer);
  g_hash_table_unref (job->kernels);
  g_array_unref (job->launches);
  g_array_unref (job->accesses);
  g_byte_array_unref (job->args);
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
  return job->error ? NULL : &job->error;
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
  Access access = { storage, flags };

  if (job->error)
    return NULL;
  g_array_append_val (job->accesses, access);
  return gst_cl_storage_get_device_side (storage, &job->error);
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
  GST_CL_RELEASE (clReleaseMemObject, &scratch->mem);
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
  Kernel *kernel = g_hash_table_lookup (job->kernels, key);
  if (!kernel) {
    kernel = g_new0 (Kernel, 1);
    kernel->build = gst_cl_compiler_find (
        job->context->compiler, source, printed, name, grid, args);
    g_hash_table_insert (job->kernels, g_steal_pointer (&key), kernel);
  }

  Launch launch = { kernel, grid, job->args->len };
  for (; args->value; args++) {
    g_byte_array_append (
        job->args, (const guint8 *) &args->size, sizeof args->size);
    g_byte_array_append (job->args, args->value, args->size);
    g_byte_array_set_size (job->args, GST_ROUND_UP_8 (job->args->len));
  }
  launch.args_end = job->args->len;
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
    const Kernel *kernel = g_array_index (job->launches, Launch, i).kernel;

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
    Kernel *kernel = g_array_index (job->launches, Launch, i).kernel;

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

static gboolean
set_args (GstClJob *job, const Launch *launch)
{
  gsize size;

  for (guint at = launch->args_start, index = 0; at < launch->args_end;
       at += GST_ROUND_UP_8 (sizeof size + size)) {
    memcpy (&size, job->args->data + at, sizeof size);
    if (!GST_CL_CALL (&job->error, clSetKernelArg, launch->kernel->handle,
            index++, size, job->args->data + at + sizeof size))
      return FALSE;
  }
  return TRUE;
}

/* The queue is in order, so only the first launch waits, and only the last has
 * an event. */
static GstClFence *
enqueue (GstClJob *job)
{
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (job->submit_lock);
  cl_command_queue queue = job->context->compute;
  cl_event event = NULL;
  cl_int status = CL_SUCCESS;
  cl_uint count;

  for (guint i = 0; i < job->accesses->len; i++) {
    const Access *access = &g_array_index (job->accesses, Access, i);

    if (!gst_cl_storage_begin (
            access->storage, access->flags, fences, &job->error))
      return NULL;
  }

  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &count);
  for (guint i = 0; i < job->launches->len && status == CL_SUCCESS; i++) {
    const Launch *launch = &g_array_index (job->launches, Launch, i);

    if (!set_args (job, launch))
      return NULL;
    GstClGrid grid = gst_cl_build_fit (launch->kernel->build, launch->grid);
    status = clEnqueueNDRangeKernel (queue, launch->kernel->handle, 2, NULL,
        grid.size, grid.group, i == 0 ? count : 0, i == 0 ? events : NULL,
        i + 1 == job->launches->len ? &event : NULL);
  }

  return gst_cl_fence_new (job->context, queue, "clEnqueueNDRangeKernel",
      status, event, &job->error);
}

gboolean
_gst_cl_job_submit (GstClJob *job, GError **error)
{
  GstClFence *fence = NULL;

  if (!job->error)
    make_kernels (job);
  for (guint i = job->launches->len; i-- > 0;) {
    if (g_array_index (job->launches, Launch, i).grid.size[0] == 0)
      g_array_remove_index (job->launches, i);
  }
  if (!job->error && job->launches->len > 0) {
    gst_cl_importer_await_turn (job->importer);
    fence = enqueue (job);
    /* This can block, so the submit lock has been let go. */
    for (guint i = 0; fence && i < job->accesses->len; i++) {
      const Access *access = &g_array_index (job->accesses, Access, i);

      gst_cl_storage_end (
          access->storage, access->flags, fence, _gst_cl_job_error (job));
    }
    if (fence)
      g_queue_push_tail (&job->in_flight, fence);
    else
      /* No fence covers the launches that did go in. */
      clFinish (job->context->compute);
  }

  gst_cl_importer_end (job->importer, fence, _gst_cl_job_error (job));
  g_array_set_size (job->launches, 0);
  g_array_set_size (job->accesses, 0);
  g_byte_array_set_size (job->args, 0);
  return take_error (job, error);
}
