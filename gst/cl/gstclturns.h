/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* A GPU takes about 300 µs to turn from a decoder's context to OpenCL's and
 * back, so the frames of many streams are gathered into one turn. Turns go by
 * the clock and wait for no stream, so one that stalls delays no other. It
 * starts as { 0 }, and its user locks it. */
typedef struct {
  /* Monotonic times, in microseconds. */
  gint64 turn, window_start;
  /* Streams are counted in windows of time, which are numbered from 1. */
  guint64 window;
  guint streams, streams_before;
} GstClTurns;

/* When a frame that is ready @now should be launched. @seen is the stream's own
 * and starts as 0. A lone stream is told @now, and so is any while the GPU is
 * @busy with OpenCL's work, since it then joins the turn that is under way. */
gint64 gst_cl_turns_join (
    GstClTurns *turns, guint64 *seen, gint64 now, gboolean busy);
