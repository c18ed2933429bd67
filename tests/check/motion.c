/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clmotion's boxes, events and gate, on clean frames. */

#include "gst/cl/gstclexternal.h"
#include "gst/cl/gstclmemory-private.h"
#include "support/rig.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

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

/* Frames have no timestamps, and they have a clock time. */
static gboolean untimed, clocked;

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
    if (clocked)
      add_clock_time (buffer);
    fail_unless_equals_int (
        gst_harness_push (rig->harness, buffer), GST_FLOW_OK);
  }
}

static void
drain (Rig *rig)
{
  while (gst_harness_buffers_in_queue (rig->harness))
    gst_buffer_unref (gst_harness_pull (rig->harness));
}

#define SETTLE "...................."
#define START 20

/* It reports regions, which no judgement delays. */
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
  fail_if (gst_structure_has_field (s, "unix-time"));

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
  } else if (__i__ == 5) {
    gst_harness_push_event (rig->harness, offline_event_new ());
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
  for (guint i = 0; i < count_formats (); i++) {
    g_autoptr (Rig) rig = rig_new (
        "clmotion report=regions analysis-width=107 display=%d", __i__);

    rig_set_input (rig, picture_formats[i], 322, 241);
    play (rig, SETTLE);
    drain (rig);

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

GST_START_TEST (test_max_area)
{
  g_autoptr (Rig) rig =
      settled_rig (__i__ ? "max-area-ratio=0.05" : "max-area-ratio=0.08");

  play (rig, "###");
  expect_message (rig, __i__ ? NULL : "motion_begin", START);
}
GST_END_TEST;

GST_START_TEST (test_no_area_is_allowed)
{
  g_autoptr (Rig) rig =
      rig_new ("clmotion min-area-ratio=0.2 max-area-ratio=0.1");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, "*is above max-area-ratio*");
}
GST_END_TEST;

/* Grey, with a box that is brighter by @data. */
static guint
paint_faint (gint component, gint x, gint y, gconstpointer data)
{
  return 100 +
      box_holds (&(Box){ 60, 40, 30, 40 }, x, y, 0) * GPOINTER_TO_UINT (data);
}

static gboolean
has_box (const Rig *rig)
{
  return gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0) !=
      NULL;
}

GST_START_TEST (test_sensitivity)
{
  static const gchar *const values[] = { "0", "0.5", "1" };
  guint previous = 100;

  for (guint i = 0; i < G_N_ELEMENTS (values); i++) {
    g_autoptr (Rig) rig =
        rig_new ("clmotion report=regions sensitivity=%s", values[i]);
    guint contrast = 0;

    rig_set_input (rig, "GRAY8", 160, 120);
    do {
      contrast += 1 + contrast / 4;
      g_signal_emit_by_name (rig->element, "reset");
      for (guint frame = 0; frame < 13; frame++)
        rig_paint (
            rig, paint_faint, GUINT_TO_POINTER (frame < 10 ? 0 : contrast));
    } while (!has_box (rig) && contrast < previous);

    fail_unless (contrast < previous, "sensitivity=%s needs a contrast of %u",
        values[i], contrast);
    previous = contrast;
  }
}
GST_END_TEST;

/* The frames for which a box that stays is found, at @rate frames a second. */
static guint
frames_until_learnt (const gchar *properties, guint rate)
{
  g_autoptr (Rig) rig = rig_new ("clmotion report=regions %s", properties);
  guint frame = 0;

  rig_set_input (rig, "GRAY8", 96, 84);
  do {
    GstBuffer *buffer = frame_new (&rig->in_info, PACKING_DEFAULT, NULL,
        paint_faint, GUINT_TO_POINTER (frame < 200 ? 0 : 90));

    GST_BUFFER_PTS (buffer) = frame++ * GST_SECOND / rate;
    rig_process (rig, buffer);
  } while (frame <= 200 || (has_box (rig) && frame < 500));
  return frame - 200;
}

GST_START_TEST (test_learning_rate_goes_by_time_until_set)
{
  guint by_time = frames_until_learnt ("", 1),
        by_frames = frames_until_learnt ("learning-rate=0.001", 1);

  fail_unless (by_time > 1 && 3 * by_time < by_frames, "%u and %u frames",
      by_time, by_frames);
}
GST_END_TEST;

/* Plays a box that crosses the frame at 100 pixels a second. */
static void
cross (Rig *rig, guint frames)
{
  for (guint i = 0; i < frames; i++) {
    Scene scene = { &rig->in_info, { 8 + 4 * i, 40, 24, 48 } };
    GstBuffer *buffer =
        frame_new (&rig->in_info, PACKING_DEFAULT, NULL, paint_scene, &scene);

    GST_BUFFER_PTS (buffer) = FRAME_TIME (rig->pushed++);
    if (clocked)
      add_clock_time (buffer);
    rig_process (rig, buffer);
  }
}

static Rig *
rig_for_objects (const gchar *properties)
{
  Rig *rig = settled_rig (properties);

  gst_util_set_object_arg (G_OBJECT (rig->element), "report", "objects");
  drain (rig);
  return rig;
}

/* The next message has @fields, and @kind as its last. */
static void
expect_fields (Rig *rig, const gchar *kind, const gchar *fields)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
  g_autoptr (GstStructure) wanted = gst_structure_from_string (fields, NULL);

  fail_unless (message != NULL, "no %s", kind);
  const GstStructure *s = gst_message_get_structure (message);
  g_autofree gchar *got = gst_structure_to_string (s);
  fail_unless_equals_string (
      gst_structure_nth_field_name (s, gst_structure_n_fields (s) - 1), kind);
  for (gint i = 0; i < gst_structure_n_fields (wanted); i++) {
    const gchar *name = gst_structure_nth_field_name (wanted, i);

    fail_unless (gst_structure_has_field (s, name) &&
            gst_value_compare (gst_structure_get_value (s, name),
                gst_structure_get_value (wanted, name)) == GST_VALUE_EQUAL,
        "%s", got);
  }
}

GST_START_TEST (test_message_fields)
{
  g_autoptr (Rig) rig = rig_for_objects (
      "watch=\"the path: 0,0.6,1,0.9; 0.6,0,1,1; sky: 0,0,1,0.5\"");

  cross (rig, 25);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  expect_fields (rig, "motion_begin",
      "m, event=(uint)1, ids=<1>, zones=<\"the path\">, "
      "running-time=(guint64)800000000");
  expect_fields (rig, "motion_finished",
      "m, event=(uint)1, ids=<1>, zones=<\"the path\", (string)2>");
}
GST_END_TEST;

GST_START_TEST (test_malformed_watch)
{
  g_autoptr (Rig) rig = rig_new ("clmotion watch=\"a: 0,0,1,1; a: 0,0,1,1\"");

  rig_set_input (rig, "GRAY8", 8, 8);
  rig_expect_error (rig, NULL, "watch: the name \"a\" is used twice*");
}
GST_END_TEST;

/* The first region's `object_id`, or 0. */
static gint
object_id (const Rig *rig)
{
  GstVideoRegionOfInterestMeta *box =
      gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0);
  gint id = 0;

  fail_unless (box != NULL);
  const GstStructure *param =
      gst_video_region_of_interest_meta_get_param (box, "object_id");
  fail_unless (!param || gst_structure_get_int (param, "id", &id));
  return id;
}

static gdouble
first_box_number (const Rig *rig, const gchar *param, const gchar *field)
{
  gdouble number;

  fail_unless (gst_structure_get_double (
      gst_video_region_of_interest_meta_get_param (
          gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0),
          param),
      field, &number));
  return number;
}

/* Starts the stream as a seek with the rate @speed does, and lets it settle. */
static void
start_at_speed (Rig *rig, gdouble speed)
{
  GstSegment segment;

  rig_set_input (rig, "I420,framerate=25/1", 160, 120);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = speed;
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  play (rig, SETTLE);
  drain (rig);
}

GST_START_TEST (test_object_metas)
{
  g_autoptr (Rig) rig = rig_new ("clmotion");
  const guint speed = __i__ ? 4 : 1;
  gdouble age, vx, vy;
  gboolean moving;

  start_at_speed (rig, speed);
  cross (rig, 26);
  fail_unless_equals_int (object_id (rig), 1);
  gdouble score = first_box_number (rig, "track", "score");
  fail_unless (first_box_number (rig, "detection", "confidence") == score);
  fail_unless (gst_structure_get (
      gst_video_region_of_interest_meta_get_param (
          gst_buffer_get_video_region_of_interest_meta_id (rig->output, 0),
          "track"),
      "age", G_TYPE_DOUBLE, &age, "vx", G_TYPE_DOUBLE, &vx, "vy", G_TYPE_DOUBLE,
      &vy, "moving", G_TYPE_BOOLEAN, &moving, NULL));
  fail_unless (
      ABS (age - 1) < 0.1 && ABS (vx - 100) < 15 && ABS (vy) < 15 && moving,
      "age %f, vx %f, vy %f", age, vx, vy);

#ifdef HAVE_ANALYTICS
  GstAnalyticsRelationMeta *analytics =
      gst_buffer_get_analytics_relation_meta (rig->output);
  GstAnalyticsODMtd detection;
  GstAnalyticsTrackingMtd track;
  GstClockTime first_seen, last_seen;
  gboolean lost;
  gfloat confidence;
  guint64 id;

  fail_unless (
      gst_analytics_relation_meta_get_od_mtd (analytics, 0, &detection));
  fail_unless (
      gst_analytics_od_mtd_get_confidence_lvl (&detection, &confidence) &&
      confidence == (gfloat) score);
  fail_unless (gst_analytics_relation_meta_get_direct_related (analytics, 0,
      GST_ANALYTICS_REL_TYPE_RELATE_TO,
      gst_analytics_tracking_mtd_get_mtd_type (), NULL, &track));
  fail_unless (gst_analytics_tracking_mtd_get_info (
      &track, &id, &first_seen, &last_seen, &lost));
  fail_unless (id == 1 && first_seen < last_seen && !lost);
  fail_unless_equals_uint64 (last_seen, FRAME_TIME (START + 25) / speed);
  fail_unless (
      ABS ((last_seen - first_seen) * speed - age * GST_SECOND) < GST_MSECOND);
#endif

  gst_util_set_object_arg (G_OBJECT (rig->element), "report", "regions");
  cross (rig, 1);
  fail_unless_equals_int (object_id (rig), 0);
}
GST_END_TEST;

/* Frames come two seconds apart, from a slow camera or from --skim. */
GST_START_TEST (test_one_sighting_after_a_stand_in_is_not_enough)
{
  g_autoptr (Rig) rig = rig_for_objects ("");
  const guint group = 50, rare_frames = 4;
  const gboolean skims = __i__;

  for (guint i = 1; i <= rare_frames; i++) {
    Scene scene = { &rig->in_info,
      i == rare_frames ? (Box){ 10, 40, 20, 40 } : (Box){ 0 } };
    GstBuffer *buffer =
        frame_new (&rig->in_info, PACKING_DEFAULT, NULL, paint_scene, &scene);

    GST_BUFFER_PTS (buffer) = FRAME_TIME (rig->pushed);
    GST_BUFFER_DURATION (buffer) = FRAME_TIME (group);
    rig->pushed += i < rare_frames ? group : 1;
    if (skims && i < rare_frames)
      gst_buffer_add_custom_meta (buffer, "GstClStandInMeta");
    rig_process (rig, buffer);
  }
  fail_unless_equals_int (gst_buffer_get_n_meta (rig->output,
                              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
      !skims);

  cross (rig, 15);
  fail_unless (object_id (rig) > 0);
}
GST_END_TEST;

/* Ids and event numbers go on through all but READY. */
GST_START_TEST (test_numbers_are_not_used_twice)
{
  g_autoptr (Rig) rig = rig_for_objects ("");

  cross (rig, 20);
  if (__i__ == 0) {
    flush_harness (rig->harness);
  } else if (__i__ == 1) {
    g_signal_emit_by_name (rig->element, "reset");
  } else if (__i__ == 2) {
    rig_set_input (rig, "I420,framerate=25/1", 176, 120);
  } else if (__i__ == 3) {
    gst_harness_push_event (rig->harness, offline_event_new ());
    gst_harness_push_event (rig->harness,
        gst_event_new_gap (FRAME_TIME (rig->pushed), FRAME_TIME (100)));
    rig->pushed += 100;
    rig_set_input (rig, "I420,framerate=25/1", 176, 120);
  } else {
    gst_element_set_state (rig->element, GST_STATE_READY);
    gst_element_set_state (rig->element, GST_STATE_PLAYING);
    flush_harness (rig->harness);
    rig_set_input (rig, "I420,framerate=25/1", 176, 120);
  }
  play (rig, SETTLE SETTLE SETTLE);
  drain (rig);
  cross (rig, 20);

  expect_fields (rig, "motion_begin", "m, event=(uint)1, ids=<1>");
  expect_fields (rig, "motion_finished", "m, event=(uint)1, ids=<1>");
  expect_fields (rig, "motion_begin",
      __i__ < 4 ? "m, event=(uint)2, ids=<2>" : "m, event=(uint)1, ids=<1>");
}
GST_END_TEST;

/* Chains in which each of the two elements makes the events. */
static const gchar *const chains[] = {
  "clmotion ! clcount ! cloverlay",
  "clmotion post-messages=false ! clevents",
};

/* The names of the custom events that have come out, each with a space. */
static gchar *
pull_custom_events (Rig *rig)
{
  GString *names = g_string_new (NULL);

  for (GstEvent *event; (event = gst_harness_try_pull_event (rig->harness));
       gst_event_unref (event)) {
    const GstStructure *s = gst_event_get_structure (event);

    if (GST_EVENT_TYPE (event) != GST_EVENT_CUSTOM_DOWNSTREAM)
      continue;
    g_string_append_printf (names, "%s ", gst_structure_get_name (s));
    if (clocked && gst_structure_has_name (s, "motion"))
      expect_clock_time (s);
  }
  return g_string_free (names, FALSE);
}

/* The kind of each message so far, with a space. All have a clock time. */
static gchar *
pop_clocked_messages (Rig *rig)
{
  GString *kinds = g_string_new (NULL);

  for (GstMessage *message;
       (message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT));
       gst_message_unref (message)) {
    const GstStructure *s = gst_message_get_structure (message);

    expect_clock_time (s);
    g_string_append_printf (kinds, "%s ",
        gst_structure_has_name (s, "tamper") ?
            gst_structure_get_string (s, "kind") :
            gst_structure_nth_field_name (s, gst_structure_n_fields (s) - 1));
  }
  return g_string_free (kinds, FALSE);
}

/* The begin dates from before the frame that proves it, and the finish from
 * before the camera is lost. That also happens before there are any caps. */
GST_START_TEST (test_offline_and_unix_time)
{
  g_autoptr (Rig) rig = rig_new ("%s", chains[__i__]);

  clocked = TRUE;
  fail_unless (gst_harness_push_event (rig->harness, offline_event_new ()));
  rig_set_input (rig, "I420,framerate=25/1", 160, 120);
  play (rig, SETTLE);
  drain (rig);
  cross (rig, 20);
  play (rig, "...");
  fail_unless (gst_harness_push_event (rig->harness, offline_event_new ()));

  g_autofree gchar *events = pull_custom_events (rig),
                   *kinds = pop_clocked_messages (rig);
  clocked = FALSE;
  fail_unless_equals_string (events, "offline motion motion offline ");
  fail_unless_equals_string (kinds, "motion_begin motion_finished ");
}
GST_END_TEST;

/* The finish goes out ahead of it, and the next segment has its own event. */
GST_START_TEST (test_segment_done_finishes_an_event)
{
  g_autoptr (Rig) rig = rig_new ("%s", chains[__i__]);

  start_at_speed (rig, 1);
  for (guint i = 0; i < 2; i++) {
    cross (rig, 20);
    fail_unless (gst_harness_push_event (
        rig->harness, gst_event_new_segment_done (GST_FORMAT_TIME, 0)));

    g_autofree gchar *events = pull_custom_events (rig);
    const gchar *fields =
        i ? "m, event=(uint)2, ids=<2>" : "m, event=(uint)1, ids=<1>";
    fail_unless_equals_string (events, "motion motion ");
    expect_fields (rig, "motion_begin", fields);
    expect_fields (rig, "motion_finished", fields);
  }
}
GST_END_TEST;

/* The messages of three crossings that are more than `gap` apart, with their
 * running times multiplied by @speed. */
static gchar *
describe_crossings (const gchar *chain, gdouble speed)
{
  g_autoptr (Rig) rig =
      rig_new ("%s ! clcount zones=0,0,1,1 dwell-time=0.4", chain);
  GString *log = g_string_new (NULL);

  start_at_speed (rig, speed);
  for (guint i = 0; i < 3; i++) {
    cross (rig, 20);
    play (rig, SETTLE SETTLE SETTLE);
    drain (rig);
  }
  for (GstMessage *message;
       (message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT));
       gst_message_unref (message)) {
    g_autoptr (GstStructure) s =
        gst_structure_copy (gst_message_get_structure (message));
    guint64 time;

    fail_unless (gst_structure_get_uint64 (s, "running-time", &time));
    gst_structure_set (
        s, "running-time", G_TYPE_UINT64, (guint64) (time * speed), NULL);
    g_autofree gchar *text = gst_structure_to_string (s);
    g_string_append_printf (log, "%s\n", text);
  }
  return g_string_free (log, FALSE);
}

GST_START_TEST (test_the_rate_of_play_changes_no_message)
{
  g_autofree gchar *usual = describe_crossings (chains[__i__], 1);
  g_autofree gchar *other =
      describe_crossings (chains[__i__], __i__ ? 0.25 : 4);

  fail_unless (strstr (usual, "event=(uint)3") && strstr (usual, "dwell"));
  fail_unless (g_str_equal (other, usual), "%.1500s", other);
}
GST_END_TEST;

/* Squares of many shades, or with NULL @data plain grey. */
static guint
paint_view (gint component, gint x, gint y, gconstpointer data)
{
  return data ? 30 + noise (1, 0, x / 8, y / 8) % 190 : 100;
}

static void
show_view (Rig *rig, gboolean has_detail, guint frames)
{
  for (guint i = 0; i < frames; i++) {
    GstBuffer *buffer = frame_new (&rig->in_info, PACKING_DEFAULT, NULL,
        paint_view, GINT_TO_POINTER (has_detail));

    GST_BUFFER_PTS (buffer) = FRAME_TIME (rig->pushed++);
    add_clock_time (buffer);
    rig_process (rig, buffer);
  }
}

GST_START_TEST (test_offline_forgets_the_view)
{
  g_autoptr (Rig) rig = rig_new ("clmotion post-messages=false");
  const gboolean goes_offline = __i__;

  rig_set_input (rig, "GRAY8,framerate=25/1", 160, 120);
  show_view (rig, TRUE, START);
  if (goes_offline)
    gst_harness_push_event (rig->harness, offline_event_new ());
  show_view (rig, FALSE, 100);

  g_autofree gchar *kinds = pop_clocked_messages (rig);
  fail_unless_equals_string (kinds, goes_offline ? "" : "covered ");
}
GST_END_TEST;

GST_START_TEST (test_offline_forgets_the_background)
{
  g_autoptr (Rig) rig = rig_new ("clmotion report=regions");
  const gboolean goes_offline = __i__;

  rig_set_input (rig, "GRAY8", 160, 120);
  for (guint i = 0; i < START; i++)
    rig_paint (rig, paint_faint, GUINT_TO_POINTER (0));
  if (goes_offline)
    gst_harness_push_event (rig->harness, offline_event_new ());
  for (guint i = 0; i < 5; i++) {
    rig_paint (rig, paint_faint, GUINT_TO_POINTER (90));
    fail_unless_equals_int (has_box (rig), !goes_offline);
  }
}
GST_END_TEST;

/* The answer to the custom query @name that is sent from @pad, or NULL. */
static GstStructure *
ask (GstPad *pad, const gchar *name)
{
  g_autoptr (GstQuery) query =
      gst_query_new_custom (GST_QUERY_CUSTOM, gst_structure_new_empty (name));

  return gst_pad_peer_query (pad, query) ?
      gst_structure_copy (gst_query_get_structure (query)) :
      NULL;
}

GST_START_TEST (test_queries)
{
  g_autoptr (Rig) rig =
      rig_new ("cloverlay ! clthreshold ! clmotion name=first ! clmotion");
  g_autoptr (GstStructure) motion =
      ask (rig->harness->srcpad, "GstClMotionQuery");
  g_autoptr (GstStructure) device =
      ask (rig->harness->srcpad, "GstClDeviceQuery");
  g_autoptr (GstElement) element = NULL;
  gint number;

  fail_unless (motion &&
      gst_structure_get (motion, "element", GST_TYPE_ELEMENT, &element, NULL));
  fail_unless_equals_string (GST_OBJECT_NAME (element), "first");
  fail_unless (
      device && gst_structure_get_int (device, "cuda-device", &number));
  fail_unless_equals_int (number,
      _gst_cl_external_get_device (
          _gst_cl_allocator_get_context (rig->allocator)));

  fail_if (ask (rig->harness->srcpad, "AnotherQuery"));
  fail_if (ask (rig->harness->sinkpad, "GstClMotionQuery"));
  fail_if (ask (rig->harness->sinkpad, "GstClDeviceQuery"));
}
GST_END_TEST;

/* One mask for each frame, though the gate lets none of those through. */
GST_START_TEST (test_mask_pad)
{
  g_autoptr (Rig) rig = rig_new (
      "clmotion report=regions analysis-width=80 gate=true min-frames=9");
  GstHarness *side = rig_request_pad (rig, "mask");
  GstVideoFrame mask;
  GstVideoInfo info;

  rig_set_input (rig, "I420,framerate=25/1", 160, 120);
  play (rig, SETTLE "#");
  fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 0);
  fail_unless_equals_int (gst_harness_buffers_received (side), START + 1);
  for (guint i = 0; i < START; i++)
    gst_buffer_unref (gst_harness_pull (side));

  g_autoptr (GstBuffer) buffer = gst_harness_pull (side);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (side->sinkpad);
  Box box = box_at (rig, START);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), FRAME_TIME (START));
  fail_unless (gst_video_info_from_caps (&info, caps) &&
      gst_video_frame_map (&mask, &info, buffer, GST_MAP_READ));
  fail_unless (info.width == 80 && info.height == 60 &&
      GST_VIDEO_INFO_FORMAT (&info) == GST_VIDEO_FORMAT_GRAY8);
  FOR_EACH_PIXEL (x, y, &mask) {
    if (box_holds (&box, 2 * x, 2 * y, -6))
      expect_pixel (&mask, x, y, 255);
    else if (!box_holds (&box, 2 * x, 2 * y, 6))
      expect_pixel (&mask, x, y, 0);
  }
  gst_video_frame_unmap (&mask);
}
GST_END_TEST;

static Suite *
motion_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clmotion");

  tcase_add_loop_test (tcase, test_min_frames_and_gap, 0, 2);
  tcase_add_test (tcase, test_no_gap_at_all);
  tcase_add_loop_test (tcase, test_what_finishes_an_event, 0, 7);
  tcase_add_test (tcase, test_gate);
  tcase_add_loop_test (tcase, test_zones, 0, 2);
  tcase_add_test (tcase, test_malformed_zones);
  tcase_add_loop_test (tcase, test_min_area, 0, 2);
  tcase_add_loop_test (tcase, test_boxes, 0, 2);
  tcase_add_loop_test (tcase, test_max_area, 0, 2);
  tcase_add_test (tcase, test_no_area_is_allowed);
  tcase_add_test (tcase, test_sensitivity);
  tcase_add_test (tcase, test_learning_rate_goes_by_time_until_set);
  tcase_add_test (tcase, test_message_fields);
  tcase_add_test (tcase, test_malformed_watch);
  tcase_add_loop_test (tcase, test_object_metas, 0, 2);
  tcase_add_loop_test (
      tcase, test_one_sighting_after_a_stand_in_is_not_enough, 0, 2);
  tcase_add_loop_test (tcase, test_numbers_are_not_used_twice, 0, 5);
  tcase_add_loop_test (
      tcase, test_offline_and_unix_time, 0, G_N_ELEMENTS (chains));
  tcase_add_loop_test (
      tcase, test_segment_done_finishes_an_event, 0, G_N_ELEMENTS (chains));
  tcase_add_loop_test (tcase, test_the_rate_of_play_changes_no_message, 0,
      G_N_ELEMENTS (chains));
  tcase_add_loop_test (tcase, test_offline_forgets_the_view, 0, 2);
  tcase_add_loop_test (tcase, test_offline_forgets_the_background, 0, 2);
  tcase_add_test (tcase, test_queries);
  tcase_add_test (tcase, test_mask_pad);
  return suite;
}

GST_CHECK_MAIN (motion);
