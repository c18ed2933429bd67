/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcompiler.h"

#include "gstclcontext-private.h"
#include "gstcldriver.h"
#include "gstclerror.h"

typedef struct {
  /* A copy, with strings of its own. */
  GstClSource source;
  gchar *options;
  /* Held while it compiles. */
  GMutex lock;
  cl_program built;
} Program;

typedef enum {
  BUILD_IDLE,
  BUILD_QUEUED,
  BUILD_DONE,
} BuildState;

struct _GstClBuild {
  GstClCompiler *compiler;
  Program *program;
  gchar *name;
  GstClGrid grid;
  GArray *arg_sizes;
  /* Constant once it is done. */
  gsize largest_group;

  /* Under the compiler's lock. @error is that of the last try. */
  BuildState state;
  guint orders;
  GError *error;
};

struct _GstClCompiler {
  /* It owns the compiler. Each queued build holds a reference. */
  GstClContext *context;
  GThreadPool *threads;

  GMutex lock;
  GCond changed;
  GHashTable *programs, *builds;
};

static void
program_free (gpointer data)
{
  Program *program = data;

  GST_CL_RELEASE (clReleaseProgram, &program->built);
  g_mutex_clear (&program->lock);
  g_free ((gchar *) program->source.name);
  g_free ((gchar *) program->source.text);
  g_free (program->options);
  g_free (program);
}

static void
build_free (gpointer data)
{
  GstClBuild *build = data;

  g_clear_error (&build->error);
  g_array_unref (build->arg_sizes);
  g_free (build->name);
  g_free (build);
}

GstClGrid
gst_cl_build_fit (const GstClBuild *build, GstClGrid grid)
{
  while (grid.group[0] * grid.group[1] > build->largest_group)
    grid.group[grid.group[1] > 1] /= 2;

  for (guint i = 0; i < 2; i++)
    grid.size[i] =
        (grid.size[i] + grid.group[i] - 1) / grid.group[i] * grid.group[i];
  return grid;
}

/* PoCL does most of its compiling at a kernel's first launch, where
 * nothing could interrupt the wait. So one group is launched here, in the way
 * that makes the kernel return at once. */
static gboolean
rehearse (const GstClBuild *build, cl_kernel kernel, GError **error)
{
  GstClContext *context = build->compiler->context;
  GstClGrid grid = gst_cl_build_fit (build, build->grid);
  const gsize group[3] = { grid.group[0], grid.group[1], 1 };
  cl_int status;

  for (guint i = 0; i < build->arg_sizes->len; i++) {
    gsize size = g_array_index (build->arg_sizes, gsize, i);
    g_autofree gpointer zeros = g_malloc0 (size);

    if (!GST_CL_CALL (error, clSetKernelArg, kernel, i, size, zeros))
      return FALSE;
  }

  cl_command_queue queue =
      clCreateCommandQueue (context->handle, context->device->id, 0, &status);
  if (!gst_cl_check (status, "clCreateCommandQueue", error))
    return FALSE;

  gboolean ok = GST_CL_CALL (error, clEnqueueNDRangeKernel, queue, kernel, 3,
                    NULL, group, group, 0, NULL, NULL) &&
      GST_CL_CALL (error, clFinish, queue);
  GST_CL_RELEASE (clReleaseCommandQueue, &queue);
  return ok;
}

static gboolean
compile (GstClBuild *build, GError **error)
{
  g_autoptr (GstClDriverCall) call = gst_cl_driver_enter ();
  GstClContext *context = build->compiler->context;
  Program *program = build->program;
  cl_int status;

  g_mutex_lock (&program->lock);
  if (!program->built)
    program->built = gst_cl_program_build (
        context, &program->source, program->options, error);
  cl_program built = program->built;
  g_mutex_unlock (&program->lock);
  if (!built)
    return FALSE;

  cl_kernel kernel = clCreateKernel (built, build->name, &status);
  if (!gst_cl_check (status, "clCreateKernel", error))
    return FALSE;

  gboolean ok = GST_CL_CALL (error, clGetKernelWorkGroupInfo, kernel,
                    context->device->id, CL_KERNEL_WORK_GROUP_SIZE,
                    sizeof (gsize), &build->largest_group, NULL) &&
      (!gst_cl_device_compiles_at_launch (context->device) ||
          !program->source.can_rehearse || rehearse (build, kernel, error));
  GST_CL_RELEASE (clReleaseKernel, &kernel);
  return ok;
}

static void
run_build (gpointer data, gpointer compiler)
{
  GstClCompiler *self = compiler;
  GstClContext *context = self->context;
  GstClBuild *build = data;
  GError *error = NULL;
  gboolean working = gst_cl_driver_begin_work (), done = FALSE;

  g_mutex_lock (&self->lock);
  if (working && build->orders > 0) {
    g_mutex_unlock (&self->lock);
    done = compile (build, &error);
    g_mutex_lock (&self->lock);
  }
  build->state = done ? BUILD_DONE : BUILD_IDLE;
  build->error = error;

  /* Whoever waits holds the context too, and expects to be the last. */
  if (build->orders > 0)
    gst_clear_object (&context);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  if (working) {
    gst_clear_object (&context);
    gst_cl_driver_end_work ();
  }
}

GstClCompiler *
gst_cl_compiler_new (GstClContext *context)
{
  GstClCompiler *self = g_new0 (GstClCompiler, 1);

  self->context = context;
  self->threads = g_thread_pool_new (run_build, self,
      context->device->compiles_in_turn ? 1 : g_get_num_processors (), FALSE,
      NULL);
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->programs =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, program_free);
  self->builds =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, build_free);
  return self;
}

void
gst_cl_compiler_free (GstClCompiler *self)
{
  /* No build is queued, and this may be one of the pool's threads. */
  g_thread_pool_free (self->threads, FALSE, FALSE);
  g_hash_table_unref (self->builds);
  g_hash_table_unref (self->programs);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static Program *
find_program (
    GstClCompiler *self, const GstClSource *source, const gchar *options)
{
  g_autofree gchar *key = g_strjoin (" ", source->name, options, NULL);
  Program *program = g_hash_table_lookup (self->programs, key);

  if (!program) {
    program = g_new0 (Program, 1);
    program->source = *source;
    program->source.name = g_strdup (source->name);
    program->source.text = g_strdup (source->text);
    program->options = g_strdup (options);
    g_mutex_init (&program->lock);
    g_hash_table_insert (self->programs, g_steal_pointer (&key), program);
  }
  return program;
}

GstClBuild *
gst_cl_compiler_find (GstClCompiler *self, const GstClSource *source,
    const gchar *options, const gchar *name, GstClGrid grid,
    const GstClArg *args)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree gchar *key = g_strjoin (" ", source->name, name, options, NULL);
  GstClBuild *build = g_hash_table_lookup (self->builds, key);

  if (build)
    return build;

  build = g_new (GstClBuild, 1);
  *build = (GstClBuild){
    .compiler = self,
    .program = find_program (self, source, options),
    .name = g_strdup (name),
    .grid = grid,
    .arg_sizes = g_array_new (FALSE, FALSE, sizeof (gsize)),
  };
  for (; args->value; args++)
    g_array_append_vals (build->arg_sizes, &args->size, 1);
  g_hash_table_insert (self->builds, g_steal_pointer (&key), build);
  return build;
}

GstClBuild *
gst_cl_build_for_batches (GstClBuild *build)
{
  g_autofree gchar *options =
      g_strconcat (build->program->options, " -DBATCH", NULL);

  /* The arguments are only for a rehearsal, which no GPU has. */
  return gst_cl_compiler_find (build->compiler, &build->program->source,
      options, build->name, build->grid, &(GstClArg){ 0 });
}

void
gst_cl_compiler_order (GstClCompiler *self, GPtrArray *builds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < builds->len; i++) {
    GstClBuild *build = builds->pdata[i];

    /* A failure stands until all who ordered the build have seen it. */
    if (build->orders++ == 0 && build->state == BUILD_IDLE) {
      g_clear_error (&build->error);
      build->state = BUILD_QUEUED;
      gst_object_ref (self->context);
      g_thread_pool_push (self->threads, build, NULL);
    }
  }
}

void
gst_cl_compiler_withdraw (GstClCompiler *self, GPtrArray *builds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < builds->len; i++)
    ((GstClBuild *) builds->pdata[i])->orders--;
}

gboolean
gst_cl_compiler_wait (GstClCompiler *self, GPtrArray *builds,
    const gint *interrupted, gint64 deadline)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < builds->len; i++) {
    const GstClBuild *build = builds->pdata[i];

    while (build->state == BUILD_QUEUED && !g_atomic_int_get (interrupted)) {
      if (!g_cond_wait_until (&self->changed, &self->lock, deadline))
        return FALSE;
    }
  }
  return TRUE;
}

void
gst_cl_compiler_wake (GstClCompiler *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_cond_broadcast (&self->changed);
}

cl_kernel
gst_cl_build_make_kernel (GstClBuild *build, GError **error)
{
  cl_int status;

  g_mutex_lock (&build->compiler->lock);
  gboolean done = build->state == BUILD_DONE;
  if (build->error)
    g_propagate_error (error, g_error_copy (build->error));
  else if (!done)
    gst_cl_set_interruption (error);
  g_mutex_unlock (&build->compiler->lock);
  if (!done)
    return NULL;

  cl_kernel kernel =
      clCreateKernel (build->program->built, build->name, &status);
  return gst_cl_check (status, "clCreateKernel", error) ? kernel : NULL;
}
