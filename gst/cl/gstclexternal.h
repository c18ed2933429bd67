/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"
#include "gstcldevice.h"

/* Frames that another API holds on the same GPU. Each is copied, on the GPU,
 * into a block of memory that both APIs see. Any thread may call these. */

typedef struct {
  /* At least what was asked for. */
  gsize size;
  /* OpenCL's view of it. */
  cl_mem mem;
} GstClExternalBlock;

/* The vendor's part. */
typedef struct {
  /* Of the GstMemory that it reads. */
  const gchar *memory_type;

  /* The API's number for the device with this @uuid, or -1. */
  gint (*find_device) (const guint8 uuid[GST_CL_UUID_SIZE], GError **error);

  /* Also gives a file @descriptor for the block, which the caller owns. */
  GstClExternalBlock *(*new_block) (
      gint device, gsize size, gint *descriptor, GError **error);

  /* Blocks until @size bytes from @offset in @memory are at @block's start.
   * Unless @instead is NULL, the bytes come from there, by the same way. */
  gboolean (*fill_block) (gint device, GstClExternalBlock *block,
      GstMemory *memory, gsize offset, gconstpointer instead, gsize size,
      GError **error);

  void (*free_block) (GstClExternalBlock *block);
} GstClExternalApi;

/* CUDA's number for @context's device, or -1 if the two cannot share memory.
 * The first call tries it, and the log says why not. */
GST_CL_PRIVATE_API
gint _gst_cl_external_get_device (GstClContext *context);

/* Whether @memory is of the kind that these functions read. */
gboolean gst_cl_external_can_read (GstClContext *context, GstMemory *memory);

GstClExternalBlock *gst_cl_external_block_new (
    GstClContext *context, gsize size, GError **error);
gboolean gst_cl_external_block_fill (GstClContext *context,
    GstClExternalBlock *block, GstMemory *memory, gsize offset, gsize size,
    GError **error);

/* No kernel may still be reading it. */
void gst_cl_external_block_free (GstClExternalBlock *block);
