/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"

/* Mostly noise, with every pairing of extremes in the first pixels. */
static guint
paint_extremes (gint component, gint x, gint y, gconstpointer seed)
{
  static const guint extremes[] = { 0, 0x00ff, 0x7fff, 0x8000, 0xffff };

  if (y == 0 && x < 25)
    return extremes[GPOINTER_TO_UINT (seed) % 2 ? x % 5 : x / 5];
  return paint_noise (component, x, y, seed);
}

/* Processes a frame of @rig's input against one in @format. */
static void
check_pair (Rig *rig, GstHarness *side, const gchar *format, gboolean is_signed,
    gint tolerance)
{
  GstVideoInfo info =
      video_info (format, rig->in_info.width, rig->in_info.height);
  GstBuffer *buffer = frame_new (&info, rig->pushed / 2 % PACKING_COUNT,
      rig->pushed % 3 ? NULL : rig->allocator, paint_extremes,
      GUINT_TO_POINTER (2 * rig->pushed + 1));
  GstVideoFrame b;

  g_object_set (rig->element, "signed", is_signed, NULL);
  gst_harness_set_src_caps (side, gst_video_info_to_caps (&info));
  fail_unless (gst_video_frame_map (&b, &info, buffer, GST_MAP_READ));
  fail_unless_equals_int (gst_harness_push (side, buffer), GST_FLOW_OK);
  rig_paint (rig, paint_extremes, GUINT_TO_POINTER (2 * rig->pushed));

  FOR_EACH_PIXEL (x, y, &rig->in) {
    gint wanted = ref_absdiff (&rig->in, &b, x, y, is_signed);

    if (ABS (ref_sample (&rig->out, 0, x, y) - wanted) > tolerance)
      expect_pixel (&rig->out, x, y, wanted);
  }
  gst_video_frame_unmap (&b);
}

GST_START_TEST (test_depths)
{
  const gchar *a = __i__ & 1 ? "GRAY16_LE" : "GRAY8",
              *b = __i__ & 2 ? "GRAY16_LE" : "GRAY8";
  g_autoptr (Rig) rig = rig_new ("clabsdiff");
  GstHarness *side = rig_request_pad (rig, "reference");

  for (gint is_signed = 0; is_signed < 2; is_signed++) {
    FOR_EACH_AWKWARD_FRAME (rig, a)
      check_pair (rig, side, b, is_signed, 0);
  }
  fail_unless_equals_string (
      rig->out.info.finfo->name, __i__ ? "GRAY16_LE" : "GRAY8");
  /* Here -32768 meets 32767. */
  if (__i__ == 3)
    expect_pixel (&rig->out, 17, 0, 32767);
}
GST_END_TEST;

GST_START_TEST (test_wide_output_on_demand)
{
  g_autoptr (Rig) rig = rig_new ("clabsdiff");
  GstHarness *side = rig_request_pad (rig, "reference");

  gst_harness_set_sink_caps_str (rig->harness,
      __i__ ? "video/x-raw,format=GRAY16_LE" :
              "video/x-raw,format={GRAY16_LE,GRAY8}");
  rig_set_input (rig, "GRAY8", 67, 5);
  check_pair (rig, side, "I420", FALSE, 0);
  fail_unless_equals_string (
      rig->out.info.finfo->name, __i__ ? "GRAY16_LE" : "GRAY8");
}
GST_END_TEST;

GST_START_TEST (test_reference_formats)
{
  g_autoptr (Rig) rig = rig_new ("clabsdiff");
  GstHarness *side = rig_request_pad (rig, "reference");

  for (guint i = 0; i < count_formats (); i++) {
    rig_set_input (rig, "GRAY8", 67, 9);
    for (guint j = 0; j < 2 * PACKING_COUNT; j++)
      check_pair (rig, side, picture_formats[i], FALSE, 0);
  }
}
GST_END_TEST;

GST_START_TEST (test_one_scale)
{
  static const gchar *const pairs[][2] = {
    { "NV12,colorimetry=bt709", "RGB" },
    { "I420,colorimetry=1:4:0:0", "BGRx" },
    { "RGB", "YUY2,colorimetry=bt601" },
    { "NV12,colorimetry=bt709", "I420,colorimetry=1:3:0:0" },
    { "I420,colorimetry=1:4:0:0", "Y444,colorimetry=bt601" },
  };
  g_autoptr (Rig) rig = rig_new ("clabsdiff");
  GstHarness *side = rig_request_pad (rig, "reference");

  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++) {
    rig_set_input (rig, pairs[i][0], 321, 241);
    check_pair (rig, side, pairs[i][1], FALSE, 1);
  }
}
GST_END_TEST;

/* Against the frame before, or against itself if @first. */
static void
check_previous (Rig *rig, gboolean first)
{
  GstVideoFrame last = { 0 };

  if (!first)
    fail_unless (gst_video_frame_map (
        &last, &rig->in_info, rig->in.buffer, GST_MAP_READ));
  rig_paint (rig, paint_noise, GUINT_TO_POINTER (rig->pushed));
  FOR_EACH_PIXEL (x, y, &rig->in)
    expect_pixel (&rig->out, x, y,
        ref_absdiff (&rig->in, first ? &rig->in : &last, x, y, FALSE));
  if (!first)
    gst_video_frame_unmap (&last);
}

GST_START_TEST (test_previous_frame)
{
  g_autoptr (Rig) rig = rig_new ("clabsdiff");

  for (guint i = 0; i <= count_formats (); i++) {
    FOR_EACH_AWKWARD_FRAME (rig, i ? picture_formats[i - 1] : "GRAY16_LE") {
      if (rig->in.info.width != rig->in_info.width ||
          rig->in.info.height != rig->in_info.height)
        check_previous (rig, TRUE);
      check_previous (rig, FALSE);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_what_forgets_the_previous_frame)
{
  g_autoptr (Rig) rig = rig_new ("clabsdiff");

  rig_set_input (rig, "GRAY8", 32, 4);
  check_previous (rig, TRUE);
  flush_harness (rig->harness);
  check_previous (rig, TRUE);
  rig_set_input (rig, "GRAY16_LE", 32, 4);
  check_previous (rig, TRUE);
  rig_set_input (rig, "GRAY16_LE,framerate=1/1", 32, 4);
  check_previous (rig, FALSE);
}
GST_END_TEST;

static Suite *
absdiff_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clabsdiff");

  tcase_add_loop_test (tcase, test_depths, 0, 4);
  tcase_add_loop_test (tcase, test_wide_output_on_demand, 0, 2);
  tcase_add_test (tcase, test_reference_formats);
  tcase_add_test (tcase, test_one_scale);
  tcase_add_test (tcase, test_previous_frame);
  tcase_add_test (tcase, test_what_forgets_the_previous_frame);
  return suite;
}

GST_CHECK_MAIN (absdiff);
