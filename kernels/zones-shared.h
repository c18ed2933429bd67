/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Polygons, as a kernel draws them. */

#pragma once

#include "shared.h"

/* A polygon's corner, from 0 to 1. A polygon's corners
 * are consecutive, and @next is the index of the one that follows. */
typedef struct {
  cl_float x, y;
  cl_int next;
} GstClCorner;
