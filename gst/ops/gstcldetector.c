/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldetector.h"

#include <math.h>

/* The darkest shadow, as a share of the background's brightness. A dark
 * intruder taken for a shadow is worse than a hard shadow that widens a box. */
#define SHADOW_THRESHOLD 0.75
/* By how much the threshold falls from the least sensitivity to the most. */
#define SENSITIVITY_RANGE 16
/* Those of 720p. Their buffer takes 180 MB, and a device with a gigabyte allows
 * 256. */
#define MOST_BATCHED_CELLS (1280 * 720)

G_STATIC_ASSERT (GST_CL_SILHOUETTE_SIDE == GST_CL_SAMPLE_SIDE);

gint
gst_cl_detector_factor (gint width, guint analysis_width)
{
  gint nearest = analysis_width ? lround ((gdouble) width / analysis_width) : 1;

  return CLAMP (nearest, 1, GST_CL_ROBUST_LARGEST_SIDE);
}

void
gst_cl_detector_run (GstClJob *job, GstClDetector *self, const GstClImage *in,
    GArray *ignore, const GstClDetectorParams *params)
{
  const GstClGeometry *frame = &in->geometry;
  GstClGmmParams gmm = gst_cl_gmm_defaults;
  GstClSubject subject;

  gst_cl_gmm_params_set_pace (&gmm, params->learning_rate, params->seconds);
  gmm.background_threshold *=
      pow (SENSITIVITY_RANGE, 0.5 - params->sensitivity);
  gmm.shadow_threshold = SHADOW_THRESHOLD;
  self->factor = gst_cl_detector_factor (frame->width, params->analysis_width);

  GstClImage zones = gst_cl_zones_run (
      job, &self->zones, ignore, frame->width, frame->height, self->factor);
  GstClImage mask = gst_cl_robust_label (job, &self->robust, in, self->factor,
      &gmm, &self->feedback, ignore->len > 0 ? &zones : NULL, &self->regions,
      &subject);
  gst_cl_regions_run (job, &self->regions, &mask, &subject,
      ceil (
          params->min_area_ratio * mask.geometry.width * mask.geometry.height),
      GST_CL_MOST_DESCRIBED);
  self->feedback.count = 0;
  /* Larger masks fill a GPU by themselves, and may not fit into one buffer. */
  if (GST_ROUND_UP_32 (mask.geometry.width) * mask.geometry.height <=
      MOST_BATCHED_CELLS)
    _gst_cl_job_allow_batch (job);
}

void
gst_cl_detector_show (GstClJob *job, GstClDetector *self, const GstClImage *out)
{
  gst_cl_regions_show (job, &self->regions, out);
}

static gfloat
ratio (gint sum, gint count)
{
  return count > 0 ? (gfloat) sum / count : 0;
}

static GstClAppearance
read_appearance (const cl_int *sums)
{
  gint cells = sums[GST_CL_SUM_CELLS], upper = sums[GST_CL_SUM_UPPER_CELLS],
       outlines = sums[GST_CL_SUM_OUTLINES];
  GstClAppearance appearance = {
    .contrast = ratio (sums[GST_CL_SUM_CONTRAST], 3 * cells),
    .change = ratio (sums[GST_CL_SUM_CHANGE], 3 * cells),
    .brighter = ratio (sums[GST_CL_SUM_BRIGHTER], cells),
    .texture_correlation = ratio (2 * sums[GST_CL_SUM_COMMON_TEXTURE],
        sums[GST_CL_SUM_SEEN_TEXTURE] + sums[GST_CL_SUM_LEARNT_TEXTURE]),
    .edge = ratio (sums[GST_CL_SUM_SEEN_STEP], 3 * outlines),
    .background_edge = ratio (sums[GST_CL_SUM_LEARNT_STEP], 3 * outlines),
    .sharpness =
        ratio (sums[GST_CL_SUM_NARROW_STEP], sums[GST_CL_SUM_WIDE_STEP]),
    .tint = ratio (sums[GST_CL_SUM_TINT], 3 * cells),
    .detail = ratio (sums[GST_CL_SUM_DETAIL], 3 * 4 * cells),
    .outer_contrast = ratio (sums[GST_CL_SUM_OUTER_CONTRAST], 3 * outlines),
    .outer_change = ratio (sums[GST_CL_SUM_OUTER_CHANGE], 3 * outlines),
  };

  for (guint c = 0; c < 6; c++)
    appearance.colours[c] =
        ratio (sums[GST_CL_SUM_COLOURS + c], c < 3 ? upper : cells - upper);
  return appearance;
}

/* Appends the GstClVectors of @blocks. */
static void
read_vectors (const cl_int *blocks, guint count, gint factor, GArray *vectors)
{
  const gfloat unit = (gfloat) factor / GST_CL_CELL_PARTS;

  for (guint i = 0; i < count; i++) {
    GstClVector vector = {
      .kind = GST_CL_BLOCK_KIND (blocks[i]),
      .way = { unit * GST_CL_BLOCK_X (blocks[i]),
          unit * GST_CL_BLOCK_Y (blocks[i]) },
    };

    g_array_append_val (vectors, vector);
  }
}

GArray *
gst_cl_detector_collect (
    GstClDetector *self, GstClFrameInfo *frame, GArray *vectors, GError **error)
{
  GstClAppearanceSums appearances;
  g_autoptr (GArray) regions =
      gst_cl_regions_collect (&self->regions, &appearances, error);
  gint factor = self->factor, width = self->robust.width,
       height = self->robust.height;

  if (!regions)
    return NULL;

  const GstClCamera *camera = &appearances.camera;
  *frame = (GstClFrameInfo){
    .width = width,
    .height = height,
    .cell = factor,
    .shift_x = -camera->warp.shift_x * factor,
    .shift_y = -camera->warp.shift_y * factor,
    .zoom = -camera->warp.zoom,
    .detail = camera->detail,
    .restarted = camera->age == 0,
    .jumped = camera->jumped,
  };

  GArray *detections =
      g_array_sized_new (FALSE, FALSE, sizeof (GstClDetection), regions->len);
  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    const cl_int *sums = &appearances.sums[r->place * GST_CL_SUM_COUNT];
    GstClBox box = { .x = r->x * factor, .y = r->y * factor };

    box.width = MIN ((gint) r->width * factor, width - box.x);
    box.height = MIN ((gint) r->height * factor, height - box.y);
    GstClDetection detection = {
      .box = box,
      .area = MIN ((gint) r->area * factor * factor, box.width * box.height),
      .appearance = read_appearance (sums),
      .field = { .first = vectors->len,
          .columns = GST_CL_BLOCKS_ALONG (r->width),
          .rows = GST_CL_BLOCKS_ALONG (r->height) },
    };
    read_vectors (&appearances.blocks[r->place * GST_CL_MOST_BLOCKS],
        detection.field.columns * detection.field.rows, factor, vectors);
    for (guint row = 0; row < GST_CL_SILHOUETTE_SIDE; row++)
      detection.silhouette[row] = sums[GST_CL_SUM_SHAPE + row];
    g_array_append_val (detections, detection);
  }
  return detections;
}

void
gst_cl_detector_take_feedback (GstClDetector *self, const GArray *feedback)
{
  GstClFeedbackBoxes *boxes = &self->feedback;

  boxes->count = feedback ? MIN (feedback->len, GST_CL_MOST_FEEDBACK) : 0;
  for (gint i = 0; i < boxes->count; i++) {
    const GstClFeedback *one = &g_array_index (feedback, GstClFeedback, i);

    boxes->left[i] = one->box.x / self->factor;
    boxes->top[i] = one->box.y / self->factor;
    boxes->right[i] = (one->box.x + one->box.width - 1) / self->factor;
    boxes->bottom[i] = (one->box.y + one->box.height - 1) / self->factor;
    boxes->action[i] =
        one->hold ? GST_CL_FEEDBACK_HOLD : GST_CL_FEEDBACK_ABSORB;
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
