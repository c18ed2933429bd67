/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* 8-connected regions, exactly, in four launches whatever the mask holds.
 *
 * The mask is packed 32 pixels to a word. Each run of set bits in a word is a
 * node of a union-find forest. Nodes are numbered in raster order and a parent
 * precedes its child, so a region's root holds its first pixel.
 *
 * Options: EXCLUDE. N is 16. */

#include "regions-shared.h"
#include "vector.h"

/* One word at a time, where @word indexes the packed mask. */
#define FOR_EACH_WORD(column, y, word) \
  for (int column = CPU ? 0 : get_global_id (0), y = get_global_id (1), \
           word = y * words + column; \
       column < words && y < height; \
       column = CPU ? column + 1 : INT_MAX, word++)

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

/* roots[0] counts the entries after it. */
kernel void
pack (PLANE_ARG (mask), PLANE_ARG (exclude), int width, global uint *packed,
    global GstClNode *nodes, global uint *roots, int words, int height)
{
  FOR_EACH_WORD (column, y, word) {
    int x = GST_CL_WORD_PIXELS * column;
    uint bits = pack_word (ROW (mask, y) + x, width - x);

    if (EXCLUDE && bits)
      bits &= ~pack_word (ROW (exclude, y) + x, width - x);
    packed[word] = bits;

    for (; bits; bits &= ~lowest_run (bits)) {
      uint node = word * GST_CL_NODES_PER_WORD + lowest_bit (bits) / 2;

      nodes[node] = (GstClNode){ node, 0, UINT_MAX, 0, 0 };
    }
    if (word == 0)
      roots[0] = 0;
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
        roots[1 + atomic_inc (roots)] = node;
      if (!part.area || root != part.parent) {
        add_to_root (nodes, &part);
        part = (GstClNode){ root, 0, x, 0, y };
      }
      part.area += length;
      part.right = x + length - 1;
    }
  }
  add_to_root (nodes, &part);
}

/* Larger regions, and then earlier ones, have greater keys. */
INLINE ulong
key_of (global const GstClNode *nodes, uint root)
{
  return (ulong) nodes[root].area << 32 | ~root;
}

/* One group writes the @most largest regions, in any order, after a count in
 * @result. When there are more, it finds the least key to keep a byte at a
 * time. */
kernel void
choose (global const GstClNode *nodes, global const uint *roots, int words,
    int min_area, int most, global uint *result)
{
  local uint bins[256], searching, written;
  local ulong cut;
  const uint first = get_local_id (0), step = get_local_size (0),
             count = roots[0];
  const ulong least = (ulong) min_area << 32;

  /* The first work-item's count of regions still to keep. */
  uint wanted = most;

  if (first == 0) {
    searching = count > wanted;
    written = 0;
    cut = 0;
  }

  for (int shift = 56; shift >= 0; shift -= 8) {
    for (uint i = first; i < 256; i += step)
      bins[i] = 0;
    barrier (CLK_LOCAL_MEM_FENCE);

    for (uint i = first; searching && i < count; i += step) {
      ulong key = key_of (nodes, roots[1 + i]);

      if (key >= least && key >> shift >> 8 == cut >> shift >> 8)
        atomic_inc (&bins[key >> shift & 255]);
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    if (first == 0 && wanted && count > (uint) most) {
      int bin = 255;

      for (; bin >= 0 && bins[bin] <= wanted; bin--)
        wanted -= bins[bin];
      /* Either this bin must be split, or the cut lies just above it. */
      if (bin < 0)
        wanted = 0;
      else
        cut += (ulong) (wanted ? bin : bin + 1) << shift;
      searching = wanted;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  for (uint i = first; i < count; i += step) {
    uint root = roots[1 + i], top = root / GST_CL_NODES_PER_WORD / words;
    GstClNode node = nodes[root];

    if (key_of (nodes, root) >= GREATER (cut, least)) {
      ((global GstClRegion *) (result + 1))[atomic_inc (&written)] =
          (GstClRegion){ node.left, top, node.right - node.left + 1,
            node.bottom - top + 1, node.area, root };
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (first == 0)
    result[0] = written;
}
