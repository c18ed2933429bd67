/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The repair of time, on streams and faults that are drawn from seeds. */

#include "support/suite.h"
#include "gstclretimer.h"

#include <math.h>

#define SEEDS 150
#define FRAMES 400
#define SECOND ((gint64) GST_SECOND)
/* MPEG's timestamps have 33 bits, at 90 kHz. */
#define WRAP (((gint64) 1 << 33) * 100000 / 9)

/* fail_unless() writes to a file even when it holds, which loops cannot afford.
 */
#define REQUIRE(holds, ...) \
  G_STMT_START \
  { \
    if (!(holds)) \
      ck_abort_msg (__VA_ARGS__); \
  } \
  G_STMT_END

/* In the order of decoding. */
typedef struct {
  guint32 seed;
  GRand *random;
  gint64 step;
  gboolean is_live;
  /* The pictures that are stored after one that they are shown before. */
  guint b_frames;
  gint64 truth[FRAMES];
  GstClPacket packets[FRAMES];
} Stream;

static gint
draw (Stream *s, gint least, gint most)
{
  return g_rand_int_range (s->random, least, most + 1);
}

/* Each time is off by up to @jitter steps. */
static void
film (Stream *s, guint32 seed, gdouble jitter)
{
  static const gint rates[] = { 1, 5, 15, 25, 30, 60 };
  static const guint runs[] = { 0, 0, 1, 2, 3, 7 };
  guint n = 0;

  *s = (Stream){ .seed = seed, .random = g_rand_new_with_seed (seed) };
  s->step = SECOND / rates[draw (s, 0, G_N_ELEMENTS (rates) - 1)];
  s->b_frames = runs[draw (s, 0, G_N_ELEMENTS (runs) - 1)];
  s->is_live = draw (s, 0, 1);
  while (n < FRAMES) {
    gboolean is_key = n == 0 || draw (s, 0, 15) == 0;
    guint run = is_key ? 0 : MIN (s->b_frames, FRAMES - 1 - n);

    for (guint i = 0; i <= run; i++) {
      gdouble shown = (i ? n + i - 1 : n + run) +
          g_rand_double_range (s->random, -jitter, jitter);

      s->truth[n + i] = 100 * SECOND + shown * s->step;
      s->packets[n + i] = (GstClPacket){ .is_key = is_key,
        .time = s->truth[n + i],
        .duration = SECOND / 25,
        .arrival = s->is_live ?
            (n + run) * s->step + i + draw (s, 0, 100) * SECOND / 10000 :
            GST_CLOCK_STIME_NONE };
    }
    n += run + 1;
  }
}

/* Moves the pictures that are shown from the @first one's on. */
static void
shift (Stream *s, guint first, gint64 by, gboolean really)
{
  gint64 from = s->truth[first];

  for (guint i = 0; i < FRAMES; i++) {
    if (s->truth[i] >= from) {
      s->packets[i].time += by;
      s->truth[i] += really ? by : 0;
    }
    if (really && s->is_live && s->truth[i] >= from)
      s->packets[i].arrival += by;
    if (i > 0 && s->is_live)
      s->packets[i].arrival =
          MAX (s->packets[i].arrival, s->packets[i - 1].arrival);
  }
}

static gint
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) -
      (*(const gint64 *) a < *(const gint64 *) b);
}

/* Checks what always holds: every packet comes out, in order, at a time of its
 * own, and no sooner than reordering allows. */
static void
repair (Stream *s)
{
  GstClRetimer retimer = { 0 };
  GstClPacket *packet;
  gint64 sorted[FRAMES];
  guint count = 0;

  for (guint i = 0; i < FRAMES; i++) {
    gst_cl_retimer_push (&retimer, &s->packets[i]);
    while ((packet = gst_cl_retimer_pop (&retimer, i == FRAMES - 1))) {
      REQUIRE (packet == &s->packets[count], "seed %u: out of order", s->seed);
      sorted[count++] = packet->time;
    }
    REQUIRE (i + 1 - count <= 20, "seed %u: too many wait", s->seed);
  }
  fail_unless_equals_int (count, FRAMES);

  for (guint i = 0; i < FRAMES; i++) {
    guint later = 0;

    for (guint j = 0; j < i; j++)
      later += sorted[j] > sorted[i];
    REQUIRE (later <= (s->b_frames ? 16 : 0), "seed %u: packet %u is behind %u",
        s->seed, i, later);
  }
  qsort (sorted, FRAMES, sizeof *sorted, compare_times);
  for (guint i = 1; i < FRAMES; i++)
    fail_unless (
        sorted[i] > sorted[i - 1], "seed %u: time stands still", s->seed);
  g_rand_free (s->random);
}

static void
assert_near (const Stream *s, gdouble steps)
{
  for (guint i = 0; i < FRAMES; i++) {
    gdouble error = (gdouble) (s->packets[i].time - s->truth[i]) / s->step;

    REQUIRE (ABS (error) <= steps, "seed %u: packet %u is %g steps off",
        s->seed, i, error);
  }
}

static guint
count_holes (const Stream *s)
{
  guint holes = 0;

  for (guint i = 0; i < FRAMES; i++)
    holes += s->packets[i].follows_hole;
  return holes;
}

/* From 40 frames to 5000 times that, which is beyond any reordering. */
static gint64
draw_leap (Stream *s)
{
  return pow (5000, g_rand_double (s->random)) * 40 * s->step;
}

GST_START_TEST (test_clean_streams_are_left_alone)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, seed % 3 * 0.2);
    repair (&s);
    assert_near (&s, 0);
    fail_unless_equals_int (count_holes (&s), 0);
  }
}
GST_END_TEST

GST_START_TEST (test_holes_stay)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0.1);
    for (guint i = 1; i <= 3; i++)
      shift (&s, i * 100 + draw (&s, -30, 30), SECOND + draw_leap (&s), TRUE);
    repair (&s);
    assert_near (&s, 0);
    fail_unless (
        count_holes (&s) == 3, "seed %u: %u holes", seed, count_holes (&s));
  }
}
GST_END_TEST

GST_START_TEST (test_strays_take_their_places)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0);
    for (guint i = 40; i < FRAMES; i += draw (&s, 30, 60))
      s.packets[i].time += (draw (&s, 0, 1) ? 1 : -1) * draw_leap (&s);
    repair (&s);
    assert_near (&s, 0.01);
    fail_unless_equals_int (count_holes (&s), 0);
  }
}
GST_END_TEST

GST_START_TEST (test_runs_of_strays_and_repeats_shift_nothing)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0);
    for (guint i = 40; i < FRAMES - 40; i += draw (&s, 40, 60)) {
      gint64 leap = draw (&s, -1, 1) * draw_leap (&s);

      for (guint j = i, end = i + draw (&s, 1, 3); j < end; j++)
        s.packets[j].time = leap ? s.truth[j] + leap : s.packets[j - 1].time;
    }
    repair (&s);
    assert_near (&s, 3 + 2 * s.b_frames);
    fail_unless (
        s.packets[FRAMES - 1].time == s.truth[FRAMES - 1], "seed %u", seed);
  }
}
GST_END_TEST

/* Only a camera's arrivals tell a step forwards from a hole. */
GST_START_TEST (test_steps_and_wraps_are_taken_out)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0);
    shift (&s, draw (&s, 50, 100), -WRAP, FALSE);
    shift (&s, draw (&s, 150, 200), -draw_leap (&s), FALSE);
    if (s.is_live)
      shift (&s, draw (&s, 250, 300), SECOND + draw_leap (&s), FALSE);
    repair (&s);
    assert_near (&s, 0.01 + 3 * s.b_frames);
    fail_unless (count_holes (&s) == 0, "seed %u", seed);
  }
}
GST_END_TEST

GST_START_TEST (test_short_steps_back_leave_no_hole)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;
    guint key = 100;

    film (&s, seed, 0);
    while (key < FRAMES - 30 && !s.packets[key].is_key)
      key++;
    shift (&s, key, -draw (&s, 1, 40) * s.step, FALSE);
    repair (&s);
    assert_near (&s, 1 + 2 * s.b_frames);
  }
}
GST_END_TEST

GST_START_TEST (test_any_faults_at_once)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0.3);
    s.b_frames = MAX (s.b_frames, 1);
    for (guint faults = draw (&s, 1, 60); faults > 0; faults--) {
      guint i = draw (&s, 1, FRAMES - 1);
      gint64 leap = draw (&s, 0, 1) ? draw (&s, -20, 20) * s.step :
                                      draw (&s, -1, 1) * draw_leap (&s);

      if (draw (&s, 0, 1))
        shift (&s, i, leap, FALSE);
      else
        s.packets[i].time = s.packets[i - 1].time + leap;
    }
    repair (&s);
  }
}
GST_END_TEST

GST_START_TEST (test_a_clock_that_is_stuck)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    Stream s;

    film (&s, seed, 0);
    if (s.b_frames == 0) {
      for (guint i = 50; i < FRAMES; i++)
        s.packets[i].time = s.truth[49];
    }
    repair (&s);
    assert_near (&s, 1);
  }
}
GST_END_TEST

static Suite *
retimer_suite (void)
{
  Suite *suite;

  GST_DEBUG_CATEGORY_INIT (gst_cl_src_debug, "retimer", 0, "Repairs");
  TCase *tcase = suite_without_context (&suite, "retimer");

  tcase_add_test (tcase, test_clean_streams_are_left_alone);
  tcase_add_test (tcase, test_holes_stay);
  tcase_add_test (tcase, test_strays_take_their_places);
  tcase_add_test (tcase, test_runs_of_strays_and_repeats_shift_nothing);
  tcase_add_test (tcase, test_steps_and_wraps_are_taken_out);
  tcase_add_test (tcase, test_short_steps_back_leave_no_hole);
  tcase_add_test (tcase, test_any_faults_at_once);
  tcase_add_test (tcase, test_a_clock_that_is_stuck);
  return suite;
}

GST_CHECK_MAIN (retimer);
