/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>

#include "support/rig.h"

/* The element and its reference, side by side. */
typedef struct {
  Rig *rig;
  RefPixel *pixels;
  guint frame;
  guint64 in_doubt, labels[3];
} Twin;

/* Every pixel mostly shows its own colour with a little noise, and now and then
 * a shadow or one of nine others. Each row has its own rate of those, down to
 * none, so that whole vectors take the kernel's shortcuts. */
static guint
paint_scene (gint component, gint x, gint y, gconstpointer data)
{
  guint frame = GPOINTER_TO_UINT (data), dice = noise (frame, 7, x, y);
  guint value = 40 + noise (1000, component, x, y) % 180;

  if (dice % 64 < (guint) (y + 5) % 8 * ((y + 5) % 8)) {
    guint other = (dice >> 8) % 12;

    value = other >= 9 ? value * 3 / 4 :
                         10 + noise (2000 + other, component, x, y) % 230;
  }
  return value + noise (frame, component, x, y) % 7;
}

static void
twin_restart (Twin *twin)
{
  g_free (twin->pixels);
  twin->pixels =
      g_new0 (RefPixel, twin->rig->in_info.width * twin->rig->in_info.height);
}

static void
twin_set_input (Twin *twin, const gchar *format, gint width, gint height)
{
  rig_set_input (twin->rig, format, width, height);
  twin_restart (twin);
}

static gboolean
colour_agrees (const GstVideoFrame *out, gint x, gint y, const gchar *output,
    RefLabel label, const gdouble colour[3], const RefPixel *pixel,
    guint channels)
{
  gboolean cutout = g_str_equal (output, "cutout");
  gboolean shows_mean = g_str_equal (output, "background") ||
      (!cutout && label != REF_BACKGROUND);

  for (guint c = 0; c < 3; c++) {
    if (fabs (ref_sample (out, c, x, y) -
            (shows_mean ? pixel->modes[0].mean[c % channels] : colour[c])) >
        0.501)
      return FALSE;
  }
  return ref_sample (out, 3, x, y) ==
      (cutout && label != REF_FOREGROUND ? 0 : 255);
}

static void
twin_run (Twin *twin, guint frames)
{
  static const gchar *const outputs[] = { "mask", "background",
    "remove-foreground", "cutout" };
  Rig *rig = twin->rig;
  guint channels = GST_VIDEO_INFO_IS_GRAY (&rig->in_info) ? 1 : 3;
  gint values[3] = { 0, 0, 255 }, output;
  RefGmmSettings s;

  g_object_get (rig->element, "mixtures", &s.mixtures, "learning-rate",
      &s.learning_rate, "warm-up", &s.warm_up, "background-threshold",
      &s.background_threshold, "background-ratio", &s.background_ratio,
      "match-threshold", &s.match_threshold, "variance-init", &s.variance_init,
      "variance-min", &s.variance_min, "variance-max", &s.variance_max,
      "complexity-reduction", &s.complexity_reduction, "detect-shadows",
      &s.detect_shadows, "shadow-threshold", &s.shadow_threshold,
      "shadow-value", &values[REF_SHADOW], "output", &output, NULL);
  if (s.learning_rate < 0)
    s.learning_rate = 0.001;

  for (guint i = 0; i < frames; i++) {
    rig_paint (rig, paint_scene, GUINT_TO_POINTER (twin->frame++));
    FOR_EACH_PIXEL (x, y, &rig->in) {
      RefPixel *pixel = &twin->pixels[y * rig->in_info.width + x];
      gdouble colour[3];

      ref_colour (&rig->in, x, y, colour);
      RefLabel label = ref_gmm (pixel, colour, channels, &s);
      if (pixel->label_in_doubt || pixel->modes_in_doubt) {
        twin->in_doubt++;
        continue;
      }

      twin->labels[label]++;
      if (output == 0)
        expect_pixel (&rig->out, x, y, values[label]);
      else if (!colour_agrees (&rig->out, x, y, outputs[output], label, colour,
                   pixel, channels))
        fail ("the colour at (%d, %d) is wrong", x, y);
    }
  }
}

/* Every pixel that rounding cannot turn has matched, and that is nearly all. */
static void
twin_finish (Twin *twin)
{
  guint64 compared = twin->labels[0] + twin->labels[1] + twin->labels[2];

  fail_unless (twin->in_doubt * 20 < compared,
      "%" G_GUINT64_FORMAT " pixels in doubt, and %" G_GUINT64_FORMAT
      " compared",
      twin->in_doubt, compared);
  rig_free (twin->rig);
  g_free (twin->pixels);
}

GST_START_TEST (test_formats)
{
  for (guint i = 0; i < G_N_ELEMENTS (awkward_sizes); i++) {
    Size size = awkward_sizes[i];
    Twin twin = { .rig = rig_new ("clgmm warm-up=false learning-rate=0.045") };

    twin_set_input (&twin, picture_formats[__i__], size.width, size.height);
    twin_run (&twin, size.width > 1000 ? 3 : 10);
    if (size.height > 100)
      fail_unless (twin.labels[REF_BACKGROUND] > 1000 &&
          twin.labels[REF_FOREGROUND] > 1000);
    twin_finish (&twin);
  }
}
GST_END_TEST;

GST_START_TEST (test_mixtures)
{
  Twin twin = {
    .rig = rig_new ("clgmm mixtures=%d learning-rate=0.03", __i__),
  };

  twin_set_input (&twin, "BGR", 83, 48);
  twin_run (&twin, 150);
  fail_unless (twin.labels[REF_SHADOW] > 100);
  twin_finish (&twin);
}
GST_END_TEST;

static const gchar *const settings[] = {
  "warm-up=false learning-rate=0.1",
  "learning-rate=1",
  "learning-rate=0",
  "learning-rate=0.2 complexity-reduction=0.37",
  "learning-rate=0.02 complexity-reduction=0",
  "background-threshold=4 match-threshold=25",
  "background-ratio=0.5 shadow-threshold=0.8 shadow-value=7",
  "background-ratio=0",
  "variance-init=100 variance-min=30 variance-max=30",
  "detect-shadows=false",
};

GST_START_TEST (test_settings)
{
  Twin twin = { .rig = rig_new ("clgmm %s", settings[__i__]) };

  twin_set_input (&twin, "BGR", 83, 48);
  twin_run (&twin, 60);
  twin_set_input (&twin, "NV12,colorimetry=1:3:5:1", 50, 40);
  twin_run (&twin, 60);
  twin_finish (&twin);
}
GST_END_TEST;

static const gchar *const outputs[][3] = {
  { "background", "I420", "{BGRA,RGBA}" },
  { "background", "GRAY8", "BGRA" },
  { "remove-foreground", "I420", "BGRA" },
  { "cutout", "xRGB", "RGBA" },
};

GST_START_TEST (test_outputs)
{
  const gchar *const *row = outputs[__i__];
  g_autofree gchar *accepted =
      g_strconcat ("video/x-raw,format=", row[2], NULL);
  Twin twin = { .rig = rig_new ("clgmm output=%s", row[0]) };

  gst_harness_set_sink_caps_str (twin.rig->harness, accepted);
  twin_set_input (&twin, row[1], 83, 47);
  twin_run (&twin, 30);
  fail_unless_equals_string (twin.rig->out.info.finfo->name,
      strstr (row[2], "RGBA") ? "RGBA" : "BGRA");
  twin_finish (&twin);
}
GST_END_TEST;

GST_START_TEST (test_what_restarts_the_model)
{
  Twin twin = { .rig = rig_new ("clgmm") };

  twin_set_input (&twin, "BGR", 64, 48);
  twin_run (&twin, 5);
  twin_set_input (&twin, "BGR", 48, 64);
  twin_run (&twin, 5);
  g_signal_emit_by_name (twin.rig->element, "reset");
  twin_restart (&twin);
  twin_run (&twin, 5);
  g_object_set (twin.rig->element, "mixtures", 2, NULL);
  twin_restart (&twin);
  twin_run (&twin, 5);
  twin_set_input (&twin, "GRAY8", 48, 64);
  twin_run (&twin, 5);
  twin_finish (&twin);
}
GST_END_TEST;

/* A number that is set while playing runs in the kernel for any number. */
GST_START_TEST (test_mixtures_while_playing)
{
  Twin twin = { .rig = rig_new ("clgmm learning-rate=0.03") };

  twin_set_input (&twin, "BGR", 83, 48);
  twin_run (&twin, 1);
  for (guint mixtures = 1; mixtures <= 8; mixtures++) {
    g_object_set (twin.rig->element, "mixtures", mixtures, NULL);
    twin_restart (&twin);
    twin_run (&twin, 60);
  }
  twin_finish (&twin);
}
GST_END_TEST;

GST_START_TEST (test_what_keeps_the_model)
{
  Twin twin = { .rig = rig_new ("clgmm") };

  twin_set_input (&twin, "BGR", 64, 48);
  twin_run (&twin, 5);
  flush_harness (twin.rig->harness);
  twin_run (&twin, 5);
  rig_set_input (twin.rig, "RGBx,framerate=5/1", 64, 48);
  twin_run (&twin, 5);
  twin_finish (&twin);
}
GST_END_TEST;

GST_START_TEST (test_freeze)
{
  g_autoptr (Rig) rig = rig_new ("clgmm");

  rig_set_input (rig, "RGB", 20, 10);
  rig_paint (rig, paint_flat, GUINT_TO_POINTER (50));
  g_object_set (rig->element, "learning-rate", 0.0, NULL);
  for (guint i = 0; i < 30; i++) {
    rig_paint (rig, paint_flat, GUINT_TO_POINTER (200));
    expect_pixel (&rig->out, 19, 9, 255);
  }

  g_object_set (rig->element, "learning-rate", 0.1, NULL);
  for (guint i = 0; i < 5; i++)
    rig_paint (rig, paint_flat, GUINT_TO_POINTER (200));
  expect_pixel (&rig->out, 19, 9, 0);
}
GST_END_TEST;

static gpointer
run_twin (gpointer data)
{
  twin_run (data, 40);
  return NULL;
}

GST_START_TEST (test_two_at_once)
{
  Twin one = { .rig = rig_new ("clgmm") },
       other = { .rig = rig_new ("clgmm learning-rate=0.1"), .frame = 500 };

  twin_set_input (&one, "NV12", 160, 120);
  twin_set_input (&other, "NV12", 121, 99);
  GThread *thread = g_thread_new ("other", run_twin, &other);
  run_twin (&one);
  g_thread_join (thread);
  twin_finish (&one);
  twin_finish (&other);
}
GST_END_TEST;

GST_START_TEST (test_bad_variances)
{
  g_autoptr (Rig) rig = rig_new ("clgmm variance-min=60.5");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, "variance-min=60.5 is above variance-max=55");
}
GST_END_TEST;

static Suite *
gmm_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clgmm");

  tcase_add_loop_test (tcase, test_formats, 0, count_formats ());
  /* Each is a compile. test_mixtures_while_playing has every number anyway. */
  for (gint i = 1; i <= 8; i++) {
    if (i == 1 || i == 4 || i == 8 || g_getenv ("CLVISION_FULL"))
      tcase_add_loop_test (tcase, test_mixtures, i, i + 1);
  }
  tcase_add_loop_test (tcase, test_settings, 0, G_N_ELEMENTS (settings));
  tcase_add_loop_test (tcase, test_outputs, 0, G_N_ELEMENTS (outputs));
  tcase_add_test (tcase, test_what_restarts_the_model);
  tcase_add_test (tcase, test_what_keeps_the_model);
  tcase_add_test (tcase, test_mixtures_while_playing);
  tcase_add_test (tcase, test_freeze);
  tcase_add_test (tcase, test_two_at_once);
  tcase_add_test (tcase, test_bad_variances);
  return suite;
}

GST_CHECK_MAIN (gmm);
