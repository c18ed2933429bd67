/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldevice.h"

#include <CL/cl_ext.h>
#include <string.h>

#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

#define GET_INFO(device, key, field, error) \
  GST_CL_CALL (error, clGetDeviceInfo, (device)->id, key, \
      sizeof ((device)->field), &(device)->field, NULL)

GstClDevice *
gst_cl_device_new (cl_device_id id, GError **error)
{
  g_autoptr (GstClDevice) device = g_new0 (GstClDevice, 1);
  gchar name[1024] = "";

  device->id = id;
  if (!GST_CL_CALL (error, clGetDeviceInfo, id, CL_DEVICE_NAME, sizeof name - 1,
          name, NULL) ||
      !GET_INFO (device, CL_DEVICE_PLATFORM, platform, error) ||
      !GET_INFO (device, CL_DEVICE_TYPE, type, error) ||
      !GET_INFO (
          device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_host_memory, error) ||
      !GET_INFO (device, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units, error) ||
      !GET_INFO (
          device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, native_floats, error) ||
      !GET_INFO (device, CL_DEVICE_GLOBAL_MEM_SIZE, memory_size, error) ||
      !GET_INFO (device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation, error))
    return NULL;

  device->name = g_utf8_make_valid (g_strstrip (name), -1);
  return g_steal_pointer (&device);
}

void
_gst_cl_device_free (GstClDevice *device)
{
  g_free (device->name);
  g_free (device);
}

static gboolean
add_devices (GPtrArray *devices, cl_platform_id platform, GError **error)
{
  cl_uint count = 0;
  cl_int status =
      clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);

  if (status == CL_DEVICE_NOT_FOUND)
    return TRUE;
  if (!gst_cl_check (status, "clGetDeviceIDs", error))
    return FALSE;

  g_autofree cl_device_id *ids = g_new (cl_device_id, count);
  if (!GST_CL_CALL (error, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count,
          ids, NULL))
    return FALSE;

  for (guint i = 0; i < count; i++) {
    GstClDevice *device = gst_cl_device_new (ids[i], error);

    if (!device)
      return FALSE;
    g_ptr_array_add (devices, device);
  }
  return TRUE;
}

/* One broken driver must not hide the others' devices, so this may both add
 * devices and set @error. */
static void
list_devices (GPtrArray *devices, GError **error)
{
  cl_uint count = 0;
  cl_int status = clGetPlatformIDs (0, NULL, &count);

  if (status == CL_PLATFORM_NOT_FOUND_KHR ||
      !gst_cl_check (status, "clGetPlatformIDs", error) || count == 0)
    return;

  g_autofree cl_platform_id *platforms = g_new (cl_platform_id, count);
  if (!GST_CL_CALL (error, clGetPlatformIDs, count, platforms, NULL))
    return;

  for (guint i = 0; i < count; i++)
    add_devices (devices, platforms[i], *error ? NULL : error);
}

static gint
rank (const GstClDevice *device)
{
  if (device->type & CL_DEVICE_TYPE_GPU)
    return device->shares_host_memory ? 2 : 3;
  return device->type & CL_DEVICE_TYPE_CPU ? 1 : 0;
}

static gboolean
matches (const GstClDevice *device, guint index, const gchar *selector)
{
  g_autofree gchar *wanted = g_strstrip (g_ascii_strdown (selector, -1));
  g_autofree gchar *name = g_ascii_strdown (device->name, -1);

  if (g_str_equal (wanted, "gpu"))
    return (device->type & CL_DEVICE_TYPE_GPU) != 0;
  if (g_str_equal (wanted, "cpu"))
    return (device->type & CL_DEVICE_TYPE_CPU) != 0;
  if (*wanted && wanted[strspn (wanted, "0123456789")] == '\0')
    return g_ascii_strtoull (wanted, NULL, 10) == index;
  return strstr (name, wanted) != NULL;
}

gboolean
_gst_cl_device_selector_is_blank (const gchar *selector)
{
  return !selector || selector[strspn (selector, " \t\r\n")] == '\0';
}

GstClDevice *
_gst_cl_device_find (const gchar *selector, GError **error)
{
  G_LOCK_DEFINE_STATIC (listing);
  g_autoptr (GPtrArray) devices =
      g_ptr_array_new_with_free_func ((GDestroyNotify) _gst_cl_device_free);
  g_autoptr (GString) listed = g_string_new (NULL);
  g_autoptr (GError) broken = NULL;
  const gchar *origin = "device";
  gint best = -1;

  if (_gst_cl_device_selector_is_blank (selector)) {
    origin = "GST_CL_DEVICE";
    selector = g_getenv (origin) ? g_getenv (origin) : "";
  }

  /* Drivers start up inside the first listing, and some report no device to a
   * second thread that arrives meanwhile. */
  G_LOCK (listing);
  list_devices (devices, &broken);
  G_UNLOCK (listing);

  for (guint i = 0; i < devices->len; i++) {
    const GstClDevice *device = devices->pdata[i];

    g_string_append_printf (listed, "\n  %u: %s (%s)", i, device->name,
        gst_cl_device_is_cpu (device) ? "cpu" :
            rank (device)             ? "gpu" :
                                        "other");
    if (matches (device, i, selector) &&
        (best < 0 || rank (device) > rank (devices->pdata[best])))
      best = i;
  }
  GST_DEBUG ("devices:%s", listed->str);

  if (best >= 0)
    return g_ptr_array_steal_index (devices, best);

  if (devices->len > 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device matches %s=\"%s\". The devices are:%s%s%s", origin,
        selector, listed->str,
        broken ? "\nA driver could not list its own: " : "",
        broken ? broken->message : "");
  } else if (broken) {
    g_propagate_error (error, g_steal_pointer (&broken));
  } else {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device found. Install your GPU's OpenCL driver, or PoCL to "
        "run on the CPU. "
        "On Debian and Ubuntu these are nvidia-opencl-icd, intel-opencl-icd, "
        "mesa-opencl-icd and pocl-opencl-icd.");
  }
  return NULL;
}

gboolean
_gst_cl_device_check_fit (const GstClDevice *device, const gchar *what,
    guint64 total, guint64 largest, GError **error)
{
  gboolean in_all = total > device->memory_size;

  if (!in_all && largest <= device->max_allocation)
    return TRUE;

  g_autofree gchar *needed =
      g_format_size_full (in_all ? total : largest, G_FORMAT_SIZE_LONG_FORMAT);
  g_autofree gchar *limit =
      g_format_size_full (in_all ? device->memory_size : device->max_allocation,
          G_FORMAT_SIZE_LONG_FORMAT);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
      "%s does not fit the device: it needs %s%s, and %s allows %s", what,
      needed, in_all ? "" : " in one block", device->name, limit);
  return FALSE;
}
