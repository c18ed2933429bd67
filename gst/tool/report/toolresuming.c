/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets a run's inputs against what its report has already. */

#include "toolreport-private.h"

#include "gst/record/gstclhidden.h"
#include "toolconsole.h"
#include "tooldate.h"

#include <glib/gstdio.h>
#include <string.h>

/* What tells a file, or joined ones, and the part that is read from all others.
 * A missing file has only its path. Paths are URIs, which are ASCII. */
static gchar *
describe_source (const ToolInput *input, gboolean as_missing)
{
  GString *text = g_string_new (NULL);

  if (input->size < 0 && !input->problem)
    return g_string_free (g_string_append (text, input->label), FALSE);
  for (guint i = 0; i < input->pieces->len; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);
    g_autofree gchar *uri = g_filename_to_uri (piece->path, NULL, NULL);

    g_string_append (text, uri);
    if (as_missing)
      return g_string_free (text, FALSE);
    g_string_append_printf (text, " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " ",
        piece->size, piece->modified);
  }
  g_string_append_printf (text, "%" G_GINT64_FORMAT "-", input->settings->from);
  if (input->settings->to != TOOL_FOREVER)
    g_string_append_printf (text, "%" G_GINT64_FORMAT, input->settings->to);
  return g_string_free (text, FALSE);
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
describe_settings (const ToolReport *self, const ToolSettings *s)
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

    g_ptr_array_add (lines, tool_store_relate (&self->store, file));
  }
  g_ptr_array_add (lines, NULL);

  g_autofree gchar *text = g_strjoinv ("", (gchar **) lines->pdata);
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

static void
open_entry (ToolReport *self, ToolInput *input, const gchar *source,
    const gchar *settings)
{
  GstStructure *head = gst_structure_new ("reading", "input", G_TYPE_STRING,
      input->label, "camera", G_TYPE_BOOLEAN, input->is_camera, "source",
      G_TYPE_STRING, source, NULL);
  GValue pieces = G_VALUE_INIT;

  gst_value_array_init (&pieces, input->pieces->len);
  for (guint i = 0; i < input->pieces->len; i++) {
    GValue label = G_VALUE_INIT;

    g_value_set_string (g_value_init (&label, G_TYPE_STRING),
        tool_input_get_piece (input, i)->label);
    gst_value_array_append_and_take_value (&pieces, &label);
  }
  gst_structure_take_value (head, "pieces", &pieces);
  if (settings)
    gst_structure_set (head, "settings", G_TYPE_STRING, settings, NULL);
  input->reading = self->catalog.last_entry + 1;
  tool_report_write (self, input->reading, head);
  tool_report_catch_up (self);
  ((ToolEntry *) g_tree_lookup (
       self->catalog.entries, GUINT_TO_POINTER (input->reading)))
      ->is_open = TRUE;
}

static void
withdraw_unfinished (ToolReport *self, const gchar *source)
{
  const GPtrArray *entries = tool_catalog_find (&self->catalog, source);

  for (guint i = 0; entries && i < entries->len; i++) {
    ToolEntry *entry = entries->pdata[i];

    if (!entry->is_open && !entry->is_camera &&
        !tool_entry_has_succeeded (entry))
      tool_report_withdraw (self, entry);
  }
  tool_report_catch_up (self);
}

static void
take_earlier (ToolInput *input, const ToolEntry *entry)
{
  input->is_earlier = TRUE;
  for (guint i = 0; i < MIN (input->pieces->len, entry->dones->len); i++) {
    const GstStructure *done = entry->dones->pdata[i];
    ToolPiece *piece = tool_input_get_piece (input, i);

    piece->events = tool_journal_get_number (done, "events");
    piece->seconds_earlier = tool_journal_get_number (done, "seconds");
    piece->date = tool_date_parse (gst_structure_get_string (done, "time"));
  }
}

static void
enter_file (ToolReport *self, ToolInput *input)
{
  const ToolSettings *s = input->settings;
  g_autofree gchar *missing = describe_source (input, TRUE);
  g_autofree gchar *source = describe_source (input, input->problem != NULL);
  g_autofree gchar *settings = describe_settings (self, s);

  withdraw_unfinished (self, missing);
  withdraw_unfinished (self, source);

  const GPtrArray *entries = tool_catalog_find (&self->catalog, source);
  const ToolEntry *last =
      entries && entries->len ? entries->pdata[entries->len - 1] : NULL;
  /* The report does not have what these three write. */
  if (last && !s->annotate && !s->overlay && !s->heatmap &&
      tool_entry_has_succeeded (last) &&
      g_str_equal (tool_record_get_text (last->head, "settings"), settings))
    take_earlier (input, last);
  else
    open_entry (self, input, source, settings);
}

/* A pipe or a download may be another video each time, so each is added. */
static void
enter_stream (ToolReport *self, ToolInput *input)
{
  g_autofree gchar *source = describe_source (input, FALSE);
  const GPtrArray *entries = tool_catalog_find (&self->catalog, source);

  for (guint i = 0; entries && i < entries->len; i++) {
    ToolEntry *entry = entries->pdata[i];

    if (entry->is_camera && !entry->is_open) {
      entry->is_open = TRUE;
      input->reading = entry->number;
      input->earlier_events = entry->last_event;
      return;
    }
  }
  open_entry (self, input, source, NULL);
}

static void
warn (ToolReport *self, const ToolEntry *entry, GPtrArray *warnings,
    const gchar *clip)
{
  g_autofree gchar *path = g_build_filename (self->folder, clip, NULL);
  g_autofree gchar *name = g_utf8_make_valid (path, -1);
  g_autofree gchar *reason =
      g_strdup_printf ("A clip that a crash cut short is now %s", name);

  g_ptr_array_add (warnings,
      gst_structure_new ("warning", "input", G_TYPE_STRING,
          tool_record_get_text (entry->head, "input"), "reason", G_TYPE_STRING,
          reason, "reading", G_TYPE_UINT, entry->number, NULL));
}

/* Gives a draft of the @listed clip its name. If the clip was complete, or had
 * two drafts, the one that is left over goes. Returns whether the clip is
 * there. */
static gboolean
recover (ToolReport *self, const gchar *listed, GPtrArray *recovered)
{
  g_autofree gchar *path = tool_store_resolve (&self->store, listed);
  guint index;

  if (!path)
    return FALSE;

  g_autofree gchar *folder = g_path_get_dirname (path);
  const gchar *dot = strrchr (path, '.');
  g_autofree gchar *second =
      g_strdup_printf ("%.*s-2%s", (gint) (dot - path), path, dot);

  gst_cl_hidden_recover (folder, recovered);
  if (g_ptr_array_find_with_equal_func (recovered, path, g_str_equal, &index))
    g_ptr_array_remove_index (recovered, index);
  if (g_ptr_array_find_with_equal_func (
          recovered, second, g_str_equal, &index)) {
    g_unlink (second);
    g_ptr_array_remove_index (recovered, index);
  }
  return tool_store_measure (&self->store, listed) >= 0;
}

/* A camera cannot be read again, so its event is ended with what there is. */
static void
end_event (ToolReport *self, const ToolEvent *event, GPtrArray *recovered,
    GPtrArray *warnings)
{
  g_autoptr (GstStructure) record =
      event->begin ? gst_structure_copy (event->begin) : NULL;

  for (guint i = 0; i < event->files->len; i++) {
    const gchar *file = event->files->pdata[i];
    gboolean is_clip = !g_str_has_suffix (file, ".jpg");

    if (!recover (self, file, recovered) || !event->entry->is_camera)
      continue;
    if (!record || (is_clip && gst_structure_has_field (record, "clip"))) {
      tool_store_remove (&self->store, file);
      continue;
    }
    gst_structure_set (
        record, is_clip ? "clip" : "snapshot", G_TYPE_STRING, file, NULL);
    if (is_clip)
      warn (self, event->entry, warnings, file);
  }
  if (!record || !event->entry->is_camera)
    return;

  gst_structure_set_name (record, "end");
  gst_structure_remove_field (record, "boxes");
  gst_structure_set (record, "end", G_TYPE_DOUBLE,
      tool_journal_get_number (record, "start"), "interrupted", G_TYPE_BOOLEAN,
      TRUE, NULL);
  tool_report_write (self, event->entry->number, g_steal_pointer (&record));
}

static void
take_stock (ToolReport *self, const ToolEntry *entry)
{
  g_auto (GStrv) words =
      g_strsplit (tool_record_get_text (entry->head, "source"), " ", -1);

  for (gchar **word = words; *word; word++) {
    g_autofree gchar *path = g_filename_from_uri (*word, NULL, NULL);

    tool_store_protect (&self->store, path);
  }
  TOOL_FOR_EACH_NODE (node, entry->events) {
    const ToolEvent *event = g_tree_node_value (node);

    for (guint i = 0; i < event->files->len; i++)
      g_hash_table_add (self->listed, g_strdup (event->files->pdata[i]));
  }
}

void
tool_report_resume (ToolReport *self, GPtrArray *warnings)
{
  g_autoptr (GPtrArray) recovered = g_ptr_array_new_with_free_func (g_free);

  gst_cl_hidden_recover (self->folder, NULL);
  TOOL_FOR_EACH_NODE (node, self->catalog.entries)
    take_stock (self, g_tree_node_value (node));
  TOOL_FOR_EACH_NODE (node, self->catalog.entries) {
    const ToolEntry *entry = g_tree_node_value (node);

    TOOL_FOR_EACH_NODE (inner, entry->events) {
      if (!((ToolEvent *) g_tree_node_value (inner))->row)
        end_event (self, g_tree_node_value (inner), recovered, warnings);
    }
    tool_report_withdraw_replaced (
        self, tool_record_get_text (entry->head, "source"));
  }
  for (guint i = 0; i < recovered->len; i++)
    tool_console_say ("A clip that a crash cut short is now %s",
        (gchar *) recovered->pdata[i]);
  tool_report_catch_up (self);

  for (guint i = 0; i < self->inputs->len; i++) {
    ToolInput *input = self->inputs->pdata[i];

    if (input->size >= 0 || input->problem)
      enter_file (self, input);
    else
      enter_stream (self, input);
  }
}
