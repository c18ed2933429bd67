/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"

static guint
paint_ramp (gint component, gint x, gint y, gconstpointer data)
{
  return y * 256 + x;
}

static void
check (Rig *rig, gboolean range, gint threshold, gint upper, Painter paint)
{
  g_object_set (rig->element, "type", range, "threshold", threshold, "upper",
      upper, NULL);
  rig_paint (rig, paint, GUINT_TO_POINTER (rig->pushed));
  FOR_EACH_PIXEL (x, y, &rig->in)
    expect_pixel (&rig->out, x, y,
        ref_threshold (ref_luma (&rig->in, x, y), range, threshold, upper) ?
            201 :
            17);
}

#define ELEMENT "clthreshold true-value=201 false-value=17"

GST_START_TEST (test_every_value)
{
  g_autoptr (Rig) rig = rig_new (ELEMENT);

  rig_set_input (rig, "GRAY8", 256, 1);
  for (gint threshold = 0; threshold <= 257; threshold++) {
    check (rig, FALSE, threshold, 0, paint_ramp);
    check (rig, TRUE, threshold, threshold, paint_ramp);
    check (rig, TRUE, threshold, threshold + 100, paint_ramp);
    check (rig, TRUE, 0, threshold, paint_ramp);
  }
}
GST_END_TEST;

GST_START_TEST (test_16_bits)
{
  static const gint ends[] = { 0, 1, 255, 256, 32767, 32768, 65534, 65535 };
  g_autoptr (Rig) rig = rig_new (ELEMENT);

  rig_set_input (rig, "GRAY16_LE", 256, 256);
  for (guint i = 0; i < G_N_ELEMENTS (ends); i++) {
    check (rig, FALSE, ends[i], 0, paint_ramp);
    for (guint j = i; j < G_N_ELEMENTS (ends); j++)
      check (rig, TRUE, ends[i], ends[j], paint_ramp);
  }
  rig_set_input (rig, "GRAY16_LE", 321, 241);
  check (rig, FALSE, 30000, 0, paint_noise);
}
GST_END_TEST;

GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig = rig_new (ELEMENT);

  for (guint i = 0; i < count_formats (); i++) {
    FOR_EACH_AWKWARD_FRAME (rig, picture_formats[i])
      check (rig, TRUE, 90, 140, paint_noise);
  }
}
GST_END_TEST;

/* Large outputs are written past the cache, where their rows are aligned. */
GST_START_TEST (test_4k)
{
  g_autoptr (Rig) rig = rig_new (ELEMENT);

  rig_set_input (rig, "GRAY8", 3839, 2160);
  check (rig, FALSE, 100, 0, paint_noise);
}
GST_END_TEST;

GST_START_TEST (test_defaults_drop_shadows)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");

  rig_set_input (rig, "GRAY8", 256, 1);
  rig_paint (rig, paint_ramp, NULL);
  expect_pixel (&rig->out, 128, 0, 0);
  expect_pixel (&rig->out, 129, 0, 255);
}
GST_END_TEST;

GST_START_TEST (test_empty_range)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold type=range threshold=9 upper=8");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, "threshold=9 is above upper=8");
}
GST_END_TEST;

static Suite *
threshold_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clthreshold");

  tcase_add_test (tcase, test_every_value);
  tcase_add_test (tcase, test_16_bits);
  tcase_add_test (tcase, test_formats);
  tcase_add_test (tcase, test_4k);
  tcase_add_test (tcase, test_defaults_drop_shadows);
  tcase_add_test (tcase, test_empty_range);
  return suite;
}

GST_CHECK_MAIN (threshold);
