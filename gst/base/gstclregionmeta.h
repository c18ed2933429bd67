/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstclregions.h"

/* Attaches an array of GstClRegion to the writable frame @buffer. */
void gst_cl_regions_attach (
    GstBuffer *buffer, const GstVideoInfo *info, const GArray *regions);
