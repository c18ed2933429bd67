/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "fakecuda.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gst/cl/gstclcudadriver.h"

#define DECLARE(name, parameters) CUresult name parameters;
CUDA_FUNCTIONS (DECLARE)
CUresult cuCtxSetFlags (guint flags);
CUresult cuDeviceGetUuid_v2 (guint8 *uuid, CUdevice device);

#define CUDA_ERROR_UNKNOWN 999
#define UNIT 4096
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define POINTER(address) ((gpointer) (guintptr) (address))

FakeCuda fake_cuda = { .owner = FAKE_CUDA_DEVICE };

static _Thread_local CUcontext current;

/* A copy happens only when its stream has been asked about a few times. */
static _Thread_local struct {
  CUdeviceptr to, from;
  gsize size;
  gint polls;
} pending;

#define MAY_FAIL() \
  if (g_strcmp0 (fake_cuda.failing, __func__) == 0 && \
      fake_cuda.spared-- <= 0) { \
    fake_cuda.fired = TRUE; \
    return CUDA_ERROR_UNKNOWN; \
  }

static CUresult
hold (gint count)
{
  g_atomic_int_add (&fake_cuda.held, count);
  return CUDA_SUCCESS;
}

CUresult
cuInit (guint flags)
{
  MAY_FAIL ();
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGetCount (gint *count)
{
  MAY_FAIL ();
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGet (CUdevice *device, gint ordinal)
{
  MAY_FAIL ();
  *device = ordinal;
  return CUDA_SUCCESS;
}

/* As on a divided GPU, this one tells no device from another. */
CUresult
cuDeviceGetUuid (guint8 *uuid, CUdevice device)
{
  memset (uuid, 0, sizeof SHIM_UUID);
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGetUuid_v2 (guint8 *uuid, CUdevice device)
{
  MAY_FAIL ();
  memcpy (uuid, SHIM_UUID, sizeof SHIM_UUID);
  uuid[0] += device != FAKE_CUDA_DEVICE;
  return CUDA_SUCCESS;
}

CUresult
cuMemGetAllocationGranularity (
    gsize *unit, const CUmemAllocationProp *properties, gint option)
{
  MAY_FAIL ();
  *unit = UNIT;
  return CUDA_SUCCESS;
}

CUresult
cuMemCreate (CUmemGenericAllocationHandle *handle, gsize size,
    const CUmemAllocationProp *properties, guint64 flags)
{
  MAY_FAIL ();
  *handle = memfd_create ("block", 0);
  if (size % UNIT != 0 || properties->location.id != FAKE_CUDA_DEVICE ||
      ftruncate (*handle, size) != 0)
    g_error ("a bad block");
  g_atomic_int_inc (&fake_cuda.blocks);
  return hold (1);
}

CUresult
cuMemAddressReserve (CUdeviceptr *address, gsize size, gsize alignment,
    CUdeviceptr wanted, guint64 flags)
{
  MAY_FAIL ();
  *address = (guintptr) mmap (
      NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return hold (1);
}

CUresult
cuMemMap (CUdeviceptr address, gsize size, gsize offset,
    CUmemGenericAllocationHandle handle, guint64 flags)
{
  MAY_FAIL ();
  if (mmap (POINTER (address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, handle,
          0) == MAP_FAILED)
    g_error ("a bad mapping");
  return hold (1);
}

CUresult
cuMemSetAccess (
    CUdeviceptr address, gsize size, const CUmemAccessDesc *access, gsize count)
{
  MAY_FAIL ();
  return mprotect (POINTER (address), size, PROT_READ | PROT_WRITE);
}

CUresult
cuMemExportToShareableHandle (gpointer shared,
    CUmemGenericAllocationHandle handle, gint type, guint64 flags)
{
  MAY_FAIL ();
  *(gint *) shared = dup (handle);
  return CUDA_SUCCESS;
}

CUresult
cuMemRelease (CUmemGenericAllocationHandle handle)
{
  close (handle);
  return hold (-1);
}

CUresult
cuMemUnmap (CUdeviceptr address, gsize size)
{
  mprotect (POINTER (address), size, PROT_NONE);
  return hold (-1);
}

CUresult
cuMemAddressFree (CUdeviceptr address, gsize size)
{
  munmap (POINTER (address), size);
  return hold (-1);
}

CUresult
cuPointerGetAttribute (gpointer value, gint attribute, CUdeviceptr address)
{
  MAY_FAIL ();
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT)
    *(CUcontext *) value = &fake_cuda;
  else
    *(gint *) value = fake_cuda.owner;
  return CUDA_SUCCESS;
}

CUresult
cuCtxGetFlags (guint *flags)
{
  *flags = g_atomic_int_get (&fake_cuda.flags);
  return CUDA_SUCCESS;
}

CUresult
cuCtxSetFlags (guint flags)
{
  g_atomic_int_set (&fake_cuda.flags, flags);
  return CUDA_SUCCESS;
}

CUresult
cuCtxPushCurrent_v2 (CUcontext context)
{
  MAY_FAIL ();
  current = context;
  return hold (1);
}

CUresult
cuCtxPopCurrent_v2 (CUcontext *context)
{
  *context = g_steal_pointer (&current);
  return hold (-1);
}

CUresult
cuMemcpyDtoDAsync_v2 (
    CUdeviceptr to, CUdeviceptr from, gsize size, CUstream stream)
{
  MAY_FAIL ();
  if (!current)
    g_error ("a copy outside any context");
  pending.to = to;
  pending.from = from;
  pending.size = size;
  pending.polls = 2;
  return CUDA_SUCCESS;
}

CUresult
cuMemcpyHtoDAsync_v2 (
    CUdeviceptr to, gconstpointer from, gsize size, CUstream stream)
{
  MAY_FAIL ();
  if (!current)
    g_error ("a copy outside any context");
  if (!fake_cuda.loses_writes || fake_cuda.spared-- > 0)
    memcpy (POINTER (to), from, size);
  pending.size = 0;
  return CUDA_SUCCESS;
}

CUresult
cuStreamQuery (CUstream stream)
{
  MAY_FAIL ();
  if (pending.polls-- > 0)
    return CUDA_ERROR_NOT_READY;
  if (pending.size == 0)
    return CUDA_SUCCESS;
  memcpy (POINTER (pending.to), POINTER (pending.from), pending.size);
  g_atomic_int_inc (&fake_cuda.copies);
  return CUDA_SUCCESS;
}
