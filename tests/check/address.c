/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How the program reads a camera's URI. Nothing here connects to anything. */

#include "support/suite.h"
#include "gstcladdress.h"

static const struct {
  const gchar *typed, *escaped, *shown;
} clear[] = {
  { "rtsp://camera.example/a", "rtsp://camera.example/a",
      "rtsp://camera.example/a" },
  { "RTSP://me:Pw@camera.example:554/A", "rtsp://me:Pw@camera.example:554/A",
      "RTSP://me:***@camera.example:554/A" },
  { "rtsp://me:se/cret@camera.example/a",
      "rtsp://me:se%2Fcret@camera.example/a",
      "rtsp://me:***@camera.example/a" },
  { "rtsp://me:s@c:t@camera.example", "rtsp://me:s%40c%3At@camera.example",
      "rtsp://me:***@camera.example" },
  { "rtsp://me:a @#/?%@camera.example/a",
      "rtsp://me:a%20%40%23%2F%3F%25@camera.example/a",
      "rtsp://me:***@camera.example/a" },
  { "rtsp://me@home.example:pw@camera.example/a",
      "rtsp://me%40home.example:pw@camera.example/a",
      "rtsp://me@home.example:***@camera.example/a" },
  { "rtsp://me:a%40b%2541@camera.example/a",
      "rtsp://me:a%40b%2541@camera.example/a",
      "rtsp://me:***@camera.example/a" },
  { "rtsp://me:pw@[2001:db8::1]:554/a", "rtsp://me:pw@[2001:db8::1]:554/a",
      "rtsp://me:***@[2001:db8::1]:554/a" },
  /* This may be a user name and a password whose colon has slipped. */
  { "rtsp://me@camera.example/a", "rtsp://me@camera.example/a",
      "rtsp://***@camera.example/a" },
  { "rtsp://camera.example/a?to=x@y.example",
      "rtsp://camera.example/a?to=x@y.example",
      "rtsp://camera.example/a?to=x@y.example" },
  { "rtsp://192.0.2.1:554/a?to=x@y.example",
      "rtsp://192.0.2.1:554/a?to=x@y.example",
      "rtsp://192.0.2.1:554/a?to=x@y.example" },
  { "rtsp://camera.example/a?pwd=x@y", "rtsp://camera.example/a?pwd=x@y",
      "rtsp://camera.example/a?pwd=***" },
  { "udp://@:5000", "udp://@:5000", "udp://@:5000" },
  { "v4l2:///dev/video0", "v4l2:///dev/video0", "v4l2:///dev/video0" },
};

static const struct {
  const gchar *typed, *cure;
} unclear[] = {
  { "rtsp://me:secret@camera.example/a?to=x@other.example", "%40" },
  { "rtsp://me:secret@camera.example?to=x@other.example/a", "%40" },
  { "rtsp://me:123/secret@camera.example/a", "%2F" },
  { "rtsp://me:/secret@camera.example/a", "%2F" },
  { "rtsp://me:12#secret@camera.example/a", "%23" },
  { "rtsp://me:p@ss/secret@camera.example/a", "%2F" },
  { "rtsp://me:secret%41@camera.example/a", "%25" },
};

GST_START_TEST (test_one_reading)
{
  g_autofree gchar *escaped =
      gst_cl_address_escape (clear[__i__].typed, NULL, NULL, NULL);
  g_autofree gchar *shown = gst_cl_address_hide (clear[__i__].typed);

  fail_unless_equals_string (escaped, clear[__i__].escaped);
  fail_unless_equals_string (shown, clear[__i__].shown);
}
GST_END_TEST

GST_START_TEST (test_two_readings)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *shown = gst_cl_address_hide (unclear[__i__].typed);

  fail_if (gst_cl_address_escape (unclear[__i__].typed, NULL, NULL, &error));
  fail_unless (strstr (error->message, unclear[__i__].cure));
  fail_if (strstr (error->message, "secret") || strstr (shown, "secret"));
}
GST_END_TEST

static gchar *
draw_text (GRand *random)
{
  static const gchar marks[] = "a1:@/?#% 41[]";
  gchar *text = g_malloc0 (9);

  for (gint i = g_rand_int_range (random, 0, 8); i >= 0; i--)
    text[i] = marks[g_rand_int_range (random, 0, sizeof marks - 1)];
  return text;
}

/* Whatever the password, it is hidden, and goes to no host but the camera. */
GST_START_TEST (test_any_password)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint accepted = 0;

  for (guint i = 0; i < 1000; i++) {
    g_autofree gchar *password = draw_text (random), *user = draw_text (random);
    g_autofree gchar *typed =
        g_strdup_printf ("rtsp://me:%s@camera.example/a", password);
    g_autofree gchar *escaped = gst_cl_address_escape (typed, NULL, NULL, NULL);
    g_autofree gchar *shown = gst_cl_address_hide (typed);
    g_autofree gchar *keyed = gst_cl_address_escape (
        "rtsp://old:one@camera.example/a", user, password, NULL);
    g_autoptr (GUri) from_keys =
        g_uri_parse (keyed, G_URI_FLAGS_HAS_PASSWORD, NULL);
    g_autoptr (GUri) uri =
        escaped ? g_uri_parse (escaped, G_URI_FLAGS_ENCODED, NULL) : NULL;

    fail_unless_equals_string (shown, "rtsp://me:***@camera.example/a");
    fail_unless_equals_string (g_uri_get_user (from_keys), user);
    fail_unless_equals_string (g_uri_get_password (from_keys), password);
    fail_unless (!escaped ||
            (uri && g_str_equal (g_uri_get_host (uri), "camera.example")),
        "%s", typed);
    accepted += escaped != NULL;
  }
  fail_unless (accepted > 500);
}
GST_END_TEST

static Suite *
address_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "address");

  tcase_add_loop_test (tcase, test_one_reading, 0, G_N_ELEMENTS (clear));
  tcase_add_loop_test (tcase, test_two_readings, 0, G_N_ELEMENTS (unclear));
  tcase_add_test (tcase, test_any_password);
  return suite;
}

GST_CHECK_MAIN (address);
