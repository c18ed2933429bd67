/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpages.h"

#include "toolcounts.h"
#include "tooldate.h"
#include "toolformat.h"
#include "tooljournal.h"

#include <gio/gio.h>
#include <string.h>

#define INPUT_COLUMNS "input,status,events,seconds,time,reason"
#define CROSSING_COLUMNS "input,at,time,id,line,direction,category,label"
#define COUNT_COLUMNS "input,from,to,line,direction,category,count"
#define RESOURCES "/org/freedesktop/gstreamer/clvision/page/"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const gchar *const tool_pages_names[] = { "inputs.csv", "events.csv",
  "crossings.csv", "counts.csv", "results.js", "index.html" };

/* The texts so far, and the entry in hand. The page's two are lists of records,
 * in which an `entry` goes before those that belong to it. What changes with
 * every look at a camera is in the small one, index.html. */
typedef struct {
  GString *texts[TOOL_PAGES_COUNT];
  const ToolEntry *entry;
} Draft;

static void
add_row (Draft *self, ToolPagesFile file, const gchar *columns,
    const GstStructure *record)
{
  tool_format_cells (columns, record, self->texts[file]);
  g_string_append_c (self->texts[file], '\n');
}

static void
add_record (Draft *self, ToolPagesFile file, const GstStructure *record)
{
  tool_format_json (record, g_string_append_c (self->texts[file], ','));
}

static void
set_date (GstStructure *record, const gchar *field, gint64 date)
{
  g_autofree gchar *text = date ? tool_date_format (date) : NULL;

  if (text)
    gst_structure_set (record, field, G_TYPE_STRING, text, NULL);
}

static void
add_status (Draft *self, GstStructure *status)
{
  gst_structure_set_name (status, "status");
  gst_structure_remove_field (status, "reading");
  add_row (self, TOOL_PAGES_INPUTS, INPUT_COLUMNS, status);
  add_record (self, TOOL_PAGES_INDEX, status);
  gst_structure_free (status);
}

/* The last word on a camera's connection, if that is since its last view. */
static const GstStructure *
find_loss (const ToolEntry *entry)
{
  for (guint i = entry->notes->len; i-- > 0;) {
    const GstStructure *note = entry->notes->pdata[i];

    if (gst_structure_has_name (note, "offline") ||
        gst_structure_has_name (note, "error"))
      return i >= entry->first_note ? note : NULL;
  }
  return NULL;
}

/* For a camera, and for a file that has no `done`. */
static GstStructure *
describe_unfinished (
    const ToolEntry *entry, const gchar *label, gboolean is_first)
{
  const GstStructure *loss = entry->is_camera ? find_loss (entry) : NULL;
  const gchar *status = !entry->is_camera ?
      (entry->is_open ? "reading" : "interrupted") :
      loss ? (gst_structure_has_name (loss, "error") ? "failed" : "offline") :
      entry->is_open ? "online" :
                       "stopped";
  gdouble seconds = 0;

  for (guint i = 0; is_first && i < entry->stretches->len; i++) {
    const ToolWatched *stretch =
        &g_array_index (entry->stretches, ToolWatched, i);

    seconds += stretch->end - stretch->start;
  }

  GstStructure *record = gst_structure_new ("status", "input", G_TYPE_STRING,
      label, "status", G_TYPE_STRING, status, "events", G_TYPE_UINT,
      is_first ? entry->last_event : 0, "seconds", G_TYPE_DOUBLE, seconds,
      NULL);
  if (is_first && entry->stretches->len > 0)
    set_date (
        record, "time", g_array_index (entry->stretches, ToolWatched, 0).date);
  if (loss)
    gst_structure_set (record, "reason", G_TYPE_STRING,
        tool_record_get_text (loss, "reason"), NULL);
  return record;
}

static void
add_statuses (Draft *self, const ToolEntry *entry)
{
  g_autofree const gchar **pieces =
      tool_record_get_texts (entry->head, "pieces");

  for (guint i = 0; pieces[i]; i++)
    add_status (self,
        i < entry->dones->len && !entry->is_camera ?
            gst_structure_copy (entry->dones->pdata[i]) :
            describe_unfinished (entry, pieces[i], i == 0));
}

static void
add_stretches (Draft *self, const ToolEntry *entry)
{
  for (guint i = 0; i < entry->stretches->len; i++) {
    const ToolWatched *s = &g_array_index (entry->stretches, ToolWatched, i);
    g_autoptr (GstStructure) record = gst_structure_new ("watched", "start",
        G_TYPE_DOUBLE, s->start, "end", G_TYPE_DOUBLE, s->end, NULL);

    set_date (record, "time", s->date);
    set_date (record, "until",
        s->date ? s->date + (gint64) ((s->end - s->start) * G_USEC_PER_SEC) :
                  0);
    add_record (self, TOOL_PAGES_INDEX, record);
  }
}

static void
add_note (Draft *self, const GstStructure *note)
{
  g_autoptr (GstStructure) record = gst_structure_copy (note);

  gst_structure_remove_fields (record, "input", "reading", NULL);
  add_record (self, TOOL_PAGES_RESULTS, record);
}

static void
add_count (GstStructure *count, gpointer data)
{
  Draft *self = data;

  if (tool_journal_get_number (count, "count") > 0)
    add_record (self, TOOL_PAGES_RESULTS, count);
  gst_structure_set (count, "input", G_TYPE_STRING,
      tool_record_get_text (self->entry->head, "input"), NULL);
  add_row (self, TOOL_PAGES_COUNTS, COUNT_COLUMNS, count);
  gst_structure_remove_field (count, "input");
}

static void
add_results (Draft *self, const ToolEntry *entry, GTimeSpan interval)
{
  GString *crossings = self->texts[TOOL_PAGES_CROSSINGS];

  TOOL_FOR_EACH_NODE (node, entry->events) {
    const ToolEvent *event = g_tree_node_value (node);

    if (event->row) {
      g_string_append (self->texts[TOOL_PAGES_EVENTS], event->row);
      g_string_append (g_string_append_c (self->texts[TOOL_PAGES_RESULTS], ','),
          event->card);
    }
  }
  for (guint i = 0; i < entry->crossings->len; i++) {
    const ToolCrossing *c = &g_array_index (entry->crossings, ToolCrossing, i);

    g_string_append (crossings, c->cells);
    tool_format_cell (c->category, g_string_append_c (crossings, ','));
    tool_format_cell (c->label, g_string_append_c (crossings, ','));
    g_string_append_c (crossings, '\n');
  }
  for (guint i = 0; i < entry->notes->len; i++)
    add_note (self, entry->notes->pdata[i]);
  if (entry->removal)
    add_note (self, entry->removal);
  tool_counts_for_each (entry, interval, add_count, self);
  add_stretches (self, entry);
}

/* The order is that of the names, so it does not depend on what was read when.
 */
static gint
compare_entries (gconstpointer one, gconstpointer other)
{
  const ToolEntry *a = *(ToolEntry **) one, *b = *(ToolEntry **) other;
  gint order = strcmp (tool_record_get_text (a->head, "input"),
      tool_record_get_text (b->head, "input"));

  return order ? order :
                 strcmp (tool_record_get_text (a->head, "source"),
                     tool_record_get_text (b->head, "source"));
}

static void
add_entries (Draft *self, const ToolCatalog *catalog, GTimeSpan interval)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();

  TOOL_FOR_EACH_NODE (node, catalog->entries)
    g_ptr_array_add (entries, g_tree_node_value (node));
  g_ptr_array_sort (entries, compare_entries);
  for (guint i = 0; i < entries->len; i++) {
    const ToolEntry *entry = self->entry = entries->pdata[i];
    g_autoptr (GstStructure) record = gst_structure_new ("entry", "input",
        G_TYPE_STRING, tool_record_get_text (entry->head, "input"), "camera",
        G_TYPE_BOOLEAN, entry->is_camera, NULL);

    add_record (self, TOOL_PAGES_INDEX, record);
    add_record (self, TOOL_PAGES_RESULTS, record);
    add_statuses (self, entry);
    if (!tool_catalog_is_hidden (catalog, entry))
      add_results (self, entry, interval);
  }
}

static void
append_resource (GString *text, const gchar *name)
{
  g_autofree gchar *path = g_strconcat (RESOURCES, name, NULL);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (path, 0, NULL);

  g_string_append_len (
      text, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

/* Each line `<!-- insert NAME -->` of the template becomes that resource, or
 * the @records. A < in those could end their script. */
static GString *
make_index (GString *records)
{
  GString *page = g_string_new (NULL);

  append_resource (page, "index.html");
  g_auto (GStrv) parts =
      g_regex_split_simple ("<!-- insert (\\S+) -->", page->str, 0, 0);
  g_string_replace (records, "<", "\\u003c", 0);
  g_string_assign (page, parts[0]);
  for (gchar **part = parts + 1; *part; part += 2) {
    const gchar *tag = g_str_has_suffix (*part, ".css") ? "style" : "script";

    g_string_append_printf (page, "<%s>\n", tag);
    if (g_str_equal (*part, "records"))
      g_string_append_printf (page, "var reportInputs = %s];\n", records->str);
    else
      append_resource (page, *part);
    g_string_append_printf (page, "</%s>%s", tag, part[1]);
  }
  g_string_free (records, TRUE);
  return page;
}

/* Spreadsheets take a table with no byte order mark for Latin-1. */
static gboolean
write_file (
    ToolPages *self, ToolPagesFile file, const GString *text, GError **error)
{
  g_autofree gchar *path =
      g_build_filename (self->folder, tool_pages_names[file], NULL);
  g_autofree gchar *checksum =
      g_compute_checksum_for_string (G_CHECKSUM_MD5, text->str, text->len);
  gboolean is_marked =
      g_str_has_suffix (path, ".csv") && !g_str_is_ascii (text->str);

  if (g_strcmp0 (checksum, self->checksums[file]) == 0)
    return TRUE;
  if (!tool_journal_replace_file (
          path, is_marked ? BYTE_ORDER_MARK : "", text, error))
    return FALSE;
  g_free (self->checksums[file]);
  self->checksums[file] = g_steal_pointer (&checksum);
  return TRUE;
}

gboolean
tool_pages_write (ToolPages *self, const ToolCatalog *catalog, GError **error)
{
  Draft draft = { { g_string_new (INPUT_COLUMNS "\n"),
      g_string_new (TOOL_EVENT_COLUMNS "\n"),
      g_string_new (CROSSING_COLUMNS "\n"), g_string_new (COUNT_COLUMNS "\n"),
      g_string_new ("var reportResults = [{}"), g_string_new ("[{}") } };
  gboolean ok = TRUE;

  add_entries (&draft, catalog, self->interval);
  g_string_append (draft.texts[TOOL_PAGES_RESULTS], "];\n");
  draft.texts[TOOL_PAGES_INDEX] = make_index (draft.texts[TOOL_PAGES_INDEX]);
  self->bytes = 0;
  for (ToolPagesFile file = 0; file < TOOL_PAGES_COUNT; file++) {
    ok = ok && write_file (self, file, draft.texts[file], error);
    self->bytes += draft.texts[file]->len;
    g_string_free (draft.texts[file], TRUE);
  }
  return ok;
}
