/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclstorage.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

struct _GstClStorage {
  GstClContext *context;
  gsize size;

  /* Guards the rest, and is not held while waiting for a fence. */
  GMutex lock;

  cl_mem device;
  /* Discrete: @host maps @pinned for good, and either side can be stale.
   * Unified: @host maps @device, while the host may use it. */
  cl_mem pinned;
  gpointer host;
  gboolean host_stale, device_stale;

  guint maps;
  gboolean host_writing;
  /* The host asked for the last thing written, and will likely ask again. */
  gboolean host_asked;

  GstClFence *writer;
  GstClFence *download;
  GPtrArray *readers;
};

GstClStorage *
_gst_cl_storage_new (GstClContext *context, gsize size)
{
  GstClStorage *self = g_new0 (GstClStorage, 1);

  self->context = gst_object_ref (context);
  self->size = size;
  g_mutex_init (&self->lock);
  self->readers = gst_cl_fences_new ();
  return self;
}

gsize
_gst_cl_storage_get_size (GstClStorage *self)
{
  return self->size;
}

/* Adds the commands that must end before an access with @flags. */
static void
add_conflicts (GstClStorage *self, GstMapFlags flags, GPtrArray *fences)
{
  gst_cl_fences_add (fences, self->writer);
  if (flags & GST_MAP_WRITE) {
    gst_cl_fences_add (fences, self->download);
    for (guint i = 0; i < self->readers->len; i++)
      gst_cl_fences_add (fences, self->readers->pdata[i]);
  }
}

/* Takes @fence, which must follow every earlier use. FALSE if it is NULL. */
static gboolean
set_writer (GstClStorage *self, GstClFence *fence)
{
  if (!fence)
    return FALSE;

  g_clear_pointer (&self->writer, gst_cl_fence_unref);
  g_clear_pointer (&self->download, gst_cl_fence_unref);
  g_ptr_array_set_size (self->readers, 0);
  self->writer = fence;
  return TRUE;
}

static cl_mem
create_buffer (GstClStorage *self, cl_mem_flags flags, GError **error)
{
  cl_int status;

  if (!_gst_cl_device_check_fit (
          self->context->device, "A frame", self->size, self->size, error))
    return NULL;

  cl_mem buffer = clCreateBuffer (self->context->handle,
      CL_MEM_READ_WRITE | flags |
          gst_cl_device_get_buffer_flags (self->context->device),
      self->size, NULL, &status);
  return gst_cl_check (status, "clCreateBuffer", error) ? buffer : NULL;
}

static gboolean
make_host_side (GstClStorage *self, GError **error)
{
  cl_mem *buffer = self->context->unified ? &self->device : &self->pinned;
  cl_int status;

  if (!*buffer &&
      !(*buffer = create_buffer (self, CL_MEM_ALLOC_HOST_PTR, error)))
    return FALSE;
  if (self->context->unified || self->host)
    return TRUE;

  self->host = clEnqueueMapBuffer (self->context->upload, self->pinned, CL_TRUE,
      CL_MAP_READ | CL_MAP_WRITE, 0, self->size, 0, NULL, NULL, &status);
  return gst_cl_check (status, "clEnqueueMapBuffer", error);
}

/* Enqueues what makes the host side current, if anything. */
static gboolean
to_host (GstClStorage *self, GstMapFlags flags, GError **error)
{
  GstClContext *context = self->context;
  cl_command_queue queue =
      flags & GST_MAP_WRITE ? context->upload : context->download;
  const gchar *call = "clEnqueueReadBuffer";
  cl_event event = NULL;
  cl_uint count;
  cl_int status;

  if (context->unified ? self->host != NULL : !self->host_stale)
    return TRUE;

  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  add_conflicts (self, flags, fences);
  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, queue, &count);

  if (context->unified) {
    call = "clEnqueueMapBuffer";
    self->host = clEnqueueMapBuffer (queue, self->device, CL_FALSE,
        CL_MAP_READ | (flags & GST_MAP_WRITE ? CL_MAP_WRITE : 0), 0, self->size,
        count, events, &event, &status);
  } else {
    GST_LOG ("downloading %" G_GSIZE_FORMAT " bytes", self->size);
    status = clEnqueueReadBuffer (queue, self->device, CL_FALSE, 0, self->size,
        self->host, count, events, &event);
  }

  g_clear_pointer (&self->download, gst_cl_fence_unref);
  self->download =
      gst_cl_fence_new (context, queue, call, status, event, error);
  self->host_stale = !self->download;
  return self->download != NULL;
}

/* Enqueues the upload, or on the unified path the end of the host's mapping. */
static gboolean
to_device (GstClStorage *self, GError **error)
{
  GstClContext *context = self->context;
  const gchar *call = "clEnqueueWriteBuffer";
  cl_event event = NULL;
  cl_uint count;
  cl_int status;

  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();
  add_conflicts (self, GST_MAP_WRITE, fences);
  g_autofree cl_event *events =
      gst_cl_fences_get_events (fences, context->upload, &count);

  if (context->unified) {
    call = "clEnqueueUnmapMemObject";
    status = clEnqueueUnmapMemObject (
        context->upload, self->device, self->host, count, events, &event);
    if (status == CL_SUCCESS)
      self->host = NULL;
  } else {
    GST_LOG ("uploading %" G_GSIZE_FORMAT " bytes", self->size);
    status = clEnqueueWriteBuffer (context->upload, self->device, CL_FALSE, 0,
        self->size, self->host, count, events, &event);
  }

  if (status == CL_SUCCESS)
    self->device_stale = FALSE;
  return set_writer (self,
      gst_cl_fence_new (context, context->upload, call, status, event, error));
}

/* Drops the lock meanwhile. */
static gboolean
wait_unlocked (GstClStorage *self, GstMapFlags flags, GError **error)
{
  g_autoptr (GPtrArray) fences = gst_cl_fences_new ();

  add_conflicts (self, flags, fences);
  gst_cl_fences_add (fences, self->download);

  g_mutex_unlock (&self->lock);
  gboolean ok = gst_cl_fences_wait (fences, error);
  g_mutex_lock (&self->lock);
  return ok;
}

gpointer
_gst_cl_storage_map (GstClStorage *self, GstMapFlags flags, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gboolean starts_writing = (flags & GST_MAP_WRITE) && !self->host_writing;

  /* Waiting first keeps a stalled transfer from blocking the shared queue. */
  if (!make_host_side (self, error) || !wait_unlocked (self, flags, error))
    return NULL;
  if (starts_writing && self->context->unified && self->host &&
      !to_device (self, error))
    return NULL;
  if (!to_host (self, flags, error) || !wait_unlocked (self, flags, error))
    return NULL;

  if (starts_writing)
    self->host_writing = self->device_stale = TRUE;
  self->host_asked = TRUE;
  self->maps++;
  return self->host;
}

gboolean
_gst_cl_storage_unmap (GstClStorage *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (--self->maps > 0 || !self->host_writing)
    return TRUE;

  /* No kernel may touch a write-mapped buffer. A read mapping can stay. */
  self->host_writing = FALSE;
  return !self->context->unified || to_device (self, error);
}

gboolean
gst_cl_storage_is_available (GstClStorage *self, GstMapFlags flags)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return flags & GST_MAP_WRITE ? self->maps == 0 : !self->host_writing;
}

cl_mem
gst_cl_storage_get_device_side (GstClStorage *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClContext *context = self->context;
  const cl_uchar zero = 0;
  cl_event event = NULL;

  if (self->device)
    return self->device;

  self->device =
      create_buffer (self, context->unified ? CL_MEM_ALLOC_HOST_PTR : 0, error);
  /* NVIDIA's driver cannot fill past 2 GB. Only tensors, which have no padding,
   * are that large. */
  if (!self->device || self->device_stale || self->size > G_MAXINT32)
    return self->device;

  /* Kernels leave row padding alone, and it must not show old device memory. */
  cl_int status = clEnqueueFillBuffer (
      context->compute, self->device, &zero, 1, 0, self->size, 0, NULL, &event);
  if (!set_writer (self,
          gst_cl_fence_new (context, context->compute, "clEnqueueFillBuffer",
              status, event, error)))
    GST_CL_RELEASE (clReleaseMemObject, &self->device);
  return self->device;
}

gboolean
gst_cl_storage_begin (
    GstClStorage *self, GstMapFlags flags, GPtrArray *fences, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gboolean mapping_in_the_way =
      self->context->unified && self->host && (flags & GST_MAP_WRITE);

  if ((self->device_stale || mapping_in_the_way) && !to_device (self, error))
    return FALSE;

  add_conflicts (self, flags, fences);
  return TRUE;
}

gboolean
gst_cl_storage_end (
    GstClStorage *self, GstMapFlags flags, GstClFence *fence, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!(flags & GST_MAP_WRITE)) {
    while (self->readers->len > 0 &&
        gst_cl_fence_is_done (self->readers->pdata[0]))
      g_ptr_array_remove_index (self->readers, 0);
    gst_cl_fences_add (self->readers, fence);
    return TRUE;
  }

  gboolean download_early = self->host_asked;
  set_writer (self, gst_cl_fence_ref (fence));
  self->host_stale = TRUE;
  self->host_asked = FALSE;
  return !download_early || to_host (self, GST_MAP_READ, error);
}

void
gst_cl_storage_discard (GstClStorage *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->host_stale = FALSE;
  if (!self->context->unified)
    self->device_stale = FALSE;
}

void
_gst_cl_storage_free (GstClStorage *self)
{
  g_mutex_lock (&self->lock);
  wait_unlocked (self, GST_MAP_WRITE, NULL);
  g_mutex_unlock (&self->lock);

  if (self->host) {
    GST_CL_CALL (NULL, clEnqueueUnmapMemObject, self->context->upload,
        self->pinned ? self->pinned : self->device, self->host, 0, NULL, NULL);
    GST_CL_CALL (NULL, clFlush, self->context->upload);
  }

  g_clear_pointer (&self->writer, gst_cl_fence_unref);
  g_clear_pointer (&self->download, gst_cl_fence_unref);
  g_ptr_array_unref (self->readers);
  GST_CL_RELEASE (clReleaseMemObject, &self->pinned);
  GST_CL_RELEASE (clReleaseMemObject, &self->device);
  g_mutex_clear (&self->lock);
  gst_object_unref (self->context);
  g_free (self);
}
