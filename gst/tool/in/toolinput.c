/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolinput.h"

#include "tooladdress.h"
#include "toolconsole.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolreport.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define VIDEO_EXTENSION \
  "\\.(mp4|m4v|mov|3gp|mkv|webm|avi|ts|mts|m2ts|mpg|mpeg|vob|flv|wmv|asf|ogv|" \
  "mxf|y4m|h?26[45]|hevc|mjpe?g|dav|ifv|ps)$"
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
  input->group = search->name ? input->label : "";
  input->subfolder = g_strdup ("");
  input->size = -1;
  input->pieces = g_array_new (FALSE, FALSE, sizeof (ToolPiece));

  ToolPiece piece = { input->label, .size = -1, .date = search->settings->start,
    .own_date = search->settings->start };
  g_array_append_val (input->pieces, piece);
  g_ptr_array_add (search->inputs, input);
  return input;
}

static void
add_problem (const Search *search, const gchar *text, const gchar *problem)
{
  ToolInput *input = add (search, text, "");

  /* A group's name does not say which path was tried. */
  input->problem = search->name ?
      g_strdup_printf ("\"%s\": %s", text, problem) :
      g_strdup (problem);
  tool_input_get_piece (input, 0)->path = g_canonicalize_filename (text, NULL);
}

static ToolInput *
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

  ToolPiece *piece = tool_input_get_piece (input, 0);
  piece->uri = input->uri;
  piece->path = g_canonicalize_filename (path, NULL);
  piece->size = input->size;
  piece->modified = tool_get_modified (status);
  piece->name_date = tool_date_from_name (name);
  piece->own_date = piece->date = piece->date ? piece->date : piece->name_date;
  return input;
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

/* Its clips are no recordings. */
static gboolean
is_other_report (const gchar *folder)
{
  gboolean is_report = tool_report_exists (folder);

  if (is_report)
    tool_console_say ("%s is a report, and is passed over", folder);
  return is_report;
}

static void
add_folder (const Search *search, const gchar *folder, const gchar *subfolder)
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
    if (S_ISDIR (status.st_mode) && note_folder (search, path) &&
        !is_other_report (path)) {
      g_autofree gchar *last = g_filename_display_basename (path);
      g_autofree gchar *below = g_build_filename (subfolder, last, NULL);

      add_folder (search, path, below);
    } else if (S_ISREG (status.st_mode) &&
        g_regex_match_simple (
            VIDEO_EXTENSION, path, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
      ToolInput *input = add_file (search, path, path, &status);

      g_free (input->subfolder);
      input->subfolder = g_strdup (subfolder);
    }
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
    note_folder (search, search->settings->report);
    add_folder (search, path, "");
    if (search->inputs->len == before)
      add_problem (search, text, "There is no video in this folder");
  }
}

gboolean
tool_inputs_add (GPtrArray *inputs, const gchar *text, const gchar *name,
    const ToolSettings *settings, GError **error)
{
  g_autoptr (GArray) folders = g_array_new (FALSE, FALSE, sizeof (GStatBuf));
  Search search = { inputs, name, settings, folders };
  gboolean is_uri = tool_address_is_uri (text);
  g_autofree gchar *path =
      is_uri ? g_filename_from_uri (text, NULL, NULL) : g_strdup (text);

  if (path && settings->record)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "record goes with a camera, and %s is not one", path);
  if (path) {
    add_path (&search, text, path);
    return TRUE;
  }

  g_autofree gchar *stem = tool_address_stem (text);
  ToolInput *input = add (&search, text, stem);
  input->is_camera = tool_address_is_camera (text) || settings->record;
  input->uri =
      tool_address_escape (text, settings->user, settings->password, error);
  tool_input_get_piece (input, 0)->uri = input->uri;
  if (!input->uri || !settings->record)
    return input->uri != NULL;
  input->record = tool_address_escape (
      settings->record, settings->user, settings->password, error);
  return input->record != NULL;
}

/* Numbers in them count as numbers, so that part10 follows part9. */
static gint
compare_paths (gconstpointer a, gconstpointer b)
{
  const ToolInput *inputs[] = { *(ToolInput **) a, *(ToolInput **) b };
  gchar *keys[2];

  for (guint i = 0; i < 2; i++) {
    g_autofree gchar *name =
        g_filename_display_name (tool_input_get_piece (inputs[i], 0)->path);

    keys[i] = g_utf8_collate_key_for_filename (name, -1);
  }

  gint order = strcmp (keys[0], keys[1]);
  g_free (keys[0]);
  g_free (keys[1]);
  return order;
}

/* Joins the input at @index with the later ones that have its settings. */
static gboolean
join (GPtrArray *inputs, guint index, GError **error)
{
  const ToolSettings *settings = ((ToolInput *) inputs->pdata[index])->settings;
  g_autoptr (GPtrArray) files = g_ptr_array_new ();

  for (guint i = index; i < inputs->len; i++) {
    const ToolInput *input = inputs->pdata[i];

    if (input->settings != settings || input->problem)
      continue;
    if (input->size < 0)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "join takes files, and %s is not one", input->label);
    g_ptr_array_add (files, g_ptr_array_steal_index (inputs, i--));
  }
  g_ptr_array_sort (files, compare_paths);

  ToolInput *first = files->pdata[0];
  for (guint i = 1; i < files->len; i++) {
    ToolPiece *piece = tool_input_get_piece (files->pdata[i], 0);

    piece->start = piece->end = TOOL_FOREVER;
    piece->own_date = piece->date = piece->name_date;
    g_array_append_vals (first->pieces, piece, 1);
  }
  g_ptr_array_insert (inputs, index, first);
  return TRUE;
}

gboolean
tool_inputs_join (GPtrArray *inputs, GError **error)
{
  for (guint i = 0; i < inputs->len; i++) {
    const ToolInput *input = inputs->pdata[i];

    if (input->settings->join && !input->problem && !join (inputs, i, error))
      return FALSE;
  }
  return TRUE;
}

ToolPiece *
tool_input_find_piece (const ToolInput *input, GstClockTimeDiff time)
{
  guint i = 0;

  while (i + 1 < input->pieces->len &&
      tool_input_get_piece (input, i + 1)->start <= time)
    i++;
  return tool_input_get_piece (input, i);
}

gint64
tool_input_get_date (const ToolInput *input, GstClockTimeDiff time)
{
  const ToolPiece *piece = tool_input_find_piece (input, time);

  return piece->date ?
      piece->date + (time - piece->start) / (GstClockTimeDiff) GST_USECOND :
      0;
}

gboolean
tool_inputs_contain (GPtrArray *inputs, const gchar *path)
{
  GStatBuf wanted, status;

  for (guint i = 0; i < inputs->len && g_stat (path, &wanted) == 0; i++) {
    const ToolInput *input = inputs->pdata[i];

    for (guint j = 0; j < input->pieces->len; j++) {
      const gchar *file = tool_input_get_piece (input, j)->path;

      if (file && g_stat (file, &status) == 0 &&
          is_same_file (&status, &wanted))
        return TRUE;
    }
  }
  return FALSE;
}
