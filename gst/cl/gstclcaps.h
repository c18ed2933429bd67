/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"

/* Whether the first structure is raw video, and not a tensor. */
GST_CL_PRIVATE_API
gboolean _gst_cl_caps_are_video (const GstCaps *caps);

/* @caps with another @format, such as "GRAY8" or "{ RGBA, BGRA }". NULL is any.
 */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_caps_with_format (GstCaps *caps, const gchar *format);

/* Fixed caps from the first choice in @ours that is @accepted, whatever order
 * that has. Empty if there is none. */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_caps_choose (GstCaps *ours, GstCaps *accepted);
