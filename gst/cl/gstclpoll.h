/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Waits for a GPU by asking @is_done, with sleeps in between. NVIDIA's own
 * waits spin a whole core. */
void gst_cl_poll (gboolean (*is_done) (gpointer data), gpointer data);
