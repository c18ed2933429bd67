/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclbacklog.h"

#define MAX_BYTES (GST_CL_BACKLOG_MEGABYTES << 20)

typedef struct {
  GQueue packets;
  gsize bytes;
  guint64 added;
} Track;

struct _GstClBacklog {
  GMutex lock;

  Track tracks[GST_CL_MEDIA];
};

static void
clear_packet (gpointer data)
{
  GstClPacket *packet = data;

  gst_buffer_unref (packet->buffer);
  gst_caps_unref (packet->caps);
}

static void
drop_oldest (Track *track)
{
  g_autofree GstClPacket *packet = g_queue_pop_head (&track->packets);

  track->bytes -= gst_buffer_get_size (packet->buffer);
  clear_packet (packet);
}

GstClBacklog *
gst_cl_backlog_new (void)
{
  GstClBacklog *self = g_new0 (GstClBacklog, 1);

  g_mutex_init (&self->lock);

  return self;
}

void
gst_cl_backlog_clear (GstClBacklog *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < GST_CL_MEDIA; i++) {
    while (self->tracks[i].packets.head)
      drop_oldest (&self->tracks[i]);
  }
}

void
gst_cl_backlog_free (GstClBacklog *self)
{
  gst_cl_backlog_clear (self);
  g_mutex_clear (&self->lock);
  g_free (self);
}

gboolean
gst_cl_backlog_add (GstClBacklog *self, GstClMedium which, GstBuffer *buffer,
    GstCaps *caps, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Track *track = &self->tracks[which];

  /* A camera's driver has only a few buffers, and needs them back. */
  GstClPacket packet = { .number = track->added++,
    .time = time,
    .is_key = !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT),
    .buffer =
        buffer->pool ? gst_buffer_copy_deep (buffer) : gst_buffer_copy (buffer),
    .caps = gst_caps_ref (caps) };

  g_queue_push_tail (&track->packets, g_memdup2 (&packet, sizeof packet));
  track->bytes += gst_buffer_get_size (buffer);
  gboolean fits = track->bytes <= MAX_BYTES;
  while (track->bytes > MAX_BYTES)
    drop_oldest (track);
  return fits;
}

gboolean
gst_cl_backlog_has_room (
    GstClBacklog *self, GstClMedium track, GstBuffer *buffer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->tracks[track].bytes + gst_buffer_get_size (buffer) <= MAX_BYTES;
}

gboolean
gst_cl_backlog_is_crowded (GstClBacklog *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->tracks[GST_CL_VIDEO].bytes > MAX_BYTES / 2;
}

/* Searching from the end, an outlier among the timestamps holds nothing up. */
static GList *
find_last (Track *track, GstClockTimeDiff until, gboolean key)
{
  GList *link = track->packets.tail;

  while (link &&
      (((GstClPacket *) link->data)->time > until ||
          (key && !((GstClPacket *) link->data)->is_key)))
    link = link->prev;
  return link;
}

GstClockTimeDiff
gst_cl_backlog_find_key (GstClBacklog *self, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Track *video = &self->tracks[GST_CL_VIDEO];
  GList *before = find_last (video, time - 1, TRUE);

  for (GList *link = before ? before->next : video->packets.head; link;
       link = link->next) {
    if (((GstClPacket *) link->data)->is_key)
      return ((GstClPacket *) link->data)->time;
  }
  return GST_CLOCK_STIME_NONE;
}

void
gst_cl_backlog_trim (GstClBacklog *self, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  /* The video's first packet then says how much audio to keep. */
  for (guint i = 0; i < GST_CL_MEDIA; i++) {
    Track *track = &self->tracks[i];
    GList *first = find_last (track, time, i == GST_CL_VIDEO);

    if (!first)
      return;
    time = ((GstClPacket *) first->data)->time;
    while (track->packets.head != first)
      drop_oldest (track);
  }
}

GArray *
gst_cl_backlog_read (GstClBacklog *self, GstClMedium track, guint64 first,
    GstClockTimeDiff until)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GArray *packets = g_array_new (FALSE, FALSE, sizeof (GstClPacket));
  GList *last = find_last (&self->tracks[track], until, FALSE);
  GList *link = last;

  g_array_set_clear_func (packets, clear_packet);
  if (!last || ((GstClPacket *) last->data)->number < first)
    return packets;

  while (link->prev && ((GstClPacket *) link->data)->number > first)
    link = link->prev;
  for (; link != last->next; link = link->next) {
    const GstClPacket *packet = link->data;

    gst_buffer_ref (packet->buffer);
    gst_caps_ref (packet->caps);
    g_array_append_vals (packets, packet, 1);
  }
  return packets;
}
