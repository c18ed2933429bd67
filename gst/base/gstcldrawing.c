/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldrawing.h"

#include <math.h>

#include "gstclarraymeta.h"
#include "gstclfont.h"

/* The cells along each side of a map's grid. Shapes are given from 0 to 1, so
 * its lines fall on tenths. */
#define GRID_STEPS 10

static void
draw_shape (GstVideoFrame *frame, const GPtrArray *shapes, guint index,
    const gchar *remark, GstClInk ink)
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

  g_autofree gchar *name = gst_cl_font_can_spell (shape->name) ?
      g_strdup (shape->name) :
      g_strdup_printf ("#%u", index + 1);
  g_autofree gchar *label = g_strjoin (": ", name, remark, NULL);
  gst_cl_canvas_label (frame, lround (top.x * width) + pen,
      lround (top.y * height) + pen, FALSE, label, ink);
}

void
gst_cl_draw_shapes (GstVideoFrame *frame, const GPtrArray *shapes,
    const gchar *remark, GstClInk ink)
{
  for (guint i = 0; i < shapes->len; i++)
    draw_shape (frame, shapes, i, remark, ink);
}

static void
draw_box (GstVideoFrame *frame, GstClBox b, GstClInk ink)
{
  gint pen = MIN (gst_cl_canvas_pen (frame), MIN (b.width, b.height));
  const GstClBox sides[] = {
    { b.x, b.y, b.width, pen },
    { b.x, b.y + b.height - pen, b.width, pen },
    { b.x, b.y, pen, b.height },
    { b.x + b.width - pen, b.y, pen, b.height },
  };

  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    gst_cl_canvas_fill (frame, sides[i], ink);
}

static GstClInk
ink_of (const GstClObject *object)
{
  static const GstClInk inks[] = {
    [GST_CL_CATEGORY_UNKNOWN] = GST_CL_INK_GREEN,
    [GST_CL_CATEGORY_PERSON] = GST_CL_INK_ORANGE,
    [GST_CL_CATEGORY_VEHICLE] = GST_CL_INK_BLUE,
    [GST_CL_CATEGORY_ANIMAL] = GST_CL_INK_VIOLET,
    [GST_CL_CATEGORY_OTHER] = GST_CL_INK_WHITE,
  };

  return inks[object->label.category];
}

/* Another detector's boxes may lie anywhere. */
static GstClBox
within (const GstVideoFrame *frame, const GstClBox *box)
{
  GstClRect rect = { { box->x, box->y },
    { (gdouble) box->x + box->width, (gdouble) box->y + box->height } };

  return gst_cl_rect_to_box (&rect,
      &(GstClFrameInfo){
          .width = frame->info.width, .height = frame->info.height });
}

void
gst_cl_draw_objects (
    GstVideoFrame *frame, const GArray *objects, gboolean ids, gboolean labels)
{
  const GstClObject *all = (const GstClObject *) objects->data;

  for (guint i = 0; i < objects->len; i++)
    draw_box (frame, within (frame, &all[i].box), ink_of (&all[i]));
  for (guint i = 0; i < objects->len; i++) {
    g_autoptr (GString) text = g_string_new (labels ? all[i].label.name : NULL);
    GstClBox box = within (frame, &all[i].box);

    if (ids && all[i].has_id)
      g_string_append_printf (text, "%s%d", text->len ? " " : "", all[i].id);
    if (text->len)
      gst_cl_canvas_label (
          frame, box.x, box.y, TRUE, text->str, ink_of (&all[i]));
  }
}

void
gst_cl_draw_trail (
    GstVideoFrame *frame, const GstClObject *object, const GArray *trail)
{
  GstClBox to = within (frame, &object->box);

  /* It thins out towards the past. */
  for (guint i = trail->len; i-- > 0;) {
    GstClBox from =
        within (frame, &g_array_index (trail, GstClWaypoint, i).box);

    gst_cl_canvas_line (frame, from.x + from.width / 2, from.y + from.height,
        to.x + to.width / 2, to.y + to.height,
        1 + i * gst_cl_canvas_pen (frame) / trail->len, ink_of (object));
    to = from;
  }
}

void
gst_cl_draw_explanation (GstVideoFrame *frame, const GArray *rejections,
    const GPtrArray *watch, const GPtrArray *ignore)
{
  gst_cl_draw_shapes (frame, ignore, "ignored", GST_CL_INK_RED);
  gst_cl_draw_shapes (frame, watch, NULL, GST_CL_INK_YELLOW);
  for (guint i = 0; rejections && i < rejections->len; i++)
    draw_box (frame, g_array_index (rejections, GstClRejection, i).box,
        GST_CL_INK_GREY);
  for (guint i = 0; rejections && i < rejections->len; i++) {
    const GstClRejection *r = &g_array_index (rejections, GstClRejection, i);
    g_autofree gchar *label =
        g_strdup_printf ("%d%% %s", (gint) (100 * r->score), r->reason);

    gst_cl_canvas_label (
        frame, r->box.x, r->box.y, TRUE, label, GST_CL_INK_GREY);
  }
}

void
gst_cl_draw_counts (GstVideoFrame *frame, const GPtrArray *lines,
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
      draw_shape (frame, lines, i, remark->str, GST_CL_INK_CYAN);
    else
      draw_shape (frame, zones, i - lines->len, remark->str, GST_CL_INK_YELLOW);
  }
}

static void
draw_grid (GstVideoFrame *frame)
{
  gint width = frame->info.width, height = frame->info.height;

  for (gint i = 1; i < GRID_STEPS; i++) {
    gint x = i * width / GRID_STEPS, y = i * height / GRID_STEPS;

    gst_cl_canvas_fill (frame, (GstClBox){ x, 0, 1, height }, GST_CL_INK_WHITE);
    gst_cl_canvas_fill (frame, (GstClBox){ 0, y, width, 1 }, GST_CL_INK_WHITE);
  }
  for (gint i = 1; i < GRID_STEPS; i++) {
    gint x = i * width / GRID_STEPS, y = i * height / GRID_STEPS;
    g_autofree gchar *label = g_strdup_printf ("%g", (gdouble) i / GRID_STEPS);

    gst_cl_canvas_label (frame, x + 1, 0, FALSE, label, GST_CL_INK_WHITE);
    gst_cl_canvas_label (frame, 0, y + 1, FALSE, label, GST_CL_INK_WHITE);
  }
}

/* From a faint yellow to a strong red. The root keeps one walker visible beside
 * a busy road. */
static void
draw_heat (GstVideoFrame *frame, const gdouble *heat)
{
  gdouble most = 0;
  guint32 *cells = g_new0 (guint32, GST_CL_MAP_CELLS * GST_CL_MAP_CELLS);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (
      cells, sizeof (guint32[GST_CL_MAP_CELLS][GST_CL_MAP_CELLS]));

  for (gint i = 0; i < GST_CL_MAP_CELLS * GST_CL_MAP_CELLS; i++)
    most = MAX (most, heat[i]);
  for (gint i = 0; i < GST_CL_MAP_CELLS * GST_CL_MAP_CELLS; i++) {
    gdouble seconds = heat[i];

    /* Less is what rounding leaves of sums that cancel. */
    if (seconds > 1e-3) {
      gdouble level = sqrt (seconds / most);
      guint alpha = 70 + 120 * level, green = 255 * (1 - level);

      cells[i] = alpha << 24 | 255 << 16 | green << 8;
    }
  }

  gst_buffer_add_video_meta (buffer, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, GST_CL_MAP_CELLS,
      GST_CL_MAP_CELLS);
  g_autoptr (GstVideoOverlayRectangle) map =
      gst_video_overlay_rectangle_new_raw (
          buffer, 0, 0, frame->info.width, frame->info.height, 0);
  g_autoptr (GstVideoOverlayComposition) overlay =
      gst_video_overlay_composition_new (map);
  gst_video_overlay_composition_blend (overlay, frame);
}

static void
draw_map (GstVideoFrame *frame, const GstClGuides *guides)
{
  draw_heat (frame, guides->heat);
  draw_grid (frame);
  gst_cl_draw_shapes (frame, guides->ignore, "ignore", GST_CL_INK_RED);
  gst_cl_draw_shapes (frame, guides->watch, "watch", GST_CL_INK_GREEN);
  if (guides->zones)
    gst_cl_draw_shapes (frame, guides->zones, NULL, GST_CL_INK_CYAN);
  if (guides->lines)
    gst_cl_draw_shapes (frame, guides->lines, NULL, GST_CL_INK_CYAN);
}

gboolean
gst_cl_draw_guides (
    GstBuffer *buffer, const GstVideoInfo *info, const GstClGuides *guides)
{
  gpointer state = NULL;
  const GstClArrayMeta *rejections =
      gst_cl_array_meta_next (buffer, GST_CL_ARRAY_REJECTIONS, &state);
  GstVideoFrame frame;

  if (!gst_cl_canvas_map (&frame, buffer, info, NULL))
    return FALSE;

  if (guides->heat)
    draw_map (&frame, guides);
  else
    gst_cl_draw_explanation (&frame, rejections ? rejections->array : NULL,
        guides->watch, guides->ignore);
  gst_video_frame_unmap (&frame);
  return TRUE;
}
