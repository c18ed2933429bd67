/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clkernel. */

#include <glib/gstdio.h>

#include "support/rig.h"
#include "support/shim.h"

#define PIXEL(body) "float4 pixel (const Frame *in, int x, int y) { " body " }"

static Rig *
start (const gchar *code, const gchar *properties)
{
  g_autofree gchar *escaped = g_strescape (code, "\n");

  return rig_new ("clkernel source=\"%s\" %s", escaped, properties);
}

static void
set_uniforms (Rig *rig, const gchar *text)
{
  gst_util_set_object_arg (G_OBJECT (rig->element), "uniforms", text);
}

static gint
luma_near (const GstVideoFrame *frame, gint x, gint y)
{
  return ref_luma (frame, CLAMP (x, 0, frame->info.width - 1),
      CLAMP (y, 0, frame->info.height - 1));
}

static gdouble
colour_near (const GstVideoFrame *frame, gint c, gint x, gint y)
{
  gdouble rgb[3];

  x = CLAMP (x, 0, frame->info.width - 1);
  y = CLAMP (y, 0, frame->info.height - 1);
  if (c == 3)
    return GST_VIDEO_INFO_HAS_ALPHA (&frame->info) ?
        ref_sample (frame, 3, x, y) :
        255;
  ref_colour (frame, x, y, rgb);
  return rgb[c];
}

/* Offsets that a compiler knows, near and far, and one that it does not. */
GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig =
      start (PIXEL ("return (rgba (in, x + 1, y - 1) + rgba (in, x - 33, y) + "
                    "luma (in, in->width - 3 * x, in->height - y)) / 3;"),
          "");

  gst_harness_set_sink_caps_str (rig->harness,
      __i__ % 2 ? "video/x-raw,format=BGRA" : "video/x-raw,format=RGBA");
  FOR_EACH_AWKWARD_FRAME (rig, picture_formats[__i__]) {
    const GstVideoFrame *in = &rig->in;

    rig_paint (rig, paint_noise, GUINT_TO_POINTER (rig->pushed));
    FOR_EACH_SAMPLE (c, x, y, &rig->out) {
      if (y % 50 < 2)
        expect_sample (&rig->out, c, x, y,
            (colour_near (in, c, x + 1, y - 1) +
                colour_near (in, c, x - 33, y) +
                luma_near (in, in->info.width - 3 * x, in->info.height - y)) /
                3,
            0.51);
    }
  }
}
GST_END_TEST;

#define EDGES \
  PIXEL ("return in->gain * fabs (luma (in, x + 1, y) - luma (in, x - 1, " \
         "y));")

static void
expect_edges (Rig *rig, gdouble gain)
{
  rig_paint (rig, paint_noise, GUINT_TO_POINTER (rig->pushed));
  FOR_EACH_PIXEL (x, y, &rig->out) {
    gdouble edge = gain *
        ABS (luma_near (&rig->in, x + 1, y) - luma_near (&rig->in, x - 1, y));

    expect_sample (&rig->out, 0, x, y, CLAMP (edge, 0, 255), 0.5);
  }
}

GST_START_TEST (test_uniforms_change)
{
  g_autoptr (Rig) rig = start (EDGES, "output=gray uniforms=u,gain=4.0,N=1");

  rig_set_input (rig, "GRAY8", 131, 5);
  expect_edges (rig, 4);

  shim_arm (NULL, 0);
  set_uniforms (rig, "other,N=true,gain=0.3");
  expect_edges (rig, 0.3);
  set_uniforms (rig, "u,gain=-1/2,N=7");
  expect_edges (rig, -0.5);
  fail_unless_equals_int (shim_calls ("clCreateKernel"), 0);

  set_uniforms (rig, "u,gain=2");
  expect_edges (rig, 2);
  rig_expect_warning (rig, NULL);

  set_uniforms (rig, "u,gane=3");
  expect_edges (rig, 2);
  rig_expect_warning (rig, "uniforms: The kernel does not compile*gain*");
  shim_arm (NULL, 0);
  expect_edges (rig, 2);
  fail_unless_equals_int (shim_calls ("clBuildProgram"), 0);

  set_uniforms (rig, "u,gain=3,a-b=1");
  expect_edges (rig, 2);
  rig_expect_warning (rig, "*\"a-b\" is no C identifier*");
  set_uniforms (rig, "u,gain=3");
  expect_edges (rig, 3);
  rig_expect_warning (rig, NULL);
}
GST_END_TEST;

GST_START_TEST (test_wrong_uniforms)
{
  static const gchar *const rows[][2] = {
    { "u,a.b=1", "*\"a.b\" is no C identifier" },
    { "u,width=1", "*\"width\" is a keyword, or is in Frame already" },
    { "u,gain=high", "*\"gain\" is not a boolean*" },
    { "u,gain=(gint64)5000000000", "*\"gain\" is not a boolean*" },
    { "u,gain=<1,2>", "*\"gain\" is not a boolean*" },
  };
  g_autoptr (Rig) rig = start (EDGES, "");

  set_uniforms (rig, rows[__i__][0]);
  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, rows[__i__][1]);
}
GST_END_TEST;

/* The names are those of our own text too. */
GST_START_TEST (test_time_and_saturation)
{
  g_autoptr (Rig) rig = start (
      "#define N 30\ntypedef float Picture;\n"
      "Picture row_of (int ROW, float time) { return ROW ? NAN : time * N; "
      "}\n" PIXEL (
          "return (float4) (row_of (y, in->time), -1e30f, INFINITY, 7.6f);"),
      "");

  rig_set_input (rig, "GRAY8", 1, 2);
  for (gint frame = 0; frame < 3; frame++) {
    rig_paint (rig, paint_flat, NULL);
    FOR_EACH_SAMPLE (c, x, y, &rig->out)
      expect_sample (
          &rig->out, c, x, y, ((gint[]){ y ? 0 : frame, 0, 255, 8 })[c], 0);
  }
}
GST_END_TEST;

#define REFERENCE \
  PIXEL ("return (float4) (reference_luma (in, x + 1, y), " \
         "reference_rgba (in, x, y - 1).yzw);")

static void
expect_reference (Rig *rig, const GstVideoInfo *info, guint seed)
{
  g_autoptr (GstBuffer) buffer =
      frame_new (info, 0, NULL, paint_noise, GUINT_TO_POINTER (seed));
  GstVideoFrame frame;

  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_READ));
  FOR_EACH_SAMPLE (c, x, y, &rig->out)
    expect_sample (&rig->out, c, x, y,
        c ? colour_near (&frame, c, x, y - 1) : luma_near (&frame, x + 1, y),
        0.51);
  gst_video_frame_unmap (&frame);
}

GST_START_TEST (test_the_previous_frame)
{
  g_autoptr (Rig) rig = start (REFERENCE, "");

  for (guint seed = 1; seed <= 9; seed++) {
    if (seed == 1 || seed == 4)
      rig_set_input (rig, "NV12", 70 + seed, 9);
    if (seed == 7)
      flush_harness (rig->harness);
    rig_paint (rig, paint_noise, GUINT_TO_POINTER (seed));
    expect_reference (rig, &rig->in_info, seed % 3 == 1 ? seed : seed - 1);
  }
}
GST_END_TEST;

GST_START_TEST (test_the_reference_pad)
{
  g_autoptr (Rig) rig = start (REFERENCE, "");
  GstVideoInfo info = video_info ("ARGB", 70, 9);

  gst_harness_set_src_caps (
      rig_request_pad (rig, "reference"), gst_video_info_to_caps (&info));
  gst_harness_push (rig->side,
      frame_new (
          &info, PACKING_PADDED, NULL, paint_noise, GUINT_TO_POINTER (5)));
  gst_harness_push_event (rig->side, gst_event_new_eos ());

  rig_set_input (rig, "NV12", 70, 9);
  for (guint i = 0; i < 2; i++) {
    rig_paint (rig, paint_flat, NULL);
    expect_reference (rig, &info, 5);
  }
  rig_set_input (rig, "NV12", 71, 9);
  rig_expect_error (rig, NULL, "The reference is 70x9, but the input is 71x9*");
}
GST_END_TEST;

static gchar *
write_code (const gchar *text, gssize length)
{
  gchar *path;

  g_close (g_file_open_tmp ("my \"é\\ XXXXXX.cl", &path, NULL), NULL);
  fail_unless (g_file_set_contents (path, text, length, NULL));
  return path;
}

/* A byte order mark, Windows' line ends, Latin-1, and a comment at the end. */
GST_START_TEST (test_a_file_as_editors_write_it)
{
  g_autofree gchar *path =
      write_code ("\xef\xbb\xbf// caf\xe9\r\n" EDGES "\r\n// the end", -1);
  g_autofree gchar *escaped = g_strescape (path, "é");
  g_autoptr (Rig) rig = rig_new (
      "clkernel location=\"%s\" output=gray uniforms=u,gain=2.0", escaped);

  g_remove (path);
  rig_set_input (rig, "GRAY8", 9, 3);
  expect_edges (rig, 2);
}
GST_END_TEST;

GST_START_TEST (test_code_that_does_not_compile)
{
  static const gchar *const rows[][2] = {
    { "\n\n" PIXEL ("return unheard_of;"),
        "The kernel does not compile:*source:3:*unheard_of*" },
    { "float4 other (void) { return 0; }", "*pixel*" },
  };
  g_autoptr (Rig) rig = start (rows[__i__][0], "");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, rows[__i__][1]);
}
GST_END_TEST;

GST_START_TEST (test_no_code)
{
  g_autofree gchar *wide = write_code ("\xff\xfe/\0/\0", 6);
  const gchar *const rows[][3] = {
    { NULL, NULL, "Set either location or source, for*" },
    { "a.cl", EDGES, "*but not both" },
    { "/nonexistent/a.cl", NULL, "*/nonexistent/a.cl*" },
    { wide, NULL, "*is not code in UTF-8*" },
    { "/dev/zero", NULL, "*at most 1 MB" },
  };
  g_autoptr (GstBus) bus = gst_bus_new ();

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (GstElement) element = gst_element_factory_make_full (
        "clkernel", "location", rows[i][0], "source", rows[i][1], NULL);

    gst_element_set_bus (gst_object_ref_sink (element), bus);
    fail_if (gst_element_set_state (element, GST_STATE_PAUSED));
    expect_error (bus, rows[i][2]);
    gst_element_set_state (element, GST_STATE_NULL);
  }
  gst_bus_set_flushing (bus, TRUE);
  g_remove (wide);
}
GST_END_TEST;

static Suite *
custom_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clkernel");

  tcase_add_loop_test (tcase, test_formats, 0, count_formats ());
  tcase_add_test (tcase, test_uniforms_change);
  tcase_add_loop_test (tcase, test_wrong_uniforms, 0, 5);
  tcase_add_test (tcase, test_time_and_saturation);
  tcase_add_test (tcase, test_the_previous_frame);
  tcase_add_test (tcase, test_the_reference_pad);
  tcase_add_test (tcase, test_a_file_as_editors_write_it);
  tcase_add_loop_test (tcase, test_code_that_does_not_compile, 0, 2);
  tcase_add_test (tcase, test_no_code);
  return suite;
}

GST_CHECK_MAIN (custom);
