/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

#define GST_CL_PICTURE_FORMATS \
  "NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, GRAY8, RGB, BGR, RGBx, " \
  "BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR"
#define GST_CL_VIDEO_CAPS(formats) \
  "video/x-raw, format = (string) { " formats \
  " }, width = (int) [ 1, 16384 ], " \
  "height = (int) [ 1, 16384 ], framerate = (fraction) [ 0, max ]"

/* Whether the first structure is raw video, and not a tensor. */
gboolean gst_cl_caps_are_video (const GstCaps *caps);

/* @caps with another @format, such as "GRAY8" or "{ RGBA, BGRA }". NULL is any.
 */
GstCaps *gst_cl_caps_with_format (GstCaps *caps, const gchar *format);

/* Fixed caps from the first choice in @ours that is @accepted, whatever order
 * that has. Empty if there is none. */
GstCaps *gst_cl_caps_choose (GstCaps *ours, GstCaps *accepted);
