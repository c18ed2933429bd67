/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"
#include "gstclcontext.h"

/* The negotiation of video/x-raw(memory:CUDAMemory). Each function that returns
 * caps returns new ones. */

/* Whether some structure names CUDA memory. Caps that allow any do not. */
GST_CL_PRIVATE_API
gboolean _gst_cl_caps_have_cuda (const GstCaps *caps);

/* @caps, and then their video again in CUDA memory. */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_caps_add_cuda (const GstCaps *caps);

/* @caps, and then their CUDA video again in plain memory. */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_caps_add_plain (const GstCaps *caps);

/* The structures that name CUDA memory, or those that do not. */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_caps_select (const GstCaps *caps, gboolean cuda);

/* Whether to offer CUDA memory to the peer of @sinkpad, which takes @ours. The
 * @context is NULL before READY. */
gboolean gst_cl_cuda_should_offer (
    GstPad *sinkpad, const GstCaps *ours, GstClContext *context);
