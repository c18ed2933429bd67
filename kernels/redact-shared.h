/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The parts of a picture that are hidden. */

#pragma once

#include "shared.h"

typedef enum {
  GST_CL_REDACT_PIXELATE,
  GST_CL_REDACT_BLUR,
  GST_CL_REDACT_FILL,
} GstClRedactMethod;

/* Which pixels of its rectangle a part has. */
typedef enum {
  GST_CL_OUTLINE_RECTANGLE,
  GST_CL_OUTLINE_POLYGON,
  GST_CL_OUTLINE_MASK,
  /* Those that no earlier part has. */
  GST_CL_OUTLINE_REST,
} GstClOutline;

/* The most blocks along a part's side. */
#define GST_CL_REDACT_BLOCKS 8
/* The work-items in a GPU's group, which averages one block. */
#define GST_CL_REDACT_GROUP 64

typedef struct {
  /* Pixels, inside the frame. @right and @bottom are the first that are not its
   * own. */
  cl_int left, top, right, bottom;
  /* The blocks that it is divided into. */
  cl_int columns, rows;
  /* A GstClOutline. */
  cl_int outline;
  /* A polygon's corners, in the table of corners. */
  cl_int first_corner, corners;
} GstClHiddenPart;
