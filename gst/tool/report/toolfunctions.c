/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions that the report's scripts call. The stored schema calls none.
 */

#include "toolreport-private.h"

#include "toolidentity.h"

#include <glib/gstdio.h>

/* size (LISTED, MUST_BE_OURS): a file's bytes, or 0. */
TOOL_SQL_FUNCTION (size)
{
  gboolean is_ours;
  g_autofree gchar *path = tool_folders_locate (
      sqlite3_user_data (call), tool_sql_get_text (values[0]), &is_ours);
  GStatBuf status;
  gboolean counts = (is_ours || !sqlite3_value_int64 (values[1])) &&
      g_lstat (path, &status) == 0 && S_ISREG (status.st_mode);

  sqlite3_result_int64 (call, counts ? status.st_size : 0);
}

/* fingerprint (URI, SIZE, MODIFIED or NULL): as tool_fingerprint(). */
TOOL_SQL_FUNCTION (fingerprint)
{
  g_autofree gchar *path = tool_sql_get_text (values[0]) ?
      g_filename_from_uri (tool_sql_get_text (values[0]), NULL, NULL) :
      NULL;

  sqlite3_result_text (call,
      tool_fingerprint (path, sqlite3_value_int64 (values[1]),
          sqlite3_value_int64 (values[2])),
      -1, g_free);
}

TOOL_SQL_FUNCTION (agree)
{
  sqlite3_result_int (call,
      tool_sql_get_text (values[1]) &&
          tool_marks_agree (
              tool_sql_get_text (values[0]), tool_sql_get_text (values[1])));
}

TOOL_SQL_FUNCTION (date_in_name)
{
  g_autoptr (GstElement) source = gst_element_factory_make ("clsrc", NULL);
  g_autofree gchar *uri =
      gst_filename_to_uri (tool_sql_get_text (values[0]), NULL);
  g_autoptr (GstStructure) about = NULL;

  g_object_set (source, "uri", uri, NULL);
  g_signal_emit_by_name (source, "describe", &about);
  sqlite3_result_int64 (call, tool_get_date (about, "unix-time"));
}

void
tool_functions_register (ToolSql *sql, ToolFolders *folders)
{
  tool_sql_add_function (sql, "size", 2, size, folders);
  tool_sql_add_function (sql, "fingerprint", 3, fingerprint, NULL);
  tool_sql_add_function (sql, "agree", 2, agree, NULL);
  tool_sql_add_function (sql, "date_in_name", 1, date_in_name, NULL);
}
