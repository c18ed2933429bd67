/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsource.h"

/* When, and how, a camera is tried again. It starts as zeros. */
typedef struct {
  ToolApproach approach;
  /* Why it was last said to be lost, or NULL while it is online. */
  GError *loss;
  GTimeSpan pause;
} ToolRetry;

/* Whether a camera that failed with @error may do better later. */
gboolean tool_retry_is_possible (const GError *error);

/* Notes a failure. Returns whether it is news: the first, or a refused login
 * after some other. */
gboolean tool_retry_note_loss (ToolRetry *self, const GError *error);

/* Waits for the next try, after one that gave video for @seconds. Returns FALSE
 * if the program is stopped meanwhile. */
gboolean tool_retry_wait (ToolRetry *self, gdouble seconds);
