/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcommand.h"

#include "toolstop.h"

#include <gio/gio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Commands that may wait their turn. */
#define MAX_WAITING 1000
/* Seconds for which one may run. */
#define TIMEOUT 30
/* How long they go on after the inputs have stopped. */
#define GRACE G_TIME_SPAN_SECOND
/* Milliseconds between looks at the time, and for a stop. */
#define TICK 50

typedef struct {
  const ToolInput *input;
  gchar *line;
} Job;

static ToolCommandWarnFunc warn;
static GMutex lock;
static GCond cond;
static GThread *thread;
static GQueue jobs;
/* The commands that were dropped and are not yet told of, and the input of one.
 */
static guint dropped;
static const ToolInput *dropped_input;
static gboolean is_finishing;
/* Atomic. */
static gint is_out_of_time;

static void
free_job (Job *job)
{
  g_free (job->line);
  g_free (job);
}

/* It would inherit our blocked signals. In a group of its own, it is spared
 * Ctrl-C, and can be ended with all that it has started. */
static void
set_up_child (gpointer unused)
{
  sigset_t none;

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  setpgid (0, 0);
  dup2 (STDERR_FILENO, STDOUT_FILENO);
}

static void
note_exit (GObject *process, GAsyncResult *result, gpointer has_exited)
{
  *(gboolean *) has_exited = TRUE;
}

/* A command need not read its input, so a failure is none of ours. */
static void
close_input (GObject *stream, GAsyncResult *result, gpointer is_closed)
{
  g_output_stream_close (G_OUTPUT_STREAM (stream), NULL, NULL);
  *(gboolean *) is_closed = TRUE;
}

static gboolean
tick (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

/* Returns FALSE if it had to be killed. */
static gboolean
await_exit (GSubprocess *process, const gchar *line, GMainContext *context)
{
  g_autoptr (GSource) ticks = g_timeout_source_new (TICK);
  g_autoptr (GCancellable) cancel = g_cancellable_new ();
  gint64 deadline = g_get_monotonic_time () + TIMEOUT * G_TIME_SPAN_SECOND;
  const gchar *identifier = g_subprocess_get_identifier (process);
  pid_t group = identifier ? g_ascii_strtoll (identifier, NULL, 10) : 0;
  gboolean has_exited = FALSE, is_closed = FALSE, is_killed = FALSE;

  g_source_set_callback (ticks, tick, NULL, NULL);
  g_source_attach (ticks, context);
  g_output_stream_write_all_async (g_subprocess_get_stdin_pipe (process), line,
      strlen (line), G_PRIORITY_DEFAULT, cancel, close_input, &is_closed);
  g_subprocess_wait_async (process, NULL, note_exit, &has_exited);
  while (!has_exited || !is_closed) {
    if (has_exited) {
      g_cancellable_cancel (cancel);
    } else if (group > 0 && !is_killed &&
        (g_get_monotonic_time () > deadline ||
            g_atomic_int_get (&is_out_of_time))) {
      kill (-group, SIGKILL);
      g_subprocess_force_exit (process);
      is_killed = TRUE;
    }
    g_main_context_iteration (context, TRUE);
  }
  g_source_destroy (ticks);
  return !is_killed;
}

static void
run (const Job *job, GMainContext *context)
{
  const gchar *const *words = (const gchar *const *) job->input->settings->run;
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *reason = NULL;

  g_subprocess_launcher_set_child_setup (launcher, set_up_child, NULL, NULL);
  g_autoptr (GSubprocess) process =
      g_subprocess_launcher_spawnv (launcher, words, &error);
  /* Only its first word is told, since the others may hold a secret. */
  if (process && !await_exit (process, job->line, context))
    reason = g_atomic_int_get (&is_out_of_time) ?
        g_strdup_printf (
            "The command %s was ended, since the program is stopping",
            words[0]) :
        g_strdup_printf (
            "The command %s was ended after %d seconds", words[0], TIMEOUT);
  else if (!process || !g_subprocess_wait_check (process, NULL, &error))
    reason =
        g_strdup_printf ("The command %s failed: %s", words[0], error->message);
  if (reason)
    warn (job->input, reason);
}

static void
drop_oldest (void)
{
  Job *job = g_queue_pop_head (&jobs);

  dropped++;
  dropped_input = job->input;
  free_job (job);
}

static gpointer
work (gpointer unused)
{
  g_autoptr (GMainContext) context = g_main_context_new ();

  g_main_context_push_thread_default (context);
  g_mutex_lock (&lock);
  while (jobs.head || dropped || !is_finishing) {
    while (jobs.head && g_atomic_int_get (&is_out_of_time))
      drop_oldest ();
    if (!jobs.head && !dropped) {
      g_cond_wait (&cond, &lock);
      continue;
    }

    Job *job = g_queue_pop_head (&jobs);
    const ToolInput *input = dropped_input;
    g_autofree gchar *reason = dropped ?
        g_strdup_printf (
            "The command was too slow, and was not run for %u record%s",
            dropped, dropped > 1 ? "s" : "") :
        NULL;
    dropped = 0;
    g_cond_broadcast (&cond);
    g_mutex_unlock (&lock);
    if (reason)
      warn (input, reason);
    if (job)
      run (job, context);
    g_clear_pointer (&job, free_job);
    g_mutex_lock (&lock);
  }
  is_finishing = FALSE;
  g_cond_broadcast (&cond);
  g_mutex_unlock (&lock);
  g_main_context_pop_thread_default (context);
  return NULL;
}

void
tool_command_init (ToolCommandWarnFunc func)
{
  warn = func;
}

void
tool_command_queue (const ToolInput *input, const gchar *line)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Job job = { .input = input, .line = g_strdup (line) };

  if (!thread)
    thread = g_thread_new ("commands", work, NULL);
  if (jobs.length >= MAX_WAITING && g_atomic_int_get (&input->is_camera))
    drop_oldest ();
  g_queue_push_tail (&jobs, g_memdup2 (&job, sizeof job));
  g_cond_broadcast (&cond);
}

static void
wait_a_tick (void)
{
  g_cond_wait_until (
      &cond, &lock, g_get_monotonic_time () + TICK * G_TIME_SPAN_MILLISECOND);
}

void
tool_command_await_room (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  while (jobs.length >= MAX_WAITING && !tool_is_stopping ())
    wait_a_tick ();
}

void
tool_command_finish (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gint64 deadline = G_MAXINT64;

  is_finishing = thread != NULL;
  g_cond_broadcast (&cond);
  while (is_finishing) {
    if (tool_is_stopping ())
      deadline = MIN (deadline, g_get_monotonic_time () + GRACE);
    g_atomic_int_set (&is_out_of_time, g_get_monotonic_time () > deadline);
    wait_a_tick ();
  }
}
