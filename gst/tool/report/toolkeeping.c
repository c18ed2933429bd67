/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is removed from a report. Files go first and the journal is told after,
 * so that a crash in between leaves no file that nothing lists. */

#include "toolreport-private.h"

#include "tooldate.h"

/* Each time that the disk's margin proves too small, one more is kept free. */
#define MOST_MARGINS 4

static void
remove_files (ToolReport *self, ToolEvent *event)
{
  for (guint i = 0; i < event->files->len; i++)
    tool_store_remove (&self->store, event->files->pdata[i]);
  self->bytes -= MAX (event->bytes, 0);
}

/* Only now may another event have those names. */
static void
free_names (ToolReport *self, const ToolEvent *event)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < event->files->len; i++)
    g_hash_table_remove (self->listed, event->files->pdata[i]);
}

void
tool_report_withdraw (ToolReport *self, ToolEntry *entry)
{
  entry->is_withdrawn = TRUE;
  TOOL_FOR_EACH_NODE (node, entry->events)
    remove_files (self, g_tree_node_value (node));
  tool_report_write (
      self, entry->number, gst_structure_new_empty ("withdrawn"));
  TOOL_FOR_EACH_NODE (node, entry->events)
    free_names (self, g_tree_node_value (node));
}

void
tool_report_withdraw_replaced (ToolReport *self, const gchar *source)
{
  const GPtrArray *entries = tool_catalog_find (&self->catalog, source);
  gboolean is_replaced = FALSE;

  for (guint i = entries->len; i-- > 0;) {
    ToolEntry *entry = entries->pdata[i];

    if (is_replaced && !entry->is_open && !entry->is_withdrawn)
      tool_report_withdraw (self, entry);
    is_replaced |= gst_structure_has_field (entry->head, "settings") &&
        tool_entry_has_succeeded (entry);
  }
}

/* The record says how far removals have come, so that the page does not show
 * that time as peace. */
static void
remove_event (ToolReport *self, ToolEvent *event)
{
  const GstStructure *last = event->entry->removal;
  GstStructure *record = gst_structure_new ("removed", "event", G_TYPE_UINT,
      event->number, "events", G_TYPE_UINT,
      1 + (last ? (guint) tool_journal_get_number (last, "events") : 0), "end",
      G_TYPE_DOUBLE, event->end, NULL);
  g_autofree gchar *time = event->date ? tool_date_format (event->date) : NULL;

  if (time)
    gst_structure_set (record, "time", G_TYPE_STRING, time, NULL);
  remove_files (self, event);
  tool_report_write (self, event->entry->number, record);
  free_names (self, event);
  tool_report_catch_up (self);
}

static ToolEvent *
get_oldest (const ToolReport *self)
{
  GSequenceIter *first = g_sequence_get_begin_iter (self->catalog.by_age);

  return g_sequence_iter_is_end (first) ? NULL : g_sequence_get (first);
}

static void
measure_new_events (ToolReport *self)
{
  ToolEvent *event;

  while ((event = g_queue_pop_head (&self->catalog.unmeasured))) {
    event->bytes = 0;
    for (guint i = 0; self->keep_size && i < event->files->len; i++)
      event->bytes +=
          MAX (tool_store_measure (&self->store, event->files->pdata[i]), 0);
    self->bytes += event->bytes;
  }
}

static gboolean
is_over_limits (ToolReport *self, const ToolEvent *oldest)
{
  goffset own = self->catalog.bytes + self->pages.bytes;

  if (self->keep_size &&
      self->bytes + own - (goffset) self->catalog.dead_bytes > self->keep_size)
    return TRUE;
  if (self->keep_days && oldest->written &&
      g_get_real_time () - oldest->written > self->keep_days * G_TIME_SPAN_DAY)
    return TRUE;
  /* Each of the report's own files is there twice while it is replaced. */
  return tool_store_is_short (&self->store, own,
      MIN (1 + g_atomic_int_get (&self->times_full), MOST_MARGINS));
}

void
tool_report_keep_limits (ToolReport *self)
{
  ToolEvent *oldest;

  measure_new_events (self);
  while ((self->keep_size || self->keep_days) && (oldest = get_oldest (self)) &&
      is_over_limits (self, oldest))
    remove_event (self, oldest);
}
