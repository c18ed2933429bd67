/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolerror.h"

#include <string.h>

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
tool_error_post (GstElement *pipeline, const GError *error)
{
  gst_element_post_message (pipeline,
      gst_message_new_error (GST_OBJECT (pipeline), (GError *) error, NULL));
}

gchar *
tool_error_describe (GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  gst_message_parse_error (message, &error, &debug);
  /* The first line of the details is a place in GStreamer's source. */
  const gchar *details = debug ? strrchr (g_strchomp (debug), '\n') : NULL;
  gboolean vague = error->domain == GST_RESOURCE_ERROR ||
      error->domain == GST_CORE_ERROR ||
      g_error_matches (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED);

  if (details && vague)
    return g_strdup_printf ("%s (%s)", error->message, details + 1);
  return g_strdup (error->message);
}

GstElement *
tool_element_new (const gchar *factory, GError **error)
{
  GstElement *element = gst_element_factory_make (factory, NULL);

  if (!element)
    tool_fail (error, TOOL_ERROR_ANALYSIS,
        "GStreamer's element %s is not installed, or not in GST_PLUGIN_PATH",
        factory);
  return element;
}

GstElement *
tool_bin_add (GstBin *parent, const gchar *line, gboolean ghost, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GstElement *bin = gst_parse_bin_from_description_full (
      line, ghost, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);

  if (bin)
    gst_bin_add (parent, bin);
  else
    tool_fail (error, TOOL_ERROR_ANALYSIS, "GStreamer lacks a plugin: %s",
        cause->message);
  return bin;
}
