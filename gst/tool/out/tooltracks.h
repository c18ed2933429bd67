/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The table of --tracks. Inputs that name the same file share it. */

#pragma once

#include "toolpipeline.h"

/* Starts the file of each of @inputs that has one, unless this run has. */
gboolean tool_tracks_open (GPtrArray *inputs, GError **error);

/* Writes a row for each of @frame's objects. Its @date may be 0. Any thread may
 * call this. */
void tool_tracks_add (const ToolInput *input, const ToolFrame *frame,
    gint64 date, GError **error);
