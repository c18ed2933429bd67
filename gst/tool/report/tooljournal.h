/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A report's file events.jsonl, which has a JSON object on each line. It is a
 * stored format, which docs/report.md describes. */

#pragma once

#include <gst/gst.h>

#define TOOL_JOURNAL_NAME "events.jsonl"

/* It is for one thread at a time. */
typedef struct _ToolJournal ToolJournal;

/* Whether @folder has one, of any version. */
gboolean tool_journal_exists (const gchar *folder);

/* Locks @folder, opens its journal or starts one, and gives each of its lines
 * but the first to @func. A last one that is torn is cut off. */
ToolJournal *tool_journal_open (
    const gchar *folder, GFunc func, gpointer data, GError **error);

/* Adds a @line with its newline. What cannot be written waits in memory. */
void tool_journal_append (ToolJournal *self, const gchar *line);

/* Writes what waits. Returns the descriptor to sync, or -1. */
gint tool_journal_flush (ToolJournal *self, GError **error);

/* Replaces all but the first line by @lines, at once. */
gboolean tool_journal_rewrite (
    ToolJournal *self, const GString *lines, GError **error);

/* The record on @line, or NULL. Whole numbers are of G_TYPE_INT64, and objects
 * and nested arrays are left out. */
GstStructure *tool_journal_parse (const gchar *line);

/* A number of any type, or 0. */
gdouble tool_journal_get_number (
    const GstStructure *record, const gchar *field);

/* Replaces the file at @path, at once, by @head and then @body. */
gboolean tool_journal_replace_file (
    const gchar *path, const gchar *head, const GString *body, GError **error);
