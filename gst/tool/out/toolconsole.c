/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolconsole.h"

#include "gst/media/src/gstcladdress.h"
#include "toolstop.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Bytes that may be queued: before files wait, and before lines are dropped. */
#define MUCH (1 << 20)
#define TOO_MUCH (16 << 20)
#define ERASE_LINE "\r\033[K"

/* A queue, and the one thread that writes it. */
typedef struct {
  GThreadPool *writer;
  gsize bytes;
} Channel;

typedef struct {
  FILE *file;
  gchar text[];
} Item;

static GMutex lock;
static GCond written;
static Channel output, errors;
static gboolean status_is_shown, is_broken, has_dropped;

static void
write_item (gpointer data, gpointer channel)
{
  g_autofree Item *item = data;
  gboolean failed =
      (fputs (item->text, item->file) == EOF || fflush (item->file) != 0) &&
      item->file == stdout;
  gint cause = errno;

  if (failed && g_atomic_int_compare_and_exchange (&is_broken, FALSE, TRUE)) {
    tool_console_say (
        "Cannot write to standard output: %s", g_strerror (cause));
    tool_stop ();
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  ((Channel *) channel)->bytes -= strlen (item->text);
  g_cond_broadcast (&written);
}

/* Under the lock. Returns FALSE if there is no room. */
static gboolean
enqueue (Channel *channel, FILE *file, const gchar *text)
{
  gsize length = strlen (text);

  if (channel->bytes > TOO_MUCH)
    return FALSE;
  if (!channel->writer)
    channel->writer = g_thread_pool_new (write_item, channel, 1, TRUE, NULL);

  Item *item = g_malloc (sizeof *item + length + 1);
  item->file = file;
  memcpy (item->text, text, length + 1);
  channel->bytes += length;
  return g_thread_pool_push (channel->writer, item, NULL);
}

static void
erase_status (void)
{
  if (status_is_shown)
    enqueue (&errors, stderr, ERASE_LINE);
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
    g_autofree gchar *hidden = gst_cl_address_hide (lines[i]);
    g_autofree gchar *tame = tool_console_tame (hidden);
    g_autofree gchar *line = g_strconcat (tame, "\n", NULL);

    enqueue (&errors, stderr, line);
  }
}

void
tool_console_print (const gchar *text)
{
  /* On a terminal, it must take turns with the status line. */
  gboolean is_terminal = isatty (STDOUT_FILENO);

  g_mutex_lock (&lock);
  if (is_terminal)
    erase_status ();
  gboolean dropped =
      *text && !enqueue (is_terminal ? &errors : &output, stdout, text);
  gboolean is_news = dropped && !has_dropped;
  has_dropped |= dropped;
  g_mutex_unlock (&lock);
  if (is_news)
    tool_console_say ("Standard output is not being read, so lines are lost");
}

void
tool_console_await_room (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  while (output.bytes + errors.bytes > MUCH)
    g_cond_wait (&written, &lock);
}

gboolean
tool_console_flush (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  while (output.bytes + errors.bytes > 0)
    g_cond_wait (&written, &lock);
  return !g_atomic_int_get (&is_broken) && !has_dropped;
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

  g_autofree gchar *line = g_strdup_printf ("\r%s\033[K", tame);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (errors.bytes == 0)
    status_is_shown = enqueue (&errors, stderr, line);
}

gchar *
tool_console_clock (gdouble seconds, gint decimals)
{
  gint64 tenths = decimals ? llround (seconds * 10) : 10 * llround (seconds);

  return g_strdup_printf ("%d:%02d:%0*.*f", (gint) (tenths / 36000),
      (gint) (tenths / 600 % 60), decimals ? 4 : 2, decimals,
      tenths % 600 / 10.0);
}
