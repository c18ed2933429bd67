/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A library that is loaded ahead of the OpenCL loader. It counts calls and
 * objects, makes calls fail, and aborts on what the specification forbids and
 * PoCL would let pass: the use of an object that has been released, a kernel on
 * a buffer that the host has mapped for writing, buffers over the same bytes of
 * the host, and a poll with no wait. */

#pragma once

#include <gst/cl/gstcl.h>

/* Every function it wraps, up to NULL. SHIM_COMMAND is among them: it stands
 * for a command that is enqueued well and fails later. */
extern const gchar *const shim_functions[];
#define SHIM_COMMAND "a command"
/* So is this, for clCreateBuffer() over the host's own bytes. */
#define SHIM_WRAP "a wrap"
/* And this, for clEnqueueNDRangeKernel() on the frames of several streams. */
#define SHIM_BATCH "a batch"

/* Clears the counts of calls. The @nth call of @function, from 1, will fail
 * with CL_OUT_OF_RESOURCES, unless @function is NULL. */
void shim_arm (const gchar *function, guint nth);
gboolean shim_fired (void);

/* Runs @before ahead of each call of @function, unless that is NULL. */
void shim_hook (const gchar *function, void (*before) (void));

/* Makes every platform report this @name. */
void shim_rename_platform (const gchar *name);

guint shim_calls (const gchar *function);

/* The contexts, queues, programs, kernels, buffers and events now held. */
gint shim_objects (void);

/* The bytes in all buffers now held. */
gsize shim_bytes (void);

/* Makes @device, or every device if that is NULL, report @value for @key. A
 * @size of 0 ends that. */
void shim_override (
    cl_device_id device, cl_device_info key, gconstpointer value, gsize size);

/* Makes a CPU device import memory by file descriptor, and report SHIM_UUID. */
void shim_pretend_imports (gboolean pretend);
#define SHIM_UUID "a stand-in UUID"

/* Makes devices report this largest allocation, unless it is 0. */
void shim_limit_allocation (cl_ulong bytes);

/* Makes devices report this type, unless it is 0. $CLVISION_PRETEND_GPU makes
 * it a GPU from the start, which gives kernels their GPU forms. */
void shim_pretend (cl_device_type type);
