/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells people apart who are in one region, by its shape. */

#pragma once

#include "gstcltrack.h"

/* One person is narrower than this share of their height, and two are wider. */
#define GST_CL_WIDEST_PERSON 0.55

/* Whether @rect has the proportions of someone standing. */
gboolean gst_cl_rect_is_upright (const GstClRect *rect);

/* If @whole is two upright figures that barely touch, sets the @parts. */
gboolean gst_cl_silhouette_split (
    const GstClSighting *whole, GstClSighting parts[2]);
