/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcleventsource.h"

#include "gstclmessages.h"
#include "gstclsettings.h"

static void
announce (const GstClEventNotice *notice, gpointer data)
{
  GstClEventSource *self = data;

  GST_OBJECT_LOCK (self->element);
  gboolean wanted = self->post_messages;
  GST_OBJECT_UNLOCK (self->element);
  if (!wanted)
    return;

  GstStructure *motion = gst_cl_message_new_motion (notice, self->with_labels);
  g_async_queue_push (self->outbox,
      gst_event_new_custom (
          GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_copy (motion)));
  gst_cl_message_post (self->element, motion);
}

static void
send_events (GstClEventSource *self)
{
  GstEvent *event;

  while ((event = g_async_queue_try_pop (self->outbox)))
    gst_pad_push_event (self->element->srcpad, event);
}

/* Counts a frame's @view, or with NULL a gap. Returns whether the gate is open.
 */
static gboolean
step (GstClEventSource *self, const GstClView *view, const GArray *hidden)
{
  /* Gaps can come before the first frame. */
  if (!self->judge.has_good) {
    GST_OBJECT_LOCK (self->element);
    self->current = self->settings;
    GST_OBJECT_UNLOCK (self->element);
  }

  gboolean open = gst_cl_events_step (
      self->events, &self->current.params, &self->time, view);
  if (!self->current.post_objects)
    gst_cl_roster_finish (self->roster);
  else if (!view || view->objects)
    gst_cl_roster_step (
        self->roster, &self->time.now, view ? view->objects : NULL, hidden);
  send_events (self);
  return open || !self->current.gate;
}

/* Whether the closed gate owes downstream its gap event of the second. */
static gboolean
gap_is_due (GstClEventSource *self)
{
  if (self->time.now.elapsed < self->next_gap)
    return FALSE;
  self->next_gap = self->time.now.elapsed + GST_SECOND;
  return TRUE;
}

gboolean
gst_cl_event_source_read_settings (GstClEventSource *self)
{
  gst_cl_shape_setting_check (
      &self->watch, "watch", GST_CL_SHAPES_ZONES, &self->judge);
  if (!gst_cl_judge_approves (&self->judge))
    return FALSE;

  self->current = self->settings;
  gst_cl_shape_setting_accept (&self->watch);
  g_strfreev (self->filter);
  self->filter = self->only ? gst_cl_only_parse (self->only) : NULL;
  return TRUE;
}

gboolean
gst_cl_event_source_begin (
    GstClEventSource *self, GstBuffer *buffer, const GstVideoInfo *info)
{
  gst_cl_timeline_frame (&self->time, &self->element->segment, info, buffer);
  return gst_cl_events_resume (self->events);
}

GstFlowReturn
gst_cl_event_source_end (GstClEventSource *self, GArray *objects,
    const GArray *hidden, const GstVideoInfo *info)
{
  GstPad *srcpad = self->element->srcpad;
  const GstClMoment *now = &self->time.now;
  GstClView view = {
    .objects = objects,
    .watch = self->watch.shapes,
    .width = info->width,
    .height = info->height,
    .only = self->filter,
  };
  if (step (self, &view, hidden)) {
    self->next_gap = 0;
    return GST_FLOW_OK;
  }
  if (gap_is_due (self))
    gst_pad_push_event (srcpad,
        gst_event_new_gap (
            GST_CLOCK_TIME_IS_VALID (now->pts) ? now->pts : now->running_time,
            now->duration));
  return GST_PAD_IS_FLUSHING (srcpad) ? GST_FLOW_FLUSHING :
                                        GST_BASE_TRANSFORM_FLOW_DROPPED;
}

gboolean
gst_cl_event_source_sink_event (
    GstClEventSource *self, GstEvent *event, gpointer parent_class)
{
  GstEventType type = GST_EVENT_TYPE (event);
  gboolean ends = gst_cl_event_is_end (event);

  if (ends || type == GST_EVENT_FLUSH_STOP) {
    gst_cl_events_finish (self->events);
    gst_cl_roster_finish (self->roster);
    gst_cl_timeline_restart (&self->time);
    self->next_gap = 0;
  }
  /* After a flush the pad is still flushing, so that finish goes out later. */
  if (ends)
    send_events (self);

  if (type == GST_EVENT_GAP) {
    gst_cl_timeline_gap (&self->time, &self->element->segment, event);
    if (!step (self, NULL, NULL) && !gap_is_due (self)) {
      gst_event_unref (event);
      return TRUE;
    }
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->sink_event (self->element, event);
}

void
gst_cl_event_source_reset (GstClEventSource *self)
{
  gst_cl_events_suspend (self->events);
}

void
gst_cl_event_source_stop (GstClEventSource *self)
{
  GstEvent *event;

  gst_cl_events_finish (self->events);
  gst_cl_roster_finish (self->roster);
  gst_cl_events_restart (self->events);
  while ((event = g_async_queue_try_pop (self->outbox)))
    gst_event_unref (event);
  self->time = (GstClTimeline){ 0 };
  self->next_gap = 0;
  gst_cl_shape_setting_clear (&self->watch);
  gst_cl_judge_clear (&self->judge);
  g_clear_pointer (&self->filter, g_strfreev);
}

void
gst_cl_event_source_init (GstClEventSource *self, gpointer element)
{
  self->element = element;
  self->post_messages = TRUE;
  self->events = gst_cl_events_new (announce, self);
  self->roster =
      gst_cl_roster_new (self->events, gst_cl_message_post_object, element);
  self->outbox = g_async_queue_new_full ((GDestroyNotify) gst_event_unref);
}

void
gst_cl_event_source_clear (GstClEventSource *self)
{
  gst_cl_roster_free (self->roster);
  gst_cl_events_free (self->events);
  g_async_queue_unref (self->outbox);
}

static GstClField
within (gsize offset, GstClField field)
{
  field.offset += offset;
  return field;
}

#define FIELD(field) within (offset, GST_CL_FIELD (GstClEventSource, field))

void
gst_cl_event_source_install (gpointer klass, gsize offset)
{
  gst_cl_settings_install (klass, FIELD (watch.text),
      g_param_spec_string ("watch", "Watch",
          "The only zones where an object's foot makes an event, from 0 to 1: "
          "NAME: x1,y1,x2,y2 or a polygon's corners, separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.params.min_frames),
      g_param_spec_uint ("min-frames", "Minimum frames",
          "Frames in a row with an object that begin an event (0: time "
          "decides)",
          0, G_MAXINT, 0, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.params.gap),
      g_param_spec_double ("gap", "Gap",
          "Seconds without an object that finish an event", 0, G_MAXINT, 2,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.params.still_time),
      g_param_spec_double ("still-time", "Still time",
          "Seconds after which an object that stays in one place no longer "
          "holds an event open (0: never)",
          0, G_MAXINT, 10, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.params.post_all_motion),
      g_param_spec_boolean ("post-all-motion", "Post all motion",
          "Post a message for each later frame of an event that has an object",
          FALSE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.post_objects),
      g_param_spec_boolean ("post-objects", "Post objects",
          "Post a message when an object appears, changes its label or leaves",
          FALSE, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.gate),
      g_param_spec_boolean ("gate", "Gate", "Pass frames only during events",
          FALSE, GST_CL_PARAM_NUMBER));
}
