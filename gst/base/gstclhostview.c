/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclhostview.h"

typedef struct {
  GstMemory parent;

  /* The rest is used only in the root of a family of shared memories. */
  GstVideoInfo info;
  GMutex lock;
  /* The first map turns @frame into @pixels. */
  GstBuffer *frame;
  guint8 *pixels;
} View;

G_DECLARE_FINAL_TYPE (GstClViewAllocator, gst_cl_view_allocator, GST,
    CL_VIEW_ALLOCATOR, GstAllocator)

struct _GstClViewAllocator {
  GstAllocator parent;
};

G_DEFINE_TYPE (GstClViewAllocator, gst_cl_view_allocator, GST_TYPE_ALLOCATOR);

static void
download (View *view)
{
  GstVideoFrame from, to;

  if (!gst_video_frame_map (&from, &view->info, view->frame, GST_MAP_READ))
    return;

  view->pixels = g_malloc0 (view->info.size);
  g_autoptr (GstBuffer) plain = gst_buffer_new_wrapped_full (
      0, view->pixels, view->info.size, 0, view->info.size, NULL, NULL);
  gst_video_frame_map (&to, &view->info, plain, GST_MAP_WRITE);
  gst_video_frame_copy (&to, &from);
  gst_video_frame_unmap (&to);
  gst_video_frame_unmap (&from);
  gst_clear_buffer (&view->frame);
}

static gpointer
view_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  View *root = (View *) (memory->parent ? memory->parent : memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&root->lock);

  if (!root->pixels)
    download (root);
  return root->pixels;
}

static void
view_unmap (GstMemory *memory)
{
}

static GstMemory *
view_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *root = memory->parent ? memory->parent : memory;
  View *part = g_new0 (View, 1);

  gst_memory_init (&part->parent,
      GST_MINI_OBJECT_FLAGS (root) | GST_MINI_OBJECT_FLAG_LOCK_READONLY,
      memory->allocator, root, memory->maxsize, memory->align,
      memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);
  g_mutex_init (&part->lock);
  return &part->parent;
}

static void
gst_cl_view_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  View *view = (View *) memory;

  gst_clear_buffer (&view->frame);
  g_free (view->pixels);
  g_mutex_clear (&view->lock);
  g_free (view);
}

static void
gst_cl_view_allocator_class_init (GstClViewAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = gst_cl_view_allocator_free;
}

static void
gst_cl_view_allocator_init (GstClViewAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "ClHostView";
  allocator->mem_map = view_map;
  allocator->mem_unmap = view_unmap;
  allocator->mem_share = view_share;
  GST_OBJECT_FLAG_SET (
      self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

static gpointer
make_allocator (gpointer unused)
{
  return gst_object_ref_sink (
      g_object_new (gst_cl_view_allocator_get_type (), NULL));
}

GstBuffer *
gst_cl_host_view_new (GstBuffer *frame, const GstVideoInfo *info)
{
  static GOnce once = G_ONCE_INIT;
  GstBuffer *buffer = gst_buffer_new ();
  View *view = g_new0 (View, 1);

  /* Without the memory, the metas that describe it are left behind. */
  gst_buffer_copy_into (buffer, frame, GST_BUFFER_COPY_METADATA, 0, -1);
  gst_memory_init (&view->parent, 0, g_once (&once, make_allocator, NULL), NULL,
      info->size, 0, 0, info->size);
  view->info = *info;
  g_mutex_init (&view->lock);
  view->frame = frame;
  gst_buffer_append_memory (buffer, &view->parent);
  return buffer;
}
