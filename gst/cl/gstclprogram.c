/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclprogram.h"

#include <string.h>

#include "gstclcontext-private.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* A cached program is this many hexadecimal digits of its binary's SHA-256, and
 * then the binary. Drivers crash on a damaged one. */
#define DIGEST_LENGTH 64

static gchar *
get_cache_path (
    const GstClDevice *device, const GstClSource *source, const gchar *options)
{
  g_autofree gchar *key = g_strjoin (
      "\n", device->name, device->driver, options, source->text, NULL);
  g_autofree gchar *name =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);
  const gchar *folder = g_getenv ("GST_CL_CACHE_DIR");

  if (folder && *folder)
    return g_build_filename (folder, name, NULL);
  return g_build_filename (g_get_user_cache_dir (), "gst-clvision", name, NULL);
}

/* NULL if the file is missing or damaged, or the driver refuses it. */
static cl_program
load (GstClContext *context, const gchar *path, const gchar *options)
{
  g_autofree gchar *contents = NULL;
  gsize size;
  cl_int status;

  if (!g_file_get_contents (path, &contents, &size, NULL) ||
      size <= DIGEST_LENGTH)
    return NULL;

  const guchar *binary = (const guchar *) contents + DIGEST_LENGTH;
  size -= DIGEST_LENGTH;
  g_autofree gchar *digest =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, binary, size);
  if (memcmp (digest, contents, DIGEST_LENGTH) != 0)
    return NULL;

  cl_program program = clCreateProgramWithBinary (
      context->handle, 1, &context->device->id, &size, &binary, NULL, &status);
  if (!gst_cl_check (status, "clCreateProgramWithBinary", NULL))
    return NULL;
  if (!GST_CL_CALL (NULL, clBuildProgram, program, 1, &context->device->id,
          options, NULL, NULL))
    GST_CL_RELEASE (clReleaseProgram, &program);
  return program;
}

/* A failure costs only the next run's time. */
static void
save (cl_program program, const gchar *path)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  g_autoptr (GError) error = NULL;
  gsize size = 0;

  /* The driver refuses this in an application's context of several devices. */
  if (g_mkdir_with_parents (folder, 0700) != 0 ||
      !GST_CL_CALL (NULL, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES,
          sizeof size, &size, NULL) ||
      size == 0)
    return;

  g_autofree gchar *contents = g_malloc (DIGEST_LENGTH + size);
  guchar *binary = (guchar *) contents + DIGEST_LENGTH;
  if (!GST_CL_CALL (NULL, clGetProgramInfo, program, CL_PROGRAM_BINARIES,
          sizeof binary, &binary, NULL))
    return;

  g_autofree gchar *digest =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, binary, size);
  memcpy (contents, digest, DIGEST_LENGTH);
  if (!g_file_set_contents (path, contents, DIGEST_LENGTH + size, &error))
    GST_INFO ("cannot keep a compiled program: %s", error->message);
}

static gchar *
get_compiler_output (GstClContext *context, cl_program program)
{
  gsize size = 0;

  clGetProgramBuildInfo (
      program, context->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  g_autofree gchar *text = g_malloc0 (size + 1);
  clGetProgramBuildInfo (
      program, context->device->id, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  return g_utf8_make_valid (g_strstrip (text), -1);
}

/* NVIDIA's compiler calls every text <kernel>, and its messages ignore #line.
 * So this gives them the name and the numbers of the first `#line 1` in @text.
 */
static gchar *
renumber (const gchar *output, const gchar *text)
{
  const gchar *const directive = "\n#line 1 \"", *const prefix = "<kernel>:";
  const gchar *found = strstr (text, directive);
  g_auto (GStrv) lines = g_strsplit (output, "\n", -1);
  guint64 before = 1;

  for (const gchar *at = text; found && at <= found; at++)
    before += *at == '\n';
  for (guint i = 0; found && lines[i]; i++) {
    const gchar *name = found + strlen (directive);
    gchar *rest = NULL;
    guint64 number = g_str_has_prefix (lines[i], prefix) ?
        g_ascii_strtoull (lines[i] + strlen (prefix), &rest, 10) :
        0;

    if (number > before) {
      g_autofree gchar *old = lines[i];

      lines[i] = g_strdup_printf ("%.*s:%" G_GUINT64_FORMAT "%s",
          (gint) strcspn (name, "\n") - 1, name, number - before, rest);
    }
  }
  return g_strjoinv ("\n", lines);
}

static cl_program
compile (GstClContext *context, const GstClSource *source, const gchar *options,
    GError **error)
{
  const gchar *text = source->text;
  cl_int status;

  GST_INFO_OBJECT (context, "building %s with %s", source->name, options);
  cl_program program =
      clCreateProgramWithSource (context->handle, 1, &text, NULL, &status);
  if (!gst_cl_check (status, "clCreateProgramWithSource", error))
    return NULL;

  status =
      clBuildProgram (program, 1, &context->device->id, options, NULL, NULL);
  if (status == CL_SUCCESS)
    return program;

  g_autofree gchar *output = get_compiler_output (context, program);
  GST_ERROR_OBJECT (context, "compiler output:\n%s", output);
  if (source->is_users && status == CL_BUILD_PROGRAM_FAILURE) {
    g_autofree gchar *words = renumber (output, text);

    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "The kernel does not compile:\n%s", words);
  } else {
    gst_cl_check (status, "clBuildProgram", error);
    g_prefix_error (
        error, "Cannot compile %s (GST_DEBUG=cl:1 shows why): ", source->name);
  }
  GST_CL_RELEASE (clReleaseProgram, &program);
  return NULL;
}

cl_program
gst_cl_program_build (GstClContext *context, const GstClSource *source,
    const gchar *options, GError **error)
{
  const GstClDevice *device = context->device;
  /* -w: some compilers print their warnings to the application's stderr. */
  g_autofree gchar *all_options =
      g_strdup_printf ("-w -cl-std=CL1.2 -cl-denorms-are-zero -DCPU=%d "
                       "-DREHEARSED=%d %s",
          gst_cl_device_is_cpu (device),
          gst_cl_device_compiles_at_launch (device), options);
  g_autofree gchar *path = device->keeps_programs ?
      NULL :
      get_cache_path (device, source, all_options);
  cl_program program = path ? load (context, path, all_options) : NULL;

  if (program) {
    GST_INFO_OBJECT (context, "loaded %s from %s", source->name, path);
    return program;
  }

  program = compile (context, source, all_options, error);
  if (program && path)
    save (program, path);
  return program;
}
