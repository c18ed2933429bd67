/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The settings of the gradient, and the table that a CPU looks it up in. */

#pragma once

#include "shared.h"

typedef enum {
  GST_CL_BORDER_REPLICATE,
  GST_CL_BORDER_CONSTANT,
  GST_CL_BORDER_UNDEFINED,
} GstClBorder;

/* One for each difference of two bytes, from -255 to 255. */
#define GST_CL_GRADIENT_TABLE_ROWS 511
/* In entries. It keeps the rows' middles, which real pictures use most, out of
 * each other's cache sets. */
#define GST_CL_GRADIENT_TABLE_STRIDE 528
