/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsnapshot.h"

#include "gst/analytics/gstcllabel.h"
#include "gst/analytics/gstclshapes.h"
#include "tooldate.h"

#include <math.h>

/* An object that appears within these seconds of the first frame may have been
 * in it. The ground that it uncovers then passes for a part of it, until the
 * background has been learnt, which takes up to these seconds. */
#define FIRST_MOMENTS 1.0
#define LEARNING_TIME 5.0
/* Such a box stretches along the object's way. One that has grown by this
 * factor both across and down, and evenly to within it, has come nearer. */
#define NEARER 1.25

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

/* Whether the box of @o may take in ground that something covered in the first
 * frame. @is_new tells that this is the first box of such a thing. */
static gboolean
has_ground (ToolSnapshot *self, const ToolFrame *frame, const ToolObject *o,
    gboolean *is_new)
{
  gdouble seconds = tool_to_seconds (frame->time - self->beginning);
  gboolean overlaps = FALSE;

  if (seconds > LEARNING_TIME)
    return FALSE;
  if (!self->grounds)
    self->grounds = g_array_new (FALSE, FALSE, sizeof (ToolObject));
  *is_new = seconds - o->age <= FIRST_MOMENTS;
  for (guint i = 0; i < self->grounds->len; i++) {
    const ToolObject *ground = &g_array_index (self->grounds, ToolObject, i);

    *is_new &= ground->id != o->id;
    overlaps |= tool_objects_overlap (o, ground);
  }
  if (*is_new)
    g_array_append_vals (self->grounds, o, 1);
  /* A box that appears on another's ground is likely to be only that. */
  *is_new &= !overlaps;
  return overlaps || *is_new;
}

static gboolean
is_nearer (const ToolObject *o, const ToolObject *before)
{
  gdouble across = (o->right - o->left) / (before->right - before->left),
          down = (o->bottom - o->top) / (before->bottom - before->top);

  return MIN (across, down) >= NEARER &&
      MAX (across, down) <= NEARER * MIN (across, down);
}

static void
consider (ToolSnapshot *self, const ToolFrame *frame, const ToolObject *o)
{
  gdouble area = (o->right - o->left) * (o->bottom - o->top);
  gboolean is_whole = tool_object_is_whole (o);
  gboolean is_main = self->peak > 0 && o->id == self->id;
  gboolean is_new = FALSE, on_ground = has_ground (self, frame, o, &is_new);

  /* A parked car is not what an event is about, however large. */
  if (!is_main && !(o->moving && area > self->peak && is_watched (self, o)))
    return;
  /* The size of a box with ground in it says nothing of the object's. */
  if (on_ground && self->peak > 0 &&
      !(is_main ? is_nearer (o, &self->object) : is_new))
    return;

  gboolean is_better = self->has_ground && !on_ground ?
      (is_whole && o->moving) || is_nearer (o, &self->object) :
      is_whole > self->is_whole ||
          (is_whole == self->is_whole && area > self->area);
  self->id = o->id;
  self->peak = MAX (self->peak, area);
  if (!is_main || is_better) {
    self->object = *o;
    self->area = area;
    self->is_whole = is_whole;
    self->has_ground = on_ground;
    keep (self, frame);
  }
}

void
tool_snapshot_see (ToolSnapshot *self, const ToolFrame *frame, gboolean anyway)
{
  const GArray *objects = frame->objects;

  if (!self->has_begun)
    self->beginning = frame->time;
  self->has_begun = TRUE;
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
  g_clear_pointer (&self->grounds, g_array_unref);
  *self = (ToolSnapshot){ .watch = self->watch,
    .only = self->only,
    .beginning = self->beginning,
    .has_begun = self->has_begun };
}

void
tool_snapshot_restart (ToolSnapshot *self)
{
  tool_snapshot_forget (self);
  self->has_begun = FALSE;
}
