/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From timestamps to the time that decisions go by. */

#include "support/stream.h"

static const gdouble rates[] = { 0.1, 1, 5, 30, 1000 };

static void
run (Stream *stream, guint frames)
{
  while (frames--)
    stream_frame (stream);
}

/* Its last frame is at 9 periods. */
static Stream
settled (gdouble rate)
{
  Stream stream = stream_at (rate);

  run (&stream, 10);
  return stream;
}

GST_START_TEST (test_steady)
{
  gdouble rate = rates[__i__];
  Stream s = stream_at (rate);

  run (&s, 2);
  for (guint i = 2; i < 10; i++) {
    stream_frame (&s);
    expect_seconds (s.time.now.elapsed, i / rate);
    expect_seconds (s.time.step * GST_SECOND, 1 / rate);
    fail_if (s.time.in_doubt || s.time.jump != GST_CL_JUMP_NONE);
  }
}
GST_END_TEST;

GST_START_TEST (test_strays_and_jumps_back)
{
  const GstClockTimeDiff leap = 1000 * GST_SECOND;
  gdouble rate = rates[__i__];
  Stream s = settled (rate);

  for (gint way = -1; way <= 1; way += 2) {
    stream_stamp (&s, s.pts + way * leap);
    fail_unless (s.time.in_doubt);
    fail_unless_equals_uint64 (
        s.time.now.running_time, s.pts - s.period + way * leap);
    stream_frame (&s);
    fail_unless_equals_int (s.time.jump, GST_CL_JUMP_STRAY);
  }
  expect_seconds (s.time.now.elapsed, 13 / rate);

  s.pts -= leap;
  run (&s, 3);
  expect_seconds (s.time.now.elapsed, 16 / rate);
}
GST_END_TEST;

GST_START_TEST (test_hole)
{
  gdouble rate = rates[__i__];
  Stream s = settled (rate);

  s.pts += 100 * GST_SECOND;
  stream_frame (&s);
  expect_seconds (s.time.now.elapsed, 10 / rate);
  stream_frame (&s);
  fail_unless_equals_int (s.time.jump, GST_CL_JUMP_HOLE);
  expect_seconds (s.time.late, 100);
  expect_seconds (s.time.now.elapsed, 100 + 11 / rate);
  expect_seconds (s.time.step * GST_SECOND, 1 / rate);
}
GST_END_TEST;

GST_START_TEST (test_stray_after_a_hole)
{
  Stream s = settled (10);

  s.pts += 5 * GST_SECOND;
  stream_frame (&s);
  stream_stamp (&s, s.pts + 1000 * GST_SECOND);
  run (&s, 2);
  expect_seconds (s.time.now.elapsed, 6.3);
}
GST_END_TEST;

GST_START_TEST (test_missing)
{
  /* The last is a demuxer's clock. */
  static const gint claimed[] = { 0, 5, 1000000000 };
  gdouble seconds = claimed[__i__] == 5 ? 6 : 1;
  Stream s = stream_at (30);

  s.info.fps_n = claimed[__i__];
  for (guint i = 0; i <= 30; i++)
    stream_stamp (&s, GST_CLOCK_TIME_NONE);
  expect_seconds (s.time.now.elapsed, seconds);
  expect_seconds (s.time.now.running_time, seconds);
  fail_if (GST_CLOCK_TIME_IS_VALID (s.time.now.stream_time));
}
GST_END_TEST;

/* Ten seconds take ten seconds, however poorly they are stamped. */
GST_START_TEST (test_poor_timestamps)
{
  static const gint reordered[] = { 2, -1, -1 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Stream s = stream_at (30);

  for (guint i = 0; i <= 300; i++) {
    const GstClockTime stamps[] = {
      0,
      s.pts / GST_SECOND * GST_SECOND,
      s.pts + reordered[i % 3] * s.period,
      s.pts + g_rand_int_range (random, -50, 50) * GST_MSECOND,
      i % 12 ? GST_CLOCK_TIME_NONE : s.pts,
    };

    stream_stamp (&s, stamps[__i__]);
  }
  fail_unless (ABS (GST_CLOCK_DIFF (10 * GST_SECOND, s.time.now.elapsed)) <
          150 * GST_MSECOND,
      "%" GST_TIME_FORMAT, GST_TIME_ARGS (s.time.now.elapsed));
}
GST_END_TEST;

GST_START_TEST (test_variable_rate)
{
  static const gdouble steps[] = { 0.03, 0.2, 0.03, 1, 1, 0.03, 3, 0.03, 0.03 };
  Stream s = stream_at (30);
  GstClockTime start = s.pts, last = 0;

  s.info.fps_n = 30;
  for (guint i = 0; i < 3 * G_N_ELEMENTS (steps); i++) {
    s.period = steps[i % G_N_ELEMENTS (steps)] * GST_SECOND;
    last = s.pts;
    stream_frame (&s);
    fail_unless (s.time.in_doubt || s.time.now.elapsed == last - start);
  }
  fail_unless_equals_uint64 (s.time.now.elapsed, last - start);
}
GST_END_TEST;

GST_START_TEST (test_rates_of_play)
{
  Stream s = stream_at (10);

  s.segment.rate = __i__ ? -2 : 2;
  s.segment.stop = 2 * s.pts;
  s.period *= __i__ ? -1 : 1;
  run (&s, 11);
  expect_seconds (s.time.now.elapsed, 1);

  /* The four seconds that come next. */
  s.pts -= __i__ ? 3900 * GST_MSECOND : 100 * GST_MSECOND;
  stream_gap (&s, 4 * GST_SECOND);
  expect_seconds (s.time.now.elapsed, 5);
}
GST_END_TEST;

/* Each segment goes on where the last one ended, with no flush. Upstream has
 * applied the rates of the odd ones to the timestamps. */
GST_START_TEST (test_the_rate_of_play_changes)
{
  static const gdouble speeds[] = { 4, 4, 0.25, 0.5, 64, 1 };
  const GstClockTime step = GST_SECOND / 10;
  Stream s = settled (10);
  guint frame = 10;

  for (guint i = 0; i < G_N_ELEMENTS (speeds); i++) {
    s.segment.base =
        gst_segment_to_running_time (&s.segment, GST_FORMAT_TIME, s.pts);
    s.segment.start = s.pts;
    s.segment.rate = i % 2 ? 1 : speeds[i];
    s.segment.applied_rate = i % 2 ? speeds[i] : 1;
    s.period = step / s.segment.applied_rate;
    for (guint j = 0; j < 10; j++, frame++) {
      stream_frame (&s);
      fail_if (s.time.in_doubt);
      expect_seconds (s.time.now.elapsed, frame * 0.1);
    }

    GstClMoment past = gst_cl_moment_before (&s.time.now, &s.segment,
        s.time.now.running_time - (GstClockTime) (5 * step / speeds[i]));
    expect_seconds (s.time.now.elapsed - past.elapsed, 0.5);
    fail_unless_equals_uint64 (past.pts, s.pts - 6 * s.period);
  }
}
GST_END_TEST;

GST_START_TEST (test_gaps_and_flushes)
{
  Stream s = settled (10);

  stream_gap (&s, 5 * GST_SECOND);
  expect_seconds (s.time.now.elapsed, 6);
  run (&s, 2);
  expect_seconds (s.time.now.elapsed, 6.1);

  s.pts = 0;
  stream_gap (&s, GST_SECOND);
  expect_seconds (s.time.now.elapsed, 7.1);

  gst_cl_timeline_restart (&s.time);
  s.pts = 5000 * GST_SECOND;
  run (&s, 3);
  fail_unless (s.time.now.elapsed < 7500 * GST_MSECOND);
}
GST_END_TEST;

/* Nanoseconds since 1970 at the start of 2024, and the same since 1900. */
#define UNIX_2024 (1704067200 * GST_SECOND)
#define NTP_2024 (3913056000 * GST_SECOND)

static void
add_reference (GstBuffer *buffer, const gchar *name, GstClockTime time)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (name);

  gst_buffer_add_reference_timestamp_meta (
      buffer, caps, time, GST_CLOCK_TIME_NONE);
}

/* The moment's clock time, or GST_CLOCK_TIME_NONE. */
static GstClockTime
clock_of (const GstClMoment *moment)
{
  return moment->has_unix_time ? moment->unix_time : GST_CLOCK_TIME_NONE;
}

GST_START_TEST (test_which_clock_counts)
{
  static const struct {
    struct {
      const gchar *caps;
      GstClockTime time;
    } metas[2];
    GstClockTime wanted;
  } rows[] = {
    { { { "timestamp/x-unix", UNIX_2024 } }, UNIX_2024 },
    { { { "timestamp/x-ptp", UNIX_2024 } }, GST_CLOCK_TIME_NONE },
    { { { "timestamp/x-ntp, host=pool, port=123", NTP_2024 } }, UNIX_2024 },
    { { { "timestamp/x-ntp", NTP_2024 }, { "timestamp/x-unix", 0 } }, 0 },
    { { { "timestamp/x-ntp", 1000 * GST_SECOND } }, GST_CLOCK_TIME_NONE },
    { { { "ANY", UNIX_2024 } }, GST_CLOCK_TIME_NONE },
  };
  Stream s = settled (10);

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (GstBuffer) buffer = gst_buffer_new ();

    for (guint m = 0; m < 2 && rows[i].metas[m].caps; m++)
      add_reference (buffer, rows[i].metas[m].caps, rows[i].metas[m].time);
    gst_cl_timeline_frame (&s.time, &s.segment, &s.info, buffer);
    fail_unless (clock_of (&s.time.now) == rows[i].wanted, "row %u", i);
  }
}
GST_END_TEST;

GST_START_TEST (test_clock_of_the_past_and_of_gaps)
{
  static const gint speeds[] = { 1, 2, -1 };
  const gint speed = speeds[__i__];
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  Stream s = stream_at (10);

  s.segment.rate = speed;
  s.segment.stop = 2 * s.pts;
  GST_BUFFER_PTS (buffer) = s.pts;
  add_reference (buffer, "timestamp/x-unix", UNIX_2024);
  gst_cl_timeline_frame (&s.time, &s.segment, &s.info, buffer);

  GstClMoment past = gst_cl_moment_before (
      &s.time.now, &s.segment, s.time.now.running_time - GST_SECOND);
  fail_unless_equals_uint64 (clock_of (&past), UNIX_2024 - speed * GST_SECOND);

  /* In reverse, the gap is the four seconds before the frame. */
  s.pts -= speed < 0 ? 4 * GST_SECOND : 0;
  stream_gap (&s, 4 * GST_SECOND);
  fail_unless_equals_uint64 (
      clock_of (&s.time.now), UNIX_2024 + (speed < 0 ? -4 : 4) * GST_SECOND);

  gst_cl_timeline_restart (&s.time);
  stream_gap (&s, GST_SECOND);
  fail_if (s.time.now.has_unix_time);
}
GST_END_TEST;

/* Whatever has happened, time has only risen, and clean frames are exact. */
GST_START_TEST (test_any_stream)
{
  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Stream s = settled (30);

    for (guint i = 0; i < 500; i++) {
      GstClockTime before = s.time.now.elapsed;
      gboolean frame = stream_stumble (&s, random) == STREAM_FRAME;

      if (s.time.now.elapsed < before + frame || !(s.time.step > 0) ||
          !GST_CLOCK_TIME_IS_VALID (s.time.now.running_time))
        fail ("seed %u, step %u", seed, i);
    }

    run (&s, 40);
    GstClockTime before = s.time.now.elapsed;
    stream_frame (&s);
    fail_unless (s.time.now.elapsed - before == s.period, "seed %u", seed);
  }
}
GST_END_TEST;

static Suite *
timeline_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "timeline");

  tcase_add_loop_test (tcase, test_steady, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (
      tcase, test_strays_and_jumps_back, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (tcase, test_hole, 0, G_N_ELEMENTS (rates));
  tcase_add_test (tcase, test_stray_after_a_hole);
  tcase_add_loop_test (tcase, test_missing, 0, 3);
  tcase_add_loop_test (tcase, test_poor_timestamps, 0, 5);
  tcase_add_test (tcase, test_variable_rate);
  tcase_add_loop_test (tcase, test_rates_of_play, 0, 2);
  tcase_add_test (tcase, test_the_rate_of_play_changes);
  tcase_add_test (tcase, test_gaps_and_flushes);
  tcase_add_test (tcase, test_which_clock_counts);
  tcase_add_loop_test (tcase, test_clock_of_the_past_and_of_gaps, 0, 3);
  tcase_add_test (tcase, test_any_stream);
  return suite;
}

GST_CHECK_MAIN (timeline);
