/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Sorts files into recordings. Returns a GPtrArray with a GArray for each
 * camera, which has the guint indices into @paths in the order of playing. */
GPtrArray *gst_cl_join_sort (const gchar *const *paths);
