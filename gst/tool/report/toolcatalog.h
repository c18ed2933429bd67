/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a journal's lines add up to. It is for one thread at a time. */

#pragma once

#include <gst/gst.h>

#define TOOL_EVENT_COLUMNS \
  "input,event,start,end,time,objects,zones,categories,labels,clip,snapshot"

typedef struct _ToolEntry ToolEntry;

typedef struct {
  ToolEntry *entry;
  guint number;
  /* Its lines `claim`, `begin` and `end`, and the paths that those list. */
  GString *lines;
  GPtrArray *files;
  /* Its `begin` until it has an `end`. */
  GstStructure *begin;

  /* From its `end` on: its row in the table, its card on the page, the bytes of
   * its files or -1, and its place among the oldest. */
  gchar *row, *card;
  gdouble end;
  gint64 date, written;
  goffset bytes;
  GSequenceIter *place;
} ToolEvent;

/* A time that was watched. A @date of 0 is not known. */
typedef struct {
  gdouble start, end;
  gint64 date;
  /* The `view` record that went before it, or NULL. */
  const GstStructure *view;
  gchar *line;
  /* The lines of @entry->lines that come before it. */
  gsize position;
} ToolWatched;

/* The strings but the first are interned, and may be empty. */
typedef struct {
  /* Its row, up to the direction. */
  gchar *cells;
  const gchar *line, *direction, *category, *label;
  gint id;
  gdouble at;
  gint64 date;
} ToolCrossing;

/* One reading of a file or of joined ones, or all that a camera has shown. */
struct _ToolEntry {
  guint number;
  /* Its `reading` record, and the last `removed` one or NULL. */
  GstStructure *head, *removal;
  /* Its lines, but for those of events, stretches and removals. */
  GString *lines;
  /* ToolEvents by their numbers, and the highest number that there has been. */
  GTree *events;
  guint last_event;
  /* Of ToolWatched and ToolCrossing, and where the last view's crossings start.
   */
  GArray *stretches, *crossings;
  guint first_crossing;
  /* Of records: `view`, `done`, and those that tell of trouble. */
  GPtrArray *views, *dones, *notes;
  /* Where the last view's notes start. */
  guint first_note;
  gboolean is_camera;
  /* This run is reading it, or will. */
  gboolean is_open;
  /* Its `withdrawn` is on its way. */
  gboolean is_withdrawn;
};

typedef struct {
  /* ToolEntries by their numbers, and arrays of them by their source. */
  GTree *entries;
  GHashTable *sources;
  guint last_entry;
  /* The events that have ended, by when they were written. */
  GSequence *by_age;
  /* Those of them whose bytes are still -1. */
  GQueue unmeasured;
  /* Lines that are not understood, which are kept as they are. */
  GString *foreign;
  guint damaged;
  /* The bytes of all the lines that have come, and of those that no longer
   * count. */
  gsize bytes, dead_bytes;
} ToolCatalog;

void tool_catalog_init (ToolCatalog *self);

/* Takes a line with its newline. Returns the entry that it is about, or NULL.
 */
ToolEntry *tool_catalog_add (ToolCatalog *self, const gchar *line);

/* The lines that give the same catalog again, with none that no longer counts.
 */
GString *tool_catalog_dump (const ToolCatalog *self);

/* The entries of a source, oldest first, or NULL. */
GPtrArray *tool_catalog_find (const ToolCatalog *self, const gchar *source);

/* Whether every piece of it was read as far as it goes. */
gboolean tool_entry_has_succeeded (const ToolEntry *entry);

/* Whether it is a reading that has not yet taken the place of an earlier one.
 */
gboolean tool_catalog_is_hidden (
    const ToolCatalog *self, const ToolEntry *entry);

/* A string of @record, or "". */
const gchar *tool_record_get_text (
    const GstStructure *record, const gchar *field);

/* The strings in an array of @record, up to a NULL. Free it with g_free(). */
const gchar **tool_record_get_texts (
    const GstStructure *record, const gchar *field);

#define TOOL_FOR_EACH_NODE(node, tree) \
  for (GTreeNode *node = g_tree_node_first (tree); node; \
       node = g_tree_node_next (node))
