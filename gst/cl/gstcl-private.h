/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-prelude.h"

/* Exported for the plugin of the same build alone. Such a name starts with
 * _gst_cl_, and its header is not installed. */
#define GST_CL_PRIVATE_API GST_CL_API
