/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The first step in finding regions: see regions.cl. N is 16. */

#include "runs.h"

INLINE uint
pack_half_word (global const uchar *p, int count)
{
  if (count <= 0)
    return 0;

  /* The product moves the low bit of byte i to bit 56 + i. */
  ulong2 flags =
      as_ulong2 (load_uchar (p, count) > (uchar) 128) & 0x0101010101010101UL;
  ulong2 bytes = (flags * 0x0102040810204080UL) >> 56;
  return bytes.x | bytes.y << 8;
}

INLINE uint
pack_word (global const uchar *p, int count)
{
  return pack_half_word (p, count) | pack_half_word (p + 16, count - 16) << 16;
}

/* Sets @word of the @packed mask to @bits, and makes a tree of each run. */
INLINE void
plant_runs (global uint *packed, global GstClNode *nodes, global uint *roots,
    int word, uint bits)
{
  packed[word] = bits;
  for (; bits; bits &= ~lowest_run (bits)) {
    uint node = word * GST_CL_NODES_PER_WORD + lowest_bit (bits) / 2;

    nodes[node] = (GstClNode){ node, 0, UINT_MAX, 0, 0 };
  }
  if (word == 0)
    roots[GST_CL_ROOTS_COUNT] = roots[GST_CL_ROOTS_CUT_SHORT] = 0;
}
