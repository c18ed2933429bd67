/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclstorage.h"

/* Brings foreign memory, which is any but the context's own, to one job's
 * kernels. It is done with that memory when the frame is submitted, so that a
 * camera's small pool does not starve. */
typedef struct _GstClImporter GstClImporter;

/* @context must outlive it. */
GstClImporter *gst_cl_importer_new (GstClContext *context);
void gst_cl_importer_free (GstClImporter *importer);

/* Offers @size bytes, from @skip into @count memories of @buffer at @index.
 * They start at the first byte of what it sets: either @in_place, or @copy, to
 * be bound for reading. Both last for the frame. */
void gst_cl_importer_add (GstClImporter *importer, GstBuffer *buffer,
    guint index, guint count, gsize skip, gsize size, cl_mem *in_place,
    GstClStorage **copy, GError **error);

/* Ends the frame, whose kernels end with @fence unless that is NULL. Blocks
 * until the foreign memory has been read. */
gboolean gst_cl_importer_end (
    GstClImporter *importer, GstClFence *fence, GError **error);
