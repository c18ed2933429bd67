/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolstop.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A disk or a reader of the output that hangs must not make us immortal. */
#define STOP_TIMEOUT (10 * G_TIME_SPAN_SECOND)

static sigset_t endings;
static gint stopping, deferred, is_postponed, wants_reload;

static gpointer
await_signal (gpointer reloads)
{
  gint number;

  while (sigwait (&endings, &number) == 0 && number == SIGHUP && reloads)
    g_atomic_int_set (&wants_reload, TRUE);
  tool_stop ();
  if (!g_atomic_int_get (&deferred))
    _exit (EXIT_SUCCESS);
  do
    g_usleep (STOP_TIMEOUT);
  while (g_atomic_int_compare_and_exchange (&is_postponed, TRUE, FALSE));
  _exit (EXIT_FAILURE);
}

/* The signals are blocked, not handled: OpenCL compilers install handlers of
 * their own, and run a linker that Ctrl-C must not kill. */
void
tool_stop_init (gboolean reloads)
{
  struct sigaction hangup;

  sigemptyset (&endings);
  sigaddset (&endings, SIGINT);
  sigaddset (&endings, SIGTERM);
  if (reloads ||
      (sigaction (SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN))
    sigaddset (&endings, SIGHUP);

  /* With these two blocked, the write fails and can be reported. */
  sigset_t blocked = endings;
  sigaddset (&blocked, SIGPIPE);
  sigaddset (&blocked, SIGXFSZ);
  pthread_sigmask (SIG_BLOCK, &blocked, NULL);
  g_thread_unref (
      g_thread_new ("signals", await_signal, GINT_TO_POINTER (reloads)));
}

void
tool_stop_defer (void)
{
  g_atomic_int_set (&deferred, TRUE);
}

void
tool_stop (void)
{
  g_atomic_int_set (&stopping, TRUE);
}

void
tool_stop_postpone (void)
{
  if (tool_is_stopping ())
    g_atomic_int_set (&is_postponed, TRUE);
}

gboolean
tool_is_stopping (void)
{
  return g_atomic_int_get (&stopping);
}

gboolean
tool_take_reload (void)
{
  return g_atomic_int_compare_and_exchange (&wants_reload, TRUE, FALSE);
}
