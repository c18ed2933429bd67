/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldetector.h"

#include <math.h>

static gint
choose_factor (gint width, guint analysis_width)
{
  gint nearest = analysis_width ? lround ((gdouble) width / analysis_width) : 1;

  return CLAMP (nearest, 1, GST_CL_ROBUST_LARGEST_SIDE);
}

static GstClImage
subtract (GstClJob *job, GstClDetector *self, const GstClImage *in,
    const GstClDetectorParams *params)
{
  GstClGmmParams gmm = gst_cl_gmm_defaults;

  gmm.learning_rate = params->learning_rate;
  gmm.background_threshold *= pow (16, 0.5 - params->sensitivity);
  /* A dark intruder taken for a shadow is worse than a hard shadow that widens
   * a box. */
  gmm.shadow_threshold = 0.75;
  return gst_cl_robust_label (job, &self->robust, in, self->factor, &gmm);
}

void
gst_cl_detector_run (GstClJob *job, GstClDetector *self, const GstClImage *in,
    GArray *ignore, const GstClDetectorParams *params)
{
  const GstClGeometry *frame = &in->geometry;
  GstClImage zones;

  self->factor = choose_factor (frame->width, params->analysis_width);
  GstClImage mask = subtract (job, self, in, params);
  if (ignore->len > 0)
    zones = gst_cl_zones_run (
        job, &self->zones, ignore, frame->width, frame->height, self->factor);
  gst_cl_regions_run (job, &self->regions, &mask,
      ignore->len > 0 ? &zones : NULL,
      ceil (
          params->min_area_ratio * mask.geometry.width * mask.geometry.height),
      GST_CL_DEFAULT_MAX_REGIONS);
}

GArray *
gst_cl_detector_collect (GstClDetector *self, GError **error)
{
  GArray *regions = gst_cl_regions_collect (&self->regions, error);
  guint factor = self->factor;

  for (guint i = 0; regions && i < regions->len; i++) {
    GstClRegion *r = &g_array_index (regions, GstClRegion, i);

    r->x *= factor;
    r->y *= factor;
    r->width = MIN (r->width * factor, self->robust.width - r->x);
    r->height = MIN (r->height * factor, self->robust.height - r->y);
    r->area = MIN (r->area * factor * factor, r->width * r->height);
  }
  return regions;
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
