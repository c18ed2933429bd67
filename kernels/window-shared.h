/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a plane is shared out among the work-groups of window.h. */

#pragma once

/* The bytes of one row that a group writes. A CPU's group takes a row of 4K
 * video whole, and a GPU's has a vector for each work-item. */
#define GST_CL_WINDOW_CHUNK(on_cpu) ((on_cpu) ? 4096 : 512)
#define GST_CL_WINDOW_GROUP 128
