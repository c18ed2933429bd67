/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstClFilter, as docs/examples/own-element.c and other subclasses use it.
 * cuda.c gives that example frames in CUDA memory. */

#include "support/pipeline.h"
#include "support/shim.h"

#define FRAMES 6
#define SOURCE \
  "videotestsrc pattern=ball num-buffers=6 ! " \
  "video/x-raw,format=GRAY8,width=48,height=32 ! "
#define FOREIGN "identity drop-allocation=true ! "

/* The element `testfilter` does what this says, and writes nothing. */
static gboolean (*behaviour) (GstClFilter *filter, GError **error);
/* The last input's fourth plane. */
static GstClPlane fourth_plane;

typedef GstClFilter TestFilter;
typedef GstClFilterClass TestFilterClass;
GType test_filter_get_type (void);
G_DEFINE_TYPE (TestFilter, test_filter, GST_TYPE_CL_FILTER);

static gboolean
test_filter_enqueue (GstClFilter *filter, cl_command_queue queue,
    const GstClVideoFrame *in, const GstClVideoFrame *out, GError **error)
{
  fourth_plane = in->planes[3];
  return !behaviour || behaviour (filter, error);
}

static void
test_filter_class_init (TestFilterClass *klass)
{
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Test", "Filter", "Test", "Test");
  gst_cl_filter_class_add_pads (klass,
      GST_VIDEO_CAPS_MAKE ("{ GRAY8, NV12, A420, v210, NV12_4L4 }"),
      GST_VIDEO_CAPS_MAKE ("{ GRAY8, NV12 }"));
  klass->enqueue = test_filter_enqueue;
}

static void
test_filter_init (TestFilter *self)
{
}

static void
set_up (void)
{
  behaviour = NULL;
  gst_element_register (
      NULL, "testfilter", GST_RANK_NONE, test_filter_get_type ());
}

static const gchar *const formats[] = { "GRAY8", "NV12", "I420", "BGR" };

GST_START_TEST (test_sizes_strides_and_memories)
{
  g_autoptr (Rig) rig = rig_new ("owninvert");

  /* The guards are for frames of one plane. */
  rig->unguarded = video_info (formats[__i__], 2, 2).finfo->n_planes > 1;
  /* PoCL compiles anew for each size of a group. */
  for (guint size = 0; size < 2; size++) {
    rig_set_input (rig, formats[__i__], size ? 37 : 1, size ? 5 : 1);
    for (guint i = 0; i < 2 * PACKING_COUNT; i++) {
      rig_paint (rig, paint_noise, GUINT_TO_POINTER (i));
      fail_unless (rig->out.info.finfo == rig->in.info.finfo);
      for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS (&rig->in); c++) {
        FOR_EACH_PIXEL (x, y, &rig->in) {
          if (ref_sample (&rig->out, c, x, y) !=
              255 - ref_sample (&rig->in, c, x, y))
            fail ("(%d, %d) of component %u in frame %u", x, y, c, i);
        }
      }
    }
  }
}
GST_END_TEST;

/* Two negatives are the picture itself. */
GST_START_TEST (test_no_more_transfers)
{
  const gchar *const transfers[] = { "clEnqueueWriteBuffer",
    "clEnqueueReadBuffer" };
  const gchar *memory = __i__ ? FOREIGN : "";
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  guint each = is_discrete () ? FRAMES : 0;
  g_autoptr (Pipeline) without =
      pipeline_new (SOURCE "%s clthreshold ! clthreshold ! " SINK, memory);
  g_autoptr (Pipeline) with = pipeline_new (SOURCE
      "%s owninvert ! owninvert ! clthreshold ! "
      "owninvert name=own ! owninvert ! clthreshold ! " SINK,
      memory);

  pipeline_play (without);
  shim_arm (NULL, 0);
  pipeline_play (with);
  fail_unless (same_digests (with->digests, without->digests));
  for (guint i = 0; i < G_N_ELEMENTS (transfers); i++)
    fail_unless_equals_int (shim_calls (transfers[i]), each);
  /* Where the host shares the memory, only the source and the sink map it. */
  fail_unless (each || shim_calls ("clEnqueueMapBuffer") <= 2 * FRAMES);
  /* Four elements share a program. */
  fail_unless_equals_int (shim_calls ("clBuildProgram"), 1);

  GstClFilter *own = GST_CL_FILTER (pipeline_get (with, "own"));
  g_autoptr (GstClContext) its = gst_cl_filter_get_cl_context (own);
  fail_unless (its == context);
  pipeline_reach (with, GST_STATE_NULL);
  fail_unless (gst_cl_filter_get_cl_context (own) == NULL);
}
GST_END_TEST;

static gboolean
give_a_reason (GstClFilter *filter, GError **error)
{
  return gst_cl_check_status (CL_INVALID_VALUE, "clSomething", error);
}

static gboolean
give_no_reason (GstClFilter *filter, GError **error)
{
  return FALSE;
}

static gboolean
ignore_a_failure (GstClFilter *filter, GError **error)
{
  return !give_a_reason (filter, error);
}

static gboolean
compile_nonsense (GstClFilter *filter, GError **error)
{
  return gst_cl_filter_get_kernel (filter,
             "kernel void k (global int *p)\n{ *p = no_such_name; }", "k", NULL,
             error) != NULL;
}

/* The options count, and a failure need not end the frame. */
static gboolean
ask_for_another_kernel (GstClFilter *filter, GError **error)
{
  const gchar *source = "kernel void NAME (global int *p) { *p = 1; }";

  fail_if (gst_cl_filter_get_kernel (filter, source, "j", "-DNAME=k", NULL));
  fail_unless (
      gst_cl_filter_get_kernel (filter, source, "k", "-DNAME=k", NULL) != NULL);
  return gst_cl_filter_get_kernel (filter, source, "j", "-DNAME=k", error) !=
      NULL;
}

static const struct {
  gboolean (*behaviour) (GstClFilter *filter, GError **error);
  const gchar *error;
} failures[] = {
  { .behaviour = give_a_reason,
      .error = "clSomething failed: CL_INVALID_VALUE*" },
  { .behaviour = ignore_a_failure, .error = "clSomething failed*" },
  { .behaviour = give_no_reason, .error = "TestFilter did not enqueue*" },
  { .behaviour = compile_nonsense, .error = "*not compile*:2:*no_such_name*" },
  { .behaviour = ask_for_another_kernel, .error = "*CL_INVALID_KERNEL_NAME*" },
};

GST_START_TEST (test_a_failing_subclass)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE "testfilter ! " SINK);

  behaviour = failures[__i__].behaviour;
  g_autofree gchar *error = pipeline_try (pipeline);
  fail_unless (error && g_pattern_match_simple (failures[__i__].error, error),
      "%s", error ? error : "no error");
  pipeline_reach (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (pipeline->digests->len, 0);

  behaviour = NULL;
  pipeline_play (pipeline);
  fail_unless_equals_int (pipeline->digests->len, FRAMES);
}
GST_END_TEST;

/* Another queue is still to write the input. The second time, the barrier that
 * waits for that is refused. */
GST_START_TEST (test_waiting_for_the_input)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  g_autoptr (Rig) rig = rig_new ("owninvert");
  cl_context handle = gst_cl_context_get_handle (context);
  cl_int status;
  cl_command_queue queue = clCreateCommandQueue (
      handle, gst_cl_context_get_device (context), 0, &status);
  cl_event gate = clCreateUserEvent (handle, &status);
  guint8 value = 55;
  gsize offset;

  /* The first frame waits for the compiler. */
  rig->unguarded = TRUE;
  rig_set_input (rig, "GRAY8", 48, 32);
  rig_paint (rig, paint_noise, NULL);

  GstBuffer *input =
      frame_new (&rig->in_info, PACKING_DEFAULT, rig->allocator, NULL, NULL);
  GstMemory *memory = gst_buffer_peek_memory (input, 0);
  cl_mem mem =
      gst_cl_memory_begin_access (memory, queue, GST_MAP_WRITE, &offset, NULL);
  clEnqueueFillBuffer (
      queue, mem, &value, 1, offset, memory->size, 1, &gate, NULL);
  fail_unless (gst_cl_memory_end_access (memory, queue, GST_MAP_WRITE, NULL));

  GThread *opener = g_thread_new (NULL, release_later, gate);
  if (__i__) {
    shim_arm ("clEnqueueBarrierWithWaitList", 1);
    rig_expect_error (rig, input, "clEnqueueBarrierWithWaitList failed*");
  } else {
    g_autoptr (GstBuffer) output =
        gst_harness_push_and_pull (rig->harness, input);

    gst_buffer_extract (output, 0, &value, 1);
    fail_unless_equals_int (value, 200);
  }
  g_thread_join (opener);
  clReleaseEvent (gate);
  clReleaseCommandQueue (queue);
}
GST_END_TEST;

GST_START_TEST (test_failing_calls)
{
  const gchar *const calls[] = { "clCreateBuffer", "clSetKernelArg",
    "clEnqueueNDRangeKernel", "clEnqueueMarkerWithWaitList", "clFlush" };
  g_autoptr (Pipeline) clean =
      pipeline_new (SOURCE FOREIGN "owninvert ! " SINK);

  pipeline_play (clean);
  pipeline_reach (clean, GST_STATE_NULL);
  for (guint i = 0; i < G_N_ELEMENTS (calls); i++) {
    gint objects = shim_objects ();
    Pipeline *pipeline = pipeline_new (SOURCE FOREIGN "owninvert ! " SINK);

    shim_arm (calls[i], 1);
    g_autofree gchar *error = pipeline_try (pipeline);
    pipeline_reach (pipeline, GST_STATE_NULL);
    fail_unless (error && g_str_has_prefix (error, calls[i]), "%s", calls[i]);
    fail_unless_equals_int (pipeline->digests->len, 0);

    pipeline_play (pipeline);
    fail_unless (same_digests (pipeline->digests, clean->digests));
    pipeline_free (pipeline);
    fail_unless_equals_int (shim_objects (), objects);
  }
}
GST_END_TEST;

GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig = rig_new ("testfilter");

  /* It keeps what it can, though GRAY8 is first among those that it gives. */
  rig->unguarded = TRUE;
  rig_set_input (rig, "NV12,colorimetry=bt709", 16, 8);
  rig_paint (rig, paint_noise, NULL);
  fail_unless (gst_video_info_is_equal (&rig->out.info, &rig->in_info));

  rig_set_input (rig, "A420", 15, 7);
  rig_process (rig, gst_buffer_new_allocate (NULL, rig->in_info.size, NULL));
  fail_unless (GST_VIDEO_INFO_IS_GRAY (&rig->out.info));
  fail_unless (fourth_plane.mem && fourth_plane.row_size == 15 &&
      fourth_plane.rows == 7 && fourth_plane.stride == 16 &&
      fourth_plane.offset == (gint64) rig->in_info.offset[3]);

  rig_set_input (rig, __i__ ? "v210" : "NV12_4L4", 48, 8);
  rig_expect_error (rig,
      gst_buffer_new_allocate (NULL, rig->in_info.size, NULL),
      "*not plain rows*");
}
GST_END_TEST;

/* Its input goes downstream, whose pool and metas therefore count. */
GST_START_TEST (test_allocation_in_passthrough)
{
  g_autoptr (Rig) rig = rig_new ("owninvert");
  g_autoptr (GstBufferPool) pool = NULL;

  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (rig->element), __i__);
  rig->unguarded = TRUE;
  gst_harness_add_propose_allocation_meta (
      rig->harness, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  gst_harness_add_propose_allocation_meta (
      rig->harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  rig_set_input (rig, "GRAY8", 16, 8);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->in_info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  fail_unless_equals_int (__i__,
      gst_query_find_allocation_meta (
          query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL));
  fail_unless_equals_int (!__i__,
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  fail_if (gst_query_find_allocation_meta (
      query, GST_VIDEO_CROP_META_API_TYPE, NULL));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  fail_unless (pool != NULL);
}
GST_END_TEST;

static Suite *
filter_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "filter");

  tcase_add_checked_fixture (tcase, set_up, NULL);
  tcase_add_loop_test (
      tcase, test_sizes_strides_and_memories, 0, G_N_ELEMENTS (formats));
  tcase_add_loop_test (tcase, test_no_more_transfers, 0, 2);
  tcase_add_loop_test (
      tcase, test_a_failing_subclass, 0, G_N_ELEMENTS (failures));
  tcase_add_loop_test (tcase, test_waiting_for_the_input, 0, 2);
  tcase_add_test (tcase, test_failing_calls);
  tcase_add_loop_test (tcase, test_formats, 0, 2);
  tcase_add_loop_test (tcase, test_allocation_in_passthrough, 0, 2);
  return suite;
}

GST_CHECK_MAIN (filter);
