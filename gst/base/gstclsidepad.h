/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* Changes the input's size to that of the side pad's frames. */
typedef void (*GstClResizeFunc) (
    GstBaseTransform *trans, gint *width, gint *height);

/* A second source pad on a transform, with a GRAY8 frame for each input. It can
 * join in mid-stream. @resize may be NULL. */
GstPad *gst_cl_side_pad_new (GstPadTemplate *template, GstClResizeFunc resize);

/* Pushes an @event that came in on the transform's sink pad. */
gboolean gst_cl_side_pad_forward (
    GstPad *pad, GstBaseTransform *trans, GstEvent *event);

/* Negotiates if need be, and gives a @buffer from @allocator, laid out as
 * @info, with the timestamps of @input, which is laid out as @from. Call it
 * from the streaming thread. */
GstFlowReturn gst_cl_side_pad_acquire (GstPad *pad, GstBaseTransform *trans,
    GstAllocator *allocator, GstBuffer *input, const GstVideoInfo *from,
    GstBuffer **buffer, GstVideoInfo *info);

/* What upstream is told: the stream goes on while either branch wants it. */
GstFlowReturn gst_cl_side_pad_combine (GstFlowReturn src, GstFlowReturn side);
