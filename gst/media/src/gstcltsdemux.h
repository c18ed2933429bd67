/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmedia.h"

/* GStreamer's tsdemux closes each hole in a recording's timestamps, and so
 * hides the loss. This gives the packets the stream's own PTS again, on the
 * pads that @demuxer has yet to add. Those pads ignore seeks, which would go by
 * the closed times. */
void gst_cl_tsdemux_keep_holes (GstElement *demuxer);

/* Give it every message of the pipeline, on the thread that posts it. */
void gst_cl_tsdemux_take_message (GstMessage *message);
