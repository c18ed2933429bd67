/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counting, on lists of boxes. */

#include "gst/analytics/gstclcounter.h"
#include "support/heapsize.h"
#include "support/stream.h"

/* The frame is 400x200 at first. A box's margin is 5 pixels. */
typedef struct {
  Stream stream;
  GstClCounter *counter;
  GstClCountParams params;
} Yard;

static void
set_shapes (Yard *yard, const gchar *lines, const gchar *zones)
{
  g_autoptr (GPtrArray) l =
      gst_cl_shapes_parse ("lines", GST_CL_SHAPES_LINES, lines, NULL);
  g_autoptr (GPtrArray) z =
      gst_cl_shapes_parse ("zones", GST_CL_SHAPES_ZONES, zones, NULL);

  gst_cl_counter_set_shapes (yard->counter, l, z);
}

static Yard *
yard_new (gdouble rate, const gchar *lines, const gchar *zones)
{
  Yard *yard = g_new (Yard, 1);

  *yard =
      (Yard){ .stream = stream_at (rate), .counter = gst_cl_counter_new () };
  gst_cl_counter_set_size (yard->counter, 400, 200);
  set_shapes (yard, lines, zones);
  return yard;
}

static void
yard_free (Yard *yard)
{
  gst_cl_counter_free (yard->counter);
  g_free (yard);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Yard, yard_free)

static GstClObject
standing (gint id, gint x, gint y)
{
  return (GstClObject){
    .id = id,
    .box = { x - 10, y - 40, 20, 40 },
    .has_id = TRUE,
  };
}

static void
show (Yard *yard, const GstClObject *list, guint count)
{
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof *list);

  g_array_append_vals (objects, list, count);
  gst_cl_counter_step (
      yard->counter, &yard->params, &yard->stream.time, objects);
}

/* Frames with object 1's foot at @x, @y, or with nothing if @x is negative. */
static void
stay (Yard *yard, guint frames, gint x, gint y)
{
  GstClObject object = standing (1, x, y);

  while (frames--) {
    stream_frame (&yard->stream);
    show (yard, &object, x >= 0);
  }
}

/* A frame for each pair of coordinates. */
#define walk(yard, ...) \
  G_STMT_START \
  { \
    const gint path[] = { __VA_ARGS__ }; \
    for (guint n = 0; n < G_N_ELEMENTS (path); n += 2) \
      stay (yard, 1, path[n], path[n + 1]); \
  } \
  G_STMT_END

static gchar *
take_log (Yard *yard)
{
  g_autoptr (GArray) notices = gst_cl_counter_take_notices (yard->counter);
  GString *log = g_string_new (NULL);

  for (guint i = 0; notices && i < notices->len; i++) {
    const GstClCountNotice *n = &g_array_index (notices, GstClCountNotice, i);

    g_string_append_printf (log, "%s%s-%s", i ? " " : "", n->name,
        gst_cl_count_kind_name (n->kind));
    if (n->kind > GST_CL_COUNT_ENTER)
      g_string_append_printf (log, "@%.1f", n->seconds);
  }
  return g_string_free (log, FALSE);
}

#define expect_log(yard, text) \
  G_STMT_START \
  { \
    g_autofree gchar *log = take_log (yard); \
    fail_unless_equals_string (log, text); \
  } \
  G_STMT_END

static guint
count_of (Yard *yard, const gchar *field)
{
  g_autoptr (GstStructure) counts = gst_cl_counter_get_counts (yard->counter);
  guint count = 0;

  fail_unless (gst_structure_get_uint (counts, field, &count), "%s", field);
  return count;
}

/* The box of something that goes right jumps back over the line, as at a split.
 */
GST_START_TEST (test_a_jump_against_the_velocity_is_no_crossing)
{
  g_autoptr (Yard) yard = yard_new (10, "gate: 0.5,0,0.5,1", NULL);
  const gint places[] = { 150, 230, 170, 190, 230, 150 };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    GstClObject object = standing (1, places[i], 100);

    object.vx = i + 1 < G_N_ELEMENTS (places) ? 50 : -50;
    stream_frame (&yard->stream);
    show (yard, &object, 1);
  }
  expect_log (yard, "gate-right gate-left");
}
GST_END_TEST;

GST_START_TEST (test_directions)
{
  static const gchar *const rows[][2] = {
    { "0.5,0,0.5,1", "1-right 1-left" },
    { "0.5,1,0.5,0", "1-right 1-left" },
    { "0,0.5,1,0.5", "1-down 1-up" },
    { "1,0.5,0,0.5", "1-down 1-up" },
    /* As tall as it is wide in pixels, and wider. */
    { "0.25,1,0.75,0", "1-right 1-left" },
    { "0.2,1,0.8,0", "1-down 1-up" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (Yard) yard = yard_new (10, rows[i][0], NULL);

    walk (yard, 150, 50, 250, 150, 150, 50);
    expect_log (yard, rows[i][1]);
  }
}
GST_END_TEST;

GST_START_TEST (test_wavering)
{
  g_autoptr (Yard) yard = yard_new (10, "0.5,0,0.5,1", "z: 0.5,0,1,1");

  walk (yard, 198, 99, 200, 99, 204, 99, 196, 99, 203, 99);
  stay (yard, 100, 204, 99);
  expect_log (yard, "");
  walk (yard, 205, 99, 196, 99, 205, 99, 200, 99);
  expect_log (yard, "1-right z-enter");
  walk (yard, 195, 99);
  expect_log (yard, "1-left z-leave@0.4");
}
GST_END_TEST;

GST_START_TEST (test_ends_of_a_line)
{
  g_autoptr (Yard) yard = yard_new (10, "0.5,0.4,0.5,0.6", NULL);

  walk (yard, 150, 130, 250, 130, 250, 100, 201, 100, 201, 70, 150, 70);
  expect_log (yard, "");
  /* Both frames are beyond an end, but the way between them is not. */
  walk (yard, 250, 130);
  expect_log (yard, "1-right");
}
GST_END_TEST;

GST_START_TEST (test_edges_of_the_frame)
{
  g_autoptr (Yard) yard =
      yard_new (10, "0.5,0,0.5,1", "floor: 0,0.9,0.6,1; mat: 0.74,0,0.76,1");

  walk (yard, 100, 200, 230, 200, 300, 200);
  expect_log (yard, "floor-enter 1-right floor-leave@0.2 mat-enter");
}
GST_END_TEST;

GST_START_TEST (test_anchor)
{
  g_autoptr (Yard) yard = yard_new (10, "0,0.5,1,0.5", NULL);

  yard->params.anchor = __i__ ? GST_CL_ANCHOR_CENTRE : GST_CL_ANCHOR_FOOT;
  walk (yard, 50, 50, 50, 110);
  expect_log (yard, __i__ ? "" : "1-down");
  walk (yard, 50, 130);
  expect_log (yard, __i__ ? "1-down" : "");
}
GST_END_TEST;

GST_START_TEST (test_dwelling_and_vanishing)
{
  g_autoptr (Yard) yard = yard_new (10, "0.5,0,0.5,1", "z: 0,0,0.4,1");

  yard->params.dwell_time = 3;
  stay (yard, 10, 50, 50);
  stay (yard, 19, -1, 0);
  stay (yard, 1, 50, 50);
  expect_log (yard, "z-enter");
  stay (yard, 41, 50, 50);
  stay (yard, 19, -1, 0);
  expect_log (yard, "z-dwell@3.0");
  fail_unless_equals_int (count_of (yard, "z-inside"), 1);
  stay (yard, 1, -1, 0);
  expect_log (yard, "z-leave@7.0");
  fail_unless_equals_int (count_of (yard, "z-inside"), 0);

  walk (yard, 300, 50);
  stay (yard, 31, 50, 50);
  gst_cl_counter_finish (yard->counter);
  expect_log (yard, "1-right 1-left z-enter z-dwell@3.0 z-leave@3.0");
  fail_unless_equals_int (count_of (yard, "z-entered"), 2);
}
GST_END_TEST;

GST_START_TEST (test_time)
{
  g_autoptr (Yard) yard = yard_new (10, NULL, "z: 0,0,1,1");
  GstClObject object = standing (1, 50, 50);

  /* Neither a hole before the visit nor a stray in it is a part of it. */
  yard->params.dwell_time = 5;
  stay (yard, 5, -1, 0);
  yard->stream.pts += 100 * GST_SECOND;
  stay (yard, 5, 50, 50);
  stream_stamp (&yard->stream, 2 * yard->stream.pts);
  show (yard, &object, 1);
  stay (yard, 4, 50, 50);
  expect_log (yard, "z-enter");

  yard->stream.pts += 10 * GST_SECOND;
  stay (yard, 2, 50, 50);
  expect_log (yard, "z-dwell@11.1");
  yard->stream.pts += 10 * GST_SECOND;
  stay (yard, 2, -1, 0);
  expect_log (yard, "z-leave@11.1");

  yard->stream.period = 4 * GST_SECOND;
  stay (yard, 4, 50, 50);
  expect_log (yard, "z-enter z-dwell@8.0");
}
GST_END_TEST;

GST_START_TEST (test_new_shapes_and_reset)
{
  g_autoptr (Yard) yard =
      yard_new (10, "a: 0.2,0,0.2,1", "a: 0,0,1,1; b: 0,0,1,1");

  walk (yard, 50, 50, 150, 50);
  expect_log (yard, "a-enter b-enter a-right");
  set_shapes (yard, "c: 0,0.5,1,0.5; a: 0.8,0,0.8,1", "a: 0,0,0.9,1");
  walk (yard, 150, 50);
  expect_log (yard, "b-leave@0.1");
  fail_unless (count_of (yard, "a-right") == 1 && count_of (yard, "c-up") == 0);

  gst_cl_counter_reset (yard->counter);
  fail_if (count_of (yard, "a-right") || count_of (yard, "a-entered") ||
      count_of (yard, "a-inside"));
  walk (yard, 150, 50);
  fail_unless_equals_int (count_of (yard, "a-inside"), 1);
  walk (yard, 390, 50);
  expect_log (yard, "a-right a-leave@0.4");
}
GST_END_TEST;

GST_START_TEST (test_one_id_twice_in_a_frame)
{
  g_autoptr (Yard) yard = yard_new (10, "0.5,0,0.5,1", NULL);
  const GstClObject twins[] = { standing (0, 50, 50), standing (0, 350, 50) };

  for (guint i = 0; i < 3; i++) {
    stream_frame (&yard->stream);
    show (yard, twins, 2);
  }
  expect_log (yard, "");
}
GST_END_TEST;

#define WALKERS 4

/* What one walker's notices add up to. */
typedef struct {
  /* In thousandths of the frame. */
  gint x, y;
  gint rightwards, downwards;
  gboolean inside[2], dwelt[2];
} Walker;

static guint
add_notices (Yard *yard, Walker *walkers)
{
  g_autoptr (GArray) notices = gst_cl_counter_take_notices (yard->counter);

  for (guint i = 0; notices && i < notices->len; i++) {
    const GstClCountNotice *n = &g_array_index (notices, GstClCountNotice, i);
    Walker *w = &walkers[n->id];
    guint zone = *n->name == '2';

    w->rightwards +=
        (n->kind == GST_CL_COUNT_RIGHT) - (n->kind == GST_CL_COUNT_LEFT);
    w->downwards +=
        (n->kind == GST_CL_COUNT_DOWN) - (n->kind == GST_CL_COUNT_UP);
    g_assert_true (w->rightwards == 0 || w->rightwards == 1);
    g_assert_true (w->downwards == 0 || w->downwards == 1);
    if (n->kind < GST_CL_COUNT_ENTER)
      continue;

    g_assert_true (w->inside[zone] == (n->kind != GST_CL_COUNT_ENTER));
    g_assert_false (w->dwelt[zone] && n->kind == GST_CL_COUNT_DWELL);
    g_assert_true (n->seconds >= 0 && n->seconds < 1e6);
    w->inside[zone] = n->kind != GST_CL_COUNT_LEAVE;
    w->dwelt[zone] = n->kind == GST_CL_COUNT_DWELL;
  }
  return notices ? notices->len : 0;
}

static void
show_walkers (Yard *yard, const Walker *walkers, gint width, guint count)
{
  GstClObject objects[WALKERS];

  gst_cl_counter_set_size (yard->counter, width, 200);
  for (guint i = 0; i < count; i++)
    objects[i] = standing (i, walkers[i].x * width / 1000, walkers[i].y / 5);
  show (yard, objects, count);
}

/* Walkers set out from the top left and wander. Each enter has its leave, and
 * once they are home they have crossed each line as often each way. */
GST_START_TEST (test_any_stream)
{
  guint notices = 0;

  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (Yard) yard = yard_new (
        10, "0.4,0,0.5,1; 1,0.5,0,0.45", "0.3,0.3,0.7,1; 0,0, 1,0, 0.5,0.6");
    Walker walkers[WALKERS] = { 0 };
    GstClockTime all_seen = 0;
    gint width = 400;

    yard->params.dwell_time = seed % 3 * 0.4;
    stream_frame (&yard->stream);
    show_walkers (yard, walkers, width, WALKERS);
    for (guint i = 0; i < 600; i++) {
      StreamItem item = stream_stumble (&yard->stream, random);
      guint dice = g_rand_int_range (random, 0, 50);

      if (item == STREAM_GAP)
        gst_cl_counter_step (
            yard->counter, &yard->params, &yard->stream.time, NULL);
      if (dice == 0)
        gst_cl_counter_reset (yard->counter);
      if (dice == 1)
        width = g_rand_int_range (random, 200, 800);
      for (guint j = 0; j < WALKERS; j++) {
        gint stride = 20 << 2 * j, x = walkers[j].x, y = walkers[j].y;

        x += g_rand_int_range (random, -stride, stride);
        y += g_rand_int_range (random, -stride, stride);
        walkers[j].x = CLAMP (x, 0, 1000);
        walkers[j].y = CLAMP (y, 0, 1000);
      }

      /* What a flush or a long silence has cut off, sets out anew. */
      if (item == STREAM_FLUSH ||
          yard->stream.time.now.elapsed - all_seen > 50 * GST_SECOND) {
        gst_cl_counter_finish (yard->counter);
        notices += add_notices (yard, walkers);
        for (guint j = 0; j < WALKERS; j++) {
          fail_if (walkers[j].inside[0] || walkers[j].inside[1]);
          walkers[j] = (Walker){ 0 };
        }
        stream_frame (&yard->stream);
        item = STREAM_FRAME;
        dice = WALKERS * 4;
      }
      if (item == STREAM_FRAME) {
        show_walkers (yard, walkers, width, MIN (dice / 4, WALKERS));
        all_seen =
            dice / 4 >= WALKERS ? yard->stream.time.now.elapsed : all_seen;
      }
      notices += add_notices (yard, walkers);
    }

    for (guint j = 0; j < WALKERS; j++)
      walkers[j].x = walkers[j].y = 0;
    stream_frame (&yard->stream);
    show_walkers (yard, walkers, width, WALKERS);
    gst_cl_counter_finish (yard->counter);
    add_notices (yard, walkers);
    for (const Walker *w = walkers; w < walkers + WALKERS; w++)
      fail_if (w->rightwards || w->downwards || w->inside[0] || w->inside[1],
          "seed %u", seed);
  }
  fail_unless (notices > 100 * SEEDS);
}
GST_END_TEST;

/* A day of one visitor after another, or a thousand new ones in each frame. */
GST_START_TEST (test_memory_is_bounded)
{
  g_autoptr (Yard) yard = yard_new (__i__ ? 30 : 2, "0.5,0,0.5,1", "0,0,1,1");
  guint crowd = __i__ ? 1000 : 1, frames = __i__ ? 300 : 2 * 24 * 3600;
  g_autofree GstClObject *objects = g_new (GstClObject, crowd);
  gssize heap = 0;

  for (guint frame = 0; frame < frames; frame++) {
    for (guint i = 0; i < crowd; i++)
      objects[i] = standing (frame * crowd + i, i % 400, 100);
    stream_frame (&yard->stream);
    show (yard, objects, crowd);
    g_array_unref (gst_cl_counter_take_notices (yard->counter));
    heap = frame == frames / 10 ? heap_size () : heap;
  }
  fail_unless (heap_size () - heap < 300000);
  fail_unless_equals_int (count_of (yard, "1-entered"), frames * crowd);
  fail_unless (
      count_of (yard, "1-inside") <= crowd + GST_CL_COUNTER_MOST_MISSING);
}
GST_END_TEST;

static Suite *
counting_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "counting");

  tcase_add_test (tcase, test_a_jump_against_the_velocity_is_no_crossing);
  tcase_add_test (tcase, test_directions);
  tcase_add_test (tcase, test_wavering);
  tcase_add_test (tcase, test_ends_of_a_line);
  tcase_add_test (tcase, test_edges_of_the_frame);
  tcase_add_loop_test (tcase, test_anchor, 0, 2);
  tcase_add_test (tcase, test_dwelling_and_vanishing);
  tcase_add_test (tcase, test_time);
  tcase_add_test (tcase, test_new_shapes_and_reset);
  tcase_add_test (tcase, test_one_id_twice_in_a_frame);
  tcase_add_test (tcase, test_any_stream);
  tcase_add_loop_test (tcase, test_memory_is_bounded, 0, 2);
  return suite;
}

GST_CHECK_MAIN (counting);
