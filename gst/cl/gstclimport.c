/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclimport.h"

#include "gstclcontext-private.h"
#include "gstclcopy.h"
#include "gstclerror.h"
#include "gstclmemory-private.h"

/* Unified: foreign memory that kernels read in place. */
typedef struct {
  GstBuffer *buffer;
  GstMapInfo map;
  cl_mem mem;
} Wrapped;

/* Discrete: a copy in pinned memory. It is held until its kernels have ended,
 * so that the next frame gets another and does not wait. */
typedef struct {
  GstMemory *memory;
  GstClFence *reader;
} Copy;

struct _GstClImporter {
  GstClContext *context;
  GstAllocator *allocator;
  GThreadPool *threads;
  GArray *wrapped, *copies;
};

static void
wrapped_clear (gpointer data)
{
  Wrapped *wrapped = data;

  GST_CL_RELEASE (clReleaseMemObject, &wrapped->mem);
  gst_buffer_unmap (wrapped->buffer, &wrapped->map);
  gst_buffer_unref (wrapped->buffer);
}

static void
copy_clear (gpointer data)
{
  Copy *copy = data;

  gst_memory_unref (copy->memory);
  g_clear_pointer (&copy->reader, gst_cl_fence_unref);
}

GstClImporter *
gst_cl_importer_new (GstClContext *context)
{
  GstClImporter *self = g_new0 (GstClImporter, 1);

  self->context = context;
  self->allocator = gst_cl_allocator_new (context, NULL);
  self->threads = gst_cl_copy_pool_new ();
  self->wrapped = g_array_new (FALSE, FALSE, sizeof (Wrapped));
  g_array_set_clear_func (self->wrapped, wrapped_clear);
  self->copies = g_array_new (FALSE, FALSE, sizeof (Copy));
  g_array_set_clear_func (self->copies, copy_clear);
  return self;
}

void
gst_cl_importer_free (GstClImporter *self)
{
  g_array_unref (self->wrapped);
  g_array_unref (self->copies);
  g_thread_pool_free (self->threads, FALSE, TRUE);
  gst_object_unref (self->allocator);
  g_free (self);
}

static GstClStorage *
make_copy (GstClImporter *self, const guint8 *data, gsize size, GError **error)
{
  while (self->copies->len > 0) {
    GstClFence *reader = g_array_index (self->copies, Copy, 0).reader;

    if (!reader || !gst_cl_fence_is_done (reader))
      break;
    g_array_remove_index (self->copies, 0);
  }

  Copy copy = { gst_allocator_alloc (self->allocator, size, NULL) };
  GstClStorage *storage = ((GstClMemory *) copy.memory)->storage;
  guint8 *pinned = _gst_cl_storage_map (storage, GST_MAP_WRITE, error);

  g_array_append_val (self->copies, copy);
  if (!pinned)
    return NULL;
  gst_cl_copy (self->threads, pinned, data, size);
  return _gst_cl_storage_unmap (storage, error) ? storage : NULL;
}

void
gst_cl_importer_add (GstClImporter *self, GstBuffer *buffer, guint index,
    guint count, gsize skip, gsize size, cl_mem *in_place, GstClStorage **copy,
    GError **error)
{
  /* With a second reference, mapping cannot merge the buffer's own memories
   * under the planes that are already bound. */
  Wrapped wrapped = { gst_buffer_ref (buffer) };
  cl_int status;

  if (!gst_buffer_map_range (
          buffer, index, count, &wrapped.map, GST_MAP_READ)) {
    gst_buffer_unref (buffer);
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "The input buffer cannot be mapped for reading");
    return;
  }

  if (!self->context->unified) {
    *copy = make_copy (self, wrapped.map.data + skip, size, error);
    wrapped_clear (&wrapped);
    return;
  }

  *in_place = wrapped.mem = clCreateBuffer (self->context->handle,
      CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size, wrapped.map.data + skip,
      &status);
  gst_cl_check (status, "clCreateBuffer", error);
  g_array_append_val (self->wrapped, wrapped);
}

gboolean
gst_cl_importer_end (GstClImporter *self, GstClFence *fence, GError **error)
{
  gboolean ok =
      !fence || self->wrapped->len == 0 || gst_cl_fence_wait (fence, error);

  g_array_set_size (self->wrapped, 0);
  if (!fence)
    g_array_set_size (self->copies, 0);

  for (guint i = 0; i < self->copies->len; i++) {
    Copy *copy = &g_array_index (self->copies, Copy, i);

    if (!copy->reader)
      copy->reader = gst_cl_fence_ref (fence);
  }
  return ok;
}
