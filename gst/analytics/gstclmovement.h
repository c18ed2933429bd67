/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the motion vectors inside a region say: where it goes, and whether it is
 * several things that touch. @vectors are the frame's, and @cell is in pixels.
 */

#pragma once

#include "gstclrect.h"

/* The share of blocks, or of frames, that makes a majority. */
#define GST_CL_MOSTLY 0.5
/* With more edge ratio, all of a region's outline is new. Blocks in it that
 * look like ghosts are then plain surfaces, such as a lorry's side. */
#define GST_CL_MIXED_EDGE_RATIO 0.67

typedef struct {
  /* How far most of it has come since the frame before, in pixels. */
  gfloat way[2];
  /* The shares of its blocks of each kind, and of those that agree with @way.
   */
  gfloat shares[GST_CL_BLOCK_KINDS], agreement;
  /* Enough of them do for @way to be believed. */
  gboolean is_known;
} GstClMovement;

/* A region of the mask, or a part of the region @whole, whose silhouette and
 * appearance it has. */
typedef struct {
  GstClDetection detection;
  GstClMovement movement;
  const GstClDetection *whole;
} GstClPiece;

/* The movement of the blocks of @region that lie in @box. */
GstClMovement gst_cl_movement_within (const GstClDetection *region,
    const GstClVector *vectors, const GstClBox *box, gint cell);

/* Parts @region into what moves differently and the ghosts that it leaves.
 * Returns how many @pieces that makes, from 1 to @most. */
guint gst_cl_movement_part (const GstClDetection *region,
    const GstClVector *vectors, gint cell, GstClPiece *pieces, guint most);
