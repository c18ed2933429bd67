/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsql.h"

#include "tooldate.h"
#include "toolerror.h"

#include <errno.h>
#include <gio/gio.h>
#include <math.h>
#include <string.h>

#define RESOURCES "/org/freedesktop/gstreamer/clvision/sql/"
/* Milliseconds for which another connection's query is waited for. */
#define BUSY_TIMEOUT 2000
#define MS G_TIME_SPAN_MILLISECOND

/* A statement is prepared when it is first reached, since it may need what the
 * ones before it create. */
typedef struct {
  gchar *text;
  const gchar *unprepared;
  GPtrArray *statements;
} Script;

static void
finalize (gpointer statement)
{
  sqlite3_finalize (statement);
}

static void
free_script (gpointer data)
{
  Script *script = data;

  g_ptr_array_unref (script->statements);
  g_free (script->text);
  g_free (script);
}

static void
load_scripts (ToolSql *self, const gchar *file)
{
  g_autofree gchar *path = g_strconcat (RESOURCES, file, NULL);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (path, 0, NULL);
  g_autoptr (GString) text = g_string_new (g_bytes_get_data (bytes, NULL));
  g_auto (GStrv) constants = g_regex_split_simple (
      "^-- constant: (\\S+) = (\\S+)[,.] ", text->str, G_REGEX_MULTILINE, 0);

  for (gchar **constant = constants + 1; *constant; constant += 3)
    g_string_replace (text, constant[0], constant[1], 0);

  g_auto (GStrv) parts = g_regex_split_simple (
      "^-- name: (\\S+)$", text->str, G_REGEX_MULTILINE, 0);
  for (gchar **part = parts + 1; *part; part += 2) {
    Script script = { .text = g_strdup (g_strstrip (part[1])),
      .statements = g_ptr_array_new_with_free_func (finalize) };

    script.unprepared = script.text;
    g_hash_table_insert (
        self->scripts, g_strdup (*part), g_memdup2 (&script, sizeof script));
  }
}

/* Returns whether @result is no failure. */
static gboolean
check (ToolSql *self, gint result)
{
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
    return TRUE;
  if (self->error)
    return FALSE;

  /* SQLite has a code for a full disk, but none for a full quota. */
  gint cause = result == SQLITE_IOERR || result == SQLITE_CANTOPEN ?
      sqlite3_system_errno (self->db) :
      0;
  self->code = result;
  return tool_fail (&self->error,
      result == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT ?
          TOOL_ERROR_NO_SPACE :
          TOOL_ERROR_OUTPUT,
      "Cannot use %s: %s", self->path,
      result == SQLITE_FULL ? g_strerror (ENOSPC) :
          cause             ? g_strerror (cause) :
                              sqlite3_errmsg (self->db));
}

/* A MOMENT is a time in ISO 8601, or else a number of seconds from an input's
 * start. A time keeps the zone in which it was written. */
typedef struct {
  gint64 microseconds;
  /* NULL for a number. */
  GTimeZone *zone;
} Moment;

static Moment
read_moment (sqlite3_value *value)
{
  Moment moment = { .zone = NULL };

  moment.microseconds = sqlite3_value_type (value) == SQLITE_TEXT ?
      tool_date_parse (tool_sql_get_text (value), &moment.zone) :
      llround (sqlite3_value_double (value) * 1000) * MS;
  return moment;
}

static void
return_moment (sqlite3_context *call, Moment moment)
{
  if (moment.zone)
    sqlite3_result_text (call,
        tool_date_format_in (moment.zone, moment.microseconds), -1, g_free);
  else
    sqlite3_result_double (
        call, (gdouble) moment.microseconds / G_USEC_PER_SEC);
}

/* later (TIME, SECONDS), which is NULL if there is no such time. */
TOOL_SQL_FUNCTION (later)
{
  Moment moment = read_moment (values[0]);
  g_autoptr (GTimeZone) zone = moment.zone;
  gboolean is_time = zone && moment.microseconds > 0;

  moment.microseconds += sqlite3_value_double (values[1]) * G_USEC_PER_SEC;
  if (is_time && moment.microseconds > 0)
    return_moment (call, moment);
}

/* seconds (MOMENT): since 1970, or the number itself. */
TOOL_SQL_FUNCTION (seconds)
{
  Moment moment = read_moment (values[0]);

  g_clear_pointer (&moment.zone, g_time_zone_unref);
  return_moment (call, moment);
}

/* (MOMENT, MILLISECONDS): the start of the interval of that length which MOMENT
 * is in, or with user data the stop of the one that starts at MOMENT. */
TOOL_SQL_FUNCTION (find_edge)
{
  Moment moment = read_moment (values[0]);
  g_autoptr (GTimeZone) zone = moment.zone;
  GTimeSpan length = MAX (sqlite3_value_int64 (values[1]), 1) * MS;
  gboolean is_stop = sqlite3_user_data (call) != NULL;

  if (zone)
    moment.microseconds = (is_stop ? tool_date_add : tool_date_round_down) (
        zone, moment.microseconds, length);
  else
    moment.microseconds += is_stop ? length : -(moment.microseconds % length);
  return_moment (call, moment);
}

void
tool_sql_add_function (ToolSql *self, const gchar *name, gint count,
    ToolSqlFunction function, gpointer data)
{
  if (!self->error)
    check (self,
        sqlite3_create_function (
            self->db, name, count, SQLITE_UTF8, data, function, NULL, NULL));
}

void
tool_sql_open (ToolSql *self, const gchar *path)
{
  g_auto (GStrv) files = g_resources_enumerate_children (RESOURCES, 0, NULL);
  /* SQLite would take a relative path that starts with file: for a URI. */
  g_autofree gchar *plain =
      g_strconcat (g_path_is_absolute (path) ? "" : "./", path, NULL);

  /* Each trigger opens small tables, which must cost neither a lock nor a cache
   * that is allocated whole. After the first connection, these do nothing. */
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, FALSE);
  sqlite3_config (SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
  self->path = g_utf8_make_valid (path, -1);
  self->scripts =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_script);
  for (gchar **file = files; *file; file++)
    load_scripts (self, *file);
  if (check (self,
          sqlite3_open_v2 (plain, &self->db,
              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)))
    sqlite3_busy_timeout (self->db, BUSY_TIMEOUT);
  tool_sql_add_function (self, "later", 2, later, NULL);
  tool_sql_add_function (self, "seconds", 1, seconds, NULL);
  tool_sql_add_function (self, "interval_start", 2, find_edge, NULL);
  tool_sql_add_function (self, "interval_stop", 2, find_edge, self);
}

void
tool_sql_close (ToolSql *self)
{
  g_clear_pointer (&self->scripts, g_hash_table_unref);
  g_clear_pointer (&self->db, sqlite3_close);
  g_clear_pointer (&self->path, g_free);
}

gboolean
tool_sql_has_script (ToolSql *self, const gchar *name)
{
  return g_hash_table_contains (self->scripts, name);
}

static void
bind_row (sqlite3_stmt *statement, ToolRows *row)
{
  for (gint i = 1; i <= sqlite3_bind_parameter_count (statement); i++) {
    const gchar *name = sqlite3_bind_parameter_name (statement, i) + 1;

    for (gint column = 0; column < sqlite3_column_count (row); column++) {
      if (g_str_equal (name, sqlite3_column_name (row, column)))
        sqlite3_bind_value (statement, i, sqlite3_column_value (row, column));
    }
  }
}

/* A parameter that the statement lacks has the index 0, which binds nothing. */
static void
bind (sqlite3_stmt *statement, gchar **parameters, va_list given)
{
  va_list args;

  va_copy (args, given);
  for (gchar **name = parameters; *name; name++) {
    gint i = sqlite3_bind_parameter_index (statement, *name + 1);

    if (**name == 'i')
      sqlite3_bind_int (statement, i, va_arg (args, gint));
    else if (**name == 'l')
      sqlite3_bind_int64 (statement, i, va_arg (args, gint64));
    else if (**name == 'd')
      sqlite3_bind_double (statement, i, va_arg (args, gdouble));
    else if (**name == 's')
      sqlite3_bind_text (
          statement, i, va_arg (args, const gchar *), -1, SQLITE_TRANSIENT);
    else
      bind_row (statement, va_arg (args, ToolRows *));
  }
  va_end (args);
}

static ToolRows *
start (ToolSql *self, const gchar *name, const gchar *parameters, va_list args)
{
  Script *script =
      self->error ? NULL : g_hash_table_lookup (self->scripts, name);
  g_auto (GStrv) names = g_strsplit (parameters, " ", -1);

  if (!script)
    tool_fail (&self->error, TOOL_ERROR_OUTPUT, "There is no query %s", name);
  for (guint i = 0; script && !self->error; i++) {
    sqlite3_stmt *statement = NULL;

    if (i == script->statements->len) {
      const gchar *rest;

      if (!check (self,
              sqlite3_prepare_v2 (
                  self->db, script->unprepared, -1, &statement, &rest)))
        break;
      script->unprepared = rest;
      g_ptr_array_add (script->statements, statement);
    }
    statement = script->statements->pdata[i];
    bind (statement, names, args);
    if (i + 1 == script->statements->len && !*script->unprepared)
      return statement;
    while (tool_sql_next (self, statement))
      continue;
  }
  return NULL;
}

ToolRows *
tool_sql_query (ToolSql *self, const gchar *name, const gchar *parameters, ...)
{
  va_list args;

  va_start (args, parameters);
  ToolRows *rows = start (self, name, parameters, args);
  va_end (args);
  return rows;
}

gboolean
tool_sql_next (ToolSql *self, ToolRows *rows)
{
  gint result = self->error || !rows ? SQLITE_DONE : sqlite3_step (rows);

  if (check (self, result) && result == SQLITE_ROW)
    return TRUE;
  sqlite3_reset (rows);
  return FALSE;
}

gdouble
tool_sql_run (ToolSql *self, const gchar *name, const gchar *parameters, ...)
{
  va_list args;

  va_start (args, parameters);
  g_autoptr (ToolRows) rows = start (self, name, parameters, args);
  va_end (args);
  return tool_sql_next (self, rows) ? sqlite3_column_double (rows, 0) : 0;
}

void
tool_sql_begin (ToolSql *self)
{
  if (!self->error)
    check (self, sqlite3_exec (self->db, "BEGIN IMMEDIATE", NULL, NULL, NULL));
}

gboolean
tool_sql_commit (ToolSql *self)
{
  tool_sql_run (self, "commit", "");
  if (self->error && self->db)
    sqlite3_exec (self->db, "ROLLBACK", NULL, NULL, NULL);
  return !self->error;
}

gboolean
tool_sql_has_moved (ToolSql *self)
{
  gint has_moved = TRUE;

  if (self->db)
    sqlite3_file_control (self->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  return has_moved;
}

GError *
tool_sql_take_error (ToolSql *self)
{
  self->code = SQLITE_OK;
  return g_steal_pointer (&self->error);
}
