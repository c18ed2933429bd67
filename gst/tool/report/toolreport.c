/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport.h"

#include "tooldate.h"
#include "toolconsole.h"
#include "toolpages.h"
#include "toolreport-private.h"

/* The names that are remembered as taken, though no file may have them yet. */
#define RECENT_NAMES 1024

static GPtrArray *reports;
static GAsyncQueue *warnings;

gboolean
tool_report_makes_room (const ToolInput *input, const gchar *folder)
{
  if (!input->report || !tool_keeper_make_room (input->report, folder))
    return FALSE;
  g_async_queue_push (input->report->alarm, (gpointer) input);
  return TRUE;
}

gchar *
tool_reports_pop_warning (const ToolInput **input)
{
  g_autofree ToolWarning *warning = g_async_queue_try_pop (warnings);

  *input = warning ? warning->input : NULL;
  return warning ? warning->reason : NULL;
}

static void
add (const ToolInput *input, GstStructure *record)
{
  tool_inbox_add (&input->report->inbox, &input->reading, record);
}

void
tool_report_add (const ToolInput *input, const GstStructure *record)
{
  if (!input->report ||
      (input->is_earlier && !gst_structure_has_name (record, "warning")))
    return;

  const GValue *field = gst_structure_get_value (record, TOOL_REPORT_FIELD);
  const GstStructure *own = field ? gst_value_get_structure (field) : NULL;
  GstStructure *copy = gst_structure_copy (record);

  /* The store lists the files itself, from the report's folder. */
  gst_structure_remove_fields (
      copy, TOOL_REPORT_FIELD, "clip", "clips", "snapshot", "picture", NULL);
  for (gint i = 0; own && i < gst_structure_n_fields (own); i++) {
    const gchar *name = gst_structure_nth_field_name (own, i);

    gst_structure_set_value (copy, name, gst_structure_get_value (own, name));
  }
  add (input, copy);
}

void
tool_report_add_piece (const ToolInput *input, const ToolPiece *piece)
{
  if (!input->report || tool_is_camera (input))
    return;

  g_autofree gchar *marks = tool_marks_to_text (&piece->marks);
  add (input,
      gst_structure_new ("piece", "id", G_TYPE_INT,
          (gint) (piece - tool_input_get_piece (input, 0)), "start",
          G_TYPE_DOUBLE, tool_to_seconds (piece->start), "shift", G_TYPE_DOUBLE,
          tool_to_seconds (piece->shift), "date", G_TYPE_INT64, piece->own_date,
          "marks", G_TYPE_STRING, marks, NULL));
}

static void
set_path (const ToolInput *input, GstStructure *record, const gchar *path)
{
  g_autofree gchar *folder = g_path_get_dirname (path),
                   *name = g_path_get_basename (path);
  g_autofree gchar *listed =
      tool_folders_relate (&input->report->store.folders, folder, name);

  gst_structure_set (record, "path", G_TYPE_STRING, listed, NULL);
}

void
tool_report_add_picture (const ToolInput *input, GstStructure *record,
    const gchar *path, guint bytes)
{
  if (!input->report) {
    gst_structure_free (record);
    return;
  }
  set_path (input, record, path);
  gst_structure_set (record, "bytes", G_TYPE_UINT, bytes, NULL);
  add (input, record);
}

void
tool_report_add_file (const ToolInput *input, guint event, guint part,
    const gchar *path, GstClockTimeDiff start)
{
  if (!input->report)
    return;

  GstStructure *record = gst_structure_new ("file", "event", G_TYPE_UINT, event,
      "part", G_TYPE_UINT, part, "start", G_TYPE_DOUBLE,
      tool_to_seconds (start), NULL);
  if (path)
    set_path (input, record, path);
  add (input, record);
  /* A recording can fill a disk within a tick. */
  if (part > 0 && input->size >= 0 &&
      (input->report->limits.size || input->report->limits.days))
    tool_keeper_work (input->report, TOOL_KEEP_LIMITS);
}

void
tool_report_settle (const ToolInput *input)
{
  if (input->report && !input->is_earlier)
    tool_keeper_work (input->report, TOOL_KEEP_LIMITS);
}

/* Returns FALSE if another input has just claimed the name. */
static gboolean
reserve (ToolReport *self, const gchar *stem, gint copy)
{
  g_autofree gchar *name = g_strdup_printf ("%s/%d", stem, copy);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->inbox.lock);

  if (g_queue_find_custom (&self->names, name, (GCompareFunc) g_strcmp0))
    return FALSE;
  g_queue_push_head (&self->names, g_steal_pointer (&name));
  if (self->names.length > RECENT_NAMES)
    g_free (g_queue_pop_tail (&self->names));
  return TRUE;
}

static gchar *
list_stem (const ToolInput *input, const gchar *root, const gchar *name)
{
  g_autofree gchar *folder = g_build_filename (root, input->subfolder, NULL);

  g_mkdir_with_parents (folder, 0777);
  return tool_folders_relate (&input->report->store.folders, folder, name);
}

void
tool_report_claim (
    const ToolInput *input, const ToolPiece *piece, guint event, gchar **name)
{
  ToolReport *self = input->report;

  if (!self)
    return;

  g_autofree gchar *clip = list_stem (input, input->settings->clips, *name),
                   *snapshot =
                       list_stem (input, input->settings->snapshots, *name);
  ToolStems stems = { .clip = clip, .snapshot = snapshot };
  gboolean may_wait = input->size >= 0;
  gboolean is_taken = tool_files_are_taken (&self->store, stems, 1, FALSE);
  gint copy = 1;

  /* A recording that is read again gets the names that one reading would. Its
   * marks tell whether it is one, now or after a crash. They grow, so they are
   * otherwise stored ever more seldom. */
  if (is_taken || (event & (event - 1)) == 0)
    tool_report_add_piece (input, piece);
  if (is_taken && may_wait)
    tool_keeper_work (self, TOOL_TAKE_IN);

  g_autoptr (GMutexLocker) locker =
      may_wait ? g_mutex_locker_new (&self->lock) : NULL;
  if (may_wait)
    tool_files_move_aside (&self->store, input->reading, stems);
  while (tool_files_are_taken (&self->store, stems, copy, may_wait) ||
      !reserve (self, clip, copy))
    copy++;
  add (input,
      gst_structure_new ("claim", "event", G_TYPE_UINT, event, "clip",
          G_TYPE_STRING, clip, "snapshot", G_TYPE_STRING, snapshot, "copy",
          G_TYPE_INT, copy, NULL));
  if (copy > 1) {
    g_autofree gchar *plain = *name;

    *name = g_strdup_printf ("%s-%d", plain, copy);
  }
}

static gboolean
open_report (ToolReport *self, GPtrArray *all, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  ToolStore *store = &self->store;

  tool_folders_add (&store->folders, store->folder);
  for (guint i = 0; i < all->len; i++) {
    const ToolInput *input = all->pdata[i];

    for (guint j = 0; j < input->pieces->len; j++)
      tool_folders_protect (
          &store->folders, tool_input_get_piece (input, j)->path);
    if (input->report != self)
      continue;
    if (!g_ptr_array_find (self->inputs, input, NULL))
      g_ptr_array_add (self->inputs, (gpointer) input);
    self->limits.size = input->settings->keep_size;
    self->limits.days = input->settings->keep_days;
    if (input->settings->given_clips)
      tool_folders_add (&store->folders, input->settings->given_clips);
    if (input->settings->given_snapshots)
      tool_folders_add (&store->folders, input->settings->given_snapshots);
  }
  if (self->keeper) {
    tool_inbox_take_in (&self->inbox, store, FALSE);
    tool_resume_latecomers (store, self->inputs);
    return !(*error = tool_store_take_error (store));
  }
  if (tool_store_open (store))
    tool_inbox_open (&self->inbox, store);
  if (store->sql.db &&
      g_error_matches (store->sql.error, TOOL_ERROR, TOOL_ERROR_NO_SPACE) &&
      tool_keeper_make_room (self, store->folders.roots->pdata[0])) {
    g_error_free (tool_store_take_error (store));
    tool_limits_keep (&self->limits, store);
    tool_inbox_open (&self->inbox, store);
  }
  tool_resume (store, self->inputs, FALSE);
  tool_pages_check (&store->sql, store->folder);
  *error = tool_store_take_error (store);
  return !*error;
}

static ToolReport *
find_report (const ToolSettings *s)
{
  g_autofree gchar *wanted = g_canonicalize_filename (s->report, NULL);

  for (guint i = 0; i < reports->len; i++) {
    g_autofree gchar *folder = g_canonicalize_filename (
        ((ToolReport *) reports->pdata[i])->store.folder, NULL);

    if (g_str_equal (folder, wanted))
      return reports->pdata[i];
  }

  ToolReport self = { .inputs = g_ptr_array_new (),
    .alarm = g_async_queue_new (),
    .warnings = warnings,
    .store = { .folder = s->report,
        .given =
            g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) } };
  g_ptr_array_add (reports, g_memdup2 (&self, sizeof self));
  return reports->pdata[reports->len - 1];
}

gboolean
tool_reports_open (GPtrArray *inputs, GError **error)
{
  if (!reports) {
    reports = g_ptr_array_new ();
    warnings = g_async_queue_new ();
  }
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    if (input->settings->report)
      input->report = find_report (input->settings);
  }
  for (guint i = 0; i < reports->len; i++) {
    if (!open_report (reports->pdata[i], inputs, error))
      return FALSE;
  }
  return TRUE;
}

void
tool_reports_start (void)
{
  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];

    if (!self->keeper)
      self->keeper = g_thread_new ("keeper", tool_keeper_run, self);
  }
}

void
tool_reports_flush (void)
{
  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];

    if (!self->keeper) {
      g_ptr_array_remove_index (reports, i--);
      continue;
    }
    g_async_queue_push (self->alarm, self);
    g_thread_join (self->keeper);
    tool_keeper_work (self, TOOL_MAKE_EXACT);
  }
}

gboolean
tool_reports_close (void)
{
  gboolean ok = TRUE;

  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];
    g_autofree gchar *page =
        g_build_filename (self->store.folder, "index.html", NULL);

    tool_keeper_work (self, TOOL_CLOSE);
    if (!self->has_failed)
      tool_console_say (
          "Open %s in a browser to look through the report", page);
    ok &= !self->has_failed;
  }
  return ok;
}
