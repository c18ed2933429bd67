/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "trace.h"

#include <glib/gstdio.h>

static GstPadProbeReturn
note_item (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Trace *trace = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&trace->lock);

  if (GST_IS_BUFFER (info->data)) {
    g_ptr_array_add (trace->buffers, info->data);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_STOP) {
    g_ptr_array_set_size (trace->buffers, 0);
    g_ptr_array_set_size (trace->items, 0);
  }
  if (GST_IS_BUFFER (info->data) || GST_EVENT_IS_SERIALIZED (info->data))
    g_ptr_array_add (trace->items, gst_mini_object_ref (info->data));
  g_cond_broadcast (&trace->cond);
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply
note_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Trace *trace = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&trace->lock);

  g_ptr_array_add (trace->messages, message);
  g_cond_broadcast (&trace->cond);
  return GST_BUS_DROP;
}

Trace *
trace_new (GstPad *pad, GstBus *bus)
{
  Trace *trace = g_new (Trace, 1);

  *trace = (Trace){ .buffers = g_ptr_array_new (),
    .items =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref),
    .messages =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_message_unref) };
  if (pad)
    gst_pad_add_probe (pad,
        GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
        note_item, trace, NULL);
  gst_bus_set_sync_handler (bus, note_message, trace, NULL);
  return trace;
}

void
trace_free (Trace *trace)
{
  g_ptr_array_unref (trace->buffers);
  g_ptr_array_unref (trace->items);
  g_ptr_array_unref (trace->messages);
  g_free (trace);
}

void
trace_wait (Trace *trace)
{
  if (!g_cond_wait_until (&trace->cond, &trace->lock,
          g_get_monotonic_time () + PATIENCE * G_TIME_SPAN_SECOND))
    fail ("nothing more comes");
}

/* Under the lock. */
static GstMessage *
find (Trace *trace, const gchar *name, guint index)
{
  for (guint i = 0; i < trace->messages->len; i++) {
    GstMessage *message = trace->messages->pdata[i];

    if ((message->type == GST_MESSAGE_ELEMENT ?
                gst_message_has_name (message, name) :
                g_str_equal (GST_MESSAGE_TYPE_NAME (message), name)) &&
        index-- == 0)
      return message;
  }
  return NULL;
}

guint
trace_count (Trace *trace, const gchar *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&trace->lock);
  guint count = 0;

  while (find (trace, name, count))
    count++;
  return count;
}

GstMessage *
trace_await (Trace *trace, const gchar *name, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&trace->lock);
  GstMessage *message;

  while (!(message = find (trace, name, index)))
    trace_wait (trace);
  return message;
}

GstClockTimeDiff
trace_get_time (
    Trace *trace, const gchar *name, guint index, const gchar *field)
{
  guint64 time = 0;

  fail_unless (gst_structure_get_uint64 (
      gst_message_get_structure (trace_await (trace, name, index)), field,
      &time));
  return time;
}

void
trace_expect_words (
    Trace *trace, const gchar *name, guint index, const gchar *words)
{
  GstMessage *message = trace_await (trace, name, index);
  const GstStructure *s = gst_message_get_structure (message);
  g_autoptr (GError) error = NULL;

  gst_structure_get (s, "gerror", G_TYPE_ERROR, &error, NULL);

  const gchar *text =
      error ? error->message : gst_structure_get_string (s, "reason");
  fail_unless (strstr (text, words) != NULL, "no '%s' in '%s'", words, text);
}

GstClockTimeDiff
trace_expect_covered (Trace *trace, GstClockTimeDiff start,
    GstClockTimeDiff end, GstClockTimeDiff least_hole)
{
  GstClockTimeDiff last = -1, reached = start, gaps = 0;

  for (guint i = 0; i < trace->items->len; i++) {
    gpointer item = trace->items->pdata[i];
    GstClockTime time, duration;

    if (GST_IS_BUFFER (item)) {
      time = GST_BUFFER_PTS (item);
      duration = GST_BUFFER_DURATION (item);
    } else if (GST_EVENT_TYPE (item) == GST_EVENT_GAP) {
      gst_event_parse_gap (item, &time, &duration);
      gaps += duration;
    } else {
      continue;
    }
    expect_between (time, last + 1, reached + least_hole - 1);
    last = time;
    reached = MAX (reached, (GstClockTimeDiff) (time + duration));
  }
  expect_between (end, start, reached + least_hole - 1);
  return gaps;
}

guint
remove_folder (const gchar *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const gchar *name;
  guint count = 0;

  for (; (name = g_dir_read_name (dir)); count++) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);

    g_remove (path);
  }
  fail_unless_equals_int (g_rmdir (folder), 0);
  return count;
}
