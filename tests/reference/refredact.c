/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>

/* The block that has the centre of the pixel @at, along one axis. */
static gint
find_block (gint at, gint start, gint length, gint blocks)
{
  return (2 * (at - start) + 1) * blocks / (2 * length);
}

static gdouble
block_mean (const GstVideoFrame *frame, gint component, const gint box[4],
    const gint blocks[2], gint column, gint row)
{
  gdouble sum = 0, count = 0;

  for (gint y = box[1]; y < box[1] + box[3]; y++) {
    if (find_block (y, box[1], box[3], blocks[1]) != row)
      continue;
    for (gint x = box[0]; x < box[0] + box[2]; x++) {
      if (find_block (x, box[0], box[2], blocks[0]) == column) {
        sum += ref_sample (frame, component, x, y);
        count++;
      }
    }
  }
  return sum / count;
}

gdouble
ref_redact (const GstVideoFrame *frame, gint component, gint x, gint y,
    const gint box[4], const gint blocks[2], gboolean blurs)
{
  gdouble across = (x - box[0] + 0.5) * blocks[0] / box[2] - 0.5,
          down = (y - box[1] + 0.5) * blocks[1] / box[3] - 0.5, sum = 0;

  if (component == 3)
    return 255;
  if (!blurs)
    return block_mean (frame, component, box, blocks,
        find_block (x, box[0], box[2], blocks[0]),
        find_block (y, box[1], box[3], blocks[1]));

  across = CLAMP (across, 0, blocks[0] - 1);
  down = CLAMP (down, 0, blocks[1] - 1);
  for (gint row = down; row <= ceil (down); row++) {
    for (gint column = across; column <= ceil (across); column++)
      sum += (1 - fabs (across - column)) * (1 - fabs (down - row)) *
          block_mean (frame, component, box, blocks, column, row);
  }
  return sum;
}
