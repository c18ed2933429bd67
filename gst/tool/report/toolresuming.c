/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets a run's inputs against what its report has already. */

#include "toolreport-private.h"

#include "tooldate.h"
#include "toolidentity.h"

/* What the store knows an input by. See the table `readings`. */
typedef struct {
  const gchar *owner;
  gchar *source, *span, *settings, *content;
} Key;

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
    g_autofree gchar *uri = tool_identify_piece (piece);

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
      piece->date = tool_date_parse (tool_rows_get_text (done, 2), NULL);
    }
  }
}

/* Gives @input a range that cuts no event which an earlier range has cut. */
static void
widen (ToolStore *store, ToolInput *input, const Key *key)
{
  ToolSettings s = *input->settings;
  g_autoptr (ToolRows) range = tool_sql_query (&store->sql, "widen",
      "s:owner s:source s:settings d:from d:to", key->owner, key->source,
      key->settings, tool_to_seconds (s.from), tool_to_seconds (s.to));

  if (!tool_sql_next (&store->sql, range))
    return;
  s.from -= MIN (tool_from_seconds (sqlite3_column_double (range, 0)), s.from);
  s.to += tool_from_seconds (sqlite3_column_double (range, 1));
  input->settings = g_memdup2 (&s, sizeof s);
}

/* Returns whether the report has it already. */
static gboolean
find_file (ToolStore *store, ToolInput *input, Key *key)
{
  const ToolSettings *s = input->settings;
  /* The report does not have what these write. */
  gboolean must_read = s->annotate || s->overlay || s->heatmap || s->tracks;
  g_autofree gchar *clips =
                       tool_folders_relate (&store->folders, s->clips, "\n"),
                   *snapshots = tool_folders_relate (
                       &store->folders, s->snapshots, "\n");

  key->settings = tool_identify_settings (s, clips, snapshots);
  input->reading =
      must_read ? 0 : run_with_key (store, "find-earlier", input, key);
  if (!input->reading) {
    key->content = tool_identify_content (input);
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
  g_autofree gchar *source = tool_identify_source (input),
                   *span = tool_identify_span (input);
  Key key = { .owner = input->group, .source = source, .span = span };
  gboolean is_known = FALSE;

  if (input->size >= 0 && !has_begun) {
    is_known = find_file (store, input, &key);
  } else if (input->size < 0 && !input->problem) {
    input->reading = run_with_key (store, "find-camera", input, &key);
    is_known = input->reading > 0;
    if (!has_begun) {
      input->earlier_events = MAX (input->earlier_events,
          run_with_key (store, "last-event", input, &key));
      input->last_object = MAX (
          input->last_object, run_with_key (store, "last-object", input, &key));
    }
  }
  if (!is_known) {
    input->reading = run_with_key (store, "insert-reading", input, &key);
    enter_pieces (store, "insert-piece", input);
  }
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
  tool_sql_begin (sql);
  for (guint i = 0; i < inputs->len; i++) {
    const ToolInput *input = inputs->pdata[i];
    g_autofree gchar *source = tool_identify_source (input);

    tool_sql_run (sql, "note-given", "s:owner s:source", input->group, source);
  }
  if (tool_sql_run (sql, "set-interval", "d:minutes", s->interval))
    tool_sql_run (sql, "count-again", "");
  tool_files_recover (store);
  tool_sql_commit (&store->sql);
  tool_settle (store, TRUE);

  tool_sql_begin (sql);
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];

    g_atomic_int_add (&input->report_moves, have_begun);
    if (have_begun &&
        (input->is_earlier || g_atomic_int_get (&input->state) == TOOL_DONE))
      input->reading = -1;
    else
      enter (store, input, have_begun);
  }
  tool_sql_commit (&store->sql);
}

void
tool_resume_latecomers (ToolStore *store, GPtrArray *inputs)
{
  for (guint i = 0; i < inputs->len && !store->sql.error; i++) {
    ToolInput *input = inputs->pdata[i];

    if (input->reading)
      continue;
    tool_sql_begin (&store->sql);
    enter (store, input, FALSE);
    if (!tool_sql_commit (&store->sql))
      input->reading = input->is_earlier = 0;
  }
}
