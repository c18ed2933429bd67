/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolformat.h"

#include "toolconsole.h"

#include <json-glib/json-glib.h>
#include <string.h>

void
tool_format_seconds (gdouble seconds, GString *out)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (out, g_ascii_formatd (text, sizeof text, "%.3f", seconds));
}

/* A value as plain text, with @separator between an array's items. */
static void
append_plain (GString *out, const GValue *value, const gchar *separator)
{
  if (!value)
    return;
  if (GST_VALUE_HOLDS_ARRAY (value)) {
    for (guint i = 0; i < gst_value_array_get_size (value); i++) {
      g_string_append (out, i > 0 ? separator : "");
      append_plain (out, gst_value_array_get_value (value, i), separator);
    }
  } else if (G_VALUE_HOLDS_STRING (value)) {
    g_string_append (out, g_value_get_string (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    tool_format_seconds (g_value_get_double (value), out);
  } else if (G_VALUE_HOLDS_INT (value)) {
    g_string_append_printf (out, "%d", g_value_get_int (value));
  } else {
    g_autofree gchar *number = gst_value_serialize (value);

    g_string_append (out, number);
  }
}

/* Nearly every string is such, and each object has dozens. */
static gboolean
needs_no_escape (const gchar *text)
{
  while (g_ascii_isprint (*text) && *text != '"' && *text != '\\')
    text++;
  return !*text;
}

/* Numbers are not left to JSON-GLib, which has 4.36 as 4.3600000000000003. */
static void
append_json_value (GString *out, const GValue *value)
{
  if (GST_VALUE_HOLDS_ARRAY (value)) {
    g_string_append_c (out, '[');
    for (guint i = 0; i < gst_value_array_get_size (value); i++) {
      g_string_append (out, i > 0 ? "," : "");
      append_json_value (out, gst_value_array_get_value (value, i));
    }
    g_string_append_c (out, ']');
  } else if (G_VALUE_HOLDS_STRING (value) &&
      needs_no_escape (g_value_get_string (value))) {
    g_string_append_c (out, '"');
    g_string_append_c (g_string_append (out, g_value_get_string (value)), '"');
  } else if (G_VALUE_HOLDS_STRING (value)) {
    g_autoptr (JsonNode) node =
        json_node_init_string (json_node_alloc (), g_value_get_string (value));
    g_autofree gchar *quoted = json_to_string (node, FALSE);
    g_autoptr (GString) text = g_string_new (quoted);

    /* The one control character that JSON-GLib 1.6 leaves as it is. */
    g_string_replace (text, "\x1f", "\\u001f", 0);
    g_string_append (out, text->str);
  } else {
    append_plain (out, value, NULL);
  }
}

void
tool_format_json (const GstStructure *record, GString *out)
{
  g_string_append_printf (
      out, "{\"type\":\"%s\"", gst_structure_get_name (record));
  for (gint i = 0; i < gst_structure_n_fields (record); i++) {
    const gchar *name = gst_structure_nth_field_name (record, i);

    g_string_append_printf (out, ",\"%s\":", name);
    append_json_value (out, gst_structure_get_value (record, name));
  }
  g_string_append (out, "}\n");
}

/* Where a spreadsheet would start a formula. In many countries it also starts a
 * cell after each semicolon. */
static gpointer
compile_formula (gpointer unused)
{
  return g_regex_new (
      "(^|[;\\r\\n])(?=[\\s\"]*[-=+@])|^(?=[\\t\\r])", 0, 0, NULL);
}

void
tool_format_cell (const gchar *text, GString *out)
{
  static GOnce formula = G_ONCE_INIT;

  /* Nearly every cell is plain, and a report may have millions. */
  if ((!*text || g_ascii_isalnum (*text)) && !strpbrk (text, ",;\"\r\n")) {
    g_string_append (out, text);
    return;
  }

  g_autofree gchar *safe = g_regex_replace (
      g_once (&formula, compile_formula, NULL), text, -1, 0, "\\1'", 0, NULL);
  g_autoptr (GString) cell = g_string_new (safe);
  const gchar *quote = strpbrk (safe, ",;\"\r\n") ? "\"" : "";

  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (out, "%s%s%s", quote, cell->str, quote);
}

/* Adds the cells of CSV for the fields that @columns names, between commas. */
static void
append_cells (const gchar *columns, const GstStructure *record, GString *out)
{
  g_auto (GStrv) names = g_strsplit (columns, ",", -1);
  g_autoptr (GString) cell = g_string_new (NULL);

  for (guint i = 0; names[i]; i++) {
    append_plain (g_string_truncate (cell, 0),
        gst_structure_get_value (record, names[i]), ";");
    tool_format_cell (cell->str, g_string_append (out, i > 0 ? "," : ""));
  }
}

/* Adds @before and the field, if the field is there and is not empty. */
static void
phrase (GString *line, const gchar *before, const GstStructure *record,
    const gchar *field)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gdouble seconds;

  if (gst_structure_get_double (record, field, &seconds)) {
    g_autofree gchar *clock = tool_console_clock (seconds, 1);

    g_string_append (text, clock);
  } else {
    append_plain (text, gst_structure_get_value (record, field), " and ");
  }
  if (text->len > 0)
    g_string_append_printf (line, "%s%s", before, text->str);
}

static void
describe_event (GString *line, const GstStructure *record)
{
  guint objects = 0;

  gst_structure_get_uint (record, "objects", &objects);
  phrase (line, ": event ", record, "event");
  phrase (line, " from ", record, "start");
  phrase (line, " to ", record, "end");
  if (gst_structure_has_field (record, "description"))
    phrase (line, ", ", record, "description");
  else if (objects > 0)
    g_string_append_printf (
        line, ", %u object%s", objects, objects > 1 ? "s" : "");
  phrase (line, " in ", record, "zones");
  phrase (line, ", ", record, "clip");
  phrase (line, ", ", record, "snapshot");
}

static void
name_object (GString *line, const GstStructure *record)
{
  const gchar *label = gst_structure_get_string (record, "label");

  g_string_append_printf (line, ": %s",
      label && !g_str_equal (label, "unknown") ? label : "object");
  phrase (line, " ", record, "id");
}

static gboolean
describe_quiet_file (GString *line, const GstStructure *record)
{
  const gchar *status = gst_structure_get_string (record, "status");
  gboolean is_partial = g_str_equal (status, "partial");
  guint events = 0;

  gst_structure_get_uint (record, "events", &events);
  g_string_append (
      line, is_partial ? ": no events in what could be read" : ": no events");
  return events == 0 && (is_partial || g_str_equal (status, "complete"));
}

/* Returns FALSE for what text leaves out: failures go to standard error, and
 * only someone who watches a camera needs to know of an event before its end.
 */
static gboolean
describe (GString *line, const GstStructure *record, gboolean is_camera)
{
  const gchar *kind = gst_structure_get_string (record, "kind");

  phrase (line, "", record, "input");
  if (is_camera)
    phrase (line, ": ", record, "time");
  if (gst_structure_has_name (record, "end")) {
    describe_event (line, record);
  } else if (gst_structure_has_name (record, "begin")) {
    phrase (line, ": event ", record, "event");
    g_string_append (line, " begins");
    return is_camera;
  } else if (gst_structure_has_name (record, "crossing")) {
    name_object (line, record);
    phrase (line, " crosses ", record, "line");
    phrase (line, " going ", record, "direction");
  } else if (gst_structure_has_name (record, "zone")) {
    name_object (line, record);
    g_string_append_printf (
        line, " %ss%s", kind, g_str_equal (kind, "dwell") ? " in" : "");
    phrase (line, " ", record, "zone");
  } else if (gst_structure_has_name (record, "tamper")) {
    phrase (line, ": the view is ", record, "kind");
  } else if (gst_structure_has_name (record, "done")) {
    return describe_quiet_file (line, record);
  } else {
    return FALSE;
  }
  phrase (line, " at ", record, "at");
  return TRUE;
}

static void
append_text (GString *out, const GstStructure *record, gboolean is_camera)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (describe (line, record, is_camera)) {
    g_autofree gchar *tame = tool_console_tame (line->str);

    g_string_append_printf (out, "%s\n", tame);
  }
}

void
tool_format_record (ToolFormat format, const GstStructure *record,
    gboolean is_camera, GString *out)
{
  if (format == TOOL_FORMAT_JSON) {
    tool_format_json (record, out);
  } else if (format == TOOL_FORMAT_TEXT) {
    append_text (out, record, is_camera);
  } else if (gst_structure_has_name (record, "end")) {
    append_cells (TOOL_CSV_COLUMNS, record, out);
    g_string_append_c (out, '\n');
  }
}
