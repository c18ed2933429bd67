/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs of set bits in a packed mask, and the nodes that stand for them. */

#include "regions-shared.h"
#include "vector.h"

INLINE uint
lowest_bit (uint bits)
{
  return 31 - clz (bits & -bits);
}

INLINE uint
lowest_run (uint bits)
{
  return bits & ~(bits + (bits & -bits));
}

/* The node whose run holds the set @bit of @bits. */
INLINE uint
node_at (int word, uint bits, uint bit)
{
  uint starts = bits & ~(bits << 1) & (0xffffffffu >> (31 - bit));

  return word * GST_CL_NODES_PER_WORD + (31 - clz (starts)) / 2;
}
