/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tampering, on what each frame says about the camera. */

#include <math.h>

#include "gst/analytics/gstcltamper.h"
#include "support/stream.h"

static const gdouble rates[] = { 30, 5, 1 };

/* The share of an ordinary view that has outlines. */
#define DETAIL 0.4

typedef struct {
  GstClTamper tamper;
  gdouble step;
  /* The messages so far, and the last one's kind. */
  guint count;
  const gchar *kind;
} Camera;

/* Frames with this much @detail, over which the view pans by a @share of its
 * width. Returns the kind of their one message, or "" if they have none. */
static const gchar *
film (Camera *camera, gdouble seconds, gdouble detail, gdouble share)
{
  guint frames = ceil (seconds / camera->step - 1e-6), before = camera->count;
  GstClFrameInfo frame = {
    .width = 640,
    .height = 360,
    .cell = 1,
    .shift_x = 640 * share / frames,
    .detail = detail,
  };

  while (frames--) {
    const gchar *kind =
        gst_cl_tamper_step (&camera->tamper, &frame, camera->step);

    camera->count += kind != NULL;
    camera->kind = kind ? kind : camera->kind;
  }
  g_assert_cmpuint (camera->count, <=, before + 1);
  return camera->count > before ? camera->kind : "";
}

static Camera
camera_at (gdouble rate)
{
  Camera camera = { .step = 1 / rate };

  fail_unless_equals_string (film (&camera, 5, DETAIL, 0), "");
  return camera;
}

GST_START_TEST (test_covered_and_clear)
{
  Camera c = camera_at (rates[__i__]);

  for (guint i = 0; i < 2; i++) {
    fail_unless_equals_string (film (&c, 1.9, 0, 0), "");
    film (&c, 3, DETAIL, 0);
    fail_unless_equals_int (c.count, 2 * i);
    fail_unless_equals_string (film (&c, 5, 0.005, 0), "covered");
    fail_unless_equals_string (film (&c, 600, 0.005, 0), "");
    fail_unless_equals_string (film (&c, 5, DETAIL, 0), "clear");
  }
}
GST_END_TEST;

GST_START_TEST (test_nightfall)
{
  Camera c = camera_at (rates[__i__]);

  fail_unless_equals_string (film (&c, 60, DETAIL / 4, 0), "");
  for (guint second = 600; second-- > 0;)
    film (&c, 1, DETAIL / 4 * second / 600, 0);
  film (&c, 5, 0, 0);
  fail_unless (c.count == 1 && g_str_equal (c.kind, "covered"));
}
GST_END_TEST;

GST_START_TEST (test_bare_wall)
{
  Camera c = { .step = 0.1 };

  film (&c, 30, 0.002, 0);
  film (&c, 30, 0, 0);
  fail_unless_equals_int (c.count, 0);
}
GST_END_TEST;

GST_START_TEST (test_moved)
{
  Camera c = camera_at (rates[__i__]);

  film (&c, 1, DETAIL, 0.25);
  film (&c, 10, DETAIL, 0);
  film (&c, 1, DETAIL, -0.25);
  film (&c, 10, DETAIL, 0);
  /* It has not come to rest. */
  film (&c, 8, DETAIL, 0.8);
  fail_unless_equals_int (c.count, 0);
  fail_unless_equals_string (film (&c, 5, DETAIL, 0), "moved");
  fail_unless_equals_string (film (&c, 60, DETAIL, 0), "");
}
GST_END_TEST;

/* The model could not follow: the view is another, or the light has gone. */
GST_START_TEST (test_jump)
{
  Camera c = camera_at (10);
  gdouble detail = __i__ ? 0 : DETAIL;
  GstClFrameInfo jump = {
    .width = 640,
    .height = 360,
    .cell = 1,
    .detail = detail,
    .restarted = TRUE,
    .jumped = TRUE,
  };

  fail_if (gst_cl_tamper_step (&c.tamper, &jump, c.step));
  fail_unless_equals_string (
      film (&c, 5, detail, 0), __i__ ? "covered" : "moved");
}
GST_END_TEST;

GST_START_TEST (test_light_comes_back)
{
  Camera c = camera_at (15);
  GstClFrameInfo jump = {
    .width = 640,
    .height = 360,
    .cell = 1,
    .detail = DETAIL,
    .restarted = TRUE,
    .jumped = TRUE,
  };

  film (&c, 0.5, 0.005, 0);
  film (&c, 0.2, DETAIL, 0);
  gst_cl_tamper_step (&c.tamper, &jump, c.step);
  film (&c, 5, DETAIL, 0);
  fail_unless_equals_int (c.count, 0);
}
GST_END_TEST;

/* `covered` and `clear` take turns, and a good view ends clear. */
GST_START_TEST (test_any_stream)
{
  guint covers = 0;

  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Stream s = stream_at (5);
    GstClTamper tamper = { 0 };
    GstClFrameInfo frame = {
      .width = 640,
      .height = 360,
      .cell = 1,
      .detail = DETAIL,
    };
    gboolean covered = FALSE;

    for (guint i = 0; i < 1400; i++) {
      if (stream_stumble (&s, random) != STREAM_FRAME)
        continue;
      if (i >= 1000)
        frame.detail = DETAIL;
      else if (g_rand_int_range (random, 0, 50) == 0)
        frame.detail = DETAIL * pow (g_rand_double (random), 4);

      const gchar *kind = gst_cl_tamper_step (&tamper, &frame, s.time.step);
      if (kind) {
        fail_unless_equals_string (kind, covered ? "clear" : "covered");
        covered = !covered;
        covers += covered;
      }
    }
    fail_if (covered, "seed %u", seed);
  }
  fail_unless (covers > SEEDS / 2);
}
GST_END_TEST;

static Suite *
tamper_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "tamper");

  tcase_add_loop_test (tcase, test_covered_and_clear, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (tcase, test_nightfall, 0, G_N_ELEMENTS (rates));
  tcase_add_test (tcase, test_bare_wall);
  tcase_add_loop_test (tcase, test_moved, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (tcase, test_jump, 0, 2);
  tcase_add_test (tcase, test_light_comes_back);
  tcase_add_test (tcase, test_any_stream);
  return suite;
}

GST_CHECK_MAIN (tamper);
