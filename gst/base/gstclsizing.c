/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsizing.h"

#include <math.h>

#include "gstcltransform.h"

/* The video in @caps, in plain memory and without @fields. */
static GstCaps *
leave_out (const GstCaps *caps, const gchar *const *fields)
{
  GstCaps *rest = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstStructure *structure =
        gst_structure_copy (gst_caps_get_structure (caps, i));

    for (guint j = 0; fields[j]; j++)
      gst_structure_remove_field (structure, fields[j]);
    rest = gst_caps_merge_structure (rest, structure);
  }
  return rest;
}

GstCaps *
gst_cl_keep_format (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) same = leave_out (caps, (const gchar *[]){ NULL });

  return _gst_cl_filter_narrow_caps (trans, direction, same, filter);
}

GstCaps *
gst_cl_free_format (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) resized = leave_out (
      caps, (const gchar *[]){ "width", "height", "pixel-aspect-ratio", NULL });
  g_autoptr (GstCaps) all =
      gst_caps_merge (leave_out (caps, (const gchar *[]){ NULL }),
          _gst_cl_caps_with_format (resized, NULL));

  return _gst_cl_filter_narrow_caps (trans, direction, all, filter);
}

/* What going from one format to another costs, as a rank. Each loss outweighs
 * all of those after it together. */
static guint
count_loss (const GstVideoFormatInfo *from, const GstVideoFormatInfo *to)
{
  gint halvings = to->w_sub[1] + to->h_sub[1] - from->w_sub[1] - from->h_sub[1];
  const gboolean losses[] = {
    GST_VIDEO_FORMAT_INFO_IS_GRAY (from) != GST_VIDEO_FORMAT_INFO_IS_GRAY (to),
    GST_VIDEO_FORMAT_INFO_HAS_ALPHA (from) &&
        !GST_VIDEO_FORMAT_INFO_HAS_ALPHA (to),
    halvings > 1,
    halvings > 0,
    GST_VIDEO_FORMAT_INFO_IS_YUV (from) != GST_VIDEO_FORMAT_INFO_IS_YUV (to),
    halvings < 0,
    from->n_planes != to->n_planes,
    from != to,
  };
  guint rank = 0;

  for (guint i = 0; i < G_N_ELEMENTS (losses); i++)
    rank = 2 * rank + losses[i];
  return rank;
}

/* The first structure of @accepted in the format that loses least, or NULL. */
static GstStructure *
choose_format (const GstVideoFormatInfo *from, GstCaps *accepted)
{
  g_auto (GStrv) names = g_strsplit (GST_CL_PICTURE_FORMATS, ", ", -1);
  GstStructure *best = NULL;
  guint least = G_MAXUINT;

  for (guint i = 0; names[i]; i++) {
    guint loss = count_loss (from,
        gst_video_format_get_info (gst_video_format_from_string (names[i])));
    g_autoptr (GstCaps) format = gst_caps_new_simple (
        "video/x-raw", "format", G_TYPE_STRING, names[i], NULL);
    g_autoptr (GstCaps) both =
        gst_caps_intersect_full (accepted, format, GST_CAPS_INTERSECT_FIRST);

    if (loss < least && !gst_caps_is_empty (both)) {
      least = loss;
      g_clear_pointer (&best, gst_structure_free);
      best = gst_structure_copy (gst_caps_get_structure (both, 0));
    }
  }
  return best;
}

static gint
nearest_allowed (const GstStructure *allowed, const gchar *side, gdouble wanted)
{
  g_autoptr (GstStructure) copy = gst_structure_copy (allowed);
  gint found = MIN (wanted + 0.5, G_MAXINT);

  gst_structure_fixate_field_nearest_int (copy, side, found);
  gst_structure_get_int (copy, side, &found);
  return found;
}

/* It keeps the displayed shape: by the pixels' shape if it may, or else by the
 * width, or else by the height. */
static void
choose_size (const GstVideoInfo *picture, GstStructure *out)
{
  const gchar *const par = "pixel-aspect-ratio";
  gint width = nearest_allowed (out, "width", picture->width),
       height = nearest_allowed (out, "height", picture->height), n = 1, d = 1;
  gboolean is_par_given =
               gst_structure_has_field_typed (out, par, GST_TYPE_FRACTION),
           is_width_given =
               gst_structure_has_field_typed (out, "width", G_TYPE_INT),
           is_height_given =
               gst_structure_has_field_typed (out, "height", G_TYPE_INT);

  gst_util_fraction_multiply (picture->par_n, picture->par_d,
      picture->width * height, picture->height * width, &n, &d);
  if (gst_structure_has_field (out, par))
    gst_structure_fixate_field_nearest_fraction (out, par, n, d);
  else
    gst_structure_set (out, par, GST_TYPE_FRACTION, n, d, NULL);
  gst_structure_get_fraction (out, par, &n, &d);

  /* Divided last, so that halves are exact. */
  gdouble across = (gdouble) picture->width * picture->par_n * d,
          down = (gdouble) picture->height * picture->par_d * n;
  gdouble best_width = floor (height * across / down + 0.5),
          best_height = floor (width * down / across + 0.5);
  gint new_width = nearest_allowed (out, "width", best_width),
       new_height = nearest_allowed (out, "height", best_height);

  if (new_width != best_width && (new_height == best_height || is_width_given))
    height = new_height;
  else if (new_width == best_width || is_height_given || is_par_given)
    width = new_width;
  gst_structure_set (
      out, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
}

/* YUV keeps its colorimetry if it may. Caps that name none would mean another
 * at a smaller size. */
static void
choose_colorimetry (const GstVideoInfo *picture, GstStructure *out)
{
  g_autofree gchar *name =
      gst_video_colorimetry_to_string (&picture->colorimetry);
  const GstVideoFormatInfo *format = gst_video_format_get_info (
      gst_video_format_from_string (gst_structure_get_string (out, "format")));

  if (!name || !GST_VIDEO_INFO_IS_YUV (picture) ||
      !GST_VIDEO_FORMAT_INFO_IS_YUV (format))
    return;
  if (gst_structure_has_field (out, "colorimetry"))
    gst_structure_fixate_field_string (out, "colorimetry", name);
  else
    gst_structure_set (out, "colorimetry", G_TYPE_STRING, name, NULL);
}

GstCaps *
gst_cl_choose_picture (const GstVideoInfo *picture, GstCaps *accepted)
{
  g_autoptr (GstCaps) size =
      gst_caps_new_simple ("video/x-raw", "width", G_TYPE_INT, picture->width,
          "height", G_TYPE_INT, picture->height, "pixel-aspect-ratio",
          GST_TYPE_FRACTION, picture->par_n, picture->par_d, NULL);
  /* Those of the picture's own size come first. */
  g_autoptr (GstCaps) ordered =
      gst_caps_intersect_full (accepted, size, GST_CAPS_INTERSECT_FIRST);

  gst_caps_append (ordered, gst_caps_copy (accepted));
  GstStructure *out = choose_format (picture->finfo, ordered);
  if (!out)
    return gst_caps_new_empty ();
  choose_size (picture, out);
  choose_colorimetry (picture, out);
  return gst_caps_fixate (gst_caps_new_full (out, NULL));
}
