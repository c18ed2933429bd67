/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclregionmeta.h"

#include "gstclarraymeta.h"
#include "gstclprotocol.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define MOTION g_quark_from_static_string ("motion")
/* The GstCustomMeta that tells applications what a region's parameters do.
 * videoconvert strips those, but copies a meta that has no tags. */
#define OBJECTS_META "GstClObjectsMeta"

void
gst_cl_metas_register (void)
{
  static const gchar *no_tags[] = { NULL };

  if (gst_meta_get_info (GST_CL_SKIPPED_META))
    return;
  gst_meta_register_custom (GST_CL_SKIPPED_META, no_tags, NULL, NULL, NULL);
  gst_meta_register_custom (OBJECTS_META, no_tags, NULL, NULL, NULL);
  gst_meta_register_custom (GST_CL_STAND_IN_META, no_tags, NULL, NULL, NULL);
}

void
gst_cl_buffer_mark_skipped (GstBuffer *buffer)
{
  gst_buffer_add_custom_meta (buffer, GST_CL_SKIPPED_META);
}

gboolean
gst_cl_buffer_is_skipped (GstBuffer *buffer)
{
  return gst_buffer_get_custom_meta (buffer, GST_CL_SKIPPED_META) != NULL;
}

void
gst_cl_buffer_mark_stand_in (GstBuffer *buffer)
{
  gst_buffer_add_custom_meta (buffer, GST_CL_STAND_IN_META);
}

gboolean
gst_cl_buffer_is_stand_in (GstBuffer *buffer)
{
  return gst_buffer_get_custom_meta (buffer, GST_CL_STAND_IN_META) != NULL;
}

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

/* An object's score, or the share of its box that a plain region fills. */
static gdouble
confidence (const GstClObject *object)
{
  return object->id != 0 ?
      object->score :
      object->area / ((gdouble) object->box.width * object->box.height);
}

/* The members of an array must all have one type. */
static GValue
write_waypoint (const GstClWaypoint *w)
{
  const guint64 numbers[] = { w->when.running_time, w->box.x, w->box.y,
    w->box.width, w->box.height };
  GValue point = G_VALUE_INIT;

  gst_value_array_init (&point, G_N_ELEMENTS (numbers));
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_uint64 (g_value_init (&number, G_TYPE_UINT64), numbers[i]);
    gst_value_array_append_and_take_value (&point, &number);
  }
  return point;
}

/* Until GStreamer 1.26, each name that is given as a string takes a lock that
 * the whole process shares. With a hundred streams, that cost a third of their
 * rate. So the names that every frame needs are looked up once. */
/* clang-format off */
#define NAMES(X) \
  X (track) X (age) X (vx) X (vy) X (moving) \
  X (score) X (still) X (onset) X (path) X (label) \
  X (category) X (confidence) X (settled) X (object) X (id) \
  X (region) X (width) X (height) X (objects) X (detection) \
  X (x_min) X (x_max) X (y_min) X (y_max) X (area) \
  X (object_id)
#define NAME_MEMBER(name) GQuark name;
#define NAME_LOOKUP(name) names.name = g_quark_from_static_string (#name);
/* clang-format on */
#define NAME(name) (get_names ()->name)

typedef struct {
  NAMES (NAME_MEMBER)
} Names;

static const Names *
get_names (void)
{
  static Names names;
  static gsize is_ready;

  if (g_once_init_enter (&is_ready)) {
    NAMES (NAME_LOOKUP)
    g_once_init_leave (&is_ready, TRUE);
  }
  return &names;
}

/* GStreamer 1.26 has no such lock, and deprecates the calls that avoid it. */
G_GNUC_BEGIN_IGNORE_DEPRECATIONS

GstStructure *
gst_cl_object_write_track (const GstClObject *object)
{
  GstStructure *track = gst_structure_new_id (NAME (track), NAME (age),
      G_TYPE_DOUBLE, object->age, NAME (vx), G_TYPE_DOUBLE, object->vx,
      NAME (vy), G_TYPE_DOUBLE, object->vy, NAME (moving), G_TYPE_BOOLEAN,
      object->moving, NAME (score), G_TYPE_DOUBLE, object->score, NAME (still),
      G_TYPE_DOUBLE, object->still_for, NULL);
  GValue onset = write_waypoint (&object->onset), points = G_VALUE_INIT;

  gst_structure_id_take_value (track, NAME (onset), &onset);
  if (!object->path)
    return track;

  gst_value_array_init (&points, object->path->len);
  for (guint i = 0; i < object->path->len; i++) {
    GValue point =
        write_waypoint (&g_array_index (object->path, GstClWaypoint, i));

    gst_value_array_append_and_take_value (&points, &point);
  }
  gst_structure_id_take_value (track, NAME (path), &points);
  return track;
}

static void
write_label (GstStructure *structure, const GstClLabel *label)
{
  gst_structure_id_set (structure, NAME (label), G_TYPE_STRING,
      gst_cl_label_name (label), NAME (category), G_TYPE_STRING,
      gst_cl_category_name (label->category), NAME (confidence), G_TYPE_DOUBLE,
      label->confidence, NAME (settled), G_TYPE_BOOLEAN, !label->pending, NULL);
}

static GValue
write_object (const GstClObject *object)
{
  GstStructure *fields = gst_structure_new_id (NAME (object), NAME (id),
      G_TYPE_INT, object->id, NAME (region), G_TYPE_INT, object->region, NULL);
  g_autoptr (GstStructure) track =
      object->has_track ? gst_cl_object_write_track (object) : NULL;
  GValue value = G_VALUE_INIT;

  write_label (fields, &object->label);
  if (track)
    gst_structure_id_set (
        fields, NAME (track), GST_TYPE_STRUCTURE, track, NULL);
  g_value_take_boxed (g_value_init (&value, GST_TYPE_STRUCTURE), fields);
  return value;
}

void
gst_cl_objects_keep (GstBuffer *buffer, const GstVideoInfo *info,
    GArray *objects, const GstClMoment *now)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, OBJECTS_META);
  GstStructure *fields = gst_custom_meta_get_structure (
      meta ? meta : gst_buffer_add_custom_meta (buffer, OBJECTS_META));
  GValue array = G_VALUE_INIT;

  gst_cl_array_meta_add (buffer, GST_CL_ARRAY_OBJECTS, objects, info)->elapsed =
      now->elapsed;

  gst_value_array_init (&array, objects->len);
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->has_id) {
      GValue value = write_object (object);

      gst_value_array_append_and_take_value (&array, &value);
    }
  }
  gst_structure_id_set (fields, NAME (width), G_TYPE_INT, info->width,
      NAME (height), G_TYPE_INT, info->height, NULL);
  gst_structure_id_take_value (fields, NAME (objects), &array);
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
      gst_structure_new_id (NAME (detection), NAME (x_min), G_TYPE_DOUBLE,
          b->x / width, NAME (x_max), G_TYPE_DOUBLE, (b->x + b->width) / width,
          NAME (y_min), G_TYPE_DOUBLE, b->y / height, NAME (y_max),
          G_TYPE_DOUBLE, (b->y + b->height) / height, NAME (confidence),
          G_TYPE_DOUBLE, confidence (object), NAME (area), G_TYPE_UINT,
          object->area, NULL));
  if (object->id == 0)
    return;

  gst_video_region_of_interest_meta_add_param (meta,
      gst_structure_new_id (
          NAME (object_id), NAME (id), G_TYPE_INT, object->id, NULL));
  gst_video_region_of_interest_meta_add_param (
      meta, gst_cl_object_write_track (object));
}

G_GNUC_END_IGNORE_DEPRECATIONS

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
        o->box.width, o->box.height, confidence (o), &boxes[i]);
  }

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *o = &g_array_index (objects, GstClObject, i);
    GstAnalyticsTrackingMtd track;

    if (o->id == 0)
      continue;

    GstClockTime age =
        MIN (o->age / now->speed * GST_SECOND + 0.5, now->running_time);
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
    GArray *objects, const GstClMoment *now)
{
  if (objects->len == 0)
    return;

  gint first = next_id (buffer);
  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    object->region = first + i;
    attach_region (buffer, info, object, object->region);
  }
  if (now && g_array_index (objects, GstClObject, 0).has_id)
    gst_cl_objects_keep (buffer, info, objects, now);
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
    GstClObject object = { .box = { r->x, r->y, r->width, r->height },
      .area = r->area };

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

static void
label_region (GstVideoRegionOfInterestMeta *region, const GstClLabel *label,
    const gchar *model_name)
{
  GstStructure *param =
      gst_video_region_of_interest_meta_get_param (region, "classification");

  if (!param) {
    param = gst_structure_new_empty ("classification");
    gst_video_region_of_interest_meta_add_param (region, param);
  }
  write_label (param, label);
  /* DL Streamer's gvametaconvert passes over a label that has none. */
  gst_structure_set (param, "model_name", G_TYPE_STRING, model_name, NULL);
  if (label->name)
    region->roi_type = g_quark_from_static_string (label->name);
}

#ifdef HAVE_ANALYTICS
/* DL Streamer reads the class that a detection contains, and GStreamer's
 * objectdetectionoverlay the first of those that it relates to. DL Streamer
 * takes the latter for the detector's list of classes, and some versions fail
 * unless the detection's own type is on it. */
static void
label_detection (GstBuffer *buffer, const GstClObject *object)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;
  GstAnalyticsClsMtd contained, related;

  if (!gst_analytics_relation_meta_get_od_mtd (
          meta, object->detection, &detection))
    return;

  GQuark names[] = { g_quark_from_static_string (object->label.name),
    gst_analytics_od_mtd_get_obj_type (&detection) };
  gfloat levels[] = { object->label.confidence, 0 };
  if (!gst_analytics_relation_meta_add_cls_mtd (
          meta, 1, levels, names, &contained) ||
      !gst_analytics_relation_meta_add_cls_mtd (meta,
          names[1] && names[1] != names[0] ? 2 : 1, levels, names, &related))
    return;
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_CONTAIN, detection.id, contained.id);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF, contained.id, detection.id);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, related.id);
}
#endif

void
gst_cl_objects_attach_labels (GstBuffer *buffer, const GstVideoInfo *info,
    GArray *objects, const gchar *model_name, const GstClMoment *now)
{
  gpointer state = NULL;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    /* The objects are in the order of the regions, and then come the others. */
    GstVideoRegionOfInterestMeta *region =
        object->region >= 0 ? next_region (buffer, &state) : NULL;

    if (object->has_id && region)
      label_region (region, &object->label, model_name);
#ifdef HAVE_ANALYTICS
    if (object->has_id && object->has_detection && object->label.name)
      label_detection (buffer, object);
#endif
  }
  if (objects->len > 0)
    gst_cl_objects_keep (buffer, info, objects, now);
}
