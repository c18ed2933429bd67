/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport.h"

#include "gst/record/gstcltime.h"
#include "toolconsole.h"
#include "toolreport-private.h"
#include "toolstop.h"

#include <glib/gstdio.h>

/* How often the keeper commits, and looks at the limits. */
#define TICK (2 * G_TIME_SPAN_SECOND)
/* How often the page and the tables are made. A camera tells every 20 seconds
 * that it is being watched, so they are under a minute behind. */
#define REFRESH (30 * G_TIME_SPAN_SECOND)
/* The names that are remembered as taken, though no file may have them yet. */
#define RECENT_NAMES 1024

/* What a turn of work does. Each includes those before it. */
typedef enum {
  TAKE_IN,
  KEEP_LIMITS,
  REFRESH_PAGE,
  MAKE_EXACT,
  CLOSE
} Task;

struct _ToolReport {
  /* Of ToolInput. */
  GPtrArray *inputs;
  ToolInbox inbox;
  /* An item wakes the keeper. */
  GAsyncQueue *alarm;
  GThread *keeper;
  gint is_closing;
  /* Under the inbox's lock: the clips' names that were last claimed. */
  GQueue names;

  /* It is held while the disk is written, so no camera's thread takes it. */
  GMutex lock;
  ToolStore store;
  ToolLimits limits;
  gboolean has_failed, is_damaged, is_lost;
};

static GPtrArray *reports;
/* Of `warning` records, each with a pointer to its `input`. */
static GAsyncQueue *warnings;

static gboolean
makes_room (ToolReport *self, const gchar *folder)
{
  if (!self->limits.size && !self->limits.days)
    return FALSE;
  g_atomic_int_inc (&self->limits.times_full);
  g_atomic_pointer_set (&self->limits.full_folder, folder);
  return TRUE;
}

gboolean
tool_report_makes_room (const ToolInput *input, const gchar *folder)
{
  if (!input->report || !makes_room (input->report, folder))
    return FALSE;
  g_async_queue_push (input->report->alarm, input->report);
  return TRUE;
}

/* A warning about the whole report goes to the first input that is not done. */
static void
pass_on_warning (ToolReport *self, GstStructure *warning)
{
  const ToolInput *found = NULL;
  gint reading = 0;

  gst_structure_get_int (warning, "reading", &reading);
  for (guint i = self->inputs->len; i-- > 0;) {
    const ToolInput *input = self->inputs->pdata[i];

    if (reading ? input->reading == reading :
                  !found || !g_atomic_int_get (&input->is_done))
      found = input;
  }
  if (found) {
    gst_structure_set (warning, "input", G_TYPE_POINTER, found, NULL);
    g_async_queue_push (warnings, warning);
  } else {
    tool_console_say ("%s: warning: %s", self->store.folder,
        gst_structure_get_string (warning, "reason"));
    tool_inbox_add (&self->inbox, NULL, warning);
  }
}

gchar *
tool_reports_pop_warning (const ToolInput **input)
{
  g_autoptr (GstStructure) warning = g_async_queue_try_pop (warnings);
  gchar *reason = NULL;

  if (warning)
    gst_structure_get (warning, "input", G_TYPE_POINTER, input, "reason",
        G_TYPE_STRING, &reason, NULL);
  return reason;
}

static gboolean
has_moved (const ToolReport *self)
{
  gint moved = TRUE;

  if (self->store.sql.db)
    sqlite3_file_control (
        self->store.sql.db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved;
}

/* Deals with the store's error. What a query of the user's, a move or a full
 * disk has held up stays in the inbox, and is tried again until the end. */
static void
check (ToolReport *self, Task task)
{
  g_autoptr (GError) error = g_steal_pointer (&self->store.sql.error);
  gint code = self->store.sql.code;

  self->store.sql.code = SQLITE_OK;
  self->is_damaged |= code == SQLITE_CORRUPT;
  if (!error || self->has_failed ||
      (task != CLOSE &&
          (code == SQLITE_BUSY || self->is_lost || has_moved (self) ||
              (error->code == TOOL_ERROR_NO_SPACE &&
                  makes_room (self, self->store.folders.roots->pdata[0])))))
    return;
  self->has_failed = TRUE;
  tool_console_say ("%s%s", error->message,
      code == SQLITE_BUSY ? ". The next run will take in what is new." : "");
  tool_stop ();
}

/* Goes on in a new report where the folder was. The cameras' lines go along. */
static void
follow_move (ToolReport *self)
{
  ToolStore *store = &self->store;

  for (guint i = 0; !self->is_lost && i < self->inputs->len; i++) {
    ToolInput *input = self->inputs->pdata[i];
    g_autoptr (ToolRows) view =
        tool_sql_query (&store->sql, "last-view", "i:reading", input->reading);

    g_free (input->view);
    input->view = tool_sql_next (&store->sql, view) ?
        g_strdup (tool_rows_get_text (view, 0)) :
        NULL;
  }
  g_clear_error (&store->sql.error);
  if (tool_store_open (store)) {
    tool_resume (store, self->inputs, TRUE);
    for (guint i = 0; i < self->inputs->len; i++) {
      const ToolInput *input = self->inputs->pdata[i];

      tool_store_add (store, input->reading, input->view);
    }
  }
  tool_outputs_check (store);
  if (!self->is_lost)
    tool_store_warn (store, 0,
        "The report was moved or deleted, and goes on in %s", store->folder);
  self->is_lost = store->sql.error != NULL;
}

/* Under the lock. */
static void
work (ToolReport *self, Task task)
{
  ToolStore *store = &self->store;

  if (self->is_damaged)
    return;
  if (self->is_lost || has_moved (self)) {
    follow_move (self);
    task = MAX (task, REFRESH_PAGE);
  }
  if (!self->is_lost) {
    tool_inbox_take_in (&self->inbox, store, task == CLOSE);
    tool_settle (store);
    if (task >= REFRESH_PAGE)
      tool_outputs_write (store, task >= MAKE_EXACT);
    check (self, task);
    if (task >= KEEP_LIMITS && !self->is_damaged)
      tool_limits_keep (&self->limits, store);
    if (task >= MAKE_EXACT && !self->is_damaged)
      tool_outputs_write (store, TRUE);
  }
  check (self, task);
  while (store->warnings.head)
    pass_on_warning (self, g_queue_pop_head (&store->warnings));
}

static void
lock_and_work (ToolReport *self, Task task)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  work (self, task);
}

static gpointer
keep (gpointer data)
{
  ToolReport *self = data;

  for (gint64 due = 0; !g_atomic_int_get (&self->is_closing);) {
    gboolean refreshes = g_get_monotonic_time () >= due;

    lock_and_work (self, refreshes ? REFRESH_PAGE : KEEP_LIMITS);
    if (refreshes)
      due = g_get_monotonic_time () + REFRESH;
    g_async_queue_timeout_pop (self->alarm, TICK);
  }
  return NULL;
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

  /* The store lists an event's files itself, from the report's folder. */
  gst_structure_remove_fields (
      copy, TOOL_REPORT_FIELD, "clip", "clips", "snapshot", NULL);
  for (gint i = 0; own && i < gst_structure_n_fields (own); i++) {
    const gchar *name = gst_structure_nth_field_name (own, i);

    gst_structure_set_value (copy, name, gst_structure_get_value (own, name));
  }
  add (input, copy);
}

void
tool_report_add_piece (const ToolInput *input, const ToolPiece *piece)
{
  if (!input->report || g_atomic_int_get (&input->is_camera))
    return;

  g_autofree gchar *marks = tool_marks_to_text (&piece->marks);
  add (input,
      gst_structure_new ("piece", "id", G_TYPE_INT,
          (gint) (piece - tool_input_get_piece (input, 0)), "start",
          G_TYPE_DOUBLE, gst_cl_to_seconds (piece->start), "shift",
          G_TYPE_DOUBLE, gst_cl_to_seconds (piece->shift), "date", G_TYPE_INT64,
          piece->own_date, "marks", G_TYPE_STRING, marks, NULL));
}

void
tool_report_add_file (
    const ToolInput *input, guint event, guint part, const gchar *path)
{
  if (!input->report)
    return;

  GstStructure *record = gst_structure_new (
      "file", "event", G_TYPE_UINT, event, "part", G_TYPE_UINT, part, NULL);
  g_autofree gchar *listed =
      path ? tool_folders_relate (&input->report->store.folders, path) : NULL;
  if (listed)
    gst_structure_set (record, "path", G_TYPE_STRING, listed, NULL);
  add (input, record);
  /* A recording can fill a disk within a tick. */
  if (part > 0 && input->size >= 0 &&
      (input->report->limits.size || input->report->limits.days))
    lock_and_work (input->report, KEEP_LIMITS);
}

void
tool_report_settle (const ToolInput *input)
{
  if (input->report && !input->is_earlier)
    lock_and_work (input->report, KEEP_LIMITS);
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
  g_autofree gchar *path = g_build_filename (folder, name, NULL);

  g_mkdir_with_parents (folder, 0777);
  return tool_folders_relate (&input->report->store.folders, path);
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
  g_autoptr (GMutexLocker) locker =
      may_wait ? g_mutex_locker_new (&self->lock) : NULL;
  gboolean is_taken =
      may_wait && tool_files_are_taken (&self->store, stems, 1, TRUE);
  gint copy = 1;

  /* A recording that is read again gets the names that one reading would. Its
   * marks tell whether it is one, now or after a crash. They grow, so they are
   * otherwise stored ever more seldom. */
  if (is_taken || (event & (event - 1)) == 0)
    tool_report_add_piece (input, piece);
  if (is_taken) {
    work (self, TAKE_IN);
    tool_files_move_aside (&self->store, input->reading, stems);
    check (self, TAKE_IN);
  }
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
  ToolStore *store = &self->store;

  tool_folders_add (&store->folders, store->folder);
  for (guint i = 0; i < all->len; i++) {
    const ToolInput *input = all->pdata[i];

    for (guint j = 0; j < input->pieces->len; j++)
      tool_folders_protect (
          &store->folders, tool_input_get_piece (input, j)->path);
    if (input->report == self && input->settings->given_clips)
      tool_folders_add (&store->folders, input->settings->given_clips);
    if (input->report == self && input->settings->given_snapshots)
      tool_folders_add (&store->folders, input->settings->given_snapshots);
  }
  if (tool_store_open (store))
    tool_inbox_open (&self->inbox, store);
  if (store->sql.db && store->sql.error &&
      store->sql.error->code == TOOL_ERROR_NO_SPACE &&
      makes_room (self, store->folders.roots->pdata[0])) {
    g_clear_error (&store->sql.error);
    tool_limits_keep (&self->limits, store);
    tool_inbox_open (&self->inbox, store);
  }
  tool_resume (store, self->inputs, FALSE);
  tool_outputs_check (store);
  if (store->sql.error)
    g_propagate_error (error, store->sql.error);
  return !store->sql.error;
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
    .store.folder = s->report,
    .limits = { .size = s->keep_size, .days = s->keep_days } };
  g_ptr_array_add (reports, g_memdup2 (&self, sizeof self));
  return reports->pdata[reports->len - 1];
}

gboolean
tool_reports_open (GPtrArray *inputs, GError **error)
{
  reports = g_ptr_array_new ();
  warnings = g_async_queue_new ();
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];
    const ToolSettings *s = input->settings;

    if (!s->report)
      continue;
    input->report = find_report (s);
    g_ptr_array_add (input->report->inputs, input);

    const ToolSettings *first =
        ((ToolInput *) input->report->inputs->pdata[0])->settings;
    if (first->keep_size != s->keep_size || first->keep_days != s->keep_days ||
        first->interval != s->interval)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "keep-size, keep-days and interval must be the same for every input "
          "of the report %s. Give them on the command line.",
          s->report);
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

    self->keeper = g_thread_new ("keeper", keep, self);
  }
}

void
tool_reports_flush (void)
{
  for (guint i = 0; i < reports->len; i++) {
    ToolReport *self = reports->pdata[i];

    g_atomic_int_set (&self->is_closing, TRUE);
    g_async_queue_push (self->alarm, self);
    g_thread_join (self->keeper);
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
    work (self, TAKE_IN);
    tool_sql_run (&self->store.sql, "begin", "");
    tool_sql_run (&self->store.sql, "close-readings", "");
    tool_store_commit (&self->store);
    check (self, MAKE_EXACT);
    work (self, MAKE_EXACT);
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

    lock_and_work (self, CLOSE);
    if (!self->has_failed)
      tool_console_say (
          "Open %s in a browser to look through the report", page);
    ok &= !self->has_failed;
  }
  return ok;
}
