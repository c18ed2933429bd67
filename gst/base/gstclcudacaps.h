/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/cl/gstclcudacaps.h"

#define gst_cl_caps_have_cuda _gst_cl_caps_have_cuda
#define gst_cl_caps_add_cuda _gst_cl_caps_add_cuda
#define gst_cl_caps_add_plain _gst_cl_caps_add_plain
#define gst_cl_caps_select _gst_cl_caps_select
