/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Zones and lines, as properties write them. */

#include "gst/analytics/gstclshapes.h"
#include "support/stream.h"

#define ZONES GST_CL_SHAPES_ZONES
#define LINES GST_CL_SHAPES_LINES

GST_START_TEST (test_names)
{
  static const gchar *const names[] = { "front door", "2", "Tür", "門", "باب",
    "cam 1: left", "Smith, J. \"%s\"" };
  g_autoptr (GPtrArray) shapes =
      gst_cl_shapes_parse ("p", __i__ ? LINES : ZONES,
          " front door : 0,0,1,1;; 0 , 0 , .5 , 1e0 ;\nTür:0,0,1,1;門: 0,0,1,1;"
          "باب: 0,0,1,1; cam 1: left: 0,0,1,1; Smith, J. \"%s\": 0,0,1,1;",
          NULL);

  fail_unless_equals_int (shapes->len, G_N_ELEMENTS (names));
  for (guint i = 0; i < shapes->len; i++) {
    const GstClShape *shape = shapes->pdata[i];

    fail_unless_equals_string (shape->name, names[i]);
    fail_unless_equals_int (shape->count, __i__ ? 2 : 4);
  }
}
GST_END_TEST;

GST_START_TEST (test_errors)
{
  static const struct {
    GstClShapeKind kind;
    const gchar *text, *error;
  } rows[] = {
    { ZONES, "a: 0,0,x,1", "p: \"x\" in the zone \"a: 0,0,x,1\"*" },
    { ZONES, "a 0,0,1,1", "p: \"a 0\" in the zone \"a 0,0,1,1\"*" },
    { ZONES, "a:", "p: the zone \"a:\" has 0 numbers*" },
    { ZONES, ":0,0,1,1", "p: the zone \":0,0,1,1\" has no name*" },
    { ZONES, "0,0,0,1", "p: the zone \"0,0,0,1\" has no area" },
    { ZONES, "0,0,0,0,.5,.5,1,1", "p: the zone * has no area" },
    { ZONES, "a: 0,0,1,1 b: 0,0,1,1",
        "p: \"a: 0,0,1,1 b: 0,0,1,1\" is not one*" },
    { ZONES, "a b: 0,0,1,1;a b :0,0,1,.5",
        "p: the name \"a b\" is used twice*" },
    { ZONES, "2: 0,0,1,1; 0,0,1,1", "p: the name \"2\" is used twice*" },
    { ZONES, "\u00e9: 0,0,1,1; e\u0301: 0,0,1,1", "p: the name * twice*" },
    { ZONES, "\xff: 0,0,1,1", "p: * is not UTF-8" },
    { LINES, "a: 0,0,1,1,0,1",
        "p: the line \"a: 0,0,1,1,0,1\" has 6 numbers*" },
    { LINES, "320,0,320,1", "p: \"320\" in the line *from 0 to 1" },
    { LINES, ".5,.5,.5,.5", "p: the line \".5,.5,.5,.5\" has no length" },
    { LINES, "a: 0,0,1,1; a: 0,1,1,0", "p: the name \"a\" is used twice*" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (GError) error = NULL;

    fail_if (gst_cl_shapes_parse ("p", rows[i].kind, rows[i].text, &error),
        "%s", rows[i].text);
    fail_unless (g_pattern_match_simple (rows[i].error, error->message), "%s",
        error->message);
  }

  g_autoptr (GPtrArray) empty =
      gst_cl_shapes_parse ("p", GST_CL_SHAPES_COVERS, "0,0,0,1", NULL);
  fail_unless (empty != NULL);
}
GST_END_TEST;

GST_START_TEST (test_holds)
{
  g_autoptr (GPtrArray) zones = gst_cl_shapes_parse (
      "p", ZONES, "1,1,0,0; 0,0, 1,0, 1,1, 0.5,0.2, 0,1", NULL);

  fail_unless (gst_cl_zone_holds (zones->pdata[0], (GstClPoint){ 1, 1 }));
  fail_unless (gst_cl_zone_holds (zones->pdata[0], (GstClPoint){ 0, 1.2 }));
  fail_unless (gst_cl_zone_holds (zones->pdata[1], (GstClPoint){ 0.1, 0.5 }));
  fail_unless (gst_cl_zone_holds (zones->pdata[1], (GstClPoint){ 0.9, 0.2 }));
  fail_if (gst_cl_zone_holds (zones->pdata[1], (GstClPoint){ 0.5, 0.5 }));
}
GST_END_TEST;

/* Text with typing mistakes gives sound shapes or an error, never both. */
GST_START_TEST (test_any_text)
{
  static const gchar keys[] = "0.15,,;: a-e\n\xc3";
  guint taken = 0;

  for (guint seed = 0; seed < 20 * SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    gchar text[] = "gate: 0.5,0, 0.5,1; 0,0.1,1,0.5; é: 0,0,1,1";
    g_autoptr (GError) error = NULL;

    for (guint i = 0; i <= seed % 3; i++)
      text[g_rand_int_range (random, 0, sizeof text - 1)] =
          keys[g_rand_int_range (random, 0, sizeof keys)];

    g_autoptr (GPtrArray) shapes = gst_cl_shapes_parse (
        "p", seed % 2 ? LINES : GST_CL_SHAPES_COVERS, text, &error);
    fail_unless (!shapes != !error, "%s", text);
    fail_if (error && !g_utf8_validate (error->message, -1, NULL), "%s", text);
    for (guint i = 0; shapes && i < shapes->len; i++) {
      const GstClShape *shape = shapes->pdata[i];

      fail_unless (*shape->name && g_utf8_validate (shape->name, -1, NULL));
      fail_unless (seed % 2 ? shape->count == 2 : shape->count > 2);
      taken++;
    }
  }
  fail_unless (taken > 0);
}
GST_END_TEST;

static Suite *
shapes_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "shapes");

  tcase_add_loop_test (tcase, test_names, 0, 2);
  tcase_add_test (tcase, test_errors);
  tcase_add_test (tcase, test_holds);
  tcase_add_test (tcase, test_any_text);
  return suite;
}

GST_CHECK_MAIN (shapes);
