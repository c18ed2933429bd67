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
  g_autofree gchar *word = gst_cl_filter_fold (label);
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
gst_cl_filter_fold (const gchar *word)
{
  g_autofree gchar *valid = g_utf8_make_valid (word, -1);
  g_autofree gchar *folded = g_utf8_casefold (g_strstrip (valid), -1);

  return g_utf8_normalize (folded, -1, G_NORMALIZE_DEFAULT_COMPOSE);
}

GStrv
gst_cl_filter_parse (const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text ? text : "", ",", -1);
  guint count = 0;

  for (guint i = 0; words[i]; i++) {
    g_autofree gchar *word = g_steal_pointer (&words[i]);
    g_autofree gchar *folded = gst_cl_filter_fold (word);

    if (*folded)
      words[count++] = g_steal_pointer (&folded);
  }
  return count > 0 ? g_steal_pointer (&words) : NULL;
}

gboolean
gst_cl_filter_takes (GStrv filter, const GstClLabel *label, gboolean has_gone)
{
  if (!filter)
    return TRUE;
  if (!label->name && label->pending && !has_gone)
    return FALSE;

  g_autofree gchar *name = gst_cl_filter_fold (gst_cl_label_name (label));
  return g_strv_contains ((const gchar *const *) filter, name) ||
      g_strv_contains ((const gchar *const *) filter,
          gst_cl_category_name (label->category));
}
