/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsettings.h"

/* One file or camera. It lasts as long as the program. */
typedef struct {
  const ToolSettings *settings;
  /* What reports call it, and what its clips' names start with. Both are UTF-8,
   * and have no password. */
  gchar *label, *stem;
  /* Where it is. If that is NULL, @problem says why it cannot be read. */
  gchar *uri, *problem;
  /* An ordinary file's bytes, or -1. */
  goffset size;

  /* Atomic, and written by the thread that reads the input. */
  gint is_camera, is_online, is_done, has_failed;
  /* It may have files open that it has yet to finish. */
  gint is_writing;
  gint events, seconds_read, millionths_read;
} ToolInput;

/* Adds to @inputs what @text names: a file, a URI, or a folder's videos. They
 * are called @name, unless that is NULL. */
void tool_inputs_add (GPtrArray *inputs, const gchar *text, const gchar *name,
    const ToolSettings *settings);

/* Whether one of @inputs is the file at @path, by whatever name. */
gboolean tool_inputs_contain (GPtrArray *inputs, const gchar *path);
