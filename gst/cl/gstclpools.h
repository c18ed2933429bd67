/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"

/* Allocation queries, answered with memory from a GstClAllocator. */

/* An inactive pool with no maximum, for video or for other buffers of @size. */
GST_CL_PRIVATE_API
GstBufferPool *_gst_cl_pool_new (
    GstAllocator *allocator, GstCaps *caps, guint size, gboolean video_meta);

/* Offers upstream a pool of buffers of @size, and @allocator, unless @query
 * already has a pool or an allocator of its own kind of memory. */
void gst_cl_pool_propose (GstAllocator *allocator, GstQuery *query, guint size);

/* Makes the first pool in @query one that kernels can write to. */
void gst_cl_pool_decide (GstAllocator *allocator, GstQuery *query, guint size);
