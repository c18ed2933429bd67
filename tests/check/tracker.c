/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From regions to objects, on lists of boxes. */

#include <math.h>

#include "gst/analytics/gstclcounter.h"
#include "gst/analytics/gstclmatching.h"
#include "gst/analytics/gstcltracker.h"
#include "kernels/appearance-shared.h"
#include "support/heapsize.h"
#include "support/stream.h"

typedef struct {
  Stream stream;
  GstClTracker tracker;
  GstClTrackerParams params;
  GstClFrameInfo frame;
  GstClockTime start;
  /* The coming frame's regions, and the last one's objects. */
  GArray *regions, *vectors, *objects;
  /* The GstClBoxes that have been added to the coming frame, and to the last.
   */
  GArray *boxes, *earlier_boxes;
  /* The highest id so far, and the highest that may not come back. */
  gint ids, retired;
} Scene;

static Scene *
scene_new (gdouble rate)
{
  Scene *s = g_new (Scene, 1);

  *s = (Scene){
    .stream = stream_at (rate),
    .params = { .sensitivity = 0.5,
        .max_area_ratio = 1,
        .weights = &gst_cl_weights },
    .frame = { .width = 640, .height = 360, .cell = 1, .detail = 0.5 },
    .regions = g_array_new (FALSE, FALSE, sizeof (GstClDetection)),
    .vectors = g_array_new (FALSE, FALSE, sizeof (GstClVector)),
    .boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox)),
    .earlier_boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox)),
    .objects = g_array_new (FALSE, FALSE, sizeof (GstClObject)),
  };
  s->stream.info.fps_n = rate;
  s->start = s->stream.pts;
  return s;
}

static void
scene_free (Scene *s)
{
  gst_cl_tracker_reset (&s->tracker);
  g_array_unref (s->regions);
  g_array_unref (s->vectors);
  g_array_unref (s->boxes);
  g_array_unref (s->earlier_boxes);
  g_array_unref (s->objects);
  g_free (s);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scene, scene_free)

/* The coming frame's time. */
static gdouble
now (const Scene *s)
{
  return (gdouble) (s->stream.pts - s->start) / GST_SECOND;
}

static GstClBox
common (GstClBox a, GstClBox b)
{
  gint x = MAX (a.x, b.x), y = MAX (a.y, b.y);

  return (GstClBox){ x, y, MAX (0, MIN (a.x + a.width, b.x + b.width) - x),
    MAX (0, MIN (a.y + a.height, b.y + b.height) - y) };
}

static gint
area (GstClBox box)
{
  return box.width * box.height;
}

/* The pixels that block matching reaches. */
#define REACH 30

/* What block matching finds in @box: it has come from the nearest box of the
 * same size in the last frame. */
static GstClVector
match (const Scene *s, GstClBox box)
{
  GstClVector vector = { .kind = GST_CL_BLOCK_CHANGED };
  gint nearest = REACH;

  for (guint i = 0; i < s->earlier_boxes->len; i++) {
    GstClBox old = g_array_index (s->earlier_boxes, GstClBox, i);
    gint x = box.x - old.x, y = box.y - old.y;

    if (old.width == box.width && old.height == box.height &&
        ABS (x) + ABS (y) < nearest) {
      nearest = ABS (x) + ABS (y);
      vector = (GstClVector){ .kind = nearest ? GST_CL_BLOCK_MOVED :
                                                GST_CL_BLOCK_STILL,
        .way = { x, y } };
    }
  }
  return vector;
}

/* Whether @box has the middle of a place in a grid over @whole. */
static gboolean
covers (GstClBox box, GstClBox whole, gint column, gint columns, gint row,
    gint rows)
{
  const gdouble x = whole.x + (column + 0.5) * whole.width / columns,
                y = whole.y + (row + 0.5) * whole.height / rows;

  return x >= box.x && x <= box.x + box.width && y >= box.y &&
      y <= box.y + box.height;
}

/* Adds one region that covers what is in view of two boxes, either of which may
 * be empty. It looks plain and solid. */
static GstClDetection *
add_pair (Scene *s, GstClBox a, GstClBox b, gfloat level)
{
  GstClBox frame = { 0, 0, s->frame.width, s->frame.height };
  GstClVector ways[] = { match (s, a), match (s, b),
    { .kind = GST_CL_BLOCK_OUTSIDE } };

  g_array_append_val (s->boxes, a);
  g_array_append_val (s->boxes, b);
  a = common (a, frame);
  b = common (b, frame);
  ways[0] = ways[!area (a)];
  a = area (a) ? a : b;
  b = area (b) ? b : a;
  if (!area (a))
    return NULL;

  gint x = MIN (a.x, b.x), y = MIN (a.y, b.y);
  GstClDetection r = {
    .area = area (a) + area (b) - area (common (a, b)),
    .box = { x, y, MAX (a.x + a.width, b.x + b.width) - x,
        MAX (a.y + a.height, b.y + b.height) - y },
    .appearance = { .colours = { level, level, level, level, level, level },
        .contrast = 60,
        .change = 20,
        .edge = 60,
        .background_edge = 5,
        .sharpness = 0.9,
        .tint = 15,
        .detail = 5,
        .outer_contrast = 3,
        .outer_change = 1 },
  };

  const gint side = GST_CL_SILHOUETTE_SIDE,
             columns = r.field.columns = GST_CL_BLOCKS_ALONG (r.box.width),
             rows = r.field.rows = GST_CL_BLOCKS_ALONG (r.box.height);
  for (gint i = 0; i < side * side; i++)
    r.silhouette[i / side] |=
        (covers (a, r.box, i % side, side, i / side, side) ||
            covers (b, r.box, i % side, side, i / side, side))
        << i % side;
  r.field.first = s->vectors->len;
  for (gint i = 0; i < columns * rows; i++)
    g_array_append_val (s->vectors,
        ways[covers (a, r.box, i % columns, columns, i / columns, rows) ? 0 :
                covers (b, r.box, i % columns, columns, i / columns, rows) ?
                                                                          1 :
                                                                          2]);
  g_array_append_val (s->regions, r);
  return &g_array_index (s->regions, GstClDetection, s->regions->len - 1);
}

static GstClDetection *
add (Scene *s, GstClBox box, gfloat level)
{
  return add_pair (s, box, box, level);
}

static gint
larger_first (gconstpointer a, gconstpointer b)
{
  return (gint) ((const GstClDetection *) b)->area -
      (gint) ((const GstClDetection *) a)->area;
}

#define OBJECT(s, i) (&g_array_index ((s)->objects, GstClObject, i))

/* What holds for the objects of every frame. */
static void
check_objects (Scene *s)
{
  GstClBox frame = { 0, 0, s->frame.width, s->frame.height };
  gint known = s->ids;

  for (guint i = 0; i < s->objects->len; i++) {
    const GstClObject *o = OBJECT (s, i);

    g_assert_cmpint (o->id, >, s->retired);
    for (guint j = 0; j < i; j++)
      g_assert_true (
          OBJECT (s, j)->id != o->id && OBJECT (s, j)->area >= o->area);
    g_assert_cmpint (area (common (o->box, frame)), ==, area (o->box));
    g_assert_true (o->box.width > 0 && o->box.height > 0);
    g_assert_cmpuint (o->area, <=, area (o->box));
    g_assert_true (isfinite (o->vx + o->vy + o->age + o->still_for));
    g_assert_true (o->age >= 0 && o->still_for >= 0);
    g_assert_cmpuint (o->onset.when.elapsed, <=, s->stream.time.now.elapsed);
    g_assert_cmpuint (s->stream.time.now.elapsed - o->onset.when.elapsed, <=,
        GST_CL_LONGEST_PAST);
    g_assert_true (o->score > 0 && o->score <= 1);
    g_assert_true ((o->path != NULL) == (o->id > known));
    s->ids = MAX (s->ids, o->id);
  }
}

/* Gives the regions to the tracker, at the stream's present time. */
static void
track (Scene *s)
{
  g_array_sort (s->regions, larger_first);
  g_array_unref (s->objects);
  s->objects = gst_cl_tracker_step (&s->tracker, &s->params,
      &(GstClTrackerInput){ .now = s->stream.time.now, .frame = s->frame },
      s->regions, s->vectors);
  gst_cl_tracker_add_paths (&s->tracker, s->objects);
  g_array_set_size (s->regions, 0);
  g_array_set_size (s->vectors, 0);
  g_array_unref (s->earlier_boxes);
  s->earlier_boxes = s->boxes;
  s->boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  check_objects (s);
}

static void
step (Scene *s)
{
  stream_frame (&s->stream);
  track (s);
}

static void
idle (Scene *s, gdouble until)
{
  while (now (s) < until - 1e-3)
    step (s);
}

/* The id of the object that shares half of their union with @box, or 0. */
static gint
id_at (const Scene *s, GstClBox box)
{
  for (guint i = 0; i < s->objects->len; i++) {
    if (3 * area (common (OBJECT (s, i)->box, box)) >=
        area (OBJECT (s, i)->box) + area (box))
      return OBJECT (s, i)->id;
  }
  return 0;
}

static GstClBox
person (gdouble x)
{
  return (GstClBox){ lround (x), 200, 30, 80 };
}

static const gdouble rates[] = { 30, 10, 5, 1 };

GST_START_TEST (test_walker)
{
  g_autoptr (Scene) s = scene_new (rates[__i__]);

  idle (s, 3);
  while (now (s) < 10) {
    gdouble t = now (s) - 3;
    GstClBox box = person (50 + 60 * t);

    add (s, box, 40);
    step (s);
    fail_unless (
        id_at (s, box) == 1 || (t + 1 / rates[__i__] <= 0.5 && !s->ids),
        "at %.2f s", t);
  }

  const GstClObject *o = OBJECT (s, 0);
  fail_unless (s->ids == 1 && o->moving && o->still_for < 1);
  fail_unless (
      fabs (o->vx - 60) < 6 && fabs (o->vy) < 6, "%f, %f", o->vx, o->vy);
  expect_seconds (o->onset.when.pts - s->start, 3);
  expect_seconds (o->age * GST_SECOND, now (s) - 3 - 1 / rates[__i__]);
  fail_unless_equals_int (o->onset.box.x, 50);
}
GST_END_TEST;

/* They meet, or one overtakes, in clothes that differ or do not. */
GST_START_TEST (test_crossing)
{
  g_autoptr (Scene) s = scene_new (rates[__i__ / 4]);
  gdouble speed = __i__ % 2 ? 120 : -60;
  gfloat level = __i__ / 2 % 2 ? 40 : 160;
  gint ids[2] = { 0 };
  GstClBox a = { 0 }, b = { 0 };

  while (now (s) < 4.5) {
    a = person (300 + 60 * (now (s) - 2.2));
    b = person (300 + speed * (now (s) - 2.2));
    b.y += 6;
    b.height -= 2;
    if (area (common (a, b))) {
      add_pair (s, a, b, (40 + level) / 2);
    } else {
      add (s, a, 40);
      add (s, b, level);
    }
    step (s);
    if (now (s) < 1.2) {
      ids[0] = id_at (s, a);
      ids[1] = id_at (s, b);
    }
  }
  fail_unless (ids[0] && ids[1] && ids[0] != ids[1]);
  fail_unless (id_at (s, a) == ids[0] && id_at (s, b) == ids[1]);
  fail_unless_equals_int (s->ids, 2);
}
GST_END_TEST;

/* A thin one cuts the walker in two, and a thick one hides all of it. */
GST_START_TEST (test_post)
{
  g_autoptr (Scene) s = scene_new (rates[__i__ / 3]);
  const gint widths[] = { 8, 32, 80 }, width = widths[__i__ % 3];
  GstClBox box = { 0 };

  while (now (s) < 6) {
    box = person (150 + 60 * now (s));
    add (s, common (box, (GstClBox){ 0, 0, 300, 360 }), 40);
    add (s, common (box, (GstClBox){ 300 + width, 0, 640, 360 }), 40);
    step (s);
    fail_unless (s->objects->len <= 1, "at %.2f s", now (s));
  }
  fail_unless (id_at (s, box) == 1 && s->ids == 1);
}
GST_END_TEST;

/* A belt has the ground's colour: from the start, or from later on. */
GST_START_TEST (test_parts_get_one_box)
{
  g_autoptr (Scene) s = scene_new (15);

  while (now (s) < 5) {
    GstClBox box = person (100 + 60 * now (s));

    if (now (s) < 2 * __i__) {
      add (s, box, 40);
    } else {
      add (s, (GstClBox){ box.x, box.y, box.width, 38 }, 40);
      add (s, (GstClBox){ box.x + 2, box.y + 44, box.width - 4, 36 }, 60);
    }
    step (s);
    fail_unless (now (s) < 1 || (s->objects->len == 1 && id_at (s, box) == 1),
        "at %.2f s", now (s));
  }
}
GST_END_TEST;

static void
add_rain (Scene *s, GRand *random, guint drops)
{
  while (drops--) {
    GstClBox streak = { g_rand_int_range (random, 0, 630),
      g_rand_int_range (random, 0, 330), g_rand_int_range (random, 3, 10),
      g_rand_int_range (random, 15, 50) };

    add (s, streak, 220)->appearance.brighter = 1;
  }
}

static void
add_leaves (Scene *s, GRand *random)
{
  for (gint i = 0; i < 6; i++) {
    gdouble sway = 9 * sin (3 * now (s) + i);
    GstClDetection *leaves = add (s,
        (GstClBox){ 230 + 32 * i + sway, 150 + i % 2 * 40,
            g_rand_int_range (random, 12, 18),
            g_rand_int_range (random, 12, 18) },
        110);

    leaves->appearance.background_edge = leaves->appearance.edge;
    /* The leaves around it stir too, by as much as in drawn foliage. */
    leaves->appearance.outer_contrast = 0.2 * leaves->appearance.contrast;
    leaves->appearance.outer_change = 0.45 * leaves->appearance.change;
  }
}

/* Neither rain nor leaves are objects, and a walker among them is. */
GST_START_TEST (test_nuisances)
{
  for (guint seed = 0; seed < SEEDS / 20; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (Scene) s = scene_new (15);
    guint frames = 0, found = 0;

    while (now (s) < 16) {
      GstClBox box = person (-30 + 90 * (now (s) - 10));

      if (__i__)
        add_leaves (s, random);
      else
        add_rain (s, random, 20);
      add (s, box, 40);
      step (s);
      fail_if (now (s) < 10 && s->ids, "seed %u, at %.2f s", seed, now (s));
      frames += box.x > 0;
      found += box.x > 0 && id_at (s, box);
    }
    fail_unless (
        found >= 0.8 * frames, "seed %u: %u of %u", seed, found, frames);
  }
}
GST_END_TEST;

/* Something that appears and never moves: solid, or the ghost of what left. */
GST_START_TEST (test_what_never_moves)
{
  g_autoptr (Scene) s = scene_new (15);
  gboolean absorbed = FALSE;

  idle (s, 1);
  while (now (s) < 40) {
    GstClDetection *region = add (s, person (300), 40);

    if (__i__) {
      region->appearance.edge = 5;
      region->appearance.background_edge = 60;
    }
    step (s);
    fail_if (s->objects->len && (__i__ || now (s) > 5), "at %.2f s", now (s));

    const GArray *feedback = s->tracker.feedback;
    absorbed |=
        feedback->len && !g_array_index (feedback, GstClFeedback, 0).hold;
  }
  fail_unless (absorbed);
}
GST_END_TEST;

GST_START_TEST (test_stopping_and_setting_off)
{
  g_autoptr (Scene) s = scene_new (rates[__i__]);
  gdouble slack = 0.5 + 1 / rates[__i__];

  while (now (s) < 64) {
    add (s, person (100 + 60 * MIN (now (s), 4)), 40);
    step (s);
  }
  fail_unless (id_at (s, person (340)) == 1 && !OBJECT (s, 0)->moving);
  fail_unless (fabs (OBJECT (s, 0)->still_for - 60) <= slack, "%f",
      OBJECT (s, 0)->still_for);

  while (now (s) < 67) {
    add (s, person (340 + 60 * (now (s) - 64)), 40);
    step (s);
  }
  gdouble onset =
      (gdouble) (OBJECT (s, 0)->onset.when.pts - s->start) / GST_SECOND;
  fail_unless (s->ids == 1 && OBJECT (s, 0)->moving);
  fail_unless (fabs (onset - 64) <= slack, "%f", onset);
}
GST_END_TEST;

GST_START_TEST (test_a_twitching_side_is_no_movement)
{
  g_autoptr (Scene) s = scene_new (15);

  for (gint frame = 0; now (s) < 24; frame++) {
    GstClBox box = person (100 + 60 * MIN (now (s), 4));
    gint twitch = frame % 100 == 99 ? 2 * (frame / 100) : 0;

    box.y -= twitch;
    box.height += twitch;
    add (s, box, 40);
    step (s);
  }
  fail_unless (OBJECT (s, 0)->still_for > 19, "%f", OBJECT (s, 0)->still_for);
}
GST_END_TEST;

/* The ground behind it has outlines of its own, which leaves some doubt. */
GST_START_TEST (test_one_frame_counts_if_frames_are_rare)
{
  g_autoptr (Scene) s = scene_new (rates[__i__]);

  idle (s, 3);
  add (s, person (300), 40)->appearance.background_edge = 30;
  step (s);
  fail_unless_equals_int (s->objects->len, rates[__i__] == 1);
}
GST_END_TEST;

GST_START_TEST (test_ghost_is_not_its_object)
{
  g_autoptr (Scene) s = scene_new (15);

  while (now (s) < 9) {
    GstClDetection *r = add (s, person (50 + 60 * MIN (now (s), 3)), 40);

    /* Its place is now brighter than the background that has learnt it. */
    if (now (s) > 7.5) {
      r->appearance.brighter = 1;
      r->appearance.background_edge = 40;
    }
    step (s);
    fail_unless (s->objects->len == 1 || now (s) < 1 || now (s) > 7.5);
  }
  fail_unless_equals_int (s->objects->len, 0);
}
GST_END_TEST;

GST_START_TEST (test_what_creeps_has_not_stayed)
{
  g_autoptr (Scene) s = scene_new (10);

  while (now (s) < 60) {
    add (s, (GstClBox){ 100 + 2 * now (s), 200, 35, 25 }, 40);
    step (s);
    fail_unless (
        now (s) < 18 || (s->objects->len == 1 && OBJECT (s, 0)->still_for < 10),
        "at %.1f s", now (s));
  }
  fail_unless_equals_int (s->ids, 1);
}
GST_END_TEST;

/* Seen from above, nobody is upright, and down is a direction like any other.
 */
GST_START_TEST (test_every_direction)
{
  g_autoptr (Scene) s = scene_new (15);
  const gdouble angle = __i__ * G_PI / 4;

  idle (s, 3);
  while (now (s) < 6) {
    gdouble way = 90 * (now (s) - 4.5);
    GstClBox box = { 310 + way * cos (angle), 170 + way * sin (angle), 20, 20 };

    add (s, box, 40);
    step (s);
    fail_unless (now (s) < 3.7 || id_at (s, box) == 1, "at %.2f s", now (s));
  }
}
GST_END_TEST;

/* A windscreen as grey as the road parts the roof from the rest. The other car
 * is as near, but as large. */
GST_START_TEST (test_parts_that_move_as_one)
{
  g_autoptr (Scene) s = scene_new (15);

  while (now (s) < 3) {
    gint y = 80 * now (s);

    add (s, (GstClBox){ 200, y + 20, 80, 50 }, 40);
    add (s, (GstClBox){ 210, y, 60, 10 }, 90);
    add (s, (GstClBox){ 290, y, 80, 70 }, 40);
    step (s);
  }
  fail_unless (s->ids == 2 && s->objects->len == 2, "%d ids", s->ids);
}
GST_END_TEST;

/* They come into view as one region, and never part. */
GST_START_TEST (test_what_touches_and_moves_differently)
{
  g_autoptr (Scene) s = scene_new (15);
  GstClBox upper = { 0 }, lower = { 0 };

  while (now (s) < 1.4) {
    upper = (GstClBox){ lround (200 + 45 * now (s)), 100, 140, 48 };
    lower = (GstClBox){ lround (260 - 45 * now (s)), 148, 130, 48 };
    add_pair (s, upper, lower, 40);
    step (s);
  }
  fail_unless (s->ids == 2 && s->objects->len == 2, "%d ids", s->ids);
  fail_unless (id_at (s, upper) && id_at (s, lower));
}
GST_END_TEST;

/* One car goes behind a wall, where one like it comes out the other way. */
GST_START_TEST (test_id_does_not_pass_to_what_goes_the_other_way)
{
  g_autoptr (Scene) s = scene_new (15);
  GstClBox car = { 0 };

  while (now (s) < 4) {
    car = (GstClBox){ lround (400 - 90 * fabs (now (s) - 2)), 200, 70,
      now (s) < 2 ? 40 : 42 };
    if (fabs (now (s) - 2.1) > 0.15)
      add (s, car, 40);
    /* Unlike a box in this test, a car was on its way before it showed. */
    g_array_append_val (s->boxes, car);
    step (s);
  }
  fail_unless (s->ids == 2 && id_at (s, car) == 2, "%d ids", s->ids);
}
GST_END_TEST;

/* The ground that the first frame's queue hid joins two cars into one region.
 */
/* It turns at once, by a right angle and then right round. */
GST_START_TEST (test_sharp_turns)
{
  g_autoptr (Scene) s = scene_new (25);

  while (now (s) < 3) {
    gdouble t = now (s);

    add (s,
        (GstClBox){ .x = 100 + 200 * MIN (t, 1),
            .y = 260 - 200 * MIN (ABS (t - 2), 1),
            .width = 30,
            .height = 30 },
        100);
    step (s);
  }
  fail_unless_equals_int (s->objects->len, 1);
  fail_unless_equals_int (s->ids, 1);
}
GST_END_TEST;

GST_START_TEST (test_ghosts_part_the_cars_of_a_queue)
{
  g_autoptr (Scene) s = scene_new (15);
  GstClBox front = { 0 }, back = { 0 };

  while (now (s) < 1.5) {
    front = (GstClBox){ 300, lround (130 + 45 * now (s)), 48, 48 };
    back = (GstClBox){ 300, front.y - 90, 48, 42 };
    add_pair (s, front, back, 40)->appearance.background_edge = 40;
    for (guint i = 0; i < s->vectors->len; i++) {
      GstClVector *block = &g_array_index (s->vectors, GstClVector, i);

      if (block->kind == GST_CL_BLOCK_OUTSIDE)
        block->kind = GST_CL_BLOCK_GHOST;
    }
    step (s);
  }
  fail_unless (id_at (s, front) && id_at (s, back) && s->objects->len == 2,
      "%u objects", s->objects->len);
}
GST_END_TEST;

/* A queue is one region whose box stands still, and cars move through it. */
GST_START_TEST (test_movement_inside_a_box_that_stands_still)
{
  g_autoptr (Scene) s = scene_new (15);

  while (now (s) < 3) {
    add (s, (GstClBox){ 300, 60, 50, 240 }, 40);
    for (guint i = 0; i < s->vectors->len; i++)
      g_array_index (s->vectors, GstClVector, i) =
          (GstClVector){ .kind = GST_CL_BLOCK_MOVED, .way = { 0, 3 } };
    step (s);
  }

  g_assert_true (s->tracker.tracks && s->tracker.tracks->len == 1);
  const GstClTrack *lane = s->tracker.tracks->pdata[0];
  fail_unless (lane->still_for < 1, "%f", lane->still_for);
  fail_unless (fabs (lane->velocity[1] - 45) < 1, "%f", lane->velocity[1]);
}
GST_END_TEST;

/* A newcomer's score after half a second. */
static gdouble
score_of_newcomer (gboolean with_sheet)
{
  g_autoptr (Scene) s = scene_new (15);

  idle (s, 3);
  while (now (s) < 5.5) {
    if (with_sheet)
      add (s, (GstClBox){ 0, 0, 120, 360 }, 200)->appearance.background_edge =
          60;
    if (now (s) >= 5)
      add (s, (GstClBox){ 400, 100, 90, 220 }, 40);
    step (s);
  }
  g_assert_true (
      s->tracker.tracks && s->tracker.tracks->len == 1U + with_sheet);
  return ((GstClTrack *) s->tracker.tracks->pdata[with_sheet])->report.score;
}

/* What is large and stays at the frame's side says nothing about a newcomer
 * elsewhere. */
GST_START_TEST (test_something_large_at_the_side)
{
  fail_unless (
      fabs (score_of_newcomer (TRUE) - score_of_newcomer (FALSE)) < 1e-3);
}
GST_END_TEST;

/* A walker puts down a bag, which keeps no box. */
GST_START_TEST (test_what_is_put_down)
{
  g_autoptr (Scene) s = scene_new (15);

  while (now (s) < 12) {
    GstClBox walker = person (60 + 80 * now (s)), bag = { 300, 256, 24, 24 };

    if (now (s) > 3 && area (common (walker, bag))) {
      add_pair (s, walker, bag, 40);
    } else {
      add (s, walker, 40);
      if (now (s) > 3)
        add (s, bag, 40)->appearance.change = 1;
    }
    step (s);
    fail_if (now (s) > 6.5 && id_at (s, bag), "at %.2f s", now (s));
  }
  fail_unless_equals_int (s->objects->len, 0);
}
GST_END_TEST;

GST_START_TEST (test_each_rejection_has_its_reason)
{
  g_autoptr (Scene) s = scene_new (15);

  s->params.max_area_ratio = 0.1;
  while (now (s) < 4) {
    add (s, (GstClBox){ 20 * now (s), 0, 250, 150 }, 40);
    add (s, person (400), 40);
    add (s, (GstClBox){ 550, 300, 9, 9 }, 40);
    step (s);
  }
  add (s, (GstClBox){ 80, 0, 250, 150 }, 40);
  add (s, person (400), 40);
  add (s, (GstClBox){ 100, 300, 9, 9 }, 40);
  step (s);

  g_autoptr (GArray) all = gst_cl_tracker_explain (&s->tracker, &s->params);
  const GstClRejection *rejections = (GstClRejection *) all->data;
  fail_unless (s->objects->len == 0 && all->len == 3);
  fail_unless_equals_string (rejections[0].reason, "too large");
  fail_unless_equals_string (rejections[1].reason, "never moved");
  fail_unless (rejections[2].score < 0.5 && *rejections[2].reason);
}
GST_END_TEST;

/* The frames that something faint and small waits for its box. */
static guint
frames_to_find (gdouble sensitivity)
{
  g_autoptr (Scene) s = scene_new (30);
  guint frames = 0;

  s->params.sensitivity = sensitivity;
  while (!s->ids && ++frames < 300) {
    GstClAppearance *faint =
        &add (s, (GstClBox){ 100 + frames / 8, 100, 12, 12 }, 90)->appearance;

    faint->contrast = faint->edge = 15;
    step (s);
  }
  return frames;
}

GST_START_TEST (test_sensitivity_moves_the_threshold)
{
  fail_unless (frames_to_find (1) < frames_to_find (0.5));
  fail_unless (frames_to_find (0.5) < frames_to_find (0));
}
GST_END_TEST;

/* Adds what is at this time of the seed's traffic. Boxes that touch share a
 * region. */
static void
add_traffic (Scene *s, guint seed, gboolean mirrored)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (guint pair = 0; pair < 3; pair++) {
    GstClBox boxes[2];

    for (guint i = 0; i < 2; i++) {
      gdouble t = now (s) - g_rand_double_range (random, 2, 6);
      gint width = 2 * g_rand_int_range (random, 8, 40),
           x = 320 + t * g_rand_double_range (random, -200, 200);

      boxes[i] = (GstClBox){ mirrored ? 640 - x - width : x, 120 * pair + 5 * i,
        width, g_rand_int_range (random, 30, 100) };
    }
    if (area (common (boxes[0], boxes[1]))) {
      add_pair (s, boxes[0], boxes[1], 90);
    } else {
      add (s, boxes[0], 40);
      add (s, boxes[1], 140);
    }
  }
}

GST_START_TEST (test_mirrored_input_gives_mirrored_tracks)
{
  g_autoptr (GPtrArray) lines =
      gst_cl_shapes_parse ("lines", GST_CL_SHAPES_LINES, "0.5,0,0.5,1", NULL);
  g_autoptr (GPtrArray) zones = g_ptr_array_new ();
  guint crossings = 0;

  for (guint seed = 0; seed < SEEDS / 4; seed++) {
    g_autoptr (Scene) plain = scene_new (15), mirror = scene_new (15);
    g_autoptr (GstClCounter) one = gst_cl_counter_new (),
                             other = gst_cl_counter_new ();
    GstClTally tallies[2][GST_CL_MOST_TALLIES] = { 0 };

    while (now (plain) < 8) {
      for (guint m = 0; m < 2; m++) {
        Scene *s = m ? mirror : plain;
        GstClCounter *counter = m ? other : one;

        add_traffic (s, seed, m);
        step (s);
        gst_cl_counter_set_shapes (counter, lines, zones);
        gst_cl_counter_set_size (counter, 640, 360);
        gst_cl_counter_step (
            counter, &(GstClCountParams){ 0 }, &s->stream.time, s->objects);
        gst_cl_counter_get_tallies (counter, 0, tallies[m]);
      }
      g_assert_cmpuint (plain->objects->len, ==, mirror->objects->len);
      for (guint i = 0; i < plain->objects->len; i++) {
        GstClBox a = OBJECT (plain, i)->box, b = OBJECT (mirror, i)->box;

        fail_unless (OBJECT (plain, i)->id == OBJECT (mirror, i)->id &&
                a.x == 640 - b.x - b.width && a.y == b.y &&
                a.width == b.width && a.height == b.height,
            "seed %u, at %.2f s", seed, now (plain));
      }
    }
    fail_unless (tallies[0][0].count == tallies[1][1].count &&
            tallies[0][1].count == tallies[1][0].count,
        "seed %u", seed);
    crossings += tallies[0][0].count + tallies[0][1].count;
  }
  fail_unless (crossings > SEEDS);
}
GST_END_TEST;

/* check_objects() has the properties. */
GST_START_TEST (test_any_stream)
{
  guint ids = 0;

  for (guint seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (Scene) s = scene_new (15);

    for (guint i = 0; i < 400; i++) {
      StreamItem item = stream_stumble (&s->stream, random);
      guint dice = g_rand_int_range (random, 0, 200);

      if (item == STREAM_FLUSH || dice == 0) {
        gst_cl_tracker_reset (&s->tracker);
        s->retired = s->ids;
      }
      if (item != STREAM_FRAME)
        continue;

      if (dice == 1) {
        s->frame.width = g_rand_int_range (random, 1, 900);
        s->frame.height = g_rand_int_range (random, 1, 500);
      }
      s->frame.shift_x =
          dice < 10 ? g_rand_double_range (random, -200, 200) : 0;
      s->frame.zoom = dice == 10 ? g_rand_double_range (random, -0.2, 0.2) : 0;
      s->frame.restarted = dice == 11;

      for (gint j = 0; j < 4; j++) {
        GstClBox box = { (i * (2 + 3 * j) + seed) % 700 - 40,
          60 * j + seed % 50, 10 + 20 * j + dice % 3, 70 + dice % 5 };

        if (g_rand_int_range (random, 0, 10))
          add (s, box, 50 * j);
      }
      for (guint j = 0; j < seed % 4; j++)
        add (s,
            (GstClBox){ g_rand_int_range (random, -50, 900),
                g_rand_int_range (random, -50, 500), 1 << dice % 10,
                1 << dice % 7 },
            dice);
      track (s);
    }
    ids += s->ids;
  }
  fail_unless (ids > 4 * SEEDS);
}
GST_END_TEST;

GST_START_TEST (test_a_thousand_regions)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (Scene) s = scene_new (30);
  gssize heap = 0;

  for (guint frame = 0; frame < 200; frame++) {
    GstClBox box = person (100 + 2 * frame);

    add_rain (s, random, 1000);
    add (s, box, 40);
    step (s);
    fail_unless (s->objects->len <= GST_CL_MOST_DETECTIONS);
    heap = frame == 100 ? heap_size () : heap;
  }
  fail_unless (heap_size () - heap < 100000);
}
GST_END_TEST;

/* At 2 frames a second, with a walker every 20 seconds. */
GST_START_TEST (test_a_day)
{
  g_autoptr (Scene) s = scene_new (2);
  gssize heap = 0;

  for (guint frame = 0; frame < 2 * 24 * 3600; frame++) {
    add (s, person (-30 + 50 * fmod (now (s), 20)), 40);
    step (s);
    heap = frame == 4000 ? heap_size () : heap;
  }
  fail_unless_equals_int (s->ids, 24 * 3600 / 20);
  fail_unless (heap_size () - heap < 50000);
}
GST_END_TEST;

static Suite *
tracker_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "tracker");

  tcase_add_loop_test (tcase, test_walker, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (tcase, test_crossing, 0, 3 * 4);
  tcase_add_loop_test (tcase, test_post, 0, 3 * 3);
  tcase_add_loop_test (tcase, test_parts_get_one_box, 0, 2);
  tcase_add_loop_test (tcase, test_nuisances, 0, 2);
  tcase_add_loop_test (tcase, test_what_never_moves, 0, 2);
  tcase_add_loop_test (
      tcase, test_stopping_and_setting_off, 0, G_N_ELEMENTS (rates));
  tcase_add_test (tcase, test_a_twitching_side_is_no_movement);
  tcase_add_loop_test (
      tcase, test_one_frame_counts_if_frames_are_rare, 0, G_N_ELEMENTS (rates));
  tcase_add_test (tcase, test_what_creeps_has_not_stayed);
  tcase_add_test (tcase, test_ghost_is_not_its_object);
  tcase_add_loop_test (tcase, test_every_direction, 0, 8);
  tcase_add_test (tcase, test_parts_that_move_as_one);
  tcase_add_test (tcase, test_what_touches_and_moves_differently);
  tcase_add_test (tcase, test_id_does_not_pass_to_what_goes_the_other_way);
  tcase_add_test (tcase, test_sharp_turns);
  tcase_add_test (tcase, test_ghosts_part_the_cars_of_a_queue);
  tcase_add_test (tcase, test_movement_inside_a_box_that_stands_still);
  tcase_add_test (tcase, test_something_large_at_the_side);
  tcase_add_test (tcase, test_what_is_put_down);
  tcase_add_test (tcase, test_each_rejection_has_its_reason);
  tcase_add_test (tcase, test_sensitivity_moves_the_threshold);
  tcase_add_test (tcase, test_mirrored_input_gives_mirrored_tracks);
  tcase_add_test (tcase, test_any_stream);
  tcase_add_test (tcase, test_a_thousand_regions);
  tcase_add_test (tcase, test_a_day);
  return suite;
}

GST_CHECK_MAIN (tracker);
