/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "measure.h"

/* A playing pipeline, fed from the calling thread with frames that were made
 * beforehand, so that no source or decoder is timed. */
typedef struct {
  GstElement *pipeline, *sink;
  GstPad *pad;
  GPtrArray *frames;
  guint64 pushed;
} Feed;

/* Copies @count frames from @first, into the proposed pool's buffers if
 * @in_pool, and otherwise into ordinary memory. */
Feed feed_start (const Footage *footage, const gchar *elements,
    gboolean in_pool, guint first, guint count);

/* Pushes frame @index, as a decoder would that has just written it. */
void feed_push (Feed *feed, guint index);

/* Waits for the last frame to reach the sink. */
void feed_drain (Feed *feed);
