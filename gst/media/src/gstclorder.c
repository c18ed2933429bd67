/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclorder.h"

#include <string.h>

/* Packets in a row with a PTS, after which a stream is taken to have one in
 * each. MPEG-PS has one for each 2 kB, which may be many small pictures. */
#define DOUBT 256

typedef struct {
  GstClPacket *packet;
  gint64 rank;
  gboolean is_shown;
} Picture;

static gint
compare_ranks (gconstpointer queued, gconstpointer added, gpointer unused)
{
  return ((Picture *) queued)->rank <= ((Picture *) added)->rank ? -1 : 1;
}

/* The nth picture to be shown gets the nth DTS. Where some packets have a true
 * PTS, the others follow on from those. */
static void
show_next (GstClOrder *self)
{
  Picture *picture = g_queue_pop_head (&self->unshown);
  GstClPacket *packet = picture->packet;
  gboolean has_pts = GST_BUFFER_PTS_IS_VALID (packet->buffer);
  GstClockTimeDiff error = ABS (packet->time - self->shown);

  /* A demuxer may give a PTS to the picture beside its own. So a small step is
   * believed only if the next PTS has one too. */
  if (has_pts)
    self->has_slipped = !self->has_slipped && self->doubt > DOUBT &&
        error > packet->duration / 2 && error < MAX_REORDER * packet->duration;
  if (self->doubt > 0 && !self->has_true_pts)
    packet->time = self->slots[0];
  else if (!has_pts || self->has_slipped)
    packet->time = self->shown;
  self->shown = packet->time + packet->duration;
  picture->is_shown = TRUE;
  memmove (self->slots, self->slots + 1, MAX_REORDER * sizeof *self->slots);
}

void
gst_cl_order_push (GstClOrder *self, GstClPacket *packet, GstClockTimeDiff dts)
{
  gboolean has_pts = GST_BUFFER_PTS_IS_VALID (packet->buffer);
  gboolean is_file = !GST_CLOCK_STIME_IS_VALID (packet->arrival);
  Picture *picture = g_new0 (Picture, 1);

  self->has_true_pts |= has_pts && packet->buffer->pts != packet->buffer->dts;
  /* A camera's packets must not wait for longer than they have to. */
  if (!has_pts || (is_file && packet->number == 0))
    self->doubt = is_file && !has_pts ? G_MAXUINT : DOUBT;
  else if (self->doubt > 0)
    self->doubt--;
  picture->packet = packet;

  gboolean is_ranked = self->doubt > 0 &&
      gst_cl_codec_rank (&self->ranker, packet, &picture->rank);
  while (!is_ranked && self->unshown.head)
    show_next (self);
  self->slots[self->unshown.length] = dts;
  g_queue_push_tail (&self->waiting, picture);
  g_queue_insert_sorted (&self->unshown, picture, compare_ranks, NULL);
  if (!is_ranked || self->unshown.length > MAX_REORDER)
    show_next (self);
}

GstClPacket *
gst_cl_order_pop (GstClOrder *self, gboolean is_over)
{
  const Picture *first = g_queue_peek_head (&self->waiting);

  /* A damaged header may claim that its picture is shown after all others. */
  while (first && !first->is_shown && (is_over || self->waiting.length > DOUBT))
    show_next (self);
  if (!first || !first->is_shown)
    return NULL;

  g_autofree Picture *picture = g_queue_pop_head (&self->waiting);
  return picture->packet;
}

void
gst_cl_order_clear (GstClOrder *self)
{
  GstClPacket *packet;

  while ((packet = gst_cl_order_pop (self, TRUE)))
    gst_cl_packet_free (packet);
  g_clear_pointer (&self->ranker, gst_cl_ranker_free);
}
