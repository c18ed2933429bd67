/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each batch of news has a file of its own, and the store commits the file's
 * number with the batch. So a crash leaves at most two files to take in. */

#include "toolreport-private.h"

#include "gst/media/record/gstclhidden.h"
#include "toolformat.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

typedef struct {
  /* An input's reading changes if its report is moved. */
  const gint *reading;
  gchar *line;
} News;

static gchar *
name_file (const ToolStore *store, gint number)
{
  return g_strdup_printf ("%s/.inbox-%d", store->folder, number);
}

static void
remove_file (const ToolStore *store, gint number)
{
  g_autofree gchar *path = name_file (store, number);

  g_unlink (path);
}

static void
close_file (gpointer fd)
{
  if (*(gint *) fd >= 0)
    close (*(gint *) fd);
}

/* Makes the news into the batch. Later ones go to the next file, or only to
 * memory if there is no room for that. */
static void
start_batch (ToolInbox *self, const ToolStore *store)
{
  g_autofree gchar *path = name_file (store, ++self->number);
  gint *file = g_atomic_rc_box_new (gint), *last = self->file;

  /* It gets the store's permissions, and is not synced as a result would be. */
  GstClHidden *made = gst_cl_hidden_new (path, store->sql.path, NULL);
  *file = made && g_rename (made->hidden, path) == 0 ?
      g_open (path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0) :
      -1;
  if (made)
    gst_cl_hidden_close (made, GST_CL_DISCARD, NULL);
  g_mutex_lock (&self->lock);
  self->batch = self->news;
  self->news = g_array_new (FALSE, FALSE, sizeof (News));
  self->file = file;
  g_mutex_unlock (&self->lock);
  if (last)
    g_atomic_rc_box_release_full (last, close_file);
}

void
tool_inbox_open (ToolInbox *self, ToolStore *store)
{
  gint taken = tool_sql_run (&store->sql, "inbox", "i:number", 0);

  tool_sql_begin (&store->sql);
  for (gint number = taken + 1; number <= taken + 2; number++) {
    g_autofree gchar *path = name_file (store, number);

    if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
      tool_store_add_lines (store, path);
  }
  self->number = tool_sql_run (&store->sql, "inbox", "i:number", taken + 2);
  if (!tool_sql_commit (&store->sql))
    return;
  for (gint number = taken - 2; number <= taken + 2; number++)
    remove_file (store, number);
  start_batch (self, store);
}

void
tool_inbox_add (ToolInbox *self, const gint *reading, GstStructure *record)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (reading)
    gst_structure_set (
        record, "reading", G_TYPE_INT, g_atomic_int_get (reading), NULL);
  tool_format_json (record, line);
  gst_structure_free (record);

  News news = { .reading = reading, .line = g_strdup (line->str) };
  g_mutex_lock (&self->lock);
  g_array_append_val (self->news, news);
  gint *file = g_atomic_rc_box_acquire (self->file);
  g_mutex_unlock (&self->lock);

  /* If this fails, so will the commit, which says so. */
  gssize written G_GNUC_UNUSED = write (*file, line->str, line->len);
  g_atomic_rc_box_release_full (file, close_file);
}

static void
commit_batch (ToolInbox *self, ToolStore *store)
{
  const News *news = (const News *) self->batch->data;

  tool_sql_begin (&store->sql);
  for (const News *n = news; n < news + self->batch->len; n++) {
    if (!tool_store_add (store, n->reading ? *n->reading : 0, n->line) &&
        !store->sql.error)
      tool_store_warn (store, 0, "A record cannot be stored: %s", n->line);
  }
  tool_sql_run (&store->sql, "inbox", "i:number", self->number - 1);
  if (!tool_sql_commit (&store->sql))
    return;
  remove_file (store, self->number - 1);
  for (guint i = 0; i < self->batch->len; i++)
    g_free (news[i].line);
  g_clear_pointer (&self->batch, g_array_unref);
}

void
tool_inbox_take_in (ToolInbox *self, ToolStore *store, gboolean is_last)
{
  if (self->batch)
    commit_batch (self, store);
  g_mutex_lock (&self->lock);
  gboolean has_news = self->news->len > 0;
  g_mutex_unlock (&self->lock);
  if (has_news && !self->batch) {
    start_batch (self, store);
    commit_batch (self, store);
  }
  if (is_last && !self->batch)
    remove_file (store, self->number);
}
