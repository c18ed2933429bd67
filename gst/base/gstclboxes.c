/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclboxes.h"

#include <math.h>
#include <string.h>

#include "gstclarraymeta.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* The frames with boxes after which any tracker would have given an id. */
#define PATIENCE_FRAMES 30

typedef struct {
  GstBuffer *buffer;
  const GstVideoInfo *info;
  const GstSegment *segment;
  const GstClMoment *now;
} Frame;

/* Whether @value is <running-time, x, y, width, height>, with numbers of any
 * type. */
static gboolean
read_waypoint (const Frame *frame, const GValue *value, GstClWaypoint *waypoint)
{
  gint64 numbers[5];

  if (!GST_VALUE_HOLDS_ARRAY (value) ||
      gst_value_array_get_size (value) != G_N_ELEMENTS (numbers))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    GValue number = G_VALUE_INIT;

    if (!g_value_transform (gst_value_array_get_value (value, i),
            g_value_init (&number, G_TYPE_INT64)))
      return FALSE;
    numbers[i] = g_value_get_int64 (&number);
  }
  *waypoint = (GstClWaypoint){
    .when = gst_cl_moment_before (frame->now, frame->segment, numbers[0]),
    .box = { numbers[1], numbers[2], numbers[3], numbers[4] },
  };
  return TRUE;
}

static void
read_track (const Frame *frame, const GstStructure *track, GstClObject *object)
{
  const GValue *points = gst_structure_get_value (track, "path");
  GstClWaypoint waypoint;

  gst_structure_get_boolean (track, "moving", &object->moving);
  gst_structure_get_double (track, "age", &object->age);
  gst_structure_get_double (track, "vx", &object->vx);
  gst_structure_get_double (track, "vy", &object->vy);
  gst_structure_get_double (track, "score", &object->score);
  object->has_track =
      gst_structure_get_double (track, "still", &object->still_for) &&
      read_waypoint (
          frame, gst_structure_get_value (track, "onset"), &object->onset);
  /* It was before this element's first frame. */
  if (object->onset.when.elapsed > frame->now->elapsed)
    object->onset.when.elapsed = 0;
  if (!GST_VALUE_HOLDS_ARRAY (points))
    return;

  object->path = g_array_new (FALSE, FALSE, sizeof waypoint);
  for (guint i = 0; i < gst_value_array_get_size (points); i++) {
    if (read_waypoint (frame, gst_value_array_get_value (points, i), &waypoint))
      g_array_append_val (object->path, waypoint);
  }
}

/* A detector names a box by its type, and the boxes of this plugin are
 * `motion`. */
static GstClLabel
label_from_name (const gchar *name)
{
  if (!name || g_str_equal (name, "motion") ||
      gst_cl_category_of (name) == GST_CL_CATEGORY_UNKNOWN)
    return (GstClLabel){ 0 };

  g_autofree gchar *valid = g_utf8_make_valid (name, -1);
  return (GstClLabel){ .name = g_intern_string (valid),
    .category = gst_cl_category_of (valid) };
}

static GstClLabel
read_classification (const GstStructure *param)
{
  GstClLabel label =
      label_from_name (gst_structure_get_string (param, "label"));
  const gchar *category = gst_structure_get_string (param, "category");
  gboolean settled = TRUE;

  if (label.name && category)
    label.category = gst_cl_category_of (category);
  gst_structure_get_double (param, "confidence", &label.confidence);
  gst_structure_get_boolean (param, "settled", &settled);
  label.pending = !settled;
  return label;
}

/* Brings a @waypoint of @meta to this frame's size and this element's clock. */
static void
adapt (const Frame *frame, const GstClArrayMeta *meta, GstClWaypoint *waypoint)
{
  gdouble across = (gdouble) frame->info->width / meta->width,
          down = (gdouble) frame->info->height / meta->height;
  const GstClBox box = waypoint->box;

  waypoint->box = (GstClBox){ lround (box.x * across), lround (box.y * down),
    ceil (box.width * across), ceil (box.height * down) };
  waypoint->when.elapsed = frame->now->elapsed -
      MIN (meta->elapsed - waypoint->when.elapsed, frame->now->elapsed);
}

/* Fills in what our own elements last said of @object. */
static gboolean
recall (const Frame *frame, GstClObject *object)
{
  const GstClArrayMeta *meta, *source = NULL;
  const GstClObject *found = NULL;
  gpointer state = NULL;

  while ((meta = gst_cl_array_meta_next (
              frame->buffer, GST_CL_ARRAY_OBJECTS, &state))) {
    for (guint i = 0; i < meta->array->len; i++) {
      const GstClObject *known = &g_array_index (meta->array, GstClObject, i);

      if (object->has_id ?
              known->has_id && known->id == object->id :
              known->region == object->region && known->region >= 0 &&
                  object->label.name == known->label.name) {
        found = known;
        source = meta;
      }
    }
  }
  if (!found)
    return FALSE;

  const GstClObject seen = *object;
  *object = *found;
  object->box = seen.box;
  object->region = seen.region;
  object->label =
      seen.label.name && !found->label.name ? seen.label : found->label;
  object->path = found->path ? g_array_copy (found->path) : NULL;
  adapt (frame, source, &object->onset);
  for (guint i = 0; object->path && i < object->path->len; i++)
    adapt (frame, source, &g_array_index (object->path, GstClWaypoint, i));
  return TRUE;
}

static GstClObject
new_object (const Frame *frame, GstClBox box, gint region, GQuark type)
{
  return (GstClObject){
    .box = box,
    .moving = TRUE,
    .onset = { .when = *frame->now, .box = box },
    .label = label_from_name (g_quark_to_string (type)),
    .region = region,
  };
}

static GstClObject
read_region (const Frame *frame, GstVideoRegionOfInterestMeta *meta)
{
  /* Detectors store a corner above or left of the frame as a negative int. */
  GstClObject object =
      new_object (frame, (GstClBox){ meta->x, meta->y, meta->w, meta->h },
          MAX (meta->id, 0), meta->roi_type);
  const GstStructure *id = gst_video_region_of_interest_meta_get_param (
                         meta, "object_id"),
                     *track = gst_video_region_of_interest_meta_get_param (
                         meta, "track"),
                     *classification =
                         gst_video_region_of_interest_meta_get_param (
                             meta, "classification");

  object.has_id = id && gst_structure_get_int (id, "id", &object.id);
  if (!recall (frame, &object) && track)
    read_track (frame, track, &object);
  if (classification)
    object.label = read_classification (classification);
  return object;
}

#ifdef HAVE_ANALYTICS
static void
read_analytics (const Frame *frame, GArray *objects)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (frame->buffer);
  const guint regions = objects->len;
  GstAnalyticsODMtd detection;
  gpointer state = NULL;

  while (meta &&
      gst_analytics_relation_meta_iterate (
          meta, &state, gst_analytics_od_mtd_get_mtd_type (), &detection)) {
    GstAnalyticsTrackingMtd track;
    GstClockTime first_seen, last_seen;
    gboolean lost;
    guint64 id;
    GstClBox box;
    gfloat confidence;

    gst_analytics_od_mtd_get_location (
        &detection, &box.x, &box.y, &box.width, &box.height, &confidence);
    GstClObject object = new_object (
        frame, box, -1, gst_analytics_od_mtd_get_obj_type (&detection));
    object.has_id =
        gst_analytics_relation_meta_get_direct_related (meta, detection.id,
            GST_ANALYTICS_REL_TYPE_ANY,
            gst_analytics_tracking_mtd_get_mtd_type (), NULL, &track) &&
        gst_analytics_tracking_mtd_get_info (
            &track, &id, &first_seen, &last_seen, &lost);
    object.id = object.has_id ? id & G_MAXINT : 0;

    GstClObject *twin = NULL;
    for (guint i = 0; i < regions && !twin; i++) {
      GstClObject *region = &g_array_index (objects, GstClObject, i);

      if (object.has_id && region->has_id ?
              region->id == object.id :
              memcmp (&region->box, &box, sizeof box) == 0)
        twin = region;
    }
    if (!twin) {
      recall (frame, &object);
      g_array_append_val (objects, object);
      twin = &g_array_index (objects, GstClObject, objects->len - 1);
    } else if (!twin->has_id) {
      twin->id = object.id;
      twin->has_id = object.has_id;
    }
    twin->detection = detection.id;
    twin->has_detection = TRUE;
  }
}
#endif

GArray *
gst_cl_boxes_read (GstBuffer *buffer, const GstVideoInfo *info,
    const GstSegment *segment, const GstClMoment *now)
{
  const Frame frame = {
    .buffer = buffer,
    .info = info,
    .segment = segment,
    .now = now,
  };
  GArray *objects = gst_cl_objects_new ();
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstClObject object =
        read_region (&frame, (GstVideoRegionOfInterestMeta *) meta);

    g_array_append_val (objects, object);
  }
#ifdef HAVE_ANALYTICS
  read_analytics (&frame, objects);
#endif
  return objects;
}

void
gst_cl_boxes_check_ids (
    GstClIdCheck *self, gpointer element, const GArray *objects)
{
  for (guint i = 0; objects && i < objects->len; i++)
    self->is_done |= g_array_index (objects, GstClObject, i).has_id;
  if (self->is_done)
    return;

  self->frames_without += objects && objects->len > 0;
  self->is_done = self->frames_without >= (objects ? PATIENCE_FRAMES : 1);
  if (self->is_done)
    GST_ELEMENT_WARNING (element, STREAM, FORMAT,
        ("%s gets boxes, but none has an id. It needs a tracker before it, "
         "such as clmotion with report=objects.",
            GST_OBJECT_NAME (element)),
        (NULL));
}

/* The source pad that feeds @pad's element, or NULL unless there is just one.
 */
static GstPad *
find_feeder (GstPad *pad)
{
  g_autoptr (GstIterator) links = gst_pad_iterate_internal_links (pad);
  g_auto (GValue) first = G_VALUE_INIT, second = G_VALUE_INIT;

  return links && gst_iterator_next (links, &first) == GST_ITERATOR_OK &&
          gst_iterator_next (links, &second) == GST_ITERATOR_DONE ?
      gst_pad_get_peer (g_value_get_object (&first)) :
      NULL;
}

static gboolean
is_of_class (GstElement *element, const gchar *word)
{
  const gchar *klass =
      gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  return klass && strstr (klass, word);
}

/* Whether @element could be someone's detector. No class of element means that,
 * so it is any but a converter, unless it is from a package that has none. */
static gboolean
may_detect (GstElement *element)
{
  static const gchar *const harmless[] = { "gstreamer", "gst-plugins-base",
    "gst-plugins-good", NULL };
  GstElementFactory *factory = gst_element_get_factory (element);
  g_autoptr (GstPlugin) plugin = factory ?
      gst_plugin_feature_get_plugin (GST_PLUGIN_FEATURE (factory)) :
      NULL;

  if (GST_IS_BIN (element) || is_of_class (element, "Converter"))
    return FALSE;
  return !plugin ||
      !(g_str_has_prefix (gst_plugin_get_name (plugin), "clvision") ||
          g_strv_contains (harmless, gst_plugin_get_source (plugin)));
}

static gboolean
is_a (GstElement *element, const gchar *name)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  return factory && g_str_equal (GST_OBJECT_NAME (factory), name);
}

/* The labels that boxes can have at @element, or NULL if there is no telling.
 * It goes by the elements upstream, since a query would pass through others'
 * detectors unnoticed. */
static GStrv
find_labels (GstElement *element)
{
  g_autoptr (GstPad) sink = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstPad) pad = gst_pad_get_peer (sink);
  gboolean has_ours = FALSE;
  GStrv labels;

  while (pad) {
    g_autoptr (GstPad) present = g_steal_pointer (&pad);
    /* The inner side of a bin's pad has none. */
    g_autoptr (GstElement) parent = gst_pad_get_parent_element (present);

    if (parent && is_a (parent, "clclassify")) {
      g_object_get (parent, "known-labels", &labels, NULL);
      return labels;
    }
    if (parent &&
        (is_of_class (parent, "Decoder") || is_of_class (parent, "Source")))
      break;
    if (parent && may_detect (parent))
      return NULL;
    has_ours |=
        parent && (is_a (parent, "clmotion") || is_a (parent, "clblobs"));
    pad = find_feeder (present);
  }
  return has_ours ? g_new0 (gchar *, 1) : NULL;
}

static gboolean
can_match (const gchar *word, GStrv labels)
{
  gchar *filter[] = { (gchar *) word, NULL };
  gboolean matches = gst_cl_only_takes (filter, &(GstClLabel){ 0 }, TRUE);

  for (guint i = 0; labels[i] && !matches; i++) {
    GstClLabel label = label_from_name (labels[i]);

    matches = gst_cl_only_takes (filter, &label, TRUE);
  }
  return matches;
}

/* Whether one of @objects has a label that is not among @labels, as when the
 * application attaches its own. */
static gboolean
has_other_label (const GArray *objects, GStrv labels)
{
  for (guint i = 0; objects && i < objects->len; i++) {
    const gchar *name = g_array_index (objects, GstClObject, i).label.name;
    g_autofree gchar *word = name ? gst_cl_only_fold (name) : NULL;

    if (word && !can_match (word, labels))
      return TRUE;
  }
  return FALSE;
}

void
gst_cl_boxes_check_only (
    GstClOnlyCheck *self, gpointer element, GStrv only, const GArray *objects)
{
  if (only && self->checked &&
      g_strv_equal (
          (const gchar *const *) only, (const gchar *const *) self->checked))
    return;

  g_auto (GStrv) before = g_steal_pointer (&self->checked);
  g_auto (GStrv) labels = only ? find_labels (element) : NULL;

  self->checked = g_strdupv (only);
  if (!labels || has_other_label (objects, labels))
    return;

  g_autofree gchar *list = g_strjoinv (", ", labels);
  for (guint i = 0; only[i]; i++) {
    if (can_match (only[i], labels) ||
        (before && g_strv_contains ((const gchar *const *) before, only[i])))
      continue;
    GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
        ("only: \"%s\" matches no object. %s%s", only[i],
            *labels ?
                "It takes unknown, and these labels and their categories: " :
                "With no clclassify upstream, all are unknown.",
            list),
        (NULL));
  }
}

void
gst_cl_only_check_clear (GstClOnlyCheck *self)
{
  g_clear_pointer (&self->checked, g_strfreev);
}

void
gst_cl_boxes_add_pads (gpointer klass)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE ("sink",
      GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw(ANY)"));
  static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw(ANY)"));

  gst_element_class_add_static_pad_template (klass, &sink);
  gst_element_class_add_static_pad_template (klass, &src);
}

gboolean
gst_cl_boxes_read_caps (GstVideoInfo *info, const GstCaps *caps)
{
  const GstStructure *s = gst_caps_get_structure (caps, 0);

  if (gst_video_info_from_caps (info, caps))
    return TRUE;
  gst_video_info_init (info);
  gst_structure_get_fraction (s, "framerate", &info->fps_n, &info->fps_d);
  return gst_structure_get_int (s, "width", &info->width) &&
      gst_structure_get_int (s, "height", &info->height);
}
