/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions that the scripts in sql/ call. The stored schema calls none. */

#include "toolreport-private.h"

#include "tooldate.h"

#include <glib/gstdio.h>
#include <string.h>

#define TEXT(i) ((const gchar *) sqlite3_value_text (values[i]))
#define NUMBER(i) sqlite3_value_int64 (values[i])
#define MS G_TIME_SPAN_MILLISECOND
#define FUNCTION(name) \
  static void name (sqlite3_context *call, gint count, sqlite3_value **values)

/* later (TIME, SECONDS), and clock (MILLISECONDS since 1970): ISO 8601. */
FUNCTION (format_time)
{
  gint64 date = count == 1 ? NUMBER (0) * MS : tool_date_parse (TEXT (0));

  if (count == 2 && date)
    date += (gint64) (sqlite3_value_double (values[1]) * G_USEC_PER_SEC);
  if (date > 0)
    sqlite3_result_text (call, tool_date_format (date), -1, g_free);
}

/* (TIME, IS_DATED, LENGTH), in milliseconds: the start of the interval that
 * TIME is in, and the stop of the one that starts at TIME. */
FUNCTION (interval_start)
{
  gint64 time = NUMBER (0), length = MAX (NUMBER (2), 1);

  sqlite3_result_int64 (call,
      NUMBER (1) ? tool_date_round_down (time * MS, length * MS) / MS :
                   time - time % length);
}

FUNCTION (interval_stop)
{
  gint64 time = NUMBER (0), length = MAX (NUMBER (2), 1);

  sqlite3_result_int64 (call,
      NUMBER (1) ? tool_date_add (time * MS, length * MS) / MS : time + length);
}

/* size (LISTED, MUST_BE_OURS): a file's bytes, or 0. */
FUNCTION (size)
{
  gboolean is_ours;
  g_autofree gchar *path =
      tool_folders_locate (sqlite3_user_data (call), TEXT (0), &is_ours);
  GStatBuf status;
  gboolean counts = (is_ours || !NUMBER (1)) && g_lstat (path, &status) == 0 &&
      S_ISREG (status.st_mode);

  sqlite3_result_int64 (call, counts ? status.st_size : 0);
}

/* fingerprint (URI, SIZE, MODIFIED or NULL): as tool_fingerprint(). */
FUNCTION (fingerprint)
{
  g_autofree gchar *path =
      TEXT (0) ? g_filename_from_uri (TEXT (0), NULL, NULL) : NULL;

  sqlite3_result_text (
      call, tool_fingerprint (path, NUMBER (1), NUMBER (2)), -1, g_free);
}

FUNCTION (agree)
{
  sqlite3_result_int (call, TEXT (1) && tool_marks_agree (TEXT (0), TEXT (1)));
}

FUNCTION (date_in_name)
{
  g_autofree gchar *name = g_path_get_basename (TEXT (0));

  sqlite3_result_int64 (call, tool_date_from_name (name));
}

/* names_file (INPUT, SOURCE): whether INPUT ends as SOURCE's first URI does. */
FUNCTION (names_file)
{
  g_autofree gchar *uri = g_strndup (TEXT (1), strcspn (TEXT (1), " "));
  g_autofree gchar *last = g_path_get_basename (uri);
  g_autofree gchar *plain = g_uri_unescape_string (last, NULL);
  g_autofree gchar *name = g_utf8_make_valid (plain ? plain : last, -1);

  sqlite3_result_int (call,
      g_str_has_suffix (TEXT (0), name) || g_str_has_suffix (TEXT (0), last));
}

void
tool_functions_register (sqlite3 *db, ToolFolders *folders)
{
#define ADD(name, count, function) \
  sqlite3_create_function ( \
      db, name, count, SQLITE_UTF8, folders, function, NULL, NULL)
  ADD ("later", 2, format_time);
  ADD ("clock", 1, format_time);
  ADD ("interval_start", 3, interval_start);
  ADD ("interval_stop", 3, interval_stop);
  ADD ("size", 2, size);
  ADD ("fingerprint", 3, fingerprint);
  ADD ("agree", 2, agree);
  ADD ("date_in_name", 1, date_in_name);
  ADD ("names_file", 2, names_file);
}
