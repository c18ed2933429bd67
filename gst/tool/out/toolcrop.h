/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Cuts small pictures out of frames, and encodes them. A busy road has several
 * a second, so none gets a pipeline of its own. */

#pragma once

#include <gst/video/video.h>

/* The part @area of @frame, or a little more, in square pixels, and reduced to
 * at most @longest_side of them. NULL if the frame cannot be read. */
GstSample *tool_crop (
    GstSample *frame, GstVideoRectangle area, gint longest_side);

/* Encodes a result of tool_crop() as a JPEG, or returns NULL. @encoder starts
 * as NULL, is for one thread at a time, and is freed by the function below. */
GBytes *tool_crop_encode (GstElement **encoder, GstSample *crop);
void tool_crop_free_encoder (GstElement *encoder);
