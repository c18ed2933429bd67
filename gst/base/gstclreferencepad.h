/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcltransform.h"

/* A second sink pad on a transform, whose frames are paired with the main
 * input's by running time. It holds the frame in use and at most one more. */
G_DECLARE_FINAL_TYPE (
    GstClReferencePad, gst_cl_reference_pad, GST, CL_REFERENCE_PAD, GstPad)

typedef struct {
  /* In the transform's own memory. NULL if there is no frame. */
  GstBuffer *buffer;
  GstVideoInfo info;
  /* The running time, or GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff time;
  /* Another for each frame. */
  guint32 serial;
} GstClReference;

GstPad *gst_cl_reference_pad_new (GstPadTemplate *template);

/* Waits for the frame that goes with @input, and gives a reference to it. There
 * is none if the pad is unlinked, or a live wait ran out before the first.
 * GST_FLOW_EOS if the pad has ended without one. */
GstFlowReturn gst_cl_reference_pad_pair (GstClReferencePad *pad,
    GstClTransform *trans, GstBuffer *input, GstClReference *frame);

/* Shows the pad an event on the main input, before it goes downstream. */
void gst_cl_reference_pad_observe (GstClReferencePad *pad, GstEvent *event);

/* Takes a seek, and sends it up the main input and then up the pad. */
gboolean gst_cl_reference_pad_seek (
    GstClReferencePad *pad, GstClTransform *trans, GstEvent *seek);

/* Adds the longest live wait to the main input's answer to a latency query. */
void gst_cl_reference_pad_add_latency (
    GstClReferencePad *pad, GstClTransform *trans, GstQuery *query);
