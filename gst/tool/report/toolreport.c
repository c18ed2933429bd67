/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "toolconsole.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolformat.h"
#include "toolstop.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

/* How often the keeper looks at the news and the disk. */
#define TICK (G_TIME_SPAN_SECOND / 2)
/* How often the page and the tables are made. A camera tells every 20 seconds
 * that it is being watched, so they are under a minute behind. */
#define REFRESH (15 * G_TIME_SPAN_SECOND)
/* Bytes of lines that no longer count, below which a journal is left as it is
 * while it is in use. */
#define LEAST_WASTE (64 << 10)
#define DEFAULT_MINUTES 15

static GPtrArray *reports;

static void
write_locked (ToolReport *self, guint reading, GstStructure *record)
{
  g_autofree gchar *now = tool_date_format (g_get_real_time ());
  GString *line = g_string_new (NULL);

  gst_structure_set (record, "reading", G_TYPE_UINT, reading, NULL);
  if (gst_structure_has_name (record, "end"))
    gst_structure_set (record, "written", G_TYPE_STRING, now, NULL);
  tool_format_json (record, line);
  gst_structure_free (record);
  tool_journal_append (self->journal, line->str);
  g_queue_push_tail (&self->news, g_string_free (line, FALSE));
}

void
tool_report_write (ToolReport *self, guint reading, GstStructure *record)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  write_locked (self, reading, record);
}

gboolean
tool_report_is_own (const GstStructure *record)
{
  static const gchar *const types[] = { "view", "watched", "label", NULL };

  return g_strv_contains (types, gst_structure_get_name (record));
}

void
tool_report_add (const ToolInput *input, const GstStructure *record)
{
  if (!input->report || input->is_earlier)
    return;

  const GValue *field = gst_structure_get_value (record, TOOL_REPORT_FIELD);
  const GstStructure *own = field ? gst_value_get_structure (field) : NULL;
  GstStructure *copy = gst_structure_copy (record);

  gst_structure_remove_field (copy, TOOL_REPORT_FIELD);
  for (gint i = 0; own && i < gst_structure_n_fields (own); i++) {
    const gchar *name = gst_structure_nth_field_name (own, i);

    gst_structure_set_value (copy, name, gst_structure_get_value (own, name));
  }
  tool_report_write (input->report, input->reading, copy);
}

/* Under the lock. Adds to @files what @name's would be, and returns whether
 * none of those is taken. */
static gboolean
is_free (const ToolInput *input, const gchar *name, GValue *files)
{
  static const gchar *const endings[] = { ".mp4", ".mkv", ".jpg" };
  const ToolSettings *s = input->settings;
  const gchar *const folders[] = { s->clips, s->clips, s->snapshots };

  for (guint i = 0; i < G_N_ELEMENTS (endings); i++) {
    g_autofree gchar *file = g_strconcat (name, endings[i], NULL);
    g_autofree gchar *folder =
        g_build_filename (folders[i], input->subfolder, NULL);
    g_autofree gchar *path = g_build_filename (folder, file, NULL);
    GValue listed = G_VALUE_INIT;
    GStatBuf status;

    g_mkdir_with_parents (folder, 0777);
    g_value_take_string (g_value_init (&listed, G_TYPE_STRING),
        tool_store_relate (&input->report->store, path));
    gboolean is_taken = g_lstat (path, &status) == 0 ||
        g_hash_table_contains (
            input->report->listed, g_value_get_string (&listed));
    gst_value_array_append_and_take_value (files, &listed);
    if (is_taken)
      return FALSE;
  }
  return TRUE;
}

void
tool_report_claim (const ToolInput *input, guint event, gchar **name)
{
  ToolReport *self = input->report;

  if (!self)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree gchar *wanted = g_strdup (*name);
  GValue files = G_VALUE_INIT;

  for (guint number = 2;
       !is_free (input, *name, gst_value_array_init (&files, 0)); number++) {
    g_value_unset (&files);
    g_free (*name);
    *name = g_strdup_printf ("%s-%u", wanted, number);
  }
  for (guint i = 0; i < gst_value_array_get_size (&files); i++)
    g_hash_table_add (self->listed,
        g_value_dup_string (gst_value_array_get_value (&files, i)));

  GstStructure *claim =
      gst_structure_new ("claim", "event", G_TYPE_UINT, event, NULL);
  gst_structure_take_value (claim, "files", &files);
  write_locked (self, input->reading, claim);
  /* A file's events can fill a disk within a tick. */
  if (self->keep_size || self->keep_days)
    g_cond_signal (&self->cond);
}

void
tool_report_set_path (const ToolInput *input, GstStructure *record,
    const gchar *field, const gchar *path)
{
  g_autofree gchar *listed =
      input->report ? tool_store_relate (&input->report->store, path) : NULL;

  if (listed)
    gst_structure_set (record, field, G_TYPE_STRING, listed, NULL);
}

/* GStreamer and the C library both begin their words for it so. */
static gboolean
makes_room (ToolReport *self, const GError *failure)
{
  if (!(self->keep_size || self->keep_days) ||
      !strstr (failure->message, "No space left"))
    return FALSE;
  g_atomic_int_inc (&self->times_full);
  g_cond_signal (&self->cond);
  return TRUE;
}

gboolean
tool_report_makes_room (const ToolInput *input, const GError *failure)
{
  return input->report && makes_room (input->report, failure);
}

static gchar *
pop_news (ToolReport *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_queue_pop_head (&self->news);
}

static gboolean
sync_journal (ToolReport *self, GError **error)
{
  g_mutex_lock (&self->lock);
  gint fd = tool_journal_flush (self->journal, error);
  g_mutex_unlock (&self->lock);
  return fd >= 0 && g_fsync (fd) == 0;
}

void
tool_report_catch_up (ToolReport *self)
{
  gchar *line;

  while ((line = pop_news (self))) {
    ToolEntry *entry = tool_catalog_add (&self->catalog, line);
    const gchar *source =
        entry ? tool_record_get_text (entry->head, "source") : NULL;

    self->is_stale = TRUE;
    g_free (line);
    if (!entry || !entry->is_open || entry->is_camera ||
        !tool_entry_has_succeeded (entry))
      continue;
    entry->is_open = FALSE;
    /* The new results must outlast a power cut before the old ones go. */
    if (tool_catalog_find (&self->catalog, source)->len > 1 &&
        sync_journal (self, NULL))
      tool_report_withdraw_replaced (self, source);
  }
}

/* Drops the lines that no longer count. If there is no room for that, they
 * stay. */
static void
compact (ToolReport *self)
{
  g_autoptr (GString) lines = tool_catalog_dump (&self->catalog);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gsize bytes = lines->len;

  for (GList *link = self->news.head; link; link = link->next)
    g_string_append (lines, link->data);
  if (tool_journal_rewrite (self->journal, lines, NULL)) {
    self->catalog.bytes = bytes;
    self->catalog.dead_bytes = 0;
  }
}

static void
tend (ToolReport *self, gboolean refreshes, gboolean is_last)
{
  g_autoptr (GError) error = NULL;
  const ToolCatalog *catalog = &self->catalog;
  gsize before = catalog->bytes;

  tool_report_catch_up (self);
  tool_report_keep_limits (self);
  if (catalog->bytes != before || refreshes)
    sync_journal (self, &error);
  if (catalog->dead_bytes >
      (is_last ? 0 : MAX (LEAST_WASTE, catalog->bytes / 2)))
    compact (self);
  /* The tables count against the limit too. */
  while (refreshes && self->is_stale &&
      tool_pages_write (&self->pages, catalog, &error)) {
    self->is_stale = FALSE;
    tool_report_keep_limits (self);
  }

  if (error && !self->has_failed && (is_last || !makes_room (self, error))) {
    self->has_failed = TRUE;
    tool_console_say ("%s", error->message);
    tool_stop ();
  }
}

static gpointer
keep (gpointer data)
{
  ToolReport *self = data;
  gint64 due = 0;

  for (gboolean is_closing = FALSE; !is_closing;) {
    gboolean refreshes = g_get_monotonic_time () >= due;

    tend (self, refreshes, FALSE);
    if (refreshes)
      due = g_get_monotonic_time () + REFRESH;

    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
    if (!self->is_closing)
      g_cond_wait_until (
          &self->cond, &self->lock, g_get_monotonic_time () + TICK);
    is_closing = self->is_closing;
  }
  tool_report_catch_up (self);
  TOOL_FOR_EACH_NODE (node, self->catalog.entries)
    ((ToolEntry *) g_tree_node_value (node))->is_open = FALSE;
  self->is_stale = TRUE;
  tend (self, TRUE, TRUE);
  return NULL;
}

static void
load_line (gpointer line, gpointer catalog)
{
  tool_catalog_add (catalog, line);
}

static gboolean
check_names (const ToolReport *self, GError **error)
{
  for (guint i = 0; i < TOOL_PAGES_COUNT && !tool_journal_exists (self->folder);
       i++) {
    g_autofree gchar *path =
        g_build_filename (self->folder, tool_pages_names[i], NULL);
    GStatBuf status;

    if (g_lstat (path, &status) == 0)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "%s is not a report's, and would be overwritten. Name another "
          "folder.",
          path);
  }
  return TRUE;
}

static gboolean
open_report (ToolReport *self, GPtrArray *all, GError **error)
{
  tool_catalog_init (&self->catalog);
  if (!check_names (self, error) ||
      !(self->journal = tool_journal_open (
            self->folder, load_line, &self->catalog, error)))
    return FALSE;
  if (self->catalog.damaged > 0)
    tool_console_say (
        "%s: warning: %u damaged lines of its journal are passed over",
        self->folder, self->catalog.damaged);

  self->pages = (ToolPages){ self->folder,
    (self->interval ? self->interval : DEFAULT_MINUTES) * G_TIME_SPAN_MINUTE };
  tool_store_init (&self->store, self->folder, all);
  for (guint i = 0; i < self->inputs->len; i++) {
    const ToolSettings *s = ((ToolInput *) self->inputs->pdata[i])->settings;

    if (s->given_clips)
      tool_store_add_folder (&self->store, s->given_clips);
    if (s->given_snapshots)
      tool_store_add_folder (&self->store, s->given_snapshots);
  }
  tool_report_resume (self, self->warnings);
  tool_report_keep_limits (self);
  self->is_stale = TRUE;
  return TRUE;
}

static ToolReport *
find_report (const ToolSettings *s)
{
  g_autofree gchar *wanted = g_canonicalize_filename (s->report, NULL);

  for (guint i = 0; i < reports->len; i++) {
    g_autofree gchar *folder = g_canonicalize_filename (
        ((ToolReport *) reports->pdata[i])->folder, NULL);

    if (g_str_equal (folder, wanted))
      return reports->pdata[i];
  }

  ToolReport *self = g_new (ToolReport, 1);
  *self = (ToolReport){ s->report, s->keep_size, s->keep_days, s->interval,
    g_ptr_array_new (), .warnings = g_ptr_array_new (),
    .listed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  g_ptr_array_add (reports, self);
  return self;
}

gboolean
tool_reports_open (GPtrArray *inputs, GError **error)
{
  reports = g_ptr_array_new ();
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];
    const ToolSettings *s = input->settings;

    if (!s->report)
      continue;

    ToolReport *self = input->report = find_report (s);
    if (self->keep_size != s->keep_size || self->keep_days != s->keep_days ||
        self->interval != s->interval)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "keep-size, keep-days and interval must be the same for every input "
          "of the report %s. Give them on the command line.",
          s->report);
    g_ptr_array_add (self->inputs, input);
  }
  for (guint i = 0; i < reports->len; i++) {
    if (!open_report (reports->pdata[i], inputs, error))
      return FALSE;
  }
  return TRUE;
}

/* Takes @warning. Its camera may not be among this run's. */
static void
pass_on_warning (ToolReport *self, GstStructure *warning, ToolWarnFunc warn)
{
  guint reading = tool_journal_get_number (warning, "reading");
  const gchar *reason = tool_record_get_text (warning, "reason");

  for (guint i = 0; i < self->inputs->len; i++) {
    if (((ToolInput *) self->inputs->pdata[i])->reading == reading) {
      warn (self->inputs->pdata[i], "%s", reason);
      gst_structure_free (warning);
      return;
    }
  }
  tool_console_say (
      "%s: warning: %s", tool_record_get_text (warning, "input"), reason);
  tool_report_write (self, reading, warning);
}

void
tool_reports_start (ToolWarnFunc warn)
{
  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];

    while (self->warnings->len > 0)
      pass_on_warning (self, g_ptr_array_steal_index (self->warnings, 0), warn);
    self->keeper = g_thread_new ("keeper", keep, self);
  }
}

gboolean
tool_reports_close (void)
{
  gboolean ok = TRUE;

  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];
    g_autofree gchar *page = g_build_filename (
        self->folder, tool_pages_names[TOOL_PAGES_INDEX], NULL);

    g_mutex_lock (&self->lock);
    self->is_closing = TRUE;
    g_cond_signal (&self->cond);
    g_mutex_unlock (&self->lock);
    g_thread_join (self->keeper);
    if (!self->has_failed)
      tool_console_say (
          "Open %s in a browser to look through the report", page);
    ok &= !self->has_failed;
  }
  return ok;
}
