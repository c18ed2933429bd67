/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From what the user names to inputs: files, folders and URIs. */

#include "toolinput.h"

#include "gst/media/src/gstcladdress.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "toolrecords.h"
#include "toolreport.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define VIDEO_EXTENSION \
  "\\.(mp4|m4v|mov|3gp|mkv|webm|avi|ts|mts|m2ts|mpg|mpeg|vob|flv|wmv|asf|ogv|" \
  "mxf|y4m|h?26[45]|hevc|mjpe?g|dav|ifv|ps)$"
#define PICTURE_EXTENSION "\\.(jpe?g|png|gif|bmp|tiff?|webp|hei[cf]|avif|dng)$"
/* Hidden files, such as macOS's ._NAME.mp4, and the folders in which systems
 * and file servers keep previews, snapshots and what was deleted. */
#define HIDDEN \
  "^(\\..*|lost\\+found|@eaDir|@tmp|@Recycle|@Recently-Snapshot|@Transcode|" \
  "#recycle|#snapshot|~snapshot|\\$RECYCLE\\.BIN|RECYCLER|" \
  "System Volume Information|Network Trash Folder|__MACOSX)$"
/* Characters. At four bytes each, they leave room for the rest of a name. */
#define MAX_STEM 50

/* What is being added. */
typedef struct {
  GPtrArray *inputs;
  const gchar *name;
  const ToolSettings *settings;
  /* Of GStatBuf: folders to pass over. */
  GArray *folders;
  /* What the folders have had that is not read. */
  guint pictures, dead_links;
} Search;

static gboolean
matches (const gchar *pattern, const gchar *text)
{
  return g_regex_match_simple (
      pattern, text, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* What clsrc makes of @text. @shown, unless NULL, becomes that with no
 * password.
 */
static GstStructure *
describe (const ToolSettings *settings, const gchar *text, gchar **shown)
{
  GstStructure *about;

  g_object_set (settings->source, "uri", NULL, "uri", text, "trust",
      settings->trust, NULL);
  g_signal_emit_by_name (settings->source, "describe", &about);
  if (shown)
    g_object_get (settings->source, "uri", shown, NULL);
  return about;
}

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
  input->label = gst_cl_address_hide (search->name ? search->name : text);
  input->stem = make_stem (search->name ? input->label : stem);
  input->group = search->name ? input->label : "";
  input->subfolder = g_strdup ("");
  input->size = -1;
  input->pieces = g_array_new (FALSE, FALSE, sizeof (ToolPiece));

  ToolPiece piece = { .label = input->label,
    .size = -1,
    .date = search->settings->start,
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
  g_autoptr (GstStructure) about = describe (search->settings, path, NULL);
  input->uri = g_strdup (path);
  input->size = S_ISREG (status->st_mode) ? status->st_size : -1;

  ToolPiece *piece = tool_input_get_piece (input, 0);
  piece->uri = input->uri;
  piece->path = g_canonicalize_filename (path, NULL);
  piece->size = input->size;
  piece->modified = tool_get_modified (status);
  piece->name_date = tool_get_date (about, "unix-time");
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
add_folder (Search *search, const gchar *folder, const gchar *subfolder)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, &error);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  const gchar *name;

  if (!dir) {
    add_problem (search, folder, error->message);
    return;
  }

  while ((name = g_dir_read_name (dir))) {
    if (!matches (HIDDEN, name))
      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  }
  g_ptr_array_sort (paths, compare_names);

  for (guint i = 0; i < paths->len; i++) {
    const gchar *path = paths->pdata[i];
    GStatBuf status;

    if (g_stat (path, &status) != 0) {
      if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
        search->dead_links++;
      else if (errno != ENOENT && matches (VIDEO_EXTENSION, path))
        add_problem (search, path, g_strerror (errno));
    } else if (S_ISREG (status.st_mode) && matches (PICTURE_EXTENSION, path)) {
      search->pictures++;
    } else if (S_ISDIR (status.st_mode) && note_folder (search, path) &&
        !is_other_report (path)) {
      g_autofree gchar *last = g_filename_display_basename (path);
      g_autofree gchar *below = g_build_filename (subfolder, last, NULL);

      add_folder (search, path, below);
    } else if (S_ISREG (status.st_mode) && matches (VIDEO_EXTENSION, path)) {
      ToolInput *input = add_file (search, path, path, &status);

      g_free (input->subfolder);
      input->subfolder = g_strdup (subfolder);
    }
  }
}

/* Has the folder's first input tell what was passed over. */
static void
remark (const Search *search, ToolInput *first, const gchar *folder)
{
  g_autofree gchar *name =
      gst_cl_address_hide (search->name ? search->name : folder);
  g_autofree gchar *reason = g_strdup_printf (
      "%u picture%s and %u dead link%s in this folder are passed over",
      search->pictures, search->pictures == 1 ? "" : "s", search->dead_links,
      search->dead_links == 1 ? "" : "s");

  first->remark = tool_record_new ("warning", first, 0, reason);
  gst_structure_set (first->remark, "input", G_TYPE_STRING, name, NULL);
}

static void
add_path (Search *search, const gchar *text, const gchar *path)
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
    note_folder (search, search->settings->snapshots);
    note_folder (search, search->settings->report);
    add_folder (search, path, "");
    if (search->inputs->len == before)
      add_problem (search, text, "There is no video in this folder");
    if (search->pictures + search->dead_links > 0)
      remark (search, search->inputs->pdata[before], text);
  }
}

/* Adds a stream. Its files are named after its host and its path. */
static void
add_stream (const Search *search, const gchar *text, const gchar *shown,
    gboolean is_camera)
{
  g_autoptr (GRegex) ends = g_regex_new ("^[^/]*/+([^/]*@)?|\\?.*", 0, 0, NULL);
  g_autoptr (GRegex) marks = g_regex_new ("[/:*=&]+", 0, 0, NULL);
  g_autofree gchar *place = g_regex_replace (ends, shown, -1, 0, "", 0, NULL);
  g_autofree gchar *stem = g_regex_replace (marks, place, -1, 0, "-", 0, NULL);
  ToolInput *input = add (search, shown, stem);
  guint twins = 0;

  input->is_camera = is_camera || search->settings->record;
  input->record = search->settings->record;
  input->uri = tool_input_get_piece (input, 0)->uri = g_strdup (text);

  /* Cameras may differ only in what is hidden. */
  for (guint i = 0; i + 1 < search->inputs->len && !search->name; i++) {
    const ToolInput *other = search->inputs->pdata[i];

    twins += g_str_has_prefix (other->label, shown) &&
        matches ("^( #\\d+)?$", other->label + strlen (shown)) &&
        g_strcmp0 (other->uri, text) != 0;
  }
  if (twins > 0) {
    g_free (input->label);
    input->label = tool_input_get_piece (input, 0)->label =
        g_strdup_printf ("%s #%u", shown, twins + 1);
  }
}

gboolean
tool_inputs_add (GPtrArray *inputs, const gchar *text, const gchar *name,
    const ToolSettings *settings, GError **error)
{
  g_autoptr (GArray) folders = g_array_new (FALSE, FALSE, sizeof (GStatBuf));
  Search search = {
    .inputs = inputs, .name = name, .settings = settings, .folders = folders
  };
  g_autofree gchar *shown = NULL;
  g_autoptr (GstStructure) about = describe (settings, text, &shown);
  g_autoptr (GstStructure) main =
      settings->record ? describe (settings, settings->record, NULL) : NULL;
  const gchar *problem = gst_structure_get_string (about, "problem");
  const gchar *file = gst_structure_get_string (about, "file");

  /* It may be only a file that is missing, which stops no other input. */
  if (problem && !file && !name && !matches ("^\\s*\\w+://", text)) {
    g_autofree gchar *label = g_strdup_printf ("input %u", inputs->len + 1);

    add (&search, label, "")->problem = g_strdup (problem);
    return TRUE;
  }
  if (problem)
    return tool_fail (error, TOOL_ERROR_USAGE, "%s", problem);
  if (main && file)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "record goes with a camera, and %s is not one", shown);
  if (main && (problem = gst_structure_get_string (main, "problem")))
    return tool_fail (error, TOOL_ERROR_USAGE, "record: %s", problem);
  if (main && gst_structure_has_field (main, "file"))
    return tool_fail (error, TOOL_ERROR_USAGE, "record takes a camera's URI");

  g_autofree gchar *path = file && matches ("^\\s*file:/", text) ?
      g_filename_from_uri (file, NULL, NULL) :
      NULL;
  gboolean is_camera = FALSE;
  gst_structure_get_boolean (about, "camera", &is_camera);
  if (file)
    add_path (&search, text, path ? path : text);
  else
    add_stream (&search, text, shown, is_camera);
  return TRUE;
}

gboolean
tool_inputs_join (GPtrArray *inputs, guint first, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_autoptr (GVariant) recordings = NULL;

  for (guint i = first; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    if (!input->settings->join || input->problem)
      continue;
    if (input->size < 0)
      return tool_fail (error, TOOL_ERROR_USAGE,
          "join takes files, and %s is not one", input->label);
    g_ptr_array_add (paths, input->uri);
    g_ptr_array_add (files, g_ptr_array_steal_index (inputs, i--));
  }
  if (files->len == 0)
    return TRUE;
  g_ptr_array_add (paths, NULL);
  g_signal_emit_by_name (((ToolInput *) files->pdata[0])->settings->source,
      "sort-pieces", paths->pdata, &recordings);

  for (gsize i = 0; i < g_variant_n_children (recordings); i++) {
    g_autoptr (GVariant) recording = g_variant_get_child_value (recordings, i);
    gsize count;
    const guint32 *order =
        g_variant_get_fixed_array (recording, &count, sizeof *order);
    ToolInput *whole = files->pdata[order[0]];

    for (gsize j = 1; j < count; j++) {
      ToolInput *part = files->pdata[order[j]];
      ToolPiece *piece = tool_input_get_piece (part, 0);

      piece->start = piece->end = TOOL_FOREVER;
      piece->own_date = piece->date = piece->name_date;
      g_array_append_vals (whole->pieces, piece, 1);
      whole->remark = whole->remark ? whole->remark : part->remark;
      g_array_unref (part->pieces);
      g_free (part->stem);
      g_free (part->subfolder);
      g_free (part);
    }
    g_ptr_array_insert (inputs, first + i, whole);
  }
  return TRUE;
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
