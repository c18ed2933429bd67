/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

#include "gst/cl/gstcljob.h"
#include "kernels/picture-shared.h"

/* A frame as one job's kernels see it. It owns nothing, and is valid until the
 * job is submitted. */
typedef struct {
  GstClLayout layout;
  cl_mem planes[3];
  GstClGeometry geometry;
} GstClImage;

typedef enum {
  GST_CL_IMAGE_READ_COLOUR,
  /* Leaves separate chroma planes unbound, and so makes those formats GRAY8. */
  GST_CL_IMAGE_READ_LUMA,
  GST_CL_IMAGE_WRITE,
} GstClImageUse;

/* Binds a frame, by its GstVideoMeta if it has one. Fails the job if @buffer
 * does not hold all of it. */
GstClImage gst_cl_image_bind (GstClJob *job, GstBuffer *buffer,
    const GstVideoInfo *info, GstClImageUse use);

/* A grey or PLANAR image in @scratch. PLANAR has an identity matrix. */
GstClImage gst_cl_image_reserve (GstClJob *job, GstClScratch *scratch,
    GstClLayout layout, gint width, gint height);

/* How R'G'B' from 0 to 255 is stored as YUV: Y = y_offset + y_scale (kr R + kg
 * G + kb B), and chroma spans 255 c_scale. */
typedef struct {
  gdouble kr, kg, kb;
  gdouble y_offset, y_scale, c_scale;
} GstClYuvCoding;

GstClYuvCoding gst_cl_yuv_coding (const GstVideoColorimetry *colorimetry);
