/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The little of CUDA's driver interface that is used, so that the build needs
 * none of NVIDIA's headers. */

#pragma once

#include <glib.h>

typedef gint CUresult;
typedef gint CUdevice;
typedef guint64 CUdeviceptr;
typedef guint64 CUmemGenericAllocationHandle;
typedef gpointer CUcontext;
typedef gpointer CUstream;

#define CUDA_SUCCESS 0
#define CUDA_ERROR_NOT_READY 600
#define CU_STREAM_PER_THREAD ((CUstream) 2)
#define CU_CTX_SCHED_MASK 7
#define CU_CTX_SCHED_AUTO 0
#define CU_CTX_SCHED_BLOCKING_SYNC 4
#define CU_POINTER_ATTRIBUTE_CONTEXT 1
#define CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL 9
#define CU_MEM_ALLOCATION_TYPE_PINNED 1
#define CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR 1
#define CU_MEM_LOCATION_TYPE_DEVICE 1
#define CU_MEM_ACCESS_FLAGS_PROT_READWRITE 3

typedef struct {
  gint type, id;
} CUmemLocation;

typedef struct {
  gint type, handle_types;
  CUmemLocation location;
  gpointer for_windows;
  guint8 flags[8];
} CUmemAllocationProp;

typedef struct {
  CUmemLocation location;
  gint flags;
} CUmemAccessDesc;

/* Each returns a CUresult. */
/* clang-format off */
#define CUDA_FUNCTIONS(F) \
  F (cuInit, (guint flags)) \
  F (cuDeviceGetCount, (gint *count)) \
  F (cuDeviceGet, (CUdevice *device, gint ordinal)) \
  F (cuDeviceGetUuid, (guint8 *uuid, CUdevice device)) \
  F (cuMemGetAllocationGranularity, (gsize *unit, \
      const CUmemAllocationProp *properties, gint option)) \
  F (cuMemCreate, (CUmemGenericAllocationHandle *handle, gsize size, \
      const CUmemAllocationProp *properties, guint64 flags)) \
  F (cuMemAddressReserve, (CUdeviceptr *address, gsize size, gsize alignment, \
      CUdeviceptr wanted, guint64 flags)) \
  F (cuMemMap, (CUdeviceptr address, gsize size, gsize offset, \
      CUmemGenericAllocationHandle handle, guint64 flags)) \
  F (cuMemSetAccess, (CUdeviceptr address, gsize size, \
      const CUmemAccessDesc *access, gsize count)) \
  F (cuMemExportToShareableHandle, (gpointer shared, \
      CUmemGenericAllocationHandle handle, gint type, guint64 flags)) \
  F (cuMemRelease, (CUmemGenericAllocationHandle handle)) \
  F (cuMemUnmap, (CUdeviceptr address, gsize size)) \
  F (cuMemAddressFree, (CUdeviceptr address, gsize size)) \
  F (cuPointerGetAttribute, (gpointer value, gint attribute, \
      CUdeviceptr address)) \
  F (cuCtxGetFlags, (guint *flags)) \
  F (cuCtxPushCurrent_v2, (CUcontext context)) \
  F (cuCtxPopCurrent_v2, (CUcontext *context)) \
  F (cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, gsize size, \
      CUstream stream)) \
  F (cuMemcpyHtoDAsync_v2, (CUdeviceptr to, gconstpointer from, gsize size, \
      CUstream stream)) \
  F (cuStreamQuery, (CUstream stream))
/* clang-format on */
