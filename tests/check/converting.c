/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What clconvert decides: caps, passing through, boxes and a scene's levels. */

#include "support/rig.h"
#include "support/shim.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* What @element makes of @input for a downstream that takes @wanted. */
static GstVideoInfo
negotiate (const gchar *element, const gchar *input, const gchar *wanted)
{
  g_autofree gchar *from =
                       g_strconcat ("video/x-raw,framerate=30/1,", input, NULL),
                   *to = g_strconcat ("video/x-raw,", wanted, NULL);
  GstHarness *harness = gst_harness_new_parse (element);
  GstVideoInfo info;

  gst_harness_set_caps_str (harness, from, to);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  fail_unless (caps && gst_video_info_from_caps (&info, caps), "%s", to);
  gst_harness_teardown (harness);
  return info;
}

GST_START_TEST (test_sizes_are_videoscales)
{
  static const gchar *const inputs[] = { "format=I420,width=1920,height=1080",
    "format=I420,width=720,height=576,pixel-aspect-ratio=16/15",
    "format=I420,width=333,height=77" };
  static const gchar *const sizes[] = { "width=640,height=480", "width=640",
    "height=360", "width=[1,500]", "height=[600,700]",
    "width=[1,320],height=[1,320]", "width={100,400}" };
  static const gchar *const shapes[] = { "", ",pixel-aspect-ratio=1/1",
    ",pixel-aspect-ratio=[1/2,1/1]" };

  for (guint i = 0; i < G_N_ELEMENTS (sizes) * G_N_ELEMENTS (shapes); i++) {
    g_autofree gchar *wanted = g_strconcat (sizes[i / 3], shapes[i % 3], NULL);
    GstVideoInfo ours = negotiate ("clconvert", inputs[__i__], wanted),
                 theirs = negotiate ("videoscale", inputs[__i__], wanted);

    fail_unless (ours.width == theirs.width && ours.height == theirs.height &&
            ours.par_n == theirs.par_n && ours.par_d == theirs.par_d,
        "%s gives %dx%d %d/%d, not %dx%d %d/%d", wanted, ours.width,
        ours.height, ours.par_n, ours.par_d, theirs.width, theirs.height,
        theirs.par_n, theirs.par_d);
  }
}
GST_END_TEST;

GST_START_TEST (test_the_format_that_loses_least)
{
  static const gchar *const rows[][3] = {
    { "NV21", "format={RGB,I420,NV21}", "NV21" },
    { "NV12", "format={GRAY8,RGB,I420}", "I420" },
    { "RGBA", "format={I420,RGB,BGRA}", "BGRA" },
    { "RGB", "format={GRAY8,NV12,Y444}", "Y444" },
    { "P010_10LE", "width=64", "NV12" },
    { "I420_10LE", "width=64", "I420" },
    { "GRAY16_LE", "width=64", "GRAY8" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autofree gchar *input =
        g_strconcat ("width=64,height=48,format=", rows[i][0], NULL);

    fail_unless_equals_string (
        negotiate ("clconvert", input, rows[i][1]).finfo->name, rows[i][2]);
  }
}
GST_END_TEST;

/* Caps that name no colorimetry mean BT.709 when large, and BT.601 when small.
 */
GST_START_TEST (test_colorimetry_outlasts_a_resize)
{
  fail_unless_equals_int (
      negotiate ("clconvert", "format=NV12,width=1920,height=1080",
          "width=640,height=360")
          .colorimetry.matrix,
      GST_VIDEO_COLOR_MATRIX_BT709);
}
GST_END_TEST;

GST_START_TEST (test_passing_through_until_a_crop)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");

  rig->unguarded = TRUE;
  rig_set_input (rig, "GRAY8", 16, 8);
  shim_arm (NULL, 0);
  rig_paint (rig, paint_noise, NULL);
  fail_unless (rig->output == rig->in.buffer);
  fail_unless_equals_int (shim_calls ("clEnqueueNDRangeKernel"), 0);

  /* The caps stay the same. */
  g_object_set (
      rig->element, "video-direction", GST_VIDEO_ORIENTATION_180, NULL);
  rig_paint (rig, paint_noise, NULL);
  expect_pixel (&rig->out, 0, 0, ref_luma (&rig->in, 15, 7));

  g_object_set (rig->element, "video-direction", 0, "left", 5, NULL);
  rig_paint (rig, paint_noise, NULL);
  fail_unless_equals_int (rig->out.info.width, 11);

  g_object_set (rig->element, "right", 11, NULL);
  rig_paint (rig, paint_noise, NULL);
  rig_expect_warning (
      rig, "left=5 and right=11 leave nothing of a width of 16*");
  expect_pixel (&rig->out, 10, 0, ref_luma (&rig->in, 15, 0));

  /* A padded frame must not reach a downstream that knows no strides. */
  g_object_set (rig->element, "left", 0, "right", 0, NULL);
  rig->pushed = PACKING_PADDED;
  rig_paint (rig, paint_noise, NULL);
  fail_unless_equals_int (gst_buffer_get_size (rig->output), 16 * 8);
  expect_pixel (&rig->out, 15, 7, ref_luma (&rig->in, 15, 7));
}
GST_END_TEST;

GST_START_TEST (test_wrong_settings)
{
  static const gchar *const rows[][2] = {
    { "top=4 bottom=4", "top=4 and bottom=4 leave nothing of a height of 8" },
    { "black-level=9 white-level=9",
        "black-level=9 is not below white-level=9" },
    { "video-direction=custom", "video-direction=custom*" },
  };
  g_autoptr (Rig) rig = rig_new ("clconvert %s", rows[__i__][0]);

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, rows[__i__][1]);
}
GST_END_TEST;

GST_START_TEST (test_the_tagged_direction)
{
  g_autoptr (Rig) rig = rig_new ("clconvert video-direction=auto");
  g_autofree gchar *orientation = NULL;
  GstTagList *tags;

  fail_unless (GST_IS_VIDEO_DIRECTION (rig->element));
  rig_set_input (rig, "GRAY8,pixel-aspect-ratio=2/1", 16, 8);
  gst_harness_push_event (rig->harness,
      gst_event_new_tag (
          gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, "rotate-90", NULL)));
  rig_paint (rig, paint_noise, NULL);
  fail_unless (rig->out.info.width == 8 && rig->out.info.par_d == 2);
  expect_pixel (&rig->out, 7, 0, ref_luma (&rig->in, 0, 0));

  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (rig->harness->sinkpad, GST_EVENT_TAG, 0);
  gst_event_parse_tag (event, &tags);
  gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
  fail_unless_equals_string (orientation, "rotate-0");
}
GST_END_TEST;

static void
add_box (GstBuffer *buffer, gint id, Box box, const gchar *params)
{
  GstVideoRegionOfInterestMeta *meta =
      gst_buffer_add_video_region_of_interest_meta (
          buffer, "person", box.x, box.y, box.width, box.height);
  g_auto (GStrv) texts = g_strsplit (params, "|", -1);

  meta->id = id;
  for (guint i = 0; texts[i]; i++)
    gst_video_region_of_interest_meta_add_param (
        meta, gst_structure_new_from_string (texts[i]));
}

static void
expect_param (GstVideoRegionOfInterestMeta *meta, const gchar *text)
{
  g_autoptr (GstStructure) wanted = gst_structure_new_from_string (text);
  GstStructure *got = gst_video_region_of_interest_meta_get_param (
      meta, gst_structure_get_name (wanted));
  g_autofree gchar *printed = got ? gst_structure_to_string (got) : NULL;

  fail_unless (got && gst_structure_is_equal (got, wanted), "%s", printed);
}

/* What is left is 80x40. It is turned to 40x80, and halved. */
GST_START_TEST (test_boxes_move)
{
  g_autoptr (Rig) rig =
      rig_new ("clconvert left=20 top=10 video-direction=90r");
  GstVideoRegionOfInterestMeta *box;

  rig_set_input (rig, "GRAY8", 100, 50);
  gst_harness_set_sink_caps_str (
      rig->harness, "video/x-raw,width=20,height=40");
  GstBuffer *frame = frame_new (&rig->in_info, 0, NULL, NULL, NULL);
  GST_BUFFER_PTS (frame) = 9;
  add_box (frame, 0, (Box){ .width = 20, .height = 50 }, "object_id,id=6");
  add_box (frame, 1, (Box){ .x = 40, .y = 20, .width = 20, .height = 10 },
      "object_id,id=7|classification,label=dog|detection,x_min=0.4,area=(uint)"
      "100|track,vx=8.0,vy=2.0,own=1,path=(guint64)<<9,20,10,4,4>>");
  add_box (frame, 2, (Box){ .x = 10, .width = 15, .height = 15 }, "");
#ifdef HAVE_ANALYTICS
  GstAnalyticsRelationMeta *meta =
      gst_buffer_add_analytics_relation_meta (frame);
  GstAnalyticsMtd gone, detection, track;
  Box b;
  gfloat confidence;

  gst_analytics_relation_meta_add_od_mtd (meta, 0, 0, 0, 20, 50, 1, &gone);
  gst_analytics_relation_meta_add_od_mtd (
      meta, 0, 40, 20, 20, 10, 1, &detection);
  gst_analytics_relation_meta_add_tracking_mtd (meta, 7, 0, &track);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, track.id);
#endif
  rig_process (rig, frame);

  fail_if (gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0));
  box = gst_buffer_get_video_region_of_interest_meta_id (rig->output, 1);
  fail_unless (box->x == 10 && box->y == 10 && box->w == 5 && box->h == 10);
  fail_unless_equals_string (g_quark_to_string (box->roi_type), "person");
  expect_param (box, "object_id,id=7");
  expect_param (box, "classification,label=dog");
  expect_param (box, "detection,x_min=0.5,area=(uint)25");
  expect_param (box, "track,vx=-1.0,vy=4.0,own=1,path=(guint64)<<9,18,0,2,2>>");
  box = gst_buffer_get_video_region_of_interest_meta_id (rig->output, 2);
  fail_unless (box->x == 17 && box->y == 0 && box->w == 3 && box->h == 3);
#ifdef HAVE_ANALYTICS
  meta = gst_buffer_get_analytics_relation_meta (rig->output);
  fail_unless_equals_int (gst_analytics_relation_get_length (meta), 2);
  fail_unless (gst_analytics_relation_meta_get_od_mtd (meta, 0, &detection));
  gst_analytics_od_mtd_get_location (
      &detection, &b.x, &b.y, &b.width, &b.height, &confidence);
  fail_unless (b.x == 10 && b.y == 10 && b.width == 5 && b.height == 10);
  fail_unless_equals_int (gst_analytics_relation_meta_get_relation (meta, 0, 1),
      GST_ANALYTICS_REL_TYPE_RELATE_TO);
#endif
}
GST_END_TEST;

/* A thermal camera's counts: a slope across the scene, with noise and dead
 * pixels, and a walker who is warmer than all of it. */
typedef struct {
  guint base, slope, frame;
  Box walker;
} Thermal;

static guint
paint_thermal (gint component, gint x, gint y, gconstpointer data)
{
  const Thermal *t = data;
  guint spot = noise (7, 0, x, y);

  if (spot % 500 == 0)
    return spot & 1024 ? G_MAXUINT16 : 0;
  return t->base + t->slope * x + noise (t->frame, 0, x, y) % 9 +
      (box_holds (&t->walker, x, y, 0) ? 64 * t->slope + 300 : 0);
}

/* The mean of a column of the output. */
static gdouble
film (Rig *rig, Thermal *scene, gint x)
{
  gdouble sum = 0;

  scene->frame++;
  rig_paint (rig, paint_thermal, scene);
  for (gint y = 0; y < 48; y++)
    sum += ref_luma (&rig->out, x, y);
  return sum / 48;
}

GST_START_TEST (test_levels_follow_slowly)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");
  Thermal scene = { .base = 29000, .slope = 10 };

  rig_set_input (rig, "GRAY16_LE", 64, 48);
  gdouble cold = film (rig, &scene, 1), warm = film (rig, &scene, 62);
  fail_unless (
      cold > 10 && warm < 245 && warm - cold > 60, "%g, %g", cold, warm);

  /* A fifth of the scene changes what would be found, but for two seconds that
   * shows by two levels at most. */
  scene.walker = (Box){ .x = 20, .width = 13, .height = 48 };
  for (guint i = 0; i < 60; i++)
    fail_unless (film (rig, &scene, 21) > warm + 20);
  fail_unless (ABS (film (rig, &scene, 62) - warm) < 2.5);
  for (guint i = 0; i < 600; i++)
    film (rig, &scene, 62);
  fail_unless (film (rig, &scene, 62) < warm - 5);

  /* A calibration shifts every count, which must not leave it blind. */
  scene = (Thermal){ .base = 8000, .slope = 10, .frame = scene.frame };
  fail_unless (ABS (film (rig, &scene, 62) - warm) < 25);
}
GST_END_TEST;

GST_START_TEST (test_an_even_scenes_noise_stays_small)
{
  g_autoptr (Rig) rig = rig_new ("clconvert");
  Thermal scene = { .base = 7000 };

  rig_set_input (rig, "GRAY16_LE", 64, 48);
  film (rig, &scene, 0);
  FOR_EACH_PIXEL (x, y, &rig->out) {
    if (ABS (ref_luma (&rig->in, x, y) - 7000) < 10)
      expect_sample (&rig->out, 0, x, y, 128, 5);
  }

  g_object_set (rig->element, "black-level", 7004, NULL);
  fail_unless (film (rig, &scene, 0) < 10);
}
GST_END_TEST;

static Suite *
converting_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "converting");

  tcase_add_loop_test (tcase, test_sizes_are_videoscales, 0, 3);
  tcase_add_test (tcase, test_the_format_that_loses_least);
  tcase_add_test (tcase, test_colorimetry_outlasts_a_resize);
  tcase_add_test (tcase, test_passing_through_until_a_crop);
  tcase_add_loop_test (tcase, test_wrong_settings, 0, 3);
  tcase_add_test (tcase, test_the_tagged_direction);
  tcase_add_test (tcase, test_boxes_move);
  tcase_add_test (tcase, test_levels_follow_slowly);
  tcase_add_test (tcase, test_an_even_scenes_noise_stays_small);
  return suite;
}

GST_CHECK_MAIN (converting);
