/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"
#include "gstclcontext.h"

/* The end of one enqueued command: a reference-counted cl_event that remembers
 * its outcome, so that finished work costs no more driver calls. Any thread may
 * use it. */
typedef struct _GstClFence GstClFence;

/* Takes the @status and @event with which @call enqueued a command, and flushes
 * @queue, since some drivers never start an unflushed command. On error the
 * command is not left running. */
GstClFence *gst_cl_fence_new (GstClContext *context, cl_command_queue queue,
    const gchar *call, cl_int status, cl_event event, GError **error);

GstClFence *gst_cl_fence_ref (GstClFence *fence);
void gst_cl_fence_unref (GstClFence *fence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClFence, gst_cl_fence_unref)

/* Whether the command has ended, well or badly. Does not block. */
gboolean gst_cl_fence_is_done (GstClFence *fence);

/* Blocks until the command has ended. FALSE if it failed. */
gboolean gst_cl_fence_wait (GstClFence *fence, GError **error);

/* A set of fences, for a thread or a command to wait for. */
GPtrArray *gst_cl_fences_new (void);

/* Adds a reference to @fence, unless that is NULL. */
void gst_cl_fences_add (GPtrArray *fences, GstClFence *fence);

/* Waits for all, and reports the first that failed. */
gboolean gst_cl_fences_wait (GPtrArray *fences, GError **error);

/* The wait list for a command on @queue, to be freed with g_free(). It is valid
 * while @fences is, and NULL if @count is 0. */
cl_event *gst_cl_fences_get_events (
    GPtrArray *fences, cl_command_queue queue, cl_uint *count);
