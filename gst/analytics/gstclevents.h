/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns frames with and without objects into events that begin and finish.
 *
 * An object "holds" an event while it is watched and has not stayed in one
 * place for too long. Only such objects are in notices. */

#pragma once

#include "gstclshapes.h"
#include "gstcltimeline.h"

/* A finish lists no more objects than this, so that an event which never ends
 * takes bounded memory. */
#define GST_CL_EVENT_MOST_IDS 65536

/* An object that is missing for this long has gone, and will get no label. */
#define GST_CL_GONE (2 * GST_SECOND)

/* clmotion's properties of the same names. */
typedef struct {
  guint min_frames;
  gdouble gap, still_time;
  gboolean post_all_motion;
} GstClEventParams;

/* What one frame shows. The arrays must not change afterwards. */
typedef struct {
  /* Of GstClObject, or NULL if the frame was not analysed. */
  GArray *objects;
  /* Of GstClShape. If it is empty, the whole frame is watched. */
  GPtrArray *watch;
  gint width, height;
  /* The filter on labels, or NULL. It need last only for the call. */
  GStrv only;
} GstClView;

typedef enum {
  GST_CL_EVENT_BEGIN,
  GST_CL_EVENT_MOTION,
  GST_CL_EVENT_FINISH,
} GstClEventKind;

typedef struct {
  GstClEventKind kind;
  /* From 1. */
  guint event;
  GstClMoment when;
  /* Of GstClBox, and empty in a finish. */
  GArray *boxes;
  /* Of gint: one for each box, or in a finish those of the whole event, rising.
   * Plain regions have none. */
  GArray *ids;
  /* Of GstClLabel, one for each id. */
  GArray *labels;
  /* The names of the watched zones that those objects were in. */
  GPtrArray *zones;
} GstClEventNotice;

/* Called under a lock that keeps each begin ahead of its finish. It may call
 * gst_cl_events_finish(). */
typedef void (*GstClEventFunc) (const GstClEventNotice *notice, gpointer data);

typedef struct _GstClEventFinder GstClEventFinder;

GstClEventFinder *gst_cl_events_new (GstClEventFunc notify, gpointer data);
void gst_cl_events_free (GstClEventFinder *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClEventFinder, gst_cl_events_free)

/* Counts the frame that @time has just moved on to, or with no @view the gap.
 * Returns whether an event is open. */
gboolean gst_cl_events_step (GstClEventFinder *events,
    const GstClEventParams *params, const GstClTimeline *time,
    const GstClView *view);

/* The number of the latest event, if the object @id has held that, or else 0.
 */
guint gst_cl_events_find (GstClEventFinder *events, gint id);

/* Finishes the open event, if any. Any thread may call it. */
void gst_cl_events_finish (GstClEventFinder *events);

/* The same, and frames count as empty until gst_cl_events_resume(), which
 * returns whether they did. */
void gst_cl_events_suspend (GstClEventFinder *events);
gboolean gst_cl_events_resume (GstClEventFinder *events);

/* Finishes the open event, and then starts afresh, for a new timeline and new
 * ids. */
void gst_cl_events_restart (GstClEventFinder *events);
