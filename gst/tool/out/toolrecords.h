/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* The records, for standard output, --run and --report. Files are read side by
 * side, but reported one after the other, so a file's lines wait for the files
 * before it. Any thread may call these.  */

/* Call it again for inputs that come later. */
void tool_records_start (GPtrArray *inputs);

/* A record (see toolformat.h) of @type, with its `input`, its `time` unless
 * the @date is 0, and its @reason unless that is NULL. */
GstStructure *tool_record_new (const gchar *type, const ToolInput *input,
    gint64 date, const gchar *reason);

/* Sets `time`, unless the @date is 0. */
void tool_record_set_date (GstStructure *record, gint64 date);

/* Sets a @field to the seconds of a @time from the input's start. */
void tool_record_set_time (
    GstStructure *record, const gchar *field, GstClockTimeDiff time);

/* Gives @record those of the @fields that @source has. They end with NULL. */
void tool_record_copy_fields (GstStructure *record, const GstStructure *source,
    const gchar *const *fields);

GstStructure *tool_record_new_warning (
    const ToolInput *input, const gchar *reason);

/* Takes @record. A warning or a state is said on standard error too. A file
 * waits here for a slow reader or command, and a camera never does. A `track`
 * goes to the report alone. */
void tool_records_add (const ToolInput *input, GstStructure *record);

void tool_records_warn (const ToolInput *input, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Reports the `done` of a file, or of one that is joined. @reason may be NULL.
 */
void tool_records_conclude (const ToolInput *input, const ToolPiece *piece,
    const gchar *status, gdouble seconds, const gchar *reason);

/* Whether the caller is the first to ask, and so the one to conclude @input. */
gboolean tool_records_may_conclude (ToolInput *input);

/* Adds the warnings that the reports have had meanwhile. It never waits. */
void tool_records_add_reports_warnings (void);

/* Call it when an input is done, for the lines that waited for it. */
void tool_records_advance (void);

/* Prints every line that still waits, and waits for the commands. */
void tool_records_finish (void);
