/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclbatch.h"

#include <string.h>

#include "gstclcontext-private.h"
#include "gstclerror.h"
#include "gstcljob-private.h"
#include "kernels/batch-shared.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* One leader's kernels run while the next sends its own. */
#define MOST_LEADERS 2

/* What a waiting job is told. */
enum {
  LEAD = 1,
  DONE
};

static gboolean
are_alike (const GstClJob *a, const GstClJob *b)
{
  gboolean alike = a->launches->len == b->launches->len &&
      _gst_cl_storage_get_size (a->result) ==
          _gst_cl_storage_get_size (b->result);

  for (guint i = 0; alike && i < a->launches->len; i++)
    alike = LAUNCH (a, i)->kernel->build == LAUNCH (b, i)->kernel->build &&
        memcmp (&LAUNCH (a, i)->grid, &LAUNCH (b, i)->grid,
            sizeof (GstClGrid)) == 0;
  return alike;
}

/* Whether @job has its kernels in the form for batches. They are compiled once
 * it first has company, and frames go one by one meanwhile. */
static gboolean
can_batch (GstClJob *job)
{
  GstClCompiler *compiler = job->context->compiler;
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < job->launches->len; i++) {
    GstClKernel *kernel = LAUNCH (job, i)->kernel;

    if (!kernel->batch_build) {
      kernel->batch_build = gst_cl_build_for_batches (kernel->build);
      g_ptr_array_add (wanted, kernel->batch_build);
    }
  }
  gst_cl_compiler_order (compiler, wanted);
  g_ptr_array_extend (job->batch_builds, wanted, NULL, NULL);
  if (job->cannot_batch ||
      !gst_cl_compiler_wait (compiler, job->batch_builds, &(gint){ FALSE }, 0))
    return FALSE;

  for (guint i = 0; i < job->launches->len && !error; i++) {
    GstClKernel *kernel = LAUNCH (job, i)->kernel;

    if (!kernel->batch_handle)
      kernel->batch_handle =
          gst_cl_build_make_kernel (kernel->batch_build, &error);
  }
  if (error)
    GST_WARNING ("streams will be launched one by one: %s", error->message);
  job->cannot_batch = error != NULL;
  return !error;
}

/* Enqueues the first of @jobs with those that are like it, and removes them. */
static void
enqueue_first (GPtrArray *jobs)
{
  GstClJob *batch[GST_CL_BATCH_SIZE] = { g_ptr_array_steal_index (jobs, 0) };
  guint count = 1;

  for (guint i = 0; i < jobs->len && count < GST_CL_BATCH_SIZE; i++) {
    if (!are_alike (batch[0], jobs->pdata[i]))
      continue;
    if (count == 1 && !can_batch (batch[0]))
      break;
    batch[count++] = g_ptr_array_steal_index (jobs, i--);
  }
  GST_TRACE ("launching a batch of %u", count);
  gst_cl_jobs_enqueue (batch, count);
}

static void
tell (GstClJob *job, gint word)
{
  /* The job may be gone as soon as it has heard. */
  g_autoptr (GAsyncQueue) mailbox = g_async_queue_ref (job->mailbox);

  g_async_queue_push (mailbox, GINT_TO_POINTER (word));
}

/* A failure stays in the fence, for gst_cl_job_await(). */
static void
wait_for_kernels (GstClJob *job)
{
  if (job->fence)
    gst_cl_fence_wait (job->fence, NULL);
}

/* Waiting for every member's results spares each of them the polling. The next
 * leader starts while those are still on their way to the host. */
static void
lead (GstClBatches *self, GstClJob *leader)
{
  g_autoptr (GPtrArray) members = g_ptr_array_new ();

  g_ptr_array_add (members, leader);
  g_mutex_lock (&self->lock);
  while (self->waiting.length > 0 && members->len < GST_CL_BATCH_SIZE)
    g_ptr_array_add (members, g_queue_pop_head (&self->waiting));
  g_mutex_unlock (&self->lock);

  g_autoptr (GPtrArray) unsent = g_ptr_array_copy (members, NULL, NULL);
  while (unsent->len > 0)
    enqueue_first (unsent);
  for (guint i = 0; i < members->len; i++)
    wait_for_kernels (members->pdata[i]);

  g_mutex_lock (&self->lock);
  GstClJob *next = g_queue_pop_head (&self->waiting);
  self->leaders -= next == NULL;
  g_mutex_unlock (&self->lock);
  if (next)
    tell (next, LEAD);

  /* Backwards, since a batch's first job holds the results of the others. */
  for (guint i = members->len - 1; i > 0; i--) {
    gst_cl_job_await (members->pdata[i]);
    tell (members->pdata[i], DONE);
  }
  gst_cl_job_await (leader);
}

void
gst_cl_batches_submit (GstClBatches *self, GstClJob *job)
{
  g_mutex_lock (&self->lock);
  gboolean leads = self->leaders < MOST_LEADERS;
  if (leads)
    self->leaders++;
  else
    g_queue_push_tail (&self->waiting, job);
  g_mutex_unlock (&self->lock);

  if (leads || GPOINTER_TO_INT (g_async_queue_pop (job->mailbox)) == LEAD)
    lead (self, job);
}
