/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A file's header holds one set of parameters, so later ones must go among the
 * packets. h264parse could put them there, but it would also tell the muxer of
 * new caps, which matroskamux refuses. */

#include "gstclparametersets.h"

/* The inline readers load words that are not aligned, which C leaves
 * undefined. */
#define GST_BYTE_READER_DISABLE_INLINES
#include <gst/base/gstbytereader.h>

/* Bytes before the size of a unit's length, in ISO 14496-15's records. */
#define AVC_HEADER 4
#define HEVC_HEADER 21

static gboolean
is_hevc (const GstCaps *caps)
{
  return gst_structure_has_name (
      gst_caps_get_structure (caps, 0), "video/x-h265");
}

static const GValue *
find_record (const GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  const GValue *record = gst_structure_get_value (s, "codec_data");

  return (is_hevc (caps) || gst_structure_has_name (s, "video/x-h264")) &&
          record && GST_VALUE_HOLDS_BUFFER (record) ?
      record :
      NULL;
}

gboolean
gst_cl_parameter_sets_differ (const GstCaps *a, const GstCaps *b)
{
  const GValue *in_a = find_record (a), *in_b = find_record (b);

  return in_a && in_b && gst_value_compare (in_a, in_b) != GST_VALUE_EQUAL;
}

static void
copy_units (GstByteReader *in, guint count, guint length_size, GByteArray *out)
{
  const guint8 *unit;
  guint16 size;

  while (count-- > 0 && gst_byte_reader_get_uint16_be (in, &size) &&
      gst_byte_reader_get_data (in, size, &unit)) {
    guint32 length = GUINT32_TO_BE (size);

    g_byte_array_append (
        out, (guint8 *) &length + sizeof length - length_size, length_size);
    g_byte_array_append (out, unit, size);
  }
}

void
gst_cl_parameter_sets_insert (GstBuffer *packet, const GstCaps *caps)
{
  const GValue *value = find_record (caps);
  GstMapInfo map;
  guint8 byte = 0, count = 0;
  guint16 units;

  if (!value ||
      !gst_buffer_map (gst_value_get_buffer (value), &map, GST_MAP_READ))
    return;

  GstByteReader in = { .data = map.data, .size = map.size };
  GByteArray *out = g_byte_array_new ();
  if (gst_byte_reader_skip (&in, is_hevc (caps) ? HEVC_HEADER : AVC_HEADER) &&
      gst_byte_reader_get_uint8 (&in, &byte) &&
      gst_byte_reader_get_uint8 (&in, &count)) {
    guint length_size = (byte & 3) + 1;

    if (is_hevc (caps)) {
      while (count-- > 0 && gst_byte_reader_skip (&in, 1) &&
          gst_byte_reader_get_uint16_be (&in, &units))
        copy_units (&in, units, length_size, out);
    } else {
      copy_units (&in, count & 31, length_size, out);
      if (gst_byte_reader_get_uint8 (&in, &count))
        copy_units (&in, count, length_size, out);
    }
  }
  gst_buffer_unmap (gst_value_get_buffer (value), &map);

  if (out->len > 0)
    gst_buffer_prepend_memory (packet,
        gst_memory_new_wrapped (0, out->data, out->len, 0, out->len,
            g_byte_array_ref (out), (GDestroyNotify) g_byte_array_unref));
  g_byte_array_unref (out);
}
