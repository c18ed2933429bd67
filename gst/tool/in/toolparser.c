/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolparser.h"

static const struct {
  const gchar *caps, *elements;
} parsers[] = {
  { "video/x-h264",
      "h264parse ! capsfilter "
      "caps=video/x-h264,stream-format=avc,alignment=au" },
  { "video/x-h265",
      "h265parse ! capsfilter "
      "caps=video/x-h265,stream-format=hvc1,alignment=au" },
  { "audio/mpeg,mpegversion=1", "mpegaudioparse" },
  { "audio/mpeg,mpegversion={2,4}",
      "aacparse ! capsfilter caps=audio/mpeg,stream-format=raw" },
};

const gchar *
tool_parser_find (const GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  gboolean is_parsed;
  gint version;

  /* A camera's pictures over HTTP, or a file of nothing but JPEGs. */
  if (gst_structure_has_name (s, "image/jpeg") &&
      !(gst_structure_has_field (s, "width") &&
          gst_structure_has_field (s, "framerate")))
    return "jpegparse";
  /* decodebin parses these itself, but libavformat's come as they are. */
  if (gst_structure_has_name (s, "video/mpeg") &&
      gst_structure_get_boolean (s, "parsed", &is_parsed) && !is_parsed &&
      gst_structure_get_int (s, "mpegversion", &version))
    return version == 4 ? "mpeg4videoparse config-interval=-1" :
                          "mpegvideoparse";
  for (guint i = 0; i < G_N_ELEMENTS (parsers); i++) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (parsers[i].caps);

    if (gst_caps_can_intersect (caps, parsed))
      return parsers[i].elements;
  }
  return NULL;
}
