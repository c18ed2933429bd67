/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolbacklog.h"

/* Bytes in a track. It is the only bound on a stream with no key frames. */
#define MAX_BYTES (256 << 20)

typedef struct {
  GQueue packets;
  gsize bytes;
  guint64 added;
} Track;

struct _ToolBacklog {
  GMutex lock;
  gboolean is_closed;
  Track tracks[TOOL_TRACKS];
  /* Names the meta with a packet's number, which decoders pass on. */
  GstCaps *mark;
};

gboolean
tool_packet_is_key (const ToolPacket *packet)
{
  return !GST_BUFFER_FLAG_IS_SET (packet->buffer, GST_BUFFER_FLAG_DELTA_UNIT);
}

static void
clear_packet (gpointer data)
{
  ToolPacket *packet = data;

  gst_buffer_unref (packet->buffer);
  gst_caps_unref (packet->caps);
}

static void
drop_oldest (Track *track)
{
  g_autofree ToolPacket *packet = g_queue_pop_head (&track->packets);

  track->bytes -= gst_buffer_get_size (packet->buffer);
  clear_packet (packet);
}

ToolBacklog *
tool_backlog_new (void)
{
  ToolBacklog *self = g_new0 (ToolBacklog, 1);

  g_mutex_init (&self->lock);
  self->mark = gst_caps_new_empty_simple ("timestamp/x-packet-number");
  return self;
}

void
tool_backlog_free (ToolBacklog *self)
{
  for (guint i = 0; i < TOOL_TRACKS; i++) {
    while (self->tracks[i].packets.head)
      drop_oldest (&self->tracks[i]);
  }
  gst_caps_unref (self->mark);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
tool_backlog_add (ToolBacklog *self, ToolTrack which, GstBuffer *buffer,
    GstCaps *caps, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Track *track = &self->tracks[which];

  if (self->is_closed)
    return;

  /* A camera's driver has only a few buffers, and needs them back. */
  ToolPacket packet = { track->added++, time,
    buffer->pool ? gst_buffer_copy_deep (buffer) : gst_buffer_copy (buffer),
    gst_caps_ref (caps) };

  gst_buffer_add_reference_timestamp_meta (
      buffer, self->mark, packet.number, GST_CLOCK_TIME_NONE);
  g_queue_push_tail (&track->packets, g_memdup2 (&packet, sizeof packet));
  track->bytes += gst_buffer_get_size (buffer);
  while (track->bytes > MAX_BYTES)
    drop_oldest (track);
}

void
tool_backlog_close (ToolBacklog *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_closed = TRUE;
}

void
tool_backlog_date (ToolBacklog *self, GstBuffer *frame, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const GstReferenceTimestampMeta *meta =
      gst_buffer_get_reference_timestamp_meta (frame, self->mark);
  GList *link = self->tracks[TOOL_TRACK_VIDEO].packets.tail;

  for (; meta && link; link = link->prev) {
    ToolPacket *packet = link->data;

    if (packet->number == meta->timestamp) {
      packet->time = time;
      return;
    }
  }
}

/* Searching from the end, a stray timestamp holds nothing up. */
static GList *
find_last (Track *track, GstClockTimeDiff until, gboolean key)
{
  GList *link = track->packets.tail;

  while (link &&
      (((ToolPacket *) link->data)->time > until ||
          (key && !tool_packet_is_key (link->data))))
    link = link->prev;
  return link;
}

void
tool_backlog_trim (ToolBacklog *self, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  /* The video's first packet then says how much sound to keep. */
  for (guint i = 0; i < TOOL_TRACKS; i++) {
    Track *track = &self->tracks[i];
    GList *first = find_last (track, time, i == TOOL_TRACK_VIDEO);

    if (!first)
      return;
    time = ((ToolPacket *) first->data)->time;
    while (track->packets.head != first)
      drop_oldest (track);
  }
}

GArray *
tool_backlog_read (
    ToolBacklog *self, ToolTrack track, guint64 first, GstClockTimeDiff until)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GArray *packets = g_array_new (FALSE, FALSE, sizeof (ToolPacket));
  GList *last = find_last (&self->tracks[track], until, FALSE);
  GList *link = last;

  g_array_set_clear_func (packets, clear_packet);
  if (!last || ((ToolPacket *) last->data)->number < first)
    return packets;

  while (link->prev && ((ToolPacket *) link->data)->number > first)
    link = link->prev;
  for (; link != last->next; link = link->next) {
    const ToolPacket *packet = link->data;

    gst_buffer_ref (packet->buffer);
    gst_caps_ref (packet->caps);
    g_array_append_vals (packets, packet, 1);
  }
  return packets;
}
