/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The store says first what is to become of a file, and forgets that only once
 * it is done. So a crash in between leaves no file that nothing lists. */

#include "toolreport-private.h"

#include "gst/media/record/gstclhidden.h"
#include "gst/media/record/gstclrecorder.h"
#include "toolconsole.h"

#include <glib/gstdio.h>
#include <string.h>

static const gchar *const endings[] = { ".mp4", ".mkv", ".jpg" };
#define SNAPSHOT 2
#define RECOVERED "A clip that a crash cut short is now "

gboolean
tool_files_are_taken (
    ToolStore *store, ToolStems stems, gint copy, gboolean asks_store)
{
  g_autofree gchar *suffix = g_strdup_printf ("-%d", copy);

  for (guint i = 0; i < G_N_ELEMENTS (endings); i++) {
    g_autofree gchar *listed =
        g_strconcat (i == SNAPSHOT ? stems.snapshot : stems.clip,
            copy > 1 ? suffix : "", endings[i], NULL);
    g_autofree gchar *path =
        tool_folders_locate (&store->folders, listed, NULL);
    GStatBuf status;

    if (g_lstat (path, &status) == 0 ||
        (asks_store &&
            tool_sql_run (&store->sql, "is-listed", "s:path", listed)))
      return TRUE;
  }
  return FALSE;
}

/* Gives the claim in @row the first free copy from @least on. It keeps its own
 * if that comes first and @may_stay. */
static void
rename_claim (ToolStore *store, ToolRows *row, gint least, gboolean may_stay)
{
  ToolStems stems = { .clip = tool_rows_get_text (row, 1),
    .snapshot = tool_rows_get_text (row, 2) };
  gint claim = sqlite3_column_int (row, 0), copy = least;

  while (!(may_stay && copy == sqlite3_column_int (row, 3)) &&
      tool_files_are_taken (store, stems, copy, TRUE))
    copy++;
  tool_sql_run (&store->sql, "rename", "i:claim i:copy", claim, copy);
}

static void
carry_out (ToolStore *store)
{
  ToolSql *sql = &store->sql;
  ToolRows *rows = tool_sql_query (sql, "files-to-delete", "");

  while (tool_sql_next (sql, rows))
    tool_folders_remove (&store->folders, tool_rows_get_text (rows, 0));
  tool_sql_begin (sql);
  rows = tool_sql_query (sql, "files-to-rename", "");
  while (tool_sql_next (sql, rows)) {
    const gchar *listed = tool_rows_get_text (rows, 2);
    g_autofree gchar *from =
        tool_folders_resolve (&store->folders, tool_rows_get_text (rows, 1));
    g_autofree gchar *to = tool_folders_locate (&store->folders, listed, NULL);

    /* After a crash, it may have been renamed already. */
    tool_sql_run (sql, "renamed", "r:file i:is_done", rows,
        from ? gst_cl_rename_exclusive (from, to) :
               g_file_test (to, G_FILE_TEST_EXISTS));
  }
  tool_sql_commit (&store->sql);
}

void
tool_files_move_aside (ToolStore *store, gint reading, ToolStems stems)
{
  if (!tool_files_are_taken (store, stems, 1, TRUE))
    return;
  tool_sql_begin (&store->sql);
  ToolRows *rows = tool_sql_query (&store->sql, "find-holders",
      "i:reading s:clip s:snapshot", reading, stems.clip, stems.snapshot);
  while (tool_sql_next (&store->sql, rows))
    rename_claim (store, rows, 2, FALSE);
  if (tool_sql_commit (&store->sql))
    carry_out (store);
}

void
tool_files_sweep (ToolStore *store)
{
  carry_out (store);
  tool_sql_begin (&store->sql);
  ToolRows *rows = tool_sql_query (&store->sql, "find-untidy", "");
  while (tool_sql_next (&store->sql, rows))
    rename_claim (store, rows, 1, TRUE);
  if (tool_sql_commit (&store->sql))
    carry_out (store);
}

/* Lists the file that the open claim in @row has of @part, if there is one, and
 * takes it out of the @drafts that have got their names. A second draft goes,
 * as does that of a clip which was complete. */
static gboolean
recover (ToolStore *store, ToolRows *row, guint part, GPtrArray *drafts)
{
  const gchar *stem = tool_rows_get_text (row, part > 0 ? 2 : 3);
  g_autofree gchar *name = g_strdup_printf (
      part > 1 ? "%s" GST_CL_PART_MARK "%u" : "%s", stem ? stem : "", part);
  g_autofree gchar *path = tool_folders_locate (&store->folders, name, NULL);
  const gchar *found = NULL;

  for (guint i = part > 0 ? 0 : SNAPSHOT;
       stem && !found && i < SNAPSHOT + !part; i++) {
    g_autofree gchar *listed = g_strconcat (name, endings[i], NULL);
    g_autofree gchar *folder = g_path_get_dirname (path);
    gboolean is_ours;

    g_free (tool_folders_locate (&store->folders, listed, &is_ours));
    if (is_ours && (i == 0 || i == SNAPSHOT))
      gst_cl_hidden_recover (folder, drafts);
    if (tool_sql_run (&store->sql, "recover-file", "r:claim i:part s:path", row,
            part, listed))
      found = endings[i];
  }
  if (found && part > 0 && sqlite3_column_int (row, 5))
    tool_store_warn (store, sqlite3_column_int (row, 0), RECOVERED "%s/%s%s",
        store->folder, name, found);
  for (guint i = drafts->len; found && part > 0 && i-- > 0;) {
    const gchar *draft = drafts->pdata[i];

    if (!g_str_has_prefix (draft, path) ||
        !g_regex_match_simple ("^(-\\d+)?\\.m..$", draft + strlen (path), 0, 0))
      continue;
    if (!g_str_equal (draft + strlen (path), found))
      g_unlink (draft);
    g_ptr_array_remove_index (drafts, i);
  }
  return found != NULL;
}

void
tool_files_recover (ToolStore *store)
{
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (g_free);
  ToolRows *rows = tool_sql_query (&store->sql, "open-claims", "");

  while (tool_sql_next (&store->sql, rows)) {
    guint part = sqlite3_column_int (rows, 4);

    recover (store, rows, 0, drafts);
    while (recover (store, rows, ++part, drafts))
      continue;
    tool_store_add (
        store, sqlite3_column_int (rows, 0), tool_rows_get_text (rows, 6));
    tool_sql_run (&store->sql, "drop-open-claim", "r:claim", rows);
  }
  for (guint i = 0; i < drafts->len; i++)
    tool_console_say (RECOVERED "%s", (gchar *) drafts->pdata[i]);
}
