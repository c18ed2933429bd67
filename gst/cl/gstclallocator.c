/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmemory-private.h"

#include <string.h>

#include "gstclerror.h"

/* Pinned memory takes milliseconds to make, and decoders and tees drop and
 * allocate frames outside any pool. */
#define MOST_SPARE 16

struct _GstClAllocator {
  GstAllocator parent;

  GstClContext *context;
  GWeakRef owner;
  /* Atomic: a map failed, so no storage is trusted for a second use. */
  gint failed;
  /* Storage to use again, newest first, under the object lock. */
  GQueue spare;
};

G_DEFINE_TYPE (GstClAllocator, gst_cl_allocator, GST_TYPE_ALLOCATOR);

static gboolean
send_failure (GstElement *owner, GstPad *pad, gpointer unused)
{
  gst_pad_send_event (pad,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM_OOB,
          gst_structure_new_empty (GST_CL_FAILURE_EVENT)));
  return TRUE;
}

/* Whoever maps gets only FALSE, so the cause goes to the bus from here. */
static void
report (GstMemory *memory, const GError *error)
{
  GstClAllocator *self = GST_CL_ALLOCATOR (memory->allocator);
  g_autoptr (GstElement) owner = g_weak_ref_get (&self->owner);

  g_atomic_int_set (&self->failed, TRUE);
  if (owner) {
    _gst_cl_post_error (owner, error);
    gst_element_foreach_sink_pad (owner, send_failure, NULL);
  }
}

GstClContext *
_gst_cl_allocator_get_context (GstAllocator *allocator)
{
  return GST_IS_CL_ALLOCATOR (allocator) ?
      GST_CL_ALLOCATOR (allocator)->context :
      NULL;
}

static gpointer
memory_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  g_autoptr (GError) error = NULL;
  gpointer data =
      _gst_cl_storage_map (((GstClMemory *) memory)->storage, flags, &error);

  if (!data)
    report (memory, error);
  return data;
}

static void
memory_unmap (GstMemory *memory)
{
  g_autoptr (GError) error = NULL;

  if (!_gst_cl_storage_unmap (((GstClMemory *) memory)->storage, &error))
    report (memory, error);
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *root = memory->parent ? memory->parent : memory;
  GstClMemory *part = g_new (GstClMemory, 1);

  gst_memory_init (&part->parent,
      GST_MINI_OBJECT_FLAGS (root) | GST_MINI_OBJECT_FLAG_LOCK_READONLY,
      memory->allocator, root, memory->maxsize, memory->align,
      memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);
  part->storage = ((GstClMemory *) memory)->storage;
  return &part->parent;
}

static GstMemory *
memory_copy (GstMemory *memory, gssize offset, gssize size)
{
  GstAllocationParams params = { .align = memory->align };
  GstMapInfo from, to;

  if (size < 0)
    size = MAX ((gssize) memory->size - offset, 0);
  if (!gst_memory_map (memory, &from, GST_MAP_READ))
    return NULL;

  /* Decoders do not survive a failed copy. The error is already posted. */
  GstMemory *copy = gst_allocator_alloc (memory->allocator, size, &params);
  if (!gst_memory_map (copy, &to, GST_MAP_WRITE)) {
    gst_memory_unref (copy);
    copy = gst_allocator_alloc (NULL, size, &params);
    gst_memory_map (copy, &to, GST_MAP_WRITE);
  }

  memcpy (to.data, from.data + offset, size);
  gst_memory_unmap (copy, &to);
  gst_memory_unmap (memory, &from);
  return copy;
}

static gint
compare_size (gconstpointer storage, gconstpointer size)
{
  return _gst_cl_storage_get_size ((GstClStorage *) storage) !=
      *(const gsize *) size;
}

static GstClStorage *
take_storage (GstClAllocator *self, gsize size)
{
  GST_OBJECT_LOCK (self);
  GList *link = g_queue_find_custom (&self->spare, &size, compare_size);
  GstClStorage *storage = link ? link->data : g_queue_pop_tail (&self->spare);
  if (link)
    g_queue_delete_link (&self->spare, link);
  GST_OBJECT_UNLOCK (self);

  if (link) {
    gst_cl_storage_discard (storage);
    return storage;
  }

  /* Each miss retires one block, so sizes that are no longer used drain. */
  g_clear_pointer (&storage, _gst_cl_storage_free);
  return _gst_cl_storage_new (self->context, size);
}

static GstMemory *
gst_cl_allocator_alloc (
    GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  gsize maxsize = params->prefix + size + params->padding;
  GstMapInfo map;

  if (params->align >= GST_CL_STORAGE_ALIGNMENT || maxsize == 0)
    return gst_allocator_alloc (NULL, size, params);

  GstClMemory *memory = g_new (GstClMemory, 1);
  gst_memory_init (&memory->parent, params->flags, allocator, NULL, maxsize,
      params->align, params->prefix, size);
  memory->storage = take_storage (GST_CL_ALLOCATOR (allocator), maxsize);

  if ((params->flags &
          (GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED)) &&
      maxsize > size && gst_memory_map (&memory->parent, &map, GST_MAP_WRITE)) {
    memset (map.data - params->prefix, 0, params->prefix);
    memset (map.data + size, 0, params->padding);
    gst_memory_unmap (&memory->parent, &map);
  }
  return &memory->parent;
}

static void
gst_cl_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  GstClAllocator *self = GST_CL_ALLOCATOR (allocator);
  GstClStorage *storage =
      memory->parent ? NULL : ((GstClMemory *) memory)->storage;

  if (storage && !g_atomic_int_get (&self->failed)) {
    GST_OBJECT_LOCK (self);
    g_queue_push_head (&self->spare, storage);
    storage = self->spare.length > MOST_SPARE ?
        g_queue_pop_tail (&self->spare) :
        NULL;
    GST_OBJECT_UNLOCK (self);
  }

  g_clear_pointer (&storage, _gst_cl_storage_free);
  g_free (memory);
}

static void
gst_cl_allocator_finalize (GObject *object)
{
  GstClAllocator *self = GST_CL_ALLOCATOR (object);

  g_queue_clear_full (&self->spare, (GDestroyNotify) _gst_cl_storage_free);
  g_weak_ref_clear (&self->owner);
  gst_clear_object (&self->context);

  G_OBJECT_CLASS (gst_cl_allocator_parent_class)->finalize (object);
}

static void
gst_cl_allocator_class_init (GstClAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_cl_allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = gst_cl_allocator_free;
}

static void
gst_cl_allocator_init (GstClAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "ClMemory";
  allocator->mem_map = memory_map;
  allocator->mem_unmap = memory_unmap;
  allocator->mem_share = memory_share;
  allocator->mem_copy = memory_copy;
}

/**
 * gst_cl_allocator_new:
 * @context: a #GstClContext
 * @owner: (nullable): an element, weakly held, that posts the error when a map
 *     fails
 *
 * Makes an allocator whose memory the elements read without a copy on the host.
 * Requests aligned to more than 128 bytes get system memory.
 *
 * Returns: (transfer full): the allocator
 */
GstAllocator *
gst_cl_allocator_new (GstClContext *context, GstElement *owner)
{
  g_return_val_if_fail (GST_IS_CL_CONTEXT (context), NULL);

  GstClAllocator *self = g_object_new (GST_TYPE_CL_ALLOCATOR, NULL);
  self->context = gst_object_ref (context);
  g_weak_ref_init (&self->owner, owner);
  return gst_object_ref_sink (self);
}
