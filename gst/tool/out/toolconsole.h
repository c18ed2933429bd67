/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Standard output and standard error. Any thread may call these, and none waits
 * for a slow reader: text is queued, and beyond some megabytes, dropped. */

/* Writes a line to standard error, with passwords hidden. */
void tool_console_say (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Writes @text to standard output as it is. If that fails, it says so and calls
 * tool_stop(). */
void tool_console_print (const gchar *text);

/* Waits while much is queued, for a caller that can afford to. */
void tool_console_await_room (void);

/* Waits until all is written. Returns whether standard output is whole. */
gboolean tool_console_flush (void);

/* On a terminal, shows @text in the last line, in place of the one before. */
void tool_console_show_status (const gchar *text);

/* @text with ? for each character that a terminal would obey. */
gchar *tool_console_tame (const gchar *text);

/* A time as H:MM:SS, with @decimals (0 or 1) more digits. */
gchar *tool_console_clock (gdouble seconds, gint decimals);
