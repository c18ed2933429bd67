/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "toolconsole.h"

/* Each row of the @query names a reading, and seconds that it gives up. */
static void
cede (ToolSql *sql, const gchar *query, ToolRows *reading)
{
  ToolRows *spans = tool_sql_query (sql, query, "r:reading", reading);

  while (tool_sql_next (sql, spans))
    tool_sql_run (sql, "cede", "r:span", spans);
}

static void
settle_rivals (ToolStore *store)
{
  ToolSql *sql = &store->sql;
  ToolRows *rows = tool_sql_query (sql, "rank", "");

  while (tool_sql_next (sql, rows)) {
    tool_sql_run (sql, "find-taken", "r:reading", rows);
    cede (sql, "find-near-damage", rows);
    tool_sql_run (sql, "find-taken", "r:reading", rows);
    cede (sql, "find-given-back", rows);
    cede (sql, "find-taken", rows);
  }
  rows = tool_sql_query (sql, "finish-settling", "");
  while (tool_sql_next (sql, rows)) {
    g_autofree gchar *length =
        tool_console_clock (sqlite3_column_double (rows, 1), 1);

    tool_store_warn (store, sqlite3_column_int (rows, 0),
        "For %s of this recording, the report keeps the results that it had "
        "from %s",
        length, tool_rows_get_text (rows, 2));
  }
}

void
tool_settle (ToolStore *store, gboolean closes_all)
{
  tool_sql_begin (&store->sql);
  if (closes_all)
    tool_sql_run (&store->sql, "close-readings", "");
  if (tool_sql_run (&store->sql, "settle-singles", ""))
    settle_rivals (store);
  tool_sql_run (&store->sql, "hide", "");
  if (tool_sql_commit (&store->sql))
    tool_files_sweep (store);
}
