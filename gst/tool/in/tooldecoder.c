/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooldecoder.h"

#include "gst/record/gstcltime.h"
#include "toolchoice.h"
#include "toolerror.h"
#include "tooloutlet.h"

/* What may pile up of a camera's video, during a compile or on a machine that
 * is too slow. */
#define MAX_DELAY (60 * (GstClockTimeDiff) GST_SECOND)
#define MAX_BYTES (256 << 20)
/* A file's packets that wait: enough to keep the decoder busy. */
#define FILE_PACKETS 8
/* How much video may give no frame: from a key frame on, and while one is
 * awaited, which some cameras send rarely. */
#define PATIENCE (10 * (GstClockTimeDiff) GST_SECOND)
#define PATIENCE_FOR_KEY (60 * (GstClockTimeDiff) GST_SECOND)
/* Fewer packets may all still be inside a decoder that works. */
#define LEAST_FRUITLESS 32

struct _ToolDecoder {
  GstElement *pipeline;
  GstPad *sink;
  gint gpu;
  ToolDecodedFunc func;
  gpointer data;
  /* Names the meta with a packet's number, which decoders pass on. */
  GstCaps *mark;
  GThread *thread, *owner;

  GMutex lock;
  GCond cond;
  GQueue waiting;
  gsize bytes;
  gboolean is_released, is_discarding, has_ended, is_dropping, is_draining;
  /* The packets since the last frame, and the time at which that is too long.
   */
  guint fruitless;
  GstClockTimeDiff latest, deadline;

  /* The thread's. */
  GstElement *bin;
  GstPad *outlet;
  GstCaps *caps;
  gboolean has_undated, has_failed;
};

static GstPadProbeReturn
see_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolDecoder *self = data;
  GstBuffer *frame = info->data;
  GstClockTimeDiff time = gst_cl_running_time (pad, frame->pts);
  const GstReferenceTimestampMeta *mark =
      gst_buffer_get_reference_timestamp_meta (frame, self->mark);

  /* What is made up for missing pictures is analysed, but does not count. */
  if (GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED))
    return GST_PAD_PROBE_OK;
  g_mutex_lock (&self->lock);
  self->fruitless = 0;
  self->deadline = self->latest + PATIENCE;
  g_mutex_unlock (&self->lock);
  if (GST_CLOCK_STIME_IS_VALID (time))
    self->func (time, mark ? mark->timestamp : G_MAXUINT64, self->data);
  return GST_PAD_PROBE_OK;
}

/* One decoder's end is not the stream's. */
static GstPadProbeReturn
drop_end (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_EVENT_TYPE (info->data) == GST_EVENT_EOS ? GST_PAD_PROBE_DROP :
                                                        GST_PAD_PROBE_OK;
}

static void
close_decoder (ToolDecoder *self)
{
  if (!self->bin)
    return;
  gst_pad_push_event (self->outlet, gst_event_new_eos ());
  g_clear_pointer (&self->outlet, tool_outlet_free);
  gst_element_set_locked_state (self->bin, TRUE);
  gst_element_set_state (self->bin, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (self->pipeline), g_steal_pointer (&self->bin));
  gst_clear_caps (&self->caps);
}

static void
open_decoder (ToolDecoder *self, const ToolPacket *packet)
{
  g_autoptr (GError) error = NULL;

  self->bin = tool_choice_add_decoder (
      GST_BIN (self->pipeline), packet, self->gpu, &error);
  if (!self->bin) {
    self->has_failed = TRUE;
    tool_error_post (self->pipeline, error);
    return;
  }

  GstPad *frames = self->bin->srcpads->data;
  gst_pad_add_probe (frames, GST_PAD_PROBE_TYPE_BUFFER, see_frame, self, NULL);
  gst_pad_add_probe (
      frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_end, NULL, NULL);
  gst_pad_link (frames, self->sink);
  gst_element_set_state (self->bin, GST_STATE_PLAYING);
  self->outlet = tool_outlet_new (self->bin->sinkpads->data);
  self->caps = gst_caps_ref (packet->caps);
}

static void
decode (ToolDecoder *self, ToolPacket *packet)
{
  if (self->bin && !tool_choice_is_same (self->caps, packet->caps))
    close_decoder (self);
  if (!self->bin && !self->has_failed &&
      (packet->is_key || packet->number == 0))
    open_decoder (self, packet);
  if (!self->bin)
    return;

  self->has_undated |= !GST_BUFFER_PTS_IS_VALID (packet->buffer);
  if (self->has_undated) {
    packet->buffer = gst_buffer_make_writable (packet->buffer);
    gst_buffer_add_reference_timestamp_meta (
        packet->buffer, self->mark, packet->number, GST_CLOCK_TIME_NONE);
  }
  /* A decoder that damage has upset starts afresh at the next key frame. */
  if (tool_outlet_push (self->outlet, packet) < GST_FLOW_EOS)
    close_decoder (self);
}

/* Under the lock, which it lets go of. */
static void
drain (ToolDecoder *self)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();

  g_mutex_unlock (&self->lock);
  /* Frames that were decoded already are not held back. */
  if (self->bin && !tool_caps_are_raw (self->caps))
    close_decoder (self);
  gst_pad_query (self->sink, query);
  g_mutex_lock (&self->lock);
  self->is_draining = FALSE;
  g_cond_broadcast (&self->cond);
}

static ToolPacket *
take_next (ToolDecoder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!self->waiting.head && !self->has_ended && !self->is_discarding) {
    if (self->is_draining)
      drain (self);
    else
      g_cond_wait (&self->cond, &self->lock);
  }
  if (!self->waiting.head || self->is_discarding)
    return NULL;

  ToolPacket *packet = g_queue_pop_head (&self->waiting);
  self->bytes -= gst_buffer_get_size (packet->buffer);
  if (packet->number == 0)
    self->deadline = packet->time + PATIENCE_FOR_KEY;

  if (packet->is_key)
    self->deadline = MIN (self->deadline, packet->time + PATIENCE);
  self->latest = packet->time;
  self->fruitless++;
  g_cond_broadcast (&self->cond);
  return packet;
}

static gpointer
run (gpointer data)
{
  ToolDecoder *self = data;
  ToolPacket *packet;

  while ((packet = take_next (self))) {
    decode (self, packet);
    tool_packet_free (packet);
  }
  close_decoder (self);
  gst_pad_send_event (self->sink, gst_event_new_eos ());
  return NULL;
}

ToolDecoder *
tool_decoder_new (GstElement *pipeline, GstPad *sink, gint gpu,
    ToolDecodedFunc func, gpointer data)
{
  ToolDecoder *self = g_new (ToolDecoder, 1);

  *self = (ToolDecoder){ pipeline, sink, gpu, func, data,
    gst_caps_new_empty_simple ("timestamp/x-packet-number") };
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  self->owner = g_thread_self ();
  self->thread = g_thread_new ("decoder", run, self);
  return self;
}

void
tool_decoder_free (ToolDecoder *self)
{
  tool_decoder_release (self, TRUE);
  g_thread_join (self->thread);
  g_queue_clear_full (&self->waiting, tool_packet_free);
  gst_caps_unref (self->mark);
  g_cond_clear (&self->cond);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static GstClockTimeDiff
get_delay (ToolDecoder *self)
{
  const ToolPacket *first = g_queue_peek_head (&self->waiting),
                   *last = g_queue_peek_tail (&self->waiting);

  return first ? last->time - first->time : 0;
}

void
tool_decoder_push (ToolDecoder *self, const ToolPacket *packet)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (GST_CLOCK_STIME_IS_VALID (packet->arrival)) {
    /* What follows a dropped packet cannot be decoded before a key frame. */
    self->is_dropping = get_delay (self) > MAX_DELAY ||
        self->bytes > MAX_BYTES || (self->is_dropping && !packet->is_key);
  } else {
    while (self->waiting.length >= FILE_PACKETS && !self->is_released &&
        g_thread_self () != self->owner)
      g_cond_wait (&self->cond, &self->lock);
  }
  if (self->is_dropping || self->is_discarding)
    return;
  self->bytes += gst_buffer_get_size (packet->buffer);
  g_queue_push_tail (&self->waiting, tool_packet_copy (packet));
  g_cond_broadcast (&self->cond);
}

void
tool_decoder_drain (ToolDecoder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_draining = TRUE;
  g_cond_broadcast (&self->cond);
  while (self->is_draining && !self->is_discarding)
    g_cond_wait (&self->cond, &self->lock);
}

void
tool_decoder_release (ToolDecoder *self, gboolean discard)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_released = TRUE;
  self->is_discarding |= discard;
  g_cond_broadcast (&self->cond);
}

void
tool_decoder_end (ToolDecoder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_ended = TRUE;
  g_cond_broadcast (&self->cond);
}

GstClockTimeDiff
tool_decoder_get_delay (ToolDecoder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return get_delay (self);
}

gboolean
tool_decoder_is_stuck (ToolDecoder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->fruitless >= LEAST_FRUITLESS && self->latest > self->deadline;
}
