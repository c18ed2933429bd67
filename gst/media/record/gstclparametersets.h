/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Whether H.264 or H.265 with the caps @a and @b has different parameter sets.
 */
gboolean gst_cl_parameter_sets_differ (const GstCaps *a, const GstCaps *b);

/* Puts the parameter sets from @caps in front of @packet, which is writable. */
void gst_cl_parameter_sets_insert (GstBuffer *packet, const GstCaps *caps);
