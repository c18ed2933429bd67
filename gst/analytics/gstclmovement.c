/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmovement.h"

#define BLOCKS (GST_CL_SILHOUETTE_SIDE * GST_CL_SILHOUETTE_SIDE)

/* Two vectors of one thing differ by up to these cells, for noise, and this
 * share of their length, for perspective and for limbs. */
#define SLACK 0.7
#define SLACK_SHARE 0.5
/* A movement is known if most of the blocks that are not still agree, and this
 * share of all, which is more than a hand has of someone who stands. */
#define LEAST_MOVING 0.15
/* The rounds in which a mean vector settles. */
#define ROUNDS 4
/* A piece has at least these blocks. Unless ghosts set it apart, it also has
 * this share of its region's, which is more than a limb has. */
#define LEAST_BLOCKS 6
#define LEAST_SHARE 0.3
/* A smaller share of ghostly blocks is chance. */
#define LEAST_GHOSTS 0.1

/* A region's blocks, sorted into groups that are numbered from 1. */
typedef struct {
  const GstClVector *blocks;
  guint columns, count;
  gint cell;
  gboolean has_ghosts;
  guint8 groups[BLOCKS];
} Grouping;

static gboolean
agree (const gfloat a[2], const gfloat b[2], gint cell)
{
  return gst_cl_length (a[0] - b[0], a[1] - b[1]) <=
      SLACK * cell + SLACK_SHARE * gst_cl_length (a[0] + b[0], a[1] + b[1]) / 2;
}

/* The mean of the @chosen vectors. Outliers weigh less in each round. */
static GstClMovement
sum_up (const GstClVector *const *chosen, guint count, gint cell)
{
  GstClMovement movement = { 0 };
  gfloat *way = movement.way;

  for (guint round = 0; round < ROUNDS; round++) {
    gfloat sum[2] = { 0 }, weights = FLT_MIN;

    for (guint i = 0; i < count; i++) {
      const gfloat *its = chosen[i]->way, x = its[0] - way[0],
                   y = its[1] - way[1];
      const gfloat weight = (chosen[i]->kind == GST_CL_BLOCK_MOVED) /
          (cell * cell + (round > 0) * (x * x + y * y));

      sum[0] += weight * its[0];
      sum[1] += weight * its[1];
      weights += weight;
    }
    way[0] = sum[0] / weights;
    way[1] = sum[1] / weights;
  }
  for (guint i = 0; i < count; i++) {
    movement.shares[chosen[i]->kind] += 1.0F / count;
    if (chosen[i]->kind == GST_CL_BLOCK_MOVED &&
        agree (chosen[i]->way, way, cell))
      movement.agreement += 1.0F / count;
  }
  movement.is_known = movement.agreement > LEAST_MOVING &&
      movement.agreement >=
          GST_CL_MOSTLY * (1 - movement.shares[GST_CL_BLOCK_STILL]);
  return movement;
}

GstClMovement
gst_cl_movement_within (const GstClDetection *region,
    const GstClVector *vectors, const GstClBox *box, gint cell)
{
  const GstClVector *block = vectors + region->field.first, *chosen[BLOCKS];
  const guint columns = region->field.columns, rows = region->field.rows;
  guint count = 0;

  for (guint i = 0; i < columns * rows; i++, block++) {
    const guint row = i / columns;
    const gdouble x = region->box.x - box->x +
        (i % columns + 0.5) * region->box.width / columns,
                  y = region->box.y - box->y +
        (row + 0.5) * region->box.height / rows;

    if (block->kind != GST_CL_BLOCK_OUTSIDE && x > 0 && x < box->width &&
        y > 0 && y < box->height)
      chosen[count++] = block;
  }
  return sum_up (chosen, count, cell);
}

static gboolean
is_ghost (const Grouping *g, guint i)
{
  return g->has_ghosts && g->blocks[i].kind == GST_CL_BLOCK_GHOST;
}

/* The block on side @n, from 0 to 3, of block @i if it is in the region and in
 * no group, or else -1. */
static gint
free_neighbour (const Grouping *g, guint i, guint n)
{
  const gint way = n % 2 ? 1 : -1;
  const guint j = i + way * (n < 2 ? 1 : g->columns);

  return j < g->count && (n >= 2 || i % g->columns + way < g->columns) &&
          g->blocks[j].kind != GST_CL_BLOCK_OUTSIDE && !g->groups[j] ?
      (gint) j :
      -1;
}

/* Gives @group to the blocks that hang together with @first, and that move as
 * it does or are ghosts as it is. Blocks with no vector link up those that have
 * one. Returns the size of the group. */
static guint
grow_group (Grouping *g, guint first, guint group)
{
  /* For each block that has been reached: 1 + the last on the way there that
   * has a vector. */
  guint16 led_by[BLOCKS] = { 0 };
  guint8 queue[BLOCKS] = { first };
  guint size = 0;

  led_by[first] = first + 1;
  for (guint next = 0, length = 1; next < length; next++) {
    const guint i = queue[next], leader = led_by[i] - 1;

    g->groups[i] = leader == i ? group : 0;
    size += leader == i;
    for (guint n = 0; n < 4; n++) {
      const gint j = free_neighbour (g, i, n);

      if (j < 0 || led_by[j] || is_ghost (g, j) != is_ghost (g, i))
        continue;
      const gboolean is_link = g->blocks[j].kind != g->blocks[first].kind;
      if (is_link || agree (g->blocks[leader].way, g->blocks[j].way, g->cell)) {
        led_by[j] = is_link ? led_by[i] : j + 1;
        queue[length++] = j;
      }
    }
  }
  return size;
}

/* Keeps the groups that @numbers gives a new number, and lets those take the
 * nearest of the other blocks. Ghosts take only what is still. */
static void
spread_groups (Grouping *g, const guint8 *numbers)
{
  guint8 queue[BLOCKS];
  guint length = 0;

  for (guint i = 0; i < g->count; i++) {
    if ((g->groups[i] = numbers[g->groups[i]]))
      queue[length++] = i;
  }
  for (guint next = 0; next < 4 * length; next++) {
    const gint i = queue[next / 4], j = free_neighbour (g, i, next % 4);

    if (j >= 0 && !is_ghost (g, j) &&
        (!is_ghost (g, i) || g->blocks[j].kind == GST_CL_BLOCK_STILL)) {
      g->groups[j] = g->groups[i];
      queue[length++] = j;
    }
  }
}

/* The piece of @region, which has @blocks in all, that is in @group. */
static GstClPiece
cut (const Grouping *g, guint group, const GstClDetection *region, guint blocks)
{
  const GstClVector *chosen[BLOCKS];
  const GstClBox *box = &region->box;
  const guint columns = g->columns, rows = region->field.rows;
  guint count = 0, left = columns, right = 0, top = rows, bottom = 0;

  for (guint i = 0; i < g->count; i++) {
    if (g->groups[i] == group) {
      chosen[count++] = &g->blocks[i];
      left = MIN (left, i % columns);
      right = MAX (right, i % columns + 1);
      top = MIN (top, i / columns);
      bottom = i / columns + 1;
    }
  }

  GstClPiece piece = { .detection = *region,
    .movement = sum_up (chosen, count, g->cell),
    .whole = region };
  const gint x = left * box->width / columns, y = top * box->height / rows;
  piece.detection.box = (GstClBox){ .x = box->x + x,
    .y = box->y + y,
    .width = box->width - x - (columns - right) * box->width / columns,
    .height = box->height - y - (rows - bottom) * box->height / rows };
  piece.detection.area = MAX ((guint64) region->area * count / blocks, 1);
  return piece;
}

guint
gst_cl_movement_part (const GstClDetection *region, const GstClVector *vectors,
    gint cell, GstClPiece *pieces, guint most)
{
  const GstClMovement movement =
      gst_cl_movement_within (region, vectors, &region->box, cell);
  Grouping g = {
    .blocks = vectors + region->field.first,
    .columns = region->field.columns,
    .count = region->field.columns * region->field.rows,
    .cell = cell,
    .has_ghosts = movement.shares[GST_CL_BLOCK_GHOST] > LEAST_GHOSTS &&
        gst_cl_edge_ratio (&region->appearance) < GST_CL_MIXED_EDGE_RATIO,
  };
  guint8 numbers[BLOCKS] = { 0 };
  guint blocks = 0, groups = 0, count = 0, moving = 0;

  for (guint i = 0; i < g.count; i++)
    blocks += g.blocks[i].kind != GST_CL_BLOCK_OUTSIDE;
  for (guint i = 0; i < g.count && groups < BLOCKS - 1 && count < most; i++) {
    const gboolean moves = g.blocks[i].kind == GST_CL_BLOCK_MOVED;

    if (!g.groups[i] && (moves || is_ghost (&g, i)) &&
        grow_group (&g, i, ++groups) >=
            MAX (LEAST_BLOCKS, g.has_ghosts ? 0 : LEAST_SHARE * blocks)) {
      numbers[groups] = ++count;
      moving += moves;
    }
  }
  if (count < 2 || !moving) {
    pieces[0] = (GstClPiece){
      .detection = *region, .movement = movement, .whole = region
    };
    return 1;
  }
  spread_groups (&g, numbers);
  for (guint i = 0; i < count; i++)
    pieces[i] = cut (&g, i + 1, region, blocks);
  return count;
}
