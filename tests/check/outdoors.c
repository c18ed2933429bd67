/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What clgmm method=robust promises where light, lens and camera do not stay as
 * they are. */

#include <math.h>

#include "support/rig.h"

#define WIDTH 192
#define HEIGHT 128
#define HORIZON 40

/* A plain sky above textured ground, with up to two red boxes before them. */
typedef struct {
  Box boxes[2];
  /* The ground's light is this much below 1, and @lamp adds to it on the left.
   */
  gdouble shade, lamp;
  /* The camera's turn in pixels, its zoom above 1, and the radius of its blur.
   */
  gdouble pan, tilt, zoom;
  gint blur;
} Scene;

static const Box visitor = { 120, 60, 24, 40 };

static gdouble
ground_at (gdouble x, gdouble y)
{
  gint u = floor (x / 5), v = floor (y / 5);
  gdouble across = x / 5 - u, down = y / 5 - v, level = 0;

  for (gint corner = 0; corner < 4; corner++) {
    gint right = corner % 2, below = corner / 2;

    level += noise (3, 0, u + right + 1000, v + below + 1000) % 110 *
        (right ? across : 1 - across) * (below ? down : 1 - down);
  }
  return 50 + level;
}

static gdouble
world_at (const Scene *scene, gint component, gint column, gint row)
{
  gdouble x = (column - WIDTH / 2.0) / (1 + scene->zoom) + WIDTH / 2.0 +
      scene->pan,
          y = (row - HEIGHT / 2.0) / (1 + scene->zoom) + HEIGHT / 2.0 +
      scene->tilt;

  if (y < HORIZON)
    return 170 + 20 * component;
  return ground_at (x, y) * (1 - 0.15 * component) *
      (1 - scene->shade + scene->lamp * exp (-pow (x / 60, 2)));
}

static guint
paint_scene (gint component, gint x, gint y, gconstpointer data)
{
  const Scene *scene = data;
  gdouble sum = 0;

  if (box_holds (&scene->boxes[0], x, y, 0) ||
      box_holds (&scene->boxes[1], x, y, 0))
    return component ? 20 : 220;
  for (gint dy = -scene->blur; dy <= scene->blur; dy++) {
    for (gint dx = -scene->blur; dx <= scene->blur; dx++)
      sum += world_at (scene, component, x + dx, y + dy);
  }
  return MIN (lround (sum / pow (2 * scene->blur + 1, 2)), 255);
}

static Rig *
watch (void)
{
  Rig *rig = rig_new ("clgmm method=robust");

  rig_set_input (rig, "RGB", WIDTH, HEIGHT);
  for (guint i = 0; i < 30; i++)
    rig_paint (rig, paint_scene, &(Scene){ 0 });
  return rig;
}

/* Shows @scene. Its boxes must be found, to within a pixel or two of their
 * outlines, and at most @stray other pixels. */
static void
expect (Rig *rig, Scene scene, guint stray)
{
  guint others = 0;

  rig_paint (rig, paint_scene, &scene);
  FOR_EACH_PIXEL (x, y, &rig->out) {
    if (box_holds (&scene.boxes[0], x, y, -2) ||
        box_holds (&scene.boxes[1], x, y, -2))
      expect_pixel (&rig->out, x, y, 255);
    else if (!box_holds (&scene.boxes[0], x, y, 1) &&
        !box_holds (&scene.boxes[1], x, y, 1))
      others += ref_sample (&rig->out, 0, x, y) == 255;
  }
  fail_if (others > stray, "%u stray pixels in frame %u", others, rig->pushed);
}

GST_START_TEST (test_dot_in_the_sky)
{
  g_autoptr (Rig) rig = watch ();

  /* From 6x6 on its middle also wins the vote, which must not shrink it. */
  for (gint x = 20, side = 4; side <= 8; x += 17, side++) {
    expect (rig, (Scene){ .boxes = { { x, 15, side, side } } }, 0);
    expect_pixel (&rig->out, x + 1, 16, 255);
    expect_pixel (&rig->out, x + side - 2, 13 + side, 255);
    expect_pixel (&rig->out, x, 17, 255);
  }
}
GST_END_TEST;

GST_START_TEST (test_side_by_side)
{
  g_autoptr (Rig) rig = watch ();

  expect (rig, (Scene){ .boxes = { visitor, { 90, 60, 24, 40 } } }, 0);
}
GST_END_TEST;

GST_START_TEST (test_cloud_spares_the_sky)
{
  g_autoptr (Rig) rig = watch ();

  for (gint i = 1; i <= 40; i++)
    expect (rig, (Scene){ .boxes = { visitor }, .shade = i / 80.0 }, 0);
  /* What the visitor hid has been dimmed with the rest. */
  for (guint i = 0; i < 3; i++)
    expect (rig, (Scene){ .shade = 0.5 }, 0);
}
GST_END_TEST;

GST_START_TEST (test_floodlight)
{
  g_autoptr (Rig) rig = watch ();

  for (guint i = 0; i < 5; i++)
    expect (rig, (Scene){ .lamp = 0.5 }, 0);
  expect (rig, (Scene){ .boxes = { visitor }, .lamp = 0.5 }, 0);
}
GST_END_TEST;

/* A visitor who stands through it shows that the model was not thrown away. */
GST_START_TEST (test_camera_moves)
{
  g_autoptr (Rig) rig = watch ();

  for (gint i = 1; i <= 20; i++) {
    const Scene scenes[] = {
      { .pan = 3 * i },
      { .pan = noise (1, 0, i, 0) % 13 - 6.0,
          .tilt = noise (2, 0, i, 0) % 9 - 4.0 },
      { .pan = 45 },
    };
    Scene scene = scenes[__i__];

    scene.boxes[0] = (Box){ visitor.x - scene.pan, visitor.y - scene.tilt,
      visitor.width, visitor.height };
    expect (rig, scene, 0);
  }
}
GST_END_TEST;

/* A zoom carries the model only to the nearest cell, which leaves scraps in the
 * mask: about 1% of this frame, and 2.4% at worst. */
GST_START_TEST (test_camera_zooms)
{
  g_autoptr (Rig) rig = watch ();

  for (gint i = 1; i <= 40; i++)
    expect (rig, (Scene){ .zoom = 0.008 * i }, WIDTH * HEIGHT * 3 / 100);
  expect (rig, (Scene){ .boxes = { visitor }, .zoom = 0.33 },
      WIDTH * HEIGHT * 3 / 100);
}
GST_END_TEST;

GST_START_TEST (test_focus_hunts)
{
  g_autoptr (Rig) rig = watch ();

  for (gint i = -5; i <= 5; i++)
    expect (rig, (Scene){ .blur = 3 - ABS (i) / 2 }, 0);
  expect (rig, (Scene){ .boxes = { visitor } }, 0);
}
GST_END_TEST;

GST_START_TEST (test_most_of_the_frame_is_no_light)
{
  g_autoptr (Rig) rig = watch ();

  for (guint i = 0; i < 30; i++)
    expect (
        rig, (Scene){ .boxes = { { -5, -5, WIDTH * 2 / 3, HEIGHT + 10 } } }, 0);
  expect (rig, (Scene){ 0 }, 0);
}
GST_END_TEST;

/* The seconds after which the visitor, who stands still, has faded. */
static gdouble
time_to_fade (guint rate, gboolean set)
{
  g_autoptr (Rig) rig =
      rig_new ("clgmm method=robust %s", set ? "learning-rate=0.001" : "");
  g_autofree gchar *format = g_strdup_printf ("RGB,framerate=%u/1", rate);
  const Scene scenes[] = { { .boxes = { { 0 } } },
    { .boxes = { { 8, 8, 16, 16 } } } };
  gdouble learning_rate;

  /* Writing back its value does not count as setting it. */
  g_object_get (rig->element, "learning-rate", &learning_rate, NULL);
  g_object_set (rig->element, "learning-rate", learning_rate, NULL);
  rig_set_input (rig, format, 32, 32);
  for (guint frame = 0; frame < 200 * rate; frame++) {
    GstBuffer *buffer = frame_new (&rig->in_info, PACKING_DEFAULT, NULL,
        paint_scene, &scenes[frame >= 10]);

    GST_BUFFER_PTS (buffer) = frame * GST_SECOND / rate;
    rig_process (rig, buffer);
    if (frame >= 10 && ref_sample (&rig->out, 0, 16, 16) == 0)
      return (frame - 10.0) / rate;
  }
  return INFINITY;
}

GST_START_TEST (test_learning_goes_by_time_until_it_is_set)
{
  gdouble usual = time_to_fade (30, FALSE), slow = time_to_fade (2, FALSE);

  fail_unless (usual > 60 && usual < 80, "%.1f s", usual);
  fail_unless (fabs (slow - usual) < 3, "%.1f s and %.1f s", slow, usual);
  fail_unless (isinf (time_to_fade (2, TRUE)));
}
GST_END_TEST;

static Suite *
outdoors_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "outdoors");

  tcase_add_test (tcase, test_dot_in_the_sky);
  tcase_add_test (tcase, test_side_by_side);
  tcase_add_test (tcase, test_cloud_spares_the_sky);
  tcase_add_test (tcase, test_floodlight);
  tcase_add_loop_test (tcase, test_camera_moves, 0, 3);
  tcase_add_test (tcase, test_camera_zooms);
  tcase_add_test (tcase, test_focus_hunts);
  tcase_add_test (tcase, test_most_of_the_frame_is_no_light);
  tcase_add_test (tcase, test_learning_goes_by_time_until_it_is_set);
  return suite;
}

GST_CHECK_MAIN (outdoors);
