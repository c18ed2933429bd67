/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* --report. Records go into an inbox at once, from any thread. A thread of the
 * report's own, the keeper, moves them into the store, keeps the limits, and
 * makes the page and the tables. A recording's thread may wait for the store,
 * and a camera's never does. */

#pragma once

#include "toolinput.h"

/* A record's field of this name is a structure, whose fields only the report
 * gets. */
#define TOOL_REPORT_FIELD "report"

/* Whether @folder is a report, of any version. */
gboolean tool_report_exists (const gchar *folder);

/* Opens the report of each of @inputs that has one, and tells each what that
 * has of it already. Both may be called again, with inputs that come later. */
gboolean tool_reports_open (GPtrArray *inputs, GError **error);
void tool_reports_start (void);

/* Makes every file exact. Closing does that too, and returns whether all could
 * be written. */
void tool_reports_flush (void);
gboolean tool_reports_close (void);

/* The reason of the next warning that a report has for an @input, or NULL. */
gchar *tool_reports_pop_warning (const ToolInput **input);

/* The rest do nothing for an input that has no report. */
void tool_report_add (const ToolInput *input, const GstStructure *record);

/* Tells where a piece lies in the reading, and what has been seen of it. */
void tool_report_add_piece (const ToolInput *input, const ToolPiece *piece);

/* Changes @name, if need be, to one that no clip or picture has, and enters it
 * before any is written, so that a crash leaves none unlisted. */
void tool_report_claim (
    const ToolInput *input, const ToolPiece *piece, guint event, gchar **name);

/* Lists an event's snapshot, which is @part 0, or one of its clips. @path is
 * NULL for a clip that could not be written. A clip's first frame is at @start.
 */
void tool_report_add_file (const ToolInput *input, guint event, guint part,
    const gchar *path, GstClockTimeDiff start);

/* Takes @record, an object's `picture` or a `scene`, and lists its file. Call
 * it before that is written, so that a crash leaves none unlisted. */
void tool_report_add_picture (const ToolInput *input, GstStructure *record,
    const gchar *path, guint bytes);

/* After a recording's last `done`: sets it against earlier readings. */
void tool_report_settle (const ToolInput *input);

/* After a write in @folder has found no space. Returns whether the report has
 * limits, and so makes room. */
gboolean tool_report_makes_room (const ToolInput *input, const gchar *folder);
