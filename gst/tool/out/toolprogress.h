/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* What standard error tells about the whole run. */

void tool_progress_start (GPtrArray *inputs);

/* An element has begun to compile, as @text says, or has finished, if @text is
 * NULL. Any thread may call this, in pairs. */
void tool_progress_compiling (const gchar *text);

/* Brings the terminal's last line up to date. */
void tool_progress_show (void);

/* Returns whether no input failed. */
gboolean tool_progress_summarise (void);
