/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolconfig.h"

#include "toolerror.h"

#include <gio/gio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Bytes. Anything longer is a video, named by mistake. */
#define MAX_SIZE (1 << 20)

static gboolean
check_key (const gchar *key, GError **error)
{
  g_autoptr (GString) keys = g_string_new ("input");

  for (const GOptionEntry *e = tool_settings_entries; e->long_name; e++) {
    if (g_str_equal (key, e->long_name))
      return TRUE;
    g_string_append_printf (keys, ", %s", e->long_name);
  }
  g_string_append (keys, ", user, password");
  return tool_fail (error, TOOL_ERROR_USAGE,
      "There is no key \"%s\". The keys are: %s", key, keys->str);
}

/* The value as it is written, backslashes and all. Most lose the spaces and the
 * shell's quotes around them. */
static gchar *
read_value (GKeyFile *file, const gchar *group, const gchar *written,
    const gchar *key, GError **error)
{
  static const gchar *const exact[] = { "user", "password", "run", NULL };
  g_autofree gchar *value = g_key_file_get_value (file, group, written, NULL);

  if (g_strv_contains (exact, key))
    return g_steal_pointer (&value);

  gsize length = strlen (g_strstrip (value));
  if (length >= 2 && strchr ("\"'", *value) && value[length - 1] == *value)
    return g_strndup (value + 1, length - 2);
  if ((tool_settings_is_path (key) || g_str_equal (key, "input") ||
          g_str_equal (key, "record")) &&
      g_regex_match_simple ("(^|\\s)#", value, 0, 0)) {
    tool_fail (error, TOOL_ERROR_USAGE,
        "%s has a # after it. Give a comment a line of its own, or put quotes "
        "around a value that has a # in it.",
        key);
    return NULL;
  }
  return g_steal_pointer (&value);
}

static gboolean
set (ToolSettings *settings, const gchar *key, const gchar *value,
    GError **error)
{
  if (g_str_equal (key, "user") || g_str_equal (key, "password")) {
    *(*key == 'u' ? &settings->user : &settings->password) = g_strdup (value);
    return TRUE;
  }
  if (!g_str_equal (key, "set"))
    return check_key (key, error) &&
        tool_settings_set (settings, key, value, error);

  g_auto (GStrv) assignments = g_strsplit (value, ";", -1);
  for (gchar **each = assignments; *each; each++) {
    if (*g_strstrip (*each) && !tool_settings_set (settings, key, *each, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
read_group (GKeyFile *file, const gchar *group, const ToolSettings *defaults,
    GPtrArray *inputs, GError **error)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *name = g_strstrip (g_strdup (group));
  g_autofree gchar *input = NULL;
  ToolSettings *settings = tool_settings_new (defaults, error);

  for (guint i = 0; settings && keys[i]; i++) {
    gchar *key = g_ascii_strdown (keys[i], -1);

    /* GKeyFile would keep the last, and also merges groups of one name. */
    if (!g_hash_table_add (seen, key))
      return tool_fail (error, TOOL_ERROR_USAGE,
          "%s is there twice. Give each camera a name of its own, and put ; "
          "between the values of one key.",
          key);

    g_autofree gchar *value = read_value (file, group, keys[i], key, error);
    if (!value)
      return FALSE;
    if (g_str_equal (key, "input"))
      input = tool_settings_expand (value);
    else if (!set (settings, key, value, error))
      return FALSE;
  }

  if (!input || !*input)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "The key input is missing. It takes a file, a folder or a URI.");
  return tool_settings_check (settings, error) &&
      tool_inputs_add (inputs, input, name, settings, error);
}

static gboolean
load (GKeyFile *file, const gchar *path, GError **error)
{
  g_autoptr (GFile) place = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (place, NULL, error);
  g_autofree gchar *text = g_malloc0 (MAX_SIZE + 1);
  gsize size;

  if (!stream ||
      !g_input_stream_read_all (
          G_INPUT_STREAM (stream), text, MAX_SIZE, &size, NULL, error))
    return FALSE;
  if (size == MAX_SIZE || !g_utf8_validate (text, size, NULL))
    return tool_fail (error, TOOL_ERROR_USAGE,
        "A key file must be saved as UTF-8 text, of less than a megabyte");

  gsize skip = g_str_has_prefix (text, BYTE_ORDER_MARK) ? 3 : 0;
  return g_key_file_load_from_data (file, text + skip, size - skip, 0, error);
}

gboolean
tool_config_read (const gchar *path, const ToolSettings *defaults,
    GPtrArray *inputs, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) cause = NULL;

  if (!load (file, path, &cause))
    return tool_fail (error, TOOL_ERROR_USAGE, "%s: %s", path, cause->message);

  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (gchar **group = groups; *group; group++) {
    if (!read_group (file, *group, defaults, inputs, error)) {
      g_prefix_error (error, "%s: [%s]: ", path, *group);
      return FALSE;
    }
  }
  return *groups ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s has no camera. Each is a line [NAME], and then input=URI.", path);
}
