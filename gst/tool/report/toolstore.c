/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolstore.h"

#include "toolconsole.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

/* What is kept free for the clips that are being written: this many bytes, or
 * on a small disk this part of it. */
#define MARGIN ((goffset) 256 << 20)
#define MARGIN_PART 10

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
tool_store_init (ToolStore *self, const gchar *folder, GPtrArray *inputs)
{
  self->given = g_canonicalize_filename (folder, NULL);
  self->roots = g_ptr_array_new ();
  self->input_files = g_hash_table_new (g_str_hash, g_str_equal);
  g_ptr_array_add (self->roots, find_real (folder));
  for (guint i = 0; i < inputs->len; i++) {
    const ToolInput *input = inputs->pdata[i];

    for (guint j = 0; j < input->pieces->len; j++)
      tool_store_protect (self, tool_input_get_piece (input, j)->path);
  }
}

void
tool_store_protect (ToolStore *self, const gchar *path)
{
  GStatBuf status;

  if (path && g_stat (path, &status) == 0)
    g_hash_table_add (self->input_files, identify (&status));
}

void
tool_store_add_folder (ToolStore *self, const gchar *folder)
{
  g_mkdir_with_parents (folder, 0777);

  g_autofree gchar *real = find_real (folder);
  if (!g_ptr_array_find_with_equal_func (self->roots, real, g_str_equal, NULL))
    g_ptr_array_add (self->roots, g_steal_pointer (&real));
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
tool_store_relate (const ToolStore *self, const gchar *path)
{
  g_autofree gchar *absolute = g_canonicalize_filename (path, NULL);

  if (skip_folder (absolute, self->given))
    return g_utf8_make_valid (skip_folder (absolute, self->given), -1);

  g_autofree gchar *folder = g_path_get_dirname (path),
                   *name = g_path_get_basename (path);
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
tool_store_resolve (const ToolStore *self, const gchar *listed)
{
  g_autofree gchar *path =
      g_canonicalize_filename (listed, self->roots->pdata[0]);
  g_autofree gchar *folder = g_path_get_dirname (path),
                   *real = find_real (folder);

  if (!g_str_equal (folder, real) ||
      !(g_str_has_suffix (path, ".mp4") || g_str_has_suffix (path, ".mkv") ||
          g_str_has_suffix (path, ".jpg")))
    return NULL;
  for (guint i = 0; i < self->roots->len; i++) {
    if (skip_folder (path, self->roots->pdata[i]))
      return g_steal_pointer (&path);
  }
  return NULL;
}

goffset
tool_store_measure (const ToolStore *self, const gchar *listed)
{
  g_autofree gchar *path = tool_store_resolve (self, listed);
  GStatBuf status;

  if (!path || g_lstat (path, &status) != 0 || !S_ISREG (status.st_mode))
    return -1;

  g_autofree gchar *identity = identify (&status);
  return g_hash_table_contains (self->input_files, identity) ? -1 :
                                                               status.st_size;
}

void
tool_store_remove (const ToolStore *self, const gchar *listed)
{
  g_autofree gchar *path =
      g_canonicalize_filename (listed, self->roots->pdata[0]);

  if (tool_store_measure (self, listed) >= 0)
    g_unlink (path);
  if (g_file_test (path, G_FILE_TEST_EXISTS))
    tool_console_say (
        "%s is not removed with its event. Only clips and pictures in the "
        "report's own folders are, and no link is followed.",
        path);
}

gboolean
tool_store_is_short (const ToolStore *self, goffset bytes, guint margins)
{
  struct statvfs disk;

  for (guint i = 0; i < self->roots->len; i++) {
    if (statvfs (self->roots->pdata[i], &disk) != 0 || disk.f_blocks == 0)
      continue;

    goffset size = (goffset) disk.f_blocks * disk.f_frsize,
            available = (goffset) disk.f_bavail * disk.f_frsize;
    if (available < bytes + margins * MIN (MARGIN, size / MARGIN_PART))
      return TRUE;
  }
  return FALSE;
}
