/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "toolconsole.h"
#include "toolpages.h"
#include "toolstop.h"

/* How often the keeper commits, and looks at the limits. */
#define TICK (2 * G_TIME_SPAN_SECOND)
/* How often the page and the tables are made. A camera tells every 20 seconds
 * that it is being watched, so they are under a minute behind. */
#define REFRESH (30 * G_TIME_SPAN_SECOND)

gboolean
tool_keeper_make_room (ToolReport *self, const gchar *folder)
{
  if (!self->limits.size && !self->limits.days)
    return FALSE;
  g_atomic_pointer_set (&self->limits.full_folder, folder);
  return TRUE;
}

/* A warning about the whole report goes to the first input that is not done. */
static void
pass_on (ToolReport *self, ToolWarning *warning)
{
  for (guint i = self->inputs->len; i-- > 0;) {
    const ToolInput *input = self->inputs->pdata[i];

    if (warning->reading ?
            input->reading == warning->reading :
            !warning->input || g_atomic_int_get (&input->state) != TOOL_DONE)
      warning->input = input;
  }
  if (warning->input) {
    g_async_queue_push (self->warnings, warning);
    return;
  }
  tool_console_say ("%s: warning: %s", self->store.folder, warning->reason);
  tool_inbox_add (&self->inbox, NULL,
      gst_structure_new ("warning", "reading", G_TYPE_INT, warning->reading,
          "reason", G_TYPE_STRING, warning->reason, NULL));
  g_free (warning->reason);
  g_free (warning);
}

/* Deals with the store's error. What a query of the user's, a move or a full
 * disk has held up stays in the inbox, and is tried again until the end. */
static void
check (ToolReport *self, ToolTask task)
{
  gboolean is_busy = self->store.sql.code == SQLITE_BUSY;
  g_autoptr (GError) error = tool_store_take_error (&self->store);

  if (!error || self->has_failed ||
      (task != TOOL_CLOSE &&
          (is_busy || self->is_lost || tool_sql_has_moved (&self->store.sql) ||
              (error->code == TOOL_ERROR_NO_SPACE &&
                  tool_keeper_make_room (
                      self, self->store.folders.roots->pdata[0])))))
    return;
  self->has_failed = TRUE;
  tool_console_say ("%s%s", error->message,
      is_busy ? ". The next run will take in what is new." : "");
  tool_stop ();
}

/* Goes on in a new report where the folder was, or tries that again. */
static void
follow_move (ToolReport *self)
{
  ToolStore *store = &self->store;

  g_clear_error (&store->sql.error);
  if (tool_store_open (store))
    tool_resume (store, self->inputs, TRUE);
  tool_pages_check (&store->sql, store->folder);
  self->is_lost = store->sql.error != NULL;
  tool_store_warn (store, 0, "The report was moved or deleted, and %s%s",
      self->is_lost ? "cannot go on yet: " : "goes on in ",
      self->is_lost ? store->sql.error->message : store->folder);
}

void
tool_keeper_work (ToolReport *self, ToolTask task)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  ToolStore *store = &self->store;

  check (self, TOOL_TAKE_IN);
  if (self->is_lost || tool_sql_has_moved (&store->sql)) {
    follow_move (self);
    task = MAX (task, TOOL_REFRESH);
  }
  if (!self->is_lost && !store->is_damaged) {
    tool_inbox_take_in (&self->inbox, store, task == TOOL_CLOSE);
    tool_settle (store, task >= TOOL_MAKE_EXACT);
    if (task >= TOOL_REFRESH)
      tool_pages_write (&store->sql, store->folder, task >= TOOL_MAKE_EXACT);
    check (self, task);
  }
  if (!self->is_lost && !store->is_damaged && task >= TOOL_KEEP_LIMITS) {
    tool_limits_keep (&self->limits, store);
    if (task >= TOOL_MAKE_EXACT)
      tool_pages_write (&store->sql, store->folder, TRUE);
  }
  check (self, task);
  while (store->warnings.head)
    pass_on (self, g_queue_pop_head (&store->warnings));
}

gpointer
tool_keeper_run (gpointer report)
{
  gint64 due = 0;

  do {
    gboolean refreshes = g_get_monotonic_time () >= due;

    tool_keeper_work (report, refreshes ? TOOL_REFRESH : TOOL_KEEP_LIMITS);
    if (refreshes)
      due = g_get_monotonic_time () + REFRESH;
  } while (g_async_queue_timeout_pop (((ToolReport *) report)->alarm, TICK) !=
      report);
  return NULL;
}
