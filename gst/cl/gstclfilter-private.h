/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What GstClFilter shares with the base class of the project's own elements. */

#pragma once

#include "gstclfilter.h"
#include "gstcljob.h"

/* What the buffers on one pad hold. */
typedef struct {
  /* In bytes. For other caps than video, GstBaseTransform's get_unit_size()
   * gives it. */
  gsize size;
  gboolean is_video;
  /* Only if @is_video. */
  GstVideoInfo video;
} GstClFormat;

struct _GstClFilterPrivate {
  /* Under the object lock. */
  gchar *device;

  /* From READY on. Set under the object lock, which only streaming threads can
   * do without. */
  GstClContext *context;
  GstAllocator *allocator;

  /* Atomic: a map failed here or upstream, so frames may be unfilled. */
  gint failed;

  /* The streaming thread's. */
  GstClJob *job;
  GstClFormat input, output;
};

void gst_cl_filter_class_init_negotiation (GstBaseTransformClass *klass);

/* The sink's video is taken in CUDA memory too. Without @src, the source pad
 * has all that the sink has. */
GST_CL_PRIVATE_API
void _gst_cl_filter_class_add_templates (
    gpointer klass, const gchar *sink_caps, GstCaps *src);

/* For transform_caps(): what the opposite pad's template and @filter, which may
 * be NULL, allow of @other. */
GST_CL_PRIVATE_API
GstCaps *_gst_cl_filter_narrow_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *other, GstCaps *filter);

/* For query(): whether @query is the custom one of this @name, on its way
 * downstream. */
GST_CL_PRIVATE_API
gboolean _gst_cl_filter_is_asked (
    GstPadDirection direction, GstQuery *query, const gchar *name);

/* Answers an allocation @query on a sink pad. FALSE in the NULL state. */
GST_CL_PRIVATE_API
gboolean _gst_cl_filter_propose_pool (GstClFilter *self, GstQuery *query);

/* Begins the job's next frame. FALSE if the stream has failed, with an error
 * that has been posted already. */
GST_CL_PRIVATE_API
gboolean _gst_cl_filter_begin_frame (GstClFilter *self);

/* Posts a frame's @error, and returns what upstream is told. */
GST_CL_PRIVATE_API
GstFlowReturn _gst_cl_filter_fail_frame (
    GstClFilter *self, const GError *error);
