/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport.h"

#include "tooladdress.h"
#include "toolconsole.h"
#include "toolformat.h"
#include "toolstop.h"

static GMutex lock;
/* The files whose lines are not all out, in order, and a GString for each. */
static GQueue files;
static GHashTable *waiting;
static gboolean broken;

static void
print (GString *lines)
{
  g_autoptr (GError) error = NULL;

  if (!broken && lines->len > 0 && !tool_console_print (lines->str, &error)) {
    broken = TRUE;
    tool_console_say ("%s", error->message);
    tool_stop ();
  }
  g_string_truncate (lines, 0);
}

static void
release (gboolean all)
{
  const ToolInput *first;

  while ((first = g_queue_peek_head (&files))) {
    print (g_hash_table_lookup (waiting, first));
    if (!all && !g_atomic_int_get (&first->is_done))
      break;
    g_hash_table_remove (waiting, g_queue_pop_head (&files));
  }
}

static void
free_lines (gpointer lines)
{
  g_string_free (lines, TRUE);
}

void
tool_report_start (GPtrArray *inputs)
{
  const ToolInput *first = inputs->pdata[0];
  g_autoptr (GString) header =
      g_string_new (tool_format_header (first->settings->format));

  waiting = g_hash_table_new_full (NULL, NULL, NULL, free_lines);
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    if (input->size >= 0 || input->problem) {
      g_queue_push_tail (&files, input);
      g_hash_table_insert (waiting, input, g_string_new (NULL));
    }
  }
  print (header);
}

GstStructure *
tool_record_new (const gchar *type, const ToolInput *input, gint64 when)
{
  GstStructure *record =
      gst_structure_new (type, "input", G_TYPE_STRING, input->label, NULL);

  if (g_atomic_int_get (&input->is_camera)) {
    g_autoptr (GDateTime) date =
        g_date_time_new_from_unix_local (when / G_USEC_PER_SEC);
    g_autofree gchar *clock = g_date_time_format (date, "%FT%T");
    g_autofree gchar *zone = g_date_time_format (date, "%:z");
    g_autofree gchar *time = g_strdup_printf (
        "%s.%03d%s", clock, (gint) (when % G_USEC_PER_SEC / 1000), zone);

    gst_structure_set (record, "time", G_TYPE_STRING, time, NULL);
  }
  return record;
}

void
tool_report (const ToolInput *input, GstStructure *record)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GString) line = g_string_new (NULL);
  GString *held = g_hash_table_lookup (waiting, input);

  tool_format_record (input->settings->format, record, held ? held : line);
  gst_structure_free (record);
  print (line);
  release (FALSE);
}

void
tool_report_state (
    const ToolInput *input, const gchar *type, const gchar *reason)
{
  GstStructure *record = tool_record_new (type, input, g_get_real_time ());

  if (reason) {
    g_autofree gchar *hidden = tool_address_hide (reason);

    gst_structure_set (record, "reason", G_TYPE_STRING, hidden, NULL);
    tool_console_say ("%s: %s: %s", input->label, type, hidden);
  } else {
    tool_console_say ("%s: %s", input->label, type);
  }
  tool_report (input, record);
}

void
tool_report_advance (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  release (FALSE);
}

gboolean
tool_report_finish (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  release (TRUE);
  return !broken;
}
