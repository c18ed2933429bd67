/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The folders in which a report's clips and pictures are. A journal may say
 * anything, so its paths are followed only into these, and through no link. */

#pragma once

#include "toolinput.h"

/* It starts as zeros. Once it is set up, any thread may use it. */
typedef struct {
  /* The report's folder, as it was given and made absolute. */
  gchar *given;
  /* The real paths of that, and of the folders of --clips and --snapshots. */
  GPtrArray *roots;
  /* The devices and inodes of the inputs, which are never removed. */
  GHashTable *input_files;
} ToolStore;

/* For the report in @folder, which must exist, and all of the run's @inputs. */
void tool_store_init (ToolStore *self, const gchar *folder, GPtrArray *inputs);

/* Adds an input of an earlier run. @path may be NULL. */
void tool_store_protect (ToolStore *self, const gchar *path);

/* Adds a folder that the user has named. It is made if it is missing. */
void tool_store_add_folder (ToolStore *self, const gchar *folder);

/* The way from the report to the file at @path, in UTF-8. */
gchar *tool_store_relate (const ToolStore *self, const gchar *path);

/* The absolute path for a @listed one, if that is a clip or a picture in one of
 * the folders, and its own folder is reached through no link. Else NULL. */
gchar *tool_store_resolve (const ToolStore *self, const gchar *listed);

/* The bytes of a listed file, or -1 if it is not there or not ours. */
goffset tool_store_measure (const ToolStore *self, const gchar *listed);

/* Says on standard error if a file is there, and has to be left. */
void tool_store_remove (const ToolStore *self, const gchar *listed);

/* Whether any of their disks has less room than @bytes, and this many @margins
 * for the clips that are being written. */
gboolean tool_store_is_short (
    const ToolStore *self, goffset bytes, guint margins);
