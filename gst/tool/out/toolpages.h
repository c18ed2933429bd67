/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes a report's page and tables into its @folder, from the queries in
 * page/queries.sql. A failure is left in @sql's error. */

#pragma once

#include "toolsql.h"

/* Marks the files that are missing, or that someone else has changed. */
void tool_pages_check (ToolSql *sql, const gchar *folder);

/* Replaces the files that are out of date. Unless it @is_exact, a large table
 * may wait for an hour. */
void tool_pages_write (ToolSql *sql, const gchar *folder, gboolean is_exact);
