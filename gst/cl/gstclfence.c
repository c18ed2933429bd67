/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfence.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "gstclpoll.h"

struct _GstClFence {
  cl_event event;
  /* NULL for an application's queue, which may be out of order or gone. */
  cl_command_queue queue;
  gboolean driver_sleeps;

  /* Under the lock. @status is positive until the command ends, and negative if
   * @call failed. */
  GMutex lock;
  const gchar *call;
  cl_int status;
};

GstClFence *
gst_cl_fence_new (GstClContext *context, cl_command_queue queue,
    const gchar *call, cl_int status, cl_event event, GError **error)
{
  if (!gst_cl_check (status, call, error))
    return NULL;

  if (!GST_CL_CALL (error, clFlush, queue)) {
    clFinish (queue);
    GST_CL_RELEASE (clReleaseEvent, &event);
    return NULL;
  }

  GstClFence *fence = g_atomic_rc_box_new0 (GstClFence);
  fence->event = event;
  if (queue == context->upload || queue == context->compute ||
      queue == context->download)
    fence->queue = queue;
  fence->driver_sleeps = !(context->device->type & CL_DEVICE_TYPE_GPU);
  g_mutex_init (&fence->lock);
  fence->call = call;
  fence->status = CL_QUEUED;
  return fence;
}

GstClFence *
gst_cl_fence_ref (GstClFence *fence)
{
  return g_atomic_rc_box_acquire (fence);
}

static void
fence_clear (gpointer data)
{
  GstClFence *fence = data;

  GST_CL_RELEASE (clReleaseEvent, &fence->event);
  g_mutex_clear (&fence->lock);
}

void
gst_cl_fence_unref (GstClFence *fence)
{
  g_atomic_rc_box_release_full (fence, fence_clear);
}

static cl_int
known_status (GstClFence *fence)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  return fence->status;
}

/* The first failure stands. @call is NULL for the command's own outcome. */
static void
settle (GstClFence *fence, const gchar *call, cl_int status)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  if (fence->status >= CL_COMPLETE) {
    fence->status = status;
    fence->call = call ? call : fence->call;
  }
}

/* For when the driver cannot say: the command may still be using host memory
 * that its caller is about to free. */
static void
abandon (GstClFence *fence, const gchar *call, cl_int status)
{
  clWaitForEvents (1, &fence->event);
  settle (fence, call, status);
}

gboolean
gst_cl_fence_is_done (GstClFence *fence)
{
  cl_int progress = known_status (fence);

  if (progress <= CL_COMPLETE)
    return TRUE;

  cl_int status = clGetEventInfo (fence->event,
      CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, NULL);
  if (status != CL_SUCCESS)
    abandon (fence, "clGetEventInfo", status);
  else if (progress > CL_COMPLETE)
    return FALSE;
  /* A poll is no synchronisation point: only a wait, which now returns at once,
   * makes the command's writes visible. */
  else if (progress == CL_COMPLETE &&
      (status = clWaitForEvents (1, &fence->event)) != CL_SUCCESS)
    settle (fence, "clWaitForEvents", status);
  else
    settle (fence, NULL, progress);
  return TRUE;
}

static gboolean
poll_fence (gpointer fence)
{
  return gst_cl_fence_is_done (fence);
}

gboolean
gst_cl_fence_wait (GstClFence *fence, GError **error)
{
  /* NVIDIA's clWaitForEvents() spins a whole core, so GPUs are polled. On a CPU
   * device, polling would take a core from the kernel. */
  if (fence->driver_sleeps && known_status (fence) > CL_COMPLETE) {
    cl_int status = clWaitForEvents (1, &fence->event);

    if (status != CL_SUCCESS &&
        status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
      abandon (fence, "clWaitForEvents", status);
  }

  gst_cl_poll (poll_fence, fence);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);
  return gst_cl_check (fence->status, fence->call, error);
}

GPtrArray *
gst_cl_fences_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_fence_unref);
}

void
gst_cl_fences_add (GPtrArray *fences, GstClFence *fence)
{
  if (fence)
    g_ptr_array_add (fences, gst_cl_fence_ref (fence));
}

gboolean
gst_cl_fences_wait (GPtrArray *fences, GError **error)
{
  gboolean ok = TRUE;

  for (guint i = 0; i < fences->len; i++)
    ok &= gst_cl_fence_wait (fences->pdata[i], ok ? error : NULL);
  return ok;
}

cl_event *
gst_cl_fences_get_events (
    GPtrArray *fences, cl_command_queue queue, cl_uint *count)
{
  g_autofree cl_event *events = g_new (cl_event, fences->len);

  *count = 0;
  for (guint i = 0; i < fences->len; i++) {
    GstClFence *fence = fences->pdata[i];

    if (fence->queue != queue && known_status (fence) > CL_COMPLETE)
      events[(*count)++] = fence->event;
  }
  return *count ? g_steal_pointer (&events) : NULL;
}
