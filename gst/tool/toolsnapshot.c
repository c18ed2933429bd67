/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolsnapshot.h"

#include "gst/analytics/gstclshapes.h"
#include "toolobjects.h"
#include "toolpicture.h"

/* A box within this share of the frame's edge may be cut off by it. */
#define EDGE 0.005

static gboolean
is_watched (const ToolSnapshot *self, const ToolObject *object)
{
  GstClPoint foot = { (object->left + object->right) / 2, object->bottom };

  for (guint i = 0; i < self->watch->len; i++) {
    if (gst_cl_zone_holds (self->watch->pdata[i], foot))
      return TRUE;
  }
  return self->watch->len == 0;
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
    self->area = area;
    self->is_whole = is_whole;
    keep (self, frame);
  }
}

void
tool_snapshot_see (ToolSnapshot *self, const ToolFrame *frame, gboolean anyway)
{
  g_autoptr (GArray) objects = tool_objects_read (frame->analysed);

  for (guint i = 0; i < objects->len; i++)
    consider (self, frame, &g_array_index (objects, ToolObject, i));
  if (anyway && !self->frame)
    keep (self, frame);
}

gchar *
tool_snapshot_save (ToolSnapshot *self, const gchar *stem, GError **error)
{
  g_autofree gchar *path = g_strconcat (stem, ".jpg", NULL);
  GstVideoFrame picture;
  /* By way of RGB, since jpegenc would keep video's limited range. */
  gboolean drawn = self->frame &&
      tool_picture_init_from_frame (&picture, self->frame, 1, error);

  tool_snapshot_forget (self);
  return drawn ?
      tool_picture_save (&picture, "jpegenc quality=90", path, FALSE, error) :
      NULL;
}

void
tool_snapshot_forget (ToolSnapshot *self)
{
  g_clear_pointer (&self->frame, gst_sample_unref);
  *self = (ToolSnapshot){ self->watch };
}
