/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Rectangles, lines and text on a frame of any format that is mapped for
 * reading and writing. Coordinates are pixels, and what lies outside the frame
 * is left out.
 *
 * It draws on the host, where the frame came from and is going: a kernel would
 * cost a download of every pixel. */

#pragma once

#include <gst/video/video.h>

#include "gst/analytics/gstclobject.h"

/* In a grey frame, all but grey are white. */
typedef enum {
  GST_CL_INK_GREEN,
  GST_CL_INK_YELLOW,
  GST_CL_INK_CYAN,
  GST_CL_INK_RED,
  GST_CL_INK_ORANGE,
  GST_CL_INK_BLUE,
  GST_CL_INK_VIOLET,
  GST_CL_INK_WHITE,
  GST_CL_INK_GREY,
} GstClInk;

/* Maps the writable @buffer. Unmap it with gst_video_frame_unmap(). */
gboolean gst_cl_canvas_map (GstVideoFrame *frame, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error);

/* The thickness of lines that suits the frame's size. */
gint gst_cl_canvas_pen (const GstVideoFrame *frame);

void gst_cl_canvas_fill (GstVideoFrame *frame, GstClBox box, GstClInk ink);

/* A line that is @pen pixels thick. One along the frame's edge stays in view.
 */
void gst_cl_canvas_line (GstVideoFrame *frame, gint x1, gint y1, gint x2,
    gint y2, gint pen, GstClInk ink);

/* Writes @text in black on a plate of @ink, whose left side is at @x, and which
 * is @above or else below @y. It moves as far as it must to stay in the frame
 * and to hide no other label there, and is left out if there is no room. */
void gst_cl_canvas_label (GstVideoFrame *frame, gint x, gint y, gboolean above,
    const gchar *text, GstClInk ink);
