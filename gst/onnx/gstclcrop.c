/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcrop.h"

#include "gst/ops/gstcllaunch.h"

/* A crop is a square of this many times the box's longer side, since detectors
 * learn from things in their surroundings, and of at least this many pixels,
 * since they learn from sharp ones. */
#define CROP_SCALE 3.0
#define LEAST_CROP 224
/* The same for a close one. It shows tiny people and parts of people better,
 * and vehicles worse. */
#define CLOSE_SCALE 1.5
#define LEAST_CLOSE 160

gboolean
gst_cl_crop_place (GstClCropPlace *place, const GstClBox *box,
    const GstVideoInfo *info, const gint size[2], gboolean is_close)
{
  const gint pixel[] = { MAX (info->par_n, 1), MAX (info->par_d, 1) };
  const gdouble scale = is_close ? CLOSE_SCALE : CROP_SCALE,
                least = is_close ? LEAST_CLOSE : LEAST_CROP;
  const guint side =
      CLAMP (scale * MAX (box->width, box->height), least, G_MAXINT);
  GstClPlacement cut = { 0 };

  if (box->width <= 0 || box->height <= 0 ||
      !gst_cl_extent_cut (
          &cut.axes[0], box->x, box->width, info->width, 0, side) ||
      !gst_cl_extent_cut (
          &cut.axes[1], box->y, box->height, info->height, 0, side))
    return FALSE;

  *place = (GstClCropPlace){ .size = { size[0], size[1] },
    .placements = { cut, cut } };
  for (guint odd = 0; odd < 2; odd++)
    gst_cl_placement_fit (&place->placements[odd],
        (const gint[]){ size[odd], size[!odd] }, pixel, GST_CL_FIT_LETTERBOX,
        1);
  return TRUE;
}

/* Gives @rect @count quarter turns, from a picture that has the size of the
 * model, or that @is_lying. */
static GstClRect
turn_rect (
    const GstClCropPlace *place, GstClRect rect, guint count, gboolean is_lying)
{
  for (guint i = 0; i < count; i++, is_lying = !is_lying) {
    gdouble height = place->size[!is_lying];

    rect = (GstClRect){ .low = { height - rect.high[1], rect.low[0] },
      .high = { height - rect.low[1], rect.high[0] } };
  }
  return rect;
}

GstClRect
gst_cl_crop_from_frame (const GstClCropPlace *place, guint turn, GstClRect rect)
{
  for (guint i = 0; i < 2; i++) {
    const GstClExtent *axis = &place->placements[turn % 2].axes[i];
    gdouble scale = axis->scaled / axis->length;

    rect.low[i] = axis->offset + (rect.low[i] - axis->start) * scale;
    rect.high[i] = axis->offset + (rect.high[i] - axis->start) * scale;
  }
  return turn_rect (place, rect, turn, turn % 2 == 1);
}

GstClRect
gst_cl_crop_to_frame (const GstClCropPlace *place, guint turn, GstClRect rect)
{
  rect = turn_rect (place, rect, GST_CL_TURNS - turn, FALSE);
  for (guint i = 0; i < 2; i++) {
    const GstClExtent *axis = &place->placements[turn % 2].axes[i];
    gdouble scale = axis->length / axis->scaled;

    rect.low[i] = axis->start + (rect.low[i] - axis->offset) * scale;
    rect.high[i] = axis->start + (rect.high[i] - axis->offset) * scale;
  }
  return rect;
}

void
gst_cl_cropper_run (GstClJob *job, GstClCropper *state, const GstClImage *in,
    const GstClCropPlace *place, cl_mem out, const GstClTensorParams *params)
{
  const gint width = place->size[0], height = place->size[1],
             bytes = GST_CL_VALUE_SIZE (params->encoding.type);
  GstClTensorParams sized = *params;

  _gst_cl_job_reserve (
      job, &state->lying, (guint64) width * height * 3 * bytes, "A crop");
  for (guint odd = 0; odd < 2; odd++) {
    sized.width = place->size[odd];
    sized.height = place->size[!odd];
    gst_cl_tensor_run_batch (job, &state->tensor, in, &place->placements[odd],
        1, 1, &(GstClBytes){ .mem = odd ? state->lying.mem : out }, &sized);
  }
  _gst_cl_job_launch (job, &gst_cl_source_turn, "turn",
      gst_cl_grid_for_vectors (job, width, 3 * height, 1),
      GST_CL_ARGS (GST_CL_ARG (state->lying.mem), GST_CL_ARG (out),
          GST_CL_INT (width), GST_CL_INT (height)),
      "-DSIZE=%d", bytes);
}

void
gst_cl_cropper_clear (GstClCropper *state)
{
  gst_cl_tensor_clear (&state->tensor);
  _gst_cl_scratch_clear (&state->lying);
}
