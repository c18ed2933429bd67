/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclregionmeta.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

static gint
next_id (GstBuffer *buffer)
{
  gpointer state = NULL;
  GstMeta *meta;
  gint id = 0;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
    id = MAX (id, ((GstVideoRegionOfInterestMeta *) meta)->id + 1);
  return id;
}

void
gst_cl_regions_attach (
    GstBuffer *buffer, const GstVideoInfo *info, const GArray *regions)
{
  GQuark type = g_quark_from_static_string ("motion");
  gdouble width = info->width, height = info->height;
  gint id = next_id (buffer);

  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    gdouble filled = r->area / ((gdouble) r->width * r->height);
    GstVideoRegionOfInterestMeta *meta =
        gst_buffer_add_video_region_of_interest_meta_id (
            buffer, type, r->x, r->y, r->width, r->height);

    meta->id = id++;
    meta->parent_id = -1;
    gst_video_region_of_interest_meta_add_param (meta,
        gst_structure_new ("detection", "x_min", G_TYPE_DOUBLE, r->x / width,
            "x_max", G_TYPE_DOUBLE, (r->x + r->width) / width, "y_min",
            G_TYPE_DOUBLE, r->y / height, "y_max", G_TYPE_DOUBLE,
            (r->y + r->height) / height, "confidence", G_TYPE_DOUBLE, filled,
            "area", G_TYPE_UINT, r->area, NULL));

#ifdef HAVE_ANALYTICS
    GstAnalyticsRelationMeta *analytics =
        gst_buffer_get_analytics_relation_meta (buffer);
    GstAnalyticsODMtd detection;

    gst_analytics_relation_meta_add_od_mtd (
        analytics ? analytics : gst_buffer_add_analytics_relation_meta (buffer),
        type, r->x, r->y, r->width, r->height, filled, &detection);
#endif
  }
}
