/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs named scripts of SQL. They are in the resources, each after a line
 * `-- name: NAME`. A connection keeps its first error and ignores the calls
 * after it, so callers check once, at the end. It is for one thread at a time.
 */

#pragma once

#include <glib.h>
#include <sqlite3.h>

typedef struct {
  sqlite3 *db;
  gchar *path;
  GHashTable *scripts;
  /* A ToolError, and SQLite's primary result code if it is SQLite's. */
  GError *error;
  gint code;
} ToolSql;

/* A query's results, on one of its rows. Freeing it lets the query run again.
 */
typedef sqlite3_stmt ToolRows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ToolRows, sqlite3_reset)

/* Opens the file at @path, which must exist. */
void tool_sql_open (ToolSql *self, const gchar *path);
/* It keeps the error. */
void tool_sql_close (ToolSql *self);

gboolean tool_sql_has_script (ToolSql *self, const gchar *name);

/* Runs a script's statements but the last, and returns that one's results, or
 * NULL after an error. @parameters names the arguments, between spaces, each
 * after its type: "i:" gint, "l:" gint64, "d:" gdouble and "s:" a string. An
 * "r:" is a ToolRows, whose columns are bound by their names. */
ToolRows *tool_sql_query (
    ToolSql *self, const gchar *name, const gchar *parameters, ...);

/* Goes to the next row. Returns FALSE if there is none. */
gboolean tool_sql_next (ToolSql *self, ToolRows *rows);

/* Runs all of a script, and returns the first value of its last statement, or
 * 0. */
gdouble tool_sql_run (
    ToolSql *self, const gchar *name, const gchar *parameters, ...);

static inline const gchar *
tool_rows_get_text (ToolRows *rows, gint column)
{
  return (const gchar *) sqlite3_column_text (rows, column);
}
