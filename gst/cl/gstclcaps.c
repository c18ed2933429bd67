/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcaps.h"

gboolean
_gst_cl_caps_are_video (const GstCaps *caps)
{
  return gst_structure_has_name (
      gst_caps_get_structure (caps, 0), "video/x-raw");
}

GstCaps *
_gst_cl_caps_with_format (GstCaps *caps, const gchar *format)
{
  g_autofree gchar *text = g_strdup_printf (
      "video/x-raw%s%s", format ? ", format=" : "", format ? format : "");
  g_autoptr (GstCaps) formats = gst_caps_from_string (text);
  g_autoptr (GstCaps) rest = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstStructure *structure =
        gst_structure_copy (gst_caps_get_structure (caps, i));

    gst_structure_remove_fields (structure, "format", "colorimetry",
        "chroma-site", "mastering-display-info", "content-light-level", NULL);
    rest = gst_caps_merge_structure (rest, structure);
  }
  return gst_caps_intersect_full (formats, rest, GST_CAPS_INTERSECT_FIRST);
}

GstCaps *
_gst_cl_caps_choose (GstCaps *ours, GstCaps *accepted)
{
  g_autoptr (GstCaps) choices = gst_caps_normalize (gst_caps_ref (ours));

  for (guint i = 0; i < gst_caps_get_size (choices); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (choices, i);

    if (gst_caps_can_intersect (one, accepted)) {
      GstCaps *both = gst_caps_make_writable (
          gst_caps_truncate (gst_caps_intersect (one, accepted)));
      GstStructure *structure = gst_caps_get_structure (both, 0);

      if (gst_structure_has_field (structure, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction (
            structure, "pixel-aspect-ratio", 1, 1);
      return gst_caps_fixate (both);
    }
  }
  return gst_caps_new_empty ();
}
