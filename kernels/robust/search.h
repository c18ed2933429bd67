/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds how the camera has moved, by matching a few hundred of the model's
 * edges with the frame's green channel. A whole work-group calls each function
 * that takes a Search, and gets the same result. N is 1. */

#include "robust.h"

/* Whole shifts are tried in a square of this side, in cells. */
#define WINDOW 32
/* A knock is looked for in at most this many windows to each side, with one
 * edge in this many. */
#define KNOCK_REACH 7
#define KNOCK_SAMPLING 4

/* The strongest edge along a short stretch of a row. */
typedef struct {
  short x, y;
  /* It is strong enough to count, and no object hid it in the last frame. */
  uchar strong, open;
  /* Last, or LLVM makes a 40-bit integer, which Oclgrind refuses. */
  uchar level;
} Edge;

/* In local memory. */
typedef struct {
  Edge edges[GAUGES];
  int costs[WINDOW * WINDOW];
  uint best, sum;
  int wins, losses, parts, alike;
} Workspace;

typedef struct {
  GstClCells grid;
  /* The frame is matched with the backdrop, or with the frame before. */
  global const uint *frame, *reference;
  global const uchar *labels;
  /* Takes the reference's green to the frame's exposure. */
  float gain;
  local Workspace *work;
} Search;

typedef struct {
  GstClWarp warp;
  /* Its cost, and the mean of those that were tried. */
  int cost, chance;
} Match;

#define LANE_16 (int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

INLINE int
green_at (global const uint *plane, const GstClCells *grid, int x, int y)
{
  return plane[cell_at (grid, x, y)] >> 8 & 255;
}

/* 16 cells from @x, which may hang over the row's ends. */
INLINE int16
greens_at (global const uint *plane, const GstClCells *grid, int x, int y)
{
  const size_t at = cell_at (grid, x, CLAMP (y, 0, grid->height - 1));

#if CPU
  typedef struct __attribute__ ((packed)) {
    int16 words;
  } Stretch;

  return ((global const Stretch *) (plane + at))->words >> 8 & 255;
#else
  /* Each work-item reads another cache line, so a GPU's time goes by the number
   * of loads. Five aligned ones cover the cells wherever they start. */
  global const int4 *quads = (global const int4 *) plane + at / 4;
  int16 words = (int16) (quads[0], quads[1], quads[2], quads[3]);
  int4 after = quads[4];

  if (at & 2) {
    words = (int16) (words.s23456789, words.sabcd, words.sef, after.lo);
    after.x = after.z;
  }
  if (at & 1)
    words = (int16) (words.s12345678, words.s9abc, words.sdef, after.x);
  return words >> 8 & 255;
#endif
}

INLINE Edge
find_edge (const Search *s, int sample)
{
  const GstClCells *grid = &s->grid;
  const int2 at =
      place_of (sample, GREATER (grid->width - 16, 0), grid->height);
  const int16 across = greens_at (s->reference, grid, at.x + 1, at.y) -
      greens_at (s->reference, grid, at.x - 1, at.y);
  const int16 down = greens_at (s->reference, grid, at.x, at.y + 1) -
      greens_at (s->reference, grid, at.x, at.y - 1);
  const int16 keys = LANE_16 + at.x > 0 && LANE_16 + at.x < grid->width - 1 ?
      (GREATER (across, -across) + GREATER (down, -down)) << 4 | LANE_16 :
      (int16) (0);
  const int8 eight = GREATER (keys.lo, keys.hi);
  const int4 four = GREATER (eight.lo, eight.hi);
  const int2 two = GREATER (four.lo, four.hi);
  const int key = GREATER (two.x, two.y), x = at.x + (key & 15);
  const int strong = key >> 4 >= LEAST_EDGE;

  return (Edge){ x, at.y, strong,
    strong && s->labels[cell_at (grid, x, at.y)] != GST_CL_OBJECT,
    green_at (s->reference, grid, x, at.y) };
}

/* Where the frame has the model's @edge. */
INLINE float2
target_of (const Search *s, GstClWarp warp, Edge edge)
{
  return (float2) (edge.x - warp.shift_x -
          warp.zoom * (edge.x - 0.5f * s->grid.width),
      edge.y - warp.shift_y - warp.zoom * (edge.y - 0.5f * s->grid.height));
}

/* How many levels the frame is from @edge, or @outside if that is out of view.
 */
INLINE int
misfit (const Search *s, GstClWarp warp, Edge edge, int outside)
{
  const float2 at = target_of (s, warp, edge);
  const int x = at.x, y = at.y;

  if (!(at.x >= 0.0f && at.y >= 0.0f && at.x <= s->grid.width - 1 &&
          at.y <= s->grid.height - 1))
    return outside;

  float level = green_at (s->frame, &s->grid, x, y);
  if (at.x != x || at.y != y) {
    const int right = x + (at.x != x), down = y + (at.y != y);
    float below = green_at (s->frame, &s->grid, x, down);

    level += (at.x - x) * (green_at (s->frame, &s->grid, right, y) - level);
    below += (at.x - x) * (green_at (s->frame, &s->grid, right, down) - below);
    level += (at.y - y) * (below - level);
  }

  const int error = (int) level - (int) relight (edge.level, s->gain);
  return GREATER (error, -error);
}

typedef struct {
  /* 1 if the frame's slope runs with the reference's, or else -1 or 0. */
  int alike;
  /* It does, but is much gentler. */
  int softened;
  /* The reference is steeper across than down. */
  int upright;
} Slopes;

INLINE Slopes
compare_slopes (const Search *s, GstClWarp warp, Edge edge)
{
  const int2 at = convert_int2 (target_of (s, warp, edge) + 0.5f),
             from = (int2) (edge.x, edge.y);
  int seen[2] = { 0, 0 }, learnt[2] = { 0, 0 };

  UNROLL
  for (int i = 0; i < 2; i++) {
    const int2 by = (int2) (!i, i);

    if (is_inside (&s->grid, at - by) && is_inside (&s->grid, at + by) &&
        is_inside (&s->grid, from - by) && is_inside (&s->grid, from + by)) {
      seen[i] = green_at (s->frame, &s->grid, at.x + by.x, at.y + by.y) -
          green_at (s->frame, &s->grid, at.x - by.x, at.y - by.y);
      learnt[i] =
          green_at (s->reference, &s->grid, from.x + by.x, from.y + by.y) -
          green_at (s->reference, &s->grid, from.x - by.x, from.y - by.y);
    }
  }

  const int product = seen[0] * learnt[0] + seen[1] * learnt[1];
  const int across = learnt[0] * learnt[0], down = learnt[1] * learnt[1];
  return (Slopes){ (product > 0) - (product < 0),
    product > 0 && product < SOFT_SLOPE * s->gain * (across + down),
    across >= down };
}

/* Takes the least of @count costs, and clears them for the next search. Returns
 * its index, and sets the costs of @match. */
INLINE int
take_least (const Search *s, int count, Match *match)
{
  uint best = UINT_MAX, sum = 0;

  if (MEMBER == 0) {
    s->work->best = UINT_MAX;
    s->work->sum = 0;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  SHARE_OUT (i, count) {
    best = LESSER (best, (uint) s->work->costs[i] * WINDOW * WINDOW + i);
    sum += s->work->costs[i];
    s->work->costs[i] = 0;
  }
  if (best != UINT_MAX) {
    atomic_min (&s->work->best, best);
    atomic_add (&s->work->sum, sum);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  best = s->work->best;
  match->chance = s->work->sum / count;
  barrier (CLK_LOCAL_MEM_FENCE);

  match->cost = best / (WINDOW * WINDOW);
  return best % (WINDOW * WINDOW);
}

/* The best of every whole shift around @centre, on one edge in
 * @every. An edge's match is
 * only a cell wide, so a coarser search would step over it. */
INLINE Match
match_shifts (const Search *s, GstClWarp centre, int every)
{
  const int strips = WINDOW * WINDOW / 16;
  const int teams = GREATER ((int) get_local_size (0) / strips, 1);
  const int2 corner = (int2) (centre.shift_x, centre.shift_y) + WINDOW / 2;
  Match match = { centre };

  SHARE_OUT (task, strips * teams) {
    const int first = task % strips * 16, team = task / strips;
    const int2 by = (int2) (first % WINDOW, first / WINDOW) - corner;
    /* Of equal matches, the least shift wins. */
    int16 costs = team ? (int16) (0) :
                         as_int16 (abs (LANE_16 + by.x) + abs (by.y)) / every;

    for (int i = team * every; i < GAUGES; i += teams * every) {
      const Edge edge = s->work->edges[i];
      const int x = edge.x + by.x, y = edge.y + by.y;

      if (!edge.strong)
        continue;

      int16 error =
          greens_at (s->frame, &s->grid, CLAMP (x, -16, s->grid.width), y) -
          (int) relight (edge.level, s->gain);
      error = GREATER (error, -error);
      costs += (uint) y < (uint) s->grid.height ?
          (as_uint16 (LANE_16 + x) < (uint) s->grid.width ?
                  LESSER (error, (int16) (MOST_COST)) :
                  (int16) (OUTSIDE_COST)) :
          (int16) (OUTSIDE_COST);
    }

    union {
      int16 vector;
      int at[16];
    } lanes = { costs };
    UNROLL
    for (int i = 0; i < 16; i++)
      atomic_add (&s->work->costs[first + i], lanes.at[i]);
  }

  const int best = take_least (s, WINDOW * WINDOW, &match);
  match.warp =
      (GstClWarp){ corner.x - best % WINDOW, corner.y - best / WINDOW, 0.0f };
  return match;
}

/* Warp @i of a square of @side, whose points are @pitch apart across, down and
 * in zoom. The first is @centre itself, so that it wins a tie. */
INLINE GstClWarp
lattice_point (GstClWarp centre, int side, GstClWarp pitch, int i)
{
  const int across = (i + side / 2) % side - side / 2,
            down = (i / side + side / 2) % side - side / 2;

  return (GstClWarp){ centre.shift_x + across * pitch.shift_x,
    centre.shift_y + down * pitch.shift_y, centre.zoom + across * pitch.zoom };
}

/* The best of the first @count such warps. */
INLINE GstClWarp
match_lattice (
    const Search *s, int count, GstClWarp centre, int side, GstClWarp pitch)
{
  Match unused;

  for (int k = 0; k < count; k++) {
    const GstClWarp warp = lattice_point (centre, side, pitch, k);

    int cost = 0;
    SHARE_OUT (i, GAUGES) {
      if (s->work->edges[i].strong) {
        int error = misfit (s, warp, s->work->edges[i], OUTSIDE_COST);

        cost += LESSER (error, MOST_COST);
      }
    }
    if (cost)
      atomic_add (&s->work->costs[k], cost);
  }

  const int best = take_least (s, count, &unused);
  return lattice_point (centre, side, pitch, best);
}

/* The best whole shift: nearby or, if the camera may have been @knocked, up to
 * a third of the frame away. */
INLINE GstClWarp
find_shift (const Search *s, int knocked)
{
  const GstClWarp none = { 0.0f, 0.0f, 0.0f };
  const int2 reach =
                 min ((int2) (s->grid.width, s->grid.height) / 3 + WINDOW / 2,
                     KNOCK_REACH * WINDOW) /
      WINDOW,
             side = 2 * reach + 1;
  const int windows = side.x * side.y;
  int active = true;
  Match near = { none, 0 }, far = { none, INT_MAX };

  /* The near window, then the far ones, and last the best of those in full. */
  NO_UNROLL
  for (int i = -1; active && i <= windows; i++) {
    const int rough = i >= 0 && i < windows;
    const GstClWarp centre = { WINDOW * (i % side.x - reach.x),
      WINDOW * (i / side.x - reach.y), 0.0f };
    const Match match =
        match_shifts (s, rough ? centre : far.warp, rough ? KNOCK_SAMPLING : 1);

    if (i < 0)
      near = match;
    else if (!rough || match.cost < far.cost)
      far = match;
    active = knocked && near.cost > LOST_COST * near.chance;
  }
  return far.cost < near.cost ? far.warp : near.warp;
}

/* Adds a zoom to @warp, and the parts of a cell to its shift. */
INLINE GstClWarp
find_zoom (const Search *s, GstClWarp warp)
{
  /* The cells by which a step of the zoom moves the frame's sides. */
  float step = COARSEST_ZOOM;

  NO_UNROLL
  for (int round = 0; round < 5; round++) {
    const int shifts = round == 2 || round == 4;
    const GstClWarp pitch = shifts ?
        (GstClWarp){ 1.0f / round, 1.0f / round, 0.0f } :
        (GstClWarp){ 0.0f, 0.0f, 2.0f * step / s->grid.width };

    warp = match_lattice (s, shifts ? 9 : 5, warp, shifts ? 3 : 5, pitch);
    step *= shifts ? 1.0f : 0.25f;
  }
  return warp;
}

/* Whether the camera went by @warp and not by @rival. A camera's move puts
 * edges right all over the frame, @odds times as many as it spoils, and leaves
 * @least of them with their slopes. Water spoils as many as it mends, and an
 * object mends them in one part. */
INLINE int
is_believed (
    const Search *s, GstClWarp warp, GstClWarp rival, float odds, float least)
{
  local Workspace *work = s->work;

  if (get_local_id (0) == 0)
    work->wins = work->losses = work->parts = work->alike = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  SHARE_OUT (i, GAUGES) {
    const Edge edge = work->edges[i];
    const int before = misfit (s, rival, edge, -1),
              after = misfit (s, warp, edge, -1);

    if (!edge.strong || before < 0 || after < 0)
      continue;
    atomic_add (&work->alike, compare_slopes (s, warp, edge).alike);
    if (before > MISFIT && 2 * after < before) {
      atomic_inc (&work->wins);
      /* A bit for its quarter of the width, and one for that of the height. */
      atomic_or (&work->parts,
          1 << 4 * edge.x / s->grid.width | 16 << 4 * edge.y / s->grid.height);
    } else if (after > MISFIT && 2 * before < after) {
      atomic_inc (&work->losses);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  const int believed = work->wins > odds * work->losses + LEAST_WINS &&
      work->alike > least && popcount (work->parts) >= LEAST_PARTS;
  barrier (CLK_LOCAL_MEM_FENCE);
  return believed;
}
