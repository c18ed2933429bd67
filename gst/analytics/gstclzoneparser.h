/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstclzones.h"

/* Reads clmotion's `ignore` into an array of GstClCorner. @text may be NULL. */
GArray *gst_cl_zones_parse (const gchar *text, GError **error);
