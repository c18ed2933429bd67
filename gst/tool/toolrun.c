/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolrun.h"

#include "toolerror.h"
#include "toolprogress.h"
#include "toolreading.h"
#include "toolreport.h"
#include "toolstop.h"

/* The pause before a camera is tried again. It doubles each time, and starts
 * afresh once the camera has given video for as long as the longest. */
#define FIRST_PAUSE G_TIME_SPAN_SECOND
#define LONGEST_PAUSE (30 * G_TIME_SPAN_SECOND)
/* After a stop, how long cameras are given to be told that we are leaving. */
#define FAREWELL (500 * G_TIME_SPAN_MILLISECOND)
#define PROGRESS_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
/* More files at once would only make a disk seek. */
#define MAX_FILES 8

/* Gets an item as each input is done. */
static GAsyncQueue *done;

static gboolean
can_retry (const ToolInput *input, const GError *error)
{
  return g_atomic_int_get (&input->is_camera) &&
      g_error_matches (error, TOOL_ERROR, TOOL_ERROR_SOURCE);
}

/* Returns the last source, if there still is one. Shutting it down may take a
 * while, so that is left until the files are finished. */
static ToolSource *
read_with_retries (ToolReader *reader, GError **error)
{
  ToolInput *input = reader->input;

  for (GTimeSpan pause = FIRST_PAUSE;; pause = MIN (2 * pause, LONGEST_PAUSE)) {
    gint before = g_atomic_int_get (&input->seconds_read);
    ToolSource *source = tool_source_new (input, error);

    if (source)
      tool_reading_run (reader, source, error);
    if (!can_retry (input, *error))
      return source;

    if (!reader->is_lost)
      tool_report_state (input, "offline", (*error)->message);
    reader->is_lost = TRUE;
    g_clear_error (error);
    if (!reader->annotation && !reader->heatmap)
      g_atomic_int_set (&input->is_writing, FALSE);
    g_clear_pointer (&source, tool_source_free);

    if (g_atomic_int_get (&input->seconds_read) - before >=
        LONGEST_PAUSE / G_TIME_SPAN_SECOND)
      pause = FIRST_PAUSE;
    if (!tool_stop_sleep (pause))
      return NULL;
  }
}

static void
report_failure (ToolInput *input, const GError *error)
{
  g_atomic_int_set (&input->has_failed, TRUE);
  tool_report_state (input, "error", error->message);
  if (error->code == TOOL_ERROR_OUTPUT)
    tool_stop ();
}

static void
read_input (ToolInput *input)
{
  const ToolSettings *settings = input->settings;
  ToolReader reader = { input, g_get_real_time (),
    .annotation =
        settings->annotate ? tool_annotation_new (settings->annotate) : NULL,
    .heatmap = settings->heatmap ? tool_heatmap_new (settings) : NULL };
  g_autoptr (GError) error = NULL;
  ToolSource *source = NULL;

  if (input->problem)
    tool_fail (&error, TOOL_ERROR_SOURCE, "%s", input->problem);
  else
    source = read_with_retries (&reader, &error);

  /* After a failure, what these files had before is worth more. */
  if (!error && reader.annotation)
    tool_annotation_finish (reader.annotation, &error);
  if (!error && reader.heatmap)
    tool_heatmap_finish (reader.heatmap, &error);
  g_clear_pointer (&reader.annotation, tool_annotation_free);
  g_clear_pointer (&reader.heatmap, tool_heatmap_free);
  if (error)
    report_failure (input, error);

  g_atomic_int_set (&input->is_writing, FALSE);
  g_clear_pointer (&source, tool_source_free);
}

static void
work (gpointer data, gpointer unused)
{
  ToolInput *input = data;

  if (!tool_is_stopping ())
    read_input (input);
  g_atomic_int_set (&input->is_done, TRUE);
  tool_report_advance ();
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
  tool_report_start (inputs);
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    g_thread_pool_push (
        input->size >= 0 || input->problem ? files : streams, input, NULL);
  }
  await_inputs (inputs);

  gboolean printed = tool_report_finish ();
  return tool_progress_summarise () && printed;
}
