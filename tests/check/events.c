/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Events, on lists of objects. */

#include "gst/analytics/gstclevents.h"
#include "support/heapsize.h"
#include "support/stream.h"

typedef struct {
  Stream stream;
  GstClEventFinder *events;
  GstClEventParams params;
  GPtrArray *watch;
  GstClockTime start;
  /* A line for each notice: its kind, event, seconds, ids and zones. */
  GString *log;
  gboolean finish_from_handler;

  /* What every sequence of notices must keep to. */
  gboolean open;
  guint count, last_ids;
  GstClockTime last;
  GHashTable *ids;
} Watcher;

static void
check_notice (Watcher *w, const GstClEventNotice *notice)
{
  gboolean begins = notice->kind == GST_CL_EVENT_BEGIN,
           ends = notice->kind == GST_CL_EVENT_FINISH;

  g_assert_true (w->open != begins);
  g_assert_cmpuint (notice->event, ==, w->count + begins);
  /* Events never overlap, and none ends before it begins. */
  g_assert_cmpuint (notice->when.elapsed, >=, w->last + (begins && w->count));
  g_assert_true ((notice->boxes->len == 0) == ends);
  g_assert_true (
      ends || notice->ids->len == 0 || notice->ids->len == notice->boxes->len);

  for (guint i = 0; i < notice->ids->len; i++) {
    gpointer id = GINT_TO_POINTER (g_array_index (notice->ids, gint, i));

    if (ends)
      g_hash_table_remove (w->ids, id);
    else
      g_hash_table_add (w->ids, id);
  }
  g_assert_true (!ends || g_hash_table_size (w->ids) == 0);
  w->open = !ends;
  w->count = notice->event;
  w->last = notice->when.elapsed;
  w->last_ids = notice->ids->len;
}

static void
notify (const GstClEventNotice *notice, gpointer data)
{
  static const gchar *const kinds[] = { "begin", "motion", "finish" };
  Watcher *w = data;

  check_notice (w, notice);
  if (w->log->len < 1000) {
    g_string_append_printf (w->log, "%s%u@%.1f", kinds[notice->kind],
        notice->event,
        (gdouble) GST_CLOCK_DIFF (w->start, notice->when.pts) / GST_SECOND);
    for (guint i = 0; i < notice->ids->len; i++)
      g_string_append_printf (
          w->log, ",%d", g_array_index (notice->ids, gint, i));
    for (guint i = 0; i < notice->zones->len; i++)
      g_string_append_printf (w->log, ",%s", (gchar *) notice->zones->pdata[i]);
    g_string_append_c (w->log, ' ');
  }
  if (w->finish_from_handler)
    gst_cl_events_finish (w->events);
}

static Watcher *
watcher_new (gdouble rate, const gchar *watch)
{
  Watcher *w = g_new (Watcher, 1);

  *w = (Watcher){
    .stream = stream_at (rate),
    .events = gst_cl_events_new (notify, w),
    .params = { .gap = 2, .still_time = 10 },
    .watch = gst_cl_shapes_parse ("watch", GST_CL_SHAPES_ZONES, watch, NULL),
    .log = g_string_new (NULL),
    .ids = g_hash_table_new (NULL, NULL),
  };
  w->start = w->stream.pts;
  return w;
}

static void
watcher_free (Watcher *w)
{
  gst_cl_events_free (w->events);
  g_ptr_array_unref (w->watch);
  g_string_free (w->log, TRUE);
  g_hash_table_unref (w->ids);
  g_free (w);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Watcher, watcher_free)

#define expect_log(w, text) \
  G_STMT_START \
  { \
    fail_unless_equals_string (g_strchomp ((w)->log->str), text); \
    g_string_truncate ((w)->log, 0); \
  } \
  G_STMT_END

/* Shows the present frame, which is 100 pixels each way. An object with no
 * onset gets it here. */
static gboolean
show (Watcher *w, GstClObject *list, guint count)
{
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof *list);

  for (guint i = 0; i < count; i++) {
    if (list[i].onset.box.width == 0) {
      list[i].onset.when = w->stream.time.now;
      list[i].onset.box = list[i].box;
    }
  }
  g_array_append_vals (objects, list, count);
  return gst_cl_events_step (w->events, &w->params, &w->stream.time,
      &(GstClView){
          .objects = objects, .watch = w->watch, .width = 100, .height = 100 });
}

static void
play (Watcher *w, gdouble seconds, GstClObject *list, guint count)
{
  for (guint n = seconds * GST_SECOND / w->stream.period + 0.01; n > 0; n--) {
    stream_frame (&w->stream);
    show (w, list, count);
  }
}

static GstClObject
object_at (gint id, gint x)
{
  return (GstClObject){ .id = id, .box = { x - 5, 80, 10, 20 }, .area = 200 };
}

/* An object that appears on the next frame, and is not yet shown. */
static GstClObject
unproven_at (Watcher *w, gint id, gint x)
{
  GstClObject object = object_at (id, x);

  stream_frame (&w->stream);
  show (w, NULL, 0);
  object.onset.when = w->stream.time.now;
  object.onset.box = object.box;
  return object;
}

GST_START_TEST (test_ids_and_numbers)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  GstClObject objects[] = { object_at (7, 20), object_at (3, 50),
    object_at (9, 50) };

  play (w, 0.1, objects, 1);
  expect_log (w, "begin1@0.0,7");
  play (w, 0.9, objects, 2);
  play (w, 1.9, NULL, 0);
  expect_log (w, "");
  play (w, 0.1, NULL, 0);
  expect_log (w, "finish1@0.9,3,7");

  w->params.post_all_motion = TRUE;
  play (w, 0.2, objects + 2, 1);
  gst_cl_events_restart (w->events);
  expect_log (w, "begin2@3.0,9 motion2@3.1,9 finish2@3.1,9");
  w->count = w->last = 0;
  play (w, 0.1, objects, 1);
  fail_unless_equals_int (w->count, 1);
}
GST_END_TEST;

GST_START_TEST (test_regions_go_by_time)
{
  static const struct {
    gdouble rate;
    guint frames;
  } rows[] = { { 60, 6 }, { 30, 3 }, { 29.97, 3 }, { 25, 3 }, { 15, 2 },
    { 5, 1 }, { 1, 1 } };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (Watcher) w = watcher_new (rows[i].rate, NULL);
    GstClObject region = object_at (0, 50);
    guint frames = 0;

    w->params.min_frames = __i__ ? 3 : 0;
    play (w, 3, NULL, 0);
    for (; !w->open; frames++)
      play (w, 1 / rows[i].rate, &region, 1);
    fail_unless_equals_int (frames, __i__ ? 3 : rows[i].frames);
  }
}
GST_END_TEST;

GST_START_TEST (test_set_min_frames_counts_objects)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  GstClObject object = object_at (1, 50);

  w->params.min_frames = 3;
  play (w, 0.2, &object, 1);
  play (w, 0.1, NULL, 0);
  play (w, 0.2, &object, 1);
  expect_log (w, "");
  play (w, 0.1, &object, 1);
  expect_log (w, "begin1@0.0,1");
}
GST_END_TEST;

GST_START_TEST (test_onset)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  GstClObject early = unproven_at (w, 1, 20);

  play (w, 0.9, NULL, 0);
  GstClObject late = unproven_at (w, 2, 50);
  play (w, 1, &early, 1);
  play (w, 3, NULL, 0);
  expect_log (w, "begin1@0.0,1 finish1@2.0,1");

  /* It appeared during the first event, and is proven only now. */
  play (w, 1, &late, 1);
  play (w, 3, NULL, 0);
  expect_log (w, "begin2@2.1,2 finish2@6.0,2");

  /* It was hidden for longer than the gap. */
  play (w, 1, &late, 1);
  expect_log (w, "begin3@9.1,2");
}
GST_END_TEST;

GST_START_TEST (test_still_time)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  GstClObject car = object_at (1, 50);

  w->params.still_time = __i__ ? 10 : 0;
  for (guint i = 0; i < 200; i++) {
    car.still_for = i / 10.0;
    play (w, 0.1, &car, 1);
  }
  expect_log (w, __i__ ? "begin1@0.0,1 finish1@9.9,1" : "begin1@0.0,1");

  /* That it has set off is known half a second later. */
  play (w, 0.1, &car, 1);
  GstClMoment onset = w->stream.time.now;
  play (w, 0.5, &car, 1);
  car.onset.when = onset;
  car.still_for = 0;
  play (w, 0.1, &car, 1);
  expect_log (w, __i__ ? "begin2@20.0,1" : "");
}
GST_END_TEST;

GST_START_TEST (test_watch)
{
  g_autoptr (Watcher) w =
      watcher_new (10, "door: 0.3,0.9,0.5,1; 0.45,0.5,0.7,1; sky: 0,0,1,0.9");
  GstClObject objects[] = { object_at (1, 10), object_at (2, 90) };
  static const gint path[] = { 10, 35, 60, 80, 80, 80, 47 };

  for (guint i = 0; i < G_N_ELEMENTS (path); i++) {
    objects[0].box.x = path[i] - 5;
    play (w, 1, objects, 2);
  }
  expect_log (w, "begin1@1.0,1,door finish1@2.9,1,door,2 begin2@6.0,1,door,2");
}
GST_END_TEST;

GST_START_TEST (test_stray_and_backward_timestamps)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  const GstClockTime leap = 1000 * GST_SECOND;
  GstClObject object = object_at (1, 50);

  play (w, 1, &object, 1);
  stream_stamp (&w->stream, w->stream.pts + (__i__ % 2 ? leap : -leap));
  show (w, &object, __i__ / 2);
  play (w, 0.5, NULL, 0);
  w->stream.pts -= leap;
  play (w, 1.3, NULL, 0);
  expect_log (w, "begin1@0.0,1");
  play (w, 0.2, NULL, 0);
  expect_log (w, "finish1@0.9,1");
}
GST_END_TEST;

GST_START_TEST (test_holes)
{
  g_autoptr (Watcher) w = watcher_new (10, NULL);
  GstClObject objects[] = { object_at (1, 20), object_at (2, 50) };

  play (w, 1, NULL, 0);
  w->stream.pts += 9 * GST_SECOND;
  play (w, 1, objects, 1);
  w->stream.pts += GST_SECOND;
  play (w, 1, objects, 1);
  expect_log (w, "begin1@10.0,1");

  w->stream.pts += 7 * GST_SECOND;
  play (w, 0.2, objects + 1, 1);
  expect_log (w, "finish1@12.9,1 begin2@20.0,2");

  stream_gap (&w->stream, 2 * GST_SECOND);
  fail_if (gst_cl_events_step (w->events, &w->params, &w->stream.time, NULL));
  expect_log (w, "finish2@20.1,2");
}
GST_END_TEST;

GST_START_TEST (test_any_rate)
{
  static const gdouble rates[] = { 0.2, 1, 5, 30 };

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    g_autoptr (Watcher) w = watcher_new (rates[i], NULL);
    GstClObject object = object_at (1, 50);

    play (w, 20 + 1 / rates[i], &object, 1);
    play (w, 10, NULL, 0);
    expect_log (w, "begin1@0.0,1 finish1@20.0,1");
  }
}
GST_END_TEST;

/* check_notice() has the properties. */
GST_START_TEST (test_any_stream)
{
  guint events = 0;

  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (Watcher) w =
        watcher_new (10, seed % 2 ? "a: 0,0,0.4,1; b: 0.3,0,0.6,1" : NULL);
    GstClObject objects[3];
    guint count = 0;
    gint ids = 0;

    w->params = (GstClEventParams){
      .min_frames = seed % 3 == 0 ? 1 + seed % 4 : 0,
      .gap = seed % 5 * 0.5,
      .still_time = seed % 7 * 0.3,
      .post_all_motion = seed % 4 < 2,
    };
    w->finish_from_handler = seed % 11 == 0;
    for (guint i = 0; i < 1000; i++) {
      StreamItem item = stream_stumble (&w->stream, random);
      guint dice = g_rand_int_range (random, 0, 60);

      if (item == STREAM_FLUSH || dice == 0)
        gst_cl_events_finish (w->events);
      if (item == STREAM_GAP)
        gst_cl_events_step (w->events, &w->params, &w->stream.time, NULL);
      if (item != STREAM_FRAME)
        continue;

      if (dice < 3 && count < G_N_ELEMENTS (objects))
        objects[count++] = object_at (seed % 6 ? ++ids : 0, i % 100);
      else if (dice < 7 && count > 0)
        count--;
      for (guint j = 0; j < count; j++) {
        objects[j].box.x += g_rand_int_range (random, -6, 7);
        objects[j].still_for = dice == 7 ? 0 : objects[j].still_for + 0.05;
      }
      if (show (w, objects, dice < 15 ? count / 2 : count) != w->open)
        fail ("seed %u, step %u", seed, i);
    }
    gst_cl_events_finish (w->events);
    fail_if (w->open, "seed %u", seed);
    events += w->count;
  }
  fail_unless (events > 5 * SEEDS);
}
GST_END_TEST;

/* A day at 5 frames a second, with an event every few seconds. */
GST_START_TEST (test_a_day)
{
  g_autoptr (Watcher) w = watcher_new (5, "a: 0,0,1,1");
  gssize heap = 0;

  for (gint id = 1; id <= 24 * 3600 / 5; id++) {
    GstClObject object = object_at (id, 50);

    play (w, 2, &object, 1);
    play (w, 3, NULL, 0);
    heap = id == 1000 ? heap_size () : heap;
  }
  fail_unless_equals_int (w->count, 24 * 3600 / 5);
  fail_unless (heap_size () - heap < 50000);
}
GST_END_TEST;

GST_START_TEST (test_endless_crowd)
{
  g_autoptr (Watcher) w = watcher_new (10, "a: 0,0,1,1");
  g_autofree GstClObject *crowd = g_new (GstClObject, 1000);

  for (gint frame = 0; frame < 200; frame++) {
    for (gint i = 0; i < 1000; i++)
      crowd[i] = object_at (1000 * (frame + 1) - i, i % 100);
    play (w, 0.1, crowd, 1000);
  }
  gst_cl_events_finish (w->events);
  fail_unless_equals_int (w->count, 1);
  fail_unless_equals_int (w->last_ids, GST_CL_EVENT_MOST_IDS);
}
GST_END_TEST;

static Suite *
events_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "events");

  tcase_add_test (tcase, test_ids_and_numbers);
  tcase_add_loop_test (tcase, test_regions_go_by_time, 0, 2);
  tcase_add_test (tcase, test_set_min_frames_counts_objects);
  tcase_add_test (tcase, test_onset);
  tcase_add_loop_test (tcase, test_still_time, 0, 2);
  tcase_add_test (tcase, test_watch);
  tcase_add_loop_test (tcase, test_stray_and_backward_timestamps, 0, 4);
  tcase_add_test (tcase, test_holes);
  tcase_add_test (tcase, test_any_rate);
  tcase_add_test (tcase, test_any_stream);
  tcase_add_test (tcase, test_a_day);
  tcase_add_test (tcase, test_endless_crowd);
  return suite;
}

GST_CHECK_MAIN (events);
