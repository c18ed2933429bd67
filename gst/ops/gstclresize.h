/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host's side of kernels/resize.h. */

#pragma once

#include "gst/cl/gstcljob.h"
#include "gstclplacement.h"
#include "kernels/resize-shared.h"

/* Where the pixels of an output of @size come from, along one axis. */
GstClSampling gst_cl_resize_sampling (const GstClExtent *axis, gint size);

/* The most of the frame's pixels that count for an antialiased one. */
guint gst_cl_resize_taps (const GstClExtent *axis);

/* Fails @job if its device cannot blend that many pixels into one, which takes
 * a work-item's loops at most @turns. */
void gst_cl_resize_check_fit (
    GstClJob *job, guint columns, guint rows, guint64 turns);
