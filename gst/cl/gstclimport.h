/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclfence.h"

/* Brings foreign memory, which is any but the context's own, to one job's
 * kernels. It is done with that memory when the frame is submitted, so that a
 * camera's small pool does not starve. */
typedef struct _GstClImporter GstClImporter;

/* @context must outlive it. */
GstClImporter *gst_cl_importer_new (GstClContext *context);
void gst_cl_importer_free (GstClImporter *importer);

/* Offers @size bytes, from @skip into @count memories of @buffer at @index.
 * They start at the first byte of the result. */
cl_mem gst_cl_importer_add (GstClImporter *importer, GstBuffer *buffer,
    guint index, guint count, gsize skip, gsize size, GError **error);

/* Adds what the frame's kernels must wait for. */
void gst_cl_importer_add_fences (GstClImporter *importer, GPtrArray *fences);

/* Ends the frame, whose kernels end with @fence unless that is NULL. Blocks
 * until the foreign memory has been read. */
gboolean gst_cl_importer_end (
    GstClImporter *importer, GstClFence *fence, GError **error);
