/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"

/* Gives each of PoCL's worker threads a core of its own, once in a process and
 * only on a small machine. There Linux often wakes two of them on one core, and
 * a short kernel is over before it moves one. A failure costs only speed. */
void gst_cl_cores_share_out (GstClContext *context);
