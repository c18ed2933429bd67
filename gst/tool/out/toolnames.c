/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolnames.h"

#include "toolobjects.h"

typedef struct {
  const gchar *label, *category;
  guint count;
} Kind;

void
tool_names_see (ToolNames *self, GstSample *frame)
{
  g_autoptr (GArray) objects = tool_objects_read (frame);

  if (!self->labels)
    self->labels = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (guint i = 0; i < objects->len; i++) {
    const ToolObject *object = &g_array_index (objects, ToolObject, i);
    Kind kind = { .label = g_str_equal (object->category, TOOL_UNKNOWN) ?
          NULL :
          object->label,
      .category = object->category };

    g_hash_table_insert (self->labels, GINT_TO_POINTER (object->id),
        g_memdup2 (&kind, sizeof kind));
  }
}

static gint
commonest_first (gconstpointer one, gconstpointer other)
{
  const Kind *a = one, *b = other;

  /* Those with no label come last. */
  if (!a->label || !b->label)
    return !a->label - !b->label;
  return a->count != b->count ? (a->count > b->count ? -1 : 1) :
                                g_strcmp0 (a->label, b->label);
}

/* A user's own labels may be in any language, so only known ones get a plural.
 */
static void
append_kind (GString *text, const Kind *kind)
{
  const gchar *word = kind->label ? kind->label : "object", *ending = "";

  if (kind->count > 1 && g_ascii_strcasecmp (word, "person") == 0)
    word = "people";
  else if (kind->count > 1 &&
      (!kind->label || !g_str_equal (kind->category, "other")))
    ending = g_str_equal (word, "sheep") ? "" :
        g_str_has_suffix (word, "s")     ? "es" :
                                           "s";
  g_string_append_printf (
      text, "%s%u %s%s", text->len ? ", " : "", kind->count, word, ending);
}

gchar *
tool_names_describe (const ToolNames *self, const GValue *ids)
{
  g_autoptr (GArray) kinds = g_array_new (FALSE, FALSE, sizeof (Kind));
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < gst_value_array_get_size (ids); i++) {
    gint id = g_value_get_int (gst_value_array_get_value (ids, i));
    const Kind *seen = self->labels ?
        g_hash_table_lookup (self->labels, GINT_TO_POINTER (id)) :
        NULL;
    Kind kind = seen ? *seen : (Kind){ .label = NULL };
    guint k = 0;

    while (k < kinds->len && g_array_index (kinds, Kind, k).label != kind.label)
      k++;
    if (k == kinds->len)
      g_array_append_val (kinds, kind);
    g_array_index (kinds, Kind, k).count++;
  }
  g_array_sort (kinds, commonest_first);
  for (guint k = 0; k < kinds->len; k++)
    append_kind (text, &g_array_index (kinds, Kind, k));
  return g_string_free (text, FALSE);
}

void
tool_names_forget (ToolNames *self)
{
  g_clear_pointer (&self->labels, g_hash_table_unref);
}
