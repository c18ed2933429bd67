/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How 16-bit grey becomes 8 bits. */

#pragma once

#include "shared.h"

/* The values that become 0 and 255. @white is above @black. */
typedef struct {
  cl_float black, white;
} GstClLevels;

/* The work-items in a GPU's group. */
#define GST_CL_LEVELS_GROUP 32
