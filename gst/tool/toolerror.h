/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/media/record/gstclhidden.h"

#include <stdio.h>

#define TOOL_ERROR g_quark_from_static_string ("gst-clvision")

/* The code says how far a failure reaches. */
typedef enum {
  /* An option or a setting is wrong, and nothing is read. */
  TOOL_ERROR_USAGE,
  /* One input cannot be read, analysed or given clips, and is given up. */
  TOOL_ERROR_ANALYSIS,
  /* A result could not be written. Everything stops. */
  TOOL_ERROR_OUTPUT,
  /* Likewise, for a full disk or quota, but a report with limits makes room. */
  TOOL_ERROR_NO_SPACE,
} ToolError;

/* Sets @error, unless an earlier failure has. Returns FALSE. */
gboolean tool_fail (GError **error, ToolError code, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Makes @cause, which may be NULL, into a failure to write a result. Takes it,
 * and returns whether there was none. */
gboolean tool_check_output (GError *cause, GError **error);

/* Closes @out, which writes to @file or could not be opened, and gives @file
 * its @fate. After a failure, this one or an earlier, the file is discarded. */
void tool_close_output (
    GstClHidden *file, FILE *out, GstClFate fate, GError **error);

/* The text of an error, a warning or an info from a bus, or NULL for another
 * message. */
gchar *tool_error_describe (GstMessage *message);
