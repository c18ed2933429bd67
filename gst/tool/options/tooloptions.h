/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

typedef struct {
  gboolean list_devices, version;
  /* Of ToolInput. There is at least one, unless a flag above is set. */
  GPtrArray *inputs;
  /* The key files, and the command line's own settings. */
  gchar **configs;
  ToolSettings *defaults;
} ToolOptions;

/* Reads the command line and its key file, and refuses
 * whatever can be seen to be wrong without reading video. */
gboolean tool_options_parse (ToolOptions *self, gchar **argv, GError **error);

/* The inputs that the key files now ask for, with those of the command line.
 * One whose group has not changed is the same as in @inputs. After an @error,
 * they are those that were made before it. */
GPtrArray *tool_options_reload (const ToolOptions *self, GError **error);
