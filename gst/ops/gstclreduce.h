/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"

/* A work-item keeps a row of its blocks in private memory. */
#define GST_CL_REDUCE_LARGEST_FACTOR 128

/* Averages blocks of @factor x @factor pixels into @scratch, with short blocks
 * at the edges. The result has @in's colours, and is @in if @factor is 1. */
GstClImage gst_cl_reduce_run (
    GstClJob *job, GstClScratch *scratch, const GstClImage *in, gint factor);
