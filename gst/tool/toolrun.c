/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolrun.h"

#include "gst/base/gstclprotocol.h"
#include "gst/media/record/gstclhidden.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolpicture.h"
#include "toolprogress.h"
#include "toolreader.h"
#include "toolrecords.h"
#include "toolreport.h"
#include "toolstop.h"
#include "tooltracks.h"

#include <errno.h>

/* After a stop, how long cameras are given to be told that we are leaving. */
#define FAREWELL (500 * G_TIME_SPAN_MILLISECOND)
#define PROGRESS_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
/* More files at once would only make a disk seek. */
#define MAX_FILES 8
/* Where a GPU decodes and analyses, a file mostly waits for its turn there.
 * Each more costs the opening of a decoder, and gains less. */
#define MAX_GPU_FILES 32
/* The bytes of that GPU's memory for each file: a few times what 4K takes. */
#define GPU_FILE_BYTES (1 << 30)

/* How often the inputs of a reload are tried again, while a user's query locks
 * their report. */
#define RETRY_INTERVAL (5 * G_TIME_SPAN_SECOND)

typedef struct {
  ToolOptions *options;
  GThreadPool *files, *streams;
  /* Every input that has been started, and how many of them are not done. */
  GPtrArray *all;
  guint running;
  /* Gets an item as each input is done. */
  GAsyncQueue *done;
  /* The inputs of a reload that are yet to start, and when to try that next. */
  GPtrArray *next;
  gint64 next_try;
} Run;

/* Finds now, and not at the first event, what cannot be written. */
static gboolean
check_folder (const gchar *folder, GHashTable *checked, GError **error)
{
  if (!folder || !g_hash_table_add (checked, g_strdup (folder)))
    return TRUE;

  g_autofree gchar *path = g_build_filename (folder, "trial", NULL);
  GstClHidden *trial = gst_cl_hidden_new (path, NULL, NULL);
  if (!trial)
    return tool_fail (error, TOOL_ERROR_OUTPUT,
        "Cannot write in the folder %s: %s", folder, g_strerror (errno));
  gst_cl_hidden_close (trial, GST_CL_DISCARD, NULL);
  /* Clips that a crash cut short are left for clrecord to recover. */
  gst_cl_hidden_recover (folder, NULL);
  return TRUE;
}

/* Removes what a crash has left in a folder that is made only when it is
 * needed, and so is not checked. @parent may be NULL. */
static void
tidy_folder (const gchar *parent, const gchar *name, const gchar *subfolder,
    GHashTable *tidied)
{
  gchar *folder =
      parent ? g_build_filename (parent, name, subfolder, NULL) : NULL;

  if (folder && g_hash_table_add (tidied, folder))
    gst_cl_hidden_recover (folder, NULL);
}

static gboolean
check_folders (GPtrArray *inputs, GError **error)
{
  g_autoptr (GHashTable) checked =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) tidied =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < inputs->len && !*error; i++) {
    const ToolInput *input = inputs->pdata[i];
    const ToolSettings *s = input->settings;
    const gchar *const files[] = { s->annotate, s->overlay, s->heatmap,
      s->tracks };

    check_folder (s->clips, checked, error);
    check_folder (s->snapshots, checked, error);
    tidy_folder (s->snapshots, TOOL_PICTURE_FOLDER, input->subfolder, tidied);
    tidy_folder (s->report, TOOL_SCENE_FOLDER, "", tidied);
    if (*input->subfolder) {
      tidy_folder (s->clips, "", input->subfolder, tidied);
      tidy_folder (s->snapshots, "", input->subfolder, tidied);
    }
    for (guint j = 0; j < G_N_ELEMENTS (files); j++) {
      g_autofree gchar *folder =
          files[j] ? g_path_get_dirname (files[j]) : NULL;

      check_folder (folder, checked, error);
    }
  }
  return !*error && tool_tracks_open (inputs, error);
}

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
work (gpointer data, gpointer done)
{
  ToolInput *input = data;

  if (input->remark)
    tool_records_add (input, g_steal_pointer (&input->remark));
  if (tool_input_is_stopping (input) || input->is_earlier)
    pass_over (input);
  else
    tool_read_input (input);
  g_atomic_int_set (&input->state, TOOL_DONE);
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
start (Run *self, GPtrArray *inputs)
{
  tool_records_start (inputs);
  tool_reports_start ();
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    g_ptr_array_add (self->all, input);
    self->running++;
    g_thread_pool_push (
        input->size >= 0 || input->problem ? self->files : self->streams, input,
        NULL);
  }
}

/* A reload's warning goes out as one of the input that started last. */
static void
warn_of_reload (Run *self, const gchar *what, const GError *error)
{
  tool_records_warn (
      self->all->pdata[self->all->len - 1], "%s: %s", what, error->message);
}

/* Reads the key files again, and dismisses the inputs whose groups have
 * changed.
 */
static void
reload (Run *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) wanted = tool_options_reload (self->options, &error);
  g_autoptr (GPtrArray) added = g_ptr_array_new ();
  GPtrArray *old = self->options->inputs;

  for (guint i = 0; i < wanted->len; i++) {
    if (!g_ptr_array_find (old, wanted->pdata[i], NULL))
      g_ptr_array_add (added, wanted->pdata[i]);
  }
  if (!error)
    check_folders (added, &error);
  if (error)
    warn_of_reload (self, "Nothing was changed by the reload", error);

  GPtrArray *dropped = error ? added : old;
  for (guint i = 0; i < dropped->len; i++) {
    ToolInput *input = dropped->pdata[i];

    if (error || !g_ptr_array_find (wanted, input, NULL)) {
      g_atomic_int_set (&input->is_dismissed, TRUE);
      tool_settings_release (input->settings);
    }
  }
  if (error)
    return;
  tool_console_say ("Read the key file again: %u of %u inputs start afresh",
      added->len, wanted->len);
  g_ptr_array_unref (old);
  self->options->inputs = g_steal_pointer (&wanted);
  self->next = added->len > 0 ? g_steal_pointer (&added) : NULL;
  self->next_try = 0;
}

/* Starts a reload's inputs once those that they replace have finished. */
static void
start_next (Run *self)
{
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < self->all->len; i++) {
    const ToolInput *old = self->all->pdata[i];

    if (old->is_dismissed && g_atomic_int_get (&old->state) != TOOL_DONE)
      return;
    for (guint j = 0; j < self->next->len && old->is_dismissed && old->size < 0;
         j++) {
      ToolInput *input = self->next->pdata[j];

      if (input->size < 0 && g_str_equal (input->label, old->label)) {
        input->earlier_events = old->earlier_events + old->events;
        input->last_object = old->last_object;
      }
    }
  }
  if (tool_reports_open (self->next, &error)) {
    start (self, self->next);
    g_clear_pointer (&self->next, g_ptr_array_unref);
    return;
  }
  if (!self->next_try)
    warn_of_reload (self, "The changed inputs wait for their report", error);
  self->next_try = g_get_monotonic_time () + RETRY_INTERVAL;
}

static void
await_inputs (Run *self)
{
  gint64 deadline = 0, next_progress = 0;

  while (self->running > 0 || (self->next && !deadline)) {
    self->running -=
        g_async_queue_timeout_pop (self->done, PROGRESS_INTERVAL / 4) != NULL;
    tool_records_add_reports_warnings ();

    gint64 now = g_get_monotonic_time ();
    if (tool_is_stopping () && !deadline)
      deadline = now + FAREWELL;
    if (deadline && now > deadline && !is_any_writing (self->all))
      return;
    if (!deadline && !self->next && tool_take_reload ())
      reload (self);
    if (!deadline && self->next && now >= self->next_try)
      start_next (self);
    if (now >= next_progress) {
      tool_progress_show ();
      next_progress = now + PROGRESS_INTERVAL;
    }
  }
}

/* The memory of the device of @settings, if NVIDIA's decoder can hand its
 * frames to that, and else 0. */
static guint64
get_gpu_memory (const ToolSettings *settings)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_QUERY_CUSTOM, gst_structure_new_empty (GST_CL_DEVICE_QUERY));
  g_autoptr (GstElementFactory) decoder =
      gst_element_factory_find ("nvh264dec");
  guint64 memory = 0;
  gint gpu = -1;

  if (decoder && gst_pad_query (settings->motion->sinkpads->data, query))
    gst_structure_get (gst_query_get_structure (query), "cuda-device",
        G_TYPE_INT, &gpu, "memory", G_TYPE_UINT64, &memory, NULL);
  return gpu >= 0 ? memory : 0;
}

static guint
count_files_at_once (GPtrArray *inputs)
{
  guint cores = g_get_num_processors ();
  /* One file keeps about two cores busy, but not while it starts and ends. */
  guint on_cpu = CLAMP (cores / 2, MIN (cores, 2), MAX_FILES);
  guint64 memory = inputs->len > on_cpu ?
      get_gpu_memory (((ToolInput *) inputs->pdata[0])->settings) :
      0;
  guint on_gpu = MIN (memory / GPU_FILE_BYTES, MIN (2 * cores, MAX_GPU_FILES));

  return MAX (on_cpu, on_gpu);
}

gboolean
tool_run (ToolOptions *options, GError **error)
{
  static Run run;

  if (!tool_reports_open (options->inputs, error) ||
      !check_folders (options->inputs, error))
    return FALSE;

  run = (Run){
    .options = options, .all = g_ptr_array_new (), .done = g_async_queue_new ()
  };
  run.files = g_thread_pool_new (
      work, run.done, count_files_at_once (options->inputs), FALSE, NULL);
  run.streams = g_thread_pool_new (work, run.done, -1, FALSE, NULL);
  tool_stop_defer ();
  tool_progress_start (run.all);
  start (&run, options->inputs);
  await_inputs (&run);
  /* Those whose threads a stop has left waiting. */
  for (guint i = 0; i < run.all->len; i++)
    pass_over (run.all->pdata[i]);

  tool_records_finish ();
  tool_reports_flush ();
  tool_records_add_reports_warnings ();

  gboolean printed = tool_console_flush ();
  gboolean succeeded = tool_progress_summarise ();
  return tool_reports_close () && succeeded && printed;
}
