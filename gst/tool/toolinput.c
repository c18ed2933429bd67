/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolinput.h"

#include "tooladdress.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define VIDEO_EXTENSION \
  "\\.(mp4|m4v|mov|3gp|mkv|webm|avi|ts|mts|m2ts|mpg|mpeg|vob|flv|wmv|asf|ogv|" \
  "mxf|y4m|h?26[45]|hevc|mjpe?g)$"
/* Characters. At four bytes each, they leave room for the rest of a name. */
#define MAX_STEM 50

/* What is being added. */
typedef struct {
  GPtrArray *inputs;
  const gchar *name;
  const ToolSettings *settings;
  /* Of GStatBuf: folders to pass over. */
  GArray *folders;
} Search;

static gboolean
is_same_file (const GStatBuf *a, const GStatBuf *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Makes @text fit to start the name of a visible file, on any file system. */
static gchar *
make_stem (const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  gchar *stem =
      g_utf8_substring (valid, 0, MIN (g_utf8_strlen (valid, -1), MAX_STEM));

  for (gchar *c = stem; *c; c++) {
    if (g_ascii_iscntrl (*c) || strchr ("/\\:*?\"<>|", *c) ||
        (c == stem && strchr (".-", *c)))
      *c = '_';
  }
  return stem;
}

static ToolInput *
add (const Search *search, const gchar *text, const gchar *stem)
{
  ToolInput *input = g_new0 (ToolInput, 1);

  input->settings = search->settings;
  input->label = tool_address_hide (search->name ? search->name : text);
  input->stem = make_stem (search->name ? input->label : stem);
  input->size = -1;
  g_ptr_array_add (search->inputs, input);
  return input;
}

static void
add_problem (const Search *search, const gchar *text, const gchar *problem)
{
  /* A group's name does not say which path was tried. */
  add (search, text, "")->problem = search->name ?
      g_strdup_printf ("\"%s\": %s", text, problem) :
      g_strdup (problem);
}

static void
add_file (const Search *search, const gchar *text, const gchar *path,
    const GStatBuf *status)
{
  g_autofree gchar *name = g_path_get_basename (path);
  gchar *dot = strrchr (name, '.');

  if (dot && dot > name)
    *dot = '\0';
  ToolInput *input = add (search, text, name);
  input->uri = gst_filename_to_uri (path, NULL);
  input->size = S_ISREG (status->st_mode) ? status->st_size : -1;
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar **) a, *(const gchar **) b);
}

/* Returns FALSE if the folder was noted before. */
static gboolean
note_folder (const Search *search, const gchar *path)
{
  GStatBuf status;

  if (!path || g_stat (path, &status) != 0)
    return FALSE;
  for (guint i = 0; i < search->folders->len; i++) {
    if (is_same_file (&status, &g_array_index (search->folders, GStatBuf, i)))
      return FALSE;
  }
  g_array_append_val (search->folders, status);
  return TRUE;
}

static void
add_folder (const Search *search, const gchar *folder)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, &error);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  const gchar *name;

  if (!dir) {
    add_problem (search, folder, error->message);
    return;
  }
  /* Hidden files include macOS's ._NAME.mp4, which is no video. */
  while ((name = g_dir_read_name (dir))) {
    if (*name != '.' && !g_str_equal (name, "lost+found"))
      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  }
  g_ptr_array_sort (paths, compare_names);

  for (guint i = 0; i < paths->len; i++) {
    const gchar *path = paths->pdata[i];
    GStatBuf status;

    if (g_stat (path, &status) != 0)
      continue;
    if (S_ISDIR (status.st_mode) && note_folder (search, path))
      add_folder (search, path);
    else if (S_ISREG (status.st_mode) &&
        g_regex_match_simple (
            VIDEO_EXTENSION, path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
      add_file (search, path, path, &status);
  }
}

static void
add_path (const Search *search, const gchar *text, const gchar *path)
{
  guint before = search->inputs->len;
  GStatBuf status;

  if (g_stat (path, &status) != 0) {
    add_problem (search, text, g_strerror (errno));
  } else if (!S_ISDIR (status.st_mode)) {
    add_file (search, text, path, &status);
  } else {
    /* Links may lead in a circle, and our own clips are no recordings. */
    note_folder (search, path);
    note_folder (search, search->settings->clips);
    add_folder (search, path);
    if (search->inputs->len == before)
      add_problem (search, text, "There is no video in this folder");
  }
}

void
tool_inputs_add (GPtrArray *inputs, const gchar *text, const gchar *name,
    const ToolSettings *settings)
{
  g_autoptr (GArray) folders = g_array_new (FALSE, FALSE, sizeof (GStatBuf));
  Search search = { inputs, name, settings, folders };
  gboolean is_uri = tool_address_is_uri (text);
  g_autofree gchar *path =
      is_uri ? g_filename_from_uri (text, NULL, NULL) : g_strdup (text);

  if (path) {
    add_path (&search, text, path);
    return;
  }

  g_autofree gchar *stem = tool_address_stem (text);
  ToolInput *input = add (&search, text, stem);
  input->uri = tool_address_escape (text);
  input->is_camera = tool_address_is_camera (text);
  for (gchar *c = input->uri; *c != ':'; c++)
    *c = g_ascii_tolower (*c);
}

gboolean
tool_inputs_contain (GPtrArray *inputs, const gchar *path)
{
  GStatBuf wanted, status;

  for (guint i = 0; i < inputs->len && g_stat (path, &wanted) == 0; i++) {
    const gchar *uri = ((ToolInput *) inputs->pdata[i])->uri;
    g_autofree gchar *file = uri ? g_filename_from_uri (uri, NULL, NULL) : NULL;

    if (file && g_stat (file, &status) == 0 && is_same_file (&status, &wanted))
      return TRUE;
  }
  return FALSE;
}
