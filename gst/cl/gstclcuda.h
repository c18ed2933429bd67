/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclexternal.h"

/* Frames in GStreamer's CUDA memory, by way of NVIDIA's driver, which is opened
 * at run time. */
extern const GstClExternalApi gst_cl_cuda_api;
