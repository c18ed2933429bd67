/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolrecords.h"

#include "gst/media/src/gstcladdress.h"
#include "toolcommand.h"
#include "toolconsole.h"
#include "tooldate.h"
#include "toolformat.h"
#include "toolreport.h"
#include "toolstop.h"

static GMutex lock;
/* The files whose records are not all out, in order, and a GQueue for each. */
static GQueue files;
static GHashTable *waiting;
static gboolean has_finished;

static void
print (const ToolInput *input, const GstStructure *record)
{
  g_autoptr (GString) line = g_string_new (NULL);

  tool_format_record (
      input->settings->format, record, tool_is_camera (input), line);
  tool_console_print (line->str);
}

/* Takes @record. */
static void
emit (const ToolInput *input, GstStructure *record)
{
  print (input, record);
  if (input->settings->run &&
      (input->settings->run_objects ||
          !gst_structure_has_name (record, "object"))) {
    g_autoptr (GString) line = g_string_new (NULL);

    tool_format_json (record, line);
    tool_command_queue (input, line->str);
  }
  gst_structure_free (record);
}

static void
release (gboolean all)
{
  const ToolInput *first;

  while ((first = g_queue_peek_head (&files))) {
    GQueue *records = g_hash_table_lookup (waiting, first);

    while (records->head)
      emit (first, g_queue_pop_head (records));
    if (!all && g_atomic_int_get (&first->state) != TOOL_DONE)
      break;
    g_hash_table_remove (waiting, g_queue_pop_head (&files));
  }
}

static void
say (const GstStructure *record)
{
  const gchar *reason = gst_structure_get_string (record, "reason");

  tool_console_say ("%s: %s%s%s", gst_structure_get_string (record, "input"),
      gst_structure_get_name (record), reason ? ": " : "",
      reason ? reason : "");
}

/* A file's warnings are about no one moment. */
GstStructure *
tool_record_new_warning (const ToolInput *input, const gchar *reason)
{
  return tool_record_new ("warning", input,
      tool_is_camera (input) ? g_get_real_time () :
                               tool_input_get_date (input, 0),
      reason);
}

/* It runs no command, which could fail in its turn, or have been finished. */
static void
warn_without_command (const ToolInput *input, const gchar *reason)
{
  g_autoptr (GstStructure) record = tool_record_new_warning (input, reason);

  tool_report_add (input, record);
  say (record);
  print (input, record);
}

/* Takes @record. */
static void
hold_or_emit (const ToolInput *input, GstStructure *record)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GQueue *held = g_hash_table_lookup (waiting, input);

  if (held)
    g_queue_push_tail (held, record);
  else
    emit (input, record);
  release (FALSE);
}

void
tool_records_add_reports_warnings (void)
{
  /* A thread that gets past this lock has seen every warning of its input. */
  static GMutex turn;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turn);
  const ToolInput *input;
  gchar *reason;

  while ((reason = tool_reports_pop_warning (&input))) {
    if (has_finished) {
      warn_without_command (input, reason);
    } else {
      GstStructure *record = tool_record_new_warning (input, reason);

      tool_report_add (input, record);
      say (record);
      hold_or_emit (input, record);
    }
    g_free (reason);
  }
}

void
tool_records_start (GPtrArray *inputs)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const ToolInput *first = inputs->pdata[0];

  if (!waiting) {
    waiting =
        g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_queue_free);
    tool_command_init (warn_without_command);
    if (first->settings->format == TOOL_FORMAT_CSV)
      tool_console_print (TOOL_CSV_COLUMNS "\n");
  }
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    if (input->size >= 0 || input->problem) {
      g_queue_push_tail (&files, input);
      g_hash_table_insert (waiting, input, g_queue_new ());
    }
  }
}

void
tool_record_set_date (GstStructure *record, gint64 date)
{
  g_autofree gchar *time = date ? tool_date_format (date) : NULL;

  if (time)
    gst_structure_set (record, "time", G_TYPE_STRING, time, NULL);
}

void
tool_record_set_time (
    GstStructure *record, const gchar *field, GstClockTimeDiff time)
{
  gst_structure_set (
      record, field, G_TYPE_DOUBLE, MAX (tool_to_seconds (time), 0), NULL);
}

void
tool_record_copy_fields (GstStructure *record, const GstStructure *source,
    const gchar *const *fields)
{
  for (; *fields; fields++) {
    const GValue *value = gst_structure_get_value (source, *fields);

    if (value)
      gst_structure_set_value (record, *fields, value);
  }
}

GstStructure *
tool_record_new (
    const gchar *type, const ToolInput *input, gint64 date, const gchar *reason)
{
  GstStructure *record =
      gst_structure_new (type, "input", G_TYPE_STRING, input->label, NULL);
  g_autofree gchar *hidden = reason ? gst_cl_address_hide (reason) : NULL;

  tool_record_set_date (record, date);
  if (hidden)
    gst_structure_set (record, "reason", G_TYPE_STRING, hidden, NULL);
  return record;
}

/* Takes @record, which the report has had. */
static void
pass_on (const ToolInput *input, GstStructure *record)
{
  static const gchar *const said[] = { "warning", "offline", "online", "error",
    NULL };

  gst_structure_remove_field (record, TOOL_REPORT_FIELD);
  if (g_strv_contains (said, gst_structure_get_name (record)))
    say (record);
  if (!tool_is_camera (input)) {
    tool_console_await_room ();
    tool_command_await_room ();
  }
  hold_or_emit (input, record);
}

/* Whether anything but a report takes @record. A file's records may wait in
 * memory for the files before it, and most of them are about objects. */
static gboolean
has_reader (const ToolSettings *settings, const GstStructure *record)
{
  return gst_structure_has_name (record, "object") ?
      settings->format == TOOL_FORMAT_JSON || settings->run_objects :
      !gst_structure_has_name (record, "track");
}

void
tool_records_add (const ToolInput *input, GstStructure *record)
{
  tool_report_add (input, record);
  if (!has_reader (input->settings, record))
    gst_structure_free (record);
  else
    pass_on (input, record);
}

void
tool_records_warn (const ToolInput *input, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *reason = g_strdup_vprintf (format, args);
  va_end (args);
  tool_records_add (input, tool_record_new_warning (input, reason));
}

void
tool_records_conclude (const ToolInput *input, const ToolPiece *piece,
    const gchar *status, gdouble seconds, const gchar *reason)
{
  GstStructure *record = tool_record_new ("done", input, piece->date, NULL);

  gst_structure_set (record, "input", G_TYPE_STRING, piece->label, "status",
      G_TYPE_STRING, status, "events", G_TYPE_UINT, piece->events, "seconds",
      G_TYPE_DOUBLE, seconds, NULL);
  if (reason)
    gst_structure_set (record, "reason", G_TYPE_STRING, reason, NULL);
  tool_report_add (input, record);
  /* After a stop, the keeper settles all that are left at once. */
  if (piece == tool_input_get_piece (input, input->pieces->len - 1) &&
      !tool_is_stopping ())
    tool_report_settle (input);
  tool_records_add_reports_warnings ();
  pass_on (input, record);
}

gboolean
tool_records_may_conclude (ToolInput *input)
{
  return !tool_is_camera (input) &&
      g_atomic_int_compare_and_exchange (&input->is_concluded, FALSE, TRUE);
}

void
tool_records_advance (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  release (FALSE);
}

void
tool_records_finish (void)
{
  tool_records_add_reports_warnings ();
  g_mutex_lock (&lock);
  release (TRUE);
  has_finished = TRUE;
  g_mutex_unlock (&lock);
  tool_command_finish ();
}
