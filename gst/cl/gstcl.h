/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copyright (C) 2026 The gst-clvision contributors */

#pragma once

#include <gst/cl/gstclcontext.h>
#include <gst/cl/gstclfilter.h>
#include <gst/cl/gstclmemory.h>
