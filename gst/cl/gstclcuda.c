/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcuda.h"

#include <dlfcn.h>
#include <string.h>

#include "gstclcudadriver.h"
#include "gstcldriver.h"
#include "gstclerror.h"
#include "gstclpoll.h"

/* GStreamer's flag for a map that gives the address on the device. */
#define GST_MAP_CUDA (GST_MAP_FLAG_LAST << 1)

typedef struct {
  GstClExternalBlock parent;
  CUdeviceptr address;
  gboolean mapped;
} Block;

static struct {
#define MEMBER(name, parameters) CUresult (*name) parameters;
  CUDA_FUNCTIONS (MEMBER)
#undef MEMBER
  /* NULL before CUDA 12.1. */
  CUresult (*cuCtxSetFlags) (guint flags);
} cuda;

static gboolean
check (CUresult result, const gchar *call, GError **error)
{
  if (result != CUDA_SUCCESS)
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
        "%s failed with CUDA error %d", call, result);
  return result == CUDA_SUCCESS;
}

#define CUDA_CALL(error, name, ...) \
  check (cuda.name (__VA_ARGS__), #name, error)

/* Returns what is missing, or NULL. The driver stays open for good. */
static gpointer
open_driver (gpointer unused)
{
  gpointer library = dlopen ("libcuda.so.1", RTLD_NOW);

  if (!library)
    return "libcuda.so.1";
#define LOAD(name, parameters) \
  if (!(*(gpointer *) &cuda.name = dlsym (library, #name))) \
    return #name;
  CUDA_FUNCTIONS (LOAD)
#undef LOAD
  *(gpointer *) &cuda.cuCtxSetFlags = dlsym (library, "cuCtxSetFlags");

  /* The first version gives every part of a divided GPU (MIG) the same one. */
  gpointer get_uuid = dlsym (library, "cuDeviceGetUuid_v2");
  if (get_uuid)
    *(gpointer *) &cuda.cuDeviceGetUuid = get_uuid;
  return NULL;
}

static gint
find_device (const guint8 uuid[GST_CL_UUID_SIZE], GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gchar *missing = g_once (&once, open_driver, NULL);
  gint count;

  if (missing) {
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_INIT,
        "NVIDIA's driver has no %s", missing);
    return -1;
  }
  if (!CUDA_CALL (error, cuInit, 0) ||
      !CUDA_CALL (error, cuDeviceGetCount, &count))
    return -1;

  for (gint i = 0; i < count; i++) {
    guint8 other[GST_CL_UUID_SIZE];
    CUdevice device;

    if (!CUDA_CALL (error, cuDeviceGet, &device, i) ||
        !CUDA_CALL (error, cuDeviceGetUuid, other, device))
      return -1;
    if (memcmp (other, uuid, sizeof other) == 0)
      return i;
  }
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "CUDA does not have this device");
  return -1;
}

static void
free_block (GstClExternalBlock *block)
{
  Block *self = (Block *) block;

  if (self->mapped)
    cuda.cuMemUnmap (self->address, block->size);
  if (self->address)
    cuda.cuMemAddressFree (self->address, block->size);
  g_free (self);
}

/* Such memory belongs to no CUDA context, so every decoder's can write to it.
 */
static GstClExternalBlock *
new_block (gint device, gsize size, gint *descriptor, GError **error)
{
  const CUmemAllocationProp properties = {
    .type = CU_MEM_ALLOCATION_TYPE_PINNED,
    .handle_types = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    .location = { .type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device },
  };
  const CUmemAccessDesc access = { .location = properties.location,
    .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
  CUmemGenericAllocationHandle handle;
  gsize unit;

  if (!CUDA_CALL (error, cuMemGetAllocationGranularity, &unit, &properties, 0))
    return NULL;
  size = (size + unit - 1) / unit * unit;
  if (!CUDA_CALL (error, cuMemCreate, &handle, size, &properties, 0))
    return NULL;

  Block *self = g_new0 (Block, 1);
  self->parent.size = size;
  self->mapped =
      CUDA_CALL (error, cuMemAddressReserve, &self->address, size, 0, 0, 0) &&
      CUDA_CALL (error, cuMemMap, self->address, size, 0, handle, 0);
  gboolean ok = self->mapped &&
      CUDA_CALL (error, cuMemSetAccess, self->address, size, &access, 1) &&
      CUDA_CALL (error, cuMemExportToShareableHandle, descriptor, handle,
          CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);

  /* The mapping keeps the memory. */
  cuda.cuMemRelease (handle);
  if (ok)
    return &self->parent;
  free_block (&self->parent);
  return NULL;
}

/* From GStreamer 1.24 on, a frame may still be being written when it arrives.
 * Whoever made @memory has loaded the library. */
static void
wait_for_writer (GstMemory *memory)
{
  static void (*sync) (GstMemory *);
  static gsize once;

  if (g_once_init_enter (&once)) {
    gpointer library = dlopen ("libgstcuda-1.0.so.0", RTLD_NOW | RTLD_NOLOAD);

    if (library)
      *(gpointer *) &sync = dlsym (library, "gst_cuda_memory_sync");
    g_once_init_leave (&once, 1);
  }
  if (sync)
    sync (memory);
}

static gboolean
copy_has_ended (gpointer result)
{
  *(CUresult *) result = cuda.cuStreamQuery (CU_STREAM_PER_THREAD);
  return *(CUresult *) result != CUDA_ERROR_NOT_READY;
}

static gboolean
wait_for_copy (GError **error)
{
  CUresult result;

  gst_cl_poll (copy_has_ended, &result);
  return check (result, "cuStreamQuery", error);
}

/* A decoder waits for the GPU by spinning, and so would burn a core for as long
 * as our kernels run. Unless the application has chosen how the current context
 * waits, this makes it sleep. */
static void
stop_spinning (void)
{
  guint flags;

  if (gst_cl_driver_may (GST_CL_TOUCH_CUDA) && cuda.cuCtxSetFlags &&
      cuda.cuCtxGetFlags (&flags) == CUDA_SUCCESS &&
      (flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_AUTO)
    cuda.cuCtxSetFlags (flags | CU_CTX_SCHED_BLOCKING_SYNC);
}

/* It runs in the frame's own context: the GPU is slow to turn to another. */
static gboolean
copy_from (gint device, CUdeviceptr to, CUdeviceptr from, gconstpointer instead,
    gsize size, GError **error)
{
  CUcontext context = NULL;
  gint owner = -1;

  if (!CUDA_CALL (error, cuPointerGetAttribute, &owner,
          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, from) ||
      !CUDA_CALL (error, cuPointerGetAttribute, &context,
          CU_POINTER_ATTRIBUTE_CONTEXT, from))
    return FALSE;
  if (owner != device || !context) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "The frame is not in a CUDA context on this GPU");
    return FALSE;
  }
  if (!CUDA_CALL (error, cuCtxPushCurrent_v2, context))
    return FALSE;

  stop_spinning ();
  gboolean ok = (instead ? CUDA_CALL (error, cuMemcpyHtoDAsync_v2, to, instead,
                               size, CU_STREAM_PER_THREAD) :
                           CUDA_CALL (error, cuMemcpyDtoDAsync_v2, to, from,
                               size, CU_STREAM_PER_THREAD)) &&
      wait_for_copy (error);
  cuda.cuCtxPopCurrent_v2 (&context);
  return ok;
}

static gboolean
fill_block (gint device, GstClExternalBlock *block, GstMemory *memory,
    gsize offset, gconstpointer instead, gsize size, GError **error)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ | GST_MAP_CUDA)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "The frame cannot be mapped on the GPU");
    return FALSE;
  }

  wait_for_writer (memory);
  gboolean ok = copy_from (device, ((Block *) block)->address,
      (guintptr) map.data + offset, instead, size, error);
  gst_memory_unmap (memory, &map);
  return ok;
}

const GstClExternalApi gst_cl_cuda_api = {
  .memory_type = "gst.cuda.memory",
  .find_device = find_device,
  .new_block = new_block,
  .fill_block = fill_block,
  .free_block = free_block,
};
