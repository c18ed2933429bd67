/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When objects appear, change their labels and leave, on lists of objects. */

#include "gst/analytics/gstclroster.h"
#include "support/stream.h"

#define RATE 10
#define MOST_IDS 8

typedef struct {
  Stream stream;
  GstClockTime start;
  GstClEventFinder *events;
  GstClRoster *roster;
  GPtrArray *watch;
  /* For each notice: its kind, id, seconds, label and events. */
  GString *log;
  gboolean is_present[MOST_IDS];
} Room;

static void
notify (const GstClRosterNotice *notice, gpointer data)
{
  static const gchar *const kinds[] = { "appear", "label", "leave" };
  Room *room = data;

  g_assert_true (
      room->is_present[notice->id] == (notice->kind != GST_CL_ROSTER_APPEAR));
  room->is_present[notice->id] = notice->kind != GST_CL_ROSTER_LEAVE;
  g_string_append_printf (room->log, "%s%d@%.1f,%s", kinds[notice->kind],
      notice->id,
      (gdouble) GST_CLOCK_DIFF (room->start, notice->place.when.pts) /
          GST_SECOND,
      gst_cl_label_name (&notice->label));
  for (guint i = 0; i < notice->events->len; i++)
    g_string_append_printf (
        room->log, ",%d", g_array_index (notice->events, gint, i));
  g_string_append_c (room->log, ' ');
}

static void
ignore_event (const GstClEventNotice *notice, gpointer data)
{
}

/* Its left half is watched. */
static Room *
room_new (void)
{
  Room *room = g_new (Room, 1);

  *room = (Room){
    .stream = stream_at (RATE),
    .events = gst_cl_events_new (ignore_event, NULL),
    .watch =
        gst_cl_shapes_parse ("watch", GST_CL_SHAPES_ZONES, "0,0,0.5,1", NULL),
    .log = g_string_new (NULL),
  };
  room->roster = gst_cl_roster_new (room->events, notify, room);
  room->start = room->stream.pts;
  return room;
}

static void
room_free (Room *room)
{
  gst_cl_roster_free (room->roster);
  gst_cl_events_free (room->events);
  g_ptr_array_unref (room->watch);
  g_string_free (room->log, TRUE);
  g_free (room);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Room, room_free)

#define expect_log(room, text) \
  G_STMT_START \
  { \
    fail_unless_equals_string (g_strchomp ((room)->log->str), text); \
    g_string_truncate ((room)->log, 0); \
  } \
  G_STMT_END

/* Shows the present frame, on which the object @hidden is followed unless that
 * is 0. An object with no onset gets it here. */
static void
show (Room *room, GstClObject *list, guint count, gint hidden)
{
  const GstClTimeline *time = &room->stream.time;
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof *list);
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof hidden);

  for (guint i = 0; i < count; i++) {
    if (list[i].onset.box.width == 0)
      list[i].onset = (GstClWaypoint){ .when = time->now, .box = list[i].box };
  }
  g_array_append_vals (objects, list, count);
  g_array_append_vals (ids, &hidden, hidden != 0);
  gst_cl_events_step (room->events, &(GstClEventParams){ .gap = 2 }, time,
      &(GstClView){ .objects = objects,
          .watch = room->watch,
          .width = 100,
          .height = 100 });
  gst_cl_roster_step (room->roster, &time->now, objects, ids);
}

static void
play (Room *room, gdouble seconds, GstClObject *list, guint count, gint hidden)
{
  for (guint n = seconds * RATE + 0.01; n > 0; n--) {
    stream_frame (&room->stream);
    show (room, list, count, hidden);
  }
}

static GstClObject
object_at (gint id, gint x)
{
  return (GstClObject){ .id = id,
    .box = { .x = x, .y = 50, .width = 10, .height = 20 } };
}

GST_START_TEST (test_a_life)
{
  g_autoptr (Room) room = room_new ();
  GstClObject objects[] = { object_at (1, 10), object_at (2, 80) };

  play (room, 1, objects, 1, 0);
  expect_log (room, "appear1@0.0,unknown,1");

  /* The second was followed for a second before it got its id. */
  objects[1].onset =
      (GstClWaypoint){ .when = objects[0].onset.when, .box = objects[1].box };
  objects[0].label = (GstClLabel){ .name = g_intern_static_string ("cat"),
    .category = GST_CL_CATEGORY_ANIMAL };
  play (room, 1, objects, 2, 0);
  expect_log (room, "label1@1.0,cat,1 appear2@0.0,unknown");
  play (room, 1.9, NULL, 0, 0);
  expect_log (room, "");
  play (room, 0.1, NULL, 0, 0);
  expect_log (room, "leave1@1.9,cat,1 leave2@1.9,unknown");
}
GST_END_TEST;

GST_START_TEST (test_what_is_still_followed_has_not_left)
{
  g_autoptr (Room) room = room_new ();
  GstClObject object = object_at (1, 10);

  play (room, 1, &object, 1, 0);
  play (room, 10, NULL, 0, 1);
  play (room, 1, &object, 1, 0);
  play (room, 10, NULL, 0, 1);
  expect_log (room, "appear1@0.0,unknown,1");
  play (room, 0.1, NULL, 0, 0);
  expect_log (room, "leave1@11.9,unknown,1,2");
}
GST_END_TEST;

GST_START_TEST (test_a_gap_ends_only_what_was_missing)
{
  g_autoptr (Room) room = room_new ();
  GstClObject objects[] = { object_at (1, 80), object_at (2, 60) };

  play (room, 1, objects, 2, 0);
  play (room, 1, objects, 1, 2);
  g_string_truncate (room->log, 0);
  stream_gap (&room->stream, 10 * GST_SECOND);
  gst_cl_roster_step (room->roster, &room->stream.time.now, NULL, NULL);
  expect_log (room, "leave2@0.9,unknown");
  play (room, 1, objects, 1, 0);
  expect_log (room, "");
}
GST_END_TEST;

/* notify() checks that each id appears and leaves in turn. */
GST_START_TEST (test_any_stream)
{
  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (Room) room = room_new ();
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);

    for (guint n = 0; n < 300; n++) {
      StreamItem item = stream_stumble (&room->stream, random);
      GstClObject objects[] = { object_at (
                                    g_rand_int_range (random, 1, MOST_IDS), 10),
        object_at (g_rand_int_range (random, 1, 3), 80) };
      guint count = n % 100 < 50 ? 2 : 0;

      if (item == STREAM_FLUSH)
        gst_cl_roster_finish (room->roster);
      else if (item == STREAM_GAP)
        gst_cl_roster_step (room->roster, &room->stream.time.now, NULL, NULL);
      else
        show (room, objects, count, g_rand_int_range (random, 0, MOST_IDS));
      for (guint i = 0; item == STREAM_FRAME && i < count; i++)
        g_assert_true (room->is_present[objects[i].id]);
    }
    gst_cl_roster_finish (room->roster);
    for (guint id = 0; id < MOST_IDS; id++)
      g_assert_false (room->is_present[id]);
  }
}
GST_END_TEST;

static Suite *
roster_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "roster");

  tcase_add_test (tcase, test_a_life);
  tcase_add_test (tcase, test_what_is_still_followed_has_not_left);
  tcase_add_test (tcase, test_a_gap_ends_only_what_was_missing);
  tcase_add_test (tcase, test_any_stream);
  return suite;
}

GST_CHECK_MAIN (roster);
