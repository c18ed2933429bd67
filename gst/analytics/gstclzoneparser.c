/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclzoneparser.h"

#include "gst/base/gstclsettings.h"

static void
add_polygon (GArray *corners, const gdouble *numbers, guint count)
{
  guint first = corners->len;

  for (guint i = 0; i < count; i++) {
    GstClCorner corner = { numbers[2 * i], numbers[2 * i + 1],
      first + (i + 1) % count };

    g_array_append_val (corners, corner);
  }
}

static gboolean
add_zone (GArray *corners, const gchar *zone, GError **error)
{
  g_auto (GStrv) words = g_strsplit (zone, ",", -1);
  guint count = g_strv_length (words);
  g_autofree gdouble *n = g_new0 (gdouble, count);

  for (guint i = 0; i < count; i++) {
    gchar *end;

    n[i] = g_ascii_strtod (g_strstrip (words[i]), &end);
    if (end == words[i] || *end || !(n[i] >= 0 && n[i] <= 1)) {
      gst_cl_settings_error (error,
          "ignore: \"%s\" in the zone \"%s\" is not a number from 0 to 1",
          words[i], zone);
      return FALSE;
    }
  }

  if (count < 4 || count % 2) {
    gst_cl_settings_error (error,
        "ignore: the zone \"%s\" has %u numbers, but a rectangle takes 4, and "
        "a polygon an even number from 6",
        zone, count);
    return FALSE;
  }

  if (count == 4)
    add_polygon (corners,
        (const gdouble[]){ n[0], n[1], n[2], n[1], n[2], n[3], n[0], n[3] }, 4);
  else
    add_polygon (corners, n, count / 2);
  return TRUE;
}

GArray *
gst_cl_zones_parse (const gchar *text, GError **error)
{
  g_autoptr (GArray) corners = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  g_auto (GStrv) zones = g_strsplit (text ? text : "", ";", -1);

  for (guint i = 0; zones[i]; i++) {
    if (*g_strstrip (zones[i]) && !add_zone (corners, zones[i], error))
      return NULL;
  }
  return g_steal_pointer (&corners);
}
