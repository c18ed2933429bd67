/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpicture.h"

#include "toolerror.h"
#include "gst/media/record/gstclwriter.h"

#include <math.h>

/* A box within this share of the frame's edge may be cut off by it. */
#define EDGE 0.005
/* For this long, what is in view from the start may have no box yet, and the
 * exposure may be settling. */
#define SETTLING_TIME (2 * (GstClockTimeDiff) GST_SECOND)
/* An older scene gives way to one that is as empty, since the light changes. */
#define STALE_SCENE (3600 * (GstClockTimeDiff) GST_SECOND)
/* A damaged header must not ask for a picture that no memory holds. */
#define MAX_SIDE 16384

GstVideoRectangle
tool_picture_size (const GstCaps *caps)
{
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  guint64 width =
      gst_util_uint64_scale_int_round (info.width, info.par_n, info.par_d);
  return (
      GstVideoRectangle){ .w = CLAMP (width, 1, MAX_SIDE), .h = info.height };
}

GstVideoRectangle
tool_picture_box (const GstCaps *caps, GstVideoRectangle box)
{
  gint across = 1, down = 1, right = box.x + box.w;

  gst_structure_get_fraction (
      gst_caps_get_structure (caps, 0), "pixel-aspect-ratio", &across, &down);
  if (across == down)
    return box;

  gint width = 1;
  gst_structure_get_int (gst_caps_get_structure (caps, 0), "width", &width);

  gdouble stretch = (gdouble) tool_picture_size (caps).w / width;
  box.x = floor (box.x * stretch);
  box.w = lround (right * stretch) - box.x;
  return box;
}

gboolean
tool_object_is_whole (const ToolObject *o)
{
  return MIN (o->left, o->top) > EDGE && MAX (o->right, o->bottom) < 1 - EDGE;
}

gboolean
tool_objects_overlap (const ToolObject *a, const ToolObject *b)
{
  return a->left < b->right && b->left < a->right && a->top < b->bottom &&
      b->top < a->bottom;
}

void
tool_scene_see (ToolScene *self, const ToolFrame *frame)
{
  if (!self->frame)
    self->start = frame->time;

  gdouble cover = frame->time - self->start < SETTLING_TIME ? INFINITY : 0;
  for (guint i = 0; i < frame->objects->len; i++) {
    const ToolObject *o = &g_array_index (frame->objects, ToolObject, i);

    cover += (o->right - o->left) * (o->bottom - o->top);
  }
  /* Ever more seldom, since a video's last frames are often dark or damaged. */
  if (!self->frame || cover < self->cover ||
      (cover == self->cover &&
          frame->time - self->time >
              MIN (self->time - self->start, STALE_SCENE))) {
    g_clear_pointer (&self->frame, gst_sample_unref);
    self->frame = gst_sample_ref (frame->plain);
    self->whole = frame->whole;
    self->time = frame->time;
    self->cover = cover;
  }
}

gchar *
tool_picture_save (GstSample *picture, const gchar *encoder, const gchar *path,
    gboolean replace, GError **error)
{
  GError *cause = NULL;
  GstClWriter *writer = gst_cl_writer_new (path, encoder, FALSE, &cause);

  if (writer)
    gst_cl_writer_push (writer, GST_CL_VIDEO, picture, &cause);

  GstClFate fate = cause ? GST_CL_DISCARD :
      replace            ? GST_CL_REPLACE :
                           GST_CL_ADD;
  gchar *saved = writer ? gst_cl_writer_close (writer, fate, &cause) : NULL;
  tool_check_output (cause, error);
  return saved;
}
