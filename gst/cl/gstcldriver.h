/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Keeps what drivers do to a process away from the application. */

/* Brackets a call in which a driver may start up, make threads or run its
 * compiler. Those inherit a mask that blocks Ctrl-C, which would otherwise kill
 * the linker that PoCL runs. Leaving also takes back the
 * signal handlers that LLVM has replaced meanwhile. */
typedef struct _GstClDriverCall GstClDriverCall;

GstClDriverCall *gst_cl_driver_enter (void);
void gst_cl_driver_leave (GstClDriverCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClDriverCall, gst_cl_driver_leave)

/* Call it before the first listing. PoCL has no device unless it can write to a
 * cache folder, so if the user's is read-only or full this gives it a temporary
 * one. Returns the folder that is at fault if that fails too, and else NULL. */
const gchar *gst_cl_driver_prepare (void);

/* exit() destroys a driver's compiler under the threads that use it, so it is
 * made to wait for the work between these two calls. FALSE once the process is
 * exiting: do not start the work, and do not end it. */
gboolean gst_cl_driver_begin_work (void);
void gst_cl_driver_end_work (void);

/* Arranges that wait, which only the main thread can do. Loading the library
 * does it too. */
void gst_cl_driver_guard_exit (void);
