/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "gst/media/record/gstclhidden.h"
#include "toolconsole.h"
#include "tooldate.h"
#include "toolreport.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define STORE_NAME "report.sqlite"
#define JOURNAL_NAME "events.jsonl"
#define KEPT_NAME "events-1.jsonl"
#define STORE_VERSION 2
#define DAMAGED \
  "is damaged or missing, and is left alone. The clips and pictures are not " \
  "harmed, and the page and the tables have the results up to their last " \
  "writing. Put back a copy of the store, or try SQLite's .recover on it, or " \
  "name another folder."
/* The tables that version 1 did not have. */
#define NEW_NAMES 3
/* Bytes of a file's start that are searched for its version or its interval. */
#define HEAD_SIZE 4096
/* Bytes. A larger store would hold up the cameras while it was checked whole,
 * so its damage is found when that part is read. */
#define LARGEST_CHECKED (32 << 20)

static gboolean
exists (const gchar *folder, const gchar *name)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  GStatBuf status;

  return g_lstat (path, &status) == 0;
}

/* The parts of a file's start that @pattern captures, from index 1, or NULL. */
static GStrv
search_head (const gchar *folder, const gchar *name, const gchar *pattern)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  gint fd = g_open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
  gchar head[HEAD_SIZE] = "";
  gboolean is_read = fd >= 0 && read (fd, head, sizeof head - 1) > 0;

  if (fd >= 0)
    close (fd);
  return is_read && g_regex_match_simple (pattern, head, G_REGEX_RAW, 0) ?
      g_regex_split_simple (pattern, head, G_REGEX_RAW, 0) :
      NULL;
}

/* The version in the first line of a journal, or 0. */
static gdouble
read_version (const gchar *folder, const gchar *name)
{
  g_auto (GStrv) parts = search_head (
      folder, name, "^(?=.*\"type\": *\"report\").*\"version\": *(\\d+)");

  return parts ? g_ascii_strtod (parts[1], NULL) : 0;
}

/* Version 1 has its interval only in the rows of counts.csv. In seconds. */
static gdouble
read_interval (const gchar *folder)
{
  g_auto (GStrv) bounds = search_head (folder, "counts.csv",
      ",(\\d[-+:T\\d]*\\.\\d{3}[-+:\\d]*),(\\d[-+:T\\d]*\\.\\d{3}[-+:\\d]*),");

  return !bounds ?
      0 :
      tool_date_parse (bounds[1], NULL) ?
      (tool_date_parse (bounds[2], NULL) - tool_date_parse (bounds[1], NULL)) /
          1e6 :
      g_ascii_strtod (bounds[2], NULL) - g_ascii_strtod (bounds[1], NULL);
}

gboolean
tool_report_exists (const gchar *folder)
{
  return exists (folder, STORE_NAME) || exists (folder, KEPT_NAME) ||
      read_version (folder, JOURNAL_NAME) > 0;
}

/* Says what is wrong with the file @name, and what to do. Returns FALSE. */
static gboolean
refuse (ToolStore *self, const gchar *name, const gchar *fault)
{
  return tool_fail (&self->sql.error, TOOL_ERROR_USAGE, "%s/%s %s",
      self->folder, name, fault);
}

static gboolean
refuse_later (ToolStore *self, const gchar *name, gdouble version)
{
  return tool_fail (&self->sql.error, TOOL_ERROR_USAGE,
      "%s/%s is of version %g, from a later release, and is left alone. Use "
      "that release, or name another folder.",
      self->folder, name, version);
}

GError *
tool_store_take_error (ToolStore *self)
{
  if (self->sql.code == SQLITE_CORRUPT || self->sql.code == SQLITE_NOTADB) {
    self->is_damaged = TRUE;
    g_clear_error (&self->sql.error);
    refuse (self, STORE_NAME, DAMAGED);
  }
  return tool_sql_take_error (&self->sql);
}

void
tool_store_warn (ToolStore *self, gint reading, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *reason = g_strdup_vprintf (format, args);
  va_end (args);

  if (!g_hash_table_add (
          self->given, g_strdup_printf ("%d %s", reading, reason)))
    return;

  ToolWarning warning = { .reading = reading,
    .reason = g_utf8_make_valid (reason, -1) };
  g_queue_push_tail (&self->warnings, g_memdup2 (&warning, sizeof warning));
}

gboolean
tool_store_add (ToolStore *self, gint reading, const gchar *line)
{
  ToolSql *sql = &self->sql;
  g_autoptr (ToolRows) record =
      tool_sql_query (sql, "parse", "i:reading s:line", reading, line);

  if (!tool_sql_next (sql, record))
    return FALSE;

  /* The second column says whether the store has the record's reading. */
  const gchar *type = tool_rows_get_text (record, 0);
  g_autofree gchar *script = g_strconcat ("add-", type, NULL);
  if (sqlite3_column_int (record, 1) || g_str_equal (type, "reading"))
    tool_sql_run (sql, tool_sql_has_script (sql, script) ? script : "add-other",
        "r:record", record);

  /* A member is missing, or is of another type. */
  if (sql->code != SQLITE_CONSTRAINT && sql->code != SQLITE_MISMATCH)
    return TRUE;
  g_error_free (tool_sql_take_error (sql));
  return FALSE;
}

guint
tool_store_add_lines (ToolStore *self, const gchar *path)
{
  FILE *file = g_fopen (path, "re");
  g_autofree gchar *line = NULL;
  gsize room = 0;
  gssize length;
  guint damaged = 0;

  while (file && !self->sql.error &&
      (length = getline (&line, &room, file)) > 0 && line[length - 1] == '\n') {
    /* A power cut can leave zeros before what was written after it. */
    const gchar *start = line + length - 1;

    while (start > line && start[-1])
      start--;
    damaged +=
        !g_utf8_validate (start, -1, NULL) || !tool_store_add (self, 0, start);
  }
  if (!file || ferror (file))
    tool_fail (&self->sql.error, TOOL_ERROR_OUTPUT, "Cannot read %s: %s", path,
        g_strerror (errno));
  if (file)
    fclose (file);
  return damaged;
}

static void
connect_to (ToolStore *self, const gchar *path)
{
  tool_sql_close (&self->sql);
  tool_sql_open (&self->sql, path);
  tool_functions_register (&self->sql, &self->folders);
}

/* The journal leaves its name only when the store is built, and the store gets
 * its own after that. So a takeover that is killed starts again. */
static void
take_over (ToolStore *self, const gchar *path)
{
  g_autofree gchar *kept = g_build_filename (self->folder, KEPT_NAME, NULL);

  tool_console_say ("Taking over the report %s from version 1", self->folder);
  tool_sql_run (&self->sql, "connect", "");
  tool_sql_begin (&self->sql);
  guint damaged = tool_store_add_lines (self, path);
  tool_sql_run (&self->sql, "close-readings", "");
  tool_sql_run (&self->sql, "finish-takeover", "d:interval",
      read_interval (self->folder));
  if (!tool_sql_commit (&self->sql))
    return;
  if (damaged > 0)
    tool_console_say (
        "%s: warning: %u damaged lines of its journal are passed over",
        self->folder, damaged);
  if (!g_str_equal (path, kept) && !gst_cl_rename_exclusive (path, kept))
    tool_fail (&self->sql.error, TOOL_ERROR_OUTPUT, "Cannot write %s: %s", kept,
        g_strerror (errno));
}

/* Builds a store under a hidden name: from the @journal of that name, or else
 * as a copy of the open one if it @is_restored, or else empty. */
static void
build (ToolStore *self, const gchar *path, const gchar *journal,
    gboolean is_restored)
{
  GError *cause = NULL;
  g_autofree gchar *old =
      journal ? g_build_filename (self->folder, journal, NULL) : NULL;
  GstClHidden *file = gst_cl_hidden_new (path, old, &cause);

  /* On a network share, this lock would conflict with SQLite's own. */
  if (file)
    flock (file->fd, LOCK_UN);
  if (file && is_restored) {
    tool_sql_run (&self->sql, "copy", "s:path", file->hidden);
  } else if (file) {
    connect_to (self, file->hidden);
    tool_sql_run (&self->sql, "create", "");
    if (journal)
      take_over (self, old);
    tool_sql_close (&self->sql);
  }
  if (file)
    g_free (gst_cl_hidden_close (
        file, self->sql.error ? GST_CL_DISCARD : GST_CL_REPLACE, &cause));
  tool_check_output (cause, &self->sql.error);
}

static gboolean
lock_folder (ToolStore *self)
{
  if (self->folder_fd > 0)
    close (self->folder_fd);
  self->folder_fd = g_mkdir_with_parents (self->folder, 0777) == 0 ?
      g_open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0) :
      -1;
  if (self->folder_fd < 0)
    return tool_fail (&self->sql.error, TOOL_ERROR_OUTPUT,
        "Cannot write %s: %s", self->folder, g_strerror (errno));
  return flock (self->folder_fd, LOCK_EX | LOCK_NB) == 0 ||
      errno != EWOULDBLOCK ||
      tool_fail (&self->sql.error, TOOL_ERROR_USAGE,
          "Another program is using the report %s. Stop it, or name another "
          "folder.",
          self->folder);
}

/* A report of version 1, which @has_journal, has all but the first three. */
static gboolean
check_names (ToolStore *self, gboolean has_journal)
{
  static const gchar *const names[] = { "objects.csv", "visits.csv",
    "movements.csv", JOURNAL_NAME, KEPT_NAME, "index.html", "inputs.csv",
    "events.csv", "crossings.csv", "counts.csv", "page/recordings.js" };

  for (guint i = 0; i < (has_journal ? NEW_NAMES : G_N_ELEMENTS (names)); i++) {
    if (exists (self->folder, names[i]))
      return refuse (self, names[i],
          "is not a report's journal, page or table, and would be overwritten. "
          "Move it, or name another folder.");
  }
  return TRUE;
}

gboolean
tool_store_open (ToolStore *self)
{
  g_autofree gchar *path = g_build_filename (self->folder, STORE_NAME, NULL);
  gboolean was_open = self->sql.db != NULL;

  if (!lock_folder (self))
    return FALSE;

  gboolean has_store = exists (self->folder, STORE_NAME);
  gboolean has_kept = read_version (self->folder, KEPT_NAME) == 1;
  gdouble version = read_version (self->folder, JOURNAL_NAME);
  gboolean is_restored = !has_store && version == STORE_VERSION;
  const gchar *journal = version == 1                  ? JOURNAL_NAME :
      has_kept && !exists (self->folder, JOURNAL_NAME) ? KEPT_NAME :
                                                         NULL;
  if (version > STORE_VERSION)
    return refuse_later (self, JOURNAL_NAME, version);
  if (version == 1 && (has_store || has_kept))
    return refuse (self, JOURNAL_NAME,
        "is of version 1, in a report that has been taken over already. Move "
        "it to a folder of its own.");
  if (is_restored && !was_open)
    return refuse (self, STORE_NAME, DAMAGED);
  if (!has_store &&
      (is_restored || was_open || check_names (self, journal != NULL)))
    build (self, path, journal, is_restored);
  if (self->sql.error)
    return FALSE;

  connect_to (self, path);
  version = tool_sql_run (&self->sql, "version", "");
  if (version > STORE_VERSION)
    return refuse_later (self, STORE_NAME, version);
  if (version < STORE_VERSION ||
      !tool_sql_run (&self->sql, "is-whole", "i:largest", LARGEST_CHECKED))
    return refuse (self, STORE_NAME, DAMAGED);
  tool_sql_run (&self->sql, "connect", "");
  tool_sql_run (&self->sql, "follow-changes", "");
  gst_cl_hidden_recover (self->folder, NULL);
  return !is_restored;
}
