/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstclregions.h"

/* Outlines an array of GstClRegion on the writable frame @buffer. It draws on
 * the host, where the frame came from and is going: a kernel would cost a
 * download of every pixel. */
gboolean gst_cl_boxes_draw (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *regions, GError **error);
