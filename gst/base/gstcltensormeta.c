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

GArray *
gst_cl_tensor_meta_find_regions (GstBuffer *frame, const GstVideoInfo *info,
    gdouble margin, guint min_size, GArray *placements)
{
  GArray *regions =
      gst_cl_boxes_read (frame, info, &(GstSegment){ 0 }, &(GstClMoment){ 0 });

  for (guint i = 0; i < regions->len; i++) {
    const GstClBox *box = &g_array_index (regions, GstClObject, i).box;
    GstClPlacement placement = { 0 };

    if (gst_cl_extent_cut (&placement.axes[0], box->x, (guint) box->width,
            info->width, margin, min_size) &&
        gst_cl_extent_cut (&placement.axes[1], box->y, (guint) box->height,
            info->height, margin, min_size))
      g_array_append_val (placements, placement);
    else
      g_array_remove_index (regions, i--);
  }
  return regions;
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
    const GstClPlacement *placements, const GstClObject *regions, guint count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    const GstClObject *region = &regions[i];
    GstStructure *description = gst_structure_new ("region", "id", G_TYPE_INT,
        region->region >= 0 ? region->region : (gint) region->detection, NULL);
    GValue item = G_VALUE_INIT;

    describe (description, &placements[i]);
    if (region->has_id)
      gst_structure_set (
          description, "object-id", G_TYPE_INT, region->id, NULL);
    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), description);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_take_value (new_description (tensor), "regions", &array);
}

void
gst_cl_tensor_meta_ensure (GstBuffer *tensor)
{
  static const GstClPlacement same = {
    .axes = { { .length = 1, .scaled = 1 }, { .length = 1, .scaled = 1 } },
  };

  if (!gst_buffer_get_custom_meta (tensor, NAME))
    gst_cl_tensor_meta_set_frame (tensor, &same);
}
