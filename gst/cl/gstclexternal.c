/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "gstclexternal.h"

#include <dlfcn.h>
#include <unistd.h>

#include "gstclcontext-private.h"
#include "gstclcuda.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* From cl_khr_external_memory_opaque_fd, which older headers lack. */
#define HANDLE_OPAQUE_FD 0x2060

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

gboolean
gst_cl_external_block_fill (GstClContext *context, GstClExternalBlock *block,
    GstMemory *memory, gsize offset, gsize size, GError **error)
{
  return api->fill_block (_gst_cl_external_get_device (context), block, memory,
      offset, size, error);
}

void
gst_cl_external_block_free (GstClExternalBlock *block)
{
  GST_CL_RELEASE (clReleaseMemObject, &block->mem);
  api->free_block (block);
}
