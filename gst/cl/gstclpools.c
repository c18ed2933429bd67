/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclpools.h"

#include <gst/video/video.h>

#include "gstclcontext-private.h"
#include "gstclmemory-private.h"
#include "gstclcaps.h"

/* One being filled and three in flight. With fewer, a pool hands out the buffer
 * it just got back, and its next user waits for the device. */
#define MIN_BUFFERS 4
/* In bytes. Larger buffers are made only as they are needed. */
#define LARGEST_SPARE (256 << 20)

static guint
get_min_buffers (guint size)
{
  return size > LARGEST_SPARE ? 1 : MIN_BUFFERS;
}

GstBufferPool *
_gst_cl_pool_new (
    GstAllocator *allocator, GstCaps *caps, guint size, gboolean video_meta)
{
  GstBufferPool *pool = _gst_cl_caps_are_video (caps) ?
      gst_video_buffer_pool_new () :
      gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (
      config, caps, size, get_min_buffers (size), 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  if (video_meta && _gst_cl_caps_are_video (caps))
    gst_buffer_pool_config_add_option (
        config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_set_config (pool, config);
  return pool;
}

static GstBufferPool *
get_first_pool (GstQuery *query, guint *min_buffers)
{
  GstBufferPool *pool = NULL;

  *min_buffers = 0;
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (
        query, 0, &pool, NULL, min_buffers, NULL);
  return pool;
}

static void
put_first (GstQuery *query, GstAllocator *allocator, GstBufferPool *pool,
    guint size, guint min_buffers)
{
  GstAllocationParams params;

  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_set_nth_allocation_pool (
        query, 0, pool, size, MAX (min_buffers, get_min_buffers (size)), 0);
  else
    gst_query_add_allocation_pool (
        query, pool, size, get_min_buffers (size), 0);

  if (gst_query_get_n_allocation_params (query) > 0) {
    gst_query_parse_nth_allocation_param (query, 0, NULL, &params);
    gst_query_set_nth_allocation_param (query, 0, allocator, &params);
  } else {
    gst_query_add_allocation_param (query, allocator, NULL);
  }
}

/* Whether @pool's memory is in the same context as @allocator's. */
static gboolean
is_on_device (GstBufferPool *pool, GstAllocator *allocator)
{
  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  GstAllocator *other = NULL;

  gst_buffer_pool_config_get_allocator (config, &other, NULL);
  return _gst_cl_allocator_get_context (other) ==
      _gst_cl_allocator_get_context (allocator);
}

static gboolean
is_system_memory (GstAllocator *allocator)
{
  return !allocator || g_str_equal (allocator->mem_type, GST_ALLOCATOR_SYSMEM);
}

/* Whether any memory would serve @pool's owner as well. */
static gboolean
is_ordinary (GstBufferPool *pool)
{
  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  GstAllocator *allocator = NULL;

  gst_buffer_pool_config_get_allocator (config, &allocator, NULL);
  return G_OBJECT_TYPE (pool) == GST_TYPE_VIDEO_BUFFER_POOL &&
      !gst_buffer_pool_config_has_option (
          config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT) &&
      is_system_memory (allocator);
}

/* As shmsink and unixfdsink do, with no pool. */
static gboolean
has_special_allocator (GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = NULL;

  if (gst_query_get_n_allocation_params (query) > 0)
    gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  return !is_system_memory (allocator) &&
      !_gst_cl_allocator_get_context (allocator);
}

void
gst_cl_pool_propose (GstAllocator *allocator, GstQuery *query, guint size)
{
  GstCaps *caps;
  gboolean need_pool;
  guint min_buffers;
  g_autoptr (GstBufferPool) offered = get_first_pool (query, &min_buffers);

  if ((offered && !is_ordinary (offered)) || has_special_allocator (query))
    return;

  gst_query_parse_allocation (query, &caps, &need_pool);
  g_autoptr (GstBufferPool) pool =
      need_pool ? _gst_cl_pool_new (allocator, caps, size, FALSE) : NULL;
  put_first (query, allocator, pool, size, min_buffers);
}

/* A CPU's kernels run one after another, and gain nothing from buffers that
 * take turns. The buffer that has just come back is still in the cache. */
static void
keep_no_spares (GstBufferPool *pool)
{
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstCaps *caps;
  guint size, most;

  gst_buffer_pool_config_get_params (config, &caps, &size, NULL, &most);
  g_autoptr (GstCaps) kept = gst_caps_ref (caps);
  gst_buffer_pool_config_set_params (config, kept, size, 0, most);
  gst_buffer_pool_set_config (pool, config);
}

void
gst_cl_pool_decide (GstAllocator *allocator, GstQuery *query, guint size)
{
  GstCaps *caps;
  guint min_buffers;
  g_autoptr (GstBufferPool) offered = get_first_pool (query, &min_buffers);

  if (!offered || !is_on_device (offered, allocator)) {
    gst_query_parse_allocation (query, &caps, NULL);
    gst_clear_object (&offered);
    offered = _gst_cl_pool_new (allocator, caps, size,
        gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
    put_first (query, allocator, offered, size, min_buffers);
  }
  if (gst_cl_device_is_cpu (_gst_cl_allocator_get_context (allocator)->device))
    keep_no_spares (offered);
}
