/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsnapshot.h"

#include "gst/analytics/gstcllabel.h"
#include "gst/analytics/gstclshapes.h"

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
  g_auto (GStrv) label = only ? gst_cl_only_parse (object->label) : NULL;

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
  const GArray *objects = frame->objects;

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
  GstVideoRectangle size = tool_picture_size (gst_sample_get_caps (frame));
  /* By way of RGB, since jpegenc would keep video's limited range. */
  g_autofree gchar *encoder = g_strdup_printf (
      "videoconvert ! videoscale add-borders=false ! "
      "video/x-raw,format=BGRx,width=%d,height=%d,pixel-aspect-ratio=1/1 ! "
      "jpegenc quality=90",
      size.w, size.h);

  return tool_picture_save (frame, encoder, path, replace, error);
}

void
tool_snapshot_describe (const ToolSnapshot *self, GstStructure *record)
{
  if (!self->frame)
    return;

  const ToolObject *o = &self->object;
  GstVideoRectangle size =
      tool_picture_size (gst_sample_get_caps (self->frame));
  g_autofree gchar *text =
      g_strdup_printf ("s,size=<%d,%d>,box=<%ld,%ld,%ld,%ld>", size.w, size.h,
          lround (o->left * size.w), lround (o->top * size.h),
          lround ((o->right - o->left) * size.w),
          lround ((o->bottom - o->top) * size.h));
  g_autoptr (GstStructure) both = gst_structure_new_from_string (text);
  gst_structure_set_value (
      record, "size", gst_structure_get_value (both, "size"));
  if (self->area > 0)
    gst_structure_set_value (
        record, "box", gst_structure_get_value (both, "box"));
}

void
tool_snapshot_forget (ToolSnapshot *self)
{
  g_clear_pointer (&self->frame, gst_sample_unref);
  *self = (ToolSnapshot){ .watch = self->watch, .only = self->only };
}
