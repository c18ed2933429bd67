/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolvalues.h"

#include "tooldate.h"
#include "toolerror.h"

#include <math.h>
#include <string.h>

/* The program needs every frame and every message to come out, and numbers the
 * objects. It has options of its own for where clips go, and for their margins.
 */
static gboolean
is_offered (const GParamSpec *spec)
{
  static const gchar *const own[] = { "gate", "post-messages", "post-objects",
    "first-id", NULL };

  if (g_regex_match_simple ("^GstCl(Record|Src|Decode|Overlay)",
          g_type_name (spec->owner_type), 0, 0))
    return g_str_equal (spec->name, "max-duration") ||
        g_str_equal (spec->name, "decoders");
  return (spec->flags & G_PARAM_WRITABLE) &&
      g_str_has_prefix (g_type_name (spec->owner_type), "GstCl") &&
      !g_strv_contains (own, spec->name);
}

GParamSpec *
tool_property_find (GstElement *element, const gchar *name)
{
  GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);

  return spec && is_offered (spec) ? spec : NULL;
}

void
tool_property_list (GstElement *element, GString *names)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_autofree gchar *entry = g_strconcat (", ", specs[i]->name, NULL);

    if (is_offered (specs[i]) && !strstr (names->str, entry))
      g_string_append (names, entry);
  }
}

static gchar *
describe_range (const gchar *kind, gdouble minimum, gdouble maximum)
{
  if (maximum >= G_MAXINT)
    return g_strdup_printf ("%s, %g or more", kind, minimum);
  return g_strdup_printf ("%s from %g to %g", kind, minimum, maximum);
}

static gchar *
describe (GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_DOUBLE (spec))
    return describe_range ("a number", G_PARAM_SPEC_DOUBLE (spec)->minimum,
        G_PARAM_SPEC_DOUBLE (spec)->maximum);
  if (G_IS_PARAM_SPEC_UINT (spec))
    return describe_range ("a whole number", G_PARAM_SPEC_UINT (spec)->minimum,
        G_PARAM_SPEC_UINT (spec)->maximum);
  if (G_IS_PARAM_SPEC_BOOLEAN (spec))
    return g_strdup ("true or false");
  if (!G_IS_PARAM_SPEC_ENUM (spec))
    return g_strdup ("text in UTF-8");

  const GEnumValue *value = G_PARAM_SPEC_ENUM (spec)->enum_class->values;
  GString *nicks = g_string_new (value->value_nick);
  while ((++value)->value_nick)
    g_string_append_printf (nicks, " or %s", value->value_nick);
  return g_string_free (nicks, FALSE);
}

static gboolean
deserialize (GParamSpec *spec, const gchar *text, GValue *value)
{
  g_autofree gchar *lower = g_ascii_strdown (text, -1);

  if (G_VALUE_HOLDS_STRING (value)) {
    g_value_set_string (value, text);
    return g_utf8_validate (text, -1, NULL);
  }
  return *lower && gst_value_deserialize (value, lower) &&
      !(G_VALUE_HOLDS_DOUBLE (value) && isnan (g_value_get_double (value))) &&
      !g_param_value_validate (spec, value);
}

gboolean
tool_property_parse (
    GParamSpec *spec, const gchar *text, GValue *value, GError **error)
{
  if (deserialize (spec, text, g_value_init (value, spec->value_type)))
    return TRUE;

  g_autofree gchar *allowed = describe (spec);
  return tool_fail (error, TOOL_ERROR_USAGE, "%s takes %s, not \"%s\"",
      spec->name, allowed, text);
}

static gboolean
parse (GParamSpec *floating, const gchar *text, GValue *value, GError **error)
{
  g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (floating);

  return tool_property_parse (spec, text, value, error);
}

/* @text with no spaces around it, and in lower case if it matches @pattern. */
static gchar *
match (const gchar *pattern, const gchar *text)
{
  g_autofree gchar *plain = g_strstrip (g_ascii_strdown (text, -1));

  return g_regex_match_simple (pattern, plain, G_REGEX_RAW, 0) ?
      g_steal_pointer (&plain) :
      NULL;
}

gboolean
tool_value_parse_number (gdouble *number, const gchar *name, gdouble minimum,
    gdouble maximum, const gchar *text, GError **error)
{
  g_auto (GValue) value = G_VALUE_INIT;

  if (!parse (
          g_param_spec_double (name, NULL, NULL, minimum, maximum, minimum, 0),
          text, &value, error))
    return FALSE;
  *number = g_value_get_double (&value);
  return TRUE;
}

gboolean
tool_value_parse_flag (
    gboolean *flag, const gchar *name, const gchar *text, GError **error)
{
  g_auto (GValue) value = G_VALUE_INIT;

  if (!parse (g_param_spec_boolean (name, NULL, NULL, FALSE, 0), text, &value,
          error))
    return FALSE;
  *flag = g_value_get_boolean (&value);
  return TRUE;
}

/* The unit is required, or a forgotten G would remove every event. */
gboolean
tool_value_parse_size (
    goffset *bytes, const gchar *name, const gchar *text, GError **error)
{
  static const gchar units[] = "kmgt";
  g_autofree gchar *size = match ("^\\d{1,6}(\\.\\d+)? *[kmgt](i?b)?$", text);

  *bytes = 0;
  if (size)
    *bytes = g_ascii_strtod (size, NULL) *
        pow (strchr (size, 'i') ? 1024 : 1000,
            strchr (units, *strpbrk (size, units)) - units + 1);
  return *bytes > 0 ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s takes a size with its unit, such as 500M or 20G, not \"%s\"",
          name, text);
}

gboolean
tool_value_parse_time (GstClockTimeDiff *time, const gchar *name,
    const gchar *text, GError **error)
{
  g_autofree gchar *plain =
      match ("^(\\d{1,8}|\\d{1,4}(:[0-5]?\\d){1,2})(\\.\\d+)?$", text);

  if (!plain)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s takes seconds or H:MM:SS, not \"%s\"", name, text);

  g_auto (GStrv) parts = g_strsplit (plain, ":", -1);
  gdouble seconds = 0;
  for (guint i = 0; parts[i]; i++)
    seconds = 60 * seconds + g_ascii_strtod (parts[i], NULL);
  *time = llround (seconds * GST_SECOND);
  return TRUE;
}

gboolean
tool_value_parse_date (
    gint64 *date, const gchar *name, const gchar *text, GError **error)
{
  g_autofree gchar *upper = g_strstrip (g_ascii_strup (text, -1));
  /* ISO 8601 may leave out the seconds, and GLib may not. */
  g_autoptr (GRegex) minutes =
      g_regex_new ("([T ]\\d\\d:\\d\\d)(?![:\\d])", G_REGEX_RAW, 0, NULL);
  g_autofree gchar *whole =
      g_regex_replace (minutes, upper, -1, 0, "\\1:00", 0, NULL);

  *date = tool_date_parse (whole, NULL);
  return *date ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s takes a date and a time, such as 2026-03-01T07:14:45, not \"%s\"",
          name, text);
}
