/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "tooloptions.h"

/* Reads every input, several files at a time and each camera in a thread of its
 * own, until all are done or the program is stopped. After a stop, threads that
 * have nothing to finish may still be running. Returns whether all went well.
 */
gboolean tool_run (ToolOptions *options, GError **error);
