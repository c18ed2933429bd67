/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* The results on standard output. Files are read side by side, but reported one
 * after the other, so a file's lines wait for the files before it. Any thread
 * may call these. If the output fails, they say so and call tool_stop(). */

void tool_report_start (GPtrArray *inputs);

/* A record (see toolformat.h) of @type, with its `input`. A camera's has the
 * `time` too, which is @when, in microseconds since 1970. */
GstStructure *tool_record_new (
    const gchar *type, const ToolInput *input, gint64 when);

/* Takes @record. */
void tool_report (const ToolInput *input, GstStructure *record);

/* Reports `offline`, `online` or `error`, on standard error as well. */
void tool_report_state (
    const ToolInput *input, const gchar *type, const gchar *reason);

/* Call it when an input is done, for the lines that waited for it. */
void tool_report_advance (void);

/* Prints every line that still waits. Returns whether the output is whole. */
gboolean tool_report_finish (void);
