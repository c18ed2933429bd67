/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copyright (C) 2026 The gst-clvision contributors */

#pragma once

#include <gst/cl/gstclcontext.h>

G_BEGIN_DECLS

/**
 * GstClAllocator:
 *
 * Allocates memory with a host side and a device side. It maps like any other
 * #GstMemory, and data moves only when the other side asks for it.
 */
#define GST_TYPE_CL_ALLOCATOR (gst_cl_allocator_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (
    GstClAllocator, gst_cl_allocator, GST, CL_ALLOCATOR, GstAllocator)

GST_CL_API
GstAllocator *gst_cl_allocator_new (GstClContext *context, GstElement *owner);

GST_CL_API
GstClContext *gst_cl_memory_get_context (GstMemory *memory);

GST_CL_API
cl_mem gst_cl_memory_begin_access (GstMemory *memory, cl_command_queue queue,
    GstMapFlags flags, gsize *offset, GError **error);

GST_CL_API
gboolean gst_cl_memory_end_access (GstMemory *memory, cl_command_queue queue,
    GstMapFlags flags, GError **error);

G_END_DECLS
