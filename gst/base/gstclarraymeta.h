/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A meta of our own that holds an array for one frame. Unlike the parameters of
 * a region of interest, it passes through videoconvert and videoscale. */

#pragma once

#include <gst/video/video.h>

typedef enum {
  /* Of GstClObject, and of GstClRejection. They do not change once attached. */
  GST_CL_ARRAY_OBJECTS,
  GST_CL_ARRAY_REJECTIONS,
  /* Of gint, likewise: the ids of objects that are followed, but have no box.
   */
  GST_CL_ARRAY_HIDDEN,
  /* Of GstClBox: where labels have been drawn. */
  GST_CL_ARRAY_PLATES,
} GstClArrayKind;

typedef struct {
  GstMeta parent;

  GstClArrayKind kind;
  GArray *array;
  /* The size of the frame that it was attached to, and its `elapsed` there. */
  gint width, height;
  GstClockTime elapsed;
} GstClArrayMeta;

/* Takes a reference to @array. */
GstClArrayMeta *gst_cl_array_meta_add (GstBuffer *buffer, GstClArrayKind kind,
    GArray *array, const GstVideoInfo *info);

/* The next of @kind, oldest first. @state starts as NULL. */
GstClArrayMeta *gst_cl_array_meta_next (
    GstBuffer *buffer, GstClArrayKind kind, gpointer *state);

gboolean gst_cl_meta_is_array (const GstMeta *meta);
