/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldevice.h"

#include <CL/cl_ext.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gstcldriver.h"
#include "gstclerror.h"

/* From cl_nv_device_attribute_query, which not every cl_ext.h has. */
#define COMPUTE_CAPABILITY_MAJOR_NV 0x4000

#define GST_CAT_DEFAULT gst_cl_debug_category ()

#define GET_INFO(device, key, field, error) \
  GST_CL_CALL (error, clGetDeviceInfo, (device)->id, key, \
      sizeof ((device)->field), &(device)->field, NULL)

/* In bytes: left for the compiler and for threads, which abort without it. */
#define ADDRESS_SPACE_RESERVE (256 << 20)

#define NVIDIA_VENDOR_ID 0x10de
/* From cl_khr_device_uuid, which older headers lack. */
#define DEVICE_UUID 0x106a

static gchar *
get_text (cl_device_id id, cl_device_info key, GError **error)
{
  gsize size = 0;

  if (!GST_CL_CALL (error, clGetDeviceInfo, id, key, 0, NULL, &size))
    return NULL;

  g_autofree gchar *text = g_malloc0 (size + 1);
  if (!GST_CL_CALL (error, clGetDeviceInfo, id, key, size, text, NULL))
    return NULL;
  return g_utf8_make_valid (g_strstrip (text), -1);
}

static gboolean
read_driver (GstClDevice *device, GError **error)
{
  g_autofree gchar *version = get_text (device->id, CL_DRIVER_VERSION, error);
  gchar platform[256] = "";
  cl_uint vendor;

  if (!version ||
      !GST_CL_CALL (error, clGetDeviceInfo, device->id, CL_DEVICE_VENDOR_ID,
          sizeof vendor, &vendor, NULL))
    return FALSE;

  clGetPlatformInfo (
      device->platform, CL_PLATFORM_NAME, sizeof platform - 1, platform, NULL);
  device->driver = g_strjoin (" ", platform, version, NULL);
  device->is_pocl = g_str_equal (platform, "Portable Computing Language");
  /* PoCL queues its compiles where they cannot be dropped, and Oclgrind crashes
   * on two at once. */
  device->compiles_in_turn =
      device->is_pocl || g_str_equal (platform, "Oclgrind");
  device->is_llvmpipe = g_str_has_prefix (device->name, "llvmpipe");
  device->keeps_programs = device->is_pocl || vendor == NVIDIA_VENDOR_ID;
  return TRUE;
}

static gboolean
read_abilities (GstClDevice *device, GError **error)
{
  g_autofree gchar *version = NULL, *profile = NULL, *extensions = NULL;
  cl_bool available, compiles;

  if (!(version = get_text (device->id, CL_DEVICE_VERSION, error)) ||
      !(profile = get_text (device->id, CL_DEVICE_PROFILE, error)) ||
      !(extensions = get_text (device->id, CL_DEVICE_EXTENSIONS, error)) ||
      !GST_CL_CALL (error, clGetDeviceInfo, device->id, CL_DEVICE_AVAILABLE,
          sizeof available, &available, NULL) ||
      !GST_CL_CALL (error, clGetDeviceInfo, device->id,
          CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, NULL))
    return FALSE;

  if (strstr (extensions, "cl_nv_device_attribute_query") &&
      !GET_INFO (device, COMPUTE_CAPABILITY_MAJOR_NV, nvidia_generation, error))
    return FALSE;
  device->imports_memory =
      strstr (extensions, "cl_khr_external_memory_opaque_fd") &&
      clGetDeviceInfo (device->id, DEVICE_UUID, sizeof device->uuid,
          device->uuid, NULL) == CL_SUCCESS;

  if (g_str_has_prefix (version, "OpenCL 1.0") ||
      g_str_has_prefix (version, "OpenCL 1.1"))
    device->problem =
        g_strdup_printf ("it has %.10s, and the elements need 1.2", version);
  else if (g_str_equal (profile, "EMBEDDED_PROFILE") &&
      !strstr (extensions, "cles_khr_int64"))
    device->problem =
        g_strdup ("it has the embedded profile, without 64-bit integers");
  else if (!compiles)
    device->problem = g_strdup ("its driver has no compiler");
  else if (!available)
    device->problem = g_strdup ("its driver says that it is not available");
  else if (device->is_pocl)
    device->problem = g_strdup (gst_cl_driver_prepare ());
  return TRUE;
}

GstClDevice *
gst_cl_device_new (cl_device_id id, GError **error)
{
  g_autoptr (GstClDevice) device = g_new0 (GstClDevice, 1);

  device->id = id;
  if (!(device->name = get_text (id, CL_DEVICE_NAME, error)) ||
      !GET_INFO (device, CL_DEVICE_PLATFORM, platform, error) ||
      !GET_INFO (device, CL_DEVICE_TYPE, type, error) ||
      !GET_INFO (
          device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_host_memory, error) ||
      !GET_INFO (device, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units, error) ||
      !GET_INFO (
          device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, native_floats, error) ||
      !GET_INFO (device, CL_DEVICE_GLOBAL_MEM_SIZE, memory_size, error) ||
      !GET_INFO (device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation, error) ||
      !read_driver (device, error) || !read_abilities (device, error))
    return NULL;

  return g_steal_pointer (&device);
}

void
_gst_cl_device_free (GstClDevice *device)
{
  g_free (device->name);
  g_free (device->driver);
  g_free (device->problem);
  g_free (device->passed_over);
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
add_platforms (GPtrArray *devices, GError **error)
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

/* NULL only with @error set. With devices, @broken may be set. */
static GPtrArray *
list_devices (GError **broken, GError **error)
{
  G_LOCK_DEFINE_STATIC (listing);
  g_autoptr (GPtrArray) devices =
      g_ptr_array_new_with_free_func ((GDestroyNotify) _gst_cl_device_free);
  const gchar *cache_problem = gst_cl_driver_prepare ();

  /* Drivers start up inside the first listing, and some report no device to a
   * second thread that arrives meanwhile. */
  G_LOCK (listing);
  GstClDriverCall *call = gst_cl_driver_enter ();
  add_platforms (devices, broken);
  gst_cl_driver_leave (call);
  G_UNLOCK (listing);

  if (devices->len > 0)
    return g_steal_pointer (&devices);

  if (*broken) {
    g_propagate_error (error, g_steal_pointer (broken));
  } else if (cache_problem) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
        "No OpenCL device found. %s, or install your GPU's OpenCL driver.",
        cache_problem);
  } else {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device found. Install your GPU's OpenCL driver, or PoCL to "
        "run on the CPU. "
        "On Debian and Ubuntu these are nvidia-opencl-icd, intel-opencl-icd, "
        "mesa-opencl-icd (which needs RUSTICL_ENABLE) and pocl-opencl-icd.");
  }
  return NULL;
}

GPtrArray *
gst_cl_device_list (GError **error)
{
  g_autoptr (GError) broken = NULL;

  return list_devices (&broken, error);
}

const gchar *
gst_cl_device_get_kind (const GstClDevice *device)
{
  if (device->type & CL_DEVICE_TYPE_GPU)
    return "gpu";
  return device->type & CL_DEVICE_TYPE_CPU ? "cpu" : "other";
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
  g_autoptr (GError) broken = NULL;
  g_autoptr (GPtrArray) devices = list_devices (&broken, error);
  g_autoptr (GString) listed = g_string_new (NULL);
  const gchar *origin = "device";
  GstClDevice *best = NULL, *unusable = NULL;
  guint index;

  if (!devices)
    return NULL;
  if (_gst_cl_device_selector_is_blank (selector)) {
    origin = "GST_CL_DEVICE";
    selector = g_getenv (origin) ? g_getenv (origin) : "";
  }

  for (guint i = 0; i < devices->len; i++) {
    GstClDevice *device = devices->pdata[i];
    GstClDevice **leader = device->problem ? &unusable : &best;

    g_string_append_printf (listed, "\n  %u: %s (%s)", i, device->name,
        gst_cl_device_get_kind (device));
    if (device->problem)
      g_string_append_printf (
          listed, ", which cannot be used: %s", device->problem);
    if (matches (device, i, selector) &&
        (!*leader || rank (device) > rank (*leader)))
      *leader = device;
  }
  GST_DEBUG ("devices:%s", listed->str);

  if (best && g_ptr_array_find (devices, best, &index)) {
    if (unusable && rank (unusable) > rank (best))
      best->passed_over = g_strdup_printf ("%s was passed over for %s: %s",
          unusable->name, best->name, unusable->problem);
    return g_ptr_array_steal_index (devices, index);
  }

  g_autofree gchar *wanted = _gst_cl_device_selector_is_blank (selector) ?
      g_strdup ("can be used") :
      g_strdup_printf ("%smatches %s=\"%s\"",
          unusable ? "that can be used " : "", origin, selector);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "No OpenCL device %s. The devices are:%s%s%s", wanted, listed->str,
      broken ? "\nA driver could not list its own: " : "",
      broken ? broken->message : "");
  return NULL;
}

/* The bytes that the process may still map under `ulimit -v`. */
static guint64
get_address_space_left (void)
{
  g_autofree gchar *usage = NULL;
  struct rlimit limit;

  if (getrlimit (RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
      !g_file_get_contents ("/proc/self/statm", &usage, NULL, NULL))
    return G_MAXUINT64;

  guint64 used = g_ascii_strtoull (usage, NULL, 10) * sysconf (_SC_PAGESIZE) +
      ADDRESS_SPACE_RESERVE;
  return limit.rlim_cur - MIN (used, limit.rlim_cur);
}

static gboolean
check_limit (const gchar *what, guint64 size, const gchar *how,
    const gchar *limiter, guint64 limit, GError **error)
{
  if (size <= limit)
    return TRUE;

  g_autofree gchar *needed =
      g_format_size_full (size, G_FORMAT_SIZE_LONG_FORMAT);
  g_autofree gchar *allowed =
      g_format_size_full (limit, G_FORMAT_SIZE_LONG_FORMAT);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
      "%s does not fit the device: it needs %s%s, and %s allows %s", what,
      needed, how, limiter, allowed);
  return FALSE;
}

gboolean
_gst_cl_device_check_fit (const GstClDevice *device, const gchar *what,
    guint64 total, guint64 largest, GError **error)
{
  return check_limit (
             what, total, "", device->name, device->memory_size, error) &&
      check_limit (what, largest, " in one block", device->name,
          device->max_allocation, error) &&
      (!(device->type & CL_DEVICE_TYPE_CPU) ||
          check_limit (what, total, "",
              "what is left of the process's address space (ulimit -v)",
              get_address_space_left (), error));
}
