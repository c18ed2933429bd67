/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolproperty.h"

#include "toolerror.h"

#include <math.h>
#include <string.h>

/* The program needs every frame and every message to come out. It has options
 * of its own for where clips go, and for their margins. */
static gboolean
is_offered (const GParamSpec *spec)
{
  if (g_str_equal (g_type_name (spec->owner_type), "GstClRecord"))
    return g_str_equal (spec->name, "max-duration");
  return (spec->flags & G_PARAM_WRITABLE) &&
      g_str_has_prefix (g_type_name (spec->owner_type), "GstCl") &&
      !g_str_equal (spec->name, "gate") &&
      !g_str_equal (spec->name, "post-messages");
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
