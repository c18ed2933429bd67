/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/media/gstclmedia.h"
#include "gstclhidden.h"

/* A pipeline that writes one file, which is hidden until it is complete. */
typedef struct _GstClWriter GstClWriter;

/* @elements is the launch line between the video and the file, and must hold no
 * text from a user. With @audio, it has a muxer named mux. */
GstClWriter *gst_cl_writer_new (
    const gchar *path, const gchar *elements, gboolean audio, GError **error);

/* Takes @tags for the muxer named mux. The video has these @caps. */
void gst_cl_writer_tag (
    GstClWriter *self, const GstCaps *caps, GstTagList *tags);

/* Waits if the file is far behind. */
gboolean gst_cl_writer_push (
    GstClWriter *self, GstClMedium track, GstSample *sample, GError **error);

/* Nothing more comes on @track, so the other need not wait for it. */
void gst_cl_writer_end_track (GstClWriter *self, GstClMedium track);

/* Has what is written so far outlast a crash. See gst_cl_hidden_secure(). */
gboolean gst_cl_writer_secure (GstClWriter *self, GError **error);

/* Completes the file, unless it is to be discarded, and frees the writer. See
 * gst_cl_hidden_close(). */
gchar *gst_cl_writer_close (GstClWriter *self, GstClFate fate, GError **error);

/* Stops writing. See gst_cl_hidden_salvage(). */
gchar *gst_cl_writer_salvage (GstClWriter *self);
