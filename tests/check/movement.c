/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The motion vectors inside clmotion's regions, which its trace shows. */

#include <math.h>

#include "gst/analytics/gstclobject.h"
#include "support/rig.h"

#define WIDTH 200
#define HEIGHT 150
#define SIDE 48

/* The last frame's GstClVectors. */
static GstClVector *vectors;
static gsize vector_bytes;

static void
read_trace (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer unused)
{
  if (level == GST_LEVEL_TRACE && g_str_equal (category->name, "cltracker")) {
    g_free (vectors);
    vectors = (GstClVector *) g_base64_decode (
        strrchr (gst_debug_message_get (message), ' ') + 1, &vector_bytes);
  }
}

/* The share of the last frame's blocks in regions that are of @kind, and within
 * a third of a pixel of @x, @y. */
static gdouble
share_of (GstClBlockKind kind, gdouble x, gdouble y)
{
  guint blocks = 0, found = 0;

  for (guint i = 0; i < vector_bytes / sizeof *vectors; i++) {
    blocks += vectors[i].kind != GST_CL_BLOCK_OUTSIDE;
    found += vectors[i].kind == kind &&
        hypot (vectors[i].way[0] - x, vectors[i].way[1] - y) < 1.0 / 3;
  }
  fail_unless (blocks >= 30, "%u blocks", blocks);
  return (gdouble) found / blocks;
}

/* A square with a pattern that depends on its seed. It is absent with none. */
typedef struct {
  gdouble x, y;
  guint seed;
} Square;

/* Random levels with this many pixels between them, joined by slopes. */
static gdouble
pattern (guint seed, gdouble x, gdouble y, gdouble pitch)
{
  gdouble column = floor (x / pitch), row = floor (y / pitch), level = 0;

  for (gint i = 0; i < 2; i++) {
    for (gint j = 0; j < 2; j++)
      level += noise (seed, 0, column + i, row + j) % 64 *
          (1 - fabs (x / pitch - column - i)) *
          (1 - fabs (y / pitch - row - j));
  }
  return level;
}

static guint
paint_square (gint component, gint x, gint y, gconstpointer data)
{
  const Square *square = data;
  gdouble u = x - square->x, v = y - square->y;

  if (!square->seed || MIN (u, v) < 0 || MAX (u, v) >= SIDE)
    return 30;
  return 70 + 2 * pattern (square->seed, u, v, 4) +
      0.9 * pattern (square->seed + 100, u, v, 13);
}

/* It has learnt a background with @first in it. */
static Rig *
start (const Square *first)
{
  Rig *rig = rig_new ("clmotion");

  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_remove_log_function (read_trace);
  gst_debug_add_log_function (read_trace, NULL, NULL);
  gst_debug_set_threshold_for_name ("cltracker", GST_LEVEL_TRACE);
  rig_set_input (rig, "GRAY8", WIDTH, HEIGHT);
  for (guint i = 0; i < 20; i++)
    rig_paint (rig, paint_square, first);
  return rig;
}

/* In pixels a frame, with the share of the blocks that must find that. Far from
 * the block the search is coarse, and most of a fine pattern slips through. */
static const gdouble ways[][3] = { { 1, 0, 0.7 }, { 0, -3, 0.7 }, { 7, 5, 0.7 },
  { 0.5, 0, 0.6 }, { 2.5, -1.25, 0.6 }, { -17, 0, 0.7 }, { -19, 2, 0.1 } };

GST_START_TEST (test_vectors_are_the_movement)
{
  g_autoptr (Rig) rig = start (&(Square){ 0 });
  const gdouble *way = ways[__i__];

  for (guint i = 0; i < 3; i++)
    rig_paint (rig, paint_square,
        &(Square){ .x = 75 + i * way[0], .y = 50 + i * way[1], .seed = 1 });

  gdouble share = share_of (GST_CL_BLOCK_MOVED, way[0], way[1]);
  fail_unless (share > way[2], "%f", share);
}
GST_END_TEST;

GST_START_TEST (test_what_stands_is_still)
{
  g_autoptr (Rig) rig = start (&(Square){ 0 });

  for (guint i = 0; i < 3; i++)
    rig_paint (rig, paint_square, &(Square){ .x = 75, .y = 50, .seed = 1 });
  fail_unless (share_of (GST_CL_BLOCK_STILL, 0, 0) == 1);
}
GST_END_TEST;

GST_START_TEST (test_what_has_left_is_a_ghost)
{
  g_autoptr (Rig) rig = start (&(Square){ .x = 75, .y = 50, .seed = 1 });

  for (guint i = 0; i < 2; i++)
    rig_paint (rig, paint_square, &(Square){ 0 });
  fail_unless (share_of (GST_CL_BLOCK_GHOST, 0, 0) > 0.9);
}
GST_END_TEST;

static guint
paint_white_margin (gint component, gint x, gint y, gconstpointer square)
{
  return x == 0 ? 255 : paint_square (component, x, y, square);
}

/* With no padding after a row, what follows it in memory is the next row. */
GST_START_TEST (test_nothing_beyond_the_right_edge_is_texture)
{
  const gint width = GST_ROUND_DOWN_32 (WIDTH);
  g_autoptr (Rig) rig = start (&(Square){ 0 });

  rig_set_input (rig, "GRAY8", width, HEIGHT);
  for (guint i = 0; i < 22; i++)
    rig_paint (rig, paint_white_margin,
        &(Square){ .x = width - SIDE, .y = 50, .seed = i < 20 });

  gdouble share = share_of (GST_CL_BLOCK_GHOST, 0, 0);
  fail_unless (share > 0.95, "%f", share);
}
GST_END_TEST;

/* The search stays inside the frame in each corner. */
GST_START_TEST (test_corners)
{
  g_autoptr (Rig) rig = start (&(Square){ 0 });
  const gint right = __i__ % 2, down = __i__ / 2;
  const gdouble x = right ? 4 : -4, y = down ? 4 : -4;

  for (gint i = -2; i <= 0; i++)
    rig_paint (rig, paint_square,
        &(Square){ .x = right * (WIDTH - SIDE) + i * x,
            .y = down * (HEIGHT - SIDE) + i * y,
            .seed = 1 });
  fail_unless (share_of (GST_CL_BLOCK_MOVED, x, y) > 0.7);
}
GST_END_TEST;

static Suite *
movement_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "movement");

  tcase_add_loop_test (
      tcase, test_vectors_are_the_movement, 0, G_N_ELEMENTS (ways));
  tcase_add_test (tcase, test_what_stands_is_still);
  tcase_add_test (tcase, test_what_has_left_is_a_ghost);
  tcase_add_test (tcase, test_nothing_beyond_the_right_edge_is_texture);
  tcase_add_loop_test (tcase, test_corners, 0, 4);
  return suite;
}

GST_CHECK_MAIN (movement);
