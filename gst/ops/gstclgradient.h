/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "kernels/gradient-shared.h"

typedef enum {
  GST_CL_GRADIENT_MAGNITUDE,
  GST_CL_GRADIENT_PHASE,
} GstClGradientOutput;

typedef enum {
  GST_CL_PHASE_UNSIGNED,
  GST_CL_PHASE_SIGNED,
} GstClPhaseType;

/* clhoggradient's properties of the same names. */
typedef struct {
  GstClGradientOutput output;
  GstClPhaseType phase_type;
  GstClBorder border;
  guint border_value;
} GstClGradientParams;

/* It starts as { 0 }. */
typedef struct {
  GstClScratch table;
  GstClPhaseType phase_type;
} GstClGradient;

/* The gradient of @in's luma. @out is GRAY8, or GRAY16 for a magnitude. @phase,
 * unless NULL, takes the phase as well. */
void gst_cl_gradient_run (GstClJob *job, GstClGradient *state,
    const GstClImage *in, const GstClImage *out, const GstClImage *phase,
    const GstClGradientParams *params);

void gst_cl_gradient_clear (GstClGradient *state);
