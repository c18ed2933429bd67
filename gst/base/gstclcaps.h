/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/cl/gstclcaps.h"

#define GST_CL_PICTURE_FORMATS \
  "NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, GRAY8, RGB, BGR, RGBx, " \
  "BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR"
#define GST_CL_VIDEO_CAPS(formats) \
  "video/x-raw, format = (string) { " formats \
  " }, width = (int) [ 1, 16384 ], " \
  "height = (int) [ 1, 16384 ], framerate = (fraction) [ 0, max ]"
