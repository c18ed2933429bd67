/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* A pipeline that writes one file, which is hidden until it is complete. */
typedef struct _ToolWriter ToolWriter;

typedef enum {
  TOOL_TRACK_VIDEO,
  TOOL_TRACK_SOUND,
  TOOL_TRACKS,
} ToolTrack;

/* Makes @folder if it is missing, and tries writing in it. */
gboolean tool_writer_check_folder (const gchar *folder, GError **error);

/* @elements is the launch line between the video and the file, and must hold no
 * text from a user. With @sound, it has a muxer named mux. */
ToolWriter *tool_writer_new (
    const gchar *path, const gchar *elements, gboolean sound, GError **error);

/* Tags the video with an image-orientation, which not every muxer keeps. */
void tool_writer_orient (
    ToolWriter *self, const GstCaps *caps, const gchar *orientation);

/* Waits if the file is far behind. */
gboolean tool_writer_push (
    ToolWriter *self, ToolTrack track, GstSample *sample, GError **error);

/* Nothing more comes on @track, so the other need not wait for it. */
void tool_writer_end_track (ToolWriter *self, ToolTrack track);

/* Completes the file, and returns its path. If there is a file of that name
 * already, it is replaced, or else the new one gets a number. */
gchar *tool_writer_finish (ToolWriter *self, gboolean replace, GError **error);

/* Removes the file, unless it was finished. */
void tool_writer_free (ToolWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ToolWriter, tool_writer_free)
