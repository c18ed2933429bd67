/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each file is the rows of a query, and is written as those come, so a large
 * one takes no memory. */

#include "toolpages.h"

#include "gst/media/record/gstclhidden.h"
#include "toolerror.h"
#include "toolformat.h"
#include "toolstop.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define RESOURCES "/org/freedesktop/gstreamer/clvision/page/"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A table of more bytes than this is written after this many seconds: an hour,
 * less the time for two refreshes. */
#define LARGE_TABLE 1000000
#define LARGE_TABLE_DELAY 3500

static void
put_line (const gchar *text, const gchar *end, FILE *out)
{
  fputs (text, out);
  fputs (end, out);
  tool_stop_postpone ();
}

static void
append_resource (GString *text, const gchar *name)
{
  g_autofree gchar *path = g_strconcat (RESOURCES, name, NULL);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (path, 0, NULL);

  g_string_append (text, g_bytes_get_data (bytes, NULL));
}

/* Each line `<!-- insert NAME -->` of the template becomes that resource, or
 * the @rows. A < in those could end their script. */
static void
write_index (ToolSql *sql, ToolRows *rows, FILE *out)
{
  g_autoptr (GString) page = g_string_new (NULL), records = g_string_new (NULL);

  while (tool_sql_next (sql, rows))
    g_string_append_printf (records, "%s,\n", tool_rows_get_text (rows, 0));
  g_string_replace (records, "<", "\\u003c", 0);
  append_resource (page, "index.html");

  g_auto (GStrv) parts =
      g_regex_split_simple ("<!-- insert (\\S+) -->", page->str, 0, 0);
  fputs (parts[0], out);
  for (gchar **part = parts + 1; *part; part += 2) {
    const gchar *tag = g_str_has_suffix (*part, ".css") ? "style" : "script";

    if (g_str_equal (*part, "records"))
      g_string_printf (page, "var reportRecords = [\n%s];\n", records->str);
    else
      append_resource (g_string_truncate (page, 0), *part);
    fprintf (out, "<%s>\n%s</%s>%s", tag, page->str, tag, part[1]);
  }
}

/* Spreadsheets take a table with no byte order mark for Latin-1, so it starts
 * again with one if it turns out to need that. */
static void
write_table (ToolSql *sql, ToolRows *rows, FILE *out, gboolean is_marked)
{
  g_autoptr (GString) line = g_string_new (is_marked ? BYTE_ORDER_MARK : "");
  gint columns = sqlite3_column_count (rows);
  gboolean is_header = TRUE;

  do {
    for (gint i = 0; i < columns; i++) {
      const gchar *text = is_header ? sqlite3_column_name (rows, i) : NULL;

      if (!text && sqlite3_column_type (rows, i) == SQLITE_FLOAT)
        tool_format_seconds (sqlite3_column_double (rows, i), line);
      else if (text || (text = tool_rows_get_text (rows, i)))
        tool_format_cell (text, line);
      g_string_append_c (line, i + 1 < columns ? ',' : '\n');
    }
    if (!is_marked && !g_str_is_ascii (line->str)) {
      sqlite3_reset (rows);
      rewind (out);
      write_table (sql, rows, out, TRUE);
      return;
    }
    put_line (line->str, "", out);
    g_string_truncate (line, 0);
    is_header = FALSE;
  } while (tool_sql_next (sql, rows));
}

/* The rows are JSON in a template literal, which a browser reads faster than
 * objects in code. A script with no rows stays empty. */
static void
write_script (ToolSql *sql, const gchar *name, ToolRows *rows, FILE *out)
{
  g_autoptr (GString) row = g_string_new (NULL);

  if (!tool_sql_next (sql, rows))
    return;
  fprintf (out, "takeScript(\"%s\", String.raw`[\n", name);
  for (gboolean has_more = TRUE; has_more;) {
    g_string_assign (row, tool_rows_get_text (rows, 0));
    g_string_replace (row, "`", "\\u0060", 0);
    g_string_replace (row, "$", "\\u0024", 0);
    has_more = tool_sql_next (sql, rows);
    put_line (row->str, has_more ? ",\n" : "]`);\n", out);
  }
}

static void
write_rows (ToolSql *sql, const gchar *name, ToolRows *rows, FILE *out)
{
  if (g_str_has_suffix (name, ".csv")) {
    write_table (sql, rows, out, FALSE);
  } else if (g_str_has_suffix (name, ".html")) {
    write_index (sql, rows, out);
  } else if (g_str_has_suffix (name, ".jsonl")) {
    fputs ("{\"type\":\"report\",\"version\":2}\n", out);
    while (tool_sql_next (sql, rows))
      put_line (tool_rows_get_text (rows, 0), "\n", out);
  } else {
    write_script (sql, name, rows, out);
  }
}

/* Replaces the file at once, and returns its bytes. A new one gets index.html's
 * permissions, so that a private report stays private. */
static gint64
write_file (ToolSql *sql, const gchar *folder, ToolRows *output)
{
  const gchar *name = tool_rows_get_text (output, 0);
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *index = g_build_filename (folder, "index.html", NULL);
  g_autoptr (ToolRows) rows =
      tool_sql_query (sql, tool_rows_get_text (output, 1), "r:output", output);
  GError *cause = NULL;
  const gchar *model = g_file_test (path, G_FILE_TEST_EXISTS) ? path : index;
  GstClHidden *file = rows ? gst_cl_hidden_new (path, model, &cause) : NULL;
  FILE *out = file ? fdopen (dup (file->fd), "w") : NULL;
  gint64 bytes = 0;

  if (out) {
    write_rows (sql, name, rows, out);
    bytes = ftello (out);
  }
  if (file)
    tool_close_output (
        file, out, bytes == 0 ? GST_CL_DISCARD : GST_CL_REPLACE, &sql->error);
  if (file && !sql->error && bytes == 0)
    g_unlink (path);
  tool_check_output (cause, &sql->error);
  return bytes;
}

void
tool_pages_write (ToolSql *sql, const gchar *folder, gboolean is_exact)
{
  tool_sql_begin (sql);
  ToolRows *stale = tool_sql_query (sql, "stale-outputs", "i:large i:patience",
      LARGE_TABLE, is_exact ? 0 : LARGE_TABLE_DELAY);
  while (tool_sql_next (sql, stale))
    tool_sql_run (sql, "output-written", "r:output l:bytes", stale,
        write_file (sql, folder, stale));
  tool_sql_commit (sql);
}

void
tool_pages_check (ToolSql *sql, const gchar *folder)
{
  g_autofree gchar *scripts = g_build_filename (folder, "page", NULL);

  gst_cl_hidden_recover (scripts, NULL);
  tool_sql_begin (sql);
  tool_sql_run (sql, "check-outputs", "");
  tool_sql_commit (sql);
}
