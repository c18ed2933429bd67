/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclfilter.h"
#include "gstcljob.h"

/* Binds a frame's first @needed @planes, by its GstVideoMeta if it has one.
 * Fails the job if @buffer does not hold all of the frame. */
GST_CL_PRIVATE_API
void _gst_cl_planes_bind (GstClJob *job, GstBuffer *buffer,
    const GstVideoInfo *info, guint needed, GstMapFlags flags,
    GstClPlane *planes);
