/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The settings of morphology. */

#pragma once

#include "shared.h"

/* In pixels. */
#define GST_CL_MORPH_LARGEST_RADIUS 15

/* What a pass makes of its window. */
typedef enum {
  GST_CL_FOLD_MINIMUM,
  GST_CL_FOLD_MAXIMUM,
  GST_CL_FOLD_COUNT,
} GstClFold;
