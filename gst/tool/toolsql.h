/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs named scripts of SQL. They are in the resources, each after a line
 * `-- name: NAME`. After a line `-- constant: $NAME = VALUE, REASON`, that
 * stands for its value in the file. A connection keeps its first error and
 * ignores the calls after it, so callers check once, at the end. It is for one
 * thread at a time.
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

typedef void (*ToolSqlFunction) (sqlite3_context *, gint, sqlite3_value **);
#define TOOL_SQL_FUNCTION(name) \
  static void name (sqlite3_context *call, gint count, sqlite3_value **values)

/* Opens the file at @path, which must exist. Its scripts get the functions
 * later(), seconds(), interval_start() and interval_stop(), for times. */
void tool_sql_open (ToolSql *self, const gchar *path);
/* It keeps the error. */
void tool_sql_close (ToolSql *self);

void tool_sql_add_function (ToolSql *self, const gchar *name, gint count,
    ToolSqlFunction function, gpointer data);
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

/* A transaction. If anything in it fails, it is rolled back. The commit runs
 * the script `commit`, and returns whether there is no error. */
void tool_sql_begin (ToolSql *self);
gboolean tool_sql_commit (ToolSql *self);

/* Whether the file is no longer at its path. */
gboolean tool_sql_has_moved (ToolSql *self);

/* Returns the error, if there is one, and lets the connection go on. */
GError *tool_sql_take_error (ToolSql *self);

static inline const gchar *
tool_sql_get_text (sqlite3_value *value)
{
  return (const gchar *) sqlite3_value_text (value);
}

static inline const gchar *
tool_rows_get_text (ToolRows *rows, gint column)
{
  return (const gchar *) sqlite3_column_text (rows, column);
}
