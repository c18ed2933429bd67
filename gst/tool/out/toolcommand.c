/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcommand.h"

#include "toolstop.h"

#include <errno.h>
#include <gio/gio.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Commands that may wait their turn. */
#define MAX_WAITING 1000
/* Seconds for which one may run. */
#define TIMEOUT 30
/* How long they go on after the inputs have stopped. */
#define GRACE G_TIME_SPAN_SECOND
/* How often a wait looks at a command, the time, and for a stop. */
#define TICK (5 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  const ToolInput *input;
  gchar *line;
} Job;

static ToolCommandWarnFunc warn;
static GThreadPool *runner;
/* Atomic: the jobs that are not done, and whether GRACE is over. */
static gint unfinished, is_out_of_time;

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

/* The line is in a file in memory, so a command need not read its input. */
static GSubprocess *
spawn (const Job *job, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (0);
  gint fd = memfd_create ("record", MFD_CLOEXEC);

  g_subprocess_launcher_take_stdin_fd (launcher, fd);
  if (fd < 0 || pwrite (fd, job->line, strlen (job->line), 0) < 0) {
    g_set_error_literal (error, G_IO_ERROR, 0, g_strerror (errno));
    return NULL;
  }
  g_subprocess_launcher_set_child_setup (launcher, set_up_child, NULL, NULL);
  return g_subprocess_launcher_spawnv (
      launcher, (const gchar *const *) job->input->settings->run, error);
}

/* Returns FALSE if it had to be killed. */
static gboolean
await_exit (GSubprocess *process)
{
  gint64 deadline = g_get_monotonic_time () + TIMEOUT * G_TIME_SPAN_SECOND;
  const gchar *identifier = g_subprocess_get_identifier (process);
  pid_t group = identifier ? g_ascii_strtoll (identifier, NULL, 10) : 0;

  /* The identifier goes when the process does. */
  while (g_subprocess_get_identifier (process)) {
    if (g_get_monotonic_time () > deadline ||
        g_atomic_int_get (&is_out_of_time)) {
      kill (-group, SIGKILL);
      g_subprocess_force_exit (process);
      return FALSE;
    }
    g_usleep (TICK);
  }
  return TRUE;
}

/* Returns why the command failed, or NULL. Only its first word is told, since
 * the others may hold a secret. */
static gchar *
run (const Job *job)
{
  const gchar *name = job->input->settings->run[0];
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) process = spawn (job, &error);

  if (process && !await_exit (process))
    return g_atomic_int_get (&is_out_of_time) ?
        g_strdup_printf (
            "The command %s was ended, since the program is stopping", name) :
        g_strdup_printf (
            "The command %s was ended after %d seconds", name, TIMEOUT);
  return process && g_subprocess_wait_check (process, NULL, &error) ?
      NULL :
      g_strdup_printf ("The command %s failed: %s", name, error->message);
}

static void
work (gpointer data, gpointer unused)
{
  static guint dropped;
  g_autofree Job *job = data;
  gboolean drops = g_atomic_int_get (&is_out_of_time) ||
      (tool_is_camera (job->input) &&
          g_atomic_int_get (&unfinished) > MAX_WAITING);

  dropped += drops;
  if (dropped > 0 && (!drops || g_atomic_int_get (&unfinished) == 1)) {
    g_autofree gchar *reason = g_strdup_printf (
        "The command was too slow, and was not run for %u record%s", dropped,
        dropped > 1 ? "s" : "");

    warn (job->input, reason);
    dropped = 0;
  }

  g_autofree gchar *failure = drops ? NULL : run (job);
  if (failure)
    warn (job->input, failure);
  g_free (job->line);
  g_atomic_int_add (&unfinished, -1);
}

void
tool_command_init (ToolCommandWarnFunc func)
{
  warn = func;
  runner = g_thread_pool_new (work, NULL, 1, FALSE, NULL);
}

void
tool_command_queue (const ToolInput *input, const gchar *line)
{
  Job job = { .input = input, .line = g_strdup (line) };

  g_atomic_int_inc (&unfinished);
  g_thread_pool_push (runner, g_memdup2 (&job, sizeof job), NULL);
}

void
tool_command_await_room (void)
{
  while (g_atomic_int_get (&unfinished) >= MAX_WAITING && !tool_is_stopping ())
    g_usleep (TICK);
}

void
tool_command_finish (void)
{
  gint64 deadline = G_MAXINT64;

  while (g_atomic_int_get (&unfinished) > 0) {
    if (tool_is_stopping ())
      deadline = MIN (deadline, g_get_monotonic_time () + GRACE);
    g_atomic_int_set (&is_out_of_time, g_get_monotonic_time () > deadline);
    g_usleep (TICK);
  }
}
