/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclshapes.h"

#include <math.h>
#include <string.h>

/* Far less than a pixel, as a share of the frame. */
#define HAIR 1e-9

/* One shape's text, and what an error says about it. */
typedef struct {
  const gchar *property, *noun, *text;
  GstClShapeKind kind;
  GError **error;
} Source;

#define refuse(source, format, ...) \
  g_set_error ((source)->error, GST_RESOURCE_ERROR, \
      GST_RESOURCE_ERROR_SETTINGS, "%s: " format, (source)->property, \
      __VA_ARGS__)

static void
free_shape (gpointer shape)
{
  g_free (((GstClShape *) shape)->name);
  g_free (shape);
}

static GArray *
read_numbers (const Source *source, const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (gchar **word = words; *word; word++) {
    gchar *end;
    gdouble number = g_ascii_strtod (g_strstrip (*word), &end);

    if (end == *word || *end || !(number >= 0 && number <= 1)) {
      refuse (source, "\"%s\" in the %s \"%s\" is not a number from 0 to 1",
          *word, source->noun, source->text);
      return NULL;
    }
    g_array_append_val (numbers, number);
  }
  return g_steal_pointer (&numbers);
}

/* Whether the points do not all lie on one straight line. */
static gboolean
has_area (const GstClPoint *p, guint count)
{
  guint far = 1;

  while (far < count && p[far].x == p[0].x && p[far].y == p[0].y)
    far++;
  for (guint i = far + 1; i < count; i++) {
    if (ABS ((p[far].x - p[0].x) * (p[i].y - p[0].y) -
            (p[far].y - p[0].y) * (p[i].x - p[0].x)) > HAIR * HAIR)
      return TRUE;
  }
  return FALSE;
}

static GstClShape *
read_points (const Source *source, const gchar *text)
{
  g_autoptr (GArray) numbers = read_numbers (source, text);
  gboolean is_line = source->kind == GST_CL_SHAPES_LINES;

  if (!numbers)
    return NULL;
  if (is_line ? numbers->len != 4 : numbers->len < 4 || numbers->len % 2) {
    refuse (source, "the %s \"%s\" has %u numbers, but %s", source->noun,
        source->text, numbers->len,
        is_line ? "a line takes 4" :
                  "a rectangle takes 4, and a polygon an even number from 6");
    return NULL;
  }

  const GstClPoint *p = &g_array_index (numbers, GstClPoint, 0);
  const GstClPoint rectangle[] = { p[0], { p[1].x, p[0].y }, p[1],
    { p[0].x, p[1].y } };
  guint count = numbers->len / 2;
  if (!is_line && count == 2) {
    p = rectangle;
    count = G_N_ELEMENTS (rectangle);
  }

  if (is_line ? p[0].x == p[1].x && p[0].y == p[1].y :
                source->kind == GST_CL_SHAPES_ZONES && !has_area (p, count)) {
    refuse (source, "the %s \"%s\" has no %s", source->noun, source->text,
        is_line ? "length" : "area");
    return NULL;
  }

  GstClShape *shape = g_malloc (sizeof *shape + count * sizeof *p);
  shape->count = count;
  memcpy (shape->points, p, count * sizeof *p);
  return shape;
}

static GstClShape *
read_shape (const Source *source, guint position)
{
  const gchar *colon = strrchr (source->text, ':');
  g_autofree gchar *name = colon ?
      g_strndup (source->text, colon - source->text) :
      g_strdup_printf ("%u", position);

  if (!*g_strstrip (name)) {
    refuse (source, "the %s \"%s\" has no name before its \":\"", source->noun,
        source->text);
    return NULL;
  }

  /* Else a shape would silently become a part of the next one's name. */
  const gchar *comma = strchr (name, ',');
  if (comma && comma > name && g_ascii_isdigit (comma[-1]) &&
      strchr (comma + 1, ',')) {
    refuse (source, "\"%s\" is not one %s: put a \";\" between two",
        source->text, source->noun);
    return NULL;
  }

  GstClShape *shape = read_points (source, colon ? colon + 1 : source->text);
  if (shape)
    shape->name = g_steal_pointer (&name);
  return shape;
}

GPtrArray *
gst_cl_shapes_parse (const gchar *property, GstClShapeKind kind,
    const gchar *text, GError **error)
{
  Source source = {
    .property = property,
    .noun = kind == GST_CL_SHAPES_LINES ? "line" : "zone",
    .kind = kind,
    .error = error,
  };
  g_autoptr (GPtrArray) shapes = g_ptr_array_new_with_free_func (free_shape);
  g_autoptr (GHashTable) names =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *valid = g_utf8_make_valid (text ? text : "", -1);
  g_auto (GStrv) parts = g_strsplit (valid, ";", -1);

  if (text && !g_str_equal (text, valid)) {
    refuse (&source, "\"%s\" is not UTF-8", valid);
    return NULL;
  }

  for (gchar **part = parts; *part; part++) {
    source.text = g_strstrip (*part);
    if (!*source.text)
      continue;

    GstClShape *shape = read_shape (&source, shapes->len + 1);
    if (!shape)
      return NULL;
    g_ptr_array_add (shapes, shape);
    if (!g_hash_table_add (
            names, g_utf8_normalize (shape->name, -1, G_NORMALIZE_DEFAULT))) {
      refuse (&source, "the name \"%s\" is used twice, again by the %s \"%s\"",
          shape->name, source.noun, source.text);
      return NULL;
    }
  }
  return g_steal_pointer (&shapes);
}

gboolean
gst_cl_zone_holds (const GstClShape *zone, GstClPoint point)
{
  gdouble x = CLAMP (point.x, HAIR, 1 - HAIR),
          y = CLAMP (point.y, HAIR, 1 - HAIR);
  gboolean inside = FALSE;

  for (guint i = 0; i < zone->count; i++) {
    GstClPoint a = zone->points[i], b = zone->points[(i + 1) % zone->count];

    if ((a.y > y) != (b.y > y) &&
        x < a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x))
      inside = !inside;
  }
  return inside;
}

GstClPoint
gst_cl_box_foot (const GstClBox *box, gint width, gint height)
{
  return (GstClPoint){ (box->x + box->width / 2.0) / width,
    ((gdouble) box->y + box->height) / height };
}

gboolean
gst_cl_line_is_upright (const GstClShape *line, gint width, gint height)
{
  const GstClPoint *ends = line->points;

  return height * (fabs (ends[1].y - ends[0].y) + HAIR) >=
      width * fabs (ends[1].x - ends[0].x);
}
