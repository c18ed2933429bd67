/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsettings.h"

#define TOOL_CSV_COLUMNS "input,event,start,end,objects,zones,clip,snapshot"

/* Adds to @out the line for @record, if @format has one for its kind. A
 * record's name is its JSON `type`, and its fields are the other members. Text
 * has the `time` only for a camera. */
void tool_format_record (ToolFormat format, const GstStructure *record,
    gboolean is_camera, GString *out);

void tool_format_json (const GstStructure *record, GString *out);

/* Adds a cell of CSV. */
void tool_format_cell (const gchar *text, GString *out);

/* Adds a time, to the millisecond. */
void tool_format_seconds (gdouble seconds, GString *out);
