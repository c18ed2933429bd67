/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolconfig.h"

#include "toolerror.h"

#include <gio/gio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Bytes. Anything longer is a video, named by mistake. */
#define MAX_SIZE (1 << 20)
/* What shows that a value has a password or a URI in it, as when two lines have
 * run together. An error must not quote such a value. */
#define MAY_BE_SECRET "pass|pw|secret|token|auth|@|:/"

/* The number of the first line in @text that starts with @key, or with no @key
 * that of the first line that is not understood. No such line is ever quoted,
 * since it may be a password. */
static guint
find_line (const gchar *text, const gchar *key)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  gboolean has_group = FALSE;
  guint count = 0;

  while (lines[count]) {
    const gchar *line = g_strstrip (lines[count++]);
    g_autofree gchar *alone =
        g_strconcat (has_group ? "[a]\n" : "", line, NULL);

    if (key ? g_str_has_prefix (line, key) &&
                line[strlen (key) + strspn (line + strlen (key), " \t")] ==
                    '=' :
              !g_key_file_load_from_data (file, alone, -1, 0, NULL))
      break;
    has_group |= *line == '[';
  }
  return count;
}

static gboolean
check_key (const gchar *text, const gchar *written, GError **error)
{
  g_autoptr (GString) keys = g_string_new ("input");

  for (const GOptionEntry *e = tool_settings_entries; e->long_name; e++)
    g_string_append_printf (keys, ", %s", e->long_name);
  g_string_append (keys, ", user, password");

  g_auto (GStrv) known = g_strsplit (keys->str, ", ", -1);
  g_autofree gchar *key = g_ascii_strdown (written, -1);
  return g_strv_contains ((const gchar *const *) known, key) ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "Line %u starts with no known key. The keys are: %s",
          find_line (text, written), keys->str);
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
    return tool_settings_set (settings, key, value, error);

  g_auto (GStrv) assignments = g_strsplit (value, ";", -1);
  for (gchar **each = assignments; *each; each++) {
    if (*g_strstrip (*each) && !tool_settings_set (settings, key, *each, error))
      return FALSE;
  }
  return TRUE;
}

/* Takes the group's keys into @settings, and returns its input. */
static gchar *
read_keys (GKeyFile *file, const gchar *text, const gchar *group,
    ToolSettings *settings, GError **error)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *input = NULL;

  for (guint i = 0; keys[i] && !*error && check_key (text, keys[i], error);
       i++) {
    gchar *key = g_ascii_strdown (keys[i], -1);

    /* GKeyFile would keep the last, and also merges groups of one name. */
    if (!g_hash_table_add (seen, key))
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s is there twice. Give each camera a name of its own, and put ; "
          "between the values of one key.",
          key);

    g_autofree gchar *value = read_value (file, group, keys[i], key, error);
    if (*error)
      break;
    if (g_str_equal (key, "input"))
      input = tool_settings_expand (value);
    else if (!(set (settings, key, value, error) &&
                 tool_settings_check_shapes (settings, error)) &&
        g_regex_match_simple (MAY_BE_SECRET, value, G_REGEX_CASELESS, 0)) {
      g_clear_error (error);
      tool_fail (
          error, TOOL_ERROR_USAGE, "The value of %s is not understood", key);
    }
  }
  if (!input || !*input)
    tool_fail (error, TOOL_ERROR_USAGE,
        "The key input is missing. It takes a file, a folder or a URI.");
  return *error ? NULL : g_steal_pointer (&input);
}

/* The group's name, keys and values, by which a reload tells a change. */
static gchar *
copy_group (GKeyFile *file, const gchar *group)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);
  GString *copy = g_string_new (group);

  for (gchar **key = keys; *key; key++) {
    g_autofree gchar *value = g_key_file_get_value (file, group, *key, NULL);

    g_string_append_printf (copy, "\n%s=%s", *key, value);
  }
  return g_string_free (copy, FALSE);
}

/* Adds the inputs that have come from the same text, unless one has failed. */
static gboolean
keep_earlier (const gchar *copy, GPtrArray *earlier, GPtrArray *inputs)
{
  g_autoptr (GPtrArray) same = g_ptr_array_new ();

  for (guint i = 0; i < earlier->len && earlier != inputs; i++) {
    ToolInput *input = earlier->pdata[i];

    if (g_strcmp0 (input->settings->group_text, copy) == 0 &&
        (input->size >= 0 || !g_atomic_int_get (&input->has_failed)))
      g_ptr_array_add (same, input);
  }
  g_ptr_array_extend (inputs, same, NULL, NULL);
  return same->len > 0;
}

static gboolean
read_group (GKeyFile *file, const gchar *text, const gchar *group,
    ToolSettings *settings, GPtrArray *inputs, GError **error)
{
  g_autofree gchar *name = g_strstrip (g_strdup (group));
  g_autofree gchar *input = read_keys (file, text, group, settings, error);
  guint first = inputs->len;

  if (input && tool_settings_check (settings, error) &&
      tool_inputs_add (inputs, input, name, settings, error) &&
      tool_inputs_join (inputs, first, error))
    return TRUE;
  tool_settings_release (settings);
  return FALSE;
}

/* Returns the file's text. */
static gchar *
load (GKeyFile *file, const gchar *path, GError **error)
{
  g_autoptr (GFile) place = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (place, NULL, error);
  g_autofree gchar *bytes = g_malloc0 (MAX_SIZE + 1);
  gsize size;

  if (!stream ||
      !g_input_stream_read_all (
          G_INPUT_STREAM (stream), bytes, MAX_SIZE, &size, NULL, error))
    return NULL;

  const gchar *text =
      bytes + (g_str_has_prefix (bytes, BYTE_ORDER_MARK) ? 3 : 0);
  if (size == MAX_SIZE || !g_utf8_validate (bytes, size, NULL))
    tool_fail (error, TOOL_ERROR_USAGE,
        "A key file must be saved as UTF-8 text, of less than a megabyte");
  else if (!g_key_file_load_from_data (file, text, -1, 0, NULL))
    tool_fail (error, TOOL_ERROR_USAGE,
        "Line %u is not understood. A camera is a line [NAME], and then lines "
        "KEY = VALUE.",
        find_line (text, NULL));
  return *error ? NULL : g_strdup (text);
}

gboolean
tool_config_read (const gchar *path, const ToolSettings *defaults,
    GPtrArray *earlier, GPtrArray *inputs, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) cause = NULL;

  g_autofree gchar *text = load (file, path, &cause);

  if (!text)
    return tool_fail (error, TOOL_ERROR_USAGE, "%s: %s", path, cause->message);

  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (gchar **group = groups; *group; group++) {
    g_autofree gchar *copy = copy_group (file, *group);

    if (keep_earlier (copy, earlier, inputs))
      continue;

    ToolSettings *settings = tool_settings_new (defaults, error);
    if (settings)
      settings->group_text = g_steal_pointer (&copy);
    if (!settings ||
        !read_group (file, text, *group, settings, inputs, error)) {
      g_prefix_error (error, "%s: [%s]: ", path, *group);
      return FALSE;
    }
  }
  return *groups ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "%s has no camera. Each is a line [NAME], and then input=URI.", path);
}
