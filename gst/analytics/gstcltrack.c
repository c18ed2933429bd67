/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltrack.h"

#include <string.h>

/* The seconds over which each is averaged. Speed spans a step of a walk, and a
 * size or a look outlasts a frame in which a part is missed. */
#define VELOCITY_TIME 0.4
#define SIZE_TIME 1.0
#define LOOK_TIME 0.4
#define PAST_LOOK_TIME 3.0
/* An object that loses this share of its height has probably gone behind
 * something, and its size then follows over these seconds. */
#define HIDING 0.25
#define HIDING_TIME 3.0
/* A course is not believed for longer than this, in seconds. */
#define LONGEST_PREDICTION 2.0

/* In cells: how far the sides of something still wander in the mask. */
#define JITTER 2
/* It has left its place when it has gone this share of its shorter side, which
 * a person who only shifts their weight does not, or grown or shrunk by this
 * share both ways, as one does who comes towards the camera. */
#define STRIDE 0.25
#define GROWTH 0.25
/* The seconds of stillness after which to move is to set off anew. */
#define PAUSE 1.0
/* But not if it keeps its direction and strides within these seconds. */
#define LONGEST_CREEP 8.0
/* A step can exceed its course by these cells, or by this many of its sizes a
 * second. More is a leap of the mask, as when two glints are taken for one. */
#define LEAP_CELLS 1.5
#define LEAP_SPEED 1.5
/* What goes to and fro within this many of its sizes has stayed in one place.
 * Once it has not swayed for these seconds, any stride is a new movement. */
#define HAUNT 2.0
#define SETTLING_TIME 2.0

static gdouble
frame_side (const GstClOutlook *outlook, guint axis)
{
  return axis ? outlook->height : outlook->width;
}

GstClBox
gst_cl_rect_to_box (const GstClRect *rect, const GstClOutlook *outlook)
{
  gint low[2], high[2];

  for (guint axis = 0; axis < 2; axis++) {
    gdouble side = frame_side (outlook, axis);

    low[axis] = lround (CLAMP (rect->low[axis], 0, side - 1));
    high[axis] = lround (CLAMP (rect->high[axis], low[axis] + 1, side));
  }
  return (GstClBox){ low[0], low[1], high[0] - low[0], high[1] - low[1] };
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
    const GstClOutlook *outlook)
{
  gdouble low = b->low[axis] - a->low[axis],
          high = b->high[axis] - a->high[axis];
  gboolean low_cut = MIN (a->low[axis], b->low[axis]) <= 0,
           high_cut =
               MAX (a->high[axis], b->high[axis]) >= frame_side (outlook, axis);

  if (low_cut != high_cut)
    return low_cut ? high : low;
  if (low_cut)
    return (low + high) / 2;
  return agreed (low, high);
}

/* The way from @a to @b along @axis. A side that moves alone counts a quarter:
 * it may be a head that sets off before the feet, or a leaf that sways. */
static gdouble
way_between (const GstClRect *a, const GstClRect *b, guint axis)
{
  gdouble low = b->low[axis] - a->low[axis],
          high = b->high[axis] - a->high[axis];

  return (low + high) / 4 + agreed (low, high) / 2;
}

GstClTrack
gst_cl_track_start (const GstClSighting *sighting, const GstClMoment *now)
{
  GstClRect rect = gst_cl_rect_from_box (&sighting->box);

  return (GstClTrack){
    .rect = rect,
    .seen = rect,
    .size = { sighting->box.width, sighting->box.height },
    .area = sighting->area,
    .look = sighting->look,
    .was_brighter = sighting->look.brighter,
    .frames = 1,
    .origin = rect,
    .ground = rect,
    .anchor = rect,
    .rest = *now,
    .rest_box = sighting->box,
    .onset = *now,
    .onset_box = sighting->box,
  };
}

static void
follow_camera (gdouble *at, guint axis, const GstClOutlook *outlook)
{
  *at += (axis ? outlook->shift_y : outlook->shift_x) +
      outlook->zoom * (*at - frame_side (outlook, axis) / 2);
}

void
gst_cl_track_predict (
    GstClTrack *self, const GstClOutlook *outlook, gdouble step)
{
  GstClRect *rects[] = { &self->seen, &self->origin, &self->ground,
    &self->anchor };

  self->age += step;
  self->unseen += step;
  self->still_for += step;
  self->confined_for += step;
  for (guint axis = 0; axis < 2; axis++) {
    gdouble way = self->velocity[axis] * MIN (self->unseen, LONGEST_PREDICTION);

    for (guint i = 0; i < G_N_ELEMENTS (rects); i++) {
      follow_camera (&rects[i]->low[axis], axis, outlook);
      follow_camera (&rects[i]->high[axis], axis, outlook);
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

static void
blend_look (GstClLook *look, const GstClLook *seen, gfloat weight)
{
#define BLEND(field) look->field += weight * (seen->field - look->field)
  for (guint i = 0; i < G_N_ELEMENTS (look->colours); i++)
    BLEND (colours[i]);
  BLEND (contrast);
  BLEND (change);
  BLEND (brighter);
  BLEND (sheerness);
  BLEND (outline);
  BLEND (old_outline);
  BLEND (sharpness);
#undef BLEND
}

static void
update_course (
    GstClTrack *self, const GstClRect *rect, const GstClOutlook *outlook)
{
  gdouble weight = weight_of (self, VELOCITY_TIME, self->frames), error[2];

  for (guint axis = 0; axis < 2; axis++) {
    error[axis] = shift_between (&self->rect, rect, axis, outlook);
    self->velocity[axis] += weight * error[axis] / self->unseen;
  }
  /* Its first step has no course to stray from. */
  if (self->frames > 1)
    self->swerve =
        MAX (hypot (error[0], error[1]) / sqrt (gst_cl_rect_area (rect)),
            self->swerve * LOOK_TIME / (LOOK_TIME + self->unseen));
}

static void
update_way (
    GstClTrack *self, const GstClRect *rect, const GstClOutlook *outlook)
{
  gdouble slack = MAX (LEAP_CELLS * outlook->cell,
      LEAP_SPEED * sqrt (self->size[0] * self->size[1]) * self->unseen);

  for (guint axis = 0; axis < 2; axis++) {
    gdouble course = self->velocity[axis] * self->unseen,
            least = MIN (course, 0) - slack, most = MAX (course, 0) + slack;
    gdouble step = way_between (&self->seen, rect, axis),
            leap = step - CLAMP (step, least, most);

    /* A side that leaps alone has found or lost a part. The way is measured
     * from afar, since the sides of something slow take turns to move. */
    if (leap == 0 || shift_between (&self->seen, rect, axis, outlook) != 0)
      self->way[axis] += CLAMP (way_between (&self->origin, rect, axis) -
              way_between (&self->origin, &self->seen, axis),
          least, most);
    self->anchor.low[axis] += leap;
    self->anchor.high[axis] += leap;
  }

  /* The mask's jitter is no part of the path. */
  gdouble stretch = hypot (
      self->way[0] - self->waypoint[0], self->way[1] - self->waypoint[1]);
  if (stretch > MAX (JITTER * outlook->cell,
                    STRIDE * MIN (self->size[0], self->size[1]))) {
    self->path += stretch;
    memcpy (self->waypoint, self->way, sizeof self->way);
  }
  self->travel = hypot (self->way[0], self->way[1]);
}

static void
update_ground (GstClTrack *self, const GstClOutlook *outlook)
{
  const gdouble jitter = JITTER * outlook->cell;

  for (guint axis = 0; axis < 2; axis++) {
    if (self->rect.low[axis] <= self->ground.low[axis] - jitter) {
      self->ground.low[axis] = self->rect.low[axis];
      self->confined_for = 0;
    }
    if (self->rect.high[axis] >= self->ground.high[axis] + jitter) {
      self->ground.high[axis] = self->rect.high[axis];
      self->confined_for = 0;
    }
  }
  self->advances += self->confined_for == 0 && self->advances < G_MAXINT;
}

/* Whether it has gone a stride beyond where it has lately been. If so, that is
 * its new anchor. */
static gboolean
strides (GstClTrack *self, gdouble stride)
{
  const GstClRect *a = &self->anchor, *b = &self->rect;
  const gdouble growth =
      agreed (log (gst_cl_rect_side (b, 0) / gst_cl_rect_side (a, 0)),
          log (gst_cl_rect_side (b, 1) / gst_cl_rect_side (a, 1)));
  const gdouble way[] = { way_between (a, b, 0), way_between (a, b, 1),
    growth * stride / GROWTH };
  const gdouble range = HAUNT * MIN (self->size[0], self->size[1]);
  gdouble beyond = 0;

  for (guint i = 0; i < G_N_ELEMENTS (way); i++)
    beyond = hypot (beyond,
        way[i] - CLAMP (way[i], self->haunt_low[i], self->haunt_high[i]));
  if (beyond <= stride)
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (way); i++) {
    self->haunt_low[i] = CLAMP (self->haunt_low[i] - way[i], -range, 0);
    self->haunt_high[i] = CLAMP (self->haunt_high[i] - way[i], 0, range);
  }
  self->anchor = self->rect;
  return TRUE;
}

static void
update_stillness (GstClTrack *self, const GstClOutlook *outlook,
    const GstClMoment *now, gdouble step)
{
  gdouble jitter = JITTER * outlook->cell,
          stride = MAX (jitter, STRIDE * MIN (self->size[0], self->size[1]));
  gboolean calm = hypot (self->velocity[0], self->velocity[1]) * PAUSE < stride;

  self->calm_for = calm ? self->calm_for + step : 0;
  if (self->calm_for > SETTLING_TIME) {
    memset (self->haunt_low, 0, sizeof self->haunt_low);
    memset (self->haunt_high, 0, sizeof self->haunt_high);
  }

  gboolean moved = strides (self, stride);
  if (moved) {
    gboolean creeps = !self->id && self->still_for < LONGEST_CREEP &&
        self->travel > GST_CL_STRAIGHTNESS * self->path;

    if (self->still_for > PAUSE && self->age > self->still_for && !creeps) {
      self->onset = self->rest;
      self->onset_box = self->rest_box;
    }
    self->stride_time = self->still_for;
    self->still_for = 0;
  }
  if (moved || calm) {
    self->rest = *now;
    self->rest_box = gst_cl_rect_to_box (&self->rect, outlook);
  }
}

void
gst_cl_track_observe (GstClTrack *self, const GstClRect *rect,
    const GstClSighting *sighting, const GstClOutlook *outlook,
    const GstClMoment *now, gdouble step)
{
  update_way (self, rect, outlook);
  update_course (self, rect, outlook);
  self->in_view += step;
  self->shared = sighting ? 0 : self->shared + self->unseen;
  if (sighting) {
    gdouble jump = fabs ((gdouble) sighting->area - self->area) /
        MAX (sighting->area, self->area);

    for (guint axis = 0; axis < 2; axis++) {
      gdouble growth = (axis ? sighting->box.height : sighting->box.width) -
          self->size[axis];
      gboolean hidden =
          axis == 1 && self->proven && -growth > HIDING * self->size[axis];

      self->size[axis] += growth *
          weight_of (self, hidden ? HIDING_TIME : SIZE_TIME, self->frames + 1);
    }
    self->flicker +=
        weight_of (self, LOOK_TIME, self->frames) * (jump - self->flicker);
    blend_look (&self->look, &sighting->look,
        weight_of (self, LOOK_TIME, self->frames + 1));
    self->was_brighter += weight_of (self, PAST_LOOK_TIME, self->frames + 1) *
        (sighting->look.brighter - self->was_brighter);
    self->area = sighting->area;
  }

  self->rect = self->seen = *rect;
  self->frames += self->frames < G_MAXINT;
  self->unseen = 0;
  update_ground (self, outlook);
  update_stillness (self, outlook, now, step);
}

void
gst_cl_track_forget_way (GstClTrack *self)
{
  memset (self->way, 0, sizeof self->way);
  memset (self->waypoint, 0, sizeof self->waypoint);
  self->travel = self->path = 0;
  self->advances = 0;
}

gdouble
gst_cl_look_distance (const GstClLook *a, const GstClLook *b)
{
  const guint count = G_N_ELEMENTS (a->colours);
  gdouble sum = 0;

  for (guint i = 0; i < count; i++)
    sum += fabsf (a->colours[i] - b->colours[i]);
  return sum / count;
}
