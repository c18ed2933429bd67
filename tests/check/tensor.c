/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clyuvnorm on whole frames. */

#include "support/shim.h"
#include "support/tensorrig.h"

static void
check (Rig *rig, const TensorCase *c)
{
  rig_paint (rig, paint_noise, GUINT_TO_POINTER (rig->pushed));
  expect_tensor_size (rig, c, rig->output, 1);
  expect_picture (rig, c, rig->output, 0, tensor_meta (rig->output));
}

GST_START_TEST (test_formats)
{
  /* The first three cover each colour and each kernel, and all nine each pair.
   */
  static const gchar *const colors[] = { "yuv", "rgb", "bgr" };
  gint kernel = __i__ % 3;
  TensorCase c = {
    .type = "float32",
    .ref = { .color = colors[(kernel + __i__ / 3) % 3],
        .fit = "stretch",
        .width = kernel ? 45 : 0,
        .height = kernel ? 29 : 0,
        .antialias = kernel == 2 },
  };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "");

  for (guint i = 0; i < count_formats (); i++) {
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
    "NV12,colorimetry=1:3:0:0,pixel-aspect-ratio=16/11",
    "NV12,colorimetry=2:0:5:1,pixel-aspect-ratio=2/3" };
  static const gchar *const types[] = { "float32", "float16", "uint8", "int8" };
  static const gchar *const fits[] = { "stretch", "letterbox", "crop" };
  static const Size tensors[] = { { 0, 0 }, { 64, 64 }, { 33, 150 }, { 0, 20 },
    { 1, 1 } };

  for (guint t = 0; t < G_N_ELEMENTS (tensors); t++) {
    for (guint f = 0; f < G_N_ELEMENTS (fits); f++) {
      TensorCase c = {
        .type = types[__i__ % 4],
        .interleaved = (__i__ + __i__ / 4) % 2,
        .ref = { .color = "bgr",
            .fit = fits[f],
            .width = tensors[t].width,
            .height = tensors[t].height,
            .pad_value = 100 + f,
            .antialias = (t + f) % 2,
            .use_pixel_aspect = t % 2,
            .crop_ratio = t > 1 ? 0.875 : 0 },
      };
      g_autoptr (Rig) rig = tensor_rig_new (&c, "");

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
  TensorCase c = {
    .type = "float32",
    .ref = { .color = "yuv",
        .fit = __i__ ? "crop" : "letterbox",
        .width = 608,
        .height = 608,
        .pad_value = 114 },
  };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "");

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    rig_set_input (rig, "I420", inputs[i].width, inputs[i].height);
    check (rig, &c);
  }
}
GST_END_TEST;

/* On a GPU, many work-items share each of these pixels. */
GST_START_TEST (test_antialias_to_a_few_pixels)
{
  static const Size inputs[] = { { 1283, 721 }, { 4096, 3 }, { 9, 16384 } };
  TensorCase c = {
    .type = "float32",
    .ref = { .color = "rgb",
        .fit = "stretch",
        .width = 1 + 2 * __i__,
        .height = 1 + __i__,
        .antialias = TRUE },
  };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "");

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    rig_set_input (rig, "I420", inputs[i].width, inputs[i].height);
    check (rig, &c);
  }
}
GST_END_TEST;

/* Worked out from the rules of Ultralytics and torchvision, not the reference.
 */
GST_START_TEST (test_sizes_and_offsets)
{
  static const struct {
    const gchar *settings, *format;
    Size input, scaled;
    gint x, y;
  } rows[] = {
    { "fit=letterbox width=64 height=64", "I420", { 128, 65 }, { 64, 32 }, 0,
        16 },
    { "fit=letterbox width=64 height=64", "I420", { 67, 128 }, { 34, 64 }, 15,
        0 },
    { "fit=letterbox width=64 height=64", "I420", { 128, 66 }, { 64, 33 }, 0,
        15 },
    { "fit=crop width=64 height=64", "I420", { 129, 128 }, { 65, 64 }, -1, 0 },
    { "fit=crop width=224 height=224 crop-ratio=0.875", "I420", { 640, 480 },
        { 341, 256 }, -58, -16 },
    { "fit=crop width=224 height=224 crop-ratio=0.875", "I420", { 180, 320 },
        { 256, 455 }, -16, -116 },
    { "fit=crop width=224 height=224 crop-ratio=0.96552", "I420", { 600, 400 },
        { 348, 232 }, -62, -4 },
    { "fit=crop width=224 height=224 crop-ratio=0.9", "I420", { 100, 100 },
        { 248, 248 }, -12, -12 },
    { "fit=letterbox width=64 height=64", "I420,pixel-aspect-ratio=16/11",
        { 704, 576 }, { 64, 52 }, 0, 6 },
    { "fit=letterbox width=64 height=64 use-pixel-aspect=true",
        "I420,pixel-aspect-ratio=16/11", { 704, 576 }, { 64, 36 }, 0, 14 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (Rig) rig = rig_new ("clyuvnorm %s", rows[i].settings);

    rig_set_input (
        rig, rows[i].format, rows[i].input.width, rows[i].input.height);
    rig_paint (rig, paint_flat, NULL);
    expect_placement (tensor_meta (rig->output),
        &(RefPlacement){ { 0, 0 },
            { rows[i].input.width, rows[i].input.height },
            { rows[i].scaled.width, rows[i].scaled.height },
            { rows[i].x, rows[i].y } });
  }
}
GST_END_TEST;

GST_START_TEST (test_changes_while_playing)
{
  TensorCase c = { .ref = { .color = "yuv", .fit = "stretch" },
    .type = "float32" };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "");

  rig_set_input (rig, "NV12,pixel-aspect-ratio=4/3", 40, 30);
  check (rig, &c);
  shim_arm (NULL, 0);
  for (guint i = 0; i < 16; i++) {
    c.ref.color = i % 3 ? "bgr" : "yuv";
    c.ref.fit = i & 1 ? "crop" : "letterbox";
    c.ref.antialias = i >> 1 & 1;
    c.ref.use_pixel_aspect = i >> 2 & 1;
    c.ref.crop_ratio = i & 8 ? 0.5 : 1;
    gst_util_set_object_arg (G_OBJECT (rig->element), "color", c.ref.color);
    gst_util_set_object_arg (G_OBJECT (rig->element), "fit", c.ref.fit);
    g_object_set (rig->element, "interpolation", c.ref.antialias,
        "use-pixel-aspect", c.ref.use_pixel_aspect, "crop-ratio",
        c.ref.crop_ratio, NULL);
    check (rig, &c);
  }
  fail_unless_equals_int (
      shim_calls ("clBuildProgram") + shim_calls ("clCreateKernel"), 0);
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
    { "type=int8 quant-scale=0", "quant-scale=0 times std is 0*" },
    { "source=regions width=8", "source=regions needs width and height" },
    { "source=regions width=16384 height=16384 batch=2",
        "*16384:16384:3:2 is too large*" },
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
  gboolean full = g_getenv ("CLVISION_FULL") != NULL;

  tcase_add_loop_test (tcase, test_formats, 0, full ? 9 : 3);
  tcase_add_loop_test (tcase, test_codings_layouts_and_fits, 0, full ? 8 : 4);
  tcase_add_loop_test (tcase, test_extreme_scales, 0, 2);
  tcase_add_loop_test (tcase, test_antialias_to_a_few_pixels, 0, 2);
  tcase_add_test (tcase, test_sizes_and_offsets);
  tcase_add_test (tcase, test_changes_while_playing);
  tcase_add_loop_test (tcase, test_caps, 0, 3);
  tcase_add_test (tcase, test_bad_settings);
  return suite;
}

GST_CHECK_MAIN (tensor);
