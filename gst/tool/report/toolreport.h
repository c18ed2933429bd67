/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* --report. Records go into the journal at once, from any thread. A thread of
 * the report's own, the keeper, then keeps its limits and makes its page and
 * tables, so that adding an event takes no longer as the report grows. */

#pragma once

#include "toolinput.h"

/* A record's field of this name is a structure, whose fields only the journal
 * gets, in the place of any of the same names. */
#define TOOL_REPORT_FIELD "report"

/* Opens the report of each of @inputs that has one, and tells each what that
 * has of it already. */
gboolean tool_reports_open (GPtrArray *inputs, GError **error);

typedef void (*ToolWarnFunc) (const ToolInput *input, const gchar *format, ...);

/* Starts the keepers, and tells @warn what opening has found. */
void tool_reports_start (ToolWarnFunc warn);

/* Completes every file. Returns whether all could be written. */
gboolean tool_reports_close (void);

/* Whether only a journal has records of this type. */
gboolean tool_report_is_own (const GstStructure *record);

/* The rest do nothing for an input that has no report. */
void tool_report_add (const ToolInput *input, const GstStructure *record);

/* Changes @name, if need be, to one that no clip or picture has. The journal
 * lists it before any is written, so that a crash leaves none unlisted. */
void tool_report_claim (const ToolInput *input, guint event, gchar **name);

/* Sets a field to the way from the report to @path. */
void tool_report_set_path (const ToolInput *input, GstStructure *record,
    const gchar *field, const gchar *path);

/* Whether a failure to write came from a full disk, and the report has limits,
 * so that its oldest events go. */
gboolean tool_report_makes_room (const ToolInput *input, const GError *failure);
