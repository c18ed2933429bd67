/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcloverlay.h"

#include <math.h>
#include <string.h>

/* @name in ASCII, or NULL if that loses letters. */
static gchar *
spell (const gchar *name)
{
  g_autofree gchar *ascii = g_str_to_ascii (name, "C");

  return strchr (ascii, '?') && !strchr (name, '?') ? NULL :
                                                      g_steal_pointer (&ascii);
}

void
gst_cl_overlay_shape (GstVideoFrame *frame, const GPtrArray *shapes,
    guint index, const gchar *remark, GstClInk ink)
{
  const GstClShape *shape = shapes->pdata[index];
  gint width = frame->info.width, height = frame->info.height;
  gint pen = gst_cl_canvas_pen (frame);
  GstClPoint top = shape->points[0];

  for (guint i = 0; i < shape->count; i++) {
    GstClPoint a = shape->points[i], b = shape->points[(i + 1) % shape->count];

    if (shape->count > 2 || i == 0)
      gst_cl_canvas_line (frame, lround (a.x * width), lround (a.y * height),
          lround (b.x * width), lround (b.y * height), pen, ink);
    if (a.y < top.y || (a.y == top.y && a.x < top.x))
      top = a;
  }

  /* A line often runs along a zone's edge, so their labels go apart. */
  if (shape->count == 2)
    top = (GstClPoint){ (shape->points[0].x + shape->points[1].x) / 2,
      (shape->points[0].y + shape->points[1].y) / 2 };

  g_autofree gchar *name = spell (shape->name);
  if (!name)
    name = g_strdup_printf ("#%u", index + 1);
  g_autofree gchar *label = g_strjoin (": ", name, remark, NULL);
  gst_cl_canvas_label (frame, lround (top.x * width) + pen,
      lround (top.y * height) + pen, label, ink);
}

static void
draw_object (GstVideoFrame *frame, const GstClObject *object)
{
  GstClBox b = object->box;
  gint pen = MIN (gst_cl_canvas_pen (frame), MIN (b.width, b.height));
  const GstClBox sides[] = {
    { b.x, b.y, b.width, pen },
    { b.x, b.y + b.height - pen, b.width, pen },
    { b.x, b.y, pen, b.height },
    { b.x + b.width - pen, b.y, pen, b.height },
  };

  if (object->id > 0) {
    g_autofree gchar *id = g_strdup_printf ("%d", object->id);

    gst_cl_canvas_label (frame, b.x, b.y - gst_cl_canvas_label_height (frame),
        id, GST_CL_INK_GREEN);
  }
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    gst_cl_canvas_fill (frame, sides[i], GST_CL_INK_GREEN);
}

gboolean
gst_cl_overlay_motion (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *objects, const GPtrArray *watch, const GPtrArray *ignore,
    GError **error)
{
  GstVideoFrame frame;

  if (objects->len + watch->len + ignore->len == 0)
    return TRUE;
  if (!gst_cl_canvas_map (&frame, buffer, info, error))
    return FALSE;

  for (guint i = 0; i < ignore->len; i++)
    gst_cl_overlay_shape (&frame, ignore, i, "ignored", GST_CL_INK_RED);
  for (guint i = 0; i < watch->len; i++)
    gst_cl_overlay_shape (&frame, watch, i, NULL, GST_CL_INK_YELLOW);
  for (guint i = 0; i < objects->len; i++)
    draw_object (&frame, &g_array_index (objects, GstClObject, i));
  gst_video_frame_unmap (&frame);
  return TRUE;
}

void
gst_cl_overlay_counts (GstVideoFrame *frame, const GPtrArray *lines,
    const GPtrArray *zones, const GstClCounter *counter)
{
  for (guint i = 0; i < lines->len + zones->len; i++) {
    g_autoptr (GString) remark = g_string_new (NULL);
    GstClTally tallies[GST_CL_MOST_TALLIES];
    guint count = gst_cl_counter_get_tallies (counter, i, tallies);

    for (guint j = 0; j < count; j++)
      g_string_append_printf (
          remark, "%s%u %s", j ? ", " : "", tallies[j].count, tallies[j].what);
    if (i < lines->len)
      gst_cl_overlay_shape (frame, lines, i, remark->str, GST_CL_INK_CYAN);
    else
      gst_cl_overlay_shape (
          frame, zones, i - lines->len, remark->str, GST_CL_INK_YELLOW);
  }
}
