/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcljudge.h"

#define PLACES GST_CL_JUDGE_PLACES

/* Looks. Newness is the frame's share of the steps at an outline, with the
 * background's: below a half for a ghost, a half for leaves that have swayed,
 * and above for something that stands in front. */
#define GHOST_NEWNESS 0.45
#define LEAFY_NEWNESS 0.55
#define PLAIN_NEWNESS 0.62
#define CLEAR_NEWNESS 0.72
/* Sheerness. An object hides the ground's texture, and light and smears do not.
 */
#define PLAIN_SHEERNESS 0.35
#define LIGHT_SHEERNESS 0.55
/* Sharpness: below the first it is a patch of light, and below the second it is
 * out of focus if it also glows, with this share of it brighter than the
 * ground.
 */
#define PLAIN_SHARPNESS 0.4
#define FOCUS_SHARPNESS 0.6
#define GLOWING_SHARE 0.9
/* It glows until the share is below this, since its ghost may join it. */
#define DULL_SHARE 0.5
/* With an outline this sharp, something sheer is a faint object, or the shadow
 * of one. */
#define CRISP_SHARPNESS 0.75
/* Rain and specks that are linked by chance stray from their course by more
 * than this many of their sizes, or change their area by more than this share.
 */
#define MOST_SWERVE 0.5
#define MOST_FLICKER 0.35
/* They are also in view for less than this share of their time. */
#define LEAST_PRESENCE 0.7

/* The sizes that a plain thing and a doubtful one must go, and the seconds that
 * they must last. A moth's flight is shorter than the second. */
#define PLAIN_TRAVEL 0.25
#define DOUBTFUL_TRAVEL 0.8
#define PLAIN_WAIT 0.25
#define DOUBTFUL_WAIT 0.7
/* The sizes for one that looks like leaves: further than they sway. */
#define LEAFY_TRAVEL 1.7
/* Cells: less is the mask's jitter. */
#define LEAST_TRAVEL 4.0
/* A size counts as at most this share of the frame's, or a caller at the door
 * could never go far enough. */
#define LARGEST_SIZE 0.15
/* Something that glows, covers less than this share of the frame and crosses
 * more than this share in a second may be a drop or an insect, and must last
 * for these seconds. */
#define SPECK_SHARE 0.005
#define SPECK_SPEED 0.4
#define SPECK_WAIT 1.0
/* Nothing that small walks or drives down the picture at this many of its
 * lengths a second, and at this share of its speed across or more. It falls. */
#define FALLING_SPEED 2.5
#define FALLING_SLOPE 0.5
/* It is raining or snowing when this many specks have come within these
 * seconds. Anything up to this many times their size must then last so long. */
#define SHOWER_SPECKS 6.0
#define SHOWER_TIME 3.0
#define SHOWER_SIZE 2.0
#define SHOWER_WAIT 2.0
/* Flakes that touch are longer than one, so less speed is then a fall. */
#define SHOWER_FALLING_SPEED 1.2
/* A blur that glows by these levels, and is no larger than this share of the
 * frame, hangs in the camera's own light. It must last for these seconds. */
#define LENS_CONTRAST 60.0
#define LENS_SHARE 0.02
#define LENS_WAIT 1.5
/* The seconds between frames within which only damage fills this share of the
 * frame from its side at once. */
#define TEAR_STEP 0.3
#define TEAR_SHARE 0.02
/* After that, or once the background has been forgotten, the mask may have
 * scraps in it for these seconds. */
#define UPSET_TIME 4.0

/* Something clear need not move if it has this many cells, which its looks are
 * sure from, and its place has less than this unrest. */
#define SURE_CELLS 150.0
#define CALM 0.3
/* It is then taken at once if it has this share of the frame and these levels
 * of contrast, and else after these seconds if it stirs. */
#define STRIKING_SHARE 0.005
#define STRIKING_CONTRAST 25.0
#define LINGER_TIME 1.5
/* Its front stirs if it advances this often. A clock's digits are fewer. */
#define LEAST_ADVANCES 6
/* At fewer frames than one in this many seconds, there is no waiting for more.
 */
#define SLOW_STEP 0.6

/* The sizes and seconds that prove an object. Until then it has these seconds
 * to move. */
#define PROOF_TRAVEL 1.0
#define PROOF_TIME 0.7
#define TIME_TO_MOVE 3.0
/* Something that creeps has this many times as long as its last stride took, up
 * to these seconds. */
#define CREEP_GRACE 2.0
#define LONGEST_STRIDE 15.0
/* It has got somewhere at this many sizes, however it came there. */
#define FAR_TRAVEL 2.5

/* A ghost is a negative. So if this share of something still turns from darker
 * than the ground to brighter, or back, it has gone and left one. */
#define REVERSED_SHARE 0.4

/* The seconds for which a ghost or a light is left in the mask, which are more
 * if it has been a proven object, and those for a clear
 * thing and a proven one that are still. */
#define SUSPECT_TIME 1.0
#define PROVEN_SUSPECT_TIME 3.0
#define CLEAR_STILL_TIME 30.0
#define PROVEN_STILL_TIME 300.0

/* A track that went nowhere adds its seconds to its place's unrest, within
 * these bounds, and they fade over these seconds. */
#define LEAST_STIR 0.05
#define MOST_STIR 0.35
#define UNREST_TIME 60.0
/* Unrest counts up to this, so that a walker before a tree is still found. Each
 * unit of it asks for this many more sizes, and seconds. */
#define MOST_UNREST 1.0
#define UNREST_TRAVEL 1.5
#define UNREST_WAIT 0.5

/* What a track is measured by. */
typedef struct {
  /* The mean of its sides in pixels, and its area in cells and frames. */
  gdouble size, cells, share;
  /* Frames' sides a second. */
  gdouble speed;
  gdouble unrest, newness;
  /* The seconds for which it has probably been in view. */
  gdouble time;
  /* The seconds for which it has stayed in one place, and those for which it
   * may before it is proven. */
  gdouble stay, grace;
  gboolean glows, steady, plain, lit, falls, at_lens, in_shower, torn;
} Measures;

static gint
place_of (gdouble at, gint side)
{
  return CLAMP (at * PLACES / side, 0, PLACES - 1);
}

/* Adds @seconds to each place under @rect, and returns their mean. */
static gdouble
stir (GstClJudge *self, const GstClRect *rect, const GstClOutlook *outlook,
    gdouble seconds)
{
  gint left = place_of (rect->low[0], outlook->width),
       right = place_of (rect->high[0], outlook->width),
       top = place_of (rect->low[1], outlook->height),
       bottom = place_of (rect->high[1], outlook->height);
  gdouble sum = 0;

  for (gint y = top; y <= bottom; y++) {
    for (gint x = left; x <= right; x++)
      sum += self->unrest[y * PLACES + x] += seconds;
  }
  return sum / ((right - left + 1) * (bottom - top + 1));
}

void
gst_cl_judge_advance (GstClJudge *self, gboolean restarted, gdouble step)
{
  gfloat kept = exp (-step / UNREST_TIME);

  self->step = step;
  self->upset = restarted ? UPSET_TIME : MAX (self->upset - step, 0);
  self->specks =
      self->specks > FLT_EPSILON ? self->specks * exp (-step / SHOWER_TIME) : 0;
  /* It goes to 0 before it would be a slow, denormal float. */
  for (guint i = 0; i < G_N_ELEMENTS (self->unrest); i++)
    self->unrest[i] =
        self->unrest[i] > FLT_EPSILON ? self->unrest[i] * kept : 0;
}

/* Whether it comes down at more than this many @lengths a second. */
static gboolean
falls (const GstClTrack *track, gdouble lengths)
{
  return track->velocity[1] >
      MAX (lengths * MAX (track->size[0], track->size[1]),
          FALLING_SLOPE * fabs (track->velocity[0]));
}

static gboolean
is_at_side (const GstClRect *rect, const GstClOutlook *outlook)
{
  return MIN (rect->low[0], rect->low[1]) <= 0 ||
      rect->high[0] >= outlook->width || rect->high[1] >= outlook->height;
}

static Measures
measure (GstClJudge *self, const GstClTrack *track, const GstClOutlook *outlook)
{
  const GstClLook *look = &track->look;
  gdouble frame = sqrt ((gdouble) outlook->width * outlook->height),
          unrest = stir (self, &track->origin, outlook, 0);
  Measures m = {
    .size = MIN (sqrt (track->size[0] * track->size[1]), LARGEST_SIZE * frame),
    .cells = (gdouble) track->area / outlook->cell / outlook->cell,
    .share = track->area / (frame * frame),
    .speed = hypot (track->velocity[0], track->velocity[1]) / frame,
    .unrest = MIN (unrest, MOST_UNREST),
    .newness = look->outline / MAX (look->outline + look->old_outline, 1),
    .time = track->in_view + self->step / 2,
    /* What swings is soon back where it has been, and what creeps out of its
     * own ghost moves only its front. So a newcomer must gain ground. */
    .stay = MIN (track->confined_for, track->id ? track->still_for : INFINITY),
    .glows = track->glows,
    .steady = track->swerve < MOST_SWERVE && track->flicker < MOST_FLICKER &&
        track->in_view >= LEAST_PRESENCE * track->age,
  };

  /* Where things stir, only a clear outline is plain. */
  m.plain = m.steady &&
      m.newness > PLAIN_NEWNESS +
              (CLEAR_NEWNESS - PLAIN_NEWNESS) * MIN (m.unrest / CALM, 1) &&
      look->sheerness < PLAIN_SHEERNESS &&
      look->sharpness > (m.glows && look->contrast > STRIKING_CONTRAST ?
                                FOCUS_SHARPNESS :
                                PLAIN_SHARPNESS);
  m.lit = look->sheerness > LIGHT_SHEERNESS &&
      (m.newness < PLAIN_NEWNESS || look->sharpness < CRISP_SHARPNESS);
  m.in_shower =
      self->specks > SHOWER_SPECKS && m.size < SHOWER_SIZE * self->speck_size;
  m.falls = m.share < SPECK_SHARE &&
      falls (track,
          self->specks > SHOWER_SPECKS ? SHOWER_FALLING_SPEED : FALLING_SPEED);
  m.at_lens = m.glows && look->sharpness < FOCUS_SHARPNESS &&
      look->contrast > LENS_CONTRAST && m.share < LENS_SHARE;
  m.torn = self->step < TEAR_STEP && is_at_side (&track->origin, outlook) &&
      gst_cl_rect_area (&track->origin) > TEAR_SHARE * frame * frame;
  m.grace = track->travel > GST_CL_STRAIGHTNESS * track->path ?
      CLAMP (CREEP_GRACE * track->stride_time, TIME_TO_MOVE, LONGEST_STRIDE) :
      TIME_TO_MOVE;
  return m;
}

static gdouble
time_needed (const Measures *m)
{
  gdouble wait =
      (m->plain ? PLAIN_WAIT : DOUBTFUL_WAIT) + UNREST_WAIT * m->unrest;

  if (m->glows && m->share < SPECK_SHARE && m->speed > SPECK_SPEED)
    wait = MAX (wait, SPECK_WAIT);
  if (m->at_lens)
    wait = MAX (wait, LENS_WAIT);
  return m->in_shower ? MAX (wait, SHOWER_WAIT) : wait;
}

static gboolean
gets_somewhere (const GstClJudge *self, const GstClTrack *track,
    const Measures *m, const GstClOutlook *outlook)
{
  /* Among many specks, what glows may be several of them that touch. */
  gboolean plain = m->plain && !(m->glows && self->specks > SHOWER_SPECKS);
  gdouble sizes = plain          ? PLAIN_TRAVEL :
      m->newness > LEAFY_NEWNESS ? DOUBTFUL_TRAVEL :
                                   LEAFY_TRAVEL;
  gdouble way = MAX (sizes * m->size, LEAST_TRAVEL * outlook->cell) +
      UNREST_TRAVEL * m->unrest * m->size;

  /* Any two places lie on a line, and one leap of the mask is no way. */
  return track->advances >= 2 && m->steady && !m->falls && m->stay < m->grace &&
      !(m->at_lens && track->still_for > 0) && m->time > time_needed (m) &&
      track->travel >
      MAX (
          way, MIN (GST_CL_STRAIGHTNESS * track->path, FAR_TRAVEL * m->size)) &&
      !m->lit;
}

static gboolean
stands_out (const GstClJudge *self, const GstClTrack *track, const Measures *m)
{
  /* The next frame may come too late to settle a doubt. */
  gboolean hurried = self->step > SLOW_STEP && track->frames == 1;

  if (!m->plain || m->falls || m->torn || self->upset > 0 ||
      (m->glows && self->specks > SHOWER_SPECKS) ||
      (m->newness < CLEAR_NEWNESS && !hurried) || m->cells < SURE_CELLS ||
      m->unrest > CALM || m->stay > TIME_TO_MOVE)
    return FALSE;
  if (m->time > MAX (LINGER_TIME, time_needed (m)) &&
      (track->path > 0 || track->advances >= LEAST_ADVANCES))
    return TRUE;
  return m->share > STRIKING_SHARE &&
      track->look.contrast > STRIKING_CONTRAST && m->time > time_needed (m) &&
      m->time < TIME_TO_MOVE && (track->frames > 1 || hurried);
}

static void
count_speck (
    GstClJudge *self, const GstClTrack *track, const GstClOutlook *outlook)
{
  if (track->area >= SPECK_SHARE * outlook->width * outlook->height)
    return;

  self->specks++;
  self->speck_size +=
      (sqrt (track->size[0] * track->size[1]) - self->speck_size) /
      self->specks;
}

/* Whether it has stayed for so long that it is to be background. */
static gboolean
has_settled (const GstClTrack *track, const Measures *m)
{
  if (track->proven)
    return track->still_for > PROVEN_STILL_TIME;
  if (m->newness > CLEAR_NEWNESS)
    return track->still_for > CLEAR_STILL_TIME;
  return MIN (track->still_for, track->confined_for) > m->grace + SUSPECT_TIME;
}

/* Takes away the way that it has come, where that no longer speaks for it. */
static void
review_past (GstClJudge *self, GstClTrack *track, const Measures *m,
    const GstClOutlook *outlook)
{
  if (track->proven && track->calm_for > 0 && m->newness < CLEAR_NEWNESS &&
      fabs (track->look.brighter - track->was_brighter) > REVERSED_SHARE) {
    track->is_object = track->proven = FALSE;
    gst_cl_track_forget_way (track);
  }
  /* It has stayed in one place since it came, and perhaps swung there. */
  if (!track->id && m->stay > m->grace && track->path > 0) {
    if (track->travel < GST_CL_STRAIGHTNESS * track->path)
      stir (self, &track->rect, outlook, MOST_STIR);
    gst_cl_track_forget_way (track);
  }
}

GstClRuling
gst_cl_judge_rule (
    GstClJudge *self, GstClTrack *track, const GstClOutlook *outlook)
{
  track->glows =
      track->look.brighter > (track->glows ? DULL_SHARE : GLOWING_SHARE);
  if (track->glows && track->frames == 1)
    count_speck (self, track, outlook);

  Measures m = measure (self, track, outlook);
  gboolean hollow = m.newness < GHOST_NEWNESS || m.lit;

  review_past (self, track, &m, outlook);
  track->is_object |=
      gets_somewhere (self, track, &m, outlook) || stands_out (self, track, &m);
  track->proven |= track->is_object && m.steady && m.time > PROOF_TIME &&
      track->travel > (PROOF_TRAVEL + m.unrest) * m.size;
  track->is_object &= track->proven ||
      (m.stay < m.grace && !(m.in_shower && (m.falls || !m.steady)));

  if (m.torn && !track->id)
    self->upset = UPSET_TIME;

  track->suspected = hollow && track->still_for > self->step ?
      track->suspected + self->step :
      0;
  if (track->suspected > (track->proven ? PROVEN_SUSPECT_TIME : SUSPECT_TIME) ||
      has_settled (track, &m))
    return GST_CL_RULING_RELEASE;
  return track->is_object && !hollow ? GST_CL_RULING_HOLD : GST_CL_RULING_NONE;
}

void
gst_cl_judge_bury (
    GstClJudge *self, const GstClTrack *track, const GstClOutlook *outlook)
{
  /* What lay still, such as a ghost, has not made its place restless. */
  if (track->proven || (track->stride_time == 0 && track->age > TIME_TO_MOVE))
    return;

  stir (self, &track->origin, outlook,
      MIN (track->in_view + LEAST_STIR, MOST_STIR));
  if (!track->glows && falls (track, FALLING_SPEED))
    count_speck (self, track, outlook);
}
