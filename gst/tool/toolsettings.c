/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsettings.h"

#include "gst/analytics/gstclshapes.h"
#include "toolerror.h"
#include "toolproperty.h"

#include <string.h>

/* Seconds. The margin before an event is kept in memory. */
#define MAX_MARGIN 3600

#define ENTRY(name, argument, help) \
  { \
    name, .description = (help), .arg_description = (argument) \
  }

const GOptionEntry tool_settings_entries[] = {
  ENTRY ("format", "FORMAT", "Print text (the default), json or csv"),
  ENTRY ("clips", "DIR", "Copy each event, with its sound, into DIR"),
  ENTRY ("before", "S", "Start a clip at least S seconds early (3)"),
  ENTRY ("after", "S", "End a clip S seconds late (2)"),
  ENTRY ("snapshots", "DIR", "Write a JPEG of each event into DIR"),
  ENTRY ("annotate", "FILE", "Write the video with boxes, beside its mask"),
  ENTRY ("heatmap", "FILE.png", "Draw where things moved, with a grid"),
  ENTRY ("ignore", "ZONES", "See nothing in these: \"x1,y1,x2,y2; ...\""),
  ENTRY ("watch", "ZONES", "Have events only in these: \"NAME: x1,y1,x2,y2\""),
  ENTRY ("lines", "LINES", "Report what crosses these: \"NAME: x1,y1,x2,y2\""),
  ENTRY ("zones", "ZONES", "Report what enters and leaves these"),
  ENTRY ("sensitivity", "0..1", "Higher values find fainter objects (0.5)"),
  ENTRY ("rate", "N", "Analyse N frames a second, or 0 for all of them"),
  ENTRY ("device", "DEVICE", "gpu, cpu, an index, or part of a name"),
  ENTRY ("set", "NAME=VALUE", "Set any other property of clmotion or clcount"),
  { NULL },
};

ToolSettings *
tool_settings_new (const ToolSettings *defaults, GError **error)
{
  ToolSettings self = { .before = 3, .after = 2, .rate = -1 };

  if (defaults)
    self = *defaults;
  if (!(self.motion = tool_element_new ("clmotion", error)) ||
      !(self.count = tool_element_new ("clcount", error)))
    return NULL;
  self.properties = defaults ? gst_structure_copy (defaults->properties) :
                               gst_structure_new_empty ("properties");
  return g_memdup2 (&self, sizeof self);
}

static gboolean
set_format (ToolSettings *self, const gchar *text, GError **error)
{
  static const gchar *const names[] = { "text", "json", "csv" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    self->format = i;
    if (g_ascii_strcasecmp (text, names[i]) == 0)
      return TRUE;
  }
  return tool_fail (error, TOOL_ERROR_USAGE,
      "format takes text, json or csv, not \"%s\"", text);
}

static gboolean
set_number (gdouble *number, const gchar *name, gdouble maximum,
    const gchar *text, GError **error)
{
  g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (
      g_param_spec_double (name, NULL, NULL, 0, maximum, 0, 0));
  g_auto (GValue) value = G_VALUE_INIT;

  if (!tool_property_parse (spec, text, &value, error))
    return FALSE;
  *number = g_value_get_double (&value);
  return TRUE;
}

static gboolean
set_path (gchar **path, const gchar *name, const gchar *text, GError **error)
{
  *path = g_strdup (text);
  return *text ||
      tool_fail (error, TOOL_ERROR_USAGE, "%s takes a path, not \"\"", name);
}

static gboolean
set_property (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error)
{
  GParamSpec *spec = tool_property_find (self->motion, name);
  g_auto (GValue) value = G_VALUE_INIT;

  if (!spec && !(spec = tool_property_find (self->count, name))) {
    g_autoptr (GString) names = g_string_new (NULL);

    tool_property_list (self->motion, names);
    tool_property_list (self->count, names);
    return tool_fail (error, TOOL_ERROR_USAGE,
        "\"%s\" cannot be set. These can: %s", name, names->str + 2);
  }
  if (!tool_property_parse (spec, text, &value, error))
    return FALSE;
  gst_structure_set_value (self->properties, spec->name, &value);
  return TRUE;
}

static gboolean
set_assignment (ToolSettings *self, const gchar *text, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "=", 2);

  if (g_strv_length (sides) < 2)
    return tool_fail (
        error, TOOL_ERROR_USAGE, "set takes NAME=VALUE, not \"%s\"", text);
  g_autofree gchar *name = g_ascii_strdown (g_strstrip (sides[0]), -1);
  return set_property (self, name, g_strstrip (sides[1]), error);
}

gboolean
tool_settings_set (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error)
{
  if (g_str_equal (name, "format"))
    return set_format (self, text, error);
  if (g_str_equal (name, "clips"))
    return set_path (&self->clips, name, text, error);
  if (g_str_equal (name, "snapshots"))
    return set_path (&self->snapshots, name, text, error);
  if (g_str_equal (name, "annotate"))
    return set_path (&self->annotate, name, text, error);
  if (g_str_equal (name, "heatmap"))
    return set_path (&self->heatmap, name, text, error);
  if (g_str_equal (name, "before"))
    return set_number (&self->before, name, MAX_MARGIN, text, error);
  if (g_str_equal (name, "after"))
    return set_number (&self->after, name, MAX_MARGIN, text, error);
  if (g_str_equal (name, "rate"))
    return set_number (&self->rate, name, G_MAXINT, text, error);
  if (g_str_equal (name, "set"))
    return set_assignment (self, text, error);
  return set_property (self, name, text, error);
}

void
tool_settings_apply (const ToolSettings *self, GstElement *element)
{
  for (gint i = 0; i < gst_structure_n_fields (self->properties); i++) {
    const gchar *name = gst_structure_nth_field_name (self->properties, i);

    if (tool_property_find (element, name))
      g_object_set_property (G_OBJECT (element), name,
          gst_structure_get_value (self->properties, name));
  }
}

static GPtrArray *
parse_shapes (const ToolSettings *self, const gchar *name, GstClShapeKind kind,
    GError **error)
{
  g_autoptr (GError) cause = NULL;
  GPtrArray *shapes = gst_cl_shapes_parse (
      name, kind, gst_structure_get_string (self->properties, name), &cause);

  if (!shapes)
    tool_fail (error, TOOL_ERROR_USAGE, "%s", cause->message);
  return shapes;
}

static gboolean
start (ToolSettings *self, GstElement *element, GError **error)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GError) cause = NULL;

  tool_settings_apply (self, element);
  gst_element_set_bus (element, bus);
  gst_element_set_state (element, GST_STATE_READY);
  gst_element_set_bus (element, NULL);

  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  if (!message)
    return TRUE;
  gst_message_parse_error (message, &cause, NULL);
  return tool_fail (error,
      gst_structure_has_field (self->properties, "device") ?
          TOOL_ERROR_USAGE :
          TOOL_ERROR_ANALYSIS,
      "%s", cause->message);
}

gboolean
tool_settings_check (ToolSettings *self, GError **error)
{
  self->ignore = parse_shapes (self, "ignore", GST_CL_SHAPES_COVERS, error);
  self->watch = parse_shapes (self, "watch", GST_CL_SHAPES_ZONES, error);
  self->lines = parse_shapes (self, "lines", GST_CL_SHAPES_LINES, error);
  self->zones = parse_shapes (self, "zones", GST_CL_SHAPES_ZONES, error);
  return self->ignore && self->watch && self->lines && self->zones &&
      start (self, self->motion, error) && start (self, self->count, error);
}
