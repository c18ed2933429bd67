/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>

#include "rig.h"

static const gdouble mean[] = { 123.675, 116.28, 103.53 },
                     std[] = { 58.395, 57, -57.375 };

typedef struct {
  RefTensorSettings ref;
  gboolean interleaved, half;
} Case;

static Rig *
rig_for (const Case *c)
{
  return rig_new (
      "clyuvnorm mean=\"< 123.675, 116.28 ,103.53>\" "
      "std=\"<58.395,57,-57.375>\" "
      "color=%s fit=%s width=%d height=%d pad-value=%d layout=%s type=%s",
      c->ref.color, c->ref.fit, c->ref.width, c->ref.height, c->ref.pad_value,
      c->interleaved ? "nhwc" : "nchw", c->half ? "float16" : "float32");
}

/* Also gives the unit in its last place. */
static gdouble
read_half (guint16 bits, gdouble *unit)
{
  gint exponent = bits >> 10 & 31;

  *unit = ldexp (1, MAX (exponent, 1) - 25);
  return (bits >> 15 ? -1 : 1) * ((bits & 1023) + (exponent ? 1024 : 0)) *
      *unit;
}

static void
check_meta (Rig *rig, const RefTensorSettings *s)
{
  RefPlacement p = ref_placement (&rig->in_info, s);
  GstCustomMeta *meta =
      gst_buffer_get_custom_meta (rig->output, "GstClTensorMeta");
  gdouble scale[2], offset[2];

  fail_unless (meta &&
      gst_structure_get (gst_custom_meta_get_structure (meta), "scale-x",
          G_TYPE_DOUBLE, &scale[0], "scale-y", G_TYPE_DOUBLE, &scale[1],
          "offset-x", G_TYPE_DOUBLE, &offset[0], "offset-y", G_TYPE_DOUBLE,
          &offset[1], NULL));
  fail_unless_equals_float (scale[0] * rig->in_info.width, p.scaled[0]);
  fail_unless_equals_float (scale[1] * rig->in_info.height, p.scaled[1]);
  fail_unless (offset[0] == p.offset[0] && offset[1] == p.offset[1]);
}

static void
check (Rig *rig, const Case *c)
{
  RefTensorSettings s = c->ref;
  GstMapInfo map;

  s.width = s.width ? s.width : rig->in_info.width;
  s.height = s.height ? s.height : rig->in_info.height;
  rig_paint (rig, paint_noise, GUINT_TO_POINTER (rig->pushed));
  check_meta (rig, &s);

  gint pixels = s.width * s.height;
  fail_unless (gst_buffer_map (rig->output, &map, GST_MAP_READ));
  fail_unless_equals_int (map.size, 3 * pixels * (c->half ? 2 : 4));
  for (gint i = 0; i < pixels; i++) {
    gdouble wanted[3];

    ref_tensor (&rig->in, i % s.width, i / s.width, &s, wanted);
    for (gint k = 0; k < 3; k++) {
      gint at = c->interleaved ? 3 * i + k : k * pixels + i;
      gdouble unit = 0,
              got = c->half ? read_half (((guint16 *) map.data)[at], &unit) :
                              ((gfloat *) map.data)[at];

      if (!(fabs (got - (wanted[k] - mean[k]) / std[k]) <=
              1e-5 * 255 / fabs (std[k]) + unit))
        fail ("channel %d at (%d, %d) stands for %f, not %f", k, i % s.width,
            i / s.width, got * std[k] + mean[k], wanted[k]);
    }
  }
  gst_buffer_unmap (rig->output, &map);
}

GST_START_TEST (test_formats)
{
  Case c = { { __i__ & 1 ? "rgb" : "yuv", "stretch", __i__ & 2 ? 45 : 0,
      __i__ & 2 ? 29 : 0 } };
  g_autoptr (Rig) rig = rig_for (&c);

  for (guint i = 0; i < G_N_ELEMENTS (picture_formats); i++) {
    FOR_EACH_AWKWARD_FRAME (rig, picture_formats[i]) {
      if (rig->in_info.width < 1000 || i == 0)
        check (rig, &c);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_codings_layouts_and_fits)
{
  static const gchar *const inputs[] = { "NV12,colorimetry=bt601",
    "NV12,colorimetry=bt709", "NV12,colorimetry=1:4:0:0",
    "NV12,colorimetry=1:3:0:0", "NV12,colorimetry=2:0:5:1" };
  static const gchar *const fits[] = { "stretch", "letterbox", "crop" };
  static const Size tensors[] = { { 0, 0 }, { 64, 64 }, { 33, 150 }, { 0, 20 },
    { 1, 1 } };

  for (guint t = 0; t < G_N_ELEMENTS (tensors); t++) {
    for (guint f = 0; f < G_N_ELEMENTS (fits); f++) {
      Case c = { { "bgr", fits[f], tensors[t].width, tensors[t].height,
                     100 + f },
        __i__ & 1, __i__ >> 1 };
      g_autoptr (Rig) rig = rig_for (&c);

      for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
        rig_set_input (rig, inputs[i], i % 2 ? 97 : 50, i % 2 ? 41 : 83);
        check (rig, &c);
      }
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_extreme_scales)
{
  static const Size inputs[] = { { 3840, 2160 }, { 16384, 1 }, { 1, 16384 } };
  Case c = { { "yuv", __i__ ? "crop" : "letterbox", 608, 608, 114 } };
  g_autoptr (Rig) rig = rig_for (&c);

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    rig_set_input (rig, "I420", inputs[i].width, inputs[i].height);
    check (rig, &c);
  }
}
GST_END_TEST;

GST_START_TEST (test_caps)
{
  static const gchar *const rows[][3] = {
    { "", "ANY", "types=float32,dimensions=(string)20:10:3:1" },
    { "layout=nhwc type=float16 width=7", "ANY",
        "types=float16,dimensions=(string)3:7:10:1" },
    { "", "other/tensors,dimensions=(string)20:10:3",
        "types=float32,dimensions=(string)20:10:3" },
  };
  g_autoptr (Rig) rig = rig_new ("clyuvnorm %s", rows[__i__][0]);
  g_autofree gchar *text =
      g_strconcat ("other/tensors,format=static,num_tensors=1,framerate=30/1,",
          rows[__i__][2], NULL);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (text);
  gfloat first;

  gst_harness_set_sink_caps_str (rig->harness, rows[__i__][1]);
  rig_set_input (rig, "I420", 20, 10);
  rig_paint (rig, paint_flat, GUINT_TO_POINTER (42));

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  fail_unless (gst_caps_is_equal (caps, wanted));
  gst_buffer_extract (rig->output, 0, &first, sizeof first);
  fail_unless (__i__ == 1 || first == 42);
}
GST_END_TEST;

GST_START_TEST (test_bad_settings)
{
  static const gchar *const rows[][2] = {
    { "std=\"<1,0,2.5>\"", "std=<1,0,2.5> is not *other than 0" },
    { "mean=\"<1,2>\"", "mean=<1,2> is not one or three *" },
    { "mean=\"<one>\"", "mean=<one> is not *" },
    { "mean=\"<1e300>\"", "mean=<1e+300> is not *" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (Rig) rig = rig_new ("clyuvnorm %s", rows[i][0]);

    rig_set_input (rig, "I420", 8, 8);
    rig_expect_error (rig, NULL, rows[i][1]);
  }
}
GST_END_TEST;

static Suite *
tensor_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clyuvnorm");

  tcase_add_loop_test (tcase, test_formats, 0, 4);
  tcase_add_loop_test (tcase, test_codings_layouts_and_fits, 0, 4);
  tcase_add_loop_test (tcase, test_extreme_scales, 0, 2);
  tcase_add_loop_test (tcase, test_caps, 0, 3);
  tcase_add_test (tcase, test_bad_settings);
  return suite;
}

GST_CHECK_MAIN (tensor);
