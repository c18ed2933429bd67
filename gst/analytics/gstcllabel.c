/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcllabel.h"

#define WORDS(...) ((const gchar *const[]){ __VA_ARGS__, NULL })

/* Each category's name, and then the labels that are in it: those of COCO, of
 * Pascal VOC, of VisDrone, and the usual ones of Open Images. */
static const gchar *const *const members[GST_CL_CATEGORY_COUNT] = {
  [GST_CL_CATEGORY_UNKNOWN] = WORDS ("unknown"),
  [GST_CL_CATEGORY_PERSON] = WORDS ("person", "pedestrian", "people", "man",
      "woman", "boy", "girl", "human", "human body", "human head", "human face",
      "human hair", "human arm", "human hand", "human leg", "human foot"),
  [GST_CL_CATEGORY_VEHICLE] = WORDS ("vehicle", "bicycle", "car", "motorcycle",
      "bus", "truck", "train", "boat", "motorbike", "van", "tricycle",
      "awning-tricycle", "motor", "land vehicle", "ambulance", "taxi",
      "limousine", "cart", "golf cart", "segway", "unicycle", "snowmobile",
      "snowplow", "watercraft", "barge", "canoe", "gondola", "jet ski"),
  [GST_CL_CATEGORY_ANIMAL] = WORDS ("animal", "bird", "cat", "dog", "horse",
      "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "mammal",
      "carnivore", "alpaca", "antelope", "armadillo", "bat (animal)",
      "brown bear", "bull", "camel", "cattle", "cheetah", "deer", "fox", "goat",
      "hamster", "hedgehog", "hippopotamus", "jaguar (animal)", "kangaroo",
      "koala", "leopard", "lion", "lynx", "monkey", "mouse", "mule", "otter",
      "panda", "pig", "polar bear", "porcupine", "rabbit", "raccoon",
      "red panda", "rhinoceros", "skunk", "squirrel", "tiger", "blue jay",
      "canary", "chicken", "duck", "eagle", "falcon", "goose", "magpie",
      "ostrich", "owl", "parrot", "penguin", "raven", "sparrow", "swan",
      "turkey", "woodpecker", "reptile", "crocodile", "frog", "lizard", "snake",
      "tortoise", "turtle", "fish", "insect", "bee", "butterfly", "spider"),
  [GST_CL_CATEGORY_OTHER] = WORDS ("other"),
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
gst_cl_only_doubts (GStrv filter, const GstClLabel *label)
{
  if (!label->name)
    return TRUE;
  if (!g_str_equal (label->name, gst_cl_category_name (label->category)))
    return FALSE;
  while (filter && *filter && gst_cl_category_of (*filter) != label->category)
    filter++;
  return filter && *filter;
}

gboolean
gst_cl_only_takes (GStrv filter, const GstClLabel *label, gboolean has_gone)
{
  const gchar *const *words = (const gchar *const *) filter;

  if (!filter)
    return TRUE;

  g_autofree gchar *name = gst_cl_only_fold (gst_cl_label_name (label));
  if (label->name &&
      (g_strv_contains (words, name) ||
          g_strv_contains (words, gst_cl_category_name (label->category))))
    return TRUE;
  return (has_gone || !label->pending) &&
      g_strv_contains (words, gst_cl_category_name (GST_CL_CATEGORY_UNKNOWN)) &&
      gst_cl_only_doubts (filter, label);
}
