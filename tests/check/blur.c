/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"

/* Rounding, and the quarter of a level that the kernel's sums may be off. */
#define TOLERANCE 0.8

/* Patches with specks, so that large windows do not flatten everything. */
static guint
paint_patches (gint component, gint x, gint y, gconstpointer seed)
{
  guint speck = paint_noise (component, x, y, seed);

  return speck % 5 == 0 ?
      speck >> 8 :
      paint_noise (component, x / 23, y / 19, seed) % 2 * 255;
}

/* A large frame is sampled, except along its borders. */
static void
check (Rig *rig, const gchar *method, gint radius, gdouble sigma)
{
  const gint stride = rig->in_info.height < 100 ? 1 : 61;

  gst_util_set_object_arg (G_OBJECT (rig->element), "method", method);
  g_object_set (rig->element, "radius", radius, "sigma", sigma, NULL);
  rig_paint (rig, paint_patches, GUINT_TO_POINTER (rig->pushed));
  fail_unless (rig->out.info.finfo == rig->in_info.finfo);

  FOR_EACH_SAMPLE (c, x, y, &rig->out) {
    if ((x + 7 * y) % stride == 0 || x == 0 ||
        x + 1 == GST_VIDEO_FRAME_COMP_WIDTH (&rig->out, c))
      expect_sample (&rig->out, c, x, y,
          ref_blur (&rig->in, c, x, y, method, radius, sigma),
          g_str_equal (method, "median") ? 0 : TOLERANCE);
  }
}

static const gchar *const methods[] = { "gaussian", "box", "median" };

GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig = rig_new ("clblur");

  for (guint i = 0; i < count_formats (); i++) {
    FOR_EACH_AWKWARD_FRAME (rig, picture_formats[i]) {
      guint turn = rig->pushed;

      check (rig, methods[turn % 3], 1 + turn / 3 % (turn % 3 == 2 ? 2 : 5),
          turn % 4 ? 0 : 1.7);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_every_radius)
{
  g_autoptr (Rig) rig = rig_new ("clblur");

  rig_set_input (rig, "NV12", 131, 101);
  for (gint radius = 1; radius <= 31; radius++) {
    check (rig, "gaussian", radius, 0);
    check (rig, "box", radius, 0);
  }
  check (rig, "gaussian", 31, 1e-9);
  check (rig, "gaussian", 31, 1e9);
}
GST_END_TEST;

/* Rows of several chunks, whose windows reach from one into the next. */
GST_START_TEST (test_long_rows)
{
  g_autoptr (Rig) rig = rig_new ("clblur");

  rig_set_input (rig, "RGBA", 1025, 2);
  check (rig, "gaussian", 31, 0);
  rig_set_input (rig, "RGB", 2731, 2);
  check (rig, "box", 9, 0);
}
GST_END_TEST;

/* A GPU has another kernel for small windows on rows of whole vectors, in a
 * form for aligned ones and a form for any. */
GST_START_TEST (test_aligned_rows)
{
  static const gchar *const formats[] = { "NV12", "Y42B", "RGB", "BGRA",
    "UYVY" };
  g_autoptr (Rig) rig = rig_new ("clblur");

  rig->unguarded = TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    rig_set_input (rig, formats[i], 96, 53);
    for (guint turn = 0; turn < 7; turn++) {
      rig->pushed = turn < 6 ? 2 * PACKING_COUNT * turn : PACKING_PADDED;
      check (rig, methods[turn % 2], 1 + (turn + 1) % 3, 0);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_flat_stays_flat)
{
  g_autoptr (Rig) rig = rig_new ("clblur");

  rig_set_input (rig, "GRAY8", 3, 3);
  for (guint level = 0; level < 256; level++) {
    g_object_set (rig->element, "radius", 31 - level % 31, NULL);
    rig_paint (rig, paint_flat, GUINT_TO_POINTER (level));
    expect_pixel (&rig->out, 1, 1, level);
  }
}
GST_END_TEST;

GST_START_TEST (test_too_large_a_median)
{
  g_autoptr (Rig) rig = rig_new ("clblur method=median radius=3");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, "radius=3 is too large for method=median*");

  check (rig, "median", 1, 0);
  g_object_set (rig->element, "radius", 9, NULL);
  rig_paint (rig, paint_noise, NULL);
  rig_expect_warning (rig, "radius=9 is too large*");
  expect_pixel (&rig->out, 4, 4, ref_blur (&rig->in, 0, 4, 4, "median", 1, 0));
}
GST_END_TEST;

static Suite *
blur_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clblur");

  tcase_add_test (tcase, test_formats);
  tcase_add_test (tcase, test_every_radius);
  tcase_add_test (tcase, test_long_rows);
  tcase_add_test (tcase, test_aligned_rows);
  tcase_add_test (tcase, test_flat_stays_flat);
  tcase_add_test (tcase, test_too_large_a_median);
  return suite;
}

GST_CHECK_MAIN (blur);
