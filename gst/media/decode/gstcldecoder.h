/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decodes a stream with one decoder after another: a new one after damage or a
 * change of codec, and the next best if one does not work. It is for the
 * streaming thread, except where a function says otherwise. */

#pragma once

#include "gstclinstance.h"
#include "gstcloutlet.h"

/* It starts as zeros, but for @bin, @sink and the outlet, and is then reset. */
typedef struct {
  GstBin *bin;
  GstPad *sink;
  GstClFrameOutlet outlet;
  GstCaps *caps;
  GstVideoOrientationMethod turn;

  /* The decoder that is open, or NULL. Other threads ask it under the lock. */
  GstClInstance *instance;
  GMutex instance_lock;
  GstClChoice choice;
  /* The last frame was decoded elsewhere, and the next goes on from that. */
  gboolean is_resting;
  /* Atomic: it has given a frame that is not corrupted, and one of any kind. */
  gint is_proven, is_alive;
  /* Until then: its packets as GstSample, and those within the segment. */
  GQueue held;
  guint held_due;

  /* The names that are yet to be tried, and why each other was passed over. */
  GQueue candidates, failures;
  gboolean has_candidates, may_convert;
  /* The highest PTS that the first of those failed on. */
  GstClockTime failed_until;
  /* The name of the decoder that has given good frames of this stream. */
  const gchar *trusted;
  /* The names that there has been a warning of. */
  GSList *told;
  /* Why the best decoder has last given nothing, or NULL. */
  gchar *excuse;

  /* Atomic: the packets within the segment since the last frame. */
  gint fruitless;
  /* PTS: the first packet, and the first key frame, that has given nothing. */
  GstClockTime barren_since, barren_key;
  gboolean has_frames, is_past_stop, is_stale, follows_gap, has_complained;
} GstClDecoder;

/* Takes a packet, or a serialized event. */
GstFlowReturn gst_cl_decoder_push (GstClDecoder *self, gpointer item);

/* Lets out all frames so far. Decoding goes on from the next key frame. */
void gst_cl_decoder_drain (GstClDecoder *self);

/* Whether it would go on as it is, with @choice and frames of these @caps. */
gboolean gst_cl_decoder_can_rest (
    GstClDecoder *self, const GstClChoice *choice, const GstCaps *caps);

/* Takes a packet of a closed GOP that was decoded elsewhere, and the frame of
 * that GOP that is next to be shown. */
void gst_cl_decoder_push_decoded (
    GstClDecoder *self, GstBuffer *packet, GstBuffer *frame);

/* What upstream is to be told. */
GstFlowReturn gst_cl_decoder_get_flow (GstClDecoder *self);

/* Asks the open decoder's source pad, from any thread. FALSE if none is open.
 */
gboolean gst_cl_decoder_query (GstClDecoder *self, GstQuery *query);

/* After a flush: forgets all but the caps. */
void gst_cl_decoder_reset (GstClDecoder *self);
