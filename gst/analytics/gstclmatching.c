/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmatching.h"

#include <stdlib.h>

#include "gstclsilhouette.h"

/* The least overlap of a match, as a share of the two areas' geometric mean. */
#define LEAST_OVERLAP 0.15
/* Colours this many levels apart halve the worth of a match. */
#define COLOUR_SCALE 40
/* An object outbids a newcomer that fits this many times as well. */
#define SENIORITY 2

/* How far something may be from where it is expected: this many of its sizes,
 * and for each second this share of the frame's width. The second is much more
 * while its speed is unknown, so that a car can cross in half a second. */
#define REACH 0.7
#define DRIFT 0.05
#define TOP_SPEED 0.5
#define TOP_STRIDES 12
/* The most by which its area, as a ratio, and its colours, in levels, may have
 * changed if it does not overlap. */
#define MOST_RESIZING 3
#define MOST_RECOLOURING 45

/* An object is in another's region if this share of its box is. */
#define LEAST_COVER 0.5
/* Two objects are one if, for this many seconds, their region's box is at most
 * this many times the larger of theirs. People cross sooner. */
#define FUSION_TIME 2.0
#define FUSION_AREA 1.3

/* A region is a part of a thing if this share of it lies in the thing's box, or
 * if it is above or below by less than this share of their joint height. */
#define PART_COVER 0.6
#define PART_GAP 0.15
/* The same if together they are this many times as tall as wide: a rail can
 * hide a quarter of a person. */
#define FIGURE_GAP 0.3
#define TALL_FIGURE 1.8
/* Together they are at most this many times as tall as the thing was. */
#define PART_GROWTH 1.3
/* Regions that are this many times as tall as wide are whole people. */
#define WHOLE_FIGURE 2.2
/* Two are abreast if they have this share of their joint height in common. */
#define ABREAST 0.4
/* Two regions side by side are two things if the gap between them is more than
 * this share of their height. */
#define WIDEST_POST 0.2

/* In a crowd, the outermost goes this share of the way to its side each frame,
 * unless that is more than this many of its sizes: then someone else is there.
 */
#define CROWD_PULL 0.5
#define CROWD_REACH 0.5
/* With less than this share of its width or height in view, it is part hidden.
 */
#define HIDDEN_SHARE 0.7

/* Seconds. Until then a thing may grow so fast because it is coming into view.
 */
#define OVERRUN_AGE 0.5

#define NONE (-1)

/* A frame's regions, and what they have been given to. */
typedef struct {
  GstClTrack *tracks;
  gint track_count, count;
  const GstClOutlook *outlook;
  /* Parts are added to their whole. */
  GstClSighting sightings[GST_CL_MOST_SIGHTINGS];
  GstClRect rects[GST_CL_MOST_SIGHTINGS];
  /* How many tracks each region has, or NONE if it is a part of another. */
  gint owners[GST_CL_MOST_SIGHTINGS];
  /* Each track's region. */
  gint regions[GST_CL_MOST_TRACKS];
  gboolean removed[GST_CL_MOST_TRACKS];
} Matching;

typedef struct {
  gfloat worth;
  guint8 track, region;
} Bid;

/* What it is worth that region @r goes to @track, or 0 if it cannot. */
typedef gdouble (*Appraisal) (
    const Matching *m, const GstClTrack *track, gint r);

static gdouble
weigh (const Matching *m, const GstClTrack *track, gint r, gdouble fit)
{
  return fit * (track->is_object ? SENIORITY : 1) /
      (1 +
          gst_cl_look_distance (&track->look, &m->sightings[r].look) /
              COLOUR_SCALE);
}

static gdouble
by_overlap (const Matching *m, const GstClTrack *track, gint r)
{
  gdouble common = gst_cl_rect_common_area (&track->rect, &m->rects[r]);

  if (common <= 0)
    return 0;
  common /=
      sqrt (gst_cl_rect_area (&track->rect) * gst_cl_rect_area (&m->rects[r]));
  return common < LEAST_OVERLAP ? 0 : weigh (m, track, r, common);
}

static gdouble
by_distance (const Matching *m, const GstClTrack *track, gint r)
{
  const GstClRect *rect = &m->rects[r];
  gdouble size = sqrt (track->size[0] * track->size[1]);
  gdouble speed = track->frames > 1 ?
      DRIFT * m->outlook->width :
      MAX (TOP_SPEED * m->outlook->width, TOP_STRIDES * size);
  gdouble reach = REACH * size + speed * track->unseen;
  gdouble x = gst_cl_rect_centre (rect, 0) -
      gst_cl_rect_centre (&track->rect, 0),
          y = gst_cl_rect_centre (rect, 1) -
      gst_cl_rect_centre (&track->rect, 1);
  gdouble growth = gst_cl_rect_area (rect) / (size * size);

  if (x * x + y * y >= reach * reach ||
      MAX (growth, 1 / growth) > MOST_RESIZING ||
      gst_cl_look_distance (&track->look, &m->sightings[r].look) >
          MOST_RECOLOURING)
    return 0;
  return weigh (
      m, track, r, MIN (growth, 1 / growth) * size / (size + hypot (x, y)));
}

static int
higher_first (const void *one, const void *other)
{
  const Bid *a = one, *b = other;

  if (a->worth != b->worth)
    return a->worth > b->worth ? -1 : 1;
  return a->track != b->track ? a->track - b->track : a->region - b->region;
}

/* Pairs the tracks and the regions that are still free, best pairs first. */
static void
auction (Matching *m, Appraisal appraise)
{
  Bid bids[GST_CL_MOST_TRACKS * GST_CL_MOST_SIGHTINGS];
  gsize count = 0;

  for (gint t = 0; t < m->track_count; t++) {
    for (gint r = 0; m->regions[t] == NONE && !m->removed[t] && r < m->count;
         r++) {
      gdouble worth = m->owners[r] == 0 ? appraise (m, &m->tracks[t], r) : 0;

      if (worth > 0)
        bids[count++] = (Bid){ worth, t, r };
    }
  }

  qsort (bids, count, sizeof *bids, higher_first);
  for (const Bid *bid = bids; bid < bids + count; bid++) {
    if (m->regions[bid->track] == NONE && m->owners[bid->region] == 0) {
      m->regions[bid->track] = bid->region;
      m->owners[bid->region] = 1;
    }
  }
}

static gint
owner_of (const Matching *m, gint r)
{
  gint t = 0;

  while (m->regions[t] != r)
    t++;
  return t;
}

/* Lets each track that has no region into one that covers it. A track that is
 * no object was a part, or is lost in the crowd. */
static void
share (Matching *m)
{
  for (gint t = 0; t < m->track_count; t++) {
    const GstClTrack *track = &m->tracks[t];
    gdouble most = LEAST_COVER * gst_cl_rect_area (&track->rect);
    gint best = NONE;

    for (gint r = 0; m->regions[t] == NONE && !m->removed[t] && r < m->count;
         r++) {
      gdouble common = gst_cl_rect_common_area (&track->rect, &m->rects[r]);

      if (m->owners[r] > 0 && common > most) {
        most = common;
        best = r;
      }
    }
    if (best == NONE)
      continue;

    gint other = owner_of (m, best);
    if (track->is_object && m->tracks[other].is_object) {
      m->regions[t] = best;
      m->owners[best]++;
    } else if (track->is_object) {
      m->regions[t] = best;
      m->regions[other] = NONE;
      m->removed[other] = TRUE;
    } else {
      m->removed[t] = TRUE;
    }
  }
}

static gboolean
is_part (const GstClRect *part, const GstClRect *whole,
    const GstClRect *expected, gdouble tallest)
{
  gdouble across = gst_cl_rect_overlap (part, whole, 0),
          down = gst_cl_rect_overlap (part, whole, 1);
  gdouble height =
      gst_cl_rect_side (part, 1) + gst_cl_rect_side (whole, 1) - down;

  gdouble width =
      gst_cl_rect_side (part, 0) + gst_cl_rect_side (whole, 0) - across;

  if (-across > WIDEST_POST * height)
    return FALSE;
  /* Two people side by side. Even one who is cut by a post is narrower. */
  if (gst_cl_rect_is_upright (part) && gst_cl_rect_is_upright (whole) &&
      down > ABREAST * height && width > GST_CL_WIDEST_PERSON * height)
    return FALSE;
  if (gst_cl_rect_common_area (part, expected) >
      PART_COVER * gst_cl_rect_area (part))
    return TRUE;
  if (gst_cl_rect_side (part, 1) > WHOLE_FIGURE * gst_cl_rect_side (part, 0) &&
      gst_cl_rect_side (whole, 1) > WHOLE_FIGURE * gst_cl_rect_side (whole, 0))
    return FALSE;
  /* Above or below, and together no taller than it is expected to be. */
  return across >
      MIN (gst_cl_rect_side (part, 0), gst_cl_rect_side (whole, 0)) / 2 &&
      -down < (height > TALL_FIGURE * width ? FIGURE_GAP : PART_GAP) * height &&
      height < PART_GROWTH * tallest;
}

static void
add_part (Matching *m, gint whole, gint part)
{
  for (guint axis = 0; axis < 2; axis++) {
    m->rects[whole].low[axis] =
        MIN (m->rects[whole].low[axis], m->rects[part].low[axis]);
    m->rects[whole].high[axis] =
        MAX (m->rects[whole].high[axis], m->rects[part].high[axis]);
  }
  m->sightings[whole].box = gst_cl_rect_to_box (&m->rects[whole], m->outlook);
  m->sightings[whole].area += m->sightings[part].area;
  m->owners[part] = NONE;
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

/* Gives each track that has a region the others that are its parts. */
static void
gather_parts (Matching *m)
{
  for (gint t = 0; t < m->track_count; t++) {
    const GstClTrack *track = &m->tracks[t];
    gint whole = m->regions[t];
    GstClRect expected;

    if (whole == NONE)
      continue;
    expected = fill_out (track, &m->rects[whole], 1);

    for (gint r = 0; r < m->count; r++) {
      if (r == whole || m->owners[r] == NONE || m->owners[r] > 1 ||
          !is_part (&m->rects[r], &m->rects[whole], &expected,
              track->is_object ?
                  MAX (track->size[1], gst_cl_rect_side (&track->rect, 1)) :
                  INFINITY))
        continue;
      if (m->owners[r] == 1) {
        gint other = owner_of (m, r);

        if (m->tracks[other].is_object || (!track->is_object && other < t))
          continue;
        m->regions[other] = NONE;
        m->removed[other] = TRUE;
      }
      add_part (m, whole, r);
    }
  }
}

/* Whether track @t is only a part of its region: with other objects, or for a
 * while with something that has no track, such as leaves that it passes. */
static gboolean
is_crowded (const Matching *m, gint t)
{
  const GstClTrack *track = &m->tracks[t];

  return m->owners[m->regions[t]] > 1 ||
      (track->proven && track->shared < FUSION_TIME &&
          gst_cl_rect_area (&m->rects[m->regions[t]]) > MOST_RESIZING *
                  MAX (track->size[0] * track->size[1],
                      gst_cl_rect_area (&track->rect)));
}

/* Whether something much larger has taken the place of what was never an
 * object, so that its past says nothing. */
static gboolean
is_overrun (const GstClTrack *track, const GstClRect *rect)
{
  return !track->id && track->in_view > OVERRUN_AGE &&
      gst_cl_rect_area (rect) > MOST_RESIZING * gst_cl_rect_area (&track->rect);
}

/* Where track @t is in the region that it shares. It keeps its size and its
 * course, but the outermost on each side must be at that side. */
static GstClRect
place_in_crowd (const Matching *m, gint t)
{
  const GstClTrack *track = &m->tracks[t];
  const GstClRect *crowd = &m->rects[m->regions[t]];
  GstClRect rect;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble size = MIN (track->size[axis], gst_cl_rect_side (crowd, axis));
    gdouble centre = gst_cl_rect_centre (&track->rect, axis);
    gboolean first = TRUE, last = TRUE;

    for (gint other = 0; other < m->track_count; other++) {
      if (other != t && m->regions[other] == m->regions[t]) {
        first &= track->rect.low[axis] < m->tracks[other].rect.low[axis];
        last &= track->rect.high[axis] > m->tracks[other].rect.high[axis];
      }
    }

    gdouble least = crowd->low[axis] + size / 2,
            most = crowd->high[axis] - size / 2;
    gdouble side = first && last ? (least + most) / 2 : first ? least : most;
    if ((first || last) && (m->owners[m->regions[t]] > 1) &&
        fabs (side - centre) < CROWD_REACH * size)
      centre += CROWD_PULL * (side - centre);
    centre = CLAMP (centre, least, most);
    rect.low[axis] = centre - size / 2;
    rect.high[axis] = centre + size / 2;
  }
  return rect;
}

/* Removes the younger of two objects that have turned out to be one. */
static void
fuse (Matching *m)
{
  for (gint t = 0; t < m->track_count; t++) {
    gint r = m->regions[t];

    if (r == NONE || m->owners[r] < 2 || owner_of (m, r) == t)
      continue;

    const GstClTrack *young = &m->tracks[t], *old = &m->tracks[owner_of (m, r)];
    gdouble larger =
        MAX (young->size[0] * young->size[1], old->size[0] * old->size[1]);
    if (young->shared > FUSION_TIME &&
        gst_cl_rect_area (&m->rects[r]) < FUSION_AREA * larger) {
      m->regions[t] = NONE;
      m->removed[t] = TRUE;
      m->owners[r]--;
    }
  }
}

void
gst_cl_tracks_match (GArray *tracks, const GArray *sightings,
    const GstClOutlook *outlook, const GstClMoment *now, gdouble step)
{
  Matching m = { (GstClTrack *) tracks->data, tracks->len,
    MIN (sightings->len, GST_CL_MOST_SIGHTINGS), outlook };
  GstClRect places[GST_CL_MOST_TRACKS];

  for (gint r = 0, count = m.count; r < count; r++) {
    GstClSighting parts[2];

    m.sightings[r] = g_array_index (sightings, GstClSighting, r);
    if (m.count < GST_CL_MOST_SIGHTINGS &&
        gst_cl_silhouette_split (&m.sightings[r], parts)) {
      m.sightings[r] = parts[0];
      m.sightings[m.count++] = parts[1];
    }
  }
  for (gint r = 0; r < m.count; r++)
    m.rects[r] = gst_cl_rect_from_box (&m.sightings[r].box);
  for (gint t = 0; t < m.track_count; t++)
    m.regions[t] = NONE;

  auction (&m, by_overlap);
  share (&m);
  fuse (&m);
  gather_parts (&m);
  auction (&m, by_distance);

  for (gint t = 0; t < m.track_count; t++) {
    if (m.regions[t] != NONE)
      places[t] = is_crowded (&m, t) ?
          place_in_crowd (&m, t) :
          fill_out (&m.tracks[t], &m.rects[m.regions[t]],
              m.tracks[t].proven ? HIDDEN_SHARE : 0);
  }
  for (gint t = m.track_count - 1; t >= 0; t--) {
    GstClTrack *track = &m.tracks[t];
    gint r = m.regions[t];

    if (m.removed[t])
      g_array_remove_index (tracks, t);
    else if (r != NONE && is_overrun (track, &m.rects[r]))
      *track = gst_cl_track_start (&m.sightings[r], now);
    else if (r != NONE)
      gst_cl_track_observe (track, &places[t],
          is_crowded (&m, t) ? NULL : &m.sightings[r], outlook, now, step);
  }

  for (gint r = 0; r < m.count && tracks->len < GST_CL_MOST_TRACKS; r++) {
    if (m.owners[r] != 0)
      continue;
    for (gint part = r + 1; part < m.count; part++) {
      if (m.owners[part] == 0 &&
          is_part (&m.rects[part], &m.rects[r], &m.rects[r], INFINITY))
        add_part (&m, r, part);
    }

    GstClTrack track = gst_cl_track_start (&m.sightings[r], now);
    g_array_append_val (tracks, track);
  }
}
