/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copyright (C) 2026 The gst-clvision contributors */

#pragma once

#if !defined(CL_TARGET_OPENCL_VERSION) && !defined(__GI_SCANNER__)
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <gst/gst.h>

#ifdef BUILDING_GST_CL
#define GST_CL_API __attribute__ ((visibility ("default"))) extern
#else
#define GST_CL_API GST_API_IMPORT
#endif
