/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/zones-shared.h"

/* It starts as { 0 }. */
typedef struct {
  /* What is drawn: an array of GstClCorner, and the frame it is drawn for. */
  GArray *corners;
  gint width, height, factor;
  GstClScratch table, pixels;
} GstClZones;

/* A GRAY8 mask of the polygons in @corners, for a frame of @width x @height
 * reduced by @factor. It keeps a reference to @corners, which must not change,
 * and draws again only for another array or size. */
GstClImage gst_cl_zones_run (GstClJob *job, GstClZones *state, GArray *corners,
    gint width, gint height, gint factor);

void gst_cl_zones_clear (GstClZones *state);
