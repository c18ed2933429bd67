/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclprogram.h"

#include "gstclcontext-private.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

typedef struct {
  GMutex lock;
  cl_program built;
} Program;

static void
program_free (gpointer data)
{
  Program *program = data;

  GST_CL_RELEASE (clReleaseProgram, &program->built);
  g_mutex_clear (&program->lock);
  g_free (program);
}

GHashTable *
gst_cl_program_cache_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, program_free);
}

static void
log_compiler_output (GstClContext *context, cl_program program)
{
  gsize size = 0;

  clGetProgramBuildInfo (
      program, context->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  g_autofree gchar *text = g_malloc0 (size + 1);
  clGetProgramBuildInfo (
      program, context->device->id, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  GST_ERROR_OBJECT (context, "compiler output:\n%s", text);
}

static cl_program
build (GstClContext *context, const GstClSource *source, const gchar *options,
    GError **error)
{
  /* -w: some compilers print their warnings to the application's stderr. */
  g_autofree gchar *all_options =
      g_strdup_printf ("-w -cl-std=CL1.2 -cl-denorms-are-zero -DCPU=%d %s",
          gst_cl_device_is_cpu (context->device), options);
  const gchar *text = source->text;
  cl_int status;

  GST_INFO_OBJECT (context, "building %s with %s", source->name, all_options);
  cl_program program =
      clCreateProgramWithSource (context->handle, 1, &text, NULL, &status);
  if (!gst_cl_check (status, "clCreateProgramWithSource", error))
    return NULL;

  if (!GST_CL_CALL (error, clBuildProgram, program, 1, &context->device->id,
          all_options, NULL, NULL)) {
    g_prefix_error (
        error, "Cannot compile %s (GST_DEBUG=cl:1 shows why): ", source->name);
    log_compiler_output (context, program);
    GST_CL_RELEASE (clReleaseProgram, &program);
  }
  return program;
}

cl_kernel
gst_cl_program_make_kernel (GstClContext *context, const GstClSource *source,
    const gchar *options, const gchar *name, GError **error)
{
  g_autofree gchar *key = g_strjoin (" ", source->name, options, NULL);
  cl_int status;

  GST_OBJECT_LOCK (context);
  Program *program = g_hash_table_lookup (context->programs, key);
  if (!program) {
    program = g_new0 (Program, 1);
    g_mutex_init (&program->lock);
    g_hash_table_insert (context->programs, g_steal_pointer (&key), program);
  }
  GST_OBJECT_UNLOCK (context);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&program->lock);
  if (!program->built)
    program->built = build (context, source, options, error);
  if (!program->built)
    return NULL;

  cl_kernel kernel = clCreateKernel (program->built, name, &status);
  return gst_cl_check (status, "clCreateKernel", error) ? kernel : NULL;
}
