/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

/* The size at which video with @caps is displayed, in square pixels. */
GstVideoRectangle tool_picture_size (const GstCaps *caps);

/* Converts and scales frames into one place in a picture. It starts as zeros.
 */
typedef struct {
  GstVideoInfo from;
  GstVideoConverter *converter;
} ToolScaler;

/* The layout of @picture, and @place, must be the same at each call. */
gboolean tool_scaler_draw (ToolScaler *self, GstSample *frame,
    GstVideoFrame *picture, const GstVideoRectangle *place, GError **error);
void tool_scaler_clear (ToolScaler *self);

/* Makes a picture and maps it. Unmapping it frees it. */
void tool_picture_init (GstVideoFrame *picture, const GstVideoInfo *info);

/* Makes a BGRx picture of @frame, at @zoom times its displayed size. */
gboolean tool_picture_init_from_frame (
    GstVideoFrame *picture, GstSample *frame, gint zoom, GError **error);

/* Unmaps @picture, and returns it as a sample. */
GstSample *tool_picture_finish (GstVideoFrame *picture, GstClockTime time);

/* Unmaps @picture, writes it with @encoder, and returns its path. If there is
 * a file at @path, it is replaced, or else the new one gets a number. */
gchar *tool_picture_save (GstVideoFrame *picture, const gchar *encoder,
    const gchar *path, gboolean replace, GError **error);
