/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"

#define GST_CL_UUID_SIZE 16

typedef struct {
  cl_device_id id;
  cl_platform_id platform;
  gchar *name;
  /* The driver's name and version. */
  gchar *driver;
  /* Why it cannot run the kernels, or NULL if it can. */
  gchar *problem;
  /* From _gst_cl_device_find(): a sentence on the better device that could not
   * be used, or NULL. */
  gchar *passed_over;
  gboolean is_pocl, compiles_in_turn;
  /* Mesa's CPU device, which runs work-items side by side as a GPU does, and
   * ends every loop once a work-item has made 65535 turns in all. */
  gboolean is_llvmpipe;
  /* The driver has a cache of compiled programs on disk. */
  gboolean keeps_programs;
  /* It takes memory from other APIs, which know it by @uuid. */
  gboolean imports_memory;
  guint8 uuid[GST_CL_UUID_SIZE];
  cl_device_type type;
  cl_bool shares_host_memory;
  cl_uint compute_units;
  cl_uint native_floats;
  /* The major number of NVIDIA's compute capability, or 0. */
  cl_uint nvidia_generation;
  cl_ulong memory_size;
  cl_ulong max_allocation;
} GstClDevice;

GstClDevice *gst_cl_device_new (cl_device_id id, GError **error);

/* Every GstClDevice, or NULL with @error set if there is none. */
GPtrArray *gst_cl_device_list (GError **error);

/* "gpu", "cpu" or "other". */
const gchar *gst_cl_device_get_kind (const GstClDevice *device);

/* Picks a device as the elements' `device` property describes. A blank
 * @selector means $GST_CL_DEVICE, or else the best device. */
GST_CL_PRIVATE_API
GstClDevice *_gst_cl_device_find (const gchar *selector, GError **error);

GST_CL_PRIVATE_API
void _gst_cl_device_free (GstClDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClDevice, _gst_cl_device_free)

GST_CL_PRIVATE_API
gboolean _gst_cl_device_selector_is_blank (const gchar *selector);

/* Whether kernels should loop over rows in wide vectors. */
static inline gboolean
gst_cl_device_is_cpu (const GstClDevice *device)
{
  return (device->type & CL_DEVICE_TYPE_CPU) &&
      !(device->type & CL_DEVICE_TYPE_GPU) && !device->is_llvmpipe;
}

/* Whether most of a kernel's compiling is done when it is first launched. */
static inline gboolean
gst_cl_device_compiles_at_launch (const GstClDevice *device)
{
  return device->is_pocl && gst_cl_device_is_cpu (device);
}

/* For clCreateBuffer(). Without this flag PoCL allocates at the first launch,
 * where it can only abort. */
static inline cl_mem_flags
gst_cl_device_get_buffer_flags (const GstClDevice *device)
{
  return device->type & CL_DEVICE_TYPE_CPU ? CL_MEM_ALLOC_HOST_PTR : 0;
}

/* Refuses @what, which takes @total bytes in blocks of up to @largest, if the
 * device cannot hold it. */
GST_CL_PRIVATE_API
gboolean _gst_cl_device_check_fit (const GstClDevice *device, const gchar *what,
    guint64 total, guint64 largest, GError **error);
