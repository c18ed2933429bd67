/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclregions.h"

#include <string.h>

#include "gstcllaunch.h"

void
gst_cl_regions_list_parts (GstClRegions *state, gint width, gint height,
    GstClPart parts[GST_CL_REGIONS_PARTS])
{
  state->words = (width + GST_CL_WORD_PIXELS - 1) / GST_CL_WORD_PIXELS;
  state->height = height;

  guint64 all_words = (guint64) state->words * height;
  /* Each block of 2 x 2 pixels touches at most one region. */
  guint64 most_roots = (guint64) ((width + 1) / 2) * ((height + 1) / 2);
  parts[0] = (GstClPart){ .scratch = &state->nodes,
    .size = all_words * GST_CL_NODES_PER_WORD * sizeof (GstClNode) };
  parts[1] = (GstClPart){ .scratch = &state->packed,
    .size = all_words * sizeof (cl_uint) };
  parts[2] = (GstClPart){ .scratch = &state->roots,
    .size = (GST_CL_ROOTS_FIRST + most_roots) * sizeof (cl_uint) };
}

void
gst_cl_regions_run (GstClJob *job, GstClRegions *state, const GstClImage *mask,
    const GstClSubject *subject, guint min_area, guint most)
{
  cl_int width = mask->geometry.width;
  gsize result_size = sizeof (cl_uint) + most * sizeof (GstClRegion) +
      (subject ? sizeof (GstClAppearanceSums) : 0);
  GstClPart parts[GST_CL_REGIONS_PARTS];

  gst_cl_regions_list_parts (state, width, mask->geometry.height, parts);
  _gst_cl_job_reserve_parts (
      job, parts, G_N_ELEMENTS (parts), "The table of regions");
  if (state->result && _gst_cl_storage_get_size (state->result) != result_size)
    g_clear_pointer (&state->result, _gst_cl_storage_free);
  if (!state->result)
    state->result =
        _gst_cl_storage_new (_gst_cl_job_get_context (job), result_size);

  cl_mem result = _gst_cl_job_bind_result (job, state->result);

  GstClGrid grid = gst_cl_grid_over (job, mask, GST_CL_WORD_PIXELS);
  GstClGrid one_group = { .size = { 1, 1 },
    .group = { gst_cl_lanes (job, 1, 256), 1 } };

#define FOREST \
  GST_CL_ARG (state->packed.mem), GST_CL_ARG (state->nodes.mem), \
      GST_CL_ARG (state->roots.mem), GST_CL_ARG (state->words), \
      GST_CL_ARG (state->height)
#define OPTIONS "-DN=16"
  if (!subject)
    _gst_cl_job_launch (job, &gst_cl_source_regions, "pack_mask", grid,
        GST_CL_ARGS (GST_CL_PLANE (mask), GST_CL_ARG (width), FOREST), OPTIONS);
  _gst_cl_job_launch (
      job, &gst_cl_source_regions, "join", grid, GST_CL_ARGS (FOREST), OPTIONS);
  _gst_cl_job_launch (job, &gst_cl_source_regions, "measure", grid,
      GST_CL_ARGS (FOREST), OPTIONS);
  _gst_cl_job_launch (job, &gst_cl_source_regions, "choose", one_group,
      GST_CL_ARGS (GST_CL_ARG (state->nodes.mem), GST_CL_ARG (state->roots.mem),
          GST_CL_ARG (state->words), GST_CL_INT (min_area), GST_CL_INT (most),
          GST_CL_ARG (result)),
      OPTIONS);
#undef OPTIONS
#undef FOREST

  if (subject)
    _gst_cl_job_launch (job, &gst_cl_source_appearance, "describe",
        gst_cl_grid_of_groups (
            job, most, GST_CL_SAMPLE_SIDE * GST_CL_SAMPLE_SIDE),
        GST_CL_ARGS (GST_CL_ARG (subject->grid), GST_CL_ARG (subject->frame),
            GST_CL_ARG (subject->previous), GST_CL_ARG (subject->backdrop),
            GST_CL_ARG (subject->scene), GST_CL_ARG (state->packed.mem),
            GST_CL_ARG (state->nodes.mem), GST_CL_ARG (state->words),
            GST_CL_ARG (result)),
        "-DN=1");
}

void
gst_cl_regions_show (GstClJob *job, GstClRegions *state, const GstClImage *out)
{
  _gst_cl_job_launch (job, &gst_cl_source_regions, "show",
      gst_cl_grid_over (job, out, 16),
      GST_CL_ARGS (GST_CL_PLANE (out), GST_CL_ARG (out->geometry.width),
          GST_CL_ARG (out->geometry.height), GST_CL_ARG (state->packed.mem),
          GST_CL_ARG (state->words), GST_CL_ARG (state->height)),
      "-DN=16");
}

static gint
larger_first (gconstpointer one, gconstpointer other)
{
  const GstClRegion *a = one, *b = other;

  if (a->area != b->area)
    return a->area > b->area ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

GArray *
gst_cl_regions_collect (
    GstClRegions *state, GstClAppearanceSums *appearances, GError **error)
{
  const cl_uint *result =
      _gst_cl_storage_map (state->result, GST_MAP_READ, error);

  if (!result)
    return NULL;

  if (result[0] == GST_CL_REGIONS_CUT_SHORT) {
    _gst_cl_storage_unmap (state->result, NULL);
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
        "The OpenCL driver cut the search for regions short: the mask has too "
        "many for it. Clean the mask with clmorph, or use another device.");
    return NULL;
  }

  GArray *regions = g_array_new (FALSE, FALSE, sizeof (GstClRegion));
  g_array_append_vals (regions, result + 1, result[0]);
  if (appearances)
    memcpy (appearances,
        (const guint8 *) result + _gst_cl_storage_get_size (state->result) -
            sizeof *appearances,
        offsetof (GstClAppearanceSums, blocks) +
            result[0] * GST_CL_MOST_BLOCKS * sizeof (cl_int));
  _gst_cl_storage_unmap (state->result, NULL);
  g_array_sort (regions, larger_first);
  return regions;
}

void
gst_cl_regions_clear (GstClRegions *state)
{
  _gst_cl_scratch_clear (&state->packed);
  _gst_cl_scratch_clear (&state->nodes);
  _gst_cl_scratch_clear (&state->roots);
  g_clear_pointer (&state->result, _gst_cl_storage_free);
}
