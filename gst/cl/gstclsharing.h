/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"

/* Finds @element's context as GStreamer's GL and CUDA elements do: the one set
 * on it, its neighbours', the application's, and only then a new one. With a
 * @device, it takes only one on that device and announces none. */
GstClContext *gst_cl_sharing_obtain (
    GstElement *element, const gchar *device, GError **error);

/* Answers @query with @context, if that is what it asks for. */
gboolean gst_cl_sharing_answer (GstQuery *query, GstClContext *context);
