/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets a run's inputs against what its report has already. */

#include "toolreport-private.h"

#include "gst/record/gstcltime.h"
#include "tooldate.h"

#include <glib/gstdio.h>
#include <string.h>

/* What the store knows an input by. See the table `readings`. */
typedef struct {
  const gchar *owner;
  gchar *source, *span, *settings, *content;
} Key;

/* A piece's path as a URI, which is ASCII, or else its name. */
static gchar *
locate_piece (const ToolPiece *piece)
{
  return piece->path ? g_filename_to_uri (piece->path, NULL, NULL) :
                       g_strdup (piece->label);
}

static gchar *
describe_source (const ToolInput *input)
{
  if (input->size < 0)
    return input->problem ? locate_piece (tool_input_get_piece (input, 0)) :
                            g_strdup (input->label);

  GString *text = g_string_new (NULL);
  for (guint i = 0; i < input->pieces->len; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);
    g_autofree gchar *uri = locate_piece (piece);

    g_string_append_printf (text,
        "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " ", uri, piece->size,
        piece->modified);
  }
  return g_string_free (text, FALSE);
}

/* It has what the clips are named after, so that a file which was moved to
 * another name is read again, and gets its clips under that one. */
static gchar *
describe_content (const ToolInput *input)
{
  g_autoptr (GString) text = g_string_new (input->subfolder);

  g_string_append_printf (text, "/%s", input->stem);
  for (guint i = 0; i < input->pieces->len; i++) {
    ToolPiece *piece = tool_input_get_piece (input, i);

    if (!piece->fingerprint)
      piece->fingerprint = tool_fingerprint (piece->path, piece->size, 0);
    g_string_append_printf (text, "/%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
        piece->fingerprint ? piece->fingerprint : piece->label, piece->modified,
        piece->own_date);
  }
  return g_compute_checksum_for_string (G_CHECKSUM_MD5, text->str, -1);
}

static gint
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar **) a, *(const gchar **) b);
}

/* A file that a property names counts by its size and date, wherever it is. */
static gchar *
describe_property (const gchar *name, const GValue *value)
{
  g_autofree gchar *text = NULL;
  GStatBuf status;

  if (tool_settings_is_path (name) &&
      g_stat (g_value_get_string (value), &status) == 0)
    return g_strdup_printf ("%s=%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n",
        name, (gint64) status.st_size, (gint64) status.st_mtime);
  text = gst_value_serialize (value);
  return g_strdup_printf ("%s=%s\n", name, text);
}

/* A checksum of all that changes a file's results. */
static gchar *
describe_settings (const ToolStore *store, const ToolSettings *s)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  const gchar *const folders[] = { s->clips, s->snapshots };

  for (gint i = 0; i < gst_structure_n_fields (s->properties); i++) {
    const gchar *name = gst_structure_nth_field_name (s->properties, i);

    if (!g_str_equal (name, "device") && !g_str_equal (name, "provider"))
      g_ptr_array_add (lines,
          describe_property (
              name, gst_structure_get_value (s->properties, name)));
  }
  g_ptr_array_sort (lines, compare_lines);
  g_ptr_array_add (lines,
      g_strdup_printf ("%g %g %g %d %" G_GINT64_FORMAT "\n", s->before,
          s->after, s->rate, s->skim, s->start));
  for (guint i = 0; i < G_N_ELEMENTS (folders); i++) {
    g_autofree gchar *file = g_build_filename (folders[i], "\n", NULL);

    g_ptr_array_add (lines, tool_folders_relate (&store->folders, file));
  }
  g_ptr_array_add (lines, NULL);

  g_autofree gchar *text = g_strjoinv ("", (gchar **) lines->pdata);
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

static gdouble
run_with_key (ToolStore *store, const gchar *script, const ToolInput *input,
    const Key *key)
{
  return tool_sql_run (&store->sql, script,
      "i:reading s:input i:is_camera s:owner s:source s:span s:settings "
      "s:content",
      input->reading, input->label, input->is_camera, key->owner, key->source,
      key->span, key->settings, key->content);
}

/* Runs @script for each piece. If it returns a row, that is the piece's `done`
 * from an earlier run. */
static void
enter_pieces (ToolStore *store, const gchar *script, ToolInput *input)
{
  for (guint i = 0; i < input->pieces->len; i++) {
    ToolPiece *piece = tool_input_get_piece (input, i);
    g_autofree gchar *uri = locate_piece (piece);

    tool_sql_run (&store->sql, "forget-failures", "i:reading i:position s:uri",
        input->reading, i, uri);

    g_autoptr (ToolRows) done = tool_sql_query (&store->sql, script,
        "i:reading i:position s:input s:uri l:size l:modified s:fingerprint "
        "l:date",
        input->reading, i, piece->label, uri, piece->size, piece->modified,
        piece->fingerprint, piece->own_date);
    if (tool_sql_next (&store->sql, done)) {
      piece->events = sqlite3_column_int (done, 0);
      piece->seconds_earlier = sqlite3_column_double (done, 1);
      piece->date = tool_date_parse (tool_rows_get_text (done, 2));
    }
  }
}

/* Gives @input a range that cuts no event which an earlier range has cut. */
static void
widen (ToolStore *store, ToolInput *input, const Key *key)
{
  ToolSettings s = *input->settings;
  g_autoptr (ToolRows) range = tool_sql_query (&store->sql, "widen",
      "s:owner s:source s:settings d:from d:to d:reach", key->owner,
      key->source, key->settings, gst_cl_to_seconds (s.from),
      gst_cl_to_seconds (s.to), TOOL_LONGEST_WHOLE_EVENT);

  if (!tool_sql_next (&store->sql, range))
    return;
  s.from -=
      MIN (gst_cl_from_seconds (sqlite3_column_double (range, 0)), s.from);
  s.to += gst_cl_from_seconds (sqlite3_column_double (range, 1));
  input->settings = g_memdup2 (&s, sizeof s);
}

/* Returns whether the report has it already. */
static gboolean
find_file (ToolStore *store, ToolInput *input, Key *key)
{
  const ToolSettings *s = input->settings;
  /* The report does not have what these three write. */
  gboolean must_read = s->annotate || s->overlay || s->heatmap;

  key->settings = describe_settings (store, s);
  input->reading =
      must_read ? 0 : run_with_key (store, "find-earlier", input, key);
  if (!input->reading) {
    key->content = describe_content (input);
    input->reading =
        must_read ? 0 : run_with_key (store, "find-earlier", input, key);
  }
  if (!input->reading) {
    widen (store, input, key);
    return FALSE;
  }
  run_with_key (store, "take-earlier", input, key);
  enter_pieces (store, "take-earlier-piece", input);
  return input->is_earlier = TRUE;
}

/* A pipe or a download is read each time, and known by its marks afterwards. */
static void
enter (ToolStore *store, ToolInput *input, gboolean has_begun)
{
  const ToolSettings *s = input->settings;
  Key key = { .owner = input->group,
    .source = describe_source (input),
    .span = g_strdup_printf (input->size < 0 ? "" :
            s->to == TOOL_FOREVER            ? "%" G_GINT64_FORMAT "-" :
                                    "%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
        s->from, s->to) };
  gboolean is_known = FALSE;

  if (input->size >= 0 && !has_begun) {
    is_known = find_file (store, input, &key);
  } else if (input->size < 0 && !input->problem) {
    input->reading = run_with_key (store, "find-camera", input, &key);
    is_known = input->reading > 0;
    if (!has_begun)
      input->earlier_events = run_with_key (store, "last-event", input, &key);
  }
  if (!is_known) {
    input->reading = run_with_key (store, "insert-reading", input, &key);
    enter_pieces (store, "insert-piece", input);
  }
  g_free (key.source);
  g_free (key.span);
  g_free (key.settings);
  g_free (key.content);
}

void
tool_resume (ToolStore *store, GPtrArray *inputs, gboolean have_begun)
{
  ToolSql *sql = &store->sql;
  const ToolSettings *s = ((ToolInput *) inputs->pdata[0])->settings;
  ToolRows *rows = tool_sql_query (sql, "input-files", "");

  while (tool_sql_next (sql, rows)) {
    g_autofree gchar *path =
        g_filename_from_uri (tool_rows_get_text (rows, 0), NULL, NULL);

    tool_folders_protect (&store->folders, path);
  }
  tool_sql_run (sql, "begin", "");
  for (guint i = 0; i < inputs->len; i++) {
    const ToolInput *input = inputs->pdata[i];
    g_autofree gchar *source = describe_source (input);

    tool_sql_run (sql, "note-given", "s:owner s:source", input->group, source);
  }
  if (tool_sql_run (sql, "set-interval", "d:minutes", s->interval))
    tool_sql_run (sql, "count-again", "");
  tool_files_recover (store);
  tool_store_commit (store);
  tool_settle (store);

  tool_sql_run (sql, "begin", "");
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    if (have_begun && (input->is_earlier || g_atomic_int_get (&input->is_done)))
      input->reading = -1;
    else
      enter (store, input, have_begun);
  }
  tool_store_commit (store);
}
