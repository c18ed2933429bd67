/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcllabel.h"

/* Each category's name, and then COCO's labels that are in it. */
static const gchar *const members[GST_CL_CATEGORY_COUNT][12] = {
  [GST_CL_CATEGORY_UNKNOWN] = { "unknown" },
  [GST_CL_CATEGORY_PERSON] = { "person" },
  [GST_CL_CATEGORY_VEHICLE] = { "vehicle", "bicycle", "car", "motorcycle",
      "bus", "truck", "train", "boat" },
  [GST_CL_CATEGORY_ANIMAL] = { "animal", "bird", "cat", "dog", "horse", "sheep",
      "cow", "elephant", "bear", "zebra", "giraffe" },
  [GST_CL_CATEGORY_OTHER] = { "other" },
};

const gchar *
gst_cl_category_name (GstClCategory category)
{
  return members[category][0];
}

GstClCategory
gst_cl_category_of (const gchar *label)
{
  g_autofree gchar *word = gst_cl_only_fold (label);
  GstClCategory category = 0;

  while (category < GST_CL_CATEGORY_OTHER &&
      !g_strv_contains (members[category], word))
    category++;
  return category;
}

const gchar *
gst_cl_label_name (const GstClLabel *label)
{
  return label->name ? label->name :
                       gst_cl_category_name (GST_CL_CATEGORY_UNKNOWN);
}

gchar *
gst_cl_only_fold (const gchar *word)
{
  g_autofree gchar *valid = g_utf8_make_valid (word, -1);
  g_autofree gchar *folded = g_utf8_casefold (g_strstrip (valid), -1);

  return g_utf8_normalize (folded, -1, G_NORMALIZE_DEFAULT_COMPOSE);
}

GStrv
gst_cl_only_parse (const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text ? text : "", ",", -1);
  guint count = 0;

  for (guint i = 0; words[i]; i++) {
    g_autofree gchar *word = g_steal_pointer (&words[i]);
    g_autofree gchar *folded = gst_cl_only_fold (word);

    if (*folded)
      words[count++] = g_steal_pointer (&folded);
  }
  return count > 0 ? g_steal_pointer (&words) : NULL;
}

gboolean
gst_cl_only_takes (GStrv filter, const GstClLabel *label, gboolean has_gone)
{
  if (!filter)
    return TRUE;
  if (!label->name && label->pending && !has_gone)
    return FALSE;

  g_autofree gchar *name = gst_cl_only_fold (gst_cl_label_name (label));
  return g_strv_contains ((const gchar *const *) filter, name) ||
      g_strv_contains ((const gchar *const *) filter,
          gst_cl_category_name (label->category));
}

typedef struct {
  const gchar *label;
  guint count;
} Kind;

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
      (!kind->label || gst_cl_category_of (word) != GST_CL_CATEGORY_OTHER))
    ending = g_str_equal (word, "sheep") ? "" :
        g_str_has_suffix (word, "s")     ? "es" :
                                           "s";
  g_string_append_printf (
      text, "%s%u %s%s", text->len ? ", " : "", kind->count, word, ending);
}

gchar *
gst_cl_labels_describe (const GArray *labels)
{
  g_autoptr (GArray) kinds = g_array_new (FALSE, FALSE, sizeof (Kind));
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < labels->len; i++) {
    Kind kind = { .label = g_array_index (labels, GstClLabel, i).name };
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
