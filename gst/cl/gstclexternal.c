/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "gstclexternal.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "gstclcontext-private.h"
#include "gstclcuda.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* From cl_khr_external_memory_opaque_fd, which older headers lack. */
#define HANDLE_OPAQUE_FD 0x2060

/* A page, which every block has, and a factor that changes every bit. */
#define PATTERN_WORDS 1024
#define PATTERN_FACTOR 2654435761U

/* OpenCL 3.0's, which older loaders lack. */
typedef cl_mem (*CreateBufferWithProperties) (cl_context context,
    const cl_ulong *properties, cl_mem_flags flags, size_t size, void *host,
    cl_int *status);

static const GstClExternalApi *const api = &gst_cl_cuda_api;

static GstClExternalBlock *
new_block (GstClContext *context, gint device, gsize size, GError **error)
{
  CreateBufferWithProperties create;
  cl_int status = CL_INVALID_OPERATION;
  gint descriptor;
  GstClExternalBlock *block = api->new_block (device, size, &descriptor, error);

  if (!block)
    return NULL;

  *(gpointer *) &create = dlsym (RTLD_DEFAULT, "clCreateBufferWithProperties");
  if (create)
    block->mem = create (context->handle,
        (const cl_ulong[]){ HANDLE_OPAQUE_FD, descriptor, 0 },
        CL_MEM_READ_WRITE, block->size, NULL, &status);
  /* Success hands the descriptor to the driver. */
  if (gst_cl_check (status, "clCreateBufferWithProperties", error))
    return block;

  close (descriptor);
  api->free_block (block);
  return NULL;
}

static gint
try_sharing (GstClContext *context)
{
  g_autoptr (GError) error = NULL;

  if (!context->device->imports_memory)
    return -1;

  gint device = api->find_device (context->device->uuid, &error);
  GstClExternalBlock *block =
      device < 0 ? NULL : new_block (context, device, 1, &error);
  if (!block) {
    GST_WARNING_OBJECT (
        context, "frames will come by way of the host: %s", error->message);
    return -1;
  }
  gst_cl_external_block_free (block);
  return device;
}

gint
_gst_cl_external_get_device (GstClContext *context)
{
  if (g_once_init_enter (&context->external_tried)) {
    context->external_device = try_sharing (context);
    g_once_init_leave (&context->external_tried, 1);
  }
  return context->external_device;
}

gboolean
gst_cl_external_can_read (GstClContext *context, GstMemory *memory)
{
  return memory->allocator && gst_memory_is_type (memory, api->memory_type) &&
      _gst_cl_external_get_device (context) >= 0;
}

GstClExternalBlock *
gst_cl_external_block_new (GstClContext *context, gsize size, GError **error)
{
  return new_block (
      context, _gst_cl_external_get_device (context), size, error);
}

/* Frames skip OpenCL's commands to acquire and release them, and without
 * those the specification promises nothing. So this
 * tries it. The second pattern shows a driver that keeps a copy of the first.
 */
static gboolean
patterns_come_through (GstClContext *context, GstClExternalBlock *block,
    GstMemory *memory, GError **error)
{
  guint32 sent[PATTERN_WORDS], seen[PATTERN_WORDS];

  for (guint round = 1; round <= 2; round++) {
    for (guint i = 0; i < PATTERN_WORDS; i++)
      sent[i] = (round * PATTERN_WORDS + i) * PATTERN_FACTOR;
    if (!api->fill_block (context->external_device, block, memory, 0, sent,
            sizeof sent, error) ||
        !GST_CL_CALL (error, clEnqueueReadBuffer, context->download, block->mem,
            CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL))
      return FALSE;
    if (memcmp (sent, seen, sizeof sent) != 0) {
      g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
          "OpenCL does not see what CUDA writes to the memory that they share");
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
gst_cl_external_block_fill (GstClContext *context, GstClExternalBlock *block,
    GstMemory *memory, gsize offset, gsize size, GError **error)
{
  if (!g_atomic_int_get (&context->external_is_proven) &&
      !patterns_come_through (context, block, memory, error))
    return FALSE;
  g_atomic_int_set (&context->external_is_proven, TRUE);
  return api->fill_block (
      context->external_device, block, memory, offset, NULL, size, error);
}

void
gst_cl_external_block_free (GstClExternalBlock *block)
{
  GST_CL_RELEASE (clReleaseMemObject, &block->mem);
  api->free_block (block);
}
