/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Keeps what drivers do to a process away from the application. */

/* What the library does to its process. */
typedef enum {
  GST_CL_TOUCH_SIGNALS = 1 << 0,
  GST_CL_TOUCH_EXIT = 1 << 1,
  GST_CL_TOUCH_CUDA = 1 << 2,
  GST_CL_TOUCH_CACHE = 1 << 3,
  GST_CL_TOUCH_CORES = 1 << 4,
} GstClTouch;

/* FALSE if $GST_CL_HANDS_OFF named @touch when this was first called. */
gboolean gst_cl_driver_may (GstClTouch touch);

/* Brackets a call in which a driver may start up, make threads or run its
 * compiler. Those inherit a mask that blocks Ctrl-C, which would otherwise kill
 * the linker that PoCL runs. Leaving also takes back the
 * signal handlers that LLVM has replaced meanwhile. The call is NULL if signals
 * are to be left alone. */
typedef struct _GstClDriverCall GstClDriverCall;

GstClDriverCall *gst_cl_driver_enter (void);
void gst_cl_driver_leave (GstClDriverCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClDriverCall, gst_cl_driver_leave)

/* Call it before the first listing. If its cache folder is read-only, full or
 * noexec, PoCL has no device or ends the process, so this gives it a spare one.
 * If that fails too, it returns the cause and the cure, and else NULL. */
const gchar *gst_cl_driver_prepare (void);

/* exit() destroys a driver's compiler under the threads that use it, so it is
 * made to wait for the work between these two calls. FALSE once the process is
 * exiting: do not start the work, and do not end it. */
gboolean gst_cl_driver_begin_work (void);
void gst_cl_driver_end_work (void);

/* Arranges that wait, which only the main thread can do. Loading the library
 * does it too. */
void gst_cl_driver_guard_exit (void);
