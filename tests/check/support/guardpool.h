/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* A pool of padded frames from @allocator, with GUARD around each row. */
G_DECLARE_FINAL_TYPE (GuardPool, guard_pool, GUARD, POOL, GstBufferPool)

GstBufferPool *guard_pool_new (GstCaps *caps, GstAllocator *allocator);
