/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooloptions.h"

#include "toolconfig.h"
#include "toolconsole.h"
#include "toolerror.h"

#include <string.h>

/* The command line, before there are elements to check it against. */
typedef struct {
  /* A name, its value, the next name, and so on. */
  GPtrArray *settings;
  gchar **inputs;
} Words;

static gboolean
note (const gchar *option, const gchar *value, gpointer words, GError **error)
{
  g_ptr_array_add (((Words *) words)->settings, g_strdup (option + 2));
  g_ptr_array_add (
      ((Words *) words)->settings, g_strdup (value ? value : "true"));
  return TRUE;
}

static gboolean
split (ToolOptions *self, gchar **argv, Words *words, GError **error)
{
  const GOptionEntry entries[] = {
    { .long_name = "config",
        .arg = G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = &self->configs,
        .description = "Read cameras and their options from a key file",
        .arg_description = "FILE" },
    { .long_name = "list-devices",
        .arg_data = &self->list_devices,
        .description = "List the OpenCL devices" },
    { .long_name = "version",
        .arg_data = &self->version,
        .description = "Print the version" },
    { .long_name = G_OPTION_REMAINING,
        .arg = G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = &words->inputs,
        .arg_description = "INPUT..." },
    { .long_name = NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  GOptionGroup *group = g_option_group_new ("", "", "", words, NULL);
  g_autoptr (GString) names = g_string_new (NULL);
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autoptr (GError) cause = NULL;

  for (const GOptionEntry *e = tool_settings_entries; e->long_name; e++) {
    GOptionEntry entry[] = { *e, { .long_name = NULL } };

    /* As a file name, a value keeps its bytes whatever the locale. */
    entry->flags =
        e->arg_description ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
    entry->arg = G_OPTION_ARG_CALLBACK;
    entry->arg_data = note;
    g_option_group_add_entries (group, entry);
    g_string_append_printf (names, "--%s, ", e->long_name);
  }
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (context, group);
  g_option_context_set_summary (context,
      "Finds what moves in video from fixed cameras, and prints each event.\n"
      "An INPUT is a file, a folder, or a URI such as rtsp://camera/stream.");
  g_option_context_set_description (context,
      "Coordinates run from 0,0 at the top left to 1,1 at the bottom right.\n\n"
      "Example:\n  gst-clvision-1.0 --report report recordings/");

  if (g_option_context_parse_strv (context, &arguments, &cause))
    return TRUE;
  /* The value of an unknown option may be a password. */
  cause->message[strcspn (cause->message, "=:")] = '\0';
  return tool_fail (error, TOOL_ERROR_USAGE,
      "%s. The options are %s--config, --list-devices, --version and "
      "--help.",
      cause->message, names->str);
}

static gboolean
read_configs (const ToolOptions *self, GPtrArray *inputs, GError **error)
{
  for (gchar **path = self->configs; path && *path && !*error; path++) {
    g_autofree gchar *expanded = tool_settings_expand (*path);

    tool_config_read (expanded, self->defaults, self->inputs, inputs, error);
  }
  return !*error;
}

static gboolean
gather (ToolOptions *self, const Words *words, GError **error)
{
  if (!words->inputs && !self->configs)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "Name a video, a folder or a camera's URI. See --help.");

  ToolSettings *settings = self->defaults = tool_settings_new (NULL, error);
  gchar **pairs = (gchar **) words->settings->pdata;
  if (!settings)
    return FALSE;
  for (guint i = 0; i < words->settings->len; i += 2) {
    if (!tool_settings_set (settings, pairs[i], pairs[i + 1], error))
      return FALSE;
  }
  if (!tool_settings_check (settings, error) ||
      !read_configs (self, self->inputs, error))
    return FALSE;

  guint first = self->inputs->len;
  for (gchar **text = words->inputs; text && *text; text++) {
    if (!tool_inputs_add (self->inputs, *text, NULL, settings, error))
      return FALSE;
  }
  return tool_inputs_join (self->inputs, first, error);
}

/* Checks a file that is to be replaced. @taken has those checked before. */
static gboolean
check_target (GPtrArray *inputs, GHashTable *taken, const gchar *option,
    const gchar *path, GError **error)
{
  if (!path)
    return TRUE;
  if (tool_inputs_contain (inputs, path))
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s: %s is an input, and would be overwritten. Name another file.",
        option, path);
  if (g_str_has_suffix (path, G_DIR_SEPARATOR_S) ||
      (g_file_test (path, G_FILE_TEST_EXISTS) &&
          !g_file_test (path, G_FILE_TEST_IS_REGULAR)))
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s takes an ordinary file, and %s is not one", option, path);
  return g_hash_table_add (taken, g_canonicalize_filename (path, NULL)) ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s takes one input, and a file of its own, but %s would be written "
          "more than once",
          option, path);
}

/* Inputs may share the table of --tracks. @tables has those checked before. */
static gboolean
check_tracks (GPtrArray *inputs, GHashTable *taken, GHashTable *tables,
    const gchar *path, GError **error)
{
  return !path ||
      !g_hash_table_add (tables, g_canonicalize_filename (path, NULL)) ||
      check_target (inputs, taken, "tracks", path, error);
}

static gboolean
check_record (const ToolInput *input, GHashTable *taken, GError **error)
{
  if (!input->record)
    return TRUE;
  if (!input->settings->clips)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "record is where clips come from, so it needs clips too");
  return g_hash_table_add (taken, g_strdup (input->settings->record)) ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "record is one camera's stream. Give each camera its own in a key "
          "file.");
}

/* @reports has the last settings that named each report, by its folder. */
static gboolean
check_report (const ToolSettings *s, GHashTable *reports, GError **error)
{
  if (!s->report)
    return !(s->keep_size || s->keep_days || s->interval) ||
        tool_fail (error, TOOL_ERROR_USAGE,
            "%s is for a report. Give one as --report DIR.",
            s->keep_size     ? "keep-size" :
                s->keep_days ? "keep-days" :
                               "interval");

  gchar *folder = g_canonicalize_filename (s->report, NULL);
  const ToolSettings *other = g_hash_table_lookup (reports, folder);
  g_hash_table_insert (reports, folder, (gpointer) s);
  return !other ||
      (other->keep_size == s->keep_size && other->keep_days == s->keep_days &&
          other->interval == s->interval) ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "keep-size, keep-days and interval must be the same for every input "
          "of the report %s. Give them on the command line.",
          s->report);
}

/* @dated has the settings whose --start an input has taken. */
static gboolean
check_times (const ToolInput *input, GHashTable *dated, GError **error)
{
  const ToolSettings *s = input->settings;

  if (s->to <= s->from)
    return tool_fail (error, TOOL_ERROR_USAGE, "to must be later than from");
  return !s->start ||
      (!input->is_camera && g_hash_table_add (dated, (gpointer) s)) ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "start is when one file began. Name one file, or add --join if they "
          "are pieces of one recording.");
}

static gboolean
check_together (GPtrArray *inputs, GError **error)
{
  g_autoptr (GHashTable) taken =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) dated = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) reports =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) tables =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const ToolInput *first = inputs->pdata[0];
  gboolean counts_are_lost = FALSE;

  for (guint i = 0; i < inputs->len; i++) {
    const ToolSettings *s = ((ToolInput *) inputs->pdata[i])->settings;

    if (s->format != first->settings->format)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "format must be the same for every input. Give it as --format.");
    if (s->run_objects && !s->run)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "run-objects needs a command. Give one as --run COMMAND.");
    if (!check_target (inputs, taken, "annotate", s->annotate, error) ||
        !check_target (inputs, taken, "overlay", s->overlay, error) ||
        !tool_settings_check_model (s, error) ||
        !check_target (inputs, taken, "heatmap", s->heatmap, error) ||
        !check_tracks (inputs, taken, tables, s->tracks, error) ||
        !check_report (s, reports, error) ||
        !check_times (inputs->pdata[i], dated, error) ||
        !check_record (inputs->pdata[i], taken, error))
      return FALSE;
    counts_are_lost |= s->format == TOOL_FORMAT_CSV &&
        s->lines->len + s->zones->len > 0 && !s->run && !s->report;
  }
  if (counts_are_lost)
    tool_console_say (
        "warning: csv has only events, and no crossings of --lines or visits "
        "to --zones. Use --format json or --report for those.");
  return TRUE;
}

gboolean
tool_options_parse (ToolOptions *self, gchar **argv, GError **error)
{
  Words words = { .settings = g_ptr_array_new_with_free_func (g_free) };

  *self = (ToolOptions){ .inputs = g_ptr_array_new () };
  gboolean ok = split (self, argv, &words, error) &&
      (self->list_devices || self->version ||
          (gather (self, &words, error) &&
              check_together (self->inputs, error)));

  g_ptr_array_unref (words.settings);

  g_strfreev (words.inputs);
  return ok;
}

GPtrArray *
tool_options_reload (const ToolOptions *self, GError **error)
{
  GPtrArray *inputs = g_ptr_array_new ();

  read_configs (self, inputs, error);
  for (guint i = 0; i < self->inputs->len; i++) {
    if (!*((ToolInput *) self->inputs->pdata[i])->group)
      g_ptr_array_add (inputs, self->inputs->pdata[i]);
  }
  if (!*error)
    check_together (inputs, error);
  return inputs;
}
