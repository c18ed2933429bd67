/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* A pipeline that writes one file, which is hidden until it is complete. */
typedef struct _GstClWriter GstClWriter;

typedef enum {
  GST_CL_VIDEO,
  GST_CL_SOUND,
  GST_CL_MEDIA,
} GstClMedium;

/* @elements is the launch line between the video and the file, and must hold no
 * text from a user. With @sound, it has a muxer named mux. */
GstClWriter *gst_cl_writer_new (
    const gchar *path, const gchar *elements, gboolean sound, GError **error);

/* Tags the video with an image-orientation, which not every muxer keeps. */
void gst_cl_writer_orient (
    GstClWriter *self, const GstCaps *caps, const gchar *orientation);

/* Waits if the file is far behind. */
gboolean gst_cl_writer_push (
    GstClWriter *self, GstClMedium track, GstSample *sample, GError **error);

/* Nothing more comes on @track, so the other need not wait for it. */
void gst_cl_writer_end_track (GstClWriter *self, GstClMedium track);

/* Has what is written so far outlast a crash. See gst_cl_hidden_secure(). */
gboolean gst_cl_writer_secure (GstClWriter *self, GError **error);

/* Completes the file, and returns its path. If there is a file of that name
 * already, it is replaced, or else the new one gets a number. */
gchar *gst_cl_writer_finish (
    GstClWriter *self, gboolean replace, GError **error);

/* Stops writing. See gst_cl_hidden_salvage(). */
gchar *gst_cl_writer_salvage (GstClWriter *self);

/* Removes the file, unless it was finished. */
void gst_cl_writer_free (GstClWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClWriter, gst_cl_writer_free)
