/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclregionmeta.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define MOTION g_quark_from_static_string ("motion")

static GstVideoRegionOfInterestMeta *
next_region (GstBuffer *buffer, gpointer *state)
{
  return (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta_filtered (
      buffer, state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static gint
next_id (GstBuffer *buffer)
{
  GstVideoRegionOfInterestMeta *meta;
  gpointer state = NULL;
  gint id = 0;

  while ((meta = next_region (buffer, &state)))
    id = MAX (id, meta->id + 1);
  return id;
}

static gdouble
filled_share (const GstClObject *object)
{
  return object->area / ((gdouble) object->box.width * object->box.height);
}

static void
attach_region (GstBuffer *buffer, const GstVideoInfo *info,
    const GstClObject *object, gint id)
{
  const GstClBox *b = &object->box;
  gdouble width = info->width, height = info->height;
  GstVideoRegionOfInterestMeta *meta =
      gst_buffer_add_video_region_of_interest_meta_id (
          buffer, MOTION, b->x, b->y, b->width, b->height);

  meta->id = id;
  meta->parent_id = -1;
  gst_video_region_of_interest_meta_add_param (meta,
      gst_structure_new ("detection", "x_min", G_TYPE_DOUBLE, b->x / width,
          "x_max", G_TYPE_DOUBLE, (b->x + b->width) / width, "y_min",
          G_TYPE_DOUBLE, b->y / height, "y_max", G_TYPE_DOUBLE,
          (b->y + b->height) / height, "confidence", G_TYPE_DOUBLE,
          filled_share (object), "area", G_TYPE_UINT, object->area, NULL));
  if (object->id == 0)
    return;

  gst_video_region_of_interest_meta_add_param (meta,
      gst_structure_new ("object_id", "id", G_TYPE_INT, object->id, NULL));
  gst_video_region_of_interest_meta_add_param (meta,
      gst_structure_new ("track", "age", G_TYPE_DOUBLE, object->age, "vx",
          G_TYPE_DOUBLE, object->vx, "vy", G_TYPE_DOUBLE, object->vy, "moving",
          G_TYPE_BOOLEAN, object->moving, NULL));
}

#ifdef HAVE_ANALYTICS
static void
attach_analytics (
    GstBuffer *buffer, const GArray *objects, const GstClMoment *now)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  g_autofree GstAnalyticsODMtd *boxes =
      g_new0 (GstAnalyticsODMtd, objects->len);

  if (!meta)
    meta = gst_buffer_add_analytics_relation_meta (buffer);

  /* Analytics ids are given in turn. With every box ahead of the first track,
   * they are the regions' ids, as DL Streamer expects. */
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *o = &g_array_index (objects, GstClObject, i);

    gst_analytics_relation_meta_add_od_mtd (meta, MOTION, o->box.x, o->box.y,
        o->box.width, o->box.height, filled_share (o), &boxes[i]);
  }

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *o = &g_array_index (objects, GstClObject, i);
    GstAnalyticsTrackingMtd track;

    if (o->id == 0)
      continue;

    GstClockTime age = MIN (o->age * GST_SECOND + 0.5, now->running_time);
    if (gst_analytics_relation_meta_add_tracking_mtd (
            meta, o->id, now->running_time - age, &track)) {
      gst_analytics_tracking_mtd_update_last_seen (&track, now->running_time);
      gst_analytics_relation_meta_set_relation (
          meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, boxes[i].id, track.id);
    }
  }
}
#endif

void
gst_cl_objects_attach (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *objects, const GstClMoment *now)
{
  if (objects->len == 0)
    return;

  gint first = next_id (buffer);
  for (guint i = 0; i < objects->len; i++)
    attach_region (
        buffer, info, &g_array_index (objects, GstClObject, i), first + i);
#ifdef HAVE_ANALYTICS
  attach_analytics (buffer, objects, now);
#endif
}

static GArray *
objects_from_regions (const GArray *regions)
{
  GArray *objects =
      g_array_sized_new (FALSE, FALSE, sizeof (GstClObject), regions->len);

  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    GstClObject object = { 0, { r->x, r->y, r->width, r->height }, r->area };

    g_array_append_val (objects, object);
  }
  return objects;
}

void
gst_cl_regions_attach (
    GstBuffer *buffer, const GstVideoInfo *info, const GArray *regions)
{
  g_autoptr (GArray) objects = objects_from_regions (regions);

  gst_cl_objects_attach (buffer, info, objects, NULL);
}

GArray *
gst_cl_objects_read (GstBuffer *buffer)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  GstVideoRegionOfInterestMeta *meta;
  gpointer state = NULL;

  while ((meta = next_region (buffer, &state))) {
    const GstStructure *param =
        gst_video_region_of_interest_meta_get_param (meta, "object_id");
    GstClObject object = { 0, { meta->x, meta->y, meta->w, meta->h } };

    if (param && gst_structure_get_int (param, "id", &object.id))
      g_array_append_val (objects, object);
  }
  return objects;
}
