/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolprogress.h"

#include "toolconsole.h"
#include "toolstop.h"

#include <time.h>
#include <unistd.h>

/* Seconds of the processor's time that show a wait to be a compile. Kernels
 * that are only loaded take a fraction of that, however long a busy machine
 * makes them wait. */
#define LEAST_COMPILE 1.0

typedef struct {
  guint files, files_done, failed, earlier, cameras, online, events;
  /* Seconds of video read, and bytes of ordinary files: read, and in all. */
  gdouble seconds, bytes_read, bytes;
} Totals;

static GPtrArray *all;
static GTimer *elapsed;

static GMutex lock;
static gchar *compile_text;
static guint compiles;
static clock_t compile_start;
static gboolean has_said_compile;
/* The time spent compiling, which says nothing about the time left. */
static GTimer *compile_time;

void
tool_progress_start (GPtrArray *inputs)
{
  all = inputs;
  elapsed = g_timer_new ();
  compile_time = g_timer_new ();
  g_timer_stop (compile_time);
}

void
tool_progress_compiling (const gchar *text)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!text) {
    if (--compiles == 0)
      g_timer_stop (compile_time);
    return;
  }
  if (compiles++ == 0) {
    g_timer_continue (compile_time);
    compile_start = clock ();
  }
  g_free (compile_text);
  compile_text = g_strdup (text);
}

static Totals
add_up (void)
{
  Totals t = { 0 };

  for (guint i = 0; i < all->len; i++) {
    ToolInput *input = all->pdata[i];
    gboolean done = g_atomic_int_get (&input->state) == TOOL_DONE;
    gboolean camera = tool_is_camera (input);

    t.files += !camera;
    t.files_done += !camera && done;
    t.cameras += camera && !g_atomic_int_get (&input->is_dismissed);
    t.online += camera && g_atomic_int_get (&input->state) == TOOL_ONLINE;
    t.failed += g_atomic_int_get (&input->has_failed);
    t.earlier += input->is_earlier;
    t.events += g_atomic_int_get (&input->events);
    t.seconds += g_atomic_int_get (&input->seconds_read);

    goffset bytes = 0;
    for (guint j = 0; j < input->pieces->len && !input->is_earlier; j++)
      bytes += MAX (tool_input_get_piece (input, j)->size, 0);
    t.bytes += bytes;
    t.bytes_read +=
        bytes * (done ? 1 : g_atomic_int_get (&input->millionths_read) / 1e6);
  }
  return t;
}

static const gchar *
plural (guint count)
{
  return count == 1 ? "" : "s";
}

static void
describe_files (GString *line, const Totals *t, gdouble spent)
{
  g_autofree gchar *read = tool_console_clock (t->seconds, 0);

  if (t->files > 1)
    g_string_append_printf (line, "%u of %u files, ", t->files_done, t->files);
  g_string_append_printf (
      line, "%s read, %.1fx real time, ", read, t->seconds / spent);
  if (t->bytes_read > 0) {
    g_autofree gchar *left =
        tool_console_clock (spent * (t->bytes / t->bytes_read - 1), 0);

    g_string_append_printf (
        line, "%d%%, %s left, ", (gint) (100 * t->bytes_read / t->bytes), left);
  }
}

void
tool_progress_show (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GString) line = g_string_new (NULL);
  Totals t = add_up ();

  if (compiles > 0 &&
      clock () - compile_start > LEAST_COMPILE * CLOCKS_PER_SEC) {
    if (!has_said_compile && !isatty (STDERR_FILENO))
      tool_console_say ("%s", compile_text);
    has_said_compile = TRUE;
    tool_console_show_status (compile_text);
    return;
  }
  if (t.files_done < t.files)
    describe_files (line, &t,
        g_timer_elapsed (elapsed, NULL) - g_timer_elapsed (compile_time, NULL));
  if (t.cameras > 0)
    g_string_append_printf (line, "%u of %u camera%s online, ", t.online,
        t.cameras, plural (t.cameras));
  g_string_append_printf (line, "%u event%s", t.events, plural (t.events));
  tool_console_show_status (line->str);
}

gboolean
tool_progress_summarise (void)
{
  Totals t = add_up ();
  g_autofree gchar *video = tool_console_clock (t.seconds, 0);
  g_autofree gchar *spent =
      tool_console_clock (g_timer_elapsed (elapsed, NULL), 1);
  g_autoptr (GString) line = g_string_new (NULL);

  g_string_printf (line, "%u event%s in %s of video from %u input%s. %s %s.",
      t.events, plural (t.events), video, all->len, plural (all->len),
      tool_is_stopping () ? "Stopped after" : "That took", spent);
  if (t.earlier > 0)
    g_string_append_printf (
        line, " The report had %u of them already.", t.earlier);
  if (t.failed > 0)
    g_string_append_printf (
        line, " %u input%s failed.", t.failed, plural (t.failed));
  tool_console_say ("%s", line->str);
  return t.failed == 0;
}
