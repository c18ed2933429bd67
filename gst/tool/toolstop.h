/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Takes over Ctrl-C and its kin. Call it before any thread starts. Until
 * tool_stop_defer(), they simply end the program. If it @reloads, SIGHUP does
 * not. */
void tool_stop_init (gboolean reloads);

/* Whether a SIGHUP has asked for a reload since the last call. */
gboolean tool_take_reload (void);

/* From now on there may be files to finish, so signals call tool_stop(). */
void tool_stop_defer (void);

/* Asks every thread to finish its files and return. */
void tool_stop (void);

/* After a signal, a program that hangs is ended. This says that long work is
 * getting on. */
void tool_stop_postpone (void);

gboolean tool_is_stopping (void);
