/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltensormeta.h"

#define NAME "GstClTensorMeta"

void
gst_cl_tensor_meta_register (void)
{
  /* With no tags, it follows the tensor through to a network's results. */
  static const gchar *tags[] = { NULL };

  gst_meta_register_custom (NAME, tags, NULL, NULL, NULL);
}

void
gst_cl_tensor_meta_find_regions (GstBuffer *frame, const GstVideoInfo *info,
    gdouble margin, guint min_size, GArray *placements, GPtrArray *regions)
{
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  while ((region = (gpointer) gst_buffer_iterate_meta_filtered (
              frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstClPlacement placement = { 0 };

    /* Detectors store a corner above or left of the frame as a negative int. */
    if (gst_cl_extent_cut (&placement.axes[0], (gint) region->x, region->w,
            info->width, margin, min_size) &&
        gst_cl_extent_cut (&placement.axes[1], (gint) region->y, region->h,
            info->height, margin, min_size)) {
      g_array_append_val (placements, placement);
      g_ptr_array_add (regions, region);
    }
  }
}

/* Empty, even if @tensor took one over from its frame. */
static GstStructure *
new_description (GstBuffer *tensor)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (tensor, NAME);
  GstStructure *description = gst_custom_meta_get_structure (
      meta ? meta : gst_buffer_add_custom_meta (tensor, NAME));

  gst_structure_remove_all_fields (description);
  return description;
}

static void
describe (GstStructure *description, const GstClPlacement *placement)
{
  const GstClExtent *x = &placement->axes[0], *y = &placement->axes[1];
  gdouble across = x->scaled / x->length, down = y->scaled / y->length;

  gst_structure_set (description, "scale-x", G_TYPE_DOUBLE, across, "scale-y",
      G_TYPE_DOUBLE, down, "offset-x", G_TYPE_DOUBLE,
      x->offset - x->start * across, "offset-y", G_TYPE_DOUBLE,
      y->offset - y->start * down, NULL);
}

void
gst_cl_tensor_meta_set_frame (
    GstBuffer *tensor, const GstClPlacement *placement)
{
  describe (new_description (tensor), placement);
}

void
gst_cl_tensor_meta_set_regions (GstBuffer *tensor,
    const GstClPlacement *placements, gpointer *regions, guint count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    GstVideoRegionOfInterestMeta *region = regions[i];
    const GstStructure *object =
        gst_video_region_of_interest_meta_get_param (region, "object_id");
    GstStructure *description =
        gst_structure_new ("region", "id", G_TYPE_INT, region->id, NULL);
    GValue item = G_VALUE_INIT;
    gint id;

    describe (description, &placements[i]);
    if (object && gst_structure_get_int (object, "id", &id))
      gst_structure_set (description, "object-id", G_TYPE_INT, id, NULL);
    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), description);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_take_value (new_description (tensor), "regions", &array);
}

void
gst_cl_tensor_meta_ensure (GstBuffer *tensor)
{
  static const GstClPlacement same = { { { 0, 1, 1, 0 }, { 0, 1, 1, 0 } } };

  if (!gst_buffer_get_custom_meta (tensor, NAME))
    gst_cl_tensor_meta_set_frame (tensor, &same);
}
