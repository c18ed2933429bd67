/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolerror.h"

#include <errno.h>

gboolean
tool_fail (GError **error, ToolError code, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  if (error && !*error)
    *error = g_error_new_valist (TOOL_ERROR, code, format, args);
  va_end (args);
  return FALSE;
}

gboolean
tool_check_output (GError *cause, GError **error)
{
  if (!cause)
    return TRUE;
  tool_fail (error,
      g_error_matches (
          cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT) ?
          TOOL_ERROR_NO_SPACE :
          TOOL_ERROR_OUTPUT,
      "%s", cause->message);
  g_error_free (cause);
  return FALSE;
}

void
tool_close_output (GstClHidden *file, FILE *out, GstClFate fate, GError **error)
{
  GError *cause = NULL;

  if (!out || ferror (out) | fclose (out))
    tool_fail (error,
        errno == ENOSPC || errno == EDQUOT ? TOOL_ERROR_NO_SPACE :
                                             TOOL_ERROR_OUTPUT,
        "Cannot write %s: %s", file->path, g_strerror (errno));
  g_free (gst_cl_hidden_close (file, *error ? GST_CL_DISCARD : fate, &cause));
  tool_check_output (cause, error);
}

gchar *
tool_error_describe (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (message->type == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  else if (message->type == GST_MESSAGE_WARNING)
    gst_message_parse_warning (message, &error, NULL);
  else if (message->type == GST_MESSAGE_INFO)
    gst_message_parse_info (message, &error, NULL);
  return error ? g_strdup (error->message) : NULL;
}
