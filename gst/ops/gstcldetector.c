/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldetector.h"

#include <math.h>

/* The darkest shadow, as a share of the background's brightness. A dark
 * intruder taken for a shadow is worse than a hard shadow that widens a box. */
#define SHADOW_THRESHOLD 0.75
/* By how much the threshold falls from the least sensitivity to the most. */
#define SENSITIVITY_RANGE 16

G_STATIC_ASSERT (GST_CL_SHAPE_SIDE == GST_CL_LOOK_SIDE);

gint
gst_cl_detector_factor (gint width, guint analysis_width)
{
  gint nearest = analysis_width ? lround ((gdouble) width / analysis_width) : 1;

  return CLAMP (nearest, 1, GST_CL_ROBUST_LARGEST_SIDE);
}

void
gst_cl_detector_run (GstClJob *job, GstClDetector *self, const GstClImage *in,
    const GstClImage *out, GArray *ignore, const GstClDetectorParams *params)
{
  const GstClGeometry *frame = &in->geometry;
  GstClGmmParams gmm = gst_cl_gmm_defaults;
  GstClSubject subject;

  gmm.learning_rate = params->learning_rate;
  gmm.step = params->step;
  gmm.background_threshold *=
      pow (SENSITIVITY_RANGE, 0.5 - params->sensitivity);
  gmm.shadow_threshold = SHADOW_THRESHOLD;
  self->factor = gst_cl_detector_factor (frame->width, params->analysis_width);

  GstClImage mask = gst_cl_robust_label (
      job, &self->robust, in, self->factor, &gmm, &self->verdicts, &subject);
  GstClImage zones = gst_cl_zones_run (
      job, &self->zones, ignore, frame->width, frame->height, self->factor);
  gst_cl_regions_run (job, &self->regions, &mask,
      ignore->len > 0 ? &zones : NULL, &subject,
      ceil (
          params->min_area_ratio * mask.geometry.width * mask.geometry.height),
      GST_CL_MOST_LOOKS);
  if (out)
    gst_cl_regions_show (job, &self->regions, &mask, out);
  self->verdicts.count = 0;
}

static gfloat
ratio (gint sum, gint count)
{
  return count > 0 ? (gfloat) sum / count : 0;
}

static GstClLook
read_look (const cl_int *sums)
{
  gint cells = sums[GST_CL_LOOK_CELLS], upper = sums[GST_CL_LOOK_UPPER_CELLS],
       outlines = sums[GST_CL_LOOK_OUTLINES];
  GstClLook look = {
    .contrast = ratio (sums[GST_CL_LOOK_CONTRAST], 3 * cells),
    .change = ratio (sums[GST_CL_LOOK_CHANGE], 3 * cells),
    .brighter = ratio (sums[GST_CL_LOOK_BRIGHTER], cells),
    .sheerness = ratio (2 * sums[GST_CL_LOOK_COMMON_TEXTURE],
        sums[GST_CL_LOOK_SEEN_TEXTURE] + sums[GST_CL_LOOK_LEARNT_TEXTURE]),
    .outline = ratio (sums[GST_CL_LOOK_SEEN_STEP], 3 * outlines),
    .old_outline = ratio (sums[GST_CL_LOOK_LEARNT_STEP], 3 * outlines),
    .sharpness =
        ratio (sums[GST_CL_LOOK_NARROW_STEP], sums[GST_CL_LOOK_WIDE_STEP]),
  };

  for (guint c = 0; c < 6; c++)
    look.colours[c] =
        ratio (sums[GST_CL_LOOK_COLOURS + c], c < 3 ? upper : cells - upper);
  return look;
}

GArray *
gst_cl_detector_collect (
    GstClDetector *self, GstClOutlook *outlook, GError **error)
{
  GstClLooks looks;
  g_autoptr (GArray) regions =
      gst_cl_regions_collect (&self->regions, &looks, error);
  gint factor = self->factor, width = self->robust.width,
       height = self->robust.height;

  if (!regions)
    return NULL;

  const GstClCamera *camera = &looks.camera;
  *outlook = (GstClOutlook){ width, height, factor,
    -camera->warp.shift_x * factor, -camera->warp.shift_y * factor,
    -camera->warp.zoom, camera->detail, camera->age == 0, camera->jumped };

  GArray *sightings =
      g_array_sized_new (FALSE, FALSE, sizeof (GstClSighting), regions->len);
  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    const cl_int *sums = &looks.sums[r->place * GST_CL_LOOK_COUNT];
    GstClBox box = { r->x * factor, r->y * factor };

    box.width = MIN ((gint) r->width * factor, width - box.x);
    box.height = MIN ((gint) r->height * factor, height - box.y);
    GstClSighting sighting = { box,
      MIN ((gint) r->area * factor * factor, box.width * box.height),
      read_look (sums) };
    for (guint row = 0; row < GST_CL_SHAPE_SIDE; row++)
      sighting.shape[row] = sums[GST_CL_LOOK_SHAPE + row];
    g_array_append_val (sightings, sighting);
  }
  return sightings;
}

void
gst_cl_detector_advise (GstClDetector *self, const GArray *advice)
{
  GstClVerdicts *verdicts = &self->verdicts;

  verdicts->count = MIN (advice->len, GST_CL_MOST_VERDICTS);
  for (gint i = 0; i < verdicts->count; i++) {
    const GstClAdvice *one = &g_array_index (advice, GstClAdvice, i);

    verdicts->left[i] = one->box.x / self->factor;
    verdicts->top[i] = one->box.y / self->factor;
    verdicts->right[i] = (one->box.x + one->box.width - 1) / self->factor;
    verdicts->bottom[i] = (one->box.y + one->box.height - 1) / self->factor;
    verdicts->verdict[i] =
        one->is_object ? GST_CL_VERDICT_HOLD : GST_CL_VERDICT_RELEASE;
  }
}

void
gst_cl_detector_reset (GstClDetector *self)
{
  gst_cl_robust_reset (&self->robust);
}

void
gst_cl_detector_clear (GstClDetector *self)
{
  gst_cl_robust_clear (&self->robust);
  gst_cl_zones_clear (&self->zones);
  gst_cl_regions_clear (&self->regions);
}
