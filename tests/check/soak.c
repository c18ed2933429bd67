/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Long runs leave memory and OpenCL objects flat. CLVISION_FULL=1 makes them
 * full length. */

#include "support/heapsize.h"
#include "support/pipeline.h"
#include "support/shim.h"

#define ELEMENTS \
  "clmotion name=motion analysis-width=32 ! tee name=t ! queue " \
  "max-size-buffers=3 ! clgmm name=gmm ! clmorph name=morph ! " \
  "clblobs name=blobs ! clabsdiff name=diff ! clblur ! clredact ! " CLKERNEL \
  " ! clconvert " \
  "video-direction=180 ! clhoggradient ! clthreshold name=threshold ! " \
  "clyuvnorm name=norm width=24 height=24 ! " SINK \
  " t. ! queue max-size-buffers=3 ! diff.reference"
#define SHORT_STREAM(frames) \
  "videotestsrc pattern=ball num-buffers=" #frames \
  " ! video/x-raw,format=NV12,width=64,height=48 ! " ELEMENTS

static guint
scaled (guint full)
{
  return g_getenv ("CLVISION_FULL") ? full : full / 20;
}

/* Room for allocators' caches. One small leak per step would far exceed it in
 * the full run. */
#define HEAP_SLACK (400 * 1024)

GST_START_TEST (test_start_and_stop)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (SHORT_STREAM (4));
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gssize heap = 0;
  gint objects = 0;

  for (guint cycle = 0; cycle < 10 + scaled (1000); cycle++) {
    if (cycle < 10 || g_rand_boolean (random)) {
      pipeline_play (pipeline);
    } else {
      gst_element_set_state (pipeline->bin, GST_STATE_PLAYING);
      g_usleep (g_rand_int_range (random, 0, 3000));
    }
    pipeline_reach (pipeline, GST_STATE_NULL);
    g_array_set_size (pipeline->digests, 0);

    if (cycle < 10) {
      heap = heap_size ();
      objects = shim_objects ();
    }
    fail_unless_equals_int (shim_objects (), objects);
  }
  fail_unless (heap_size () - heap < HEAP_SLACK,
      "the heap grew by %" G_GSSIZE_FORMAT, heap_size () - heap);
}
GST_END_TEST;

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *info, gpointer frames)
{
  g_atomic_int_inc ((gint *) frames);
  return GST_PAD_PROBE_OK;
}

static void
set_size (Pipeline *pipeline, guint step)
{
  GstVideoInfo info = video_info ("NV12", 56 + step, 40 + step / 2);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  g_object_set (pipeline_get (pipeline, "size"), "caps", caps, NULL);
}

static void
meddle (Pipeline *pipeline, GRand *random)
{
  guint value = g_rand_int_range (random, 0, 16);

  switch (g_rand_int_range (random, 0, 6)) {
    case 0:
      fail_unless (gst_element_seek_simple (pipeline->bin, GST_FORMAT_TIME,
          GST_SEEK_FLAG_FLUSH, value * GST_SECOND));
      break;
    case 1:
      set_size (pipeline, value);
      break;
    case 2:
      g_object_set (pipeline_get (pipeline, "gmm"), "mixtures", 3 + value % 2,
          "learning-rate", value / 100.0, NULL);
      g_signal_emit_by_name (
          pipeline_get (pipeline, value % 2 ? "gmm" : "motion"), "reset");
      break;
    case 3:
      g_object_set (pipeline_get (pipeline, "motion"), "ignore",
          value % 2 ? "0,0,0.5,0.5" : NULL, "display", value > 7, NULL);
      break;
    case 4:
      g_object_set (
          pipeline_get (pipeline, "morph"), "radius", 1 + value % 15, NULL);
      g_object_set (
          pipeline_get (pipeline, "blobs"), "max-blobs", 1 + value, NULL);
      break;
    default:
      g_object_set (
          pipeline_get (pipeline, "threshold"), "threshold", value, NULL);
      g_object_set (pipeline_get (pipeline, "norm"), "fit", value % 3, NULL);
  }
}

/* Meddles until the count of frames reaches @until, and then pauses. */
static void
run_until (Pipeline *pipeline, GRand *random, const gint *frames, gint until)
{
  pipeline_reach (pipeline, GST_STATE_PLAYING);
  while (g_atomic_int_get (frames) < until) {
    gint next = g_atomic_int_get (frames) + g_rand_int_range (random, 1, 30);

    meddle (pipeline, random);
    while (g_atomic_int_get (frames) < next) {
      g_autoptr (GstMessage) error = gst_bus_timed_pop_filtered (
          pipeline->bus, GST_MSECOND, GST_MESSAGE_ERROR);

      if (error)
        fail (
            "%s", gst_structure_to_string (gst_message_get_structure (error)));
    }
  }
  pipeline_reach (pipeline, GST_STATE_PAUSED);
  g_array_set_size (pipeline->digests, 0);
}

GST_START_TEST (test_meddling)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc pattern=ball ! capsfilter name=size ! " ELEMENTS);
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  gint frames = 0;

  /* In this order: a delayed capsfilter that began with ANY keeps all its past
   * caps, which would count as our growth. */
  set_size (pipeline, 0);
  gst_util_set_object_arg (G_OBJECT (pipeline_get (pipeline, "size")),
      "caps-change-mode", "delayed");
  g_object_set (
      pipeline_get (pipeline, "sink"), "signal-handoffs", FALSE, NULL);
  gst_pad_add_probe (pipeline_get (pipeline, "sink")->sinkpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, count_frame, &frames, NULL);

  run_until (pipeline, random, &frames, 2000);
  gssize heap = heap_size ();
  gint objects = shim_objects ();
  run_until (pipeline, random, &frames, 2000 + scaled (100000));

  /* Spare blocks and frames in flight come and go, within their bounds. */
  fail_unless (shim_objects () - objects < 150, "%d more objects",
      shim_objects () - objects);
  fail_unless (heap_size () - heap < 4 * HEAP_SLACK,
      "the heap grew by %" G_GSSIZE_FORMAT, heap_size () - heap);
}
GST_END_TEST;

GST_START_TEST (test_sixteen_at_once)
{
  g_autoptr (Pipeline) alone = pipeline_new (SHORT_STREAM (60));
  Pipeline *crowd[16];

  pipeline_play (alone);
  for (guint i = 0; i < G_N_ELEMENTS (crowd); i++) {
    crowd[i] = pipeline_new (SHORT_STREAM (60));
    gst_element_set_state (crowd[i]->bin, GST_STATE_PLAYING);
  }
  for (guint i = 0; i < G_N_ELEMENTS (crowd); i++) {
    pipeline_play (crowd[i]);
    fail_unless (same_digests (crowd[i]->digests, alone->digests));
    pipeline_free (crowd[i]);
  }
}
GST_END_TEST;

static Suite *
soak_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "soak");

  tcase_add_test (tcase, test_start_and_stop);
  tcase_add_test (tcase, test_meddling);
  tcase_add_test (tcase, test_sixteen_at_once);
  return suite;
}

GST_CHECK_MAIN (soak);
