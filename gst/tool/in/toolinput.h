/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolmarks.h"
#include "toolsettings.h"

#include <glib/gstdio.h>

typedef struct _ToolReport ToolReport;

/* One file of an input. Only joined files have several. */
typedef struct {
  /* As in ToolInput, and the absolute path, or NULL if it is no file. */
  gchar *label, *uri, *path;
  goffset size;
  /* Dates: when it was last changed, the one in its name, and its start. */
  gint64 modified, name_date, date;
  /* What a report knows it by: its start as it would be if it were not joined,
   * and its checksums. */
  gint64 own_date;
  gchar *fingerprint;
  ToolMarks marks;

  /* Where it lies in the whole. It starts at TOOL_FOREVER until it is reached.
   */
  GstClockTimeDiff start, end;
  /* What makes a time in the file into one in the whole. */
  GstClockTimeDiff shift;
  guint events;
  gdouble seconds_lost;
  /* The duration from an earlier run, if the report has the file already. */
  gdouble seconds_earlier;
  /* Why it could not be read to its end, or NULL, and whether not at all. */
  gchar *reason;
  gboolean has_failed;
} ToolPiece;

typedef enum {
  /* It has not yet given a frame. */
  TOOL_STARTING,
  TOOL_ONLINE,
  TOOL_OFFLINE,
  TOOL_DONE,
} ToolState;

/* One file or camera. It lasts as long as the program. */
typedef struct {
  const ToolSettings *settings;
  /* What reports call it, and what its clips' names start with. Both are UTF-8,
   * and have no password. */
  gchar *label, *stem;
  /* Its @label if that is the name of a key file's group, or else "". */
  const gchar *group;
  /* Its folder, below the one that was named. Its clips and snapshots go into
   * one of that name. */
  gchar *subfolder;
  /* Its path or URI, as clsrc takes it. If that is NULL, @problem says why it
   * cannot be read. */
  gchar *uri, *problem;
  /* The stream of --record, or NULL. */
  gchar *record;
  /* An ordinary file's bytes, or -1. */
  goffset size;
  /* Of ToolPiece. The fields above are those of the first. */
  GArray *pieces;
  /* A `warning` about its folder, which it is to report, or NULL. */
  GstStructure *remark;
  /* Its report or NULL. Atomic: its number there, and how often that report has
   * been moved away and begun again. */
  ToolReport *report;
  gint reading, report_moves;
  /* The report has it already, or has this many of a camera's events. */
  gboolean is_earlier;
  guint earlier_events;
  /* The table of --tracks, or NULL. */
  FILE *tracks;

  /* The rest is atomic. The first is a ToolState. */
  gint state, is_camera, has_failed;
  /* A reload has taken it out of the key file. */
  gint is_dismissed;
  /* Some thread has taken it on to report its `done`. */
  gint is_concluded;
  /* It may have files open that it has yet to finish. */
  gint is_writing;
  /* The id of its latest object, in this run or in a camera's earlier ones. */
  gint last_object;
  gint events, seconds_read, millionths_read;
} ToolInput;

/* Adds to @inputs what @text names: a file, a URI, or a folder's videos. They
 * are called @name, unless that is NULL. */
gboolean tool_inputs_add (GPtrArray *inputs, const gchar *text,
    const gchar *name, const ToolSettings *settings, GError **error);

/* If their settings have --join, makes one input for each camera of the files
 * from the @first on. */
gboolean tool_inputs_join (GPtrArray *inputs, guint first, GError **error);

gboolean tool_input_is_stopping (const ToolInput *input);

/* Takes in clsrc's `piece` or `piece-done`, and returns that piece. */
ToolPiece *tool_input_note_piece (ToolInput *input, const GstStructure *notice);

/* The date in a @field of one of clsrc's structures, or 0. */
gint64 tool_get_date (const GstStructure *s, const gchar *field);

/* When a file was last changed, in microseconds since 1970. */
static inline gint64
tool_get_modified (const GStatBuf *status)
{
  return status->st_mtim.tv_sec * G_USEC_PER_SEC +
      status->st_mtim.tv_nsec / GST_USECOND;
}

static inline gboolean
tool_is_camera (const ToolInput *input)
{
  return g_atomic_int_get (&input->is_camera);
}

static inline ToolPiece *
tool_input_get_piece (const ToolInput *input, guint index)
{
  return &g_array_index (input->pieces, ToolPiece, index);
}

ToolPiece *tool_input_find_piece (
    const ToolInput *input, GstClockTimeDiff time);

/* The date at a @time in a file, or 0. */
gint64 tool_input_get_date (const ToolInput *input, GstClockTimeDiff time);

/* Whether one of @inputs is the file at @path, by whatever name. */
gboolean tool_inputs_contain (GPtrArray *inputs, const gchar *path);
