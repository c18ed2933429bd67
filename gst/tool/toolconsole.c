/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolconsole.h"

#include "tooladdress.h"
#include "toolerror.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static GMutex lock;
static gboolean status_is_shown;

static void
erase_status (void)
{
  if (status_is_shown)
    fputs ("\r\033[K", stderr);
  status_is_shown = FALSE;
}

gchar *
tool_console_tame (const gchar *text)
{
  gchar *tame = g_strdup (text);

  for (gchar *c = tame; *c; c++)
    *c = g_ascii_iscntrl (*c) ? '?' : *c;
  return tame;
}

void
tool_console_say (const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  erase_status ();
  for (guint i = 0; lines[i]; i++) {
    g_autofree gchar *hidden = tool_address_hide (lines[i]);
    g_autofree gchar *tame = tool_console_tame (hidden);

    fprintf (stderr, "%s\n", tame);
  }
}

gboolean
tool_console_print (const gchar *text, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  erase_status ();
  return (fputs (text, stdout) != EOF && fflush (stdout) == 0) ||
      tool_fail (error, TOOL_ERROR_OUTPUT,
          "Cannot write to standard output: %s", g_strerror (errno));
}

void
tool_console_show_status (const gchar *text)
{
  struct winsize size;

  if (ioctl (STDERR_FILENO, TIOCGWINSZ, &size) != 0)
    return;

  /* A line that wraps could not be erased. */
  g_autofree gchar *tame = tool_console_tame (text);
  gint room = (size.ws_col > 0 ? size.ws_col : 80) - 1;
  gchar *end = tame;
  while (*end && (room -= 1 + g_unichar_iswide (g_utf8_get_char (end))) >= 0)
    end = g_utf8_next_char (end);
  *end = '\0';

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  fprintf (stderr, "\r%s\033[K", tame);
  status_is_shown = TRUE;
}

gchar *
tool_console_clock (gdouble seconds, gint decimals)
{
  gint64 tenths = decimals ? llround (seconds * 10) : 10 * llround (seconds);

  return g_strdup_printf ("%d:%02d:%0*.*f", (gint) (tenths / 36000),
      (gint) (tenths / 600 % 60), decimals ? 4 : 2, decimals,
      tenths % 600 / 10.0);
}
