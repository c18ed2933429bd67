/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolclips.h"

#include "toolerror.h"
#include "tooloutlet.h"

/* A packet that this many later ones have overtaken in the decoder is lost: 16
 * for reordering, and as many for threads, twice over. */
#define MAX_OVERTAKEN 64
/* Packets that wait for a decoder which gives nothing: a minute's worth. */
#define MAX_UNDATED 2000

struct _ToolClips {
  GstElement *record;
  GAsyncQueue *messages;
  GstPad *trigger, *analysed[GST_CL_MEDIA], *recorded[GST_CL_MEDIA];
  /* During tool_clips_begin(). */
  const gchar *name;

  /* Analysed video waits here for its times, once a packet has had no PTS. */
  GMutex lock;
  GQueue undated;
  gboolean has_undated;
};

static GstBusSyncReply
keep_message (GstBus *bus, GstMessage *message, gpointer messages)
{
  if (message->type &
      (GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR))
    g_async_queue_push (messages, message);
  else
    gst_message_unref (message);
  return GST_BUS_DROP;
}

static gchar *
format_name (GstElement *record, guint event, guint64 time, ToolClips *self)
{
  return g_strdup (self->name);
}

static GstPad *
open_pad (ToolClips *self, const gchar *name)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (self->record, name);

  if (!pad)
    pad = gst_element_request_pad_simple (self->record, name);
  return tool_outlet_new (pad);
}

ToolClips *
tool_clips_new (const ToolInput *input, GError **error)
{
  const ToolSettings *settings = input->settings;
  GstElement *record = tool_element_new ("clrecord", error);

  if (!record)
    return NULL;

  g_autoptr (GstBus) bus = gst_object_ref_sink (
      g_object_new (GST_TYPE_BUS, "enable-async", FALSE, NULL));
  g_autofree gchar *folder =
      g_build_filename (settings->clips, input->subfolder, NULL);
  ToolClips *self = g_new (ToolClips, 1);
  *self = (ToolClips){ gst_object_ref_sink (record),
    g_async_queue_new_full ((GDestroyNotify) gst_message_unref) };
  g_mutex_init (&self->lock);
  gst_bus_set_sync_handler (bus, keep_message, self->messages, NULL);
  gst_element_set_bus (record, bus);
  g_object_set (record, "folder", folder, "before", settings->before, "after",
      settings->after, NULL);
  g_signal_connect (record, "format-name", G_CALLBACK (format_name), self);
  tool_settings_apply (settings, record);
  if (gst_element_set_state (record, GST_STATE_PLAYING) ==
      GST_STATE_CHANGE_FAILURE) {
    g_autoptr (GstMessage) message = g_async_queue_pop (self->messages);
    g_autofree gchar *reason = tool_error_describe (message);

    tool_fail (error, TOOL_ERROR_FOLDER, "%s", reason);
    tool_clips_free (self);
    return NULL;
  }

  GstPad **main = input->record ? self->recorded : self->analysed;
  self->trigger = open_pad (self, "trigger");
  main[GST_CL_VIDEO] = open_pad (self, "video");
  main[GST_CL_SOUND] = open_pad (self, "audio");
  if (input->record) {
    self->analysed[GST_CL_VIDEO] = open_pad (self, "fallback_video");
    self->analysed[GST_CL_SOUND] = open_pad (self, "fallback_audio");
  }
  return self;
}

void
tool_clips_free (ToolClips *self)
{
  tool_clips_close (self);
  g_clear_pointer (&self->trigger, tool_outlet_free);
  for (guint i = 0; i < GST_CL_MEDIA; i++) {
    g_clear_pointer (&self->analysed[i], tool_outlet_free);
    g_clear_pointer (&self->recorded[i], tool_outlet_free);
  }
  gst_object_unref (self->record);
  g_async_queue_unref (self->messages);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* Under the lock. Passes on what is dated, and all that is below @number. */
static void
release (ToolClips *self, guint64 number)
{
  ToolPacket *packet;

  while ((packet = g_queue_peek_head (&self->undated)) &&
      (GST_BUFFER_PTS_IS_VALID (packet->buffer) || packet->number < number ||
          self->undated.length > MAX_UNDATED)) {
    tool_outlet_push (self->analysed[GST_CL_VIDEO], packet);
    tool_packet_free (g_queue_pop_head (&self->undated));
  }
}

void
tool_clips_add (ToolClips *self, const ToolPacket *packet)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (packet->medium == GST_CL_VIDEO)
    self->has_undated |= !GST_BUFFER_PTS_IS_VALID (packet->buffer);
  if (packet->medium == GST_CL_SOUND || !self->has_undated) {
    tool_outlet_push (self->analysed[packet->medium], packet);
    return;
  }

  ToolPacket *waiting = tool_packet_copy (packet);
  waiting->buffer = gst_buffer_make_writable (waiting->buffer);
  waiting->buffer->pts = GST_CLOCK_TIME_NONE;
  g_queue_push_tail (&self->undated, waiting);
  release (self, 0);
}

void
tool_clips_add_recorded (ToolClips *self, const ToolPacket *packet)
{
  tool_outlet_push (self->recorded[packet->medium], packet);
}

void
tool_clips_date (ToolClips *self, guint64 number, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (GList *link = self->undated.head; link; link = link->next) {
    ToolPacket *packet = link->data;

    if (packet->number == number) {
      packet->time = time;
      packet->buffer->pts = 0;
      break;
    }
  }
  release (self, number - MIN (number, MAX_OVERTAKEN));
}

/* The events are made afresh, since a camera's numbers go on from one reading
 * to the next. */
static void
send_motion (ToolClips *self, const gchar *kind, guint event, guint64 time)
{
  gst_pad_push_event (self->trigger,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
          gst_structure_new ("motion", "running-time", G_TYPE_UINT64, time,
              "event", G_TYPE_UINT, event, kind, G_TYPE_UINT64, time, NULL)));
}

void
tool_clips_begin (
    ToolClips *self, guint event, GstClockTimeDiff time, const gchar *name)
{
  self->name = name;
  send_motion (self, "motion_begin", event, time);
  self->name = NULL;
}

void
tool_clips_finish (ToolClips *self, guint event, GstClockTimeDiff time)
{
  send_motion (self, "motion_finished", event, time);
}

void
tool_clips_advance (ToolClips *self, GstClockTimeDiff time)
{
  tool_outlet_advance (self->trigger, time);
}

void
tool_clips_close (ToolClips *self)
{
  g_mutex_lock (&self->lock);
  release (self, G_MAXUINT64);
  g_mutex_unlock (&self->lock);
  gst_element_set_state (self->record, GST_STATE_NULL);
}

GstMessage *
tool_clips_pop_message (ToolClips *self)
{
  return g_async_queue_try_pop (self->messages);
}
