/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "shim.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAULT CL_OUT_OF_RESOURCES
#define DEVICE_UUID 0x106a
/* A prime, and large enough that two buffers seldom share a place. */
#define RELEASED_PLACES 65521
#define PLACE_OF(object) released[(guintptr) (object) % RELEASED_PLACES]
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
  "clReleaseMemObject", "clReleaseEvent", "clCreateSubBuffer",
  "clRetainMemObject", "clEnqueueCopyBuffer", SHIM_COMMAND, SHIM_WRAP,
  SHIM_BATCH, NULL };

G_LOCK_DEFINE_STATIC (state);
static guint calls[G_N_ELEMENTS (shim_functions)];
static const gchar *armed;
static guint armed_at;
static gboolean fired;
/* The references to each object that is held, and their sum. */
static GHashTable *held;
static gint objects;
/* A kernel's argument has no type, so it is compared with the buffers that were
 * released. Each address has one place here, which keeps the heap from growing.
 */
static gconstpointer released[RELEASED_PLACES];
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

/* Under the lock. */
static guint
references (gconstpointer object)
{
  if (!held)
    held = g_hash_table_new (NULL, NULL);
  return GPOINTER_TO_UINT (g_hash_table_lookup (held, object));
}

static void
gain (gpointer object)
{
  if (!object)
    return;
  G_LOCK (state);
  guint count = references (object) + 1;
  g_hash_table_insert (held, object, GUINT_TO_POINTER (count));
  if (PLACE_OF (object) == object)
    PLACE_OF (object) = NULL;
  g_atomic_int_inc (&objects);
  G_UNLOCK (state);
}

static void
use (const gchar *function, gconstpointer object)
{
  G_LOCK (state);
  if (object && references (object) == 0)
    g_error ("%s was given an object that has been released", function);
  G_UNLOCK (state);
}

/* Call it before the driver can reuse the address. TRUE for the last reference.
 */
static gboolean
lose (const gchar *function, gpointer object)
{
  use (function, object);
  G_LOCK (state);
  guint count = references (object) - 1;
  if (count > 0)
    g_hash_table_insert (held, object, GUINT_TO_POINTER (count));
  else
    g_hash_table_remove (held, object);
  g_atomic_int_add (&objects, -1);
  G_UNLOCK (state);
  return count == 0;
}

static void
use_events (const gchar *function, cl_uint n, const cl_event *list)
{
  for (guint i = 0; i < n; i++)
    use (function, list[i]);
}

#define USE(...) \
  do { \
    gconstpointer used[] = { __VA_ARGS__ }; \
    for (guint u = 0; u < G_N_ELEMENTS (used); u++) \
      use (__func__, used[u]); \
  } while (0)

/* These return a status. They use the objects that come last. */
#define WRAP(name, parameters, arguments, ...) \
  cl_int name parameters \
  { \
    USE (__VA_ARGS__); \
    return fails (#name) ? FAULT : REAL (name) arguments; \
  }

/* These also use the queue q, and end in EVENTS. */
#define WRAP_ENQUEUE(name, parameters, arguments, refused, ...) \
  cl_int name parameters \
  { \
    USE (q, __VA_ARGS__); \
    use_events (#name, n, list); \
    cl_int status = \
        fails (#name) || (refused) ? FAULT : REAL (name) arguments; \
    gain (status == CL_SUCCESS && event ? *event : NULL); \
    return status; \
  }

/* These return an object, and set *status. */
#define WRAP_CREATE(type, name, parameters, arguments, ...) \
  type name parameters \
  { \
    USE (__VA_ARGS__); \
    *status = FAULT; \
    type object = fails (#name) ? NULL : REAL (name) arguments; \
    gain (object); \
    return object; \
  }

#define WRAP_RETAIN(name, type) \
  cl_int name (type object) \
  { \
    USE (object); \
    cl_int status = fails (#name) ? FAULT : REAL (name) (object); \
    gain (status == CL_SUCCESS ? object : NULL); \
    return status; \
  }

/* A failing release still releases, so that leaks stay visible. */
#define WRAP_RELEASE(name, type) \
  cl_int name (type object) \
  { \
    lose (#name, object); \
    cl_int status = REAL (name) (object); \
    return fails (#name) ? FAULT : status; \
  }

#define EVENTS cl_uint n, const cl_event *list, cl_event *event
#define QUERY size_t size, void *value, size_t *got

/* clang-format off */
WRAP (clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *got),
    (n, ids, got), NULL)
WRAP (clGetDeviceIDs, (cl_platform_id p, cl_device_type type, cl_uint n,
    cl_device_id *ids, cl_uint *got), (p, type, n, ids, got), NULL)
WRAP (clBuildProgram, (cl_program p, cl_uint n, const cl_device_id *ids,
    const char *options, void (*done) (cl_program, void *), void *data),
    (p, n, ids, options, done, data), p)
WRAP (clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id id,
    cl_kernel_work_group_info key, QUERY), (k, id, key, size, value, got), k)
WRAP (clFlush, (cl_command_queue q), (q), q)

WRAP_ENQUEUE (clEnqueueNDRangeKernel, (cl_command_queue q, cl_kernel k,
    cl_uint dims, const size_t *from, const size_t *all, const size_t *group,
    EVENTS), (q, k, dims, from, all, group, n, list, event),
    dims == 3 && all[2] > 1 && fails (SHIM_BATCH), k)
WRAP_ENQUEUE (clEnqueueReadBuffer, (cl_command_queue q, cl_mem m, cl_bool block,
    size_t from, size_t size, void *data, EVENTS),
    (q, m, block, from, size, data, n, list, event), FALSE, m)
WRAP_ENQUEUE (clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m,
    cl_bool block, size_t from, size_t size, const void *data, EVENTS),
    (q, m, block, from, size, data, n, list, event), FALSE, m)
WRAP_ENQUEUE (clEnqueueCopyBuffer, (cl_command_queue q, cl_mem in, cl_mem out,
    size_t from, size_t to, size_t size, EVENTS),
    (q, in, out, from, to, size, n, list, event), FALSE, in, out)
WRAP_ENQUEUE (clEnqueueFillBuffer, (cl_command_queue q, cl_mem m,
    const void *pattern, size_t length, size_t from, size_t size, EVENTS),
    (q, m, pattern, length, from, size, n, list, event), FALSE, m)
WRAP_ENQUEUE (clEnqueueMarkerWithWaitList, (cl_command_queue q, EVENTS),
    (q, n, list, event), FALSE, NULL)
WRAP_ENQUEUE (clEnqueueBarrierWithWaitList, (cl_command_queue q, EVENTS),
    (q, n, list, event), FALSE, NULL)

WRAP_CREATE (cl_context, clCreateContext, (const cl_context_properties *p,
    cl_uint n, const cl_device_id *ids,
    void (*notify) (const char *, const void *, size_t, void *), void *data,
    cl_int *status), (p, n, ids, notify, data, status), NULL)
WRAP_CREATE (cl_command_queue, clCreateCommandQueue, (cl_context context,
    cl_device_id id, cl_command_queue_properties p, cl_int *status),
    (context, id, p, status), context)
WRAP_CREATE (cl_program, clCreateProgramWithSource, (cl_context context,
    cl_uint n, const char **text, const size_t *lengths, cl_int *status),
    (context, n, text, lengths, status), context)
WRAP_CREATE (cl_program, clCreateProgramWithBinary, (cl_context context,
    cl_uint n, const cl_device_id *ids, const size_t *lengths,
    const unsigned char **binaries, cl_int *each, cl_int *status),
    (context, n, ids, lengths, binaries, each, status), context)
WRAP_CREATE (cl_kernel, clCreateKernel, (cl_program p, const char *name,
    cl_int *status), (p, name, status), p)

WRAP_RETAIN (clRetainContext, cl_context)
WRAP_RETAIN (clRetainMemObject, cl_mem)

WRAP_RELEASE (clReleaseContext, cl_context)
WRAP_RELEASE (clReleaseCommandQueue, cl_command_queue)
WRAP_RELEASE (clReleaseProgram, cl_program)
WRAP_RELEASE (clReleaseKernel, cl_kernel)
/* clang-format on */

cl_event
clCreateUserEvent (cl_context context, cl_int *status)
{
  USE (context);
  cl_event event = REAL (clCreateUserEvent) (context, status);

  gain (event);
  return event;
}

cl_int
clFinish (cl_command_queue q)
{
  USE (q);
  return REAL (clFinish) (q);
}

cl_int
clGetMemObjectInfo (cl_mem buffer, cl_mem_info key, QUERY)
{
  USE (buffer);
  return REAL (clGetMemObjectInfo) (buffer, key, size, value, got);
}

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
  USE (event);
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
  use_events (__func__, n, list);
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

  lose (__func__, event);
  cl_int status = REAL (clReleaseEvent) (event);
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

    REAL (clGetMemObjectInfo)
    (link->data, CL_MEM_HOST_PTR, sizeof other, &other, NULL);
    REAL (clGetMemObjectInfo)
    (link->data, CL_MEM_SIZE, sizeof length, &length, NULL);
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
  USE (context);
  *status = FAULT;
  cl_mem buffer = fails (flags & CL_MEM_USE_HOST_PTR ? SHIM_WRAP : __func__) ?
      NULL :
      REAL (clCreateBuffer) (context, flags, size, host, status);

  if (buffer && (flags & CL_MEM_USE_HOST_PTR))
    add_wrap (buffer, host, size);
  gain (buffer);
  if (buffer)
    g_atomic_pointer_add (&bytes, size);
  return buffer;
}

cl_mem
clCreateSubBuffer (cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
    const void *region, cl_int *status)
{
  USE (whole);
  *status = FAULT;
  cl_mem part = fails (__func__) ?
      NULL :
      REAL (clCreateSubBuffer) (whole, flags, type, region, status);

  gain (part);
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
  USE (context);
  *status = FAULT;
  if (fails (__func__))
    return NULL;

  cl_mem buffer = imports ? import_file (context, properties[1], size, status) :
                            REAL (clCreateBufferWithProperties) (
                                context, properties, flags, size, host, status);
  gain (buffer);
  if (buffer)
    g_atomic_pointer_add (&bytes, size);
  return buffer;
}

cl_int
clReleaseMemObject (cl_mem buffer)
{
  cl_mem whole = NULL;
  size_t size = 0;

  clGetMemObjectInfo (buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  clGetMemObjectInfo (
      buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof whole, &whole, NULL);
  if (lose (__func__, buffer)) {
    /* A part's bytes are counted with its whole. */
    g_atomic_pointer_add (&bytes, whole ? 0 : -size);
    note (&write_mapped, buffer, FALSE);
    note (&wraps, buffer, FALSE);
    G_LOCK (state);
    PLACE_OF (buffer) = buffer;
    G_UNLOCK (state);
  }

  cl_int status = REAL (clReleaseMemObject) (buffer);
  return fails (__func__) ? FAULT : status;
}

void *
clEnqueueMapBuffer (cl_command_queue q, cl_mem buffer, cl_bool block,
    cl_map_flags flags, size_t from, size_t size, EVENTS, cl_int *status)
{
  USE (q, buffer);
  use_events (__func__, n, list);
  *status = FAULT;
  void *data = fails (__func__) ?
      NULL :
      REAL (clEnqueueMapBuffer) (
          q, buffer, block, flags, from, size, n, list, event, status);

  gain (data && event ? *event : NULL);
  if (data && (flags & CL_MAP_WRITE))
    note (&write_mapped, buffer, TRUE);
  return data;
}

cl_int
clEnqueueUnmapMemObject (cl_command_queue q, cl_mem buffer, void *data, EVENTS)
{
  USE (q, buffer);
  use_events (__func__, n, list);
  if (fails (__func__))
    return FAULT;

  note (&write_mapped, buffer, FALSE);
  cl_int status =
      REAL (clEnqueueUnmapMemObject) (q, buffer, data, n, list, event);
  gain (status == CL_SUCCESS && event ? *event : NULL);
  return status;
}

cl_int
clSetKernelArg (cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
  cl_mem buffer =
      value && size == sizeof (cl_mem) ? *(const cl_mem *) value : NULL;

  USE (kernel);
  G_LOCK (state);
  if (buffer && PLACE_OF (buffer) == buffer)
    g_error ("argument %u of a kernel has been released", index);
  if (g_slist_find (write_mapped, buffer))
    g_error ("argument %u of a kernel is mapped for writing", index);
  G_UNLOCK (state);
  return fails (__func__) ? FAULT :
                            REAL (clSetKernelArg) (kernel, index, size, value);
}
