/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* 8-connected regions, exactly, in four launches whatever the mask holds.
 *
 * The mask is packed 32 pixels to a word. Each run of set bits in a word is a
 * node of a union-find forest. Nodes are numbered in raster order and a parent
 * precedes its child, so a region's root holds its first pixel.
 *
 * N is 16. */

#include "packing.h"

/* One word at a time, where @word indexes the packed mask. */
#define FOR_EACH_WORD(column, y, word) \
  for (int column = CPU ? 0 : get_global_id (0), y = get_global_id (1), \
           word = y * words + column; \
       column < words && y < height; \
       column = CPU ? column + 1 : INT_MAX, word++)

#define ROOT(index) roots[GST_CL_ROOTS_FIRST + (index)]

kernel void
pack_mask (PLANE_ARG (mask), int width, global uint *packed,
    global GstClNode *nodes, global uint *roots, int words, int height)
{
  FOR_EACH_WORD (column, y, word) {
    int x = GST_CL_WORD_PIXELS * column;
    uint bits = pack_word (ROW (mask, y) + x, width - x);

    plant_runs (packed, nodes, roots, word, bits);
  }
}

/* The packed mask as a picture. Its size may lag a frame behind the mask's. */
kernel void
show (PLANE_ARG (out), int width, int height, global const uint *packed,
    int words, int rows)
{
  FOR_EACH_VECTOR (x, y, width, height) {
    const int column = x / GST_CL_WORD_PIXELS;
    const int bits = column < words && y < rows ?
        packed[y * words + column] >> x % GST_CL_WORD_PIXELS :
        0;

    store_uchar (to_uchar (((intn) (bits) >> LANE & 1) * 255), ROW (out, y) + x,
        width - x);
  }
}

/* Parents change meanwhile, so they are read atomically. Halving the path keeps
 * a spiral from making a long chain. */
INLINE uint
find_root (global GstClNode *nodes, uint node)
{
  uint parent = atomic_or (&nodes[node].parent, 0);

  while (parent != node) {
    uint next = atomic_or (&nodes[parent].parent, 0);

    if (next == parent)
      return parent;
    atomic_min (&nodes[node].parent, next);
    node = next;
    parent = atomic_or (&nodes[node].parent, 0);
  }
  return node;
}

INLINE void
unite (global GstClNode *nodes, uint a, uint b)
{
  for (;;) {
    a = find_root (nodes, a);
    b = find_root (nodes, b);

    uint later = GREATER (a, b);
    if (a == b ||
        atomic_cmpxchg (&nodes[later].parent, later, LESSER (a, b)) == later)
      return;
  }
}

kernel void
join (global const uint *packed, global GstClNode *nodes, global uint *roots,
    int words, int height)
{
  FOR_EACH_WORD (column, y, word) {
    uint bits = packed[word];

    if (!bits)
      continue;

    int up = word - words;
    uint left = column > 0 ? packed[word - 1] : 0,
         above = y > 0 ? packed[up] : 0;
    uint above_left = y > 0 && column > 0 ? packed[up - 1] : 0;
    uint above_right = y > 0 && column + 1 < words ? packed[up + 1] : 0;

    for (; bits; bits &= ~lowest_run (bits)) {
      uint run = lowest_run (bits),
           node = word * GST_CL_NODES_PER_WORD + lowest_bit (run) / 2;

      for (uint near = above & (run | run << 1 | run >> 1); near;
           near &= ~lowest_run (near))
        unite (nodes, node, node_at (up, above, lowest_bit (near)));

      /* A corner is already joined to a set pixel beside it. */
      if (run & (left >> 31))
        unite (nodes, node, node_at (word - 1, left, 31));
      else if (run & ~above & (above_left >> 31))
        unite (nodes, node, node_at (up - 1, above_left, 31));
      if ((run & ~above) >> 31 & above_right)
        unite (nodes, node, (up + 1) * GST_CL_NODES_PER_WORD);
    }
  }
  if (loops_were_cut_short ())
    roots[GST_CL_ROOTS_CUT_SHORT] = 1;
}

INLINE void
add_to_root (global GstClNode *nodes, const GstClNode *part)
{
  global GstClNode *root = &nodes[part->parent];

  if (part->area) {
    atomic_add (&root->area, part->area);
    atomic_min (&root->left, part->left);
    atomic_max (&root->right, part->right);
    atomic_max (&root->bottom, part->bottom);
  }
}

/* Neighbouring runs of one region are summed before they go to its root. */
kernel void
measure (global const uint *packed, global GstClNode *nodes, global uint *roots,
    int words, int height)
{
  GstClNode part = { 0 };

  FOR_EACH_WORD (column, y, word) {
    for (uint bits = packed[word]; bits; bits &= ~lowest_run (bits)) {
      uint length = popcount (lowest_run (bits)),
           x = GST_CL_WORD_PIXELS * column + lowest_bit (bits);
      uint node = word * GST_CL_NODES_PER_WORD + lowest_bit (bits) / 2,
           root = find_root (nodes, node);

      if (root == node)
        ROOT (atomic_inc (&roots[GST_CL_ROOTS_COUNT])) = node;
      if (!part.area || root != part.parent) {
        add_to_root (nodes, &part);
        part = (GstClNode){ root, 0, x, 0, y };
      }
      part.area += length;
      part.right = x + length - 1;
    }
  }
  add_to_root (nodes, &part);
  if (loops_were_cut_short ())
    roots[GST_CL_ROOTS_CUT_SHORT] = 1;
}

/* Larger regions, and then earlier ones, have greater keys: x counts first. */
INLINE uint2
key_of (global const GstClNode *nodes, uint root)
{
  return (uint2) (nodes[root].area, ~root);
}

/* A group's work-items share the roots. Each takes several in one turn of its
 * loop, since dense noise would take more turns than llvmpipe allows. */
#define ROOTS_PER_TURN (CPU ? 1 : 16)
/* clang-format off */
#define FOR_EACH_ROOT(i, count) \
  for (uint turn = 0; turn < (count); turn += ROOTS_PER_TURN * step) \
    UNROLL for (uint j = 0, i = turn + first; j < ROOTS_PER_TURN; j++, i += step) \
      if (i < (count))
/* clang-format on */

/* One group writes the @most largest regions, in any order, after a count in
 * @result. When there are more, it finds the least key to keep a byte at a
 * time. */
kernel void
choose (global const GstClNode *nodes, global const uint *roots, int words,
    int min_area, int most, global uint *result)
{
  local uint bins[256], cut[2], searching, written, cut_short;
  const uint first = get_local_id (0), step = get_local_size (0),
             count = roots[GST_CL_ROOTS_COUNT];

  /* The first work-item's count of regions still to keep. */
  uint wanted = most;

  if (first == 0) {
    searching = count > wanted;
    written = cut[0] = cut[1] = 0;
    cut_short = roots[GST_CL_ROOTS_CUT_SHORT];
  }

  for (int pass = 0; pass < 8; pass++) {
    const int shift = 24 - 8 * (pass % 4);

    for (uint i = first; i < 256; i += step)
      bins[i] = 0;
    barrier (CLK_LOCAL_MEM_FENCE);

    const uint searched = searching ? count : 0;
    FOR_EACH_ROOT (i, searched) {
      uint2 key = key_of (nodes, ROOT (i));
      uint digits = (pass < 4 ? key.x : key.y) >> shift;

      if (key.x >= (uint) min_area && (pass < 4 || key.x == cut[0]) &&
          digits >> 8 == cut[pass / 4] >> shift >> 8)
        atomic_inc (&bins[digits & 255]);
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    if (first == 0 && searched) {
      uint bin = 255;

      for (; bin > 0 && bins[bin] < wanted; bin--)
        wanted -= bins[bin];
      cut[pass / 4] |= bin << shift;
      /* A bin that is not kept whole must be split. */
      searching = bins[bin] > wanted;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  FOR_EACH_ROOT (i, count) {
    uint root = ROOT (i), top = root / GST_CL_NODES_PER_WORD / words;
    uint2 key = key_of (nodes, root);
    GstClNode node = nodes[root];

    if (key.x >= (uint) min_area &&
        (key.x > cut[0] || (key.x == cut[0] && key.y >= cut[1]))) {
      /* There are too many only if the search was cut short. */
      uint place = atomic_inc (&written);

      if (place < (uint) most)
        ((global GstClRegion *) (result + 1))[place] =
            (GstClRegion){ node.left, top, node.right - node.left + 1,
              node.bottom - top + 1, node.area, root, place };
    }
  }
  if (loops_were_cut_short ())
    cut_short = 1;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (first == 0)
    result[0] = cut_short ? GST_CL_REGIONS_CUT_SHORT : written;
}
