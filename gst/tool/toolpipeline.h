/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One input's elements, from its start to its end:
 *
 *   clsrc ! tee ! cldecode ! queue ! clmotion ! clclassify ! clevents ! clcount
 *           tee ! clrecord.video                       clrecord.trigger <--/
 */

#pragma once

#include "toolinput.h"

#include <gst/video/video.h>

typedef struct _ToolPipeline ToolPipeline;

/* A box on a frame. */
typedef struct {
  gint id;
  /* In the frame's pixels, and as shares of the frame, from 0 to 1. */
  GstVideoRectangle box;
  gdouble left, top, right, bottom;
  /* The pixels of the box that the object covers. */
  guint area;
  /* The fields of its parameter `track`. @path is the frame's, or NULL. */
  gboolean moving;
  gdouble age, score, vx, vy;
  const GValue *path;
  /* Never freed. Both are "unknown" if it has no label. */
  const gchar *label, *category;
} ToolObject;

/* A frame that has been through the elements. It is only lent. */
typedef struct {
  /* From the input's start. */
  GstClockTimeDiff time, duration;
  /* Microseconds since 1970, if it is a camera's, or else 0. */
  gint64 date;
  /* clmotion passed it over, so it has no boxes whatever it shows. */
  gboolean is_skipped;
  /* All of it, in its own pixels. */
  GstVideoRectangle whole;
  /* With its boxes attached, and drawn too if there is a video to write. */
  GstSample *analysed;
  /* With nothing drawn on it. */
  GstSample *plain;
  /* Only if there is a video to annotate. */
  GstSample *mask;
  /* Of ToolObject. */
  GArray *objects;
} ToolFrame;

/* These are called on the thread that analyses, in the order of the stream,
 * under @lock, and with @data. */
typedef struct {
  GMutex *lock;
  gpointer data;
  /* A message of the analysing elements'. The frame that caused it follows. */
  void (*message) (gpointer data, GstMessage *message);
  void (*frame) (gpointer data, const ToolFrame *frame);
  /* An event of clsrc's or cldecode's: `lost`, `offline` or `warning`. */
  void (*notice) (gpointer data, const GstStructure *notice);
  /* Returns the name for the files of an event that begins at @time. */
  gchar *(*name) (gpointer data, guint event, GstClockTimeDiff time);
} ToolHandlers;

/* All other messages wait on its bus. An application message there says that
 * the last frame has been analysed. */
ToolPipeline *tool_pipeline_new (
    ToolInput *input, const ToolHandlers *handlers, GError **error);
gboolean tool_pipeline_start (ToolPipeline *self);

/* It may take a while, if a camera does not answer. */
void tool_pipeline_free (ToolPipeline *self);

/* The pipeline itself, or with a @name one of its elements, or NULL: "source",
 * "main" for the stream of --record, "decode", "count" or "recorder". */
GstElement *tool_pipeline_get (ToolPipeline *self, const gchar *name);

/* The time from the input's start at a @running_time. */
GstClockTimeDiff tool_pipeline_get_time (
    ToolPipeline *self, GstClockTime running_time);

/* Ends the analysis once the packets that cldecode has are through it. */
void tool_pipeline_drain (ToolPipeline *self);

/* Ends the analysis early, so that the elements finish what they have open. */
void tool_pipeline_end (ToolPipeline *self);

/* Completes every clip with what there is. No handler is called after this. */
void tool_pipeline_close (ToolPipeline *self);
