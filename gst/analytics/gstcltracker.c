/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltracker.h"

#include "gstclmatching.h"

GST_DEBUG_CATEGORY_STATIC (tracker_debug);
#define GST_CAT_DEFAULT tracker_debug

/* The seconds for which a confirmed track is waited for, as when it passes
 * behind a post. A tentative one gets half. */
#define PATIENCE 2.0
/* It is `moving` until it has stayed in one place for this many seconds. */
#define MOVING_TIME 1.0

/* The odds that an object needs fall by this factor from the least sensitivity
 * to the most. They are even at 0.5. */
#define SENSITIVITY_RANGE 100.0
/* It stays an object until its odds are this many times less than that, so that
 * a box does not blink. */
#define HYSTERESIS 60.0

/* With less edge ratio a region is a ghost, and with more texture correlation
 * it is light. Either is absorbed once it has been still for MOVING_TIME. */
#define GHOST_EDGE_RATIO 0.45
#define LIGHT_CORRELATION 0.55
/* With this share of its blocks like a ghost's, it is absorbed at once, before
 * the next car in a queue covers it. */
#define GHOST_SHARE 0.6
/* With less edge ratio as well, nothing in it is new, and it gets no id. */
#define BARE_EDGE_RATIO 0.33
/* The seconds for which a parked track is kept out of the background. */
#define PARKING_TIME 300.0

static void
clear_object (gpointer object)
{
  g_clear_pointer (&((GstClObject *) object)->path, g_array_unref);
}

GArray *
gst_cl_objects_new (void)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));

  g_array_set_clear_func (objects, clear_object);
  return objects;
}

void
gst_cl_tracker_reset (GstClTracker *self)
{
  g_clear_pointer (&self->tracks, g_ptr_array_unref);
  g_clear_pointer (&self->feedback, g_array_unref);
  self->scene = (GstClSceneStats){ 0 };
  self->stirring = FALSE;
}

static gboolean
is_logged (GstDebugLevel level)
{
  return gst_debug_category_get_threshold (tracker_debug) >= level;
}

static gchar *
encode (const GArray *array, gsize size)
{
  return g_base64_encode ((const guchar *) array->data, array->len * size);
}

static void
log_input (const GstClTracker *self, const GstClTrackerInput *input,
    const GArray *detections, const GArray *vectors)
{
  g_autofree gchar *head =
                       g_base64_encode ((const guchar *) input, sizeof *input),
                   *regions = encode (detections, sizeof (GstClDetection)),
                   *field = encode (vectors, sizeof (GstClVector));

  GST_TRACE_OBJECT (self->owner, "input %s %s %s", head, regions, field);
}

static void
log_track (const GstClTracker *self, const GstClTrackerParams *params,
    const GstClTrack *track, const GstClFeatures *features, const gchar *news)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GstClBox box = gst_cl_rect_to_box (&track->rect, &self->scene.frame);

  for (guint i = 0; i < GST_CL_FEATURE_COUNT; i++)
    g_string_append_printf (
        text, " %s=%.2f", gst_cl_feature_info[i].name, features->values[i]);
  GST_DEBUG_OBJECT (self->owner,
      "%" GST_TIME_FORMAT
      " track %u %s: id %d, box %d,%d %dx%d, score %.2f, against it: %s;%s",
      GST_TIME_ARGS (self->elapsed), track->report.serial, news,
      track->report.id, box.x, box.y, box.width, box.height,
      track->report.score,
      gst_cl_score_explain (params->weights, features)->reason, text->str);
}

static gboolean
has_ended (const GstClTrack *track, const GstClFrameInfo *frame)
{
  gdouble x = gst_cl_rect_centre (&track->rect, 0),
          y = gst_cl_rect_centre (&track->rect, 1);
  gboolean in_view = x > 0 && x < frame->width && y > 0 && y < frame->height;
  gdouble patience =
      track->state == GST_CL_TRACK_TENTATIVE ? PATIENCE / 2 : PATIENCE;

  /* No longer than it has been seen, or specks would link up. */
  return track->unseen > (in_view ? MIN (track->in_view, patience) : 0);
}

/* Until it is confirmed, what creeps out of its own ghost moves only its front.
 */
static gdouble
still_for (const GstClTrack *track)
{
  return track->state == GST_CL_TRACK_PARKED ?
      track->still_for :
      MIN (track->still_for, track->confined_for);
}

static gboolean
is_ghost (const GstClTrack *track, gdouble most_edge_ratio)
{
  return track->shares[GST_CL_BLOCK_GHOST] > GHOST_SHARE &&
      gst_cl_edge_ratio (&track->appearance) < most_edge_ratio;
}

static void
give_feedback (GstClTracker *self, const GstClTrack *track)
{
  gboolean tentative = track->state == GST_CL_TRACK_TENTATIVE;
  gboolean hollow = gst_cl_edge_ratio (&track->appearance) < GHOST_EDGE_RATIO ||
      track->appearance.texture_correlation > LIGHT_CORRELATION;
  gdouble limit = tentative ?
      (hollow ? MOVING_TIME : GST_CL_STOP_TIME + MOVING_TIME) :
      (hollow ? GST_CL_STOP_TIME : PARKING_TIME);
  GstClFeedback feedback = {
    .box = gst_cl_rect_to_box (&track->rect, &self->scene.frame),
    .hold = still_for (track) <= limit &&
        !(tentative && track->hits > 1 &&
            is_ghost (track, GST_CL_MIXED_EDGE_RATIO)),
  };

  if (!feedback.hold || !(tentative || hollow))
    g_array_append_val (self->feedback, feedback);
}

/* What rules a track out by the manual, whatever its score, or NULL. */
static const gchar *
find_limit (const GstClTrack *track, const GstClTrackerParams *params,
    const GstClFrameInfo *frame)
{
  if (track->area > params->max_area_ratio * frame->width * frame->height)
    return "too large";
  if (track->state == GST_CL_TRACK_TENTATIVE &&
      still_for (track) > GST_CL_STOP_TIME)
    return "never moved";
  if (!track->report.id && is_ghost (track, BARE_EDGE_RATIO))
    return "ghost";
  return NULL;
}

/* Sets whether @track is an object, and logs any change. */
static void
decide (GstClTracker *self, const GstClTrackerParams *params, GstClTrack *track,
    gboolean ends, gboolean must_wait)
{
  static const gchar *const states[] = { "is tentative", "is confirmed",
    "is lost", "is parked" };
  const gchar *news = ends ? "ends" :
      !track->report.serial || track->state != track->report.logged ?
                             states[track->state] :
                             NULL;
  gboolean logs = is_logged (GST_LEVEL_DEBUG);

  if (!track->report.serial)
    track->report.serial = ++self->last_serial;
  track->report.logged = track->state;
  if (track->unseen > 0 && !(news && logs))
    return;

  GstClFeatures features =
      gst_cl_features_measure (track, &self->scene, self->tracks);
  gboolean was_object = track->report.is_object;
  if (track->unseen == 0) {
    gdouble odds = pow (SENSITIVITY_RANGE, 0.5 - params->sensitivity) /
        (was_object ? HYSTERESIS : 1);

    track->report.score = gst_cl_score (params->weights, &features);
    track->report.is_object = track->report.score > odds / (1 + odds) &&
        (was_object || !must_wait) &&
        !find_limit (track, params, &self->scene.frame) &&
        (track->report.id || self->last_id < G_MAXINT);
    if (track->report.is_object && !track->report.id)
      track->report.id = self->last_id =
          MAX (self->last_id + 1, params->first_id);
  }
  if (logs && news)
    log_track (self, params, track, &features, news);
  if (logs && track->report.is_object != was_object)
    log_track (self, params, track, &features,
        was_object ? "is no longer an object" : "is an object");
}

static GstClObject
describe (const GstClTrack *track, const GstClFrameInfo *frame)
{
  GstClBox box = gst_cl_rect_to_box (&track->rect, frame);

  return (GstClObject){
    .id = track->report.id,
    .box = box,
    .area = MIN (track->area, (gdouble) box.width * box.height),
    .age = track->age,
    .vx = track->velocity[0],
    .vy = track->velocity[1],
    .still_for = still_for (track),
    .onset = track->path[0],
    .score = track->report.score,
    .moving =
        track->still_for < MOVING_TIME || gst_cl_track_has_speed (track, frame),
    .has_id = TRUE,
    .has_track = TRUE,
  };
}

static gint
larger_first (gconstpointer one, gconstpointer other)
{
  const GstClObject *a = one, *b = other;

  return a->area != b->area ? (a->area > b->area ? -1 : 1) : a->id - b->id;
}

GArray *
gst_cl_tracker_step (GstClTracker *self, const GstClTrackerParams *params,
    const GstClTrackerInput *input, const GArray *detections,
    const GArray *vectors)
{
  const GstClFrameInfo *frame = &input->frame;
  GArray *objects = gst_cl_objects_new ();

  if (frame->width != self->scene.frame.width ||
      frame->height != self->scene.frame.height) {
    GST_DEBUG_CATEGORY_INIT (
        tracker_debug, "cltracker", 0, "Tracks and their scores");
    gst_cl_tracker_reset (self);
    self->tracks = g_ptr_array_new_with_free_func (g_free);
    self->feedback = g_array_new (FALSE, FALSE, sizeof (GstClFeedback));
    self->elapsed = input->now.elapsed;
  }
  if (is_logged (GST_LEVEL_TRACE))
    log_input (self, input, detections, vectors);

  gdouble step =
      (gdouble) MAX (input->now.elapsed - self->elapsed, 1) / GST_SECOND;
  self->elapsed = input->now.elapsed;
  gst_cl_scene_advance (&self->scene, frame, detections, step);
  for (guint i = 0; i < self->tracks->len; i++)
    gst_cl_track_predict (self->tracks->pdata[i], frame, step);
  gst_cl_tracks_match (
      self->tracks, detections, vectors, frame, &input->now, step);

  g_array_set_size (self->feedback, 0);
  /* What is there from the start shows only as it moves, and is soon learnt. */
  self->stirring = self->scene.background_age < MOVING_TIME;
  for (guint i = 0; i < self->tracks->len; i++) {
    GstClTrack *track = self->tracks->pdata[i];
    gboolean ends = has_ended (track, frame);

    decide (self, params, track, ends, input->follows_skim);
    if (ends) {
      gst_cl_scene_note_end (&self->scene, track);
      g_ptr_array_remove_index (self->tracks, i--);
      continue;
    }
    self->stirring |= track->state != GST_CL_TRACK_PARKED;
    if (track->unseen > 0)
      continue;

    give_feedback (self, track);
    if (track->report.is_object) {
      GstClObject object = describe (track, frame);

      g_array_append_val (objects, object);
    }
  }
  g_array_sort (objects, larger_first);
  return objects;
}

void
gst_cl_tracker_add_paths (GstClTracker *self, GArray *objects)
{
  for (guint t = 0; self->tracks && t < self->tracks->len; t++) {
    GstClTrack *track = self->tracks->pdata[t];

    for (guint i = 0; !track->report.path_sent && i < objects->len; i++) {
      GstClObject *object = &g_array_index (objects, GstClObject, i);

      if (object->id != track->report.id)
        continue;
      object->path = g_array_new (FALSE, FALSE, sizeof (GstClWaypoint));
      g_array_append_vals (object->path, track->path,
          track->waypoints -
              (track->path[track->waypoints - 1].when.elapsed ==
                  self->elapsed));
      track->report.path_sent = TRUE;
    }
  }
}

GArray *
gst_cl_tracker_list_hidden (const GstClTracker *self)
{
  GArray *ids = NULL;

  for (guint i = 0; self->tracks && i < self->tracks->len; i++) {
    const GstClTrack *track = self->tracks->pdata[i];

    if (!track->report.id || (track->unseen == 0 && track->report.is_object))
      continue;
    if (!ids)
      ids = g_array_new (FALSE, FALSE, sizeof (gint));
    g_array_append_val (ids, track->report.id);
  }
  return ids;
}

GArray *
gst_cl_tracker_explain (
    const GstClTracker *self, const GstClTrackerParams *params)
{
  GArray *rejections = g_array_new (FALSE, FALSE, sizeof (GstClRejection));

  for (guint i = 0; self->tracks && i < self->tracks->len; i++) {
    const GstClTrack *track = self->tracks->pdata[i];

    if (track->unseen > 0 || track->report.is_object)
      continue;

    GstClFeatures features =
        gst_cl_features_measure (track, &self->scene, self->tracks);
    GstClRejection rejection = {
      .box = gst_cl_rect_to_box (&track->rect, &self->scene.frame),
      .score = track->report.score,
      .reason = find_limit (track, params, &self->scene.frame),
    };
    if (!rejection.reason)
      rejection.reason =
          gst_cl_score_explain (params->weights, &features)->reason;
    g_array_append_val (rejections, rejection);
  }
  return rejections;
}
