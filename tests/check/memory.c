/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When data moves between host and device, and who waits for whom. */

#include "gst/cl/gstclcontext-private.h"
#include "support/pipeline.h"
#include "support/shim.h"

#define FRAMES 20
#define SOURCE \
  "videotestsrc pattern=ball num-buffers=20 ! " \
  "video/x-raw,format=NV12,width=96,height=64 ! "

static void
expect_transfers (guint uploads, guint downloads)
{
  fail_unless_equals_int (
      shim_calls ("clEnqueueWriteBuffer"), is_discrete () ? uploads : 0);
  fail_unless_equals_int (
      shim_calls ("clEnqueueReadBuffer"), is_discrete () ? downloads : 0);
}

static const gchar *const links[] = { "!", "! queue !", "! tee !",
  "! tee ! queue !" };

GST_START_TEST (test_a_chain_stays_on_the_device)
{
  const gchar *link = links[__i__];
  g_autoptr (Pipeline) host = pipeline_new (SOURCE
      "clabsdiff ! videoflip method=rotate-180 ! videoflip method=rotate-180 ! "
      "clthreshold threshold=9 ! clhoggradient ! clthreshold ! " SINK);
  g_autoptr (Pipeline) chain =
      pipeline_new (SOURCE "clabsdiff %s clthreshold threshold=9 %s "
                           "clhoggradient %s clthreshold ! " SINK,
          link, link, link);

  shim_arm (NULL, 0);
  pipeline_play (chain);
  fail_unless_equals_int (shim_calls ("clCreateContext"), 1);
  expect_transfers (FRAMES, FRAMES);

  pipeline_play (host);
  fail_unless (same_digests (chain->digests, host->digests));
  fail_unless (g_array_index (chain->digests, guint, FRAMES - 1) != 0);
}
GST_END_TEST;

/* The manual's chain. Its last download is the list of regions. */
GST_START_TEST (test_a_whole_chain_moves_each_frame_once)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE
      "%sclconvert ! video/x-raw,format=GRAY8,width=48,height=32 ! clblur "
      "! " CLKERNEL
      " ! clabsdiff ! clthreshold threshold=20 ! clmorph ! clblobs ! fakesink",
      __i__ ? "identity drop-allocation=true ! " : "");

  shim_arm (NULL, 0);
  pipeline_play (pipeline);
  expect_transfers (FRAMES, FRAMES);
}
GST_END_TEST;

GST_START_TEST (test_a_stock_element_sees_the_pixels)
{
  g_autoptr (Pipeline) before = pipeline_new (
      SOURCE "videoflip method=rotate-180 ! clabsdiff ! clthreshold ! " SINK);
  g_autoptr (Pipeline) between = pipeline_new (
      SOURCE "clabsdiff ! videoflip method=rotate-180 ! clthreshold ! " SINK);

  pipeline_play (before);
  pipeline_play (between);
  fail_unless (same_digests (before->digests, between->digests));
}
GST_END_TEST;

GST_START_TEST (test_branches_share_one_download)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      SOURCE "clthreshold ! tee name=t ! queue ! " SINK
             " t. ! queue ! videoflip method=rotate-180 ! fakesink");

  shim_arm (NULL, 0);
  pipeline_play (pipeline);
  expect_transfers (FRAMES, FRAMES);
}
GST_END_TEST;

GST_START_TEST (test_only_regions_come_back)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE "clgmm ! clmorph ! clblobs ! fakesink");

  shim_arm (NULL, 0);
  pipeline_play (pipeline);
  expect_transfers (FRAMES, FRAMES);
}
GST_END_TEST;

static GstPadProbeReturn
arm_once_steady (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_BUFFER_OFFSET (GST_PAD_PROBE_INFO_BUFFER (info)) == FRAMES / 2)
    shim_arm (NULL, 0);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_a_steady_stream_allocates_nothing)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE "clmotion name=first analysis-width=48 "
                           "ignore=0,0,0.1,0.1 ! clgmm ! clmorph ! "
                           "clblobs ! clabsdiff ! clhoggradient ! clthreshold "
                           "! clyuvnorm width=30 ! " SINK);

  gst_pad_add_probe (pipeline_get (pipeline, "first")->sinkpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, arm_once_steady, NULL, NULL);
  pipeline_play (pipeline);
  fail_unless (shim_calls ("clEnqueueNDRangeKernel") > 0);
  fail_unless_equals_int (
      shim_calls ("clCreateBuffer") + shim_calls ("clCreateKernel"), 0);
}
GST_END_TEST;

GST_START_TEST (test_model_size)
{
  g_autoptr (Rig) rig = rig_new ("clgmm mixtures=1");

  rig_set_input (rig, "NV12", 1278, 718);
  rig_process (
      rig, frame_new (&rig->in_info, PACKING_DEFAULT, NULL, NULL, NULL));
  rig_process (
      rig, frame_new (&rig->in_info, PACKING_DEFAULT, NULL, NULL, NULL));

  /* The frames and one mode are held now, so the growth is three modes. */
  gsize before = shim_bytes ();
  g_object_set (rig->element, "mixtures", 4, NULL);
  rig_process (
      rig, frame_new (&rig->in_info, PACKING_DEFAULT, NULL, NULL, NULL));
  fail_unless (shim_bytes () > before &&
      shim_bytes () - before <= (gsize) 1280 * 718 * 20 * 3);
}
GST_END_TEST;

/* The largest tensor has 3 GB. */
GST_START_TEST (test_a_huge_block)
{
  g_autoptr (Rig) rig = rig_new ("clyuvnorm width=16384 height=16384");
  gfloat last = 0;

  rig_set_input (rig, "I420", 8, 8);
  rig_paint (rig, paint_flat, GUINT_TO_POINTER (42));
  gst_buffer_extract (rig->output, (gsize) 16384 * 16384 * 12 - sizeof last,
      &last, sizeof last);
  fail_unless_equals_float (last, 42);
}
GST_END_TEST;

GST_START_TEST (test_a_buffer_outlives_its_pipeline)
{
  gint objects = shim_objects ();
  Pipeline *pipeline = pipeline_new (
      SOURCE "clthreshold true-value=7 false-value=7 ! fakesink name=last");
  GstSample *sample;
  guint8 pixel = 0;

  pipeline_play (pipeline);
  g_object_get (pipeline_get (pipeline, "last"), "last-sample", &sample, NULL);
  pipeline_free (pipeline);

  fail_unless_equals_int (gst_buffer_extract (gst_sample_get_buffer (sample),
                              96 * 64 - 1, &pixel, 1),
      1);
  fail_unless_equals_int (pixel, 7);
  gst_sample_unref (sample);
  fail_unless_equals_int (shim_objects (), objects);
}
GST_END_TEST;

GST_START_TEST (test_foreign_input_is_let_go)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");

  rig_set_input (rig, "GRAY8", 1280, 720);
  GstBuffer *buffer = frame_new (
      &rig->in_info, PACKING_DEFAULT, NULL, paint_flat, GUINT_TO_POINTER (200));
  gst_harness_push (rig->harness, gst_buffer_ref (buffer));
  fail_unless_equals_int (
      gst_buffer_memset (buffer, 0, 0, rig->in_info.size), rig->in_info.size);
  gst_buffer_unref (buffer);

  g_autoptr (GstBuffer) output = gst_harness_pull (rig->harness);
  const GstVideoMeta *meta = gst_buffer_get_video_meta (output);
  fail_unless (
      gst_buffer_memcmp (
          output, meta->offset[0] + 719 * meta->stride[0], "\xff\xff", 2) == 0);
}
GST_END_TEST;

/* A decoder keeps its reference frames mapped. The shim watches the kernels. */
GST_START_TEST (test_input_that_is_mapped_for_writing)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");
  GstMapInfo map;

  rig_set_input (rig, "GRAY8", 16, 16);
  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_allocate (rig->allocator, 256, NULL);
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
  memset (map.data, 200, 256);
  rig_process (rig, gst_buffer_ref (buffer));
  expect_pixel (&rig->out, 15, 15, 255);
  gst_buffer_unmap (buffer, &map);
}
GST_END_TEST;

/* The shim aborts if two buffers are made over the same bytes. */
GST_START_TEST (test_one_foreign_frame_on_two_pads)
{
  g_autoptr (Rig) rig = rig_new ("clabsdiff");
  GstHarness *reference = rig_request_pad (rig, "reference");

  rig_set_input (rig, "GRAY8", 16, 16);
  gst_harness_set_src_caps (reference, gst_video_info_to_caps (&rig->in_info));
  g_autoptr (GstBuffer) rows = gst_buffer_new_allocate (NULL, 17 * 16, NULL);
  for (guint y = 0; y < 17; y++)
    gst_buffer_memset (rows, 16 * y, 3 * y, 16);

  /* The same bytes, or all but a row of them. */
  gst_harness_push (reference,
      gst_buffer_copy_region (rows, GST_BUFFER_COPY_MEMORY, 16 * __i__, 256));
  gst_harness_push_event (reference, gst_event_new_eos ());
  rig_process (
      rig, gst_buffer_copy_region (rows, GST_BUFFER_COPY_MEMORY, 0, 256));
  FOR_EACH_PIXEL (x, y, &rig->out)
    expect_pixel (&rig->out, x, y, 3 * __i__);
}
GST_END_TEST;

static GstClContext *watched;

static void
expect_no_submit_lock (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (watched->submit_locks); i++) {
    fail_unless (g_mutex_trylock (&watched->submit_locks[i]));
    g_mutex_unlock (&watched->submit_locks[i]);
  }
}

/* An integrated GPU's driver can block in the call. */
GST_START_TEST (test_no_download_under_the_submit_lock)
{
  const gchar *download =
      is_discrete () ? "clEnqueueReadBuffer" : "clEnqueueMapBuffer";
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE "clthreshold ! " SINK);

  watched = gst_cl_context_new (NULL, NULL);
  shim_arm (NULL, 0);
  shim_hook (download, expect_no_submit_lock);
  pipeline_play (pipeline);
  shim_hook (NULL, NULL);
  fail_unless (shim_calls (download) >= FRAMES);
  gst_clear_object (&watched);
}
GST_END_TEST;

GST_START_TEST (test_allocation_parameters)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context, NULL);
  GstAllocationParams params = {
    .flags = GST_MEMORY_FLAG_ZERO_PADDED,
    .align = __i__ ? 4095 : 63,
    .prefix = 0,
    .padding = 8,
  };
  GstMapInfo map;

  for (guint round = 0; round < 3; round++) {
    g_autoptr (GstMemory) memory =
        gst_allocator_alloc (allocator, 100, &params);

    fail_unless (gst_memory_map (memory, &map, GST_MAP_WRITE));
    fail_unless (((gsize) map.data & params.align) == 0 && map.data[107] == 0);
    memset (map.data, 1 + round, 108);
    gst_memory_unmap (memory, &map);

    g_autoptr (GstMemory) copy = gst_memory_copy (memory, 10, -1);
    fail_unless (gst_memory_map (copy, &map, GST_MAP_READ));
    fail_unless (map.size == 90 && map.data[89] == 1 + round);
    gst_memory_unmap (copy, &map);
    if (round == 0)
      shim_arm (NULL, 0);
  }
  fail_unless_equals_int (shim_calls ("clCreateBuffer"), 0);
}
GST_END_TEST;

/* The application writes on its own queue, late. The host and an element both
 * wait for it. */
GST_START_TEST (test_application_access)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");
  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_allocate (rig->allocator, 256, NULL);
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  GstClContext *context = gst_cl_memory_get_context (memory);
  const cl_uchar bright = 200;
  cl_int status;
  cl_command_queue queue =
      clCreateCommandQueue (gst_cl_context_get_handle (context),
          gst_cl_context_get_device (context), 0, &status);
  cl_event gate =
      clCreateUserEvent (gst_cl_context_get_handle (context), &status);
  gsize offset;

  rig_set_input (rig, "GRAY8", 16, 16);
  rig_paint (rig, paint_noise, NULL);
  gst_buffer_memset (buffer, 0, 9, 256);
  cl_mem mem =
      gst_cl_memory_begin_access (memory, queue, GST_MAP_WRITE, &offset, NULL);
  GThread *thread = g_thread_new ("gate", release_later, gate);
  fail_unless_equals_int (
      clEnqueueFillBuffer (queue, mem, &bright, 1, offset, 128, 1, &gate, NULL),
      CL_SUCCESS);
  fail_unless (gst_cl_memory_end_access (memory, queue, GST_MAP_WRITE, NULL));

  if (__i__) {
    gst_harness_push (rig->harness, gst_buffer_ref (buffer));
    g_autoptr (GstBuffer) output = gst_harness_pull (rig->harness);
    fail_unless (
        gst_buffer_memcmp (output,
            gst_buffer_get_video_meta (output)->offset[0], "\xff", 1) == 0);
  }
  fail_unless (gst_buffer_memcmp (buffer, 127, "\xc8\x09", 2) == 0);

  g_autoptr (GstMemory) part = gst_memory_share (memory, 16, 16);
  g_autoptr (GError) error = NULL;
  fail_unless (gst_cl_memory_begin_access (
                   part, queue, GST_MAP_READ, &offset, NULL) == mem &&
      offset == 16);
  fail_unless (gst_cl_memory_end_access (part, queue, GST_MAP_READ, NULL));
  fail_unless (!gst_cl_memory_begin_access (
                   part, queue, GST_MAP_WRITE, &offset, &error) &&
      error);

  g_thread_join (thread);
  clReleaseEvent (gate);
  clReleaseCommandQueue (queue);
}
GST_END_TEST;

static Suite *
memory_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "memory");

  tcase_add_loop_test (
      tcase, test_a_chain_stays_on_the_device, 0, G_N_ELEMENTS (links));
  tcase_add_loop_test (tcase, test_a_whole_chain_moves_each_frame_once, 0, 2);
  tcase_add_test (tcase, test_a_stock_element_sees_the_pixels);
  tcase_add_test (tcase, test_branches_share_one_download);
  tcase_add_test (tcase, test_only_regions_come_back);
  tcase_add_test (tcase, test_a_steady_stream_allocates_nothing);
  tcase_add_test (tcase, test_model_size);
  if (g_getenv ("CLVISION_FULL"))
    tcase_add_test (tcase, test_a_huge_block);
  tcase_add_test (tcase, test_a_buffer_outlives_its_pipeline);
  tcase_add_test (tcase, test_foreign_input_is_let_go);
  tcase_add_test (tcase, test_input_that_is_mapped_for_writing);
  tcase_add_loop_test (tcase, test_one_foreign_frame_on_two_pads, 0, 2);
  tcase_add_test (tcase, test_no_download_under_the_submit_lock);
  tcase_add_loop_test (tcase, test_allocation_parameters, 0, 2);
  tcase_add_loop_test (tcase, test_application_access, 0, 2);
  return suite;
}

GST_CHECK_MAIN (memory);
