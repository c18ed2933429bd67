/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmovedboxes.h"

#include <math.h>

#include "gstclarraymeta.h"
#include "gstclboxes.h"
#include "gstclregionmeta.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* Takes a distance in the frame to one in the output. */
static void
turn (const GstClMove *move, gdouble *x, gdouble *y)
{
  const GstClView *v = &move->view;
  gdouble across = *x * v->across_x + *y * v->across_y,
          down = *x * v->down_x + *y * v->down_y;

  *x = across * move->to->width / v->width;
  *y = down * move->to->height / v->height;
}

/* Every pixel of the output that @box touches. It may lie outside. */
static GstClBox
move_box (const GstClMove *move, GstClBox box)
{
  const GstClView *v = &move->view;
  /* The corner at which the view starts. */
  gdouble left = v->left + (v->across_x + v->down_x < 0),
          top = v->top + (v->across_y + v->down_y < 0);
  gdouble x[2] = { box.x - left, box.x - left + box.width },
          y[2] = { box.y - top, box.y - top + box.height };

  /* Far enough outside every frame, and with room in an int for a width. */
  const gdouble far = G_MAXINT / 4;
  for (guint i = 0; i < 2; i++) {
    turn (move, &x[i], &y[i]);
    x[i] = CLAMP (x[i], -far, far);
    y[i] = CLAMP (y[i], -far, far);
  }
  box.x = floor (MIN (x[0], x[1]));
  box.y = floor (MIN (y[0], y[1]));
  box.width = ceil (MAX (x[0], x[1])) - box.x;
  box.height = ceil (MAX (y[0], y[1])) - box.y;
  return box;
}

/* Moves @box and cuts it to the output. FALSE if nothing is left. */
static gboolean
move_and_cut (const GstClMove *move, GstClBox *box)
{
  const GstClBox whole = move_box (move, *box);

  box->x = CLAMP (whole.x, 0, move->to->width);
  box->y = CLAMP (whole.y, 0, move->to->height);
  box->width = CLAMP (whole.x + whole.width, 0, move->to->width) - box->x;
  box->height = CLAMP (whole.y + whole.height, 0, move->to->height) - box->y;
  return box->width > 0 && box->height > 0;
}

/* An earlier box that was outside the picture stays, empty, at its edge. */
static gboolean
move_object (const GstClMove *move, GstClObject *object)
{
  gdouble before = (gdouble) object->box.width * object->box.height;

  if (!move_and_cut (move, &object->box))
    return FALSE;
  object->area *= object->box.width * object->box.height / MAX (before, 1);
  turn (move, &object->vx, &object->vy);
  move_and_cut (move, &object->onset.box);
  for (guint i = 0; object->path && i < object->path->len; i++)
    move_and_cut (move, &g_array_index (object->path, GstClWaypoint, i).box);
  return TRUE;
}

/* Gives @param those of the fields of @update that it has already. */
static void
update_param (GstStructure *param, const GstStructure *update)
{
  for (gint i = 0; i < gst_structure_n_fields (update); i++) {
    const gchar *name = gst_structure_nth_field_name (update, i);

    if (gst_structure_has_field (param, name))
      gst_structure_set_value (
          param, name, gst_structure_get_value (update, name));
  }
}

static void
move_detection (const GstClMove *move, const GstVideoRegionOfInterestMeta *old,
    const GstClBox *b, GstStructure *param)
{
  gdouble width = move->to->width, height = move->to->height;
  guint area = 0;

  gst_structure_get_uint (param, "area", &area);
  area = lround ((gdouble) area * b->width * b->height / old->w / old->h);
  g_autoptr (GstStructure) update =
      gst_structure_new ("detection", "x_min", G_TYPE_DOUBLE, b->x / width,
          "x_max", G_TYPE_DOUBLE, (b->x + b->width) / width, "y_min",
          G_TYPE_DOUBLE, b->y / height, "y_max", G_TYPE_DOUBLE,
          (b->y + b->height) / height, "area", G_TYPE_UINT, area, NULL);
  update_param (param, update);
}

static void
attach_region (const GstClMove *move, GstBuffer *output,
    const GstVideoRegionOfInterestMeta *old, const GstClObject *object)
{
  const GstClBox *b = &object->box;
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta_id (
          output, old->roi_type, b->x, b->y, b->width, b->height);

  region->id = old->id;
  region->parent_id = old->parent_id;
  for (const GList *link = old->params; link; link = link->next) {
    GstStructure *param = gst_structure_copy (link->data);

    if (gst_structure_has_name (param, "detection")) {
      move_detection (move, old, b, param);
    } else if (gst_structure_has_name (param, "track")) {
      g_autoptr (GstStructure) track = gst_cl_object_write_track (object);

      update_param (param, track);
    }
    gst_video_region_of_interest_meta_add_param (region, param);
  }
}

#ifdef HAVE_ANALYTICS
static gboolean
copy_classes (GstAnalyticsClsMtd *old, GstAnalyticsRelationMeta *to,
    GstAnalyticsMtd *copy)
{
  gsize count = gst_analytics_cls_mtd_get_length (old);
  g_autofree gfloat *levels = g_new (gfloat, count);
  g_autofree GQuark *names = g_new (GQuark, count);

  for (gsize i = 0; i < count; i++) {
    levels[i] = gst_analytics_cls_mtd_get_level (old, i);
    names[i] = gst_analytics_cls_mtd_get_quark (old, i);
  }
  return gst_analytics_relation_meta_add_cls_mtd (
      to, count, levels, names, copy);
}

/* FALSE for a box outside the picture, and for kinds that cannot be moved. */
static gboolean
move_mtd (const GstClMove *move, GstAnalyticsMtd *old,
    GstAnalyticsRelationMeta *to, GstAnalyticsMtd *copy)
{
  GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type (old);
  GstClockTime first_seen, last_seen;
  gboolean lost;
  guint64 id;
  GstClBox b;
  gfloat confidence;

  if (type == gst_analytics_cls_mtd_get_mtd_type ())
    return copy_classes (old, to, copy);
  if (type == gst_analytics_od_mtd_get_mtd_type ())
    return gst_analytics_od_mtd_get_location (
               old, &b.x, &b.y, &b.width, &b.height, &confidence) &&
        move_and_cut (move, &b) &&
        gst_analytics_relation_meta_add_od_mtd (to,
            gst_analytics_od_mtd_get_obj_type (old), b.x, b.y, b.width,
            b.height, confidence, copy);
  return type == gst_analytics_tracking_mtd_get_mtd_type () &&
      gst_analytics_tracking_mtd_get_info (
          old, &id, &first_seen, &last_seen, &lost) &&
      gst_analytics_relation_meta_add_tracking_mtd (to, id, first_seen, copy) &&
      gst_analytics_tracking_mtd_update_last_seen (copy, last_seen) &&
      (!lost || gst_analytics_tracking_mtd_set_lost (copy));
}

static void
move_analytics (const GstClMove *move, GstBuffer *input, GstBuffer *output)
{
  GstAnalyticsRelationMeta *from =
      gst_buffer_get_analytics_relation_meta (input);

  if (!from)
    return;

  GstAnalyticsRelationMeta *to =
      gst_buffer_add_analytics_relation_meta (output);
  gsize count = gst_analytics_relation_get_length (from);
  g_autofree GstAnalyticsMtd *copies = g_new0 (GstAnalyticsMtd, count);

  for (guint i = 0; i < count; i++) {
    GstAnalyticsMtd old;

    if (!gst_analytics_relation_meta_get_mtd (
            from, i, GST_ANALYTICS_MTD_TYPE_ANY, &old) ||
        !move_mtd (move, &old, to, &copies[i]))
      copies[i].meta = NULL;
  }
  for (guint i = 0; i < count; i++) {
    for (guint j = 0; copies[i].meta && j < count; j++) {
      GstAnalyticsRelTypes relation =
          gst_analytics_relation_meta_get_relation (from, i, j);

      if (copies[j].meta && relation != GST_ANALYTICS_REL_TYPE_NONE)
        gst_analytics_relation_meta_set_relation (
            to, relation, copies[i].id, copies[j].id);
    }
  }
}
#endif

gboolean
gst_cl_boxes_are_in (const GstMeta *meta)
{
#ifdef HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return TRUE;
#endif
  return meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE ||
      gst_cl_meta_is_array (meta);
}

void
gst_cl_boxes_move (const GstClMove *move, GstBuffer *input, GstBuffer *output,
    const GstSegment *segment, const GstClMoment *now)
{
  g_autoptr (GArray) objects =
      gst_cl_boxes_read (input, move->from, segment, now);
  gboolean has_ids = FALSE;
  gpointer state = NULL;

  /* The objects are in the order of the regions, and then come the others. */
  for (guint i = 0; i < objects->len;) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);
    GstMeta *region = object->region < 0 ?
        NULL :
        gst_buffer_iterate_meta_filtered (
            input, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);

    has_ids |= object->has_id;
    if (!move_object (move, object)) {
      g_array_remove_index (objects, i);
      continue;
    }
    if (region)
      attach_region (
          move, output, (GstVideoRegionOfInterestMeta *) region, object);
    i++;
  }
  if (has_ids)
    gst_cl_objects_keep (output, move->to, objects, now);
#ifdef HAVE_ANALYTICS
  move_analytics (move, input, output);
#endif
}
