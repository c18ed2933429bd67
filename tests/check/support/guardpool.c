/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "guardpool.h"

#include "frames.h"

struct _GuardPool {
  GstBufferPool parent;
  GstVideoInfo info;
  GstAllocator *allocator;
};

G_DEFINE_TYPE (GuardPool, guard_pool, GST_TYPE_BUFFER_POOL);

static GstFlowReturn
guard_pool_alloc_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  *buffer = frame_new (&GUARD_POOL (pool)->info, PACKING_PADDED,
      GUARD_POOL (pool)->allocator, NULL, NULL);
  return GST_FLOW_OK;
}

static void
guard_pool_class_init (GuardPoolClass *klass)
{
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = guard_pool_alloc_buffer;
}

static void
guard_pool_init (GuardPool *self)
{
}

GstBufferPool *
guard_pool_new (GstCaps *caps, GstAllocator *allocator)
{
  GuardPool *self =
      gst_object_ref_sink (g_object_new (guard_pool_get_type (), NULL));
  GstStructure *config = gst_buffer_pool_get_config (&self->parent);

  gst_video_info_from_caps (&self->info, caps);
  self->allocator = allocator;
  g_autoptr (GstBuffer) sample =
      frame_new (&self->info, PACKING_PADDED, NULL, NULL, NULL);
  gst_buffer_pool_config_set_params (
      config, caps, gst_buffer_get_size (sample), 0, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  gst_buffer_pool_set_config (&self->parent, config);
  return &self->parent;
}
