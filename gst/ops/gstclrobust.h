/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmixture.h"
#include "gstclregions.h"
#include "kernels/robust/robust-shared.h"

/* Background subtraction with spatial context and feedback, which
 * docs/accuracy.md describes. It starts as { 0 }. */
typedef struct {
  /* Of the cells. */
  GstClMixture mixture;

  /* Even and odd frames take turns. */
  GstClScratch frames[2], backdrops[2];
  GstClScratch evidence, bits, objects, labels, tiles, scene, plate;
  /* Of the last frame. */
  gint width, height;
  gboolean grey;
  /* Of a cell, when frames of this width began. */
  gint first_side;
  /* A frame is learnt during the next, but at its own rate. */
  gfloat last_alpha;
} GstClRobust;

/* Learns @in, in seven launches. @out is GRAY8 for a mask, and otherwise RGBA
 * or BGRA. Cells grow with the frame, so that results do not depend on its
 * size. */
void gst_cl_robust_run (GstClJob *job, GstClRobust *robust,
    const GstClImage *in, const GstClImage *out, const GstClGmmParams *params);

/* A work-item keeps a row of its cells' pixels in private memory. */
#define GST_CL_ROBUST_LARGEST_SIDE 128

/* The same in six launches, with cells of @side x @side pixels. Returns a
 * GRAY8 mask of the cells, in @robust's memory, with 128 for shadows, and
 * sets the @subject that it was made from. It also packs that mask into
 * @regions, whose memory it reserves with its own. Cells set in @exclude,
 * unless it is NULL, are off there. */
GstClImage gst_cl_robust_label (GstClJob *job, GstClRobust *robust,
    const GstClImage *in, gint side, const GstClGmmParams *params,
    const GstClFeedbackBoxes *feedback, const GstClImage *exclude,
    GstClRegions *regions, GstClSubject *subject);

/* Forgets the background, and keeps the memory. */
void gst_cl_robust_reset (GstClRobust *robust);
void gst_cl_robust_clear (GstClRobust *robust);
