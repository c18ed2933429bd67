/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsettings.h"

#include "gst/analytics/gstcllabel.h"
#include "gst/analytics/gstclshapes.h"
#include "toolerror.h"
#include "toolvalues.h"

#include <string.h>

/* Seconds. The margin before an event is kept in memory. */
#define MAX_MARGIN 3600
/* From a few seconds to a day, in minutes. */
#define MIN_INTERVAL 0.05
#define MAX_INTERVAL 1440
/* From a second to a century. */
#define MIN_DAYS 0.00001
#define MAX_DAYS 36500
/* Frames a second, from a time-lapse to a high-speed camera. */
#define MIN_FPS 0.001
#define MAX_FPS 1000

#define ENTRY(name, argument, help) \
  { \
    .long_name = (name), .description = (help), .arg_description = (argument) \
  }

const GOptionEntry tool_settings_entries[] = {
  ENTRY ("format", "FORMAT", "Print text (the default), json or csv"),
  ENTRY ("report", "DIR", "Write a page, tables, clips and pictures into DIR"),
  ENTRY ("keep-size", "SIZE", "Remove its oldest events to stay within 20G"),
  ENTRY ("keep-days", "N", "Remove its events after N days"),
  ENTRY ("interval", "MINUTES", "The length of a row in its counts (15)"),
  ENTRY ("from", "T", "Read each file from T, in seconds or as H:MM:SS"),
  ENTRY ("to", "T", "Read each file up to T"),
  ENTRY ("start", "TIME", "When the file began, as 2026-03-01T07:14:45"),
  ENTRY ("join", NULL, "Read the files as pieces of one recording"),
  ENTRY ("fps", "N", "The frame rate of a stream that states none (25)"),
  ENTRY ("skim", NULL, "Decode only key frames while nothing stirs"),
  ENTRY ("clips", "DIR", "Copy each event, with its sound, into DIR"),
  ENTRY ("before", "S", "Start a clip at least S seconds early (3)"),
  ENTRY ("after", "S", "End a clip S seconds late (2)"),
  ENTRY ("record", "URI", "Take the clips from this stream of the camera"),
  ENTRY ("snapshots", "DIR", "Write a JPEG of each event and object into DIR"),
  ENTRY ("tracks", "FILE", "Write each object's box in each frame, as CSV"),
  ENTRY ("annotate", "FILE", "Write the video with boxes, beside its mask"),
  ENTRY ("overlay", "FILE", "Write the video with boxes, labels and counts"),
  ENTRY ("heatmap", "FILE.png", "Draw where things moved, with a grid"),
  ENTRY ("model", "FILE", "Name what moves with this ONNX detector"),
  ENTRY ("labels", "FILE", "The model's classes, with a name on each line"),
  ENTRY ("only", "LIST", "Report only these, such as person,vehicle"),
  ENTRY ("ignore", "ZONES", "See nothing in these: \"x1,y1,x2,y2; ...\""),
  ENTRY ("watch", "ZONES", "Have events only in these: \"NAME: x1,y1,x2,y2\""),
  ENTRY ("lines", "LINES", "Report what crosses these: \"NAME: x1,y1,x2,y2\""),
  ENTRY ("zones", "ZONES", "Report what enters and leaves these"),
  ENTRY ("sensitivity", "0..1", "Higher values find fainter objects (0.5)"),
  ENTRY ("rate", "N", "Analyse N frames a second, or 0 for all of them"),
  ENTRY ("run", "COMMAND", "Run it for each record, with its JSON as input"),
  ENTRY ("run-objects", NULL, "Run it for the records of objects too"),
  ENTRY ("trust", "SHA256", "Accept the TLS certificate with this fingerprint"),
  ENTRY ("device", "DEVICE", "gpu, cpu, an index, or part of a name"),
  ENTRY ("set", "NAME=VALUE", "Set any other property of the elements"),
  { .long_name = NULL },
};

ToolSettings *
tool_settings_new (const ToolSettings *defaults, GError **error)
{
  ToolSettings self = {
    .before = 3, .after = 2, .rate = -1, .to = TOOL_FOREVER
  };

  if (defaults)
    self = *defaults;
  self.ignore = self.watch = self.lines = self.zones = NULL;
  self.motion = gst_element_factory_make ("clmotion", NULL);
  self.count = gst_element_factory_make ("clcount", NULL);
  self.recorder = gst_element_factory_make ("clrecord", NULL);
  self.decode = gst_element_factory_make ("cldecode", NULL);
  self.source = gst_element_factory_make ("clsrc", NULL);
  if (!self.motion || !self.source) {
    tool_fail (error, TOOL_ERROR_ANALYSIS,
        "GStreamer's plugin %s is not installed, or not in GST_PLUGIN_PATH",
        self.motion ? "clvisionmedia" : "clvision");
    return NULL;
  }
  self.classify = gst_element_factory_make ("clclassify", NULL);
  self.properties = defaults ? gst_structure_copy (defaults->properties) :
                               gst_structure_new_empty ("properties");
  self.own_shapes = gst_structure_new_empty ("shapes");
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

gboolean
tool_settings_is_path (const gchar *name)
{
  static const gchar *const names[] = { "clips", "snapshots", "annotate",
    "overlay", "heatmap", "tracks", "report", "model", "labels", NULL };

  return g_strv_contains (names, name);
}

gchar *
tool_settings_expand (const gchar *text)
{
  return g_str_has_prefix (text, "~/") || g_str_equal (text, "~") ?
      g_build_filename (g_get_home_dir (), text + 1, NULL) :
      g_strdup (text);
}

static gboolean
set_command (ToolSettings *self, const gchar *text, GError **error)
{
  g_autoptr (GError) cause = NULL;

  /* The cause would quote the command, which may hold a secret. */
  if (!g_shell_parse_argv (text, NULL, &self->run, &cause))
    return tool_fail (error, TOOL_ERROR_USAGE,
        "run takes a command, with every quote closed");

  g_autofree gchar *first = self->run[0];
  self->run[0] = tool_settings_expand (first);
  return TRUE;
}

static gboolean
set_path (gchar **path, const gchar *name, const gchar *text, GError **error)
{
  *path = tool_settings_expand (text);
  return *text ||
      tool_fail (error, TOOL_ERROR_USAGE, "%s takes a path, not \"\"", name);
}

/* Shapes add up, but the first of a group's own replace those that it inherits.
 */
static void
add_earlier_shapes (ToolSettings *self, const gchar *name, GValue *value)
{
  static const gchar *const names[] = { "ignore", "watch", "lines", "zones",
    NULL };

  if (!g_strv_contains (names, name))
    return;
  if (gst_structure_has_field (self->own_shapes, name))
    g_value_take_string (value,
        g_strconcat (gst_structure_get_string (self->properties, name), ";",
            g_value_get_string (value), NULL));
  gst_structure_set (self->own_shapes, name, G_TYPE_BOOLEAN, TRUE, NULL);
}

static gboolean
set_property (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error)
{
  GstElement *const elements[] = { self->motion, self->count, self->recorder,
    self->decode, self->classify, NULL };
  g_autoptr (GString) names = g_string_new (NULL);
  g_auto (GValue) value = G_VALUE_INIT;
  GParamSpec *spec = NULL;

  for (guint i = 0; elements[i] && !spec; i++) {
    spec = tool_property_find (elements[i], name);
    tool_property_list (elements[i], names);
  }
  if (!spec && (g_str_equal (name, "model") || g_str_equal (name, "labels")))
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s needs the plugin clvisiononnx, which is built where ONNX Runtime "
        "is installed",
        name);
  if (!spec)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "\"%s\" cannot be set. These can: %s", name, names->str + 2);

  /* clmotion's `report` is no path, though the option of that name takes one.
   */
  g_autofree gchar *path = NULL;
  if (G_IS_PARAM_SPEC_STRING (spec) && tool_settings_is_path (name) ?
          !set_path (&path, name, text, error) :
          !tool_property_parse (spec, text, &value, error))
    return FALSE;
  if (path)
    g_value_set_string (g_value_init (&value, G_TYPE_STRING), path);
  add_earlier_shapes (self, spec->name, &value);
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

#define FIELD(field) offsetof (ToolSettings, field)

gboolean
tool_settings_set (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error)
{
  /* The options that are a path, and those that are a number with its range. */
  static const struct {
    const gchar *name;
    gsize offset;
    gdouble least, most;
  } plain[] = {
    { "clips", FIELD (given_clips), 0, 0 },
    { "snapshots", FIELD (given_snapshots), 0, 0 },
    { "annotate", FIELD (annotate), 0, 0 },
    { "overlay", FIELD (overlay), 0, 0 },
    { "heatmap", FIELD (heatmap), 0, 0 },
    { "tracks", FIELD (tracks), 0, 0 },
    { "report", FIELD (report), 0, 0 },
    { "fps", FIELD (fps), MIN_FPS, MAX_FPS },
    { "before", FIELD (before), 0, MAX_MARGIN },
    { "after", FIELD (after), 0, MAX_MARGIN },
    { "rate", FIELD (rate), 0, G_MAXINT },
    { "keep-days", FIELD (keep_days), MIN_DAYS, MAX_DAYS },
    { "interval", FIELD (interval), MIN_INTERVAL, MAX_INTERVAL },
  };

  for (guint i = 0; i < G_N_ELEMENTS (plain); i++) {
    gpointer field = G_STRUCT_MEMBER_P (self, plain[i].offset);

    if (g_str_equal (name, plain[i].name))
      return tool_settings_is_path (name) ?
          set_path (field, name, text, error) :
          tool_value_parse_number (
              field, name, plain[i].least, plain[i].most, text, error);
  }
  if (g_str_equal (name, "format"))
    return set_format (self, text, error);
  if (g_str_equal (name, "record"))
    return (self->record = g_strdup (text)) != NULL;
  if (g_str_equal (name, "run"))
    return set_command (self, text, error);
  if (g_str_equal (name, "trust"))
    return (self->trust = g_strjoin (",", text, self->trust, NULL)) != NULL;
  if (g_str_equal (name, "keep-size"))
    return tool_value_parse_size (&self->keep_size, name, text, error);
  if (g_str_equal (name, "from") || g_str_equal (name, "to"))
    return tool_value_parse_time (
        *name == 'f' ? &self->from : &self->to, name, text, error);
  if (g_str_equal (name, "start"))
    return tool_value_parse_date (&self->start, name, text, error);
  if (g_str_equal (name, "join") || g_str_equal (name, "skim"))
    return tool_value_parse_flag (
        *name == 'j' ? &self->join : &self->skim, name, text, error);
  if (g_str_equal (name, "run-objects"))
    return tool_value_parse_flag (&self->run_objects, name, text, error);
  return g_str_equal (name, "set") ? set_assignment (self, text, error) :
                                     set_property (self, name, text, error);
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

static gboolean
parse_shapes (const ToolSettings *self, GPtrArray **shapes, const gchar *name,
    GstClShapeKind kind, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GPtrArray *parsed = gst_cl_shapes_parse (
      name, kind, gst_structure_get_string (self->properties, name), &cause);

  g_clear_pointer (shapes, g_ptr_array_unref);
  *shapes = parsed;
  return parsed || tool_fail (error, TOOL_ERROR_USAGE, "%s", cause->message);
}

gboolean
tool_settings_check_shapes (ToolSettings *self, GError **error)
{
  return parse_shapes (
             self, &self->ignore, "ignore", GST_CL_SHAPES_COVERS, error) &&
      parse_shapes (self, &self->watch, "watch", GST_CL_SHAPES_ZONES, error) &&
      parse_shapes (self, &self->lines, "lines", GST_CL_SHAPES_LINES, error) &&
      parse_shapes (self, &self->zones, "zones", GST_CL_SHAPES_ZONES, error);
}

void
tool_settings_release (const ToolSettings *self)
{
  gst_element_set_state (self->motion, GST_STATE_NULL);
  gst_element_set_state (self->decode, GST_STATE_NULL);
  if (self->classify)
    gst_element_set_state (self->classify, GST_STATE_NULL);
}

static gboolean
start (ToolSettings *self, GstElement *element, GstState state, GError **error)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GError) cause = NULL;

  tool_settings_apply (self, element);
  gst_element_set_bus (element, bus);
  gst_element_set_state (element, state);
  gst_element_set_bus (element, NULL);

  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  if (!message)
    return TRUE;
  gst_message_parse_error (message, &cause, NULL);
  return tool_fail (error,
      element == self->classify ||
              gst_structure_has_field (self->properties, "device") ?
          TOOL_ERROR_USAGE :
          TOOL_ERROR_ANALYSIS,
      "%s", cause->message);
}

/* clmotion cannot refuse these before its first frame, since they can change.
 */
static gboolean
check_areas (const ToolSettings *self, GError **error)
{
  gdouble least, most;

  g_object_get (
      self->motion, "min-area-ratio", &least, "max-area-ratio", &most, NULL);
  return least <= most ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "min-area-ratio=%g is above max-area-ratio=%g", least, most);
}

/* Whether the model can give each word of `only`. */
static gboolean
check_only (const ToolSettings *self, GError **error)
{
  static const gchar *const categories[] = { "unknown", "person", "vehicle",
    "animal", "other", NULL };
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) labels = NULL;

  g_object_get (self->classify, "known-labels", &labels, NULL);
  for (guint i = 0; categories[i]; i++)
    g_strv_builder_add (builder, categories[i]);
  for (guint i = 0; labels[i]; i++) {
    g_auto (GStrv) words = gst_cl_only_parse (labels[i]);

    if (words && !g_strv_contains (categories, *words))
      g_strv_builder_add (builder, *words);
  }

  g_auto (GStrv) known = g_strv_builder_end (builder);
  g_autofree gchar *list = g_strjoinv (", ", known);
  for (guint i = 0; self->only && self->only[i]; i++) {
    if (!g_strv_contains ((const gchar *const *) known, self->only[i]))
      return tool_fail (error, TOOL_ERROR_USAGE,
          "only takes categories and the model's labels, and \"%s\" is none of "
          "them: %s",
          self->only[i], list);
  }
  return TRUE;
}

gboolean
tool_settings_check_model (const ToolSettings *self, GError **error)
{
  for (gint i = 0;
       !self->has_model && i < gst_structure_n_fields (self->properties); i++) {
    const gchar *name = gst_structure_nth_field_name (self->properties, i);

    if (g_str_equal (name, "only") ? self->only != NULL :
                                     !tool_property_find (self->motion, name) &&
                !tool_property_find (self->count, name) &&
                !tool_property_find (self->recorder, name) &&
                !tool_property_find (self->decode, name))
      return tool_fail (error, TOOL_ERROR_USAGE,
          "%s needs a model. Give one as --model FILE.", name);
  }
  return TRUE;
}

gboolean
tool_settings_check (ToolSettings *self, GError **error)
{
  self->clips = self->given_clips;
  self->snapshots = self->given_snapshots;
  if (self->report && !self->clips)
    self->clips = g_build_filename (self->report, "clips", NULL);
  if (self->report && !self->snapshots)
    self->snapshots = g_build_filename (self->report, "snapshots", NULL);
  self->has_model = gst_structure_has_field (self->properties, "model");
  self->only =
      gst_cl_only_parse (gst_structure_get_string (self->properties, "only"));
  return tool_settings_check_shapes (self, error) &&
      start (self, self->motion, GST_STATE_READY, error) &&
      start (self, self->count, GST_STATE_READY, error) &&
      start (self, self->decode, GST_STATE_READY, error) &&
      check_areas (self, error) &&
      (!self->has_model ||
          (start (self, self->classify, GST_STATE_PAUSED, error) &&
              check_only (self, error)));
}
