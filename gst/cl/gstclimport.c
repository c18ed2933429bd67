/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclimport.h"

#include "gstclcontext-private.h"
#include "gstclcopy.h"
#include "gstclerror.h"
#include "gstclexternal.h"
#include "gstclmemory-private.h"
#include "gstclwrap.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* Unified: foreign memory that kernels read in place. */
typedef struct {
  GstBuffer *buffer;
  GstMapInfo map;
  GstClWrap *wrap;
} Wrapped;

/* A copy in the context's own memory. It is held until its kernels have ended,
 * so that the next frame gets another and does not wait. */
typedef struct {
  GstMemory *memory;
  GstClFence *reader;
} Copy;

/* A copy on the GPU, from another API. @reader is NULL during its frame. */
typedef struct {
  GstClExternalBlock *block;
  GstClFence *reader;
} Slot;

struct _GstClImporter {
  GstClContext *context;
  GstAllocator *allocator;
  GThreadPool *threads;
  GArray *wrapped, *copies, *slots;
  /* A copy on the GPU has failed, so frames come by way of the host. */
  gboolean external_failed;
};

static void
wrapped_clear (gpointer data)
{
  Wrapped *wrapped = data;

  g_clear_pointer (&wrapped->wrap, gst_cl_wrap_release);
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

static void
slot_clear (gpointer data)
{
  Slot *slot = data;

  g_clear_pointer (&slot->block, gst_cl_external_block_free);
  g_clear_pointer (&slot->reader, gst_cl_fence_unref);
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
  self->slots = g_array_new (FALSE, FALSE, sizeof (Slot));
  g_array_set_clear_func (self->slots, slot_clear);
  return self;
}

void
gst_cl_importer_free (GstClImporter *self)
{
  g_array_unref (self->wrapped);
  g_array_unref (self->copies);
  g_array_unref (self->slots);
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

  Copy copy = { .memory = gst_allocator_alloc (self->allocator, size, NULL) };
  GstClStorage *storage = ((GstClMemory *) copy.memory)->storage;
  guint8 *pinned = _gst_cl_storage_map (storage, GST_MAP_WRITE, error);

  g_array_append_val (self->copies, copy);
  if (!pinned)
    return NULL;
  gst_cl_copy (self->threads, pinned, data, size);
  return _gst_cl_storage_unmap (storage, error) ? storage : NULL;
}

/* A block that no kernel reads. Those that are too small are dropped on the
 * way. */
static GstClExternalBlock *
take_block (GstClImporter *self, gsize size, GError **error)
{
  while (self->slots->len > 0) {
    Slot *oldest = &g_array_index (self->slots, Slot, 0);
    GstClExternalBlock *block = NULL;

    if (!oldest->reader || !gst_cl_fence_is_done (oldest->reader))
      break;
    if (oldest->block->size >= size)
      block = g_steal_pointer (&oldest->block);
    g_array_remove_index (self->slots, 0);
    if (block)
      return block;
  }
  return gst_cl_external_block_new (self->context, size, error);
}

/* NULL if the frame must come by way of the host. */
static cl_mem
copy_on_gpu (GstClImporter *self, GstMemory *memory, gsize offset, gsize size)
{
  g_autoptr (GError) error = NULL;

  if (self->external_failed ||
      !gst_cl_external_can_read (self->context, memory))
    return NULL;

  Slot slot = { .block = take_block (self, size, &error) };
  if (slot.block &&
      gst_cl_external_block_fill (
          self->context, slot.block, memory, offset, size, &error)) {
    g_array_append_val (self->slots, slot);
    return slot.block->mem;
  }

  GST_WARNING ("frames will come by way of the host: %s", error->message);
  self->external_failed = TRUE;
  slot_clear (&slot);
  return NULL;
}

void
gst_cl_importer_add (GstClImporter *self, GstBuffer *buffer, guint index,
    guint count, gsize skip, gsize size, cl_mem *in_place, GstClStorage **copy,
    GError **error)
{
  GstMemory *first = gst_buffer_peek_memory (buffer, index);

  if (count == 1 && (*in_place = copy_on_gpu (self, first, skip, size)))
    return;

  /* With a second reference, mapping cannot merge the buffer's own memories
   * under the planes that are already bound. */
  Wrapped wrapped = { .buffer = gst_buffer_ref (buffer) };

  if (!gst_buffer_map_range (
          buffer, index, count, &wrapped.map, GST_MAP_READ)) {
    gst_buffer_unref (buffer);
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "The input buffer cannot be mapped for reading");
    return;
  }

  /* Another context's memory is already a buffer's. */
  if (self->context->unified && !gst_cl_memory_get_context (first))
    wrapped.wrap =
        gst_cl_wrap_acquire (self->context, wrapped.map.data + skip, size);

  if (wrapped.wrap) {
    *in_place = gst_cl_wrap_get_buffer (wrapped.wrap);
    g_array_append_val (self->wrapped, wrapped);
  } else {
    *copy = make_copy (self, wrapped.map.data + skip, size, error);
    wrapped_clear (&wrapped);
  }
}

gboolean
gst_cl_importer_end (GstClImporter *self, GstClFence *fence, GError **error)
{
  gboolean ok =
      !fence || self->wrapped->len == 0 || gst_cl_fence_wait (fence, error);

  g_array_set_size (self->wrapped, 0);
  if (!fence)
    g_array_set_size (self->copies, 0);

  for (guint i = self->slots->len; i-- > 0;) {
    Slot *slot = &g_array_index (self->slots, Slot, i);

    if (!slot->reader && fence)
      slot->reader = gst_cl_fence_ref (fence);
    else if (!slot->reader)
      g_array_remove_index (self->slots, i);
  }

  for (guint i = 0; i < self->copies->len; i++) {
    Copy *copy = &g_array_index (self->copies, Copy, i);

    if (!copy->reader)
      copy->reader = gst_cl_fence_ref (fence);
  }
  return ok;
}
