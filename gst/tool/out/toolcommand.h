/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* The commands of --run. They run one at a time, on a thread of their own. */

/* Tells of a command that failed or was left out. */
typedef void (*ToolCommandWarnFunc) (
    const ToolInput *input, const gchar *reason);

void tool_command_init (ToolCommandWarnFunc warn);

/* Has @input's command run with @line on its standard input. If too many wait
 * and @input is a camera, the oldest is dropped. */
void tool_command_queue (const ToolInput *input, const gchar *line);

/* Waits while too many wait, for a caller that can afford to. */
void tool_command_await_room (void);

/* Waits for them all, but for only a second after a stop. */
void tool_command_finish (void);
