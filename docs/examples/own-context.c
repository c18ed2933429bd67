/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Hands a pipeline the application's own cl_context, and counts each mask's
 * foreground with the application's own kernel. No mask leaves the device.
 *
 *   cc own-context.c $(pkg-config --cflags --libs gstreamer-cl-1.0) */

#include <gst/cl/gstcl.h>
#include <stdlib.h>

static const char *source =
    "kernel void count (global const uchar *mask, ulong offset, global uint "
    "*total) {"
    "  if (mask[offset + get_global_id (0)] == 255) atomic_inc (total);"
    "}";

typedef struct {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem total;
} App;

static void
check (cl_int status)
{
  if (status != CL_SUCCESS) {
    g_printerr ("OpenCL error %d\n", status);
    exit (1);
  }
}

static void
check_error (const GError *error)
{
  if (error) {
    g_printerr ("%s\n", error->message);
    exit (1);
  }
}

static App
open_device (void)
{
  GError *error = NULL;
  cl_int status;

  /* Any device will do. This borrows the elements' own choice. */
  g_autoptr (GstClContext) best = gst_cl_context_new (NULL, &error);
  check_error (error);
  App app = { .device = gst_cl_context_get_device (best) };

  app.context = clCreateContext (NULL, 1, &app.device, NULL, NULL, &status);
  check (status);
  app.queue = clCreateCommandQueue (app.context, app.device, 0, &status);
  check (status);
  app.total = clCreateBuffer (
      app.context, CL_MEM_READ_WRITE, sizeof (cl_uint), NULL, &status);
  check (status);

  cl_program program =
      clCreateProgramWithSource (app.context, 1, &source, NULL, &status);
  check (status);
  check (clBuildProgram (program, 1, &app.device, "", NULL, NULL));
  app.kernel = clCreateKernel (program, "count", &status);
  check (status);
  clReleaseProgram (program);
  return app;
}

static cl_uint
count_foreground (const App *app, GstMemory *mask)
{
  GError *error = NULL;
  cl_uint total = 0;
  gsize start;

  cl_mem pixels = gst_cl_memory_begin_access (
      mask, app->queue, GST_MAP_READ, &start, &error);
  check_error (error);

  cl_ulong offset = start;
  check (clSetKernelArg (app->kernel, 0, sizeof pixels, &pixels));
  check (clSetKernelArg (app->kernel, 1, sizeof offset, &offset));
  check (clSetKernelArg (app->kernel, 2, sizeof app->total, &app->total));
  check (clEnqueueFillBuffer (app->queue, app->total, &total, sizeof total, 0,
      sizeof total, 0, NULL, NULL));
  check (clEnqueueNDRangeKernel (
      app->queue, app->kernel, 1, NULL, &mask->size, NULL, 0, NULL, NULL));

  gst_cl_memory_end_access (mask, app->queue, GST_MAP_READ, &error);
  check_error (error);
  check (clEnqueueReadBuffer (
      app->queue, app->total, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
  return total;
}

int
main (int argc, char **argv)
{
  GError *error = NULL;
  GstSample *sample;

  gst_init (&argc, &argv);
  App app = open_device ();

  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("videotestsrc pattern=ball num-buffers=30 ! clgmm ! "
                        "appsink name=sink sync=false max-buffers=4",
          &error);
  check_error (error);
  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  g_autoptr (GstClContext) wrapped =
      gst_cl_context_new_wrapped (app.context, app.device, &error);
  check_error (error);
  g_autoptr (GstContext) context =
      gst_cl_context_to_gst_context (wrapped, TRUE);
  gst_element_set_context (pipeline, context);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  do {
    g_signal_emit_by_name (sink, "try-pull-sample", 60 * GST_SECOND, &sample);
    if (sample) {
      g_print ("%u pixels move\n",
          count_foreground (&app,
              gst_buffer_peek_memory (gst_sample_get_buffer (sample), 0)));
      gst_sample_unref (sample);
    }
  } while (sample);

  g_autoptr (GstMessage) failure =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);
  if (failure)
    gst_message_parse_error (failure, &error, NULL);
  check_error (error);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  clReleaseMemObject (app.total);
  clReleaseKernel (app.kernel);
  clReleaseCommandQueue (app.queue);
  clReleaseContext (app.context);
  return 0;
}
