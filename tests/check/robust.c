/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clgmm method=robust has no reference, so these test what it promises. */

#include "support/rig.h"

/* A textured background with a box on it. */
typedef struct {
  Box box;
  /* The box's stored components, where 0 lets the background's through. */
  guint paint[3];
  /* Percentages of the background's brightness, where 0 stands for 100. */
  guint light, light_in_box;
  /* Of the noise. */
  guint seed;
  gboolean grey;
  const GstVideoFormatInfo *format;
} Scene;

static const Scene empty = { 0 };
static const Scene visited = { .box = { 32, 24, 40, 32 },
  .paint = { 220, 40, 200 } };

static guint
paint_scene (gint component, gint x, gint y, gconstpointer data)
{
  const Scene *scene = data;
  gint c = scene->grey ? 0 : component;

  if (component > 2)
    return 255;
  if (scene->grey && component > 0 &&
      GST_VIDEO_FORMAT_INFO_IS_YUV (scene->format))
    return 128;

  x <<= scene->format->w_sub[component];
  y <<= scene->format->h_sub[component];
  gboolean inside = box_holds (&scene->box, x, y, 0);
  guint light =
      inside && scene->light_in_box ? scene->light_in_box : scene->light;
  guint value = 80 + 25 * c + noise (1, 0, x / 4, y / 4) % 24;

  value = inside && scene->paint[c] ? scene->paint[c] :
                                      value * (light ? light : 100) / 100;
  return value + (scene->seed ? noise (scene->seed, c, x, y) % 9 : 0);
}

static void
show (Rig *rig, Scene scene, guint frames)
{
  scene.format = rig->in_info.finfo;
  for (guint i = 0; i < frames; i++)
    rig_paint (rig, paint_scene, &scene);
}

/* An element that has seen a small, empty scene. */
static Rig *
watch (const gchar *properties)
{
  Rig *rig = rig_new ("clgmm method=robust %s", properties);

  rig_set_input (rig, "RGB", 131, 97);
  show (rig, empty, 5);
  return rig;
}

/* Corners are rounded within this many cells. */
#define ROUNDING 4

static gboolean
is_corner (const Box *box, gint x, gint y, gint size)
{
  return box_holds (box, x, y, 0) &&
      MIN (x - box->x, box->x + box->width - 1 - x) < size &&
      MIN (y - box->y, box->y + box->height - 1 - y) < size;
}

static void
expect_box (Rig *rig, Box box, gint value)
{
  FOR_EACH_PIXEL (x, y, &rig->out) {
    if (!is_corner (&box, x, y, ROUNDING))
      expect_pixel (&rig->out, x, y, box_holds (&box, x, y, 0) ? value : 0);
  }
}

static void
expect_nothing (Rig *rig)
{
  expect_box (rig, empty.box, 0);
}

static void
expect_same (Rig *rig, Rig *twin)
{
  FOR_EACH_PIXEL (x, y, &rig->out)
    expect_pixel (&rig->out, x, y, ref_sample (&twin->out, 0, x, y));
}

/* A grey scene is the same picture in every format. */
GST_START_TEST (test_formats_agree)
{
  const gchar *name = picture_formats[__i__];
  gboolean yuv = GST_VIDEO_FORMAT_INFO_IS_YUV (
      gst_video_format_get_info (gst_video_format_from_string (name)));
  g_autofree gchar *format =
      g_strconcat (name, yuv ? ",colorimetry=1:4:0:0" : "", NULL);
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust");
  g_autoptr (Rig) twin = rig_new ("clgmm method=robust");
  guint found = 0;

  for (guint i = 0; i < G_N_ELEMENTS (awkward_sizes); i++) {
    Size size = awkward_sizes[i];

    /* The lowest frame whose cells are larger than pixels is enough. */
    size.height = MIN (size.height, 200000 / size.width + 2);
    rig_set_input (rig, format, size.width, size.height);
    rig_set_input (twin, "GRAY8", size.width, size.height);
    for (gint frame = 0; frame < 3; frame++) {
      /* It touches the last row and the last column. */
      Scene scene = {
        .box = { size.width - frame * size.width / 5, size.height / 3,
            size.width, size.height },
        .paint = { 220 },
        .seed = frame + 1,
        .grey = TRUE,
      };

      show (rig, scene, 1);
      show (twin, scene, 1);
      expect_same (rig, twin);
      if (frame == 0)
        expect_nothing (rig);
    }
    found += ref_sample (&rig->out, 0, size.width - 1, size.height - 1) == 255;
  }
  fail_unless (found >= 3);
}
GST_END_TEST;

GST_START_TEST (test_every_component_counts)
{
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust");

  rig_set_input (rig, picture_formats[__i__], 131, 97);
  show (rig, empty, 3);
  for (guint c = 0; c < MIN (3, GST_VIDEO_INFO_N_COMPONENTS (&rig->in_info));
       c++) {
    Scene scene = { .box = visited.box };

    scene.paint[c] = 230;
    show (rig, scene, 1);
    expect_box (rig, scene.box, 255);
    show (rig, empty, 1);
    expect_nothing (rig);
  }
}
GST_END_TEST;

/* In a large frame, outlines are right to a pixel, not just to a cell. */
GST_START_TEST (test_large_frames)
{
  static const Size sizes[] = { { 641, 479 }, { 1283, 721 } };
  const Scene scene = {
    .box = { 101, 51, 202, 154 },
    .paint = { 220 },
    .grey = TRUE,
  };
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust");
  gint side = 2 << __i__;

  rig_set_input (
      rig, __i__ ? "NV12" : "BGRx", sizes[__i__].width, sizes[__i__].height);
  show (rig, (Scene){ .grey = TRUE }, 2);
  show (rig, scene, 1);
  FOR_EACH_PIXEL (x, y, &rig->out) {
    if (!box_holds (&scene.box, x, y, 1))
      expect_pixel (&rig->out, x, y, 0);
    else if (box_holds (&scene.box, x, y, -1) &&
        !is_corner (&scene.box, x, y, (ROUNDING + 1) * side))
      expect_pixel (&rig->out, x, y, 255);
  }
}
GST_END_TEST;

GST_START_TEST (test_outputs)
{
  static const gchar *const outputs[] = { "output=background",
    "output=remove-foreground", "output=cutout" };
  g_autoptr (Rig) rig = watch (outputs[__i__]);
  Scene behind = { .format = rig->in_info.finfo };
  gboolean cutout = __i__ == 2;

  show (rig, visited, 3);
  FOR_EACH_PIXEL (x, y, &rig->out) {
    if (is_corner (&visited.box, x, y, ROUNDING))
      continue;
    for (gint c = 0; c < 3; c++) {
      if (ref_sample (&rig->out, c, x, y) !=
          (cutout ? ref_sample (&rig->in, c, x, y) :
                    (gint) paint_scene (c, x, y, &behind)))
        fail ("Component %d of (%d, %d) is wrong", c, x, y);
    }
    if (ref_sample (&rig->out, 3, x, y) !=
        (cutout && !box_holds (&visited.box, x, y, 0) ? 0 : 255))
      fail ("The alpha of (%d, %d) is wrong", x, y);
  }
}
GST_END_TEST;

GST_START_TEST (test_shadows)
{
  const Scene shaded = { .box = visited.box, .light_in_box = 60 };
  g_autoptr (Rig) rig = watch ("shadow-value=77");

  show (rig, shaded, 10);
  FOR_EACH_PIXEL (x, y, &rig->out) {
    gint value = ref_sample (&rig->out, 0, x, y);

    if (box_holds (&shaded.box, x, y, -ROUNDING))
      expect_pixel (&rig->out, x, y, 77);
    else if (value != 0 && (value != 77 || !box_holds (&shaded.box, x, y, 0)))
      fail ("(%d, %d) is %d", x, y, value);
  }
}
GST_END_TEST;

GST_START_TEST (test_shadows_refused)
{
  g_autoptr (Rig) rig =
      watch (__i__ ? "shadow-threshold=0.9" : "detect-shadows=false");

  show (rig, (Scene){ .box = visited.box, .light_in_box = 60 }, 1);
  expect_box (rig, visited.box, 255);
}
GST_END_TEST;

GST_START_TEST (test_stopped_object_stays)
{
  g_autoptr (Rig) rig = watch ("");

  show (rig, visited, 300);
  expect_box (rig, visited.box, 255);
  show (rig, empty, 1);
  expect_nothing (rig);

  g_object_set (rig->element, "learning-rate", 0.2, NULL);
  show (rig, visited, 30);
  expect_nothing (rig);
}
GST_END_TEST;

GST_START_TEST (test_ghost_goes)
{
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust");

  rig_set_input (rig, "RGB", 131, 97);
  show (rig, visited, 20);
  show (rig, empty, 1);
  expect_box (rig, visited.box, 255);
  show (rig, empty, 10);
  expect_nothing (rig);
}
GST_END_TEST;

GST_START_TEST (test_light_switch)
{
  g_autoptr (Rig) rig = watch ("");
  Scene scene = { .light = __i__ ? 150 : 30 };

  for (guint i = 0; i < 5; i++) {
    show (rig, scene, 1);
    expect_nothing (rig);
  }
  scene = (Scene){
    .box = visited.box,
    .paint = { 20, 250, 20 },
    .light = scene.light,
  };
  show (rig, scene, 1);
  expect_box (rig, scene.box, 255);
}
GST_END_TEST;

/* Neither a ghost nor a change of light is learnt. */
GST_START_TEST (test_freeze)
{
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust learning-rate=0");

  rig_set_input (rig, "RGB", 131, 97);
  show (rig, visited, 1);
  show (rig, empty, 30);
  expect_box (rig, visited.box, 255);
  show (rig, (Scene){ .light = 160 }, 5);
  expect_pixel (&rig->out, 100, 80, 255);
  show (rig, visited, 1);
  expect_nothing (rig);
}
GST_END_TEST;

GST_START_TEST (test_restart)
{
  g_autoptr (Rig) rig = watch ("");

  if (__i__ == 0) {
    g_signal_emit_by_name (rig->element, "reset");
  } else if (__i__ == 1) {
    g_object_set (rig->element, "mixtures", 2, NULL);
  } else if (__i__ == 2) {
    rig_set_input (rig, "GRAY8", 131, 97);
  } else {
    gst_util_set_object_arg (G_OBJECT (rig->element), "method", "mog2");
    show (rig, visited, 1);
    expect_nothing (rig);
    gst_util_set_object_arg (G_OBJECT (rig->element), "method", "robust");
  }
  for (guint i = 0; i < 2; i++) {
    show (rig, visited, 1);
    expect_nothing (rig);
  }
  show (rig, empty, 1);
  expect_box (rig, visited.box, 255);
}
GST_END_TEST;

/* The twin has a past, and other packings, which must leave no trace. */
GST_START_TEST (test_repeatable)
{
  g_autoptr (Rig) rig = rig_new ("clgmm method=robust");
  g_autoptr (Rig) twin = watch ("");
  guint seen[256] = { 0 };

  rig_set_input (rig, "RGB", 131, 97);
  show (twin, visited, 8);
  g_signal_emit_by_name (twin->element, "reset");
  for (gint frame = 0; frame < 40; frame++) {
    Scene scene = {
      .box = { 3 * frame, frame, 30, 40 },
      .paint = { frame % 8 < 4 ? 200 : 0 },
      .light = 100 + frame,
      .light_in_box = 60,
      .seed = frame + 1,
    };

    show (rig, scene, 1);
    show (twin, scene, 1);
    expect_same (rig, twin);
    FOR_EACH_PIXEL (x, y, &rig->out)
      seen[ref_sample (&rig->out, 0, x, y)]++;
  }
  fail_unless (seen[128] > 0 && seen[255] > 0);
  fail_unless_equals_int (seen[0] + seen[128] + seen[255], 40 * 131 * 97);
}
GST_END_TEST;

static Suite *
robust_suite (void)
{
  Suite *suite;
  TCase *tc = suite_with_context (&suite, "robust");

  tcase_add_loop_test (tc, test_formats_agree, 0, count_formats ());
  tcase_add_loop_test (tc, test_every_component_counts, 0, count_formats ());
  tcase_add_loop_test (tc, test_large_frames, 0, 2);
  tcase_add_loop_test (tc, test_outputs, 0, 3);
  tcase_add_test (tc, test_shadows);
  tcase_add_loop_test (tc, test_shadows_refused, 0, 2);
  tcase_add_test (tc, test_stopped_object_stays);
  tcase_add_test (tc, test_ghost_goes);
  tcase_add_loop_test (tc, test_light_switch, 0, 2);
  tcase_add_test (tc, test_freeze);
  tcase_add_loop_test (tc, test_restart, 0, 4);
  tcase_add_test (tc, test_repeatable);
  return suite;
}

GST_CHECK_MAIN (robust);
