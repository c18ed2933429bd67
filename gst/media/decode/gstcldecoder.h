/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decodes a stream with one decoder after another: a new one after damage or a
 * change of codec, and the next best if one does not work. It is for the
 * streaming thread, except where a function says otherwise. */

#pragma once

#include "gstclchoice.h"
#include "gstcloutlet.h"

/* It starts as zeros, but for @bin, @sink and the outlet, and is then reset. */
typedef struct {
  GstBin *bin;
  GstPad *sink;
  GstClFrameOutlet outlet;
  GstCaps *caps;
  GstVideoOrientationMethod turn;

  /* The decoder that is open, or NULL, and the pads before and behind it. The
   * pad @out is written under the bin's object lock. */
  GstElement *child;
  GstClChoice choice;
  GstPad *in, *out;
  /* Atomic: it has given a frame that is not corrupted, and one of any kind. */
  gint is_proven, is_alive;
  /* Until then: its packets as GstSample, and those within the segment. */
  GQueue held;
  guint held_due;
  /* Under the bin's object lock: what it last complained of, or NULL. */
  gchar *complaint;

  /* The names that are yet to be tried, and why each other was passed over. */
  GQueue candidates, failures;
  gboolean has_candidates, may_convert;
  /* The highest PTS that the first of those failed on. */
  GstClockTime failed_until;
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

/* Takes an error or a warning of the decoder's, from any thread. */
void gst_cl_decoder_take_message (GstClDecoder *self, GstMessage *message);

/* Asks the open decoder's source pad, from any thread. FALSE if none is open.
 */
gboolean gst_cl_decoder_query (GstClDecoder *self, GstQuery *query);

/* After a flush: forgets all but the caps. */
void gst_cl_decoder_reset (GstClDecoder *self);
