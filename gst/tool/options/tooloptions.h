/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolinput.h"

typedef struct {
  gboolean list_devices, version;
  /* Of ToolInput. There is at least one, unless a flag above is set. */
  GPtrArray *inputs;
} ToolOptions;

/* Reads the command line and its key file, and refuses
 * whatever can be seen to be wrong without reading video. */
gboolean tool_options_parse (ToolOptions *self, gchar **argv, GError **error);
