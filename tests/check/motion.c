/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clmotion's boxes, events and gate, on clean frames. */

#include "rig.h"

typedef struct {
  const GstVideoInfo *info;
  Box box;
} Scene;

/* Texture, with a flat object of another colour. */
static guint
paint_scene (gint component, gint x, gint y, gconstpointer data)
{
  const Scene *scene = data;

  x <<= scene->info->finfo->w_sub[component];
  y <<= scene->info->finfo->h_sub[component];
  if (box_holds (&scene->box, x, y, 0))
    return component ? 40 + 90 * component : 230;
  return component ? 110 : 70 + noise (1, 0, x / 6, y / 6) % 40;
}

#define FRAME_TIME(n) ((GstClockTime) (n) *GST_SECOND / 25)

static Box
box_at (const Rig *rig, guint frame)
{
  gint width = rig->in_info.width, height = rig->in_info.height;

  return (Box){ width / 2 + frame % 8 * width / 40, height / 4, width / 5,
    height / 3 };
}

static gboolean untimed;

/* One frame for each character: the object is there on '#', and not on '.'. */
static void
play (Rig *rig, const gchar *script)
{
  for (; *script; script++, rig->pushed++) {
    Scene scene = { &rig->in_info,
      *script == '#' ? box_at (rig, rig->pushed) : (Box){ 0 } };
    GstBuffer *buffer = frame_new (&rig->in_info, rig->pushed % PACKING_COUNT,
        rig->pushed % 2 ? rig->allocator : NULL, paint_scene, &scene);

    GST_BUFFER_PTS (buffer) =
        untimed ? GST_CLOCK_TIME_NONE : FRAME_TIME (rig->pushed);
    GST_BUFFER_DURATION (buffer) =
        untimed ? GST_CLOCK_TIME_NONE : FRAME_TIME (1);
    fail_unless_equals_int (
        gst_harness_push (rig->harness, buffer), GST_FLOW_OK);
  }
}

#define SETTLE "...................."
#define START 20

static Rig *
settled_rig (const gchar *properties)
{
  Rig *rig = rig_new ("clmotion report=regions %s", properties);

  rig_set_input (rig, "I420,framerate=25/1", 160, 120);
  play (rig, SETTLE);
  return rig;
}

/* Pops the next message, which is of @kind at frame number @frame, or absent if
 * @kind is NULL. */
static void
expect_message (Rig *rig, const gchar *kind, guint frame)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
  guint64 pts, running_time, stream_time;

  fail_unless_equals_int (message != NULL, kind != NULL);
  if (!message || !kind)
    return;

  const GstStructure *s = gst_message_get_structure (message);
  fail_unless (gst_structure_has_name (s, "motion"));
  fail_unless_equals_string (
      gst_structure_nth_field_name (s, gst_structure_n_fields (s) - 1), kind);
  fail_unless (gst_structure_get (s, kind, G_TYPE_UINT64, &pts, "running-time",
      G_TYPE_UINT64, &running_time, "stream-time", G_TYPE_UINT64, &stream_time,
      NULL));
  fail_unless_equals_uint64 (running_time, FRAME_TIME (frame));
  fail_unless_equals_uint64 (pts, untimed ? GST_CLOCK_TIME_NONE : running_time);
  fail_unless_equals_uint64 (stream_time, pts);

  const GValue *boxes = gst_structure_get_value (s, "boxes");
  fail_unless_equals_int (
      boxes != NULL, !g_str_equal (kind, "motion_finished"));
  if (boxes) {
    const GValue *box = gst_value_array_get_value (boxes, 0);

    fail_unless_equals_int (gst_value_array_get_size (box), 4);
    fail_unless (ABS (g_value_get_int (gst_value_array_get_value (box, 0)) -
                     box_at (rig, frame).x) <= 3);
  }
}

GST_START_TEST (test_min_frames_and_gap)
{
  untimed = __i__;
  g_autoptr (Rig) rig =
      settled_rig ("min-frames=4 gap=0.2 post-all-motion=true");

  play (rig, "###.###");
  expect_message (rig, NULL, 0);
  play (rig, "##....#....");
  expect_message (rig, "motion_begin", START + 4);
  expect_message (rig, "motion", START + 8);
  expect_message (rig, "motion", START + 13);
  expect_message (rig, NULL, 0);
  play (rig, ".");
  expect_message (rig, "motion_finished", START + 13);
  untimed = FALSE;
}
GST_END_TEST;

GST_START_TEST (test_no_gap_at_all)
{
  g_autoptr (Rig) rig = settled_rig ("min-frames=1 gap=0");

  play (rig, "###.");
  expect_message (rig, "motion_begin", START);
  expect_message (rig, "motion_finished", START + 2);
  expect_message (rig, NULL, 0);
}
GST_END_TEST;

GST_START_TEST (test_what_finishes_an_event)
{
  g_autoptr (Rig) rig = settled_rig ("");

  play (rig, "####.");
  expect_message (rig, "motion_begin", START);
  gst_harness_push_event (
      rig->harness, gst_event_new_gap (FRAME_TIME (START + 5), GST_SECOND));
  expect_message (rig, NULL, 0);

  if (__i__ == 0) {
    gst_harness_push_event (rig->harness, gst_event_new_eos ());
  } else if (__i__ == 1) {
    flush_harness (rig->harness);
  } else if (__i__ == 2) {
    g_signal_emit_by_name (rig->element, "reset");
  } else if (__i__ == 3) {
    gst_element_set_state (rig->element, GST_STATE_READY);
  } else if (__i__ == 4) {
    gst_harness_push_event (
        rig->harness, gst_event_new_gap (FRAME_TIME (START + 30), GST_SECOND));
  } else {
    /* A camera that sends nothing while nothing moves. */
    rig->pushed += 100;
    play (rig, "#");
    expect_message (rig, NULL, 0);
    play (rig, ".");
  }
  expect_message (rig, "motion_finished", START + 3);
  gst_element_set_state (rig->element, GST_STATE_READY);
  expect_message (rig, NULL, 0);
}
GST_END_TEST;

GST_START_TEST (test_gate)
{
  g_autoptr (Rig) rig = settled_rig ("gate=true gap=0.2");
  static const guint gaps[] = { 0, 25, 49, 74 };
  guint seen = 0;

  play (rig, SETTLE "#####" SETTLE SETTLE);
  fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 7);
  g_autoptr (GstBuffer) passed = gst_harness_pull (rig->harness);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (passed), FRAME_TIME (42));

  for (GstEvent *event; (event = gst_harness_try_pull_event (rig->harness));
       gst_event_unref (event)) {
    GstClockTime time;

    if (GST_EVENT_TYPE (event) == GST_EVENT_GAP) {
      gst_event_parse_gap (event, &time, NULL);
      fail_unless (
          seen < G_N_ELEMENTS (gaps) && time == FRAME_TIME (gaps[seen++]));
    }
  }
  fail_unless_equals_int (seen, G_N_ELEMENTS (gaps));
}
GST_END_TEST;

GST_START_TEST (test_zones)
{
  static const struct {
    const gchar *zones;
    gboolean counts;
  } rows[] = {
    { "0.45,0.2,1,0.65", FALSE },
    { " 1 , .65 , 4.5e-1 , 0.2 ; ", FALSE },
    { "0,0,0.4,1", TRUE },
    { "0,0,0.1,0.1;\n0.05,0, 1,0, 1,1, 0.8,1", FALSE },
    { "0,0, 0,1, 0.6,1", TRUE },
    /* Zones that overlap do not cancel. */
    { "0,0,1,1; 0,0,1,1", FALSE },
    { "", TRUE },
  };
  g_autoptr (Rig) rig =
      settled_rig (__i__ ? "analysis-width=80 gap=0" : "gap=0");

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_object_set (rig->element, "ignore", rows[i].zones, NULL);
    play (rig, "###" SETTLE);
    if (rows[i].counts) {
      expect_message (rig, "motion_begin", rig->pushed - 23);
      expect_message (rig, "motion_finished", rig->pushed - 21);
    }
    expect_message (rig, NULL, 0);
  }
}
GST_END_TEST;

GST_START_TEST (test_malformed_zones)
{
  static const gchar *const rows[][2] = {
    { "0,0,1,1; 0,0,x1,1", "ignore: \"x1\" in the zone \"0,0,x1,1\"*" },
    { "0,0,640,480", "ignore: \"640\" *from 0 to 1" },
    { "0,0,,1", "ignore: \"\" in the zone \"0,0,,1\"*" },
    { "0,0,nan,1", "ignore: \"nan\"*" },
    { "0 0 1 1", "ignore: \"0 0 1 1\"*" },
    { "0,0,1,1;0,0,1", "ignore: the zone \"0,0,1\" has 3 numbers*" },
    { "0,0,1,1,0.5", "ignore: the zone \"0,0,1,1,0.5\" has 5 numbers*" },
  };
  g_autoptr (Rig) rig = rig_new ("clmotion");

  rig_set_input (rig, "GRAY8", 8, 8);
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_object_set (rig->element, "ignore", rows[i][0], NULL);
    rig_expect_error (rig, NULL, rows[i][1]);
  }
}
GST_END_TEST;

GST_START_TEST (test_min_area)
{
  /* The object covers a fifteenth of the frame. */
  g_autoptr (Rig) rig =
      settled_rig (__i__ ? "min-area-ratio=0.08" : "min-area-ratio=0.05");

  play (rig, "###");
  expect_message (rig, __i__ ? NULL : "motion_begin", START);
}
GST_END_TEST;

/* Boxes are in the frame's own pixels, and only `display` touches those. */
GST_START_TEST (test_boxes)
{
  for (guint i = 0; i < G_N_ELEMENTS (picture_formats); i++) {
    g_autoptr (Rig) rig = rig_new (
        "clmotion report=regions analysis-width=107 display=%d", __i__);

    rig_set_input (rig, picture_formats[i], 322, 241);
    play (rig, SETTLE);
    while (gst_harness_buffers_in_queue (rig->harness))
      gst_buffer_unref (gst_harness_pull (rig->harness));

    Scene scene = { &rig->in_info, { 200, 150, 122, 91 } };
    rig->pushed += i;
    rig_paint (rig, paint_scene, &scene);

    GstVideoRegionOfInterestMeta *box =
        gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0);
    fail_unless (box &&
            !gst_buffer_get_video_region_of_interest_meta_id (rig->output, 1),
        "%s", picture_formats[i]);
    fail_unless (
        ABS ((gint) box->x - 200) <= 6 && ABS ((gint) box->y - 150) <= 6);
    fail_unless (box->x + box->w == 322 && box->y + box->h == 241);

    fail_unless_equals_int (rig->out.data[0] == rig->in.data[0], !__i__);
    fail_unless_equals_int (
        ref_luma (&rig->out, 321, 200) != ref_luma (&rig->in, 321, 200), __i__);
    fail_unless_equals_int (
        ref_luma (&rig->out, 260, 200), ref_luma (&rig->in, 260, 200));
  }
}
GST_END_TEST;

static Suite *
motion_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clmotion");

  tcase_add_loop_test (tcase, test_min_frames_and_gap, 0, 2);
  tcase_add_test (tcase, test_no_gap_at_all);
  tcase_add_loop_test (tcase, test_what_finishes_an_event, 0, 6);
  tcase_add_test (tcase, test_gate);
  tcase_add_loop_test (tcase, test_zones, 0, 2);
  tcase_add_test (tcase, test_malformed_zones);
  tcase_add_loop_test (tcase, test_min_area, 0, 2);
  tcase_add_loop_test (tcase, test_boxes, 0, 2);
  return suite;
}

GST_CHECK_MAIN (motion);
