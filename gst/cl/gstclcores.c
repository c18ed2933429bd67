/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "gstclcores.h"

#include <sched.h>

#include "gstclcontext-private.h"
#include "gstcldriver.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* With more, the scheduler has idle cores to choose from, and a worker that is
 * tied to a busy one would hold up its kernel. */
#define MOST_CORES 4
/* For all the workers to come. One may be busy with the application's kernel.
 */
#define MEETING_TIME_US (200 * G_TIME_SPAN_MILLISECOND)

/* Each worker runs one native kernel, in which it waits for the others. So no
 * worker can take two. */
typedef struct {
  GMutex lock;
  GCond changed;
  gint64 deadline;
  gint missing;
  gboolean is_off;
  /* The cores that no worker has taken. */
  cpu_set_t cores;
} Meeting;

static void CL_CALLBACK
take_core (gpointer argument)
{
  Meeting *meeting = *(Meeting **) argument;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&meeting->lock);
  cpu_set_t own = { 0 };
  gint core = 0;

  meeting->missing--;
  g_cond_broadcast (&meeting->changed);
  while (meeting->missing > 0 && !meeting->is_off)
    meeting->is_off |= !g_cond_wait_until (
        &meeting->changed, &meeting->lock, meeting->deadline);
  if (meeting->is_off)
    return;

  while (!CPU_ISSET (core, &meeting->cores))
    core++;
  CPU_CLR (core, &meeting->cores);
  CPU_SET (core, &own);
  if (sched_setaffinity (0, sizeof own, &own) == 0)
    GST_INFO ("a worker of PoCL's has core %d", core);
}

static gpointer
share_out (gpointer data)
{
  GstClContext *context = data;
  const gint count = context->device->compute_units;
  cl_command_queue queues[MOST_CORES] = { NULL };
  /* Static, since a worker may still come after a call has failed. */
  static Meeting meeting;
  Meeting *argument = &meeting;

  /* With fewer workers than cores, every process would choose the same ones. */
  if (sched_getaffinity (0, sizeof meeting.cores, &meeting.cores) != 0 ||
      CPU_COUNT (&meeting.cores) != count)
    return NULL;

  meeting.missing = count;
  meeting.deadline = g_get_monotonic_time () + MEETING_TIME_US;
  for (gint i = 0; i < count; i++) {
    cl_int status;

    queues[i] =
        clCreateCommandQueue (context->handle, context->device->id, 0, &status);
    if (queues[i] &&
        clEnqueueNativeKernel (queues[i], take_core, &argument,
            sizeof (gpointer), 0, NULL, NULL, 0, NULL, NULL) == CL_SUCCESS)
      clFlush (queues[i]);
  }
  for (gint i = 0; i < count; i++) {
    if (queues[i]) {
      clFinish (queues[i]);
      clReleaseCommandQueue (queues[i]);
    }
  }
  return NULL;
}

void
gst_cl_cores_share_out (GstClContext *context)
{
  static GOnce once = G_ONCE_INIT;
  const GstClDevice *device = context->device;

  if (device->is_pocl && gst_cl_device_is_cpu (device) && !context->wrapped &&
      device->compute_units > 1 && device->compute_units <= MOST_CORES &&
      gst_cl_driver_may (GST_CL_TOUCH_CORES))
    g_once (&once, share_out, context);
}
