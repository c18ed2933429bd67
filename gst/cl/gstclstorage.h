/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclfence.h"

/* A block of bytes with a host side and a device side. Each side is made on
 * first use, and data moves only when the other side asks. Any thread may use
 * it, under GstMemory's rule: a writer is alone. */
typedef struct _GstClStorage GstClStorage;

/* Every host pointer is aligned to this, as OpenCL's long16 is. */
#define GST_CL_STORAGE_ALIGNMENT 128

GST_CL_PRIVATE_API
GstClStorage *_gst_cl_storage_new (GstClContext *context, gsize size);

/* Waits for the commands that use it. */
GST_CL_PRIVATE_API
void _gst_cl_storage_free (GstClStorage *storage);

GST_CL_PRIVATE_API
gsize _gst_cl_storage_get_size (GstClStorage *storage);

/* Forgets the contents, so that a new owner pays for no transfer. */
void gst_cl_storage_discard (GstClStorage *storage);

/* Host access. Reading waits for the last writer, and writing for all. */
GST_CL_PRIVATE_API
gpointer _gst_cl_storage_map (
    GstClStorage *storage, GstMapFlags flags, GError **error);
GST_CL_PRIVATE_API
gboolean _gst_cl_storage_unmap (GstClStorage *storage, GError **error);

/* Whether the host's mappings leave the device free for @flags. */
gboolean gst_cl_storage_is_available (GstClStorage *storage, GstMapFlags flags);

/* The device side, which the storage owns. */
cl_mem gst_cl_storage_get_device_side (GstClStorage *storage, GError **error);

/* Device access, after gst_cl_storage_get_device_side(). Beginning adds to
 * @fences what the work must wait for, and does not block. Ending records the
 * work's own @fence and may start a download, which an integrated GPU's driver
 * can block on. */
gboolean gst_cl_storage_begin (GstClStorage *storage, GstMapFlags flags,
    GPtrArray *fences, GError **error);
gboolean gst_cl_storage_end (GstClStorage *storage, GstMapFlags flags,
    GstClFence *fence, GError **error);
