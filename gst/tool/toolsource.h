/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"
#include "toolinput.h"
#include "tooltap.h"

/* The pipeline for one reading of a file, or one connection to a camera:
 *
 *   uridecodebin, stopped short of decoders
 *     ! parser ! tap ! decoder ! analysis      for the first video
 *     ! parser ! tap ! fakesink                for the first sound
 */
typedef struct {
  ToolInput *input;
  GstElement *pipeline;
  ToolAnalysis *analysis;
  /* NULL if there are no clips. */
  ToolBacklog *backlog;
  ToolTap taps[TOOL_TRACKS];
  /* Atomic: the video packets so far. */
  gint packets;

  /* The rest is private. */
  GMutex lock;
  GstPad *branches[TOOL_TRACKS];
  gchar *unknown_video;
  GWeakRef demuxer;
  gint fd;
} ToolSource;

/* Starts it. Later failures are on its bus. */
ToolSource *tool_source_new (ToolInput *input, GError **error);
void tool_source_free (ToolSource *self);

/* Fails if the demuxer has given up. decodebin drops an error that comes while
 * it is still starting the element, so the bus does not always tell. */
gboolean tool_source_check (ToolSource *self, GError **error);

/* Sets @error from an error @message, unless that only says that a recording
 * was cut short, after some of it could be read. */
void tool_source_explain (
    ToolSource *self, GstMessage *message, GError **error);
