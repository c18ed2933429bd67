/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names of a model's classes. */

#pragma once

#include "gst/analytics/gstcllabel.h"
#include "gstclmodel.h"

/* An array with a GstClLabel for each of the model's @classes: from the text
 * file at @path if that is not NULL, else from its metadata, else COCO's. One
 * that is never given has no name. With 0 @classes, their number is not known,
 * and then @is_guess tells that COCO's were taken on trust. */
GArray *gst_cl_names_read (const GstClModel *model, const gchar *path,
    gsize classes, gboolean *is_guess, GError **error);
