/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcltransform.h"

/* A second source pad on a transform, with a GRAY8 frame for each input. It can
 * join in mid-stream. */
GstPad *gst_cl_side_pad_new (GstPadTemplate *template);

/* Pushes an @event that came in on the transform's sink pad. */
gboolean gst_cl_side_pad_forward (
    GstPad *pad, GstClTransform *trans, GstEvent *event);

/* Negotiates if need be, and gives a @buffer on the device, in @format, with
 * the timestamps of @input. Call it from the streaming thread. */
GstFlowReturn gst_cl_side_pad_acquire (GstPad *pad, GstClTransform *trans,
    GstBuffer *input, GstBuffer **buffer, GstClFormat *format);

/* What upstream is told: the stream goes on while either branch wants it. */
GstFlowReturn gst_cl_side_pad_combine (GstFlowReturn src, GstFlowReturn side);
