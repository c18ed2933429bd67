/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the robust method asks of a frame once its cells are judged: whether the
 * model must start again. */

#include "robust.h"

enum {
  /* Of the samples. */
  DIFFERENT,
  NEWLY_DIFFERENT,
  COLOURED_FRAME,
  COLOURED_BACKDROP,
  /* Of all cells, as in a tile's tally. */
  CHANGED_CELLS,
  RIM_CELLS,
  COUNTS
};

INLINE int
is_coloured (uint colour)
{
  const int green = colour >> 8 & 255;

  return max (abs ((int) (colour & 255) - green),
             abs ((int) (colour >> 16 & 255) - green)) > LEAST_COLOUR;
}

/* Whether the model must start again. */
INLINE int
is_outdated (local const int *count, global const GstClScene *scene)
{
  const float changed = count[CHANGED_CELLS], rim = count[RIM_CELLS];
  const int frame = count[COLOURED_FRAME], backdrop = count[COLOURED_BACKDROP];

  /* Much changed at once, and too little is left for it to be an object. */
  if (count[NEWLY_DIFFERENT] > SUDDEN_SHARE * GAUGES &&
      (count[DIFFERENT] > WHOLE_SHARE * GAUGES || scene->intact < LEAST_INTACT))
    return true;
  if (scene->lost > LONGEST_LOSS)
    return true;
  /* The camera went to infrared, or came back. */
  if ((backdrop > COLOUR_GONE * GAUGES && frame * COLOUR_ODDS < backdrop &&
          (frame == 0 || scene->likeness > STEADY_LIKENESS)) ||
      (frame > COLOUR_COME * GAUGES && backdrop * COLOUR_ODDS < frame &&
          scene->likeness > STEADY_LIKENESS))
    return true;
  /* A wide change with too few edges to make an outline: a lamp, or a smear. */
  return count[DIFFERENT] > LAMP_SHARE * GAUGES &&
      rim * rim < LAMP_RIM * changed;
}

/* One work-group runs it, with @totals of COUNTS. @labels are still the
 * previous frame's. On the first frame there is only @frame. */
INLINE void
survey (GstClCells grid, global const uint *frame, global const uint *backdrop,
    global const ushort *evidence, global const uchar *labels,
    global const GstClTile *tiles, global GstClScene *scene, GstClPace pace,
    local int *totals)
{
  const int first = pace.frame == 1, learning = !first && pace.alpha > 0.0f;
  const int tile_count = tile_at (&grid, 0, grid.height + TILE - 1);
  int count[COUNTS] = { 0 };

  if (scene->moved)
    labels += grid.spare;
  SHARE_OUT (i, COUNTS)
    totals[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  SHARE_OUT (i, GAUGES) {
    int2 place = place_of (i, grid.width, grid.height);
    size_t at = cell_at (&grid, place.x, place.y);
    int different = !first && (evidence[at] & (CHANGED | DIMMED));

    count[DIFFERENT] += different;
    count[NEWLY_DIFFERENT] += different && labels[at] != GST_CL_OBJECT;
    count[COLOURED_FRAME] += is_coloured (frame[at]);
    count[COLOURED_BACKDROP] += is_coloured (first ? frame[at] : backdrop[at]);
  }

  SHARE_OUT (i, tile_count) {
    uint tally = first ? 0 : tiles[i].tally;

    count[CHANGED_CELLS] += is_busy (tally) ? CHANGED_IN (tally) : 0;
    count[RIM_CELLS] += RIM_IN (tally);
  }
  UNROLL
  for (int i = 0; i < COUNTS; i++) {
    if (count[i])
      atomic_add (&totals[i], count[i]);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (MEMBER == 0) {
    scene->lost = learning &&
            totals[DIFFERENT] >
                (scene->likeness < LOST_LIKENESS ? LOST_SHARE : WHOLE_SHARE) *
                    GAUGES ?
        scene->lost + pace.step :
        0.0f;

    /* An object takes a moment to fill the view, and a knock does not. One
     * frame that a shake has blurred is no knock. */
    scene->astray = learning && scene->likeness < LOST_LIKENESS &&
            totals[DIFFERENT] > JUMP_SHARE * GAUGES &&
            (scene->astray > 0.0f || scene->recent_likeness > STEADY_LIKENESS) ?
        scene->astray + pace.step :
        0.0f;

    int jumped = scene->astray > JUMP_WAIT;
    int restart = first || jumped || (learning && is_outdated (totals, scene));
    jumped = restart && scene->astray > 0.0f;
    if (restart)
      scene->astray = scene->recent_likeness = scene->lost = 0.0f;
    scene->camera.age = restart ? 0 : LESSER (scene->camera.age + 1, 1 << 30);
    scene->camera.jumped = jumped;
    scene->colourful =
        LESSER (totals[COLOURED_FRAME], totals[COLOURED_BACKDROP]) >
        COLOURFUL_SHARE * GAUGES;
  }
}
