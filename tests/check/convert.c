/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clconvert's pixels. converting.c has its caps, boxes and levels. */

#include "support/rig.h"

/* Rounding, and a float's error. */
#define TOLERANCE 0.52

static const gchar *const interpolations[] = { "antialias", "linear",
  "nearest" };

static void
ask_for (Rig *rig, const gchar *format, gint width, gint height)
{
  g_autofree gchar *caps = g_strdup_printf (
      "video/x-raw,width=%d,height=%d,format=%s", width, height, format);

  gst_harness_set_sink_caps_str (rig->harness, caps);
}

/* Ten bits stay within their place in the word. */
static guint
paint (gint component, gint x, gint y, gconstpointer data)
{
  const Rig *rig = data;
  guint value = noise (rig->pushed, component, x, y);

  return GST_VIDEO_INFO_FORMAT (&rig->in_info) == GST_VIDEO_FORMAT_I420_10LE ?
      value & 1023 :
      value;
}

/* A large frame is sampled, except along its far borders. */
static void
check (Rig *rig, RefConvertSettings s)
{
  const gint stride = rig->in_info.height < 100 ? 1 : 97;

  s.interpolation = s.interpolation ? s.interpolation : "antialias";
  s.black_level = 9000;
  s.white_level = 52000;
  gst_util_set_object_arg (
      G_OBJECT (rig->element), "interpolation", s.interpolation);
  g_object_set (rig->element, "left", s.left, "right", s.right, "top", s.top,
      "bottom", s.bottom, "video-direction", s.direction, "black-level",
      (gint) s.black_level, "white-level", (gint) s.white_level, NULL);
  rig_paint (rig, paint, rig);

  FOR_EACH_SAMPLE (c, x, y, &rig->out) {
    if ((x + 7 * y) % stride == 0 ||
        x + 1 == GST_VIDEO_FRAME_COMP_WIDTH (&rig->out, c) ||
        y + 1 == GST_VIDEO_FRAME_COMP_HEIGHT (&rig->out, c))
      expect_sample (&rig->out, c, x, y,
          ref_convert (&rig->in, &rig->out.info, c, x, y, &s), TOLERANCE);
  }
}

/* Each pair of layouts is another program. The first pairs have each layout on
 * each side. */
#define FIRST_PAIRS 9
static const gchar *const pairs[][2] = {
  { "NV12", "BGR" },
  { "P010_10LE", "NV12" },
  { "RGB", "I420" },
  { "ARGB", "BGRA" },
  { "UYVY", "GRAY8" },
  { "YV12", "YUY2" },
  { "Y444,colorimetry=bt709", "Y444,colorimetry=1:4:0:0" },
  { "GRAY16_LE", "GRAY8" },
  { "I420_10LE", "Y42B" },
  { "NV21", "RGB" },
  { "BGR", "YV12" },
  { "BGR", "Y42B" },
  { "RGBA", "ABGR" },
  { "YUY2", "GRAY8" },
  { "Y42B", "UYVY" },
  { "P010_10LE", "NV21" },
};

static void
check_pair (const gchar *from, const gchar *to)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");

  FOR_EACH_AWKWARD_FRAME (rig, from) {
    const gint width = rig->in_info.width, height = rig->in_info.height;
    const gchar *interpolation = interpolations[rig->pushed % 3];

    ask_for (rig, to, width, height);
    check (rig, (RefConvertSettings){ 0 });
    ask_for (rig, to, width * 2 / 5 + 3, height / 2 + 2);
    check (rig, (RefConvertSettings){ .interpolation = interpolation });
    check (rig,
        (RefConvertSettings){
            .left = width / 3,
            .bottom = height / 4,
            .direction = rig->pushed % 8,
        });
  }
}

GST_START_TEST (test_formats)
{
  check_pair (pairs[__i__][0], pairs[__i__][1]);
}
GST_END_TEST;

GST_START_TEST (test_every_pair)
{
  static const gchar *const deep[] = { "P010_10LE", "I420_10LE", "GRAY16_LE" };
  const guint count = G_N_ELEMENTS (picture_formats), from = __i__;
  g_autoptr (Rig) rig = rig_new ("clconvert");

  rig_set_input (
      rig, from < count ? picture_formats[from] : deep[from - count], 71, 9);
  for (guint to = 0; to < count; to++) {
    ask_for (rig, picture_formats[to], 70, 9);
    check (rig, (RefConvertSettings){ .right = 1 });
    ask_for (rig, picture_formats[to], 33, 14);
    check (rig, (RefConvertSettings){ .left = 1 });
  }
}
GST_END_TEST;

GST_START_TEST (test_crops_and_turns)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");

  rig_set_input (rig, "NV12", 75, 41);
  gst_harness_set_sink_caps_str (rig->harness, "video/x-raw,format=BGR");
  for (guint turn = 0; turn < 32; turn++) {
    RefConvertSettings s = {
      .left = turn / 8,
      .right = turn % 5,
      .top = turn % 3,
      .bottom = 7,
      .direction = turn % 8,
    };

    check (rig, s);
    fail_unless_equals_int (rig->out.info.width * rig->out.info.height,
        (75 - s.left - s.right) * (41 - s.top - s.bottom));
  }
}
GST_END_TEST;

/* Among them are centres that lie exactly on an edge, and extreme ratios. */
GST_START_TEST (test_sizes)
{
  static const gint sizes[][4] = { { 60, 30, 90, 45 }, { 60, 30, 10, 5 },
    { 98, 14, 21, 3 }, { 333, 77, 1, 1 }, { 1, 1, 35, 3 }, { 3, 2, 200, 50 },
    { 16384, 2, 16383, 1 }, { 16384, 1, 37, 2 }, { 2, 16384, 1, 6001 } };
  g_autoptr (Rig) rig = rig_new ("clconvert");

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    rig_set_input (rig, "NV12", sizes[i][0], sizes[i][1]);
    ask_for (rig, "BGR", sizes[i][2], sizes[i][3]);
    for (guint k = 0; k < G_N_ELEMENTS (interpolations); k++)
      check (rig, (RefConvertSettings){ .interpolation = interpolations[k] });
  }
}
GST_END_TEST;

/* A GPU has another program for those. */
GST_START_TEST (test_aligned_rows)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");

  rig->unguarded = TRUE;
  rig_set_input (rig, pairs[__i__][0], 64, 6);
  ask_for (rig, pairs[__i__][1], 64, 6);
  check (rig, (RefConvertSettings){ 0 });
}
GST_END_TEST;

static Suite *
convert_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clconvert");
  gboolean is_full = g_getenv ("CLVISION_FULL") != NULL;

  tcase_add_loop_test (
      tcase, test_formats, 0, is_full ? G_N_ELEMENTS (pairs) : FIRST_PAIRS);
  tcase_add_test (tcase, test_crops_and_turns);
  tcase_add_test (tcase, test_sizes);
  tcase_add_loop_test (tcase, test_aligned_rows, 0, is_full ? FIRST_PAIRS : 1);
  if (is_full)
    tcase_add_loop_test (
        tcase, test_every_pair, 0, G_N_ELEMENTS (picture_formats) + 3);
  return suite;
}

GST_CHECK_MAIN (convert);
