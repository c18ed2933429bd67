/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* Reads a file to its end, or watches a camera until the program is stopped,
 * and reports how that went. */
void tool_read_input (ToolInput *input);
