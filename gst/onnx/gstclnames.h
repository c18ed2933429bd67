/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names of a model's classes. */

#pragma once

#include "gst/analytics/gstcllabel.h"
#include "gstclmodel.h"

/* An array with a GstClLabel for each of the model's @classes: from the text
 * file at @path if that is not NULL, else from its metadata, else COCO's. One
 * that is never given has no name. */
GArray *gst_cl_names_read (
    const GstClModel *model, const gchar *path, gsize classes, GError **error);
