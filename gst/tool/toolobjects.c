/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolobjects.h"

#include <gst/video/video.h>

GArray *
tool_objects_read (GstSample *frame)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (ToolObject));
  GstVideoRegionOfInterestMeta *box;
  gpointer state = NULL;
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (frame));
  gdouble width = info.width, height = info.height;
  while (
      (box = (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta_filtered (
           gst_sample_get_buffer (frame), &state,
           GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstStructure *id =
        gst_video_region_of_interest_meta_get_param (box, "object_id");
    const GstStructure *track =
        gst_video_region_of_interest_meta_get_param (box, "track");
    /* With report=regions there is neither. */
    ToolObject object = { 0, TRUE, box->x / width, box->y / height,
      (box->x + box->w) / width, (box->y + box->h) / height };

    if (id)
      gst_structure_get_int (id, "id", &object.id);
    if (track)
      gst_structure_get_boolean (track, "moving", &object.moving);
    g_array_append_val (objects, object);
  }
  return objects;
}
