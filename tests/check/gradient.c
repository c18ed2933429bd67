/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/pipeline.h"

/* A block of 3 x 3 pixels for each gradient, which its centre has. */
static guint
paint_every_gradient (gint component, gint x, gint y, gconstpointer data)
{
  gint gx = x / 3 - 255, gy = y / 3 - 255;

  if (y % 3 == 1)
    return MAX (gx * (x % 3 - 1), 0);
  return x % 3 == 1 ? MAX (gy * (y % 3 - 1), 0) : 0;
}

/* Checks src as a magnitude, and the phase pad. */
static void
check (Rig *rig, Painter paint, const gchar *border, gboolean is_signed)
{
  GstVideoInfo info =
      video_info ("GRAY8", rig->in_info.width, rig->in_info.height);
  GstVideoFrame phase;

  gst_util_set_object_arg (G_OBJECT (rig->element), "border", border);
  g_object_set (
      rig->element, "phase-type", is_signed, "border-value", 99, NULL);
  rig_paint (rig, paint, GUINT_TO_POINTER (rig->pushed));

  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (rig->side);
  fail_unless (
      buffer && gst_video_frame_map (&phase, &info, buffer, GST_MAP_READ));
  fail_unless_equals_uint64 (
      GST_BUFFER_PTS (buffer), GST_BUFFER_PTS (rig->output));
  FOR_EACH_PIXEL (x, y, &rig->in) {
    RefGradient wanted = ref_gradient (&rig->in, x, y, border, 99);

    expect_pixel (&rig->out, x, y,
        rig->out.info.finfo->bits > 8 ? wanted.magnitude :
                                        MIN (wanted.magnitude, 255));
    expect_pixel (
        &phase, x, y, is_signed ? wanted.signed_phase : wanted.unsigned_phase);
  }
  gst_video_frame_unmap (&phase);
}

static Rig *
rig_with_phase (void)
{
  Rig *rig = rig_new ("clhoggradient");

  rig_request_pad (rig, "phase");
  return rig;
}

GST_START_TEST (test_every_gradient)
{
  g_autoptr (Rig) rig = rig_with_phase ();

  rig_set_input (rig, "GRAY8", 3 * 511, 3 * 511);
  check (rig, paint_every_gradient, "replicate", __i__);
  fail_unless_equals_string (rig->out.info.finfo->name, "GRAY16_LE");
  expect_pixel (&rig->out, 1, 1, 361);
}
GST_END_TEST;

GST_START_TEST (test_known_phases)
{
  /* gx, gy, unsigned, signed */
  static const gint known[][4] = { { 1, 1, 45, 32 }, { -1, 0, 180, 128 },
    { 3, 4, 53, 38 }, { 255, -1, 179, 0 }, { 0, -7, 90, 192 }, { 0, 0, 0, 0 } };
  g_autoptr (Rig) rig = rig_new ("clhoggradient output=phase phase-type=%s",
      __i__ ? "signed" : "unsigned");

  rig_set_input (rig, "GRAY8", 3 * 511, 3 * 511);
  rig_paint (rig, paint_every_gradient, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    expect_pixel (&rig->out, 3 * (known[i][0] + 255) + 1,
        3 * (known[i][1] + 255) + 1, known[i][2 + __i__]);
}
GST_END_TEST;

static const gchar *const borders[] = { "replicate", "constant", "undefined" };

GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig = rig_with_phase ();

  for (guint i = 0; i < count_formats (); i++) {
    FOR_EACH_AWKWARD_FRAME (rig, picture_formats[i])
      check (rig, paint_noise, borders[(i + rig->pushed) % 3], FALSE);
  }
}
GST_END_TEST;

GST_START_TEST (test_borders_in_8_bits)
{
  g_autoptr (Rig) rig = rig_with_phase ();

  gst_harness_set_sink_caps_str (rig->harness, "video/x-raw,format=GRAY8");
  for (gint width = 1; width <= 35; width++) {
    rig_set_input (rig, "GRAY8", width, 1 + width % 4);
    for (guint i = 0; i < G_N_ELEMENTS (borders); i++)
      check (rig, paint_noise, borders[i], TRUE);
  }
}
GST_END_TEST;

GST_START_TEST (test_phase_pad_joins_and_leaves)
{
  static const GstEventType wanted[] = { GST_EVENT_STREAM_START, GST_EVENT_CAPS,
    GST_EVENT_SEGMENT, GST_EVENT_FLUSH_START, GST_EVENT_FLUSH_STOP,
    GST_EVENT_SEGMENT, GST_EVENT_GAP };
  g_autoptr (Rig) rig = rig_new ("clhoggradient");

  rig_set_input (rig, "NV12", 20, 10);
  rig_paint (rig, paint_noise, NULL);
  rig_request_pad (rig, "phase");
  check (rig, paint_noise, "replicate", FALSE);
  flush_harness (rig->harness);
  gst_harness_push_event (rig->harness, gst_event_new_gap (0, 1));
  for (guint i = 0; i < G_N_ELEMENTS (wanted); i++) {
    g_autoptr (GstEvent) event = gst_harness_try_pull_event (rig->side);

    fail_unless (event && GST_EVENT_TYPE (event) == wanted[i]);
  }

  g_clear_pointer (&rig->side, gst_harness_teardown);
  rig_paint (rig, paint_noise, NULL);
}
GST_END_TEST;

#define SOURCE \
  "videotestsrc ! video/x-raw,width=64,height=48 ! clhoggradient name=g "

GST_START_TEST (test_phase_pad_in_a_pipeline)
{
  /* src is linked, unlinked, or ends early. */
  static const gchar *const branches[] = { "g.src ! queue ! fakesink", "",
    "g.src ! queue ! fakesink num-buffers=3 async=false" };
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE "%s g.phase ! queue ! " SINK, branches[__i__]);

  pipeline_reach (pipeline, GST_STATE_PAUSED);
  for (guint round = 1; round <= 3; round++) {
    fail_unless (gst_element_seek (pipeline_get (pipeline, "sink"), 1,
        GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0,
        GST_SEEK_TYPE_SET, GST_SECOND));
    pipeline_play (pipeline);
    fail_unless (pipeline->digests->len >= 30 * round);
  }
}
GST_END_TEST;

GST_START_TEST (test_phase_pad_released_while_playing)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      SOURCE "g.src ! queue ! " SINK " g.phase ! queue ! fakesink name=other");
  GstElement *element = pipeline_get (pipeline, "g");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "phase");

  pipeline_reach (pipeline, GST_STATE_PLAYING);
  gst_element_release_request_pad (element, pad);
  gst_element_set_state (pipeline_get (pipeline, "other"), GST_STATE_NULL);
  gst_bin_remove (GST_BIN (pipeline->bin), pipeline_get (pipeline, "other"));
  gst_element_send_event (pipeline->bin, gst_event_new_eos ());
  pipeline_play (pipeline);
  fail_unless (pipeline->digests->len > 0);
}
GST_END_TEST;

static Suite *
gradient_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clhoggradient");

  tcase_add_loop_test (tcase, test_every_gradient, 0, 2);
  tcase_add_loop_test (tcase, test_known_phases, 0, 2);
  tcase_add_test (tcase, test_formats);
  tcase_add_test (tcase, test_borders_in_8_bits);
  tcase_add_test (tcase, test_phase_pad_joins_and_leaves);
  tcase_add_loop_test (tcase, test_phase_pad_in_a_pipeline, 0, 3);
  tcase_add_test (tcase, test_phase_pad_released_while_playing);
  return suite;
}

GST_CHECK_MAIN (gradient);
