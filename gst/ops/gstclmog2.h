/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmixture.h"

/* Learns @in. @out is GRAY8 for a mask, and otherwise RGBA or BGRA. */
void gst_cl_mog2_run (GstClJob *job, GstClMixture *mixture,
    const GstClImage *in, const GstClImage *out, const GstClGmmParams *params);
