/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/ops/gstclregions.h"

/* Turns frames with and without regions into `motion` messages. */

/* clmotion's properties of the same names. */
typedef struct {
  guint min_frames;
  gdouble gap;
  gboolean post_all_motion;
} GstClEventParams;

/* When a frame is. Only @running_time is always valid. */
typedef struct {
  GstClockTime pts, duration, running_time, stream_time;
} GstClMoment;

typedef struct {
  GstElement *element;

  /* Held while posting, to keep each begin ahead of its finish. A bus's sync
   * handler may call back in. */
  GRecMutex lock;
  gboolean open;
  /* The frames in a row with a region, and the first one's time and regions. */
  guint streak;
  GstClMoment first;
  GArray *first_regions;
  /* The last frame with a region. */
  GstClMoment last;
} GstClEvents;

void gst_cl_events_init (GstClEvents *events, GstElement *element);
void gst_cl_events_clear (GstClEvents *events);

/* Counts a frame with its array of GstClRegion, or with NULL just the passing
 * of time. Returns whether an event is open. */
gboolean gst_cl_events_step (GstClEvents *events,
    const GstClEventParams *params, const GstClMoment *now, GArray *regions);

/* Finishes the open event, if any. Any thread may call it. */
void gst_cl_events_finish (GstClEvents *events);
