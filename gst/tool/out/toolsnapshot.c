/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsnapshot.h"

#include "gst/analytics/gstcllabel.h"
#include "gst/analytics/gstclshapes.h"
#include "toolpicture.h"

#include <math.h>

/* A box within this share of the frame's edge may be cut off by it. */
#define EDGE 0.005

static gboolean
is_watched (const ToolSnapshot *self, const ToolObject *object)
{
  GstClPoint foot = { .x = (object->left + object->right) / 2,
    .y = object->bottom };

  for (guint i = 0; i < self->watch->len; i++) {
    if (gst_cl_zone_holds (self->watch->pdata[i], foot))
      return TRUE;
  }
  return self->watch->len == 0;
}

static gboolean
is_wanted (const ToolSnapshot *self, const ToolObject *object)
{
  const gchar *const *only = (const gchar *const *) self->only;
  g_auto (GStrv) label = only ? gst_cl_filter_parse (object->label) : NULL;

  return !only || g_strv_contains (only, object->category) ||
      (label && g_strv_contains (only, *label));
}

static void
keep (ToolSnapshot *self, const ToolFrame *frame)
{
  g_clear_pointer (&self->frame, gst_sample_unref);
  self->frame = gst_sample_ref (frame->plain);
  self->time = frame->time;
}

static void
consider (ToolSnapshot *self, const ToolFrame *frame, const ToolObject *o)
{
  gdouble area = (o->right - o->left) * (o->bottom - o->top);
  gboolean is_whole =
      MIN (o->left, o->top) > EDGE && MAX (o->right, o->bottom) < 1 - EDGE;
  gboolean is_main = self->peak > 0 && o->id == self->id;

  /* A parked car is not what an event is about, however large. */
  if (!is_main && !(o->moving && area > self->peak && is_watched (self, o)))
    return;
  self->id = o->id;
  self->peak = MAX (self->peak, area);
  if (!is_main || is_whole > self->is_whole ||
      (is_whole == self->is_whole && area > self->area)) {
    self->object = *o;
    self->area = area;
    self->is_whole = is_whole;
    keep (self, frame);
  }
}

void
tool_snapshot_see (ToolSnapshot *self, const ToolFrame *frame, gboolean anyway)
{
  g_autoptr (GArray) objects = tool_objects_read (frame->analysed);

  for (guint i = 0; i < objects->len; i++) {
    const ToolObject *object = &g_array_index (objects, ToolObject, i);

    if (is_wanted (self, object))
      consider (self, frame, object);
  }
  if (anyway && !self->frame)
    keep (self, frame);
}

gchar *
tool_snapshot_save (
    GstSample *frame, const gchar *path, gboolean replace, GError **error)
{
  GstVideoFrame picture;
  /* By way of RGB, since jpegenc would keep video's limited range. */
  gboolean drawn = tool_picture_init_from_frame (&picture, frame, 1, error);

  return drawn ?
      tool_picture_save (&picture, "jpegenc quality=90", path, replace, error) :
      NULL;
}

static void
set_numbers (
    GstStructure *record, const gchar *field, const gint *numbers, guint count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_int (g_value_init (&number, G_TYPE_INT), numbers[i]);
    gst_value_array_append_and_take_value (&array, &number);
  }
  gst_structure_take_value (record, field, &array);
}

void
tool_snapshot_describe (const ToolSnapshot *self, GstStructure *record)
{
  if (!self->frame)
    return;

  const ToolObject *o = &self->object;
  GstVideoRectangle size =
      tool_picture_size (gst_sample_get_caps (self->frame));
  set_numbers (record, "size", (gint[]){ size.w, size.h }, 2);
  if (self->area > 0)
    set_numbers (record, "box",
        (gint[]){ lround (o->left * size.w), lround (o->top * size.h),
            lround ((o->right - o->left) * size.w),
            lround ((o->bottom - o->top) * size.h) },
        4);
}

void
tool_snapshot_forget (ToolSnapshot *self)
{
  g_clear_pointer (&self->frame, gst_sample_unref);
  *self = (ToolSnapshot){ .watch = self->watch, .only = self->only };
}
