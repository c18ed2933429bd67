/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/cl/gstclfilter-private.h"
#include "gst/ops/gstclimage.h"
#include "gstclcaps.h"
#include "gstclsettings.h"
#include "gstclsidepad.h"

#define GST_TYPE_CL_TRANSFORM (gst_cl_transform_get_type ())
#define GST_CL_TRANSFORM(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_TRANSFORM, GstClTransform)
#define GST_CL_TRANSFORM_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_TRANSFORM, GstClTransformClass)
#define GST_CL_TRANSFORM_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_TRANSFORM, GstClTransformClass)

/* One frame, as record() sees it. It is valid until record() returns. */
typedef struct {
  /* With their metas. In place, they are one buffer. */
  GstBuffer *input, *output;
  /* The buffers, bound to the job. One that is not video is NULL here, for the
   * element to bind. So is @in if prepare() passed it over, @out in place, and
   * @side with no side pad. */
  const GstClImage *in, *out, *side;
} GstClFrame;

/* The base of every element of ours that uses a device. To GstClFilter it adds
 * ops, work in place, extra pads and settings. */
typedef struct {
  GstClFilter parent;

  /* GstClFilter's, from READY on. Set under the object lock, which only
   * streaming threads can do without. */
  GstClContext *context;
  GstAllocator *allocator;

  /* The streaming thread's. The job and the first two are GstClFilter's. */
  GstClJob *job;
  GstClFormat input, output, side;
  /* Frames come in CUDA memory and work in place, but leave as plain video. */
  gboolean gives_host_views;
  /* The side pad's buffer, for the length of one frame. */
  GstBuffer *side_buffer;
  /* The last frame went to the side pad alone. */
  gboolean dropped;
} GstClTransform;

typedef struct {
  GstClFilterClass parent_class;

  /* How the input is bound. */
  GstClImageUse input_use;

  /* Optional: the output formats that the settings allow, best first, as a caps
   * value such as "{ RGBA, BGRA }". The default is the pad template's. Called
   * with the object lock held. */
  const gchar *(*get_formats) (GstClTransform *self);

  /* Set by gst_cl_transform_class_add_side_pad(). */
  const gchar *side_pad_name;

  /* Optional. */
  GstClResizeFunc size_side;

  /* Optional: starts on the frame @input, and returns FALSE if its pixels are
   * not needed. It may fail @job. */
  gboolean (*prepare) (GstClTransform *self, GstClJob *job, GstBuffer *input);

  /* Records one frame's ops in @job, or fails it. */
  void (*record) (GstClTransform *self, GstClJob *job, const GstClFrame *frame);

  /* Optional: finishes the output @buffer after the submit. Sets @error to have
   * it posted. */
  GstFlowReturn (*complete) (
      GstClTransform *self, GstBuffer *buffer, GError **error);
} GstClTransformClass;

GType gst_cl_transform_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTransform, gst_object_unref)

/* Adds the pad templates. The sink's video is taken in CUDA memory too. Without
 * @src_caps the element works in place: the input goes out, writable, with its
 * memory untouched. */
void gst_cl_transform_class_add_pads (
    gpointer klass, const gchar *sink_caps, const gchar *src_caps);

/* Adds a request pad with the static @name, for a second output in GRAY8. */
void gst_cl_transform_class_add_side_pad (gpointer klass, const gchar *name);

/* For request_new_pad(): adds the floating @pad, or drops it and returns NULL
 * if there is one of its name already. The base class releases it. */
GstPad *gst_cl_transform_add_request_pad (GstClTransform *self, GstPad *pad);

/* Answers an allocation @query on a sink pad. FALSE in the NULL state, in which
 * upstream may still be streaming after an error. */
gboolean gst_cl_transform_propose_pool (GstClTransform *self, GstQuery *query);
