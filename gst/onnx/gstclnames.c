/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclnames.h"

#include <string.h>

/* All of its classes, and those of them below. */
#define COCO_CLASSES 80
#define COCO_KNOWN 18
/* Bytes. It is far more than thousands of names take. */
#define LARGEST_FILE (1 << 20)

/* Those of COCO's that are in a category. A small model takes too many things
 * for the others: a car from above is a telephone to it. */
static const gchar *const coco[COCO_CLASSES] = { "person", "bicycle", "car",
  "motorcycle", [5] = "bus", "train", "truck", "boat", [14] = "bird", "cat",
  "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe" };

static gboolean
refuse (const gchar *path, const gchar *cause, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (path);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "Cannot use the labels %s: %s", name, cause);
  return FALSE;
}

static gboolean
read_file (const gchar *path, GPtrArray *names, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, &cause);

  if (!file)
    return refuse (path, cause->message, error);

  gsize size = g_mapped_file_get_length (file);
  const gchar *bytes = size ? g_mapped_file_get_contents (file) : "";
  if (size > LARGEST_FILE || !g_utf8_validate (bytes, size, NULL))
    return refuse (path,
        "it must be text in UTF-8, of at most 1 MB, with a name on each line",
        error);

  /* Windows starts the text with a byte order mark. */
  g_autofree gchar *text = g_strndup (bytes, size);
  g_auto (GStrv) lines = g_strsplit_set (
      text + (g_str_has_prefix (text, "\uFEFF") ? strlen ("\uFEFF") : 0),
      "\r\n", -1);
  for (guint i = 0; lines[i]; i++) {
    if (*g_strstrip (lines[i]))
      g_ptr_array_add (names, g_strdup (lines[i]));
  }
  return names->len > 0 || refuse (path, "it has no names", error);
}

/* Exporters write them as Python prints a dict or a list. */
static void
read_metadata (const gchar *text, GPtrArray *names)
{
  g_autoptr (GRegex) quoted =
      g_regex_new ("(['\"])((?:\\\\.|(?!\\1).)*)\\1(\\s*:)?", 0, 0, NULL);
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (quoted, valid, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree gchar *name = g_match_info_fetch (match, 2);
    g_autofree gchar *plain = g_strcompress (name);

    /* With a colon, it was a key. */
    if (g_match_info_get_match_count (match) <= 3)
      g_ptr_array_add (names, g_utf8_make_valid (plain, -1));
  }
}

static gboolean
are_cocos (const GPtrArray *names)
{
  guint same = 0;

  for (guint i = 0; names->len == COCO_CLASSES && i < COCO_CLASSES; i++)
    same += coco[i] &&
        gst_cl_category_of (names->pdata[i]) == gst_cl_category_of (coco[i]);
  /* A list may have a word of its own for one of them. */
  return same >= COCO_KNOWN - 1;
}

GArray *
gst_cl_names_read (const GstClModel *model, const gchar *path, gsize classes,
    gboolean *is_guess, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  if (path && !read_file (path, names, error))
    return NULL;
  if (!path && model->names)
    read_metadata (model->names, names);

  gboolean is_unnamed = !path && names->len == 0;
  *is_guess = is_unnamed && classes == 0;
  if (classes == 0)
    classes = is_unnamed ? COCO_CLASSES : names->len;
  if (is_unnamed && classes != COCO_CLASSES) {
    gst_cl_model_fail (model, error,
        "it has %" G_GSIZE_FORMAT
        " classes and no names for them. Give it a file of labels.",
        classes);
    return NULL;
  }
  if (!is_unnamed && names->len != classes) {
    gst_cl_model_fail (model, error,
        "it has %" G_GSIZE_FORMAT " classes, but %s has %u labels", classes,
        path ? path : "its metadata", names->len);
    return NULL;
  }

  GArray *labels = g_array_new (FALSE, TRUE, sizeof (GstClLabel));
  gboolean is_coco = is_unnamed || are_cocos (names);
  g_array_set_size (labels, classes);
  for (gsize i = 0; i < classes; i++) {
    const gchar *name = is_unnamed ? coco[i] : names->pdata[i];

    if (name && (!is_coco || coco[i]) &&
        gst_cl_category_of (name) != GST_CL_CATEGORY_UNKNOWN)
      g_array_index (labels, GstClLabel, i) =
          (GstClLabel){ .name = g_intern_string (name),
            .category = gst_cl_category_of (is_coco ? coco[i] : name) };
  }
  return labels;
}
