/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "shim.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAULT CL_OUT_OF_RESOURCES
#define DEVICE_UUID 0x106a
#define REAL(name) ((__typeof__ (&name)) dlsym (RTLD_NEXT, #name))

/* OpenCL 3.0's, which the headers hide. */
cl_mem clCreateBufferWithProperties (cl_context context,
    const cl_ulong *properties, cl_mem_flags flags, size_t size, void *host,
    cl_int *status);

const gchar *const shim_functions[] = { "clGetPlatformIDs", "clGetDeviceIDs",
  "clGetDeviceInfo", "clCreateContext", "clRetainContext",
  "clCreateCommandQueue", "clCreateProgramWithSource",
  "clCreateProgramWithBinary", "clBuildProgram", "clCreateKernel",
  "clGetKernelWorkGroupInfo", "clSetKernelArg", "clCreateBuffer",
  "clCreateBufferWithProperties", "clEnqueueNDRangeKernel",
  "clEnqueueReadBuffer", "clEnqueueWriteBuffer", "clEnqueueFillBuffer",
  "clEnqueueMapBuffer", "clEnqueueUnmapMemObject",
  "clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList", "clFlush",
  "clWaitForEvents", "clGetEventInfo", "clReleaseContext",
  "clReleaseCommandQueue", "clReleaseProgram", "clReleaseKernel",
  "clReleaseMemObject", "clReleaseEvent", SHIM_COMMAND, SHIM_WRAP, NULL };

G_LOCK_DEFINE_STATIC (state);
static guint calls[G_N_ELEMENTS (shim_functions)];
static const gchar *armed;
static guint armed_at;
static gboolean fired;
static gint objects;
static gsize bytes;
static gboolean imports;
static GSList *write_mapped;
/* Buffers over the host's own bytes. */
static GSList *wraps;
/* Events that a poll has found complete, and that nobody has waited for. */
static GSList *only_polled;
static const gchar *hooked;
static void (*hook) (void);
static const gchar *platform_name;

/* What devices are made to report. */
static struct {
  cl_device_id device;
  cl_device_info key;
  guint8 value[64];
  gsize size;
} overrides[16];
static guint override_count;

static guint *
counter (const gchar *function)
{
  guint i = 0;

  while (strcmp (shim_functions[i], function) != 0)
    i++;
  return &calls[i];
}

/* Counts a call, and says whether it is the one to fail. */
static gboolean
fails (const gchar *function)
{
  G_LOCK (state);
  gboolean now =
      ++*counter (function) == armed_at && g_strcmp0 (function, armed) == 0;
  fired |= now;
  G_UNLOCK (state);

  if (g_strcmp0 (function, hooked) == 0)
    hook ();
  return now;
}

void
shim_hook (const gchar *function, void (*before) (void))
{
  hook = before;
  hooked = function;
}

void
shim_rename_platform (const gchar *name)
{
  platform_name = name;
}

static void
note (GSList **list, gpointer object, gboolean is_in)
{
  G_LOCK (state);
  *list = is_in ? g_slist_prepend (*list, object) :
                  g_slist_remove_all (*list, object);
  G_UNLOCK (state);
}

void
shim_arm (const gchar *function, guint nth)
{
  G_LOCK (state);
  memset (calls, 0, sizeof calls);
  armed = function;
  armed_at = nth;
  fired = FALSE;
  G_UNLOCK (state);
}

gboolean
shim_fired (void)
{
  return g_atomic_int_get (&fired);
}

guint
shim_calls (const gchar *function)
{
  return g_atomic_int_get (counter (function));
}

gint
shim_objects (void)
{
  return g_atomic_int_get (&objects);
}

gsize
shim_bytes (void)
{
  return g_atomic_pointer_get (&bytes);
}

void
shim_override (
    cl_device_id device, cl_device_info key, gconstpointer value, gsize size)
{
  guint i = 0;

  while (i < override_count &&
      (overrides[i].device != device || overrides[i].key != key))
    i++;
  if (i == G_N_ELEMENTS (overrides) || size > sizeof overrides[i].value)
    g_error ("too much to override");

  override_count = MAX (override_count, i + 1);
  overrides[i].device = device;
  overrides[i].key = key;
  overrides[i].size = size;
  memcpy (overrides[i].value, value, size);
}

void
shim_limit_allocation (cl_ulong limit)
{
  shim_override (
      NULL, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &limit, limit ? sizeof limit : 0);
}

void
shim_pretend (cl_device_type type)
{
  shim_override (NULL, CL_DEVICE_TYPE, &type, type ? sizeof type : 0);
}

void
shim_pretend_imports (gboolean pretend)
{
  static const gchar extension[] = "cl_khr_external_memory_opaque_fd";

  imports = pretend;
  shim_override (
      NULL, CL_DEVICE_EXTENSIONS, extension, pretend ? sizeof extension : 0);
  shim_override (NULL, DEVICE_UUID, SHIM_UUID, pretend ? sizeof SHIM_UUID : 0);
}

__attribute__ ((constructor)) static void
read_environment (void)
{
  if (g_getenv ("CLVISION_PRETEND_GPU"))
    shim_pretend (CL_DEVICE_TYPE_GPU);
}

/* These return a status. @gained is how many objects success adds. */
#define WRAP(name, parameters, arguments, gained) \
  cl_int name parameters \
  { \
    cl_int status = fails (#name) ? FAULT : REAL (name) arguments; \
    g_atomic_int_add (&objects, status == CL_SUCCESS && (gained)); \
    return status; \
  }

/* These return an object, and set *status. */
#define WRAP_CREATE(type, name, parameters, arguments) \
  type name parameters \
  { \
    *status = FAULT; \
    type object = fails (#name) ? NULL : REAL (name) arguments; \
    g_atomic_int_add (&objects, object != NULL); \
    return object; \
  }

/* A failing release still releases, so that leaks stay visible. */
#define WRAP_RELEASE(name, type) \
  cl_int name (type object) \
  { \
    cl_int status = REAL (name) (object); \
    g_atomic_int_add (&objects, -1); \
    return fails (#name) ? FAULT : status; \
  }

#define EVENTS cl_uint n, const cl_event *list, cl_event *event
#define QUERY size_t size, void *value, size_t *got

/* clang-format off */
WRAP (clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *got),
    (n, ids, got), FALSE)
WRAP (clGetDeviceIDs, (cl_platform_id p, cl_device_type type, cl_uint n,
    cl_device_id *ids, cl_uint *got), (p, type, n, ids, got), FALSE)
WRAP (clRetainContext, (cl_context context), (context), TRUE)
WRAP (clBuildProgram, (cl_program p, cl_uint n, const cl_device_id *ids,
    const char *options, void (*done) (cl_program, void *), void *data),
    (p, n, ids, options, done, data), FALSE)
WRAP (clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id id,
    cl_kernel_work_group_info key, QUERY), (k, id, key, size, value, got), FALSE)
WRAP (clEnqueueNDRangeKernel, (cl_command_queue q, cl_kernel k, cl_uint dims,
    const size_t *from, const size_t *all, const size_t *group, EVENTS),
    (q, k, dims, from, all, group, n, list, event), event)
WRAP (clEnqueueReadBuffer, (cl_command_queue q, cl_mem m, cl_bool block,
    size_t from, size_t size, void *data, EVENTS),
    (q, m, block, from, size, data, n, list, event), event)
WRAP (clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m, cl_bool block,
    size_t from, size_t size, const void *data, EVENTS),
    (q, m, block, from, size, data, n, list, event), event)
WRAP (clEnqueueFillBuffer, (cl_command_queue q, cl_mem m, const void *pattern,
    size_t length, size_t from, size_t size, EVENTS),
    (q, m, pattern, length, from, size, n, list, event), event)
WRAP (clEnqueueMarkerWithWaitList, (cl_command_queue q, EVENTS),
    (q, n, list, event), event)
WRAP (clEnqueueBarrierWithWaitList, (cl_command_queue q, EVENTS),
    (q, n, list, event), event)
WRAP (clFlush, (cl_command_queue q), (q), FALSE)

WRAP_CREATE (cl_context, clCreateContext, (const cl_context_properties *p,
    cl_uint n, const cl_device_id *ids,
    void (*notify) (const char *, const void *, size_t, void *), void *data,
    cl_int *status), (p, n, ids, notify, data, status))
WRAP_CREATE (cl_command_queue, clCreateCommandQueue, (cl_context context,
    cl_device_id id, cl_command_queue_properties p, cl_int *status),
    (context, id, p, status))
WRAP_CREATE (cl_program, clCreateProgramWithSource, (cl_context context,
    cl_uint n, const char **text, const size_t *lengths, cl_int *status),
    (context, n, text, lengths, status))
WRAP_CREATE (cl_program, clCreateProgramWithBinary, (cl_context context,
    cl_uint n, const cl_device_id *ids, const size_t *lengths,
    const unsigned char **binaries, cl_int *each, cl_int *status),
    (context, n, ids, lengths, binaries, each, status))
WRAP_CREATE (cl_kernel, clCreateKernel, (cl_program p, const char *name,
    cl_int *status), (p, name, status))

WRAP_RELEASE (clReleaseContext, cl_context)
WRAP_RELEASE (clReleaseCommandQueue, cl_command_queue)
WRAP_RELEASE (clReleaseProgram, cl_program)
WRAP_RELEASE (clReleaseKernel, cl_kernel)
/* clang-format on */

cl_int
clGetDeviceInfo (cl_device_id id, cl_device_info key, QUERY)
{
  if (fails (__func__))
    return FAULT;

  for (guint i = 0; i < override_count; i++) {
    if (overrides[i].key == key && overrides[i].size > 0 &&
        (!overrides[i].device || overrides[i].device == id)) {
      if (value)
        memcpy (value, overrides[i].value, MIN (size, overrides[i].size));
      if (got)
        *got = overrides[i].size;
      return CL_SUCCESS;
    }
  }
  return REAL (clGetDeviceInfo) (id, key, size, value, got);
}

cl_int
clGetEventInfo (cl_event event, cl_event_info key, QUERY)
{
  cl_int status = fails (__func__) ?
      FAULT :
      REAL (clGetEventInfo) (event, key, size, value, got);

  if (status == CL_SUCCESS && *(cl_int *) value == CL_COMPLETE &&
      fails (SHIM_COMMAND))
    *(cl_int *) value = FAULT;
  if (status == CL_SUCCESS && *(cl_int *) value == CL_COMPLETE)
    note (&only_polled, event, TRUE);
  return status;
}

cl_int
clWaitForEvents (cl_uint n, const cl_event *list)
{
  for (guint i = 0; i < n; i++)
    note (&only_polled, list[i], FALSE);
  return fails (__func__) ? FAULT : REAL (clWaitForEvents) (n, list);
}

cl_int
clReleaseEvent (cl_event event)
{
  G_LOCK (state);
  if (g_slist_find (only_polled, event))
    g_error ("a poll was taken for a wait");
  G_UNLOCK (state);

  cl_int status = REAL (clReleaseEvent) (event);
  g_atomic_int_add (&objects, -1);
  return fails (__func__) ? FAULT : status;
}

cl_int
clGetPlatformInfo (cl_platform_id platform, cl_platform_info key, QUERY)
{
  if (key != CL_PLATFORM_NAME || !platform_name)
    return REAL (clGetPlatformInfo) (platform, key, size, value, got);
  g_strlcpy (value, platform_name, size);
  return CL_SUCCESS;
}

static void
add_wrap (cl_mem buffer, const guint8 *start, gsize size)
{
  G_LOCK (state);
  for (GSList *link = wraps; link; link = link->next) {
    const guint8 *other;
    gsize length;

    clGetMemObjectInfo (
        link->data, CL_MEM_HOST_PTR, sizeof other, &other, NULL);
    clGetMemObjectInfo (link->data, CL_MEM_SIZE, sizeof length, &length, NULL);
    if (other < start + size && start < other + length)
      g_error ("two buffers overlap in the host's memory");
  }
  wraps = g_slist_prepend (wraps, buffer);
  G_UNLOCK (state);
}

cl_mem
clCreateBuffer (cl_context context, cl_mem_flags flags, size_t size, void *host,
    cl_int *status)
{
  *status = FAULT;
  cl_mem buffer = fails (flags & CL_MEM_USE_HOST_PTR ? SHIM_WRAP : __func__) ?
      NULL :
      REAL (clCreateBuffer) (context, flags, size, host, status);

  if (buffer && (flags & CL_MEM_USE_HOST_PTR))
    add_wrap (buffer, host, size);
  if (buffer) {
    g_atomic_int_inc (&objects);
    g_atomic_pointer_add (&bytes, size);
  }
  return buffer;
}

cl_mem
clCreateSubBuffer (cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
    const void *region, cl_int *status)
{
  cl_mem part = REAL (clCreateSubBuffer) (whole, flags, type, region, status);

  if (part) {
    g_atomic_int_inc (&objects);
    g_atomic_pointer_add (&bytes, ((const cl_buffer_region *) region)->size);
  }
  return part;
}

static void
unmap_import (cl_mem buffer, void *import)
{
  munmap (((GstMapInfo *) import)->data, ((GstMapInfo *) import)->size);
  g_free (import);
}

/* A CPU device sees a file's bytes through a mapping. */
static cl_mem
import_file (cl_context context, gint descriptor, size_t size, cl_int *status)
{
  GstMapInfo *import = g_new (GstMapInfo, 1);

  import->size = size;
  import->data =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close (descriptor);

  cl_mem buffer = REAL (clCreateBuffer) (
      context, CL_MEM_USE_HOST_PTR, size, import->data, status);
  clSetMemObjectDestructorCallback (buffer, unmap_import, import);
  return buffer;
}

cl_mem
clCreateBufferWithProperties (cl_context context, const cl_ulong *properties,
    cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
  *status = FAULT;
  if (fails (__func__))
    return NULL;

  cl_mem buffer = imports ? import_file (context, properties[1], size, status) :
                            REAL (clCreateBufferWithProperties) (
                                context, properties, flags, size, host, status);
  if (buffer) {
    g_atomic_int_inc (&objects);
    g_atomic_pointer_add (&bytes, size);
  }
  return buffer;
}

cl_int
clReleaseMemObject (cl_mem buffer)
{
  size_t size = 0;

  clGetMemObjectInfo (buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  g_atomic_pointer_add (&bytes, -size);
  g_atomic_int_add (&objects, -1);
  note (&write_mapped, buffer, FALSE);
  note (&wraps, buffer, FALSE);

  cl_int status = REAL (clReleaseMemObject) (buffer);
  return fails (__func__) ? FAULT : status;
}

void *
clEnqueueMapBuffer (cl_command_queue q, cl_mem buffer, cl_bool block,
    cl_map_flags flags, size_t from, size_t size, EVENTS, cl_int *status)
{
  *status = FAULT;
  void *data = fails (__func__) ?
      NULL :
      REAL (clEnqueueMapBuffer) (
          q, buffer, block, flags, from, size, n, list, event, status);

  g_atomic_int_add (&objects, data && event);
  if (data && (flags & CL_MAP_WRITE))
    note (&write_mapped, buffer, TRUE);
  return data;
}

cl_int
clEnqueueUnmapMemObject (cl_command_queue q, cl_mem buffer, void *data, EVENTS)
{
  if (fails (__func__))
    return FAULT;

  note (&write_mapped, buffer, FALSE);
  g_atomic_int_add (&objects, event != NULL);
  return REAL (clEnqueueUnmapMemObject) (q, buffer, data, n, list, event);
}

cl_int
clSetKernelArg (cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
  G_LOCK (state);
  if (size == sizeof (cl_mem) &&
      g_slist_find (write_mapped, *(const cl_mem *) value))
    g_error ("argument %u of a kernel is mapped for writing", index);
  G_UNLOCK (state);
  return fails (__func__) ? FAULT :
                            REAL (clSetKernelArg) (kernel, index, size, value);
}
