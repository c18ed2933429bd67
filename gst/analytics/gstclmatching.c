/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmatching.h"

#include <stdlib.h>

/* The least overlap of a match, as a share of the two areas' geometric mean. */
#define LEAST_OVERLAP 0.15
/* The same for a match against a track's course, which must leave no doubt. */
#define TURNING_OVERLAP 0.7
/* Colours this many levels apart halve a match's affinity, and rule out one
 * that does not overlap. */
#define COLOUR_SCALE 45.0
/* A tentative track must fit this many times as well to win a region. */
#define CONFIRMED_PRIORITY 2.0
/* How far something may be from where it is expected, in its own sizes. */
#define GATE 0.8
/* While its speed is unknown, it may go this many frame's widths a second, or
 * this many of its sizes, so that a car can cross in half a second. */
#define TOP_SPEED 0.5
#define TOP_SIZES 12.0
/* A region with this many times a track's area, or as much less, is not the
 * same thing alone. */
#define MOST_RESIZING 3.0
/* Seconds for which it may grow that fast because it is coming into view. */
#define ENTERING_TIME 0.5

/* One box is in another if this share of it is. */
#define INSIDE 0.4
/* The seconds for which a track is followed inside a region that it shares.
 * People cross sooner, and after that its place is a mere guess. */
#define LONGEST_OCCLUSION 3.0
/* With less than this share of its width or height in view, it is part hidden.
 */
#define HIDDEN_SHARE 0.7
/* In a shared region, the outermost track goes this share of the way to its
 * side in each frame, if that side is within this many of its sizes. */
#define SIDE_PULL 0.6

/* Height over width. A walker in full stride still has this. */
#define UPRIGHT 1.3
/* Width over height. One person is narrower than this, and two are wider. */
#define WIDEST_PERSON 0.55

/* The widest gap within one thing, as a share of its length: a belt, a rail, a
 * windscreen. Cars abreast and people in file leave more. */
#define PART_GAP 0.18
/* A part lines up with the rest over this share of its width. */
#define PART_ALIGNMENT 0.8
/* A region with less than this share of another's box is too small to be its
 * companion. */
#define SMALL_PART 0.3
/* A track that has been by itself for these seconds is no part. */
#define INDEPENDENCE_TIME 1.0

/* The discord at which a region cannot be a track's, as when it goes the other
 * way, and the less at which two regions cannot be parts of one thing. */
#define MOST_DISCORD 0.7
#define PART_DISCORD 0.32
/* Cells a frame. Slower movements than this have no sure direction. */
#define DISCORD_SLACK 1.5

#define NONE (-1)

/* A frame's regions, and what they have been given to. */
typedef struct {
  GstClTrack **tracks;
  gint track_count, count;
  const GstClFrameInfo *frame;
  const GstClVector *vectors;
  gdouble step;
  /* Parts are added to their whole. */
  GstClPiece pieces[GST_CL_MOST_DETECTIONS];
  GstClRect rects[GST_CL_MOST_DETECTIONS];
  /* How many tracks each region has, or NONE if it is a part of another, and
   * the one that fits it best. */
  gint owners[GST_CL_MOST_DETECTIONS], owner[GST_CL_MOST_DETECTIONS];
  /* Each track's region. */
  gint regions[GST_CL_MOST_TRACKS];
} Matching;

typedef struct {
  gfloat affinity;
  guint8 track, region;
} Pair;

/* How well region @r fits @track, from 0 for not at all to 1. */
typedef gdouble (*Affinity) (
    const Matching *m, const GstClTrack *track, gint r);

static gboolean
is_confirmed (const GstClTrack *track)
{
  return track->state != GST_CL_TRACK_TENTATIVE;
}

static gboolean
is_free (const Matching *m, gint t)
{
  return m->regions[t] == NONE && isfinite (m->tracks[t]->unseen);
}

static void
dissolve (Matching *m, gint t)
{
  m->regions[t] = NONE;
  m->tracks[t]->unseen = INFINITY;
}

static gdouble
measure_overlap (const GstClRect *a, const GstClRect *b)
{
  gdouble common = gst_cl_rect_intersection (a, b);

  return common > 0 ?
      common / sqrt (gst_cl_rect_area (a) * gst_cl_rect_area (b)) :
      0;
}

static gdouble
by_overlap (const Matching *m, const GstClTrack *track, gint r)
{
  gdouble overlap = measure_overlap (&track->rect, &m->rects[r]);

  return overlap < LEAST_OVERLAP ? 0 : overlap;
}

static gdouble
by_distance (const Matching *m, const GstClTrack *track, gint r)
{
  gdouble size = gst_cl_track_size (track),
          distance = gst_cl_rect_distance (&track->rect, &m->rects[r]),
          growth = gst_cl_rect_area (&m->rects[r]) / (size * size);
  gdouble speed = track->hits > 1 ?
      GATE * size :
      MAX (TOP_SPEED * m->frame->width, TOP_SIZES * size);
  /* What comes out from behind something is small at first. */
  gboolean may_emerge =
      track->state == GST_CL_TRACK_LOST && track->in_view > INDEPENDENCE_TIME;

  if (distance > GATE * size + speed * track->unseen ||
      growth > MOST_RESIZING || (growth < 1 / MOST_RESIZING && !may_emerge) ||
      gst_cl_colour_distance (&track->appearance,
          &m->pieces[r].detection.appearance) > COLOUR_SCALE)
    return 0;
  return MIN (growth, 1 / growth) * size / (size + distance);
}

/* How two movements over one frame differ: from 0 for not at all to nearly 1
 * for opposite ones. */
static gdouble
discord (const Matching *m, gdouble x, gdouble y, const GstClMovement *other)
{
  const gfloat *way = other->way;

  return gst_cl_length (x - way[0], y - way[1]) /
      (gst_cl_length (x, y) + gst_cl_length (way[0], way[1]) +
          DISCORD_SLACK * m->frame->cell);
}

/* From 1 if region @r moves as @track does, or if that is unknown, to 0 or less
 * if the region goes the other way or is a ghost. */
static gdouble
by_movement (const Matching *m, const GstClTrack *track, gint r)
{
  const GstClMovement *movement = &m->pieces[r].movement;

  if (track->flowing < GST_CL_MOSTLY)
    return 1;
  if (!movement->is_known)
    return movement->shares[GST_CL_BLOCK_GHOST] <= GST_CL_MOSTLY ||
        gst_cl_edge_ratio (&m->pieces[r].detection.appearance) >=
        GST_CL_MIXED_EDGE_RATIO;
  return 1 -
      discord (m, track->velocity[0] * m->step, track->velocity[1] * m->step,
          movement) /
      MOST_DISCORD;
}

/* For a track that no region fits on its course: how well region @r, traced
 * back by its motion vectors, covers the place where the track was in the frame
 * before. If it does, the track has made a sharp turn, or has turned round. */
static gdouble
by_turning (const Matching *m, const GstClTrack *track, gint r)
{
  const GstClPiece *piece = &m->pieces[r];
  GstClRect before = m->rects[r];

  if (!is_confirmed (track) || track->unseen > m->step ||
      !piece->movement.is_known ||
      gst_cl_colour_distance (
          &track->appearance, &piece->detection.appearance) > COLOUR_SCALE / 2)
    return 0;
  for (guint axis = 0; axis < 2; axis++) {
    before.low[axis] -= piece->movement.way[axis];
    before.high[axis] -= piece->movement.way[axis];
  }

  gdouble overlap = measure_overlap (&track->seen, &before);
  return overlap < TURNING_OVERLAP ? 0 : overlap;
}

static int
best_first (const void *one, const void *other)
{
  const Pair *a = one, *b = other;

  if (a->affinity != b->affinity)
    return a->affinity > b->affinity ? -1 : 1;
  return a->track != b->track ? a->track - b->track : a->region - b->region;
}

/* Pairs the tracks and the regions that are still free, best pairs first. */
static void
assign_greedily (Matching *m, Affinity measure)
{
  Pair pairs[GST_CL_MOST_TRACKS * GST_CL_MOST_DETECTIONS];
  gsize count = 0;

  for (gint t = 0; t < m->track_count; t++) {
    const GstClTrack *track = m->tracks[t];

    for (gint r = 0; is_free (m, t) && r < m->count; r++) {
      gdouble fit = m->owners[r] == 0 ? measure (m, track, r) : 0;

      if (fit > 0 && measure != by_turning)
        fit *= by_movement (m, track, r);
      if (fit > 0)
        pairs[count++] = (Pair){
          .affinity = fit * (is_confirmed (track) ? CONFIRMED_PRIORITY : 1) /
              (COLOUR_SCALE +
                  gst_cl_colour_distance (
                      &track->appearance, &m->pieces[r].detection.appearance)),
          .track = t,
          .region = r,
        };
    }
  }

  qsort (pairs, count, sizeof *pairs, best_first);
  for (const Pair *pair = pairs; pair < pairs + count; pair++) {
    if (m->regions[pair->track] == NONE && m->owners[pair->region] == 0) {
      m->regions[pair->track] = pair->region;
      m->owner[pair->region] = pair->track;
      m->owners[pair->region] = 1;
    }
  }
}

static gboolean
move_alike (const GstClTrack *a, const GstClTrack *b)
{
  return gst_cl_length (
             a->velocity[0] - b->velocity[0], a->velocity[1] - b->velocity[1]) <
      gst_cl_length (a->velocity[0], a->velocity[1]) / 2;
}

static gboolean
has_swollen (const GstClTrack *track, const GstClRect *rect)
{
  return track->in_view > ENTERING_TIME &&
      gst_cl_rect_area (rect) > MOST_RESIZING *
          MAX (
              track->size[0] * track->size[1], gst_cl_rect_area (&track->rect));
}

/* Whether @track can only be a mirror, a roof or a foot of @other. */
static gboolean
is_scrap (const GstClTrack *track, const GstClTrack *other)
{
  return track->area < SMALL_PART / 2 * other->area &&
      move_alike (other, track);
}

/* Lets each confirmed track that has no region into one that covers it. A
 * tentative one there was a part, or is lost in the crowd. */
static void
share_regions (Matching *m)
{
  for (gint t = 0; t < m->track_count; t++) {
    const GstClTrack *track = m->tracks[t];
    gdouble most = INSIDE * gst_cl_rect_area (&track->rect);
    gint best = NONE;

    for (gint r = 0; is_free (m, t) && r < m->count; r++) {
      gdouble common = gst_cl_rect_intersection (&track->rect, &m->rects[r]);

      if (m->owners[r] > 0 && common > most) {
        most = common;
        best = r;
      }
    }
    if (best == NONE)
      continue;

    if (!is_confirmed (track) || track->occluded > LONGEST_OCCLUSION ||
        is_scrap (track, m->tracks[m->owner[best]])) {
      dissolve (m, t);
    } else {
      m->regions[t] = best;
      m->owners[best]++;
    }
  }
}

/* Where @track is if @rect is all that shows of it: at its own size along each
 * axis on which @rect has less than the share @least of that, and as near to
 * its course as can be. */
static GstClRect
fill_out (const GstClTrack *track, const GstClRect *rect, gdouble least)
{
  GstClRect whole = *rect;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble size = track->size[axis];

    if (gst_cl_rect_side (rect, axis) < least * size) {
      whole.low[axis] =
          CLAMP (gst_cl_rect_centre (&track->rect, axis) - size / 2,
              rect->high[axis] - size, rect->low[axis]);
      whole.high[axis] = whole.low[axis] + size;
    }
  }
  return whole;
}

static gboolean
is_upright (const GstClRect *rect)
{
  return gst_cl_rect_side (rect, 1) > UPRIGHT * gst_cl_rect_side (rect, 0);
}

static gboolean
is_one_person (const GstClRect *rect)
{
  return gst_cl_rect_side (rect, 0) <
      WIDEST_PERSON * gst_cl_rect_side (rect, 1);
}

/* Whether any of the silhouette of @region lies within @reach of @rect. */
static gboolean
is_near (const GstClDetection *region, const GstClRect *rect, gdouble reach)
{
  GstClRect box = gst_cl_rect_from_box (&region->box);
  gint from[2], to[2];
  guint columns = 0;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble side = gst_cl_rect_side (&box, axis);

    from[axis] = CLAMP ((rect->low[axis] - reach - box.low[axis]) *
            GST_CL_SILHOUETTE_SIDE / side,
        0, GST_CL_SILHOUETTE_SIDE);
    to[axis] = CLAMP (ceil ((rect->high[axis] + reach - box.low[axis]) *
                          GST_CL_SILHOUETTE_SIDE / side),
        0, GST_CL_SILHOUETTE_SIDE);
  }
  for (gint row = from[1]; row < to[1]; row++)
    columns |= region->silhouette[row];
  return (columns & ((1U << to[0]) - 1)) >> from[0] != 0;
}

static gdouble
length_of (const GstClRect *rect)
{
  return MAX (gst_cl_rect_side (rect, 0), gst_cl_rect_side (rect, 1));
}

/* Whether @part lies beside @whole along @axis, within a narrow gap, and lines
 * up with it by this @share. */
static gboolean
adjoins (
    const GstClRect *part, const GstClRect *whole, guint axis, gdouble share)
{
  GstClRect both = gst_cl_rect_union (part, whole);

  return gst_cl_rect_overlap (part, whole, !axis) > share *
          MIN (gst_cl_rect_side (part, !axis),
              gst_cl_rect_side (whole, !axis)) &&
      -gst_cl_rect_overlap (part, whole, axis) < PART_GAP * length_of (&both);
}

/* Whether region @r is a part of the thing in region @w, whose @track is NULL
 * if it is new. */
static gboolean
is_part (const Matching *m, gint r, gint w, const GstClTrack *track)
{
  const GstClRect *part = &m->rects[r], *whole = &m->rects[w];
  const GstClTrack *own = m->owners[r] ? m->tracks[m->owner[r]] : NULL;
  GstClRect both = gst_cl_rect_union (part, whole),
            expected = track ? fill_out (track, whole, 1) : *whole;
  gboolean small =
               gst_cl_rect_area (part) < SMALL_PART * gst_cl_rect_area (whole),
           beside = adjoins (part, whole, 0, PART_ALIGNMENT),
           /* Legs swing out from under a body. */
      stacked = adjoins (
          part, whole, 1, is_upright (&both) ? INSIDE : PART_ALIGNMENT);

  const GstClMovement *one = &m->pieces[r].movement,
                      *other = &m->pieces[w].movement;
  if (one->is_known && other->is_known &&
      discord (m, one->way[0], one->way[1], other) > PART_DISCORD)
    return FALSE;
  /* Bare ground between two things parts them, however their boxes lie. */
  if (!(beside || stacked) ||
      !is_near (m->pieces[w].whole, part,
          PART_GAP * length_of (is_one_person (&both) ? &both : part)))
    return FALSE;
  if (own && track && own->age < track->age && is_scrap (own, track))
    return TRUE;
  if (own && is_confirmed (own))
    return track && small && own->in_view < INDEPENDENCE_TIME &&
        move_alike (track, own);
  if (own && !(track && (is_confirmed (track) || track->age >= own->age)))
    return FALSE;
  if (is_upright (part) && is_upright (whole) && !is_one_person (&both))
    return FALSE;
  if (gst_cl_rect_intersection (part, &expected) > gst_cl_rect_area (part) / 2)
    return TRUE;
  if (track && is_confirmed (track))
    return (stacked &&
               gst_cl_rect_side (&both, 1) * HIDDEN_SHARE < track->size[1]) ||
        (beside && gst_cl_rect_side (&both, 0) * HIDDEN_SHARE < track->size[0]);
  return small || (stacked && is_upright (&both));
}

/* Adds its parts to region @whole, whose @track is NULL if it is new. */
static void
gather_parts (Matching *m, gint whole, const GstClTrack *track)
{
  for (gint r = 0; r < m->count; r++) {
    if (r == whole || m->owners[r] == NONE || m->owners[r] > 1 ||
        !is_part (m, r, whole, track))
      continue;
    if (m->owners[r] == 1)
      dissolve (m, m->owner[r]);
    m->owners[r] = NONE;
    m->rects[whole] = gst_cl_rect_union (&m->rects[whole], &m->rects[r]);
    m->pieces[whole].detection.area += m->pieces[r].detection.area;
  }
}

/* Region @r with its parts. Its silhouette no longer fits its box. */
static const GstClDetection *
whole_region (Matching *m, gint r)
{
  m->pieces[r].detection.box = gst_cl_rect_to_box (&m->rects[r], m->frame);
  return &m->pieces[r].detection;
}

/* Whether track @t is only a part of its region: with other tracks, or for a
 * while with something that has none, such as leaves that it passes. */
static gboolean
is_occluded (const Matching *m, gint t)
{
  const GstClTrack *track = m->tracks[t];
  gint r = m->regions[t];

  return is_confirmed (track) && track->occluded <= LONGEST_OCCLUSION &&
      (m->owners[r] > 1 || has_swollen (track, &m->rects[r]));
}

/* Where track @t is in the region that it shares. It keeps its size and its
 * course, but the outermost on each side must be at that side. */
static GstClRect
place_in_crowd (const Matching *m, gint t)
{
  const GstClTrack *track = m->tracks[t];
  const GstClRect *crowd = &m->rects[m->regions[t]];
  GstClRect rect;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble size = MIN (track->size[axis], gst_cl_rect_side (crowd, axis));
    gdouble centre = gst_cl_rect_centre (&track->rect, axis);
    gboolean first = TRUE, last = TRUE;

    for (gint other = 0; other < m->track_count; other++) {
      if (other != t && m->regions[other] == m->regions[t]) {
        first &= track->rect.low[axis] < m->tracks[other]->rect.low[axis];
        last &= track->rect.high[axis] > m->tracks[other]->rect.high[axis];
      }
    }

    gdouble least = crowd->low[axis] + size / 2,
            most = crowd->high[axis] - size / 2;
    gdouble side = first && last ? (least + most) / 2 : first ? least : most;
    if ((first || last) && m->owners[m->regions[t]] > 1 &&
        fabs (side - centre) < SIDE_PULL * size)
      centre += SIDE_PULL * (side - centre);
    centre = CLAMP (centre, least, most);
    rect.low[axis] = centre - size / 2;
    rect.high[axis] = centre + size / 2;
  }
  return rect;
}

static void
read_regions (Matching *m, const GArray *detections)
{
  const gint count = MIN (detections->len, GST_CL_MOST_DETECTIONS);

  m->count = 0;
  /* Each of the regions that follow needs a place too. */
  for (gint r = 0; r < count; r++)
    m->count +=
        gst_cl_movement_part (&g_array_index (detections, GstClDetection, r),
            m->vectors, m->frame->cell, &m->pieces[m->count],
            GST_CL_MOST_DETECTIONS - m->count - (count - 1 - r));
  for (gint r = 0; r < m->count; r++) {
    m->rects[r] = gst_cl_rect_from_box (&m->pieces[r].detection.box);
    m->owners[r] = 0;
  }
  for (gint t = 0; t < m->track_count; t++)
    m->regions[t] = NONE;
}

/* Starts a track on each region that has none. Two things that were one
 * region when they crossed a line have both crossed it. */
static void
start_tracks (Matching *m, GPtrArray *tracks, const GstClMoment *now)
{
  for (gint r = 0; r < m->count && tracks->len < GST_CL_MOST_TRACKS; r++) {
    if (m->owners[r] != 0)
      continue;
    gather_parts (m, r, NULL);
    m->owners[r] = NONE;

    GstClTrack *track = gst_cl_track_new (
        whole_region (m, r), &m->pieces[r].movement, now, m->step);
    for (gint t = 0; t < m->track_count && track->waypoints == 1; t++) {
      if (track->flowing > 0 && m->regions[t] != NONE &&
          is_confirmed (m->tracks[t]) &&
          track->area > SMALL_PART / 2 * m->tracks[t]->area &&
          gst_cl_rect_intersection (&m->tracks[t]->rect, &track->rect) >
              INSIDE * gst_cl_rect_area (&track->rect))
        gst_cl_track_trace_back (track, m->tracks[t], m->frame);
    }
    g_ptr_array_add (tracks, track);
    m->tracks = (GstClTrack **) tracks->pdata;
  }
}

/* Tells track @t that it is at @place. In a region that it shares, it goes by
 * the motion vectors there, unless those are of something that hides it. */
static void
update_track (
    Matching *m, gint t, const GstClRect *place, const GstClMoment *now)
{
  const GstClPiece *piece = &m->pieces[m->regions[t]];
  const gdouble *velocity = m->tracks[t]->velocity;
  const GstClBox box = gst_cl_rect_to_box (&m->tracks[t]->rect, m->frame);
  const gboolean shares = is_occluded (m, t);
  GstClMovement movement = shares ?
      gst_cl_movement_within (piece->whole, m->vectors, &box, m->frame->cell) :
      piece->movement;

  if (shares &&
      discord (m, velocity[0] * m->step, velocity[1] * m->step, &movement) >
          PART_DISCORD)
    movement.is_known = FALSE;
  gst_cl_track_update (m->tracks[t], place,
      shares ? NULL : whole_region (m, m->regions[t]), &movement, m->frame, now,
      m->step);
}

void
gst_cl_tracks_match (GPtrArray *tracks, const GArray *detections,
    const GArray *vectors, const GstClFrameInfo *frame, const GstClMoment *now,
    gdouble step)
{
  GstClRect places[GST_CL_MOST_TRACKS];
  Matching m;

  m.tracks = (GstClTrack **) tracks->pdata;
  m.track_count = tracks->len;
  m.frame = frame;
  m.vectors = (const GstClVector *) vectors->data;
  m.step = step;
  read_regions (&m, detections);

  assign_greedily (&m, by_overlap);
  share_regions (&m);
  for (gint t = 0; t < m.track_count; t++) {
    if (m.regions[t] != NONE)
      gather_parts (&m, m.regions[t], m.tracks[t]);
  }
  assign_greedily (&m, by_distance);
  assign_greedily (&m, by_turning);

  for (gint t = 0; t < m.track_count; t++) {
    const GstClTrack *track = m.tracks[t];
    gint r = m.regions[t];

    /* Something much larger has taken its place, so its past says nothing. */
    if (r != NONE && !is_confirmed (track) &&
        has_swollen (track, &m.rects[r])) {
      dissolve (&m, t);
      m.owners[r]--;
    } else if (r != NONE) {
      places[t] = is_occluded (&m, t) ?
          place_in_crowd (&m, t) :
          fill_out (
              track, &m.rects[r], is_confirmed (track) ? HIDDEN_SHARE : 0);
    }
  }
  start_tracks (&m, tracks, now);
  for (gint t = 0; t < m.track_count; t++) {
    if (m.regions[t] != NONE)
      update_track (&m, t, &places[t], now);
  }
}
