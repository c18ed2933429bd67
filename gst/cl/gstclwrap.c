/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclwrap.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"

struct _GstClWrap {
  GstClContext *context;
  guintptr start, end;
  cl_mem buffer;
  guint users;
};

static GSList *wraps;
G_LOCK_DEFINE_STATIC (wraps);

static GstClWrap *
acquire (GstClContext *context, const guint8 *data, gsize size)
{
  GstClWrap fresh = {
    .context = context,
    .start = (guintptr) data,
    .end = (guintptr) data + size,
  };
  cl_int status;

  for (GSList *link = wraps; link; link = link->next) {
    GstClWrap *other = link->data;

    if (other->start < fresh.end && fresh.start < other->end)
      return other->context == context && other->start == fresh.start &&
              other->end >= fresh.end ?
          other :
          NULL;
  }

  fresh.buffer = clCreateBuffer (context->handle,
      CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size, (gpointer) data, &status);
  if (!gst_cl_check (status, "clCreateBuffer", NULL))
    return NULL;
  wraps = g_slist_prepend (wraps, g_memdup2 (&fresh, sizeof fresh));
  return wraps->data;
}

GstClWrap *
gst_cl_wrap_acquire (GstClContext *context, const guint8 *data, gsize size)
{
  G_LOCK (wraps);
  GstClWrap *wrap = acquire (context, data, size);
  if (wrap)
    wrap->users++;
  G_UNLOCK (wraps);
  return wrap;
}

cl_mem
gst_cl_wrap_get_buffer (const GstClWrap *wrap)
{
  return wrap->buffer;
}

void
gst_cl_wrap_release (GstClWrap *wrap)
{
  G_LOCK (wraps);
  if (--wrap->users == 0) {
    wraps = g_slist_remove (wraps, wrap);
    GST_CL_RELEASE (clReleaseMemObject, &wrap->buffer);
    g_free (wrap);
  }
  G_UNLOCK (wraps);
}
