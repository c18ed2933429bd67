/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolobjects.h"

#include "gst/base/gstclboxes.h"

GArray *
tool_objects_read (GstSample *frame)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (ToolObject));
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (frame));
  g_autoptr (GArray) boxes = gst_cl_boxes_read (gst_sample_get_buffer (frame),
      &info, gst_sample_get_segment (frame), &(GstClMoment){ 0 });
  gdouble width = info.width, height = info.height;
  for (guint i = 0; i < boxes->len; i++) {
    const GstClObject *o = &g_array_index (boxes, GstClObject, i);
    ToolObject object = { o->id, o->moving, o->box.x / width, o->box.y / height,
      (o->box.x + o->box.width) / width, (o->box.y + o->box.height) / height,
      o->label };

    g_array_append_val (objects, object);
  }
  return objects;
}
