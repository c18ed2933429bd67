/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmemory-private.h"

#include "gstclerror.h"

/**
 * gst_cl_memory_get_context:
 * @memory: any #GstMemory
 *
 * Returns: (transfer none) (nullable): the context that holds @memory, or %NULL
 *     if it is not from a #GstClAllocator
 */
GstClContext *
gst_cl_memory_get_context (GstMemory *memory)
{
  g_return_val_if_fail (memory != NULL, NULL);

  return _gst_cl_allocator_get_context (memory->allocator);
}

/**
 * gst_cl_memory_begin_access: (skip)
 * @memory: memory from a #GstClAllocator
 * @queue: the application's queue, in the same `cl_context`
 * @flags: %GST_MAP_READ, %GST_MAP_WRITE or both
 * @offset: (out): where @memory's first byte lies in the result
 * @error: return location for an error
 *
 * Makes what is enqueued next on @queue wait until @memory is ready on the
 * device. The calling thread does not wait. Enqueue the work, then call
 * gst_cl_memory_end_access(), and hold a reference to the buffer until then.
 *
 * As with gst_memory_map(), only writable memory can be written. It must not be
 * mapped for writing, nor at all if @flags has %GST_MAP_WRITE.
 *
 * Returns: the device buffer, which @memory owns, or %NULL on error
 */
cl_mem
gst_cl_memory_begin_access (GstMemory *memory, cl_command_queue queue,
    GstMapFlags flags, gsize *offset, GError **error)
{
  g_return_val_if_fail (
      memory != NULL && queue != NULL && offset != NULL, NULL);

  if (!gst_cl_memory_get_context (memory)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "This is %s, not OpenCL memory", memory->allocator->mem_type);
    return NULL;
  }

  GstClStorage *storage = ((GstClMemory *) memory)->storage;
  if (!gst_cl_storage_is_available (storage, flags) ||
      ((flags & GST_MAP_WRITE) &&
          (!gst_memory_is_writable (memory) ||
              GST_MEMORY_IS_READONLY (memory)))) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_BUSY,
        "The memory is mapped on the host, or is shared and cannot be written");
    return NULL;
  }

  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  cl_mem buffer = gst_cl_storage_get_device_side (storage, error);
  if (!buffer || !gst_cl_storage_begin (storage, flags, fences, error))
    return NULL;

  cl_uint count;
  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &count);
  if (count > 0 &&
      !GST_CL_CALL (
          error, clEnqueueBarrierWithWaitList, queue, count, events, NULL))
    return NULL;

  *offset = memory->offset;
  return buffer;
}

/**
 * gst_cl_memory_end_access: (skip)
 * @memory: as given to a gst_cl_memory_begin_access() that succeeded
 * @queue: likewise
 * @flags: likewise
 * @error: return location for an error
 *
 * Flushes @queue and records its work so far, which later users of @memory will
 * wait for. The buffer may be released at once.
 *
 * Returns: %FALSE on error
 */
gboolean
gst_cl_memory_end_access (GstMemory *memory, cl_command_queue queue,
    GstMapFlags flags, GError **error)
{
  GstClContext *context = gst_cl_memory_get_context (memory);
  cl_event event = NULL;

  g_return_val_if_fail (context != NULL && queue != NULL, FALSE);

  cl_int status = clEnqueueMarkerWithWaitList (queue, 0, NULL, &event);
  g_autoptr (GstClFence) fence = gst_cl_fence_new (
      context, queue, "clEnqueueMarkerWithWaitList", status, event, error);
  if (!fence) {
    /* Unrecorded work must not outlive the buffer. */
    clFinish (queue);
    return FALSE;
  }
  return gst_cl_storage_end (
      ((GstClMemory *) memory)->storage, flags, fence, error);
}
