/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/ops/gstclimage.h"
#include "gstclcaps.h"
#include "gstclsettings.h"

#define GST_CL_AUTHOR "The gst-clvision developers"

#define GST_TYPE_CL_TRANSFORM (gst_cl_transform_get_type ())
#define GST_CL_TRANSFORM(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_TRANSFORM, GstClTransform)
#define GST_CL_TRANSFORM_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_TRANSFORM, GstClTransformClass)
#define GST_CL_TRANSFORM_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_TRANSFORM, GstClTransformClass)

/* The base of every element. It owns the context, allocation, access to the
 * buffers, errors and controlled properties. */
typedef struct {
  GstBaseTransform parent;

  /* Under the object lock. The name is the context's. */
  gchar *device, *device_name;

  /* From READY on. Set under the object lock, which only streaming threads can
   * do without. */
  GstClContext *context;
  GstAllocator *allocator;

  /* The streaming thread's. */
  GstClJob *job;
  GstVideoInfo in_info, out_info;
} GstClTransform;

typedef struct {
  GstBaseTransformClass parent_class;

  /* How the input is bound. */
  GstClImageUse input_use;

  /* Optional: the output formats that the settings allow, best first, as a caps
   * value such as "{ RGBA, BGRA }". The default is the pad template's. Called
   * with the object lock held. */
  const gchar *(*get_formats) (GstClTransform *self);

  /* Records one frame's ops in @job, or fails it. @out is NULL in place, and
   * just a plane of bytes if the output is not video. */
  void (*record) (GstClTransform *self, GstClJob *job, const GstClImage *in,
      const GstClImage *out);

  /* Optional: finishes the output @buffer after the submit. Sets @error to have
   * it posted. */
  GstFlowReturn (*complete) (
      GstClTransform *self, GstBuffer *buffer, GError **error);
} GstClTransformClass;

GType gst_cl_transform_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTransform, gst_object_unref)

/* Adds the pad templates. Without @src_caps the element works in place: the
 * input goes out, writable, with its memory untouched. */
void gst_cl_transform_class_add_pads (
    gpointer klass, const gchar *sink_caps, const gchar *src_caps);

/* For request_new_pad(): adds the floating @pad, or drops it and returns NULL
 * if there is one of its name already. The base class releases it. */
GstPad *gst_cl_transform_add_request_pad (GstClTransform *self, GstPad *pad);

/* Answers an allocation @query on a sink pad. FALSE in the NULL state, in which
 * upstream may still be streaming after an error. */
gboolean gst_cl_transform_propose_pool (GstClTransform *self, GstQuery *query);

/* Copies timestamps, flags and the metas that still hold from @from to @to. */
void gst_cl_transform_copy_metadata (
    GstClTransform *self, GstBuffer *from, GstBuffer *to);

/* Copies the struct @field of @element under its object lock. */
#define GST_CL_SNAPSHOT(element, field, copy) \
  G_STMT_START \
  { \
    GST_OBJECT_LOCK (element); \
    (copy) = (element)->field; \
    GST_OBJECT_UNLOCK (element); \
  } \
  G_STMT_END
