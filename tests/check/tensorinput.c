/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clyuvnorm with a tensor as its input. */

#include <math.h>
#include <string.h>

#include "support/shim.h"
#include "support/tensorrig.h"

#define CAPS "other/tensors,format=static,num_tensors=1,"
#define MOST_CHANNELS 37

typedef struct {
  const gchar *from, *to;
  gboolean interleaved;
} Kind;

typedef struct {
  gint width, height, channels, batch;
} Shape;

typedef struct {
  gint count;
  gfloat mean[MOST_CHANNELS], std[MOST_CHANNELS];
  gfloat quant_scale;
  gint zero_point;
} Terms;

static gsize
value_size (const gchar *type)
{
  return g_str_equal (type, "float32") ? 4 :
      g_str_equal (type, "float16")    ? 2 :
                                         1;
}

static void
set_numbers (Rig *rig, const gchar *name, const gfloat *numbers, gint count)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint i = 0; i < count; i++)
    g_string_append_printf (text, "%c%.17g", i ? ',' : '<', numbers[i]);
  gst_util_set_object_arg (
      G_OBJECT (rig->element), name, g_string_append_c (text, '>')->str);
}

static gboolean
is_right (const Kind *kind, const Terms *t, gint c, gfloat value, gdouble got,
    gdouble unit)
{
  gfloat wanted = (value - t->mean[c]) / t->std[c];

  if (value_size (kind->to) == 1)
    return got ==
        ref_quantise (
            (gdouble) wanted / t->quant_scale, kind->to, t->zero_point);
  /* From here on, a float16 rounds to infinity. */
  if (value_size (kind->to) == 2 && fabsf (wanted) >= 65520)
    wanted *= INFINITY;
  if (isnan (wanted))
    return isnan (got);
  if (isinf (wanted) || wanted == 0)
    return got == wanted && !signbit (got) == !signbit (wanted);
  /* A float32 is multiplied by the rounded reciprocal. A float16 is rounded. */
  return fabs (got - wanted) <= (value_size (kind->to) == 4 ? 2 : 0.501) * unit;
}

/* The input takes turns between system memory and ours, and lies at odd places.
 */
static void
check (Rig *rig, const Kind *kind, Shape shape, const Terms *terms,
    gconstpointer values)
{
  gint plane = shape.width * shape.height,
       total = plane * shape.channels * shape.batch;
  gsize size = total * value_size (kind->from), skip = rig->pushed % 3;
  GstBuffer *input = gst_buffer_new_allocate (
      rig->pushed++ % 2 ? rig->allocator : NULL, skip + size, NULL);
  g_autofree gchar *dimensions = kind->interleaved ?
      g_strdup_printf ("%d:%d:%d:%d", shape.channels, shape.width, shape.height,
          shape.batch) :
      g_strdup_printf ("%d:%d:%d:%d", shape.width, shape.height, shape.channels,
          shape.batch);
  g_autofree gchar *text = g_strdup_printf (
      CAPS "framerate=5/1,types=%s,dimensions=%s", kind->from, dimensions);
  GstMapInfo map;

  set_numbers (rig, "mean", terms->mean, terms->count);
  set_numbers (rig, "std", terms->std, terms->count);
  g_object_set (rig->element, "quant-scale", terms->quant_scale, "zero-point",
      terms->zero_point, NULL);
  gst_harness_set_src_caps_str (rig->harness, text);
  gst_buffer_resize (input, skip, size);
  gst_buffer_fill (input, 0, values, size);

  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (rig->harness, input);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  const GstStructure *tensor = gst_caps_get_structure (caps, 0);
  fail_unless_equals_string (
      gst_structure_get_string (tensor, "dimensions"), dimensions);
  fail_unless_equals_string (
      gst_structure_get_string (tensor, "types"), kind->to);
  expect_placement (tensor_meta (output),
      &(RefPlacement){ .length = { 1, 1 }, .scaled = { 1, 1 } });

  fail_unless (gst_buffer_map (output, &map, GST_MAP_READ));
  fail_unless_equals_int (map.size, total * value_size (kind->to));
  for (gint i = 0; i < total; i++) {
    gint c = (kind->interleaved ? i : i / plane) % terms->count;
    gdouble unit, value = ref_tensor_value (values, kind->from, i, &unit);
    gdouble got = ref_tensor_value (map.data, kind->to, i, &unit);

    if (!is_right (kind, terms, c, value, got, unit))
      fail ("value %d of %s is %.9g, from %.9g", i, dimensions, got, value);
  }
  gst_buffer_unmap (output, &map);
}

static Rig *
rig_for (const Kind *kind)
{
  return rig_new ("clyuvnorm type=%s layout=%s", kind->to,
      kind->interleaved ? "nhwc" : "nchw");
}

static const Kind kinds[] = {
  { "float16", "float16", FALSE },
  { "float16", "float16", TRUE },
  { "float16", "float32", TRUE },
  { "float16", "int8", FALSE },
  { "float32", "float16", FALSE },
  { "float32", "uint8", TRUE },
  { "uint8", "float32", FALSE },
  /* These are for the full run. */
  { "float32", "float32", FALSE },
  { "uint8", "float16", TRUE },
  { "uint8", "int8", TRUE },
};

GST_START_TEST (test_shapes)
{
  static const Shape shapes[] = { { 1, 1, 1, 1 }, { 1, 1, 5, 3 },
    { 3, 1, MOST_CHANNELS, 2 }, { 17, 5, 3, 1 }, { 16, 4, 4, 2 },
    { 129, 67, 2, 3 } };
  const Kind *kind = &kinds[__i__];
  g_autoptr (Rig) rig = rig_for (kind);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);

  for (guint i = 0; i < 6 * G_N_ELEMENTS (shapes); i++) {
    Shape s = shapes[i / 6];
    gint total = s.width * s.height * s.channels * s.batch;
    g_autofree guint32 *words = g_new (guint32, total);
    Terms terms = {
      .count = i % 6 ? s.channels : 1,
      .quant_scale = 0.25,
      .zero_point = 9,
    };

    /* Whole numbers give ties, which quantising must not miss. */
    for (gint c = 0; c < terms.count; c++) {
      terms.mean[c] = g_rand_int_range (random, -50, 200);
      terms.std[c] = g_rand_int_range (random, 1, 100) * (c % 3 ? 1 : -1);
    }
    for (gint k = 0; k < total; k++) {
      gfloat number = g_rand_int_range (random, -30000, 30000) / 16.0;

      words[k] = g_rand_int (random);
      if (value_size (kind->from) == 4)
        memcpy (&words[k], &number, sizeof number);
    }
    check (rig, kind, s, &terms, words);
  }
}
GST_END_TEST;

/* With the infinities, NaNs, subnormals and both zeros. */
GST_START_TEST (test_every_float16)
{
  static const Terms terms[] = {
    { .count = 1, .mean = { 0 }, .std = { 1 }, .quant_scale = 1 },
    {
        .count = 1,
        .mean = { 0 },
        .std = { 1000 },
        .quant_scale = 1,
        .zero_point = -128,
    },
    {
        .count = 1,
        .mean = { 0 },
        .std = { -0.0009765625 },
        .quant_scale = 1,
        .zero_point = 5,
    },
    { .count = 1, .mean = { 0.5 }, .std = { 7 }, .quant_scale = 2 },
  };
  g_autoptr (Rig) rig = rig_for (&kinds[__i__]);
  g_autofree guint16 *halves = g_new (guint16, 1 << 16);

  for (guint i = 0; i < 1 << 16; i++)
    halves[i] = i;
  for (guint i = 0; i < G_N_ELEMENTS (terms); i++)
    check (rig, &kinds[__i__], (Shape){ 256, 64, 4, 1 }, &terms[i], halves);
}
GST_END_TEST;

GST_START_TEST (test_special_float32)
{
  static const gfloat values[] = { INFINITY, -INFINITY, NAN, 0, -0.0F, 65504,
    65519.99, 65520, -1e38, 3e-8, 6e-8, -1e-6, 1e-20 };
  const Kind *kind = &kinds[__i__];
  g_autoptr (Rig) rig = rig_for (kind);

  check (rig, kind, (Shape){ G_N_ELEMENTS (values), 1, 1, 1 },
      &(Terms){ 1, { 0 }, { 1 }, 1, 77 }, values);
}
GST_END_TEST;

GST_START_TEST (test_spellings)
{
  /* In, what downstream takes, and out. */
  static const gchar *const rows[][3] = {
    { "4:2:3", "ANY", "4:2:3" },
    { "4:2:3", "other/tensors,dimensions=4:2:3:1", "4:2:3:1" },
    { "4:2:3:1", "other/tensors,dimensions=4:2:3", "4:2:3" },
    { "4:2:3:1:1:1:1:1", "ANY", "4:2:3:1:1:1:1:1" },
    { "\"4: 2: 3\"", "other/tensors,dimensions=4:2:3", "4:2:3" },
  };
  g_autoptr (Rig) rig = rig_new ("clyuvnorm mean=<1,2,3> std=<2>");
  g_autofree gchar *text =
      g_strconcat (CAPS "types=uint8,dimensions=", rows[__i__][0], NULL);
  gfloat last;

  gst_harness_set_caps_str (rig->harness, text, rows[__i__][1]);
  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (
      rig->harness, gst_buffer_new_wrapped (g_malloc0 (24), 24));
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  fail_unless_equals_string (
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "dimensions"),
      rows[__i__][2]);
  fail_unless (
      gst_buffer_extract (output, 23 * sizeof last, &last, sizeof last) &&
      last == -1.5);
}
GST_END_TEST;

GST_START_TEST (test_wrong_tensors)
{
  static const gchar *const rows[][3] = {
    { "", "types=uint8,dimensions=5:5:1:1",
        "*it has 24 bytes, and its caps need 25" },
    { "", "types=float16,dimensions=11:1:1",
        "*it has 24 bytes, and its caps need 22" },
    { "", "types=uint8,dimensions=4:0:3", "*need dimensions*\"4:0:3\"" },
    { "", "types=uint8,dimensions=4:x:3", "*need dimensions*\"4:x:3\"" },
    { "", "types=uint8,dimensions=2:2:3:1:2", "*need dimensions*" },
    { "", "types=uint8", "*need dimensions*" },
    { "", "dimensions=4:2:3", "*no known types" },
    { "", "types=uint8,dimensions=4294967296:4294967296:1", "*too large*" },
    { "", "types=uint8,dimensions=32768:32768:2",
        "A float32 tensor*too large*" },
    { "mean=<1,2,3>", "types=uint8,dimensions=3:2:4",
        "mean=<1,2,3> is not one*give it 4" },
    { "std=<1,0>", "types=uint8,dimensions=3:4:2",
        "std=<1,0> is not *other than 0*" },
    { "color=rgb width=4", "types=uint8,dimensions=4:2:3",
        "*is a tensor*: color, width" },
    { "source=regions", "types=uint8,dimensions=4:2:3",
        "*is a tensor*: source" },
    { "crop-ratio=0.5", "types=uint8,dimensions=4:2:3",
        "*is a tensor*: crop-ratio" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (Rig) rig = rig_new ("clyuvnorm %s", rows[i][0]);
    g_autofree gchar *text =
        g_strconcat (CAPS "framerate=0/1,", rows[i][1], NULL);

    gst_harness_set_src_caps_str (rig->harness, text);
    rig_expect_error (
        rig, gst_buffer_new_wrapped (g_malloc0 (24), 24), rows[i][2]);
  }
}
GST_END_TEST;

GST_START_TEST (test_other_kinds_do_not_link)
{
  static const gchar *const refused[] = { "other/tensors,format=flexible",
    "other/tensors,format=static,num_tensors=2",
    CAPS "types=int32,dimensions=4:2:3" };
  g_autoptr (Rig) rig = rig_new ("clyuvnorm");

  for (guint i = 0; i < G_N_ELEMENTS (refused); i++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (refused[i]);

    fail_if (gst_pad_peer_query_accept_caps (rig->harness->srcpad, caps));
  }
}
GST_END_TEST;

GST_START_TEST (test_behind_another)
{
  GstHarness *harness =
      gst_harness_new_parse ("clyuvnorm width=10 height=10 fit=letterbox ! "
                             "clyuvnorm mean=<2> std=<4>");
  GstVideoInfo info = video_info ("NV12", 20, 10);
  gfloat middle;

  gst_harness_set_src_caps (harness, gst_video_info_to_caps (&info));
  gst_buffer_unref (gst_harness_push_and_pull (
      harness, frame_new (&info, PACKING_DEFAULT, NULL, NULL, NULL)));

  /* Only the frame crosses to the device, and nothing comes back unasked. */
  shim_arm (NULL, 0);
  GstBuffer *output = gst_harness_push_and_pull (harness,
      frame_new (
          &info, PACKING_DEFAULT, NULL, paint_flat, GUINT_TO_POINTER (42)));
  fail_unless_equals_int (shim_calls ("clEnqueueReadBuffer"), 0);
  fail_unless (shim_calls ("clEnqueueWriteBuffer") <= 1);

  fail_unless (
      gst_buffer_extract (output, 55 * sizeof middle, &middle, sizeof middle) &&
      middle == 10);
  expect_placement (tensor_meta (output),
      &(RefPlacement){ { 0, 0 }, { 20, 10 }, { 10, 5 }, { 0, 2 } });
  gst_buffer_unref (output);
  gst_harness_teardown (harness);
}
GST_END_TEST;

static Suite *
tensorinput_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clyuvnorm-tensors");

  tcase_add_loop_test (tcase, test_shapes, 0,
      g_getenv ("CLVISION_FULL") ? G_N_ELEMENTS (kinds) : 7);
  tcase_add_loop_test (tcase, test_every_float16, 0, 4);
  tcase_add_loop_test (tcase, test_special_float32, 4, 6);
  tcase_add_loop_test (tcase, test_spellings, 0, 5);
  tcase_add_test (tcase, test_wrong_tensors);
  tcase_add_test (tcase, test_other_kinds_do_not_link);
  tcase_add_test (tcase, test_behind_another);
  return suite;
}

GST_CHECK_MAIN (tensorinput);
