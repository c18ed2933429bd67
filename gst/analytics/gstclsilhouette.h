/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a region's shape says: where it really is within its box, and whether it
 * may be a person. */

#pragma once

#include "gstclrect.h"

/* Whether @rect has the proportions of someone standing or striding, and
 * whether it is also too narrow for two. */
gboolean gst_cl_rect_is_person (const GstClRect *rect);
gboolean gst_cl_rect_is_one_person (const GstClRect *rect);

/* Whether any of @region lies within @reach of @rect. */
gboolean gst_cl_silhouette_is_near (
    const GstClDetection *region, const GstClRect *rect, gdouble reach);
