/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolobjects.h"

#include <gst/video/video.h>

static const gchar *
read_word (const GstStructure *classification, const gchar *field)
{
  return g_intern_string (classification ?
          gst_structure_get_string (classification, field) :
          TOOL_UNKNOWN);
}

GArray *
tool_objects_read (GstSample *frame)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (ToolObject));
  GstVideoRegionOfInterestMeta *box;
  gpointer state = NULL;
  GstVideoInfo info;

  while ((box = (gpointer) gst_buffer_iterate_meta_filtered (
              gst_sample_get_buffer (frame), &state,
              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstStructure *id = gst_video_region_of_interest_meta_get_param (
                           box, "object_id"),
                       *track = gst_video_region_of_interest_meta_get_param (
                           box, "track"),
                       *kind = gst_video_region_of_interest_meta_get_param (
                           box, "classification");

    if (objects->len == 0)
      gst_video_info_from_caps (&info, gst_sample_get_caps (frame));
    ToolObject object = { .moving = TRUE,
      .left = (gdouble) box->x / info.width,
      .top = (gdouble) box->y / info.height,
      .right = (gdouble) (box->x + box->w) / info.width,
      .bottom = (gdouble) (box->y + box->h) / info.height,
      .label = read_word (kind, "label"),
      .category = read_word (kind, "category") };
    if (id && track) {
      gst_structure_get_int (id, "id", &object.id);
      gst_structure_get_boolean (track, "moving", &object.moving);
    }
    g_array_append_val (objects, object);
  }
  return objects;
}
