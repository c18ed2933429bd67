/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclrobust.h"

#include <math.h>

#include "gstcllaunch.h"
#include "kernels/robust/tuning.h"

/* Kernels count frames in an int, which goes round from here. */
#define LAST_FRAME (1 << 29)

/* For each work-item of follow and learn_and_judge: what the second takes for a
 * lone stream, with as many modes as this. More modes need more. */
#define REGISTERS 72
#define MODES_IN_REGISTERS 4

/* One frame's launches. */
typedef struct {
  GstClJob *job;
  GstClRobust *robust;
  const GstClImage *in;
  const GstClGmmParams *params;
  const GstClFeedbackBoxes *feedback;
  /* What the mask is packed into, less the cells to @exclude. Each may be NULL.
   */
  GstClRegions *regions;
  const GstClImage *exclude;
  /* Of a cell, in pixels. */
  gint side;
  GstClCells grid;
  GstClPace pace;
  cl_mem frame, previous, backdrop, old_backdrop;
} Pass;

/* What a mask gets that no tracker reads. */
static const GstClFeedbackBoxes no_feedback;
static const GstClImage no_image;
static const GstClRegions no_regions;

static gint
divide_up (gint a, gint b)
{
  return (a + b - 1) / b;
}

static void
prepare (Pass *pass)
{
  GstClRobust *self = pass->robust;
  gint width = pass->in->geometry.width, height = pass->in->geometry.height;
  gboolean grey = pass->in->layout == GST_CL_LAYOUT_GRAY8;
  GstClCells *grid = &pass->grid;

  if (width != self->width || height != self->height || grey != self->grey)
    gst_cl_robust_reset (self);
  self->width = width;
  self->height = height;
  self->grey = grey;

  grid->width = divide_up (width, pass->side);
  grid->height = divide_up (height, pass->side);
  grid->stride = GST_ROUND_UP_32 (grid->width);
  grid->spare = grid->stride * grid->height + 2 * GST_CL_MARGIN;

  guint64 cells = 2 * (guint64) grid->spare;
  const GstClPart parts[] = {
    { .scratch = &self->frames[0], .size = cells * sizeof (cl_uint) },
    { .scratch = &self->frames[1], .size = cells * sizeof (cl_uint) },
    { .scratch = &self->backdrops[0], .size = cells * sizeof (cl_uint) },
    { .scratch = &self->backdrops[1], .size = cells * sizeof (cl_uint) },
    { .scratch = &self->evidence, .size = cells * sizeof (cl_ushort) },
    { .scratch = &self->bits, .size = grid->spare / 2 },
    { .scratch = &self->objects, .size = grid->spare / 8 },
    { .scratch = &self->labels, .size = cells },
    {
        .scratch = &self->tiles,
        .size = grid->stride / GST_CL_TILE * sizeof (GstClTile) *
            divide_up (grid->height, GST_CL_TILE),
    },
    { .scratch = &self->scene, .size = sizeof (GstClScene) },
  };
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (GstClPart));
  if (pass->regions)
    gst_cl_regions_list_parts (pass->regions, grid->width, grid->height,
        (GstClPart *) g_array_set_size (all, GST_CL_REGIONS_PARTS)->data);
  g_array_append_vals (all, parts, G_N_ELEMENTS (parts));
  gst_cl_mixture_advance (&self->mixture, pass->job, grid->width,
      2 * grid->height, 3, pass->params, (GstClPart *) all->data, all->len);

  guint64 frame = self->mixture.frame;
  guint turn = frame % 2;
  gdouble step = pass->params->step;
  pass->pace = (GstClPace){
    .alpha = 1 - pow (1 - pass->params->learning_rate, step),
    .step = step,
    .warm_up = pass->params->warm_up,
    .tracked = pass->feedback != &no_feedback,
    .frame = frame < LAST_FRAME ? frame : LAST_FRAME + frame % LAST_FRAME,
  };
  pass->frame = self->frames[turn].mem;
  pass->previous = self->frames[!turn].mem;
  pass->backdrop = self->backdrops[turn].mem;
  pass->old_backdrop = self->backdrops[!turn].mem;
}

static GstClGrid
over_cells (Pass *pass, gint lanes)
{
  return gst_cl_grid_for_vectors (
      pass->job, pass->grid.width, pass->grid.height, lanes);
}

/* The first frame has no past to be compared with. Its launches over an empty
 * grid only have their kernels compiled. */
static GstClGrid
after_first (Pass *pass, GstClGrid grid)
{
  return gst_cl_grid_if (pass->pace.frame > 1, grid);
}

static void
average (Pass *pass, gboolean runs, gboolean any_side)
{
  /* Cells that are pixels are read as vectors. */
  gint lanes =
      gst_cl_float_lanes (pass->job, !any_side && pass->side == 1 ? 4 : 1);
  GstClGrid grid = gst_cl_grid_if (runs, over_cells (pass, lanes));

  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_cells, "average", grid,
      GST_CL_ARGS (GST_CL_PICTURE (pass->in), GST_CL_ARG (pass->grid),
          GST_CL_ARG (pass->frame), GST_CL_INT (pass->side)),
      "-DN=%d -DLAYOUT=%d -DSIDE=%d", lanes, pass->in->layout,
      any_side ? 0 : pass->side);
}

static void
gauge (Pass *pass)
{
  GstClRobust *self = pass->robust;

  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_camera, "gauge",
      (GstClGrid){ .size = { 1, 1 },
          .group = { gst_cl_lanes (pass->job, 1, GAUGES), 1 } },
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (pass->frame),
          GST_CL_ARG (pass->previous), GST_CL_ARG (pass->old_backdrop),
          GST_CL_ARG (self->labels.mem), GST_CL_ARG (self->scene.mem),
          GST_CL_ARG (pass->pace)),
      "-DN=1");
}

static void
follow (Pass *pass)
{
  GstClRobust *self = pass->robust;
  /* More tiles to a work-group leave fewer of a GPU's work-items idle, and
   * fewer keep it busy with a lone stream. */
  gint tiles = gst_cl_lanes (pass->job, 1, 4),
       shares = gst_cl_lanes (pass->job, 1, 32);
  gint count = divide_up (pass->grid.width, GST_CL_TILE) *
      divide_up (pass->grid.height, GST_CL_TILE);
  GstClGrid grid = gst_cl_grid_of_groups (
      pass->job, divide_up (count, tiles), tiles * shares);

  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_follow, "follow",
      after_first (pass, grid),
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_MODEL (&self->mixture),
          GST_CL_ARG (pass->frame), GST_CL_ARG (pass->previous),
          GST_CL_ARG (pass->old_backdrop), GST_CL_ARG (self->labels.mem),
          GST_CL_ARG (self->evidence.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem), GST_CL_ARG (pass->pace),
          GST_CL_ARG (*pass->feedback)),
      "-DN=%d -DLANES=%d -DTILES=%d -DSHARES=%d%s",
      gst_cl_lanes (pass->job, GST_CL_TILE, 1), self->mixture.lanes, tiles,
      shares, GST_CL_MOST_REGISTERS (pass->job, REGISTERS));
}

static void
learn_and_judge (Pass *pass, GstClGrid grid, gboolean any_k)
{
  GstClRobust *self = pass->robust;
  const GstClMixture *mixture = &self->mixture;
  gint modes = any_k ? GST_CL_MOST_MODES : mixture->modes;

  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_model, "learn_and_judge",
      grid,
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_MODEL (mixture),
          GST_CL_ARG (pass->frame), GST_CL_ARG (pass->previous),
          GST_CL_ARG (pass->backdrop), GST_CL_ARG (pass->old_backdrop),
          GST_CL_ARG (self->labels.mem), GST_CL_ARG (self->evidence.mem),
          GST_CL_ARG (self->tiles.mem), GST_CL_ARG (self->scene.mem),
          GST_CL_ARG (mixture->rules), GST_CL_ARG (pass->pace),
          GST_CL_FLOAT (self->last_alpha),
          GST_CL_INT (pass->params->detect_shadows)),
      "-DN=%d -DK=%d -DANY_K=%d -DC=3%s", mixture->lanes, modes, any_k,
      modes <= MODES_IN_REGISTERS ?
          GST_CL_MOST_REGISTERS (pass->job, REGISTERS) :
          "");
}

static void
clean (Pass *pass)
{
  GstClRobust *self = pass->robust;
  const GstClImage *exclude = pass->exclude ? pass->exclude : &no_image;
  const GstClRegions *regions = pass->regions ? pass->regions : &no_regions;
  /* More rows to a work-item share more work, and fewer keep a GPU busy. */
  gint rows = gst_cl_lanes (pass->job, 8, 2);

  GstClGrid voters = gst_cl_grid_for_short_rows (
      pass->job, pass->grid.width, pass->grid.height, GST_CL_TILE);
  voters.size[1] += voters.group[1];
  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_mask, "vote", voters,
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (pass->frame),
          GST_CL_ARG (pass->backdrop), GST_CL_ARG (self->evidence.mem),
          GST_CL_ARG (self->labels.mem), GST_CL_ARG (self->bits.mem),
          GST_CL_ARG (self->objects.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem), GST_CL_ARG (pass->pace)),
      "-DN=%d -DROWS=%d", GST_CL_TILE, rows);
  _gst_cl_job_launch (pass->job, &gst_cl_source_robust_mask, "close_gaps",
      gst_cl_grid_for_short_rows (pass->job, pass->grid.width,
          divide_up (pass->grid.height, rows), 2 * GST_CL_TILE),
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (self->bits.mem),
          GST_CL_ARG (self->objects.mem), GST_CL_ARG (self->labels.mem),
          GST_CL_ARG (pass->frame), GST_CL_ARG (pass->backdrop),
          GST_CL_ARG (self->tiles.mem), GST_CL_ARG (self->scene.mem),
          GST_CL_ARG (pass->pace), GST_CL_PLANE (exclude),
          GST_CL_INT (pass->exclude != NULL), GST_CL_ARG (regions->packed.mem),
          GST_CL_ARG (regions->nodes.mem), GST_CL_ARG (regions->roots.mem),
          GST_CL_ARG (regions->words)),
      "-DN=%d -DROWS=%d", GST_CL_TILE, rows);
}

static void
label (Pass *pass, gboolean any_side)
{
  const GstClMixture *mixture = &pass->robust->mixture;

  prepare (pass);
  average (pass, TRUE, any_side);
  gauge (pass);
  follow (pass);
  learn_and_judge (pass, after_first (pass, over_cells (pass, mixture->lanes)),
      mixture->modes != mixture->first_modes);
  clean (pass);
  pass->robust->last_alpha = pass->pace.alpha;
}

void
gst_cl_robust_run (GstClJob *job, GstClRobust *robust, const GstClImage *in,
    const GstClImage *out, const GstClGmmParams *params)
{
  gint width = in->geometry.width, height = in->geometry.height,
       lanes = gst_cl_float_lanes (job, 4);
  Pass pass = {
    .job = job,
    .robust = robust,
    .in = in,
    .params = params,
    .feedback = &no_feedback,
    .side = 1,
  };

  while (
      divide_up (width, pass.side) * divide_up (height, pass.side) > MOST_CELLS)
    pass.side *= 2;
  label (&pass, FALSE);
  /* So that a change of `mixtures` waits for no compile. */
  if (pass.pace.frame == 1)
    learn_and_judge (&pass, gst_cl_grid_empty (over_cells (&pass, 1)), TRUE);

  gboolean shows_background = params->output == GST_CL_GMM_OUTPUT_BACKGROUND ||
      params->output == GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND;
  guint64 pixels =
      shows_background ? (guint64) GST_ROUND_UP_N (width, lanes) * height : 1;
  _gst_cl_job_reserve (job, &robust->plate, pixels * 3 * sizeof (cl_float),
      "The background model");

  _gst_cl_job_launch (job, &gst_cl_source_robust_pixels, "render",
      gst_cl_grid_over (job, in, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_ARG (pass.grid), GST_CL_ARG (robust->labels.mem),
          GST_CL_ARG (pass.frame), GST_CL_ARG (pass.backdrop),
          GST_CL_ARG (robust->plate.mem), GST_CL_ARG (robust->tiles.mem),
          GST_CL_ARG (robust->scene.mem), GST_CL_INT (params->shadow_value)),
      "-DN=%d -DLAYOUT=%d -DSIDE=%d -DOUTPUT=%d -DBLUE_FIRST=%d", lanes,
      in->layout, pass.side, params->output, out->geometry.position[0] != 0);
}

GstClImage
gst_cl_robust_label (GstClJob *job, GstClRobust *robust, const GstClImage *in,
    gint side, const GstClGmmParams *params, const GstClFeedbackBoxes *feedback,
    const GstClImage *exclude, GstClRegions *regions, GstClSubject *subject)
{
  Pass pass = {
    .job = job,
    .robust = robust,
    .in = in,
    .params = params,
    .feedback = feedback,
    .regions = regions,
    .exclude = exclude,
    .side = side,
  };
  GstClImage mask = { .layout = GST_CL_LAYOUT_GRAY8 };

  /* The fast kernel is for the side with which frames of this size began. The
   * other is compiled with it, so that a new side waits for no compile. */
  if (in->geometry.width != robust->width)
    robust->first_side = side;
  label (&pass, side != robust->first_side);
  if (pass.pace.frame == 1)
    average (&pass, FALSE, TRUE);

  *subject = (GstClSubject){
    .grid = pass.grid,
    .frame = pass.frame,
    .previous = pass.pace.frame > 1 ? pass.previous : pass.frame,
    .backdrop = pass.backdrop,
    .scene = robust->scene.mem,
  };
  mask.geometry.width = pass.grid.width;
  mask.geometry.height = pass.grid.height;
  for (guint c = 0; c < 3; c++) {
    mask.planes[c] = robust->labels.mem;
    mask.geometry.offset[c] = GST_CL_MARGIN;
    mask.geometry.stride[c] = pass.grid.stride;
  }
  return mask;
}

void
gst_cl_robust_reset (GstClRobust *robust)
{
  gst_cl_mixture_reset (&robust->mixture);
}

void
gst_cl_robust_clear (GstClRobust *robust)
{
  GstClScratch *scratches[] = { &robust->frames[0], &robust->frames[1],
    &robust->backdrops[0], &robust->backdrops[1], &robust->evidence,
    &robust->bits, &robust->objects, &robust->labels, &robust->tiles,
    &robust->scene, &robust->plate };

  for (guint i = 0; i < G_N_ELEMENTS (scratches); i++)
    _gst_cl_scratch_clear (scratches[i]);
  gst_cl_mixture_clear (&robust->mixture);
  robust->width = 0;
}
