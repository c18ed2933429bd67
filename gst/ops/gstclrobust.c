/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclrobust.h"

#include "gstcllaunch.h"

/* As the same names in kernels/robust.h. */
#define TILE 16
#define MARGIN 32
#define SIZEOF_TILE (4 * sizeof (cl_int))
#define SIZEOF_SCENE (6 * sizeof (cl_int))

/* The kernels' windows suit grids of a quarter of this up to this. */
#define MOST_CELLS 200000

/* As Grid in kernels/robust.h. */
typedef struct {
  cl_int width, height, stride;
} Grid;

/* As Pace in kernels/robustmodel.cl. */
typedef struct {
  cl_float alpha;
  cl_int warm_up;
  cl_float unrest_step;
  cl_int first;
} Pace;

/* One frame's launches. */
typedef struct {
  GstClJob *job;
  GstClRobust *robust;
  const GstClImage *in;
  const GstClGmmParams *params;
  /* Of a cell, in pixels. */
  gint side;
  Grid grid;
  cl_mem frame, previous, backdrop, old_backdrop;
} Pass;

static gint
divide_up (gint a, gint b)
{
  return (a + b - 1) / b;
}

static void
reserve (Pass *pass, GstClScratch *scratch, guint64 size)
{
  _gst_cl_job_reserve (pass->job, scratch, size, "The background model");
}

static void
prepare (Pass *pass)
{
  GstClRobust *self = pass->robust;
  gint width = pass->in->geometry.width, height = pass->in->geometry.height;
  gboolean grey = pass->in->layout == GST_CL_LAYOUT_GRAY8;
  Grid *grid = &pass->grid;

  if (width != self->width || height != self->height || grey != self->grey)
    gst_cl_robust_reset (self);
  self->width = width;
  self->height = height;
  self->grey = grey;

  grid->width = divide_up (width, pass->side);
  grid->height = divide_up (height, pass->side);
  grid->stride = GST_ROUND_UP_32 (grid->width);
  gst_cl_mixture_advance (
      &self->mixture, pass->job, grid->width, grid->height, 3, pass->params);

  guint64 cells = (guint64) grid->stride * grid->height + 2 * MARGIN;
  for (guint i = 0; i < 2; i++) {
    reserve (pass, &self->frames[i], cells * sizeof (cl_uint));
    reserve (pass, &self->backdrops[i], cells * sizeof (cl_uint));
  }
  reserve (pass, &self->unrest, cells * sizeof (cl_float));
  reserve (pass, &self->evidence, cells);
  reserve (pass, &self->bits, cells / 4);
  reserve (pass, &self->labels, cells);
  reserve (pass, &self->tiles,
      grid->stride / TILE * SIZEOF_TILE * divide_up (grid->height, TILE));
  reserve (pass, &self->scene, SIZEOF_SCENE);

  guint turn = self->mixture.frame % 2;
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

static void
average (Pass *pass)
{
  gint lanes = pass->robust->mixture.lanes;

  _gst_cl_job_launch (pass->job, &gst_cl_source_robustcells, "average",
      over_cells (pass, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (pass->in), GST_CL_ARG (pass->grid),
          GST_CL_ARG (pass->frame)),
      "-DN=%d -DLAYOUT=%d -DSIDE=%d", lanes, pass->in->layout, pass->side);
}

static void
learn_and_judge (Pass *pass)
{
  GstClRobust *self = pass->robust;
  const GstClMixture *mixture = &self->mixture;
  Pace pace = { self->learning_rate, pass->params->warm_up,
    .first = mixture->frame == 2 };

  /* Unrest doubles in 50 frames, and faster while it is still a guess. */
  if (pass->params->learning_rate > 0)
    pace.unrest_step =
        MAX (0.02, pace.warm_up ? 2.0 / (mixture->frame + 1) : 0);

  _gst_cl_job_launch (pass->job, &gst_cl_source_robustmodel, "learn_and_judge",
      over_cells (pass, mixture->lanes),
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_MODEL (mixture),
          GST_CL_ARG (self->unrest.mem), GST_CL_ARG (pass->frame),
          GST_CL_ARG (pass->previous), GST_CL_ARG (pass->backdrop),
          GST_CL_ARG (pass->old_backdrop), GST_CL_ARG (self->labels.mem),
          GST_CL_ARG (self->evidence.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem), GST_CL_ARG (mixture->rules),
          GST_CL_ARG (pace), GST_CL_INT (pass->params->detect_shadows)),
      "-DN=%d -DK=%d -DC=3", mixture->lanes, mixture->modes);
}

static void
survey (Pass *pass)
{
  GstClRobust *self = pass->robust;

  _gst_cl_job_launch (pass->job, &gst_cl_source_robustscene, "survey",
      (GstClGrid){ { 1, 1 }, { gst_cl_lanes (pass->job, 1, 512), 1 } },
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (pass->frame),
          GST_CL_ARG (pass->backdrop), GST_CL_ARG (self->evidence.mem),
          GST_CL_ARG (self->labels.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem), GST_CL_INT (self->mixture.frame == 1),
          GST_CL_INT (pass->params->learning_rate == 0)),
      "-DN=1");
}

static void
clean (Pass *pass)
{
  GstClRobust *self = pass->robust;
  /* More rows to a work-item share more work, and fewer keep a GPU busy. */
  gint rows = gst_cl_lanes (pass->job, 8, 2);

  _gst_cl_job_launch (pass->job, &gst_cl_source_robustmask, "vote",
      over_cells (pass, TILE),
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (self->evidence.mem),
          GST_CL_ARG (self->bits.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem)),
      "-DN=%d -DROWS=%d", TILE, rows);
  _gst_cl_job_launch (pass->job, &gst_cl_source_robustmask, "close_gaps",
      gst_cl_grid_for_vectors (pass->job, pass->grid.width,
          divide_up (pass->grid.height, rows), 2 * TILE),
      GST_CL_ARGS (GST_CL_ARG (pass->grid), GST_CL_ARG (self->bits.mem),
          GST_CL_ARG (self->labels.mem), GST_CL_ARG (self->tiles.mem),
          GST_CL_ARG (self->scene.mem)),
      "-DN=%d -DROWS=%d", TILE, rows);
}

static void
label (Pass *pass)
{
  prepare (pass);
  average (pass);
  if (pass->robust->mixture.frame > 1)
    learn_and_judge (pass);
  survey (pass);
  clean (pass);
  pass->robust->learning_rate = pass->params->learning_rate;
}

void
gst_cl_robust_run (GstClJob *job, GstClRobust *robust, const GstClImage *in,
    const GstClImage *out, const GstClGmmParams *params)
{
  gint width = in->geometry.width, height = in->geometry.height,
       lanes = gst_cl_float_lanes (job, 4);
  Pass pass = { job, robust, in, params, .side = 1 };

  while (
      divide_up (width, pass.side) * divide_up (height, pass.side) > MOST_CELLS)
    pass.side *= 2;
  label (&pass);

  gboolean shows_background = params->output == GST_CL_GMM_OUTPUT_BACKGROUND ||
      params->output == GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND;
  guint64 pixels =
      shows_background ? (guint64) GST_ROUND_UP_N (width, lanes) * height : 1;
  reserve (&pass, &robust->plate, pixels * 3 * sizeof (cl_float));

  _gst_cl_job_launch (job, &gst_cl_source_robustpixels, "render",
      gst_cl_grid_over (job, in, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PLANE (out),
          GST_CL_ARG (pass.grid), GST_CL_ARG (robust->labels.mem),
          GST_CL_ARG (pass.frame), GST_CL_ARG (pass.backdrop),
          GST_CL_ARG (robust->plate.mem), GST_CL_ARG (robust->scene.mem),
          GST_CL_INT (params->shadow_value)),
      "-DN=%d -DLAYOUT=%d -DSIDE=%d -DOUTPUT=%d -DBLUE_FIRST=%d", lanes,
      in->layout, pass.side, params->output, out->geometry.position[0] != 0);
}

GstClImage
gst_cl_robust_label (GstClJob *job, GstClRobust *robust, const GstClImage *in,
    gint side, const GstClGmmParams *params)
{
  Pass pass = { job, robust, in, params, side };
  GstClImage mask = { GST_CL_LAYOUT_GRAY8 };

  label (&pass);
  mask.geometry.width = pass.grid.width;
  mask.geometry.height = pass.grid.height;
  for (guint c = 0; c < 3; c++) {
    mask.planes[c] = robust->labels.mem;
    mask.geometry.offset[c] = MARGIN;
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
    &robust->backdrops[0], &robust->backdrops[1], &robust->unrest,
    &robust->evidence, &robust->bits, &robust->labels, &robust->tiles,
    &robust->scene, &robust->plate };

  for (guint i = 0; i < G_N_ELEMENTS (scratches); i++)
    _gst_cl_scratch_clear (scratches[i]);
  gst_cl_mixture_clear (&robust->mixture);
}
