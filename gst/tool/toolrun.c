/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolrun.h"

#include "toolconsole.h"
#include "toolprogress.h"
#include "toolreader.h"
#include "toolrecords.h"
#include "toolreport.h"
#include "toolstop.h"

/* After a stop, how long cameras are given to be told that we are leaving. */
#define FAREWELL (500 * G_TIME_SPAN_MILLISECOND)
#define PROGRESS_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
/* More files at once would only make a disk seek. */
#define MAX_FILES 8

/* Gets an item as each input is done. */
static GAsyncQueue *done;

static void
pass_over (ToolInput *input)
{
  if (!tool_records_may_conclude (input))
    return;
  for (guint i = 0; i < input->pieces->len; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);

    tool_records_conclude (input, piece,
        input->is_earlier ? "earlier" : "interrupted", piece->seconds_earlier,
        NULL);
  }
}

static void
work (gpointer data, gpointer unused)
{
  ToolInput *input = data;

  if (tool_is_stopping () || input->is_earlier)
    pass_over (input);
  else
    tool_read_input (input);
  g_atomic_int_set (&input->is_done, TRUE);
  tool_records_advance ();
  g_async_queue_push (done, input);
}

static gboolean
is_any_writing (GPtrArray *inputs)
{
  for (guint i = 0; i < inputs->len; i++) {
    if (g_atomic_int_get (&((ToolInput *) inputs->pdata[i])->is_writing))
      return TRUE;
  }
  return FALSE;
}

static void
await_inputs (GPtrArray *inputs)
{
  gint64 deadline = 0, next_progress = 0;

  for (guint left = inputs->len; left > 0;) {
    left -= g_async_queue_timeout_pop (done, PROGRESS_INTERVAL / 4) != NULL;
    tool_records_add_reports_warnings ();

    gint64 now = g_get_monotonic_time ();
    if (tool_is_stopping () && !deadline)
      deadline = now + FAREWELL;
    if (deadline && now > deadline && !is_any_writing (inputs))
      return;
    if (now >= next_progress) {
      tool_progress_show ();
      next_progress = now + PROGRESS_INTERVAL;
    }
  }
}

gboolean
tool_run (GPtrArray *inputs)
{
  /* One file keeps about two cores busy, but not while it starts and ends. */
  guint cores = g_get_num_processors ();
  GThreadPool *files = g_thread_pool_new (
      work, NULL, CLAMP (cores / 2, MIN (cores, 2), MAX_FILES), FALSE, NULL);
  GThreadPool *streams = g_thread_pool_new (work, NULL, -1, FALSE, NULL);

  done = g_async_queue_new ();
  tool_stop_defer ();
  tool_progress_start (inputs);
  tool_records_start (inputs);
  tool_reports_start ();
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    g_thread_pool_push (
        input->size >= 0 || input->problem ? files : streams, input, NULL);
  }
  await_inputs (inputs);
  /* Those whose threads a stop has left waiting. */
  for (guint i = 0; i < inputs->len; i++)
    pass_over (inputs->pdata[i]);

  tool_records_finish ();
  tool_reports_flush ();
  tool_records_add_reports_warnings ();

  gboolean printed = tool_console_flush ();
  gboolean succeeded = tool_progress_summarise ();
  return tool_reports_close () && succeeded && printed;
}
