/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclimport.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"

/* Three planes for each frame in flight. */
#define MOST_SPARE 9

typedef struct {
  cl_mem mem;
  gsize size;
  /* The kernels that last read it. */
  GstClFence *reader;
} Block;

typedef struct {
  GstBuffer *buffer;
  GstMapInfo map;
  /* Unified: wraps the mapping. Discrete: takes the upload. */
  Block *block;
  GstClFence *upload;
} Import;

struct _GstClImporter {
  GstClContext *context;
  GArray *imports;
  /* Discrete: the blocks of earlier frames, oldest first. */
  GQueue spare;
};

static void
block_free (Block *block)
{
  g_clear_pointer (&block->reader, gst_cl_fence_unref);
  GST_CL_RELEASE (clReleaseMemObject, &block->mem);
  g_free (block);
}

static Block *
block_new (GstClContext *context, gpointer host, gsize size, GError **error)
{
  Block block = { .size = size };
  cl_int status;

  if (!gst_cl_device_check_fit (context->device, "A frame", size, size, error))
    return NULL;

  block.mem = clCreateBuffer (context->handle,
      CL_MEM_READ_ONLY | (host ? CL_MEM_USE_HOST_PTR : 0), size, host, &status);
  return gst_cl_check (status, "clCreateBuffer", error) ?
      g_memdup2 (&block, sizeof block) :
      NULL;
}

GstClImporter *
gst_cl_importer_new (GstClContext *context)
{
  GstClImporter *self = g_new0 (GstClImporter, 1);

  self->context = context;
  self->imports = g_array_new (FALSE, FALSE, sizeof (Import));
  return self;
}

void
gst_cl_importer_free (GstClImporter *self)
{
  g_queue_clear_full (&self->spare, (GDestroyNotify) block_free);
  g_array_unref (self->imports);
  g_free (self);
}

/* An idle block, so that this upload overlaps the last frame's kernels. The
 * job's limit on frames in flight bounds their number. */
static Block *
take_block (GstClImporter *self, gsize size, GError **error)
{
  GList *unsuited = NULL;

  for (GList *link = self->spare.head; link; link = link->next) {
    Block *block = link->data;

    if (!gst_cl_fence_is_done (block->reader))
      break;
    if (block->size == size) {
      g_queue_delete_link (&self->spare, link);
      return block;
    }
    unsuited = unsuited ? unsuited : link;
  }

  /* Planes differ in size, so only a long list holds sizes no longer used. */
  if (unsuited && self->spare.length > MOST_SPARE) {
    block_free (unsuited->data);
    g_queue_delete_link (&self->spare, unsuited);
  }
  return block_new (self->context, NULL, size, error);
}

cl_mem
gst_cl_importer_add (GstClImporter *self, GstBuffer *buffer, guint index,
    guint count, gsize skip, gsize size, GError **error)
{
  GstClContext *context = self->context;
  Import import = { buffer };
  cl_event event = NULL;

  /* With a second reference, mapping cannot merge the buffer's own memories
   * under the planes that are already bound. */
  if (!gst_buffer_map_range (
          gst_buffer_ref (buffer), index, count, &import.map, GST_MAP_READ)) {
    gst_buffer_unref (buffer);
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "The input buffer cannot be mapped for reading");
    return NULL;
  }

  guint8 *data = import.map.data + skip;
  import.block = context->unified ? block_new (context, data, size, error) :
                                    take_block (self, size, error);
  if (import.block && !context->unified) {
    cl_int status = clEnqueueWriteBuffer (context->upload, import.block->mem,
        CL_FALSE, 0, size, data, 0, NULL, &event);

    import.upload = gst_cl_fence_new (
        context, context->upload, "clEnqueueWriteBuffer", status, event, error);
  }

  g_array_append_val (self->imports, import);
  return import.block ? import.block->mem : NULL;
}

void
gst_cl_importer_add_fences (GstClImporter *self, GPtrArray *fences)
{
  for (guint i = 0; i < self->imports->len; i++)
    gst_cl_fences_add (fences, g_array_index (self->imports, Import, i).upload);
}

gboolean
gst_cl_importer_end (GstClImporter *self, GstClFence *fence, GError **error)
{
  gboolean ok = TRUE;

  for (guint i = 0; i < self->imports->len; i++) {
    Import *import = &g_array_index (self->imports, Import, i);
    GstClFence *reader = self->context->unified ? fence : import->upload;

    if (reader)
      ok &= gst_cl_fence_wait (reader, ok ? error : NULL);

    if (fence && import->upload) {
      g_clear_pointer (&import->block->reader, gst_cl_fence_unref);
      import->block->reader = gst_cl_fence_ref (fence);
      g_queue_push_tail (&self->spare, g_steal_pointer (&import->block));
    }
    g_clear_pointer (&import->block, block_free);
    g_clear_pointer (&import->upload, gst_cl_fence_unref);
    gst_buffer_unmap (import->buffer, &import->map);
    gst_buffer_unref (import->buffer);
  }

  g_array_set_size (self->imports, 0);
  return ok;
}
