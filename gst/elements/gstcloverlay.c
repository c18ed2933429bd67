/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cloverlay
 * @title: cloverlay
 *
 * Draws each box with its label and id, in a colour for each category, and the
 * trail behind it. It needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! clconvert ! clmotion \
 *     ! clclassify model=yolox_nano.onnx ! cloverlay ! videoconvert \
 *     ! autovideosink
 * ]|
 *
 * Since: 0.3
 */

#include "gst/base/gstclboxes.h"
#include "gst/base/gstcldrawing.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstclsettings.h"
#include "gstclelements.h"

/* A trail shows this much of the past, and has a point at most this often. */
#define TRAIL_TIME (3 * GST_SECOND)
#define TRAIL_STEP (GST_SECOND / 6)

typedef struct {
  gboolean ids, labels, trails;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstClOverlay, gst_cl_overlay, GST, CL_OVERLAY, GstBaseTransform)

struct _GstClOverlay {
  GstBaseTransform parent;

  /* Under the object lock. */
  Settings settings;

  /* The streaming thread's. */
  GstVideoInfo info;
  GstClTimeline time;
  /* The last analysed frame's array of GstClObject, and by each id an array of
   * GstClWaypoint. */
  GArray *objects;
  GHashTable *trails;
  gboolean cannot_draw;
};

#define parent_class gst_cl_overlay_parent_class
G_DEFINE_TYPE (GstClOverlay, gst_cl_overlay, GST_TYPE_BASE_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    cloverlay, "cloverlay", GST_RANK_NONE, gst_cl_overlay_get_type ());

/* Drops a trail's old points. Returns whether none is left. */
static gboolean
shorten (gpointer id, gpointer data, gpointer now)
{
  GArray *trail = data;

  while (trail->len > 0 &&
      *(GstClockTime *) now -
              g_array_index (trail, GstClWaypoint, 0).when.elapsed >
          TRAIL_TIME)
    g_array_remove_index (trail, 0);
  return trail->len == 0;
}

static void
extend_trails (GstClOverlay *self)
{
  for (guint i = 0; i < self->objects->len; i++) {
    const GstClObject *object = &g_array_index (self->objects, GstClObject, i);
    GArray *trail =
        g_hash_table_lookup (self->trails, GINT_TO_POINTER (object->id));
    GstClWaypoint here = { .when = self->time.now, .box = object->box };

    if (!object->has_id)
      continue;
    if (!trail) {
      trail = g_array_new (FALSE, FALSE, sizeof here);
      g_hash_table_insert (self->trails, GINT_TO_POINTER (object->id), trail);
    }
    if (trail->len == 0 ||
        here.when.elapsed -
                g_array_index (trail, GstClWaypoint, trail->len - 1)
                    .when.elapsed >=
            TRAIL_STEP)
      g_array_append_val (trail, here);
  }
  g_hash_table_foreach_remove (self->trails, shorten, &self->time.now.elapsed);
}

static void
draw (GstClOverlay *self, GstVideoFrame *frame)
{
  Settings settings;

  GST_CL_SNAPSHOT (self, settings, settings);
  for (guint i = 0; settings.trails && i < self->objects->len; i++) {
    const GstClObject *object = &g_array_index (self->objects, GstClObject, i);
    const GArray *trail =
        g_hash_table_lookup (self->trails, GINT_TO_POINTER (object->id));

    if (trail && object->has_id)
      gst_cl_draw_trail (frame, object, trail);
  }
  gst_cl_draw_objects (frame, self->objects, settings.ids, settings.labels);
}

static void
before_transform (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClOverlay *self = GST_CL_OVERLAY (trans);

  gst_cl_timeline_frame (&self->time, &trans->segment, &self->info, buffer);
  if (!gst_cl_buffer_is_skipped (buffer)) {
    g_clear_pointer (&self->objects, g_array_unref);
    self->objects = gst_cl_boxes_read (
        buffer, &self->info, &trans->segment, &self->time.now);
    extend_trails (self);
  }
  gst_base_transform_set_passthrough (
      trans, self->cannot_draw || !self->objects || self->objects->len == 0);
}

static GstFlowReturn
transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClOverlay *self = GST_CL_OVERLAY (trans);
  g_autoptr (GError) error = NULL;
  GstVideoFrame frame;

  if (gst_cl_canvas_map (&frame, buffer, &self->info, &error)) {
    draw (self, &frame);
    gst_video_frame_unmap (&frame);
  } else {
    self->cannot_draw = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, WRITE, ("%s", error->message), (NULL));
  }
  return GST_FLOW_OK;
}

static void
forget (GstClOverlay *self)
{
  g_clear_pointer (&self->objects, g_array_unref);
  g_hash_table_remove_all (self->trails);
  gst_cl_timeline_restart (&self->time);
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClOverlay *self = GST_CL_OVERLAY (trans);

  forget (self);
  self->cannot_draw = FALSE;
  return gst_cl_boxes_read_caps (&self->info, incaps);
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
      gst_cl_event_is_offline (event))
    forget (GST_CL_OVERLAY (trans));
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
stop (GstBaseTransform *trans)
{
  forget (GST_CL_OVERLAY (trans));
  return TRUE;
}

static void
finalize (GObject *object)
{
  g_hash_table_unref (GST_CL_OVERLAY (object)->trails);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define SETTING(field) GST_CL_FIELD (GstClOverlay, settings.field)

static void
gst_cl_overlay_class_init (GstClOverlayClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Object overlay", "Filter/Effect/Video", "Draws boxes, labels and trails",
      GST_CL_AUTHOR);
  gst_cl_boxes_add_pads (klass);
  gst_cl_metas_register ();
  gst_cl_settings_install (klass, SETTING (ids),
      g_param_spec_boolean (
          "ids", "Ids", "Write each object's id", TRUE, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, SETTING (labels),
      g_param_spec_boolean ("labels", "Labels", "Write each object's label",
          TRUE, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, SETTING (trails),
      g_param_spec_boolean ("trails", "Trails",
          "Draw where each object has just been", TRUE, GST_CL_PARAM_LIVE));

  G_OBJECT_CLASS (klass)->finalize = finalize;
  trans_class->stop = stop;
  trans_class->set_caps = set_caps;
  trans_class->sink_event = sink_event;
  trans_class->before_transform = before_transform;
  trans_class->transform_ip = transform_ip;
  trans_class->transform_ip_on_passthrough = FALSE;
}

static void
gst_cl_overlay_init (GstClOverlay *self)
{
  gst_cl_settings_init (self);
  self->trails =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
