/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "toolconsole.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

static gchar *
find_real (const gchar *path)
{
  gchar *real = realpath (path, NULL);
  gchar *copy = real ? g_strdup (real) : g_canonicalize_filename (path, NULL);

  free (real);
  return copy;
}

static gchar *
identify (const GStatBuf *status)
{
  return g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
      (guint64) status->st_dev, (guint64) status->st_ino);
}

void
tool_folders_add (ToolFolders *self, const gchar *folder)
{
  if (!self->given) {
    self->given = g_canonicalize_filename (folder, NULL);
    self->roots = g_ptr_array_new ();
    self->input_files =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  }
  g_mkdir_with_parents (folder, 0777);

  g_autofree gchar *real = find_real (folder);
  if (g_ptr_array_find_with_equal_func (self->roots, real, g_str_equal, NULL))
    return;

  /* After a reload, cameras' threads may be reading the array. */
  GPtrArray *roots = g_ptr_array_copy (self->roots, NULL, NULL);
  g_ptr_array_add (roots, g_steal_pointer (&real));
  self->former_roots = g_slist_prepend (self->former_roots, self->roots);
  g_atomic_pointer_set (&self->roots, roots);
}

void
tool_folders_protect (ToolFolders *self, const gchar *input_path)
{
  GStatBuf status;

  if (input_path && g_stat (input_path, &status) == 0)
    g_hash_table_add (self->input_files, identify (&status));
}

/* What follows @folder in @path, or NULL if it is not below that. */
static const gchar *
skip_folder (const gchar *path, const gchar *folder)
{
  gsize length = g_str_equal (folder, "/") ? 0 : strlen (folder);

  return strncmp (path, folder, length) == 0 && path[length] == '/' ?
      path + length + 1 :
      NULL;
}

gchar *
tool_folders_relate (
    const ToolFolders *self, const gchar *folder, const gchar *name)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *absolute = g_canonicalize_filename (path, NULL);

  if (skip_folder (absolute, self->given))
    return g_utf8_make_valid (skip_folder (absolute, self->given), -1);

  g_autofree gchar *real_folder = find_real (folder);
  g_autofree gchar *real = g_build_filename (real_folder, name, NULL);
  g_autofree gchar *common = g_strdup (self->roots->pdata[0]);
  g_autoptr (GString) way = g_string_new (NULL);

  while (!skip_folder (real, common)) {
    g_autofree gchar *below = common;

    common = g_path_get_dirname (below);
    g_string_append (way, "../");
  }
  return g_utf8_make_valid (
      g_string_append (way, skip_folder (real, common))->str, -1);
}

gchar *
tool_folders_locate (
    const ToolFolders *self, const gchar *listed, gboolean *is_ours)
{
  g_autofree gchar *path =
      g_canonicalize_filename (listed, self->roots->pdata[0]);
  g_autofree gchar *valid = g_utf8_make_valid (path, -1);
  gchar *found = NULL;

  /* What is listed is UTF-8, which a folder's name need not be. */
  for (guint i = 0; !found && i < self->roots->len; i++) {
    g_autofree gchar *root = g_utf8_make_valid (self->roots->pdata[i], -1);

    if (skip_folder (valid, root))
      found = g_build_filename (
          self->roots->pdata[i], skip_folder (valid, root), NULL);
  }
  if (is_ours)
    *is_ours = found &&
        (g_str_has_suffix (path, ".mp4") || g_str_has_suffix (path, ".mkv") ||
            g_str_has_suffix (path, ".jpg"));
  return found ? found : g_steal_pointer (&path);
}

gchar *
tool_folders_resolve (const ToolFolders *self, const gchar *listed)
{
  gboolean is_ours;
  g_autofree gchar *path = tool_folders_locate (self, listed, &is_ours);
  g_autofree gchar *folder = g_path_get_dirname (path),
                   *real = find_real (folder);
  GStatBuf status;

  if (!is_ours || !g_str_equal (folder, real) || g_lstat (path, &status) != 0 ||
      !S_ISREG (status.st_mode))
    return NULL;

  g_autofree gchar *identity = identify (&status);
  return g_hash_table_contains (self->input_files, identity) ?
      NULL :
      g_steal_pointer (&path);
}

void
tool_folders_remove (const ToolFolders *self, const gchar *listed)
{
  g_autofree gchar *ours = tool_folders_resolve (self, listed);
  g_autofree gchar *path = tool_folders_locate (self, listed, NULL);

  if (ours)
    g_unlink (ours);
  if (g_file_test (path, G_FILE_TEST_EXISTS))
    tool_console_say (
        "%s is not removed with its event. Only clips and pictures in the "
        "report's own folders are, and no link is followed.",
        path);
}
