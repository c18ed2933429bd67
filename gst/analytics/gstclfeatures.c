/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfeatures.h"

#define PLACES GST_CL_SCENE_PLACES

/* The seconds over which a place's clutter fades, so that a gust is remembered
 * until the next, and those for weather and a shaking camera. */
#define CLUTTER_TIME 60.0
#define WEATHER_TIME 3.0
/* The most seconds that one track adds to the clutter, so that a ghost which
 * lay there for long does not make a place restless. */
#define MOST_CLUTTER 0.35
/* Seconds, frames or sizes. More is no further evidence, and would only let the
 * weights learn the length of the clips that they were fitted to. */
#define ENOUGH_TIME 5.0
#define ENOUGH_FRAMES 30
#define ENOUGH_SIZES 8.0
/* Two tracks whose colours are this many levels apart count as half alike. */
#define LIKE_COLOURS 25.0
/* Levels that noise alone gives, which keep a logarithm or a ratio steady. */
#define NOISE_LEVELS 0.4F

#define INFO(name, sign, reason) { #name, sign, reason },
const GstClFeatureInfo gst_cl_feature_info[] = { GST_CL_FEATURES (INFO) };

/* The first and the last of the places that @rect covers along @axis. */
static void
find_places (const GstClSceneStats *scene, const GstClRect *rect, guint axis,
    gint range[2])
{
  gdouble side = gst_cl_frame_side (&scene->frame, axis);

  range[0] = CLAMP (rect->low[axis] * PLACES / side, 0, PLACES - 1);
  range[1] =
      CLAMP (ceil (rect->high[axis] * PLACES / side) - 1, range[0], PLACES - 1);
}

static void
add_clutter (GstClSceneStats *scene, const GstClRect *rect, gfloat seconds)
{
  gint columns[2], rows[2];

  find_places (scene, rect, 0, columns);
  find_places (scene, rect, 1, rows);
  for (gint y = rows[0]; y <= rows[1]; y++) {
    for (gint x = columns[0]; x <= columns[1]; x++)
      scene->clutter[y][x] += seconds;
  }
}

/* It goes to 0 before it would be a slow, denormal float. */
static gfloat
fade (gfloat value, gfloat kept)
{
  return value > FLT_EPSILON ? value * kept : 0;
}

void
gst_cl_scene_advance (GstClSceneStats *self, const GstClFrameInfo *frame,
    const GArray *detections, gdouble step)
{
  gfloat kept = exp (-step / CLUTTER_TIME), recent = exp (-step / WEATHER_TIME);
  gboolean moved =
      frame->shift_x != 0 || frame->shift_y != 0 || frame->zoom != 0;

  self->frame = *frame;
  self->step = step;
  self->age += step;
  self->background_age = frame->restarted ? 0 : self->background_age + step;
  self->shake = fade (self->shake, recent) + (moved ? 1 - recent : 0);
  self->turnover = fade (self->turnover, recent);
  for (guint y = 0; y < PLACES; y++) {
    for (guint x = 0; x < PLACES; x++)
      self->clutter[y][x] = fade (self->clutter[y][x], kept);
  }
  self->foreground = 0;
  for (guint i = 0; i < detections->len; i++)
    self->foreground += g_array_index (detections, GstClDetection, i).area;
}

void
gst_cl_scene_note_end (GstClSceneStats *self, const GstClTrack *track)
{
  self->turnover++;
  self->turnover_size +=
      (log (gst_cl_track_size (track)) - self->turnover_size) / self->turnover;
  if (track->state == GST_CL_TRACK_TENTATIVE)
    add_clutter (
        self, &track->origin, MIN (track->in_view + self->step, MOST_CLUTTER));
}

static gdouble
clutter_at (const GstClSceneStats *scene, const GstClRect *rect)
{
  gint columns[2], rows[2];
  gdouble sum = 0;

  find_places (scene, rect, 0, columns);
  find_places (scene, rect, 1, rows);
  for (gint y = rows[0]; y <= rows[1]; y++) {
    for (gint x = columns[0]; x <= columns[1]; x++)
      sum += scene->clutter[y][x];
  }
  return sum / ((columns[1] - columns[0] + 1) * (rows[1] - rows[0] + 1));
}

/* From 0 for what goes level or up, to 1 for what goes straight down. */
static gdouble
descent (const GstClTrack *track)
{
  return track->drift[1] > 0 ? track->drift[1] / track->drift_speed : 0;
}

/* log (1 + @value), up to @most. */
static gfloat
squash (gdouble value, gdouble most)
{
  return logf (1 + MIN (value, most));
}

static gdouble
dot (const gdouble a[2], const gdouble b[2])
{
  return a[0] * b[0] + a[1] * b[1];
}

static void
compare_with_others (const GstClTrack *track, const GstClSceneStats *scene,
    const GPtrArray *tracks, GstClFeatures *f)
{
  gdouble lookalikes = 0, drifting = 0, falling = 0, beside = 0, largest = 0,
          own_descent = descent (track), size = gst_cl_track_size (track);

  for (guint i = 0; i < tracks->len; i++) {
    const GstClTrack *other = tracks->pdata[i];
    gdouble alike =
        MIN (track->area, other->area) / MAX (track->area, other->area);

    if (other == track)
      continue;
    if (other->unseen == 0)
      largest = MAX (largest, other->area);
    if (other->area > track->area && other->state != GST_CL_TRACK_TENTATIVE) {
      gdouble gap = -MIN (gst_cl_rect_overlap (&track->rect, &other->rect, 0),
          gst_cl_rect_overlap (&track->rect, &other->rect, 1));

      beside = MAX (beside, (1 - alike) * (1 - MAX (gap, 0) / size));
    }
    if (own_descent > 0)
      falling += alike * descent (other);

    gdouble unlike =
        gst_cl_colour_distance (&track->appearance, &other->appearance) /
        LIKE_COLOURS;
    gdouble similar = 1 / (1 + unlike * unlike * unlike * unlike);
    lookalikes += similar;
    drifting += similar * MAX (2 * dot (track->flow, other->flow), 0) /
        (track->flow_speed * track->flow_speed +
            other->flow_speed * other->flow_speed + 1);
  }
  /* One other thing, however large, is no crowd. */
  f->dominance =
      sqrt (track->area / MAX (scene->foreground - largest, track->area));
  f->busyness = sqrt (MAX (scene->foreground - largest - track->area, 0) /
      scene->frame.width / scene->frame.height);
  f->lookalikes = squash (lookalikes, ENOUGH_FRAMES);
  f->drifting = squash (drifting, ENOUGH_FRAMES);
  f->falling = own_descent * squash (falling, ENOUGH_FRAMES);
  f->beside_larger = beside;
}

/* Clouds, snow and spray are pale, and flames are warm. */
static void
measure_colour (const GstClAppearance *looks, GstClFeatures *f)
{
  const gfloat *halves = looks->colours, most = 2 * G_MAXUINT8,
               red = (halves[0] + halves[3]) / most,
               green = (halves[1] + halves[4]) / most,
               blue = (halves[2] + halves[5]) / most;

  f->tint = logf (1 + looks->tint);
  f->lightness = (red + green + blue) / 3;
  f->saturation =
      sqrtf (MAX (red, MAX (green, blue)) - MIN (red, MIN (green, blue)));
  f->warmth = red - blue;
}

GstClFeatures
gst_cl_features_measure (const GstClTrack *track, const GstClSceneStats *scene,
    const GPtrArray *tracks)
{
  const GstClFrameInfo *frame = &scene->frame;
  const GstClAppearance *looks = &track->appearance;
  const gdouble pixels = (gdouble) frame->width * frame->height,
                size = gst_cl_track_size (track),
                scale = gst_cl_track_scale (track, frame),
                speed = gst_cl_length (track->velocity[0], track->velocity[1]),
                flow_speed = track->flow_speed + frame->cell / 2.0,
                unlike = logf (size) - scene->turnover_size;
  GstClFeatures f;

  /* It came into view half a step before it was first seen, on average. */
  f.duration = logf (MIN (track->in_view + scene->step / 2, ENOUGH_TIME));
  f.hits = logf (MIN (track->hits, ENOUGH_FRAMES));
  f.frame_interval = MIN (scene->step, 1);
  f.presence = (track->in_view + scene->step) / (track->age + scene->step);

  f.displacement = squash (track->displacement / scale, ENOUGH_SIZES);
  f.cell_displacement =
      squash (track->displacement / frame->cell, ENOUGH_SIZES * ENOUGH_SIZES);
  f.advances = squash (track->advances, ENOUGH_FRAMES);
  f.steadiness = gst_cl_length (track->flow[0], track->flow[1]) / flow_speed;
  f.moved = track->shares[GST_CL_BLOCK_MOVED];
  f.rigidity = track->agreement;
  f.unmatched = track->shares[GST_CL_BLOCK_CHANGED];
  f.accord = dot (track->flow, track->drift) /
      (flow_speed * (track->drift_speed + frame->cell));
  f.confinement = squash (track->confined_for, ENOUGH_TIME);
  f.stillness = squash (track->still_for, ENOUGH_TIME);
  f.speed = squash (speed / size, ENOUGH_SIZES * ENOUGH_SIZES);
  f.frame_speed = sqrt (MIN (speed / sqrt (pixels), ENOUGH_SIZES));
  f.area_jitter = sqrt (track->area_jitter);
  f.colour_jitter = squash (track->colour_jitter, G_MAXUINT8);

  f.area = logf (track->area / pixels);
  f.cells = logf (MIN (
      track->area / frame->cell / frame->cell, ENOUGH_FRAMES * ENOUGH_FRAMES));
  f.fill = MIN (track->area / gst_cl_rect_area (&track->rect), 1);
  f.elongation = fabsf (logf (track->size[0] / track->size[1]));

  f.contrast = logf (1 + looks->contrast);
  measure_colour (looks, &f);
  f.detail = logf (NOISE_LEVELS + looks->detail);
  f.change = MIN (looks->change / (1 + looks->contrast), 1);
  f.brighter = looks->brighter;
  f.one_sided = fabsf (2 * looks->brighter - 1);
  f.texture_correlation = looks->texture_correlation;
  f.reversal = fabs (looks->brighter - track->was_brighter);
  f.edge_ratio = gst_cl_edge_ratio (looks);
  f.edge_strength = logf (1 + looks->edge);
  f.sharpness = looks->sharpness;
  f.outer_contrast = logf ((1 + looks->outer_contrast) / (1 + looks->contrast));
  f.outer_change = logf (
      (NOISE_LEVELS + looks->outer_change) / (NOISE_LEVELS + looks->change));

  f.at_border = gst_cl_rect_touches_border (&track->rect, frame);
  f.clutter = squash (clutter_at (scene, &track->origin), ENOUGH_TIME);
  f.lingering = squash (track->age *
          sqrt (gst_cl_rect_area (&track->rect) /
              gst_cl_rect_area (&track->ground)),
      CLUTTER_TIME);
  f.turnover = squash (scene->turnover / (1 + unlike * unlike * 4), G_MAXUINT8);
  compare_with_others (track, scene, tracks, &f);
  f.scene_age = squash (scene->age, ENOUGH_TIME);
  /* The first frame's start is in @scene_age. */
  f.background_age = squash (
      scene->background_age + scene->step < scene->age - scene->step / 2 ?
          scene->background_age :
          ENOUGH_TIME,
      ENOUGH_TIME);
  f.shake = scene->shake;
  return f;
}
