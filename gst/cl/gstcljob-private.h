/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A job's recorded frame, which gstclenqueue.c sends to the device. */

#pragma once

#include "gstclimport.h"
#include "gstcljob.h"

typedef struct {
  /* For one stream, and for a batch. A handle is NULL until its build has been
   * waited for, and the second build until it has been ordered. */
  GstClBuild *build, *batch_build;
  cl_kernel handle, batch_handle;
  /* A bit for each of @batch_handle's buffers that was last set to NULL. */
  guint64 null_buffers;
} GstClKernel;

/* Where a part lies. Asking the driver would take as long as the launches. */
typedef struct {
  cl_mem whole;
  gsize offset;
} GstClPlace;

typedef struct {
  GstClKernel *kernel;
  GstClGrid grid;
  /* Which of the job's arguments are its own. */
  guint first_arg, end_arg;
} GstClLaunch;

typedef struct {
  /* In the job's bytes. */
  guint offset, size;
  gboolean is_buffer;
} GstClRecordedArg;

typedef struct {
  GstClStorage *storage;
  GstMapFlags flags;
} GstClAccess;

struct _GstClJob {
  GstClContext *context;
  GstElement *owner;
  /* Atomic. */
  gint interrupted;
  GMutex *submit_lock;
  GHashTable *kernels;
  /* The GstClPlace of each cl_mem that is a part. */
  GHashTable *places;
  /* The fences of submitted frames, oldest first. */
  GQueue in_flight;
  GstClImporter *importer;

  /* For the batches that this job is the first of: the builds that it has
   * ordered, whether one of them or a batch has failed, the table on both
   * sides, and where the members' results are written, for one download to
   * bring them all. */
  GPtrArray *batch_builds;
  gboolean cannot_batch;
  cl_mem table;
  gsize table_size;
  GByteArray *table_bytes;
  GstClStorage *results;
  /* Where it is told to lead, or that its frame is done. */
  GAsyncQueue *mailbox;

  /* The frame being recorded, and its fence once it is enqueued. */
  GError *error;
  GArray *launches, *accesses, *args;
  GByteArray *bytes;
  gboolean allows_batch;
  GstClFence *fence;

  /* Its result. In a batch the kernels write that at @result_offset in
   * @result_source instead. */
  GstClStorage *result, *result_source;
  cl_mem result_mem;
  gsize result_offset;
};

#define LAUNCH(job, i) (&g_array_index ((job)->launches, GstClLaunch, i))
#define ARG(job, i) (&g_array_index ((job)->args, GstClRecordedArg, i))
#define ACCESS(job, i) (&g_array_index ((job)->accesses, GstClAccess, i))
/* The first error sticks. */
#define ERROR_OF(job) ((job)->error ? NULL : &(job)->error)

/* Enqueues the frames of @count jobs, and sets each one's fence or error. More
 * than one must be alike, and the first must have its kernels for batches. If
 * the driver refuses a batch, each job sends the rest of its launches alone. */
void gst_cl_jobs_enqueue (GstClJob **jobs, guint count);

/* Waits for an enqueued frame, and takes its result out of its batch's. */
void gst_cl_job_await (GstClJob *job);
