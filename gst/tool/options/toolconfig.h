/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

/* Adds to @inputs those of each group in the key file at @path. What a group
 * does not set is as in @defaults. A group that has not changed keeps its
 * @earlier inputs. */
gboolean tool_config_read (const gchar *path, const ToolSettings *defaults,
    GPtrArray *earlier, GPtrArray *inputs, GError **error);
