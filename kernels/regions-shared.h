/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Connected regions, and the forest in which they are found. */

#pragma once

#include "shared.h"

/* The mask is packed into words of this many pixels. */
#define GST_CL_WORD_PIXELS 32
/* Runs start at least two pixels apart. */
#define GST_CL_NODES_PER_WORD (GST_CL_WORD_PIXELS / 2)

/* In place of the count of regions, if the driver cut a kernel short. */
#define GST_CL_REGIONS_CUT_SHORT 0xffffffffu

/* Places in the list of the nodes that are roots, which is in any order. */
enum {
  GST_CL_ROOTS_COUNT,
  GST_CL_ROOTS_CUT_SHORT,
  GST_CL_ROOTS_FIRST
};

/* A run of set pixels within a word. */
typedef struct {
  cl_uint parent;
  /* Of the whole region, in its root. */
  cl_uint area, left, right, bottom;
} GstClNode;

typedef struct {
  cl_uint x, y, width, height, area;
  /* Rises with the raster position of the first pixel. */
  cl_uint order;
  /* In the list as the kernel wrote it, which is in any order. */
  cl_uint place;
} GstClRegion;
