/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/check/check.h>
#include <gst/cl/gstcl.h>

/* A suite with one case, whose tests keep the context and its programs alive
 * from one element to the next. */
TCase *suite_with_context (Suite **suite, const gchar *name);
TCase *suite_without_context (Suite **suite, const gchar *name);

/* How many OpenCL devices there are. */
guint count_devices (void);

/* A thread's function, which completes the user event @gate after a while. */
gpointer release_later (gpointer gate);
