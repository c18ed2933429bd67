/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltrack.h"

#include <string.h>

/* The seconds of a running average. The short one spans a step of a walk, and
 * the long one a branch's swing there and back. */
#define SHORT_TIME 0.4
#define LONG_TIME 2.0
/* Motion vectors are steadier than a box, so a velocity follows them over these
 * seconds. */
#define FLOW_TIME 0.15
/* A size follows over these seconds, which outlast a frame in which a part is
 * missed. */
#define SIZE_TIME 1.0
/* Cells by which the sides of something still wander in the mask. */
#define JITTER 2.0
/* It has left its place when it has gone this share of its shorter side, which
 * a person who only shifts their weight does not. */
#define STRIDE 0.25
/* The share of the frame's side at which a scale stops growing, or a caller at
 * the door could never go far. */
#define LARGEST_SCALE 0.15
/* The scales that confirm a track. */
#define CONFIRMING_TRAVEL 0.5
/* How long what splits off is taken to have moved as it does now. */
#define TRACED_TIME GST_SECOND
/* A ghost is a negative. So if this share of something parked turns from darker
 * than the ground to brighter, or back, it has gone and left one. */
#define REVERSED_SHARE 0.4

gdouble
gst_cl_track_scale (const GstClTrack *self, const GstClFrameInfo *frame)
{
  return MIN (gst_cl_track_size (self),
      LARGEST_SCALE * sqrt ((gdouble) frame->width * frame->height));
}

static gdouble
stride_of (const GstClTrack *self, const GstClFrameInfo *frame)
{
  return MAX (
      JITTER * frame->cell, STRIDE * MIN (self->size[0], self->size[1]));
}

gboolean
gst_cl_track_has_speed (const GstClTrack *self, const GstClFrameInfo *frame)
{
  /* A stride a second. */
  return gst_cl_length (self->velocity[0], self->velocity[1]) >
      stride_of (self, frame);
}

/* As far as both go the same way. */
static gdouble
agreed (gdouble one, gdouble other)
{
  if (one * other <= 0)
    return 0;
  return fabs (one) < fabs (other) ? one : other;
}

/* How far a thing has gone along @axis from @a to @b. Both of its sides must
 * go, since one alone moves whenever a part is found or lost. A side that the
 * frame cuts off has no say. */
static gdouble
shift_between (const GstClRect *a, const GstClRect *b, guint axis,
    const GstClFrameInfo *frame)
{
  gdouble low = b->low[axis] - a->low[axis],
          high = b->high[axis] - a->high[axis];
  gboolean low_cut = MIN (a->low[axis], b->low[axis]) <= 0,
           high_cut = MAX (a->high[axis], b->high[axis]) >=
      gst_cl_frame_side (frame, axis);

  if (low_cut != high_cut)
    return low_cut ? high : low;
  return low_cut ? (low + high) / 2 : agreed (low, high);
}

/* The same as a distance, in which a side that moves alone counts a quarter,
 * and so does growing both ways, as things do that come towards the camera. */
static gdouble
way_between (const GstClRect *a, const GstClRect *b)
{
  gdouble way[2], growth[2];

  for (guint axis = 0; axis < 2; axis++) {
    gdouble low = b->low[axis] - a->low[axis],
            high = b->high[axis] - a->high[axis];

    way[axis] = (low + high) / 4 + agreed (low, high) / 2;
    growth[axis] = high - low;
  }
  return gst_cl_length (
      gst_cl_length (way[0], way[1]), agreed (growth[0], growth[1]));
}

GstClTrack *
gst_cl_track_new (const GstClDetection *detection,
    const GstClMovement *movement, const GstClMoment *now, gdouble step)
{
  GstClRect rect = gst_cl_rect_from_box (&detection->box);
  GstClTrack *self = g_new (GstClTrack, 1);

  *self = (GstClTrack){
    .size = { detection->box.width, detection->box.height },
    .appearance = detection->appearance,
    .area = detection->area,
    .was_brighter = detection->appearance.brighter,
    .flowing = movement->is_known,
    .agreement = movement->agreement,
    .hits = 1,
    .path = { { .when = *now, .box = detection->box } },
    .waypoints = 1,
  };
  self->rect = self->seen = self->origin = self->ground = self->anchor = rect;
  for (guint i = 0; i < GST_CL_BLOCK_KINDS; i++)
    self->shares[i] = movement->shares[i];
  for (guint axis = 0; movement->is_known && axis < 2; axis++)
    self->velocity[axis] = movement->way[axis] / step;
  return self;
}

void
gst_cl_track_trace_back (
    GstClTrack *self, const GstClTrack *parent, const GstClFrameInfo *frame)
{
  const GstClWaypoint *then = parent->path, own = self->path[0];
  GstClRect rect = self->rect;

  while (then + 1 < parent->path + parent->waypoints &&
      own.when.elapsed - then->when.elapsed > TRACED_TIME)
    then++;
  for (guint axis = 0; axis < 2; axis++) {
    gdouble way = self->velocity[axis] *
        MIN (own.when.elapsed - then->when.elapsed, TRACED_TIME) / GST_SECOND;

    rect.low[axis] -= way;
    rect.high[axis] -= way;
  }
  self->path[0] = (GstClWaypoint){ .when = then->when,
    .box = gst_cl_rect_to_box (&rect, frame) };
  self->path[self->waypoints++] = own;
}

void
gst_cl_track_predict (
    GstClTrack *self, const GstClFrameInfo *frame, gdouble step)
{
  GstClRect *rects[] = { &self->seen, &self->origin, &self->ground,
    &self->anchor };

  self->age += step;
  self->unseen += step;
  self->occluded += step;
  self->still_for += step;
  self->confined_for += step;
  if (self->state == GST_CL_TRACK_CONFIRMED)
    self->state = GST_CL_TRACK_LOST;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble shift = (axis ? frame->shift_y : frame->shift_x) -
        frame->zoom * gst_cl_frame_side (frame, axis) / 2;
    gdouble way = self->velocity[axis] * MIN (self->unseen, LONG_TIME);

    for (guint i = 0; i < G_N_ELEMENTS (rects); i++) {
      rects[i]->low[axis] += shift + frame->zoom * rects[i]->low[axis];
      rects[i]->high[axis] += shift + frame->zoom * rects[i]->high[axis];
    }
    self->rect.low[axis] = self->seen.low[axis] + way;
    self->rect.high[axis] = self->seen.high[axis] + way;
  }
}

/* The weight of this frame in an average over @time, which begins as a plain
 * one of @count frames. */
static gdouble
weight_of (const GstClTrack *self, gdouble time, guint count)
{
  return MAX (self->unseen / (self->unseen + time), 1.0 / count);
}

#define BLEND(average, value, weight) \
  ((average) += (weight) * ((value) - (average)))

static void
update_motion (GstClTrack *self, const GstClRect *rect,
    const GstClMovement *movement, const GstClFrameInfo *frame, gdouble step)
{
  gdouble fast = weight_of (self, SHORT_TIME, self->hits),
          slow = weight_of (self, LONG_TIME, self->hits);
  gdouble weight = weight_of (self, SHORT_TIME, self->hits + 1),
          inside[] = { movement->way[0] / step, movement->way[1] / step };

  BLEND (self->flowing, movement->is_known, weight);
  BLEND (self->agreement, movement->agreement, weight);
  for (guint i = 0; i < GST_CL_BLOCK_KINDS; i++)
    BLEND (self->shares[i], movement->shares[i], weight);
  BLEND (self->flow_speed,
      movement->agreement * gst_cl_length (inside[0], inside[1]), slow);

  for (guint axis = 0; axis < 2; axis++) {
    if (movement->is_known) {
      self->travel[axis] += inside[axis] * self->unseen;
      BLEND (self->velocity[axis], inside[axis],
          weight_of (self, FLOW_TIME, self->hits));
    } else {
      self->travel[axis] += shift_between (&self->seen, rect, axis, frame);
      self->velocity[axis] +=
          fast * shift_between (&self->rect, rect, axis, frame) / self->unseen;
    }
    BLEND (self->flow[axis], movement->agreement * inside[axis], slow);
    BLEND (self->drift[axis],
        (gst_cl_rect_centre (rect, axis) -
            gst_cl_rect_centre (&self->seen, axis)) /
            self->unseen,
        slow);
  }
  BLEND (self->drift_speed,
      gst_cl_rect_distance (rect, &self->seen) / self->unseen, slow);
}

static void
update_appearance (GstClTrack *self, const GstClDetection *detection)
{
  GstClAppearance *own = &self->appearance;
  const GstClAppearance *seen = &detection->appearance;
  gdouble fast = weight_of (self, SHORT_TIME, self->hits + 1),
          slow = weight_of (self, LONG_TIME, self->hits + 1),
          jitter = weight_of (self, SHORT_TIME, self->hits);
  gdouble resizing = weight_of (self, SIZE_TIME, self->hits + 1);

  BLEND (self->size[0], detection->box.width, resizing);
  BLEND (self->size[1], detection->box.height, resizing);
  BLEND (self->area_jitter,
      fabs (detection->area - self->area) / MAX (detection->area, self->area),
      jitter);
  self->area = detection->area;

  BLEND (self->colour_jitter, gst_cl_colour_distance (own, seen), jitter);
  BLEND (self->was_brighter, seen->brighter, slow);
  for (guint i = 0; i < G_N_ELEMENTS (own->colours); i++)
    BLEND (own->colours[i], seen->colours[i], fast);
  BLEND (own->contrast, seen->contrast, fast);
  BLEND (own->change, seen->change, fast);
  BLEND (own->brighter, seen->brighter, fast);
  BLEND (own->texture_correlation, seen->texture_correlation, fast);
  BLEND (own->edge, seen->edge, fast);
  BLEND (own->background_edge, seen->background_edge, fast);
  BLEND (own->sharpness, seen->sharpness, fast);
  BLEND (own->tint, seen->tint, fast);
  BLEND (own->detail, seen->detail, fast);
  BLEND (own->outer_contrast, seen->outer_contrast, slow);
  BLEND (own->outer_change, seen->outer_change, slow);
  self->occluded = 0;
}

static void
update_progress (GstClTrack *self, const GstClFrameInfo *frame)
{
  const GstClRect *rect = &self->rect;
  const gdouble jitter = JITTER * frame->cell, stride = stride_of (self, frame);

  self->displacement = MAX (
      self->displacement, gst_cl_length (self->travel[0], self->travel[1]));
  /* A queue moves through a box that stands still. */
  if (way_between (&self->anchor, rect) > stride ||
      (self->agreement > GST_CL_MOSTLY &&
          gst_cl_length (self->travel[0] - self->anchor_travel[0],
              self->travel[1] - self->anchor_travel[1]) > stride)) {
    memcpy (self->anchor_travel, self->travel, sizeof self->travel);
    self->still_for = 0;
    self->anchor = *rect;
  }

  for (guint axis = 0; axis < 2; axis++) {
    if (rect->low[axis] <= self->ground.low[axis] - jitter) {
      self->ground.low[axis] = rect->low[axis];
      self->confined_for = 0;
    }
    if (rect->high[axis] >= self->ground.high[axis] + jitter) {
      self->ground.high[axis] = rect->high[axis];
      self->confined_for = 0;
    }
  }
  self->advances += self->confined_for == 0 && self->advances < G_MAXINT;
}

static void
update_path (
    GstClTrack *self, const GstClFrameInfo *frame, const GstClMoment *now)
{
  GstClWaypoint *path = self->path;

  /* While it rests, any frame may be the one from which it sets off. */
  if ((self->state == GST_CL_TRACK_PARKED ||
          self->confined_for > GST_CL_STOP_TIME) &&
      !gst_cl_track_has_speed (self, frame))
    self->waypoints = 0;
  while (self->waypoints &&
      now->elapsed - path[0].when.elapsed > GST_CL_LONGEST_PAST)
    memmove (path, path + 1, --self->waypoints * sizeof *path);
  if (self->waypoints == GST_CL_MOST_WAYPOINTS) {
    self->waypoints /= 2;
    for (gsize i = 1; i < self->waypoints; i++)
      path[i] = path[2 * i];
  }

  /* No closer than those before it, or thinning would leave only the latest. */
  guint last = self->waypoints - 1;
  if (self->waypoints < GST_CL_MOST_WAYPOINTS / 2 ||
      (now->elapsed - path[last].when.elapsed) * self->waypoints >=
          path[last].when.elapsed - path[0].when.elapsed)
    path[self->waypoints++] = (GstClWaypoint){ .when = *now,
      .box = gst_cl_rect_to_box (&self->rect, frame) };
}

void
gst_cl_track_update (GstClTrack *self, const GstClRect *rect,
    const GstClDetection *detection, const GstClMovement *movement,
    const GstClFrameInfo *frame, const GstClMoment *now, gdouble step)
{
  update_motion (self, rect, movement, frame, step);
  if (detection)
    update_appearance (self, detection);
  self->rect = self->seen = *rect;
  self->hits += self->hits < G_MAXINT;
  self->in_view += step;
  self->unseen = 0;
  update_progress (self, frame);
  update_path (self, frame, now);

  if (self->state == GST_CL_TRACK_PARKED &&
      fabs (self->appearance.brighter - self->was_brighter) > REVERSED_SHARE) {
    self->state = GST_CL_TRACK_TENTATIVE;
    self->origin = *rect;
    self->displacement = self->travel[0] = self->travel[1] = 0;
  }
  /* One side that twitches does not end a stop. */
  if (self->state == GST_CL_TRACK_PARKED && self->still_for > GST_CL_STOP_TIME)
    return;
  /* Any two places lie on a line, so it takes a third. */
  if (self->state != GST_CL_TRACK_TENTATIVE ||
      (self->advances >= 2 &&
          self->displacement >
              CONFIRMING_TRAVEL * gst_cl_track_scale (self, frame)))
    self->state = MIN (self->still_for, self->confined_for) > GST_CL_STOP_TIME ?
        GST_CL_TRACK_PARKED :
        GST_CL_TRACK_CONFIRMED;
}

gdouble
gst_cl_colour_distance (const GstClAppearance *a, const GstClAppearance *b)
{
  const guint count = G_N_ELEMENTS (a->colours);
  gdouble sum = 0;

  for (guint i = 0; i < count; i++)
    sum += fabsf (a->colours[i] - b->colours[i]);
  return sum / count;
}
