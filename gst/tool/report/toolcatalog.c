/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcatalog.h"

#include "tooldate.h"
#include "toolformat.h"
#include "tooljournal.h"

#include <string.h>

/* Seconds. A later time in a journal is damage. */
#define LONGEST_TIME 1e9

const gchar *
tool_record_get_text (const GstStructure *record, const gchar *field)
{
  const gchar *text = gst_structure_get_string (record, field);

  return text ? text : "";
}

const gchar **
tool_record_get_texts (const GstStructure *record, const gchar *field)
{
  const GValue *array = gst_structure_get_value (record, field);
  guint size =
      GST_VALUE_HOLDS_ARRAY (array) ? gst_value_array_get_size (array) : 0;
  const gchar **texts = g_new0 (const gchar *, size + 1);

  for (guint i = 0;
       i < size && G_VALUE_HOLDS_STRING (gst_value_array_get_value (array, i));
       i++)
    texts[i] = g_value_get_string (gst_value_array_get_value (array, i));
  return texts;
}

static guint
get_count (const GstStructure *record, const gchar *field)
{
  return CLAMP (tool_journal_get_number (record, field), 0, G_MAXINT);
}

static gdouble
get_seconds (const GstStructure *record, const gchar *field)
{
  return CLAMP (tool_journal_get_number (record, field), 0, LONGEST_TIME);
}

static gint64
get_date (const GstStructure *record, const gchar *field)
{
  return tool_date_parse (gst_structure_get_string (record, field));
}

static gint
compare_numbers (gconstpointer a, gconstpointer b, gpointer unused)
{
  return (a > b) - (a < b);
}

static gint
older_first (gconstpointer one, gconstpointer other, gpointer unused)
{
  const ToolEvent *a = one, *b = other;

  return (a->written > b->written) - (a->written < b->written);
}

static void
free_event (gpointer data)
{
  ToolEvent *event = data;

  g_clear_pointer (&event->place, g_sequence_remove);
  g_string_free (event->lines, TRUE);
  g_ptr_array_unref (event->files);
  gst_clear_structure (&event->begin);
  g_free (event->row);
  g_free (event->card);
  g_free (event);
}

static void
clear_stretch (gpointer stretch)
{
  g_free (((ToolWatched *) stretch)->line);
}

static void
clear_crossing (gpointer crossing)
{
  g_free (((ToolCrossing *) crossing)->cells);
}

static void
free_entry (gpointer data)
{
  ToolEntry *entry = data;

  gst_structure_free (entry->head);
  gst_clear_structure (&entry->removal);
  g_string_free (entry->lines, TRUE);
  g_tree_unref (entry->events);
  g_array_unref (entry->stretches);
  g_array_unref (entry->crossings);
  g_ptr_array_unref (entry->views);
  g_ptr_array_unref (entry->dones);
  g_ptr_array_unref (entry->notes);
  g_free (entry);
}

void
tool_catalog_init (ToolCatalog *self)
{
  *self =
      (ToolCatalog){ g_tree_new_full (compare_numbers, NULL, NULL, free_entry),
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
            (GDestroyNotify) g_ptr_array_unref),
        .by_age = g_sequence_new (NULL), .foreign = g_string_new (NULL) };
}

GPtrArray *
tool_catalog_find (const ToolCatalog *self, const gchar *source)
{
  return g_hash_table_lookup (self->sources, source);
}

static GPtrArray *
new_records (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
}

static ToolEntry *
add_entry (ToolCatalog *self, guint number, const GstStructure *head)
{
  const gchar *source = tool_record_get_text (head, "source");
  ToolEntry *entry = g_new (ToolEntry, 1);

  *entry = (ToolEntry){ number, gst_structure_copy (head), NULL,
    g_string_new (NULL),
    g_tree_new_full (compare_numbers, NULL, NULL, free_event),
    .stretches = g_array_new (FALSE, FALSE, sizeof (ToolWatched)),
    .crossings = g_array_new (FALSE, FALSE, sizeof (ToolCrossing)),
    .views = new_records (), .dones = new_records (), .notes = new_records () };
  g_array_set_clear_func (entry->stretches, clear_stretch);
  g_array_set_clear_func (entry->crossings, clear_crossing);
  g_tree_insert (self->entries, GUINT_TO_POINTER (number), entry);
  if (!tool_catalog_find (self, source))
    g_hash_table_insert (self->sources, g_strdup (source), g_ptr_array_new ());
  g_ptr_array_add (tool_catalog_find (self, source), entry);
  return entry;
}

static void
list_file (ToolEvent *event, const gchar *path)
{
  if (*path &&
      !g_ptr_array_find_with_equal_func (event->files, path, g_str_equal, NULL))
    g_ptr_array_add (event->files, g_strdup (path));
}

static void
end_event (ToolCatalog *self, ToolEvent *event, GstStructure *record)
{
  GString *row = g_string_new (NULL), *card = g_string_new (NULL);
  gdouble length = get_seconds (record, "end") - get_seconds (record, "start");

  /* Of the names that it claimed, these are the ones that it took. */
  g_ptr_array_set_size (event->files, 0);
  list_file (event, tool_record_get_text (record, "clip"));
  list_file (event, tool_record_get_text (record, "snapshot"));
  event->end = get_seconds (record, "end");
  event->date = get_date (record, "time");
  event->written = get_date (record, "written");
  event->bytes = -1;
  g_queue_push_tail (&self->unmeasured, event);
  event->place =
      g_sequence_insert_sorted (self->by_age, event, older_first, NULL);

  /* The record has the time of its end, and the table that of its start. */
  if (event->date) {
    g_autofree gchar *time = tool_date_format (event->begin ?
            get_date (event->begin, "time") :
            event->date - (gint64) (length * G_USEC_PER_SEC));

    gst_structure_set (record, "time", G_TYPE_STRING, time, NULL);
  }
  gst_clear_structure (&event->begin);
  tool_format_cells (TOOL_EVENT_COLUMNS, record, row);
  event->row = g_string_free (g_string_append_c (row, '\n'), FALSE);
  gst_structure_remove_fields (record, "input", "reading", "written", NULL);
  tool_format_json (record, card);
  event->card = g_string_free (card, FALSE);
}

/* Takes a `claim`, a `begin` or an `end`. Returns FALSE if it comes too late.
 */
static gboolean
add_to_event (ToolCatalog *self, ToolEntry *entry, GstStructure *record,
    const gchar *line)
{
  guint number = get_count (record, "event");
  ToolEvent *event = g_tree_lookup (entry->events, GUINT_TO_POINTER (number));
  g_autofree const gchar **claimed = tool_record_get_texts (record, "files");

  if (event && event->row)
    return FALSE;
  if (!event) {
    event = g_new (ToolEvent, 1);
    *event = (ToolEvent){ entry, number, g_string_new (NULL),
      g_ptr_array_new_with_free_func (g_free) };
    g_tree_insert (entry->events, GUINT_TO_POINTER (number), event);
  }
  entry->last_event = MAX (entry->last_event, number);
  g_string_append (event->lines, line);
  for (guint i = 0; claimed[i]; i++)
    list_file (event, claimed[i]);
  if (gst_structure_has_name (record, "begin") && !event->begin)
    event->begin = gst_structure_copy (record);
  if (gst_structure_has_name (record, "end"))
    end_event (self, event, record);
  return TRUE;
}

/* A stretch is told of again and again as it grows. */
static void
add_stretch (ToolCatalog *self, ToolEntry *entry, const GstStructure *record,
    const gchar *line)
{
  GArray *all = entry->stretches;
  ToolWatched stretch = { get_seconds (record, "start"),
    get_seconds (record, "end"), get_date (record, "time"),
    entry->views->len ? entry->views->pdata[entry->views->len - 1] : NULL,
    g_strdup (line), entry->lines->len };
  const ToolWatched *last =
      all->len ? &g_array_index (all, ToolWatched, all->len - 1) : NULL;

  if (last && last->start == stretch.start && last->view == stretch.view) {
    self->dead_bytes += strlen (last->line);
    g_array_remove_index (all, all->len - 1);
  }
  g_array_append_val (all, stretch);
}

static void
name_crossing (ToolCrossing *crossing, const GstStructure *record)
{
  crossing->category =
      g_intern_string (tool_record_get_text (record, "category"));
  crossing->label = g_intern_string (tool_record_get_text (record, "label"));
}

static void
add_crossing (ToolEntry *entry, const GstStructure *record)
{
  GString *cells = g_string_new (NULL);

  tool_format_cells ("input,at,time,id,line,direction", record, cells);

  ToolCrossing crossing = { g_string_free (cells, FALSE),
    g_intern_string (tool_record_get_text (record, "line")),
    g_intern_string (tool_record_get_text (record, "direction")),
    .id = get_count (record, "id"), get_seconds (record, "at"),
    get_date (record, "time") };
  name_crossing (&crossing, record);
  g_array_append_val (entry->crossings, crossing);
}

/* Ids start again with each view. */
static void
relabel (ToolEntry *entry, const GstStructure *record)
{
  gint id = get_count (record, "id");

  for (guint i = entry->first_crossing; i < entry->crossings->len; i++) {
    ToolCrossing *crossing = &g_array_index (entry->crossings, ToolCrossing, i);

    if (crossing->id == id)
      name_crossing (crossing, record);
  }
}

static void
forget_event (ToolCatalog *self, ToolEvent *event)
{
  if (event && event->bytes < 0)
    g_queue_remove (&self->unmeasured, event);
}

static void
remove_event (ToolCatalog *self, ToolEntry *entry, const GstStructure *record)
{
  gpointer number = GUINT_TO_POINTER (get_count (record, "event"));
  ToolEvent *event = g_tree_lookup (entry->events, number);

  forget_event (self, event);
  self->dead_bytes += event ? event->lines->len : 0;
  entry->last_event = MAX (entry->last_event, GPOINTER_TO_UINT (number));
  g_tree_remove (entry->events, number);
  gst_clear_structure (&entry->removal);
  entry->removal = gst_structure_copy (record);
}

static void
dump_entry (const ToolEntry *entry, GString *out)
{
  gsize position = 0;

  for (guint i = 0; i < entry->stretches->len; i++) {
    const ToolWatched *stretch =
        &g_array_index (entry->stretches, ToolWatched, i);

    g_string_append_len (
        out, entry->lines->str + position, stretch->position - position);
    g_string_append (out, stretch->line);
    position = stretch->position;
  }
  if (entry->stretches->len == 0) {
    position = strcspn (entry->lines->str, "\n") + 1;
    g_string_append_len (out, entry->lines->str, position);
  }
  if (entry->removal)
    tool_format_json (entry->removal, out);
  TOOL_FOR_EACH_NODE (node, entry->events)
    g_string_append (out, ((ToolEvent *) g_tree_node_value (node))->lines->str);
  g_string_append (out, entry->lines->str + position);
}

static void
remove_entry (ToolCatalog *self, ToolEntry *entry)
{
  g_autoptr (GString) lines = g_string_new (NULL);

  TOOL_FOR_EACH_NODE (node, entry->events)
    forget_event (self, g_tree_node_value (node));
  dump_entry (entry, lines);
  self->dead_bytes += lines->len;
  g_ptr_array_remove (
      tool_catalog_find (self, tool_record_get_text (entry->head, "source")),
      entry);
  g_tree_remove (self->entries, GUINT_TO_POINTER (entry->number));
}

static void
add_plain (ToolEntry *entry, const GstStructure *record, const gchar *line)
{
  static const gchar *const troubles[] = { "warning", "error", "offline",
    "online", "tamper", NULL };
  const gchar *type = gst_structure_get_name (record);
  gboolean is_camera = FALSE;

  g_string_append (entry->lines, line);
  gst_structure_get_boolean (record, "camera", &is_camera);
  entry->is_camera |= is_camera || g_str_equal (type, "offline");
  if (g_str_equal (type, "crossing")) {
    add_crossing (entry, record);
  } else if (g_str_equal (type, "label")) {
    relabel (entry, record);
  } else if (g_str_equal (type, "view")) {
    g_ptr_array_add (entry->views, gst_structure_copy (record));
    entry->first_crossing = entry->crossings->len;
    entry->first_note = entry->notes->len;
  } else if (g_str_equal (type, "done")) {
    g_ptr_array_add (entry->dones, gst_structure_copy (record));
  } else if (g_strv_contains (troubles, type)) {
    g_ptr_array_add (entry->notes, gst_structure_copy (record));
  }
}

ToolEntry *
tool_catalog_add (ToolCatalog *self, const gchar *line)
{
  g_autoptr (GstStructure) record = tool_journal_parse (line);
  const gchar *type = record ? gst_structure_get_name (record) : "";
  guint number = record ? get_count (record, "reading") : 0;
  ToolEntry *entry = g_tree_lookup (self->entries, GUINT_TO_POINTER (number));

  self->bytes += strlen (line);
  self->damaged += !record;
  self->last_entry = MAX (self->last_entry, number);
  if (!entry && number > 0 && g_str_equal (type, "reading"))
    entry = add_entry (self, number, record);

  if (!entry) {
    g_string_append (self->foreign, line);
  } else if (g_str_equal (type, "claim") || g_str_equal (type, "begin") ||
      g_str_equal (type, "end")) {
    if (!add_to_event (self, entry, record, line))
      g_string_append (self->foreign, line);
  } else if (g_str_equal (type, "watched")) {
    add_stretch (self, entry, record, line);
  } else if (g_str_equal (type, "removed")) {
    remove_event (self, entry, record);
  } else if (g_str_equal (type, "withdrawn")) {
    remove_entry (self, g_steal_pointer (&entry));
  } else {
    add_plain (entry, record, line);
  }
  return entry;
}

GString *
tool_catalog_dump (const ToolCatalog *self)
{
  GString *out = g_string_new (NULL);

  TOOL_FOR_EACH_NODE (node, self->entries)
    dump_entry (g_tree_node_value (node), out);
  return g_string_append (out, self->foreign->str);
}

gboolean
tool_entry_has_succeeded (const ToolEntry *entry)
{
  g_autofree const gchar **pieces =
      tool_record_get_texts (entry->head, "pieces");

  for (guint i = 0; i < entry->dones->len; i++) {
    const gchar *status =
        tool_record_get_text (entry->dones->pdata[i], "status");

    if (!g_str_equal (status, "complete") && !g_str_equal (status, "partial"))
      return FALSE;
  }
  return entry->dones->len >= MAX (g_strv_length ((gchar **) pieces), 1);
}

gboolean
tool_catalog_is_hidden (const ToolCatalog *self, const ToolEntry *entry)
{
  const GPtrArray *rivals =
      tool_catalog_find (self, tool_record_get_text (entry->head, "source"));

  if (tool_entry_has_succeeded (entry) ||
      !gst_structure_has_field (entry->head, "settings"))
    return FALSE;
  for (guint i = 0; i < rivals->len; i++) {
    if (tool_entry_has_succeeded (rivals->pdata[i]))
      return TRUE;
  }
  return FALSE;
}
