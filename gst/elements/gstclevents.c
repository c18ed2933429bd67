/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clevents
 * @title: clevents
 *
 * Turns tracked boxes into the `motion` messages and events of clmotion, for
 * when something stands between the tracker and the decision. It can choose
 * objects by their labels, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m v4l2src ! clconvert ! clmotion post-messages=false \
 *     ! clclassify model=yolox_nano.onnx ! clevents only=person ! fakesink
 * ]|
 *
 * Since: 0.3
 */

#include "gst/analytics/gstclstillness.h"
#include "gst/base/gstclarraymeta.h"
#include "gst/base/gstclboxes.h"
#include "gst/base/gstcleventsource.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstclsettings.h"
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (GstClEvents, gst_cl_events_element, GST,
    CL_EVENTS_ELEMENT, GstBaseTransform)

struct _GstClEvents {
  GstBaseTransform parent;

  GstClEventSource events;

  /* The streaming thread's. */
  GstVideoInfo info;
  GstClIdCheck ids;
  GstClOnlyCheck only;
  GstClStillness stillness;
};

#define parent_class gst_cl_events_element_parent_class
G_DEFINE_TYPE (GstClEvents, gst_cl_events_element, GST_TYPE_BASE_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clevents, "clevents", GST_RANK_NONE, gst_cl_events_element_get_type ());

static void
before_transform (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClockTime time = trans->segment.format == GST_FORMAT_TIME ?
      gst_segment_to_stream_time (
          &trans->segment, GST_FORMAT_TIME, buffer->pts) :
      GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (trans), time);
}

static GstFlowReturn
transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClEvents *self = GST_CL_EVENTS_ELEMENT (trans);
  const GstClMoment *now = &self->events.time.now;
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) objects = NULL;

  GST_OBJECT_LOCK (self);
  gst_cl_event_source_read_settings (&self->events);
  GST_OBJECT_UNLOCK (self);
  if (!gst_cl_judge_report (&self->events.judge, self, &error)) {
    GST_ELEMENT_ERROR (
        self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    return GST_FLOW_ERROR;
  }

  gst_cl_event_source_begin (&self->events, buffer, &self->info);
  if (!gst_cl_buffer_is_skipped (buffer)) {
    objects = gst_cl_boxes_read (buffer, &self->info, &trans->segment, now);
    gst_cl_stillness_step (&self->stillness, objects, now);
  }
  gst_cl_boxes_check_only (&self->only, self, self->events.filter, objects);
  if (objects && self->events.filter)
    gst_cl_boxes_check_ids (&self->ids, self, objects);

  gpointer state = NULL;
  const GstClArrayMeta *hidden =
      gst_cl_array_meta_next (buffer, GST_CL_ARRAY_HIDDEN, &state);
  return gst_cl_event_source_end (
      &self->events, objects, hidden ? hidden->array : NULL, &self->info);
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  return gst_cl_boxes_read_caps (&GST_CL_EVENTS_ELEMENT (trans)->info, incaps);
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClEvents *self = GST_CL_EVENTS_ELEMENT (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM &&
      gst_event_has_name (event, "motion")) {
    gst_event_unref (event);
    return TRUE;
  }
  if (gst_cl_event_is_end (event))
    gst_cl_boxes_check_ids (&self->ids, self, NULL);
  if (gst_cl_event_is_offline (event))
    gst_cl_stillness_clear (&self->stillness);
  return gst_cl_event_source_sink_event (&self->events, event, parent_class);
}

static gboolean
stop (GstBaseTransform *trans)
{
  GstClEvents *self = GST_CL_EVENTS_ELEMENT (trans);

  gst_cl_event_source_stop (&self->events);
  gst_cl_stillness_clear (&self->stillness);
  self->ids = (GstClIdCheck){ 0 };
  gst_cl_only_check_clear (&self->only);
  return TRUE;
}

static void
reset (GstClEvents *self)
{
  gst_cl_event_source_reset (&self->events);
}

static void
finalize (GObject *object)
{
  gst_cl_event_source_clear (&GST_CL_EVENTS_ELEMENT (object)->events);
  gst_cl_settings_clear (object);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

static void
gst_cl_events_element_class_init (GstClEventsClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Events from objects", "Filter/Analyzer/Video",
      "Posts when tracked objects begin and finish moving", GST_CL_AUTHOR);
  gst_cl_boxes_add_pads (klass);
  gst_cl_metas_register ();
  gst_cl_event_source_install (klass, offsetof (GstClEvents, events));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClEvents, events.only),
      g_param_spec_string ("only", "Only",
          "Only objects with one of these labels or categories, between "
          "commas, make events",
          NULL, GST_CL_PARAM_LIVE));

  /**
   * GstClEvents::reset:
   *
   * Finishes the open event.
   *
   * Since: 0.3
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (reset), NULL, NULL, NULL,
      G_TYPE_NONE, 0);

  G_OBJECT_CLASS (klass)->finalize = finalize;
  trans_class->stop = stop;
  trans_class->set_caps = set_caps;
  trans_class->sink_event = sink_event;
  trans_class->before_transform = before_transform;
  trans_class->transform_ip = transform_ip;
}

static void
gst_cl_events_element_init (GstClEvents *self)
{
  gst_cl_settings_init (self);
  gst_cl_event_source_init (&self->events, self);
  self->events.with_labels = TRUE;
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
