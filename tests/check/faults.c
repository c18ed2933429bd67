/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each OpenCL call fails in turn. */

#include "support/pipeline.h"
#include "support/shim.h"

#define SOURCE \
  "videotestsrc pattern=ball num-buffers=6 ! " \
  "video/x-raw,format=NV12,width=48,height=32 ! "

static const gchar *const pipelines[] = {
  /* From nothing, so that it opens the device and compiles. */
  "videotestsrc pattern=ball num-buffers=1 ! "
  "video/x-raw,format=GRAY8,width=8,height=8 ! "
  "clthreshold ! " SINK,
  SOURCE "clgmm ! clmorph operation=dilate ! clblobs ! clabsdiff ! "
         "clhoggradient ! clthreshold ! clyuvnorm ! " SINK,
  /* Foreign memory, and regions. */
  SOURCE "identity drop-allocation=true ! clmotion analysis-width=24 "
         "ignore=0,0,0.1,0.1 display=true ! " SINK,
  /* Both request pads, and a stock element that maps in the middle. */
  SOURCE
  "clabsdiff name=d ! videoflip method=rotate-180 ! clhoggradient name=g "
  "g.phase ! " SINK " "
  "videotestsrc pattern=ball num-buffers=1 ! "
  "video/x-raw,format=RGB,width=48,height=32 ! "
  "identity drop-allocation=true ! d.reference",
  /* Only in the full run. */
  "videotestsrc pattern=ball num-buffers=3 ! "
  "video/x-raw,format=GRAY16_LE,width=48,height=32 ! clconvert ! "
  "video/x-raw,width=24,height=16 ! clblur ! " CLKERNEL
  " ! clredact zones=0,0,0.5,0.5 ! " SINK,
};

/* A sync handler that notes whether the fault came before the end. */
static GstBusSyncReply
note_end (GstBus *bus, GstMessage *message, gpointer in_time)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    g_atomic_int_set ((gint *) in_time, shim_fired ());
  return GST_BUS_PASS;
}

/* Returns whether the fault was reached. */
static gboolean
fail_once (const gchar *description, const GArray *right, const gchar *function,
    guint nth)
{
  g_autofree gchar *pattern =
      g_strdup_printf ("*%s failed: CL_OUT_OF_RESOURCES (-5)",
          g_str_equal (function, SHIM_COMMAND) ? "clEnqueue*" : function);
  gboolean only_logged = g_str_has_prefix (function, "clRelease") ||
      g_str_equal (function, SHIM_WRAP);
  gint objects = shim_objects (), in_time = FALSE;
  Pipeline *pipeline = pipeline_new ("%s", description);

  gst_bus_set_sync_handler (pipeline->bus, note_end, &in_time, NULL);
  shim_arm (function, nth);
  g_autofree gchar *error = pipeline_try (pipeline);
  pipeline_reach (pipeline, GST_STATE_NULL);
  gboolean fired = shim_fired ();
  shim_arm (NULL, 0);

  if (error && (only_logged || !g_pattern_match_simple (pattern, error)))
    fail ("%s, call %u: the first error is \"%s\"", function, nth, error);
  if (!error &&
      ((in_time && !only_logged) || pipeline->digests->len != right->len))
    fail ("%s, call %u: no error", function, nth);

  /* A frame may be missing, but none is wrong. */
  for (guint i = 0, at = 0; i < pipeline->digests->len; i++, at++) {
    while (at < right->len &&
        g_array_index (right, guint, at) !=
            g_array_index (pipeline->digests, guint, i))
      at++;
    if (at >= right->len)
      fail ("%s, call %u: frame %u is wrong", function, nth, i);
  }

  g_array_set_size (pipeline->digests, 0);
  pipeline_play (pipeline);
  if (!same_digests (pipeline->digests, right))
    fail ("%s, call %u: wrong frames on playing again", function, nth);

  pipeline_free (pipeline);
  if (shim_objects () != objects)
    fail ("%s, call %u: %d objects leaked", function, nth,
        shim_objects () - objects);
  return fired;
}

GST_START_TEST (test_every_call)
{
  g_autoptr (GstClContext) warm =
      __i__ ? gst_cl_context_new (NULL, NULL) : NULL;
  g_autoptr (Pipeline) clean = pipeline_new ("%s", pipelines[__i__]);
  guint faults = 0;

  pipeline_play (clean);
  pipeline_reach (clean, GST_STATE_NULL);

  for (guint f = 0; shim_functions[f]; f++) {
    /* A quick run fails each of a function's first calls, and samples the rest,
     * which repeat them for later frames. Arguments are set in one loop. */
    guint step = g_str_equal (shim_functions[f], "clSetKernelArg") ? 37 : 5;
    guint each_until = g_getenv ("CLVISION_FULL") ? G_MAXUINT : 5;
    /* A GPU is polled for as long as it works. */
    guint last =
        g_str_equal (shim_functions[f], "clGetEventInfo") ? 150 : G_MAXUINT;

    /* With several devices, one that cannot be listed is passed over. */
    if (g_str_has_prefix (shim_functions[f], "clGetDevice") &&
        count_devices () > 1)
      continue;
    for (guint nth = 1; nth < last &&
         fail_once (pipelines[__i__], clean->digests, shim_functions[f], nth);
         nth += nth < each_until ? 1 : step)
      faults++;
  }
  fail_unless (faults > 30, "only %u faults", faults);
}
GST_END_TEST;

/* The calls that only an application's own context and queue lead to. */
GST_START_TEST (test_application_calls)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context, NULL);
  g_autoptr (GstMemory) memory = gst_allocator_alloc (allocator, 64, NULL);
  g_autoptr (GError) error = NULL;
  cl_context handle = gst_cl_context_get_handle (context);
  cl_device_id device = gst_cl_context_get_device (context);
  cl_int status;
  cl_command_queue queue = clCreateCommandQueue (handle, device, 0, &status);
  cl_context own = clCreateContext (NULL, 1, &device, NULL, NULL, &status);
  const gchar *const functions[] = { "clRetainContext",
    "clEnqueueBarrierWithWaitList", "clEnqueueMarkerWithWaitList" };
  gsize offset;

  shim_arm (functions[__i__], 1);
  g_autoptr (GstClContext) wrapped =
      gst_cl_context_new_wrapped (own, device, &error);
  if (wrapped &&
      gst_cl_memory_begin_access (memory, queue, GST_MAP_READ, &offset, &error))
    gst_cl_memory_end_access (memory, queue, GST_MAP_READ, &error);
  fail_unless (error && g_str_has_prefix (error->message, functions[__i__]));

  clReleaseCommandQueue (queue);
  clReleaseContext (own);
}
GST_END_TEST;

GST_START_TEST (test_an_unfilled_frame_goes_no_further)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");
  g_autoptr (GstAllocator) allocator = NULL;
  GstMapInfo map;

  rig_set_input (rig, "GRAY8", 8, 8);
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  allocator = gst_cl_allocator_new (context, rig->element);
  g_autoptr (GstMemory) memory = gst_allocator_alloc (allocator, 64, NULL);

  shim_arm ("clCreateBuffer", 1);
  fail_if (gst_memory_map (memory, &map, GST_MAP_READ));
  rig_expect_error (rig, NULL, "clCreateBuffer failed*");
}
GST_END_TEST;

/* The failure of a map from an earlier run is not this one's. */
GST_START_TEST (test_a_failure_while_stopped)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE "clthreshold name=a ! " SINK);

  g_autoptr (GstAllocator) allocator = NULL;
  GstMapInfo map;

  pipeline_play (pipeline);
  gst_base_transform_get_allocator (
      GST_BASE_TRANSFORM (pipeline_get (pipeline, "a")), &allocator, NULL);
  pipeline_reach (pipeline, GST_STATE_READY);

  g_autoptr (GstMemory) memory = gst_allocator_alloc (allocator, 64, NULL);
  shim_arm ("clCreateBuffer", 1);
  fail_if (gst_memory_map (memory, &map, GST_MAP_READ));
  expect_error (pipeline->bus, "clCreateBuffer failed*");
  pipeline_play (pipeline);
}
GST_END_TEST;

GST_START_TEST (test_too_large)
{
  static const gchar *const rows[][2] = {
    { "clthreshold ! clyuvnorm",
        "A frame does not fit*needs 3.7*MB*allows 1.0*MB*" },
    { "clgmm",
        "The background model does not fit*needs 4.9*MB*allows 1.0*MB*" },
  };

  shim_limit_allocation (1000000);
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc ! video/x-raw,format=NV12,width=%d,height=%d ! %s ! " SINK,
      __i__ ? 320 : 640, __i__ ? 240 : 480, rows[__i__][0]);
  g_autofree gchar *error = pipeline_try (pipeline);
  shim_limit_allocation (0);

  fail_unless (error && g_pattern_match_simple (rows[__i__][1], error), "%s",
      error ? error : "no error");
  fail_unless_equals_int (pipeline->digests->len, 0);
}
GST_END_TEST;

static Suite *
faults_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "faults");

  tcase_add_loop_test (tcase, test_every_call, 0,
      G_N_ELEMENTS (pipelines) - !g_getenv ("CLVISION_FULL"));
  tcase_add_loop_test (tcase, test_application_calls, 0, 3);
  tcase_add_test (tcase, test_an_unfilled_frame_goes_no_further);
  tcase_add_test (tcase, test_a_failure_while_stopped);
  tcase_add_loop_test (tcase, test_too_large, 0, 2);
  return suite;
}

GST_CHECK_MAIN (faults);
