/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The settings of both methods of background subtraction. */

#pragma once

#include "shared.h"

#define GST_CL_MOST_MODES 8

typedef enum {
  GST_CL_GMM_OUTPUT_MASK,
  GST_CL_GMM_OUTPUT_BACKGROUND,
  GST_CL_GMM_OUTPUT_REMOVE_FOREGROUND,
  GST_CL_GMM_OUTPUT_CUTOUT,
} GstClGmmOutput;

/* clgmm's properties of the same names. */
typedef struct {
  cl_float background_threshold, background_ratio, match_threshold;
  cl_float variance_init, variance_min, variance_max;
  cl_float complexity_reduction, shadow_threshold;
  cl_int modes;
} GstClMixtureRules;
