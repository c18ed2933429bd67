/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clabsdiff's reference pad: which frame goes with which, and that nothing
 * hangs. */

#include <glib/gstdio.h>

#include "support/pipeline.h"

#define MS GST_MSECOND
#define NONE GST_CLOCK_TIME_NONE
#define CAPS "video/x-raw,format=GRAY8,width=4,height=4,framerate=25/1"

static Rig *
rig_with_reference (gboolean live)
{
  Rig *rig = rig_new ("clabsdiff");

  rig_request_pad (rig, "reference");
  gst_harness_set_live (rig->harness, live);
  gst_harness_set_live (rig->side, live);
  rig_set_input (rig, "GRAY8,framerate=25/1", 4, 4);
  gst_harness_set_src_caps_str (rig->side, CAPS);
  return rig;
}

static GstBuffer *
flat (Rig *rig, guint level, GstClockTime pts)
{
  GstBuffer *buffer = frame_new (&rig->in_info, PACKING_DEFAULT, NULL,
      paint_flat, GUINT_TO_POINTER (level));

  GST_BUFFER_PTS (buffer) = pts;
  return buffer;
}

/* The level of the reference that a black frame at @pts is paired with. */
static gint
paired_level (Rig *rig, GstClockTime pts)
{
  rig_process (rig, flat (rig, 0, pts));
  return ref_sample (&rig->out, 0, 0, 0);
}

typedef struct {
  Rig *rig;
  /* Frame i has level i + 1. */
  const GstClockTime *times;
  guint count;
  gboolean then_end;
} Feed;

static gpointer
feed_reference (gpointer data)
{
  Feed *feed = data;
  GstFlowReturn ret = GST_FLOW_OK;

  for (guint i = 0; i < feed->count && ret == GST_FLOW_OK; i++)
    ret = gst_harness_push (
        feed->rig->side, flat (feed->rig, i + 1, feed->times[i]));
  if (feed->then_end)
    gst_harness_push_event (feed->rig->side, gst_event_new_eos ());
  return GINT_TO_POINTER (ret);
}

static gpointer
push_input (gpointer data)
{
  Rig *rig = data;

  return GINT_TO_POINTER (gst_harness_push (rig->harness, flat (rig, 0, 0)));
}

GST_START_TEST (test_latest_not_after)
{
  static const GstClockTime times[] = { 100 * MS, 110 * MS, 120 * MS, 200 * MS,
    300 * MS };
  g_autoptr (Rig) rig = rig_with_reference (FALSE);
  Feed feed = { rig, times, G_N_ELEMENTS (times), TRUE };
  GThread *thread = g_thread_new ("reference", feed_reference, &feed);

  fail_unless_equals_int (paired_level (rig, 0), 1);
  fail_unless_equals_int (paired_level (rig, 105 * MS), 1);
  fail_unless_equals_int (paired_level (rig, 199 * MS), 3);
  fail_unless_equals_int (paired_level (rig, 200 * MS), 4);
  fail_unless_equals_int (paired_level (rig, 900 * MS), 5);
  g_thread_join (thread);

  /* A flush keeps the last frame until another comes. */
  flush_harness (rig->harness);
  flush_harness (rig->side);
  gst_harness_push_event (rig->side, gst_event_new_gap (0, 50 * MS));
  fail_unless_equals_int (paired_level (rig, 40 * MS), 5);
  gst_harness_push (rig->side, flat (rig, 77, 500 * MS));
  fail_unless_equals_int (paired_level (rig, 80 * MS), 77);
}
GST_END_TEST;

GST_START_TEST (test_in_order_without_timestamps)
{
  static const GstClockTime times[] = { NONE, NONE, NONE };
  g_autoptr (Rig) rig = rig_with_reference (FALSE);
  Feed feed = { rig, times, G_N_ELEMENTS (times), TRUE };
  GThread *thread = g_thread_new ("reference", feed_reference, &feed);

  for (gint i = 1; i <= 5; i++)
    fail_unless_equals_int (paired_level (rig, NONE), MIN (i, 3));
  g_thread_join (thread);
}
GST_END_TEST;

GST_START_TEST (test_live)
{
  g_autoptr (Rig) rig = rig_with_reference (TRUE);

  fail_unless_equals_uint64 (gst_harness_query_latency (rig->harness), 40 * MS);
  rig_process (rig, flat (rig, 200, 0));
  expect_pixel (&rig->out, 0, 0, 0);
  gst_harness_push (rig->side, flat (rig, 9, 10 * MS));
  fail_unless_equals_int (paired_level (rig, 40 * MS), 9);
}
GST_END_TEST;

GST_START_TEST (test_bad_references)
{
  g_autoptr (Rig) empty = rig_with_reference (FALSE);
  g_autoptr (Rig) other = rig_with_reference (FALSE);

  gst_harness_push_event (empty->side, gst_event_new_eos ());
  rig_expect_error (empty, NULL, "The reference ended without a frame");

  gst_harness_push (other->side, flat (other, 1, NONE));
  rig_set_input (other, "GRAY8", 8, 2);
  rig_expect_error (other, NULL, "The reference is 4x4, but the input is 8x2*");
}
GST_END_TEST;

GST_START_TEST (test_events_stay_here)
{
  g_autoptr (Rig) rig = rig_with_reference (FALSE);
  guint before = gst_harness_events_received (rig->harness);

  gst_harness_push_event (rig->side, gst_event_new_gap (0, MS));
  flush_harness (rig->side);
  gst_harness_push_event (rig->side, gst_event_new_eos ());
  fail_unless_equals_int (gst_harness_events_received (rig->harness), before);
}
GST_END_TEST;

GST_START_TEST (test_a_waiting_input_wakes)
{
  g_autoptr (Rig) rig = rig_with_reference (FALSE);
  GThread *thread = g_thread_new ("input", push_input, rig);

  g_usleep (100000);
  fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 0);
  if (__i__ == 0)
    gst_harness_push_event (rig->harness, gst_event_new_flush_start ());
  else if (__i__ == 1)
    gst_element_set_state (rig->element, GST_STATE_NULL);
  else
    g_clear_pointer (&rig->side, gst_harness_teardown);
  fail_unless_equals_int (GPOINTER_TO_INT (g_thread_join (thread)),
      __i__ < 2 ? GST_FLOW_FLUSHING : GST_FLOW_OK);
}
GST_END_TEST;

GST_START_TEST (test_a_waiting_reference_wakes)
{
  static const GstClockTime times[] = { 0, MS, 2 * MS };
  g_autoptr (Rig) rig = rig_with_reference (FALSE);
  Feed feed = { rig, times, G_N_ELEMENTS (times), FALSE };
  GThread *thread = g_thread_new ("reference", feed_reference, &feed);
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (rig->element, "reference");

  g_usleep (100000);
  if (__i__ == 0)
    gst_harness_push_event (rig->harness, gst_event_new_eos ());
  else if (__i__ == 1)
    gst_harness_push_event (rig->side, gst_event_new_flush_start ());
  else if (__i__ == 2)
    gst_element_set_state (rig->element, GST_STATE_NULL);
  else
    gst_element_release_request_pad (rig->element, pad);

  GstFlowReturn ret = GPOINTER_TO_INT (g_thread_join (thread));
  fail_unless_equals_int (ret,
      __i__ == 0     ? GST_FLOW_EOS :
          __i__ == 3 ? GST_FLOW_NOT_LINKED :
                       GST_FLOW_FLUSHING);
}
GST_END_TEST;

#define BALL \
  "videotestsrc pattern=ball animation-mode=running-time ! " \
  "video/x-raw,format=NV12,width=64,height=48"

/* Every frame is 0, after seeks both ways while paused and while playing. */
static void
expect_cancellation (Pipeline *pipeline)
{
  pipeline_reach (pipeline, GST_STATE_PAUSED);
  for (guint round = 1; round <= 8; round++) {
    if (round % 2)
      pipeline_reach (pipeline, GST_STATE_PAUSED);
    fail_unless (gst_element_seek (pipeline->bin, 1, GST_FORMAT_TIME,
        GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, GST_SEEK_TYPE_SET,
        round % 3 * GST_SECOND, GST_SEEK_TYPE_SET,
        (round % 3 + 1) * GST_SECOND));
    pipeline_play (pipeline);
    fail_unless (pipeline->digests->len >= 25 * round);
  }

  for (guint i = 0; i < pipeline->digests->len; i++)
    fail_unless_equals_int (g_array_index (pipeline->digests, guint, i), 0);
}

GST_START_TEST (test_tee)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (BALL " ! tee name=t ! queue ! clabsdiff name=d ! " SINK
                         " t. ! queue ! d.reference");

  expect_cancellation (pipeline);
}
GST_END_TEST;

GST_START_TEST (test_faster_source)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (BALL ",framerate=25/1 ! clabsdiff name=d ! " SINK " " BALL
                         ",framerate=50/1 ! d.reference");

  expect_cancellation (pipeline);
}
GST_END_TEST;

static GstPadProbeReturn
note_brightest (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  gint *brightest = data;
  GstMapInfo map;

  fail_unless (
      gst_buffer_map (GST_PAD_PROBE_INFO_BUFFER (info), &map, GST_MAP_READ));
  for (gsize i = 0; i < map.size; i++)
    *brightest = MAX (*brightest, map.data[i]);
  gst_buffer_unmap (GST_PAD_PROBE_INFO_BUFFER (info), &map);
  return GST_PAD_PROBE_OK;
}

#define BARS \
  "videotestsrc pattern=smpte75 ! " \
  "video/x-raw,format=Y444,width=320,height=240,colorimetry=bt709"

GST_START_TEST (test_snapshot)
{
  /* JPEG is lossy, and is given the full range that its decoder will assume. */
  const gchar *encoder = __i__ ? "video/x-raw,format=Y444,colorimetry=1:3:5:1 "
                                 "! jpegenc quality=100 idct-method=islow" :
                                 "video/x-raw,format=RGB ! pngenc";
  g_autofree gchar *path = NULL;
  gint brightest = -1;

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  /* By way of 16 bits, as videoconvert's shortcuts are up to 3 levels dark. */
  g_autoptr (Pipeline) snapshot = pipeline_new (BARS
      " ! identity eos-after=2 ! videoconvert ! video/x-raw,format=ARGB64 ! "
      "videoconvert dither=none ! %s ! filesink location=\"%s\"",
      encoder, path);
  pipeline_play (snapshot);
  pipeline_reach (snapshot, GST_STATE_NULL);

  g_autoptr (Pipeline) pipeline =
      pipeline_new (BARS " ! clabsdiff name=d ! " SINK
                         " filesrc location=\"%s\" ! %s ! d.reference",
          path, __i__ ? "jpegdec idct-method=islow" : "pngdec");
  gst_pad_add_probe (pipeline_get (pipeline, "sink")->sinkpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, note_brightest, &brightest, NULL);
  pipeline_reach (pipeline, GST_STATE_PAUSED);
  for (guint round = 1; round <= 3; round++) {
    fail_unless (gst_element_seek (pipeline->bin, 1, GST_FORMAT_TIME,
        GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, round * GST_SECOND,
        GST_SEEK_TYPE_SET, (round + 1) * GST_SECOND));
    pipeline_play (pipeline);
    fail_unless (pipeline->digests->len >= 30 * round);
  }
  fail_unless (brightest >= 0 && brightest <= (__i__ ? 3 : 1),
      "the difference reaches %d", brightest);
  g_unlink (path);
}
GST_END_TEST;

static Suite *
pairing_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "pairing");

  tcase_add_test (tcase, test_latest_not_after);
  tcase_add_test (tcase, test_in_order_without_timestamps);
  tcase_add_test (tcase, test_live);
  tcase_add_test (tcase, test_bad_references);
  tcase_add_test (tcase, test_events_stay_here);
  tcase_add_loop_test (tcase, test_a_waiting_input_wakes, 0, 3);
  tcase_add_loop_test (tcase, test_a_waiting_reference_wakes, 0, 4);
  tcase_add_test (tcase, test_tee);
  tcase_add_test (tcase, test_faster_source);
  tcase_add_loop_test (tcase, test_snapshot, 0, 2);
  return suite;
}

GST_CHECK_MAIN (pairing);
