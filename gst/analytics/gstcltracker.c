/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltracker.h"

#include "gstcljudge.h"
#include "gstclmatching.h"

/* The seconds for which an object is waited for, as when it passes behind a
 * post, and those for anything else or for an object at the frame's side. */
#define PATIENCE 2.0
#define SHORT_PATIENCE 0.25
/* It is `moving` until it has stayed in one place for this many seconds. */
#define MOVING_TIME 1.0

struct _GstClTracker {
  /* Of GstClTrack, oldest first. */
  GArray *tracks;
  GArray *advice;
  GstClJudge judge;
  gint last_id;
  /* Of the last frame, if its width is not 0. */
  GstClOutlook outlook;
  GstClockTime elapsed;
};

GstClTracker *
gst_cl_tracker_new (void)
{
  GstClTracker *self = g_new0 (GstClTracker, 1);

  self->tracks = g_array_new (FALSE, FALSE, sizeof (GstClTrack));
  self->advice = g_array_new (FALSE, FALSE, sizeof (GstClAdvice));
  return self;
}

void
gst_cl_tracker_free (GstClTracker *self)
{
  g_array_unref (self->tracks);
  g_array_unref (self->advice);
  g_free (self);
}

void
gst_cl_tracker_reset (GstClTracker *self)
{
  g_array_set_size (self->tracks, 0);
  g_array_set_size (self->advice, 0);
  self->judge = (GstClJudge){ 0 };
  self->outlook.width = 0;
}

static gboolean
is_gone (const GstClTrack *track, const GstClOutlook *outlook)
{
  gdouble x = gst_cl_rect_centre (&track->rect, 0),
          y = gst_cl_rect_centre (&track->rect, 1);
  gboolean in_view =
      x > 0 && x < outlook->width && y > 0 && y < outlook->height;

  /* It is waited for no longer than it has been seen, or specks would link up.
   */
  return track->unseen >
      MIN (track->in_view,
          track->is_object && in_view ? PATIENCE : SHORT_PATIENCE);
}

static GstClObject
describe (const GstClTrack *track, const GstClOutlook *outlook)
{
  GstClBox box = gst_cl_rect_to_box (&track->rect, outlook);
  /* Until it is out of its own ghost, what creeps moves only its front. After
   * that, a side that moves alone is the mask's noise. */
  gdouble stay = track->proven ? track->still_for :
                                 MIN (track->still_for, track->confined_for);

  return (GstClObject){ track->id, box,
    MIN (track->area, (guint) box.width * box.height), track->age,
    track->velocity[0], track->velocity[1],
    track->calm_for < MOVING_TIME ||
        (track->still_for < MOVING_TIME && track->still_for < track->age),
    stay, track->onset, track->onset_box };
}

static gint
larger_first (gconstpointer one, gconstpointer other)
{
  const GstClObject *a = one, *b = other;

  return a->area != b->area ? (a->area > b->area ? -1 : 1) : a->id - b->id;
}

GArray *
gst_cl_tracker_step (GstClTracker *self, const GstClMoment *now,
    const GstClOutlook *outlook, const GArray *sightings)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));

  gboolean first = outlook->width != self->outlook.width ||
      outlook->height != self->outlook.height;

  if (first) {
    gst_cl_tracker_reset (self);
    self->elapsed = now->elapsed;
  }
  gdouble step = (gdouble) MAX (now->elapsed - self->elapsed, 1) / GST_SECOND;
  self->outlook = *outlook;
  self->elapsed = now->elapsed;

  for (guint i = 0; i < self->tracks->len; i++)
    gst_cl_track_predict (
        &g_array_index (self->tracks, GstClTrack, i), outlook, step);
  gst_cl_tracks_match (self->tracks, sightings, outlook, now, step);
  gst_cl_judge_advance (&self->judge, outlook->restarted && !first, step);

  g_array_set_size (self->advice, 0);
  for (guint i = 0; i < self->tracks->len; i++) {
    GstClTrack *track = &g_array_index (self->tracks, GstClTrack, i);

    if (is_gone (track, outlook)) {
      gst_cl_judge_bury (&self->judge, track, outlook);
      g_array_remove_index (self->tracks, i--);
      continue;
    }
    if (track->unseen > 0)
      continue;

    GstClRuling ruling = gst_cl_judge_rule (&self->judge, track, outlook);
    if (ruling != GST_CL_RULING_NONE) {
      GstClAdvice advice = { gst_cl_rect_to_box (&track->rect, outlook),
        ruling == GST_CL_RULING_HOLD };

      g_array_append_val (self->advice, advice);
    }
    if (track->is_object && !track->id && self->last_id < G_MAXINT)
      track->id = ++self->last_id;
    if (track->is_object && track->id) {
      GstClObject object = describe (track, outlook);

      g_array_append_val (objects, object);
    }
  }
  g_array_sort (objects, larger_first);
  return objects;
}

const GArray *
gst_cl_tracker_get_advice (GstClTracker *self)
{
  return self->advice;
}
