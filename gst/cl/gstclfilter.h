/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copyright (C) 2026 The gst-clvision contributors */

#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/cl/gstclcontext.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

#define GST_TYPE_CL_FILTER (gst_cl_filter_get_type ())
#define GST_CL_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_FILTER, GstClFilter)
#define GST_CL_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_FILTER, GstClFilterClass)
#define GST_CL_FILTER_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_FILTER, GstClFilterClass)
#define GST_IS_CL_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_TYPE (object, GST_TYPE_CL_FILTER)
#define GST_IS_CL_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_TYPE (klass, GST_TYPE_CL_FILTER)

typedef struct _GstClPlane GstClPlane;
typedef struct _GstClVideoFrame GstClVideoFrame;
typedef struct _GstClFilter GstClFilter;
typedef struct _GstClFilterClass GstClFilterClass;
typedef struct _GstClFilterPrivate GstClFilterPrivate;

/**
 * GstClPlane:
 * @mem: (type gpointer): the buffer on the device, which other planes may share
 * @offset: where the top row starts in @mem, in bytes. It is a kernel's `long`.
 * @stride: the bytes from one row's start to the next one's. It is negative in
 *     a picture that is stored bottom-up.
 * @row_size: the bytes in a row, without its padding
 * @rows: the number of rows
 *
 * One plane of a frame. Neither @offset nor @stride need be aligned, and all of
 * it can change from one frame to the next.
 *
 * Since: 0.4
 */
struct _GstClPlane {
  cl_mem mem;
  gint64 offset;
  gint32 stride;
  gint32 row_size;
  gint32 rows;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

/**
 * GstClVideoFrame:
 * @buffer: the buffer, for its times and metas. Do not map it.
 * @info: its caps. The offsets and strides that hold are those in @planes.
 * @planes: as many as the format has
 *
 * A frame on the device.
 *
 * Since: 0.4
 */
struct _GstClVideoFrame {
  GstBuffer *buffer;
  const GstVideoInfo *info;
  GstClPlane planes[GST_VIDEO_MAX_PLANES];

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

/**
 * GstClFilter:
 *
 * The base class of an element that runs OpenCL kernels on video. It finds the
 * pipeline's #GstClContext, offers pools, and brings each frame to the device
 * from whatever memory it is in. A subclass calls
 * gst_cl_filter_class_add_pads(), and fills in #GstClFilterClass.enqueue.
 *
 * Since: 0.4
 */
struct _GstClFilter {
  GstBaseTransform parent;

  /*< private >*/
  GstClFilterPrivate *priv;
  gpointer _gst_reserved[GST_PADDING];
};

/**
 * GstClFilterClass:
 * @parent_class: the parent class. Chain up from `change_state`, `query`,
 *     `sink_event`, `set_caps`, `before_transform` and the allocation methods.
 * @enqueue: enqueues the work that reads `in` and writes all of `out`, and need
 *     not wait for it. The queue is in order, and other elements share it. The
 *     frames are valid only during the call. On failure it returns %FALSE and
 *     sets the error, which is posted, and no frame goes out.
 *
 * Since: 0.4
 */
struct _GstClFilterClass {
  GstBaseTransformClass parent_class;

  gboolean (*enqueue) (GstClFilter *filter, cl_command_queue queue,
      const GstClVideoFrame *in, const GstClVideoFrame *out, GError **error);

  /*< private >*/
  gboolean keeps_format;
  gpointer _gst_reserved[GST_PADDING_LARGE];
};

GST_CL_API
GType gst_cl_filter_get_type (void);

GST_CL_API
void gst_cl_filter_class_add_pads (
    GstClFilterClass *klass, const gchar *sink_caps, const gchar *src_caps);

GST_CL_API
GstClContext *gst_cl_filter_get_cl_context (GstClFilter *filter);

GST_CL_API
cl_kernel gst_cl_filter_get_kernel (GstClFilter *filter, const gchar *source,
    const gchar *name, const gchar *options, GError **error);

GST_CL_API
gboolean gst_cl_check_status (gint32 status, const gchar *call, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClFilter, gst_object_unref)

G_END_DECLS
