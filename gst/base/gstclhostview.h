/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

/* Takes a @frame in a GPU's memory, and gives it as plain video with the
 * default strides of @info, and with its times and metas. It is downloaded only
 * if someone maps it. */
GstBuffer *gst_cl_host_view_new (GstBuffer *frame, const GstVideoInfo *info);
