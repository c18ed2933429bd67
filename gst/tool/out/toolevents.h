/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsnapshot.h"
#include "toolwatch.h"

/* Turns an input's messages into records, and gives each event its clip and its
 * snapshot. Records go out in order, each once its files are complete. Times
 * count from the input's start. */
typedef struct {
  /* Every call but the first and the last is made under this. */
  GMutex lock;
  GCond written;
  ToolInput *input;
  ToolPipeline *pipeline;
  /* Where a failure to write is noted. */
  GError **error;

  /* The messages that wait for their frame, the names that events have claimed
   * before that, the events that are not yet reported, and the records that
   * wait for a snapshot. */
  GQueue messages, claimed, pending, outbox;
  /* It writes the snapshots, one after the other. */
  GThreadPool *writer;
  ToolSnapshot snapshot;

  ToolWatch watch;
  /* The latest frame's time, and a camera's date then. */
  GstClockTimeDiff now;
  gint64 date;
} ToolEvents;

void tool_events_start (
    ToolEvents *self, ToolInput *input, ToolPipeline *pipeline, GError **error);

/* The date at @time, or 0 for a file that has none. */
gint64 tool_events_get_date (const ToolEvents *self, GstClockTimeDiff time);

/* The time that a @message of the analysing elements' tells of, and a record
 * with its fields. */
GstClockTimeDiff tool_events_get_time (
    const ToolEvents *self, GstMessage *message);
GstStructure *tool_events_convert (const ToolEvents *self, GstMessage *message);

/* Keeps a message of the analysing elements' for the frame that follows it. */
void tool_events_take (ToolEvents *self, GstMessage *message);
void tool_events_see (ToolEvents *self, const ToolFrame *frame);

/* What the names of files that are about the time @start begin with. */
gchar *tool_events_make_name (const ToolEvents *self, GstClockTimeDiff start);

/* The name of the files of an event that is about to begin. */
gchar *tool_events_name (ToolEvents *self, guint event, GstClockTimeDiff time);

/* Takes a message of clrecord's. */
void tool_events_take_clip (ToolEvents *self, GstMessage *message);

/* Takes a record, and reports it in its turn. */
void tool_events_add (ToolEvents *self, GstStructure *record);

/* Has @record, and those that are added after it, wait for a picture. The
 * release gives it that picture's @path, unless that is NULL, as @field. */
void tool_events_hold (GstStructure *record);
void tool_events_release (ToolEvents *self, GstStructure *record,
    const gchar *field, const gchar *path);

/* Takes @cause, a failure to write in @folder. A report that has limits makes
 * room on a full disk, and then only the one file is lost. */
void tool_events_fail (ToolEvents *self, const gchar *folder, GError *cause);

/* Warns that the time from @start to @end was not analysed, or not in full. */
void tool_events_warn (ToolEvents *self, GstClockTimeDiff start,
    GstClockTimeDiff end, const gchar *why);

/* No frame follows for now. This finishes an event that is still open. */
void tool_events_pause (ToolEvents *self);

/* Reports every event that is left, with what there is of it, and frees all. */
void tool_events_finish (ToolEvents *self);
