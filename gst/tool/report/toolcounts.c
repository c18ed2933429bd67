/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolcounts.h"

#include "tooldate.h"

#include <math.h>
#include <string.h>

/* A stretch that reaches less far into an interval has not watched it: its last
 * frame's length is only a guess. */
#define LEAST_OVERLAP (G_TIME_SPAN_SECOND / 4)

/* A stretch or a crossing, in microseconds. */
typedef struct {
  gboolean is_dated;
  gint64 start, end;
  const GstStructure *view;
  const ToolCrossing *crossing;
} Span;

/* The strings are interned. */
typedef struct {
  const gchar *line, *direction, *category;
  guint count;
} Tally;

typedef struct {
  gboolean is_dated;
  gint64 from, to;
  GArray *tallies;
} Interval;

static gint
compare_spans (gconstpointer one, gconstpointer other)
{
  const Span *a = one, *b = other;

  return a->is_dated != b->is_dated ?
      a->is_dated - b->is_dated :
      (a->start > b->start) - (a->start < b->start);
}

static gint
compare_tallies (gconstpointer one, gconstpointer other)
{
  const Tally *a = one, *b = other;
  gint order = strcmp (a->line, b->line);

  order = order ? order : strcmp (a->direction, b->direction);
  return order ? order : strcmp (a->category, b->category);
}

static void
add_span (GArray *spans, Span span, gint64 date, gdouble start, gdouble length)
{
  span.is_dated = date != 0;
  span.start = date ? date : llround (start * G_USEC_PER_SEC);
  span.end =
      span.start + MAX (llround (length * G_USEC_PER_SEC) - LEAST_OVERLAP, 0);
  g_array_append_val (spans, span);
}

static void
count (Interval *interval, Tally tally)
{
  for (guint i = 0; i < interval->tallies->len; i++) {
    Tally *old = &g_array_index (interval->tallies, Tally, i);

    if (old->line == tally.line && old->direction == tally.direction &&
        old->category == tally.category) {
      old->count += tally.count;
      return;
    }
  }
  g_array_append_val (interval->tallies, tally);
}

/* Gives each of @view's lines its rows, with 0. */
static void
add_lines (
    Interval *interval, const GstStructure *view, const GPtrArray *categories)
{
  static const gchar *const fields[] = { "upright-lines", "level-lines" },
                            *const directions[][2] = { { "left", "right" },
                              { "up", "down" } };

  for (guint f = 0; f < G_N_ELEMENTS (fields); f++) {
    g_autofree const gchar **lines = tool_record_get_texts (view, fields[f]);

    for (const gchar **line = lines; *line; line++) {
      for (guint i = 0; i < 2 * categories->len; i++)
        count (interval,
            (Tally){ g_intern_string (*line),
                g_intern_string (directions[f][i % 2]),
                categories->pdata[i / 2] });
    }
  }
}

/* Long intervals keep to the clock's hours when summer time moves those. */
static gint64
keep_to_the_clock (gint64 date, gint64 like, GTimeSpan length)
{
  return length <= G_TIME_SPAN_HOUR ?
      date :
      date + tool_date_get_offset (like) - tool_date_get_offset (date);
}

/* The interval that @time is in, or that starts there if it @follows one. */
static Interval
new_interval (
    gboolean is_dated, gint64 time, gboolean follows, GTimeSpan length)
{
  gint64 from = time, to;

  if (!follows)
    from -= (time + (is_dated ? tool_date_get_offset (time) : 0)) % length;
  if (!follows && is_dated)
    from = MIN (keep_to_the_clock (from, time, length), time);
  to = is_dated ? keep_to_the_clock (from + length, from, length) :
                  from + length;
  return (Interval){ is_dated, from, to,
    g_array_new (FALSE, FALSE, sizeof (Tally)) };
}

static void
set_bound (
    GstStructure *row, const gchar *field, gboolean is_dated, gint64 time)
{
  g_autofree gchar *text = is_dated ? tool_date_format (time) : NULL;

  if (text)
    gst_structure_set (row, field, G_TYPE_STRING, text, NULL);
  else
    gst_structure_set (
        row, field, G_TYPE_DOUBLE, (gdouble) time / G_USEC_PER_SEC, NULL);
}

static void
give_rows (Interval *interval, ToolCountFunc func, gpointer data)
{
  g_autoptr (GstStructure) row = gst_structure_new_empty ("count");

  set_bound (row, "from", interval->is_dated, interval->from);
  set_bound (row, "to", interval->is_dated, interval->to);
  g_array_sort (interval->tallies, compare_tallies);
  for (guint i = 0; i < interval->tallies->len; i++) {
    const Tally *t = &g_array_index (interval->tallies, Tally, i);

    gst_structure_set (row, "line", G_TYPE_STRING, t->line, "direction",
        G_TYPE_STRING, t->direction, "category", G_TYPE_STRING, t->category,
        "count", G_TYPE_UINT, t->count, NULL);
    func (row, data);
  }
  g_array_unref (interval->tallies);
}

/* The spans of @entry in order, and the categories that have crossed. */
static GArray *
list_spans (const ToolEntry *entry, GPtrArray *categories)
{
  GArray *spans = g_array_new (FALSE, FALSE, sizeof (Span));
  gboolean has_model = FALSE;

  for (guint i = 0; i < entry->stretches->len; i++) {
    const ToolWatched *s = &g_array_index (entry->stretches, ToolWatched, i);
    g_autofree const gchar **upright = s->view ?
        tool_record_get_texts (s->view, "upright-lines") :
        NULL,
                           **level = s->view ?
        tool_record_get_texts (s->view, "level-lines") :
        NULL;

    if (!s->view || (!*upright && !*level))
      continue;
    gst_structure_get_boolean (s->view, "model", &has_model);
    add_span (
        spans, (Span){ .view = s->view }, s->date, s->start, s->end - s->start);
  }
  for (guint i = 0; i < entry->crossings->len; i++) {
    const ToolCrossing *c = &g_array_index (entry->crossings, ToolCrossing, i);

    add_span (spans, (Span){ .crossing = c }, c->date, c->at, 0);
    if (!g_ptr_array_find (categories, c->category, NULL))
      g_ptr_array_add (categories, (gpointer) c->category);
  }
  if (categories->len == 0)
    g_ptr_array_add (
        categories, (gpointer) g_intern_string (has_model ? "unknown" : ""));
  g_array_sort (spans, compare_spans);
  return spans;
}

void
tool_counts_for_each (
    const ToolEntry *entry, GTimeSpan length, ToolCountFunc func, gpointer data)
{
  g_autoptr (GPtrArray) categories = g_ptr_array_new ();
  g_autoptr (GArray) spans = list_spans (entry, categories);
  g_autoptr (GArray) intervals = g_array_new (FALSE, FALSE, sizeof (Interval));
  guint first = 0;

#define INTERVAL(i) (&g_array_index (intervals, Interval, i))
  for (guint s = 0; s < spans->len; s++) {
    const Span *span = &g_array_index (spans, Span, s);
    const ToolCrossing *c = span->crossing;

    while (first < intervals->len &&
        (INTERVAL (first)->is_dated != span->is_dated ||
            INTERVAL (first)->to <= span->start))
      first++;
    for (guint i = first; i == first || INTERVAL (i - 1)->to <= span->end;
         i++) {
      if (i == intervals->len) {
        Interval next = new_interval (span->is_dated,
            i > first ? INTERVAL (i - 1)->to : span->start, i > first, length);

        g_array_append_val (intervals, next);
      }
      if (c)
        count (INTERVAL (i), (Tally){ c->line, c->direction, c->category, 1 });
      else
        add_lines (INTERVAL (i), span->view, categories);
    }
  }
  for (guint i = 0; i < intervals->len; i++)
    give_rows (INTERVAL (i), func, data);
}
