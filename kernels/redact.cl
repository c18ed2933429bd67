/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Hides parts of a picture. A part is divided into blocks, and all that shows
 * of it is their mean colours: side by side, or blended into a blur. Option:
 * LAYOUT. */

#include "redact-shared.h"
#include "store.h"

#define BLOCKS GST_CL_REDACT_BLOCKS
#define COMPONENTS (LAYOUT == GST_CL_LAYOUT_GRAY8 ? 1 : 3)

/* In pixels. An outline that reaches less far than this into a pixel lies along
 * its edge, and is only off by a float's rounding. */
#define GRAZE (1 / 64.0f)

/* In blocks. A pixel whose centre lies on the edge between two belongs to the
 * second, whatever the rounding. No other centre is this near to an edge. */
#define PAST_HALF (0.5f + 0.25f / GST_CL_LONGEST_SIDE)

/* The first pixel of block @index, of @count from @from up to @to. */
INLINE int
block_start (int from, int to, int index, int count)
{
  return from + (2 * index * (to - from) + count - 1) / (2 * count);
}

/* A work-group for each block, from @first_part on. @means get a byte for each
 * stored component. */
kernel void
average (PICTURE_ARG (in), global const GstClHiddenPart *parts, int first_part,
    global uint *means)
{
  local uint shares[3][GST_CL_REDACT_GROUP];
  const Picture in = PICTURE (in, LAYOUT);
  const int index = first_part * BLOCKS * BLOCKS + get_group_id (0),
            place = get_local_id (1), members = get_local_size (1);
  const GstClHiddenPart part = parts[index / (BLOCKS * BLOCKS)];
  const int column = index % BLOCKS, row = index / BLOCKS % BLOCKS;
  const bool exists = column < part.columns && row < part.rows;
  const int left = block_start (part.left, part.right, column, part.columns),
            right =
                block_start (part.left, part.right, column + 1, part.columns),
            top = block_start (part.top, part.bottom, row, part.rows),
            bottom = block_start (part.top, part.bottom, row + 1, part.rows);
  union {
    intn vector[3];
    int at[3][N];
  } sums = { 0 };

  for (int y = top + place; exists && y < bottom; y += members) {
    for (int x = left & -N; x < right; x += N) {
      ucharn c[3];

      load_samples (&in, x, y, c);
      UNROLL
      for (int i = 0; i < COMPONENTS; i++)
        sums.vector[i] +=
            x + LANE >= left && x + LANE < right ? to_int (c[i]) : 0;
    }
  }
  UNROLL
  for (int i = 0; i < COMPONENTS; i++) {
    shares[i][place] = 0;
    UNROLL
    for (int lane = 0; lane < N; lane++)
      shares[i][place] += sums.at[i][lane];
  }
#if !CPU
  barrier (CLK_LOCAL_MEM_FENCE);
#endif
  if (place > 0 || !exists)
    return;

  const uint area = (right - left) * (bottom - top);
  uint mean = 0;
  for (int i = 0; i < COMPONENTS; i++) {
    uint total = area / 2;

    for (int other = 0; other < members; other++)
      total += shares[i][other];
    mean |= total / area << 8 * i;
  }
  means[index] = mean;
}

/* Of the block at @index, for a pixel at @position, which counts blocks. Of a
 * float or a floatn. */
#define BLOCK_WEIGHT(position, index) \
  GREATER (1 - GREATER ((position) - (index), (index) - (position)), 0.0f)

/* What N pixels of @part become. @means are its own. */
INLINE void
find_cover (const GstClHiddenPart *part, global const uint *means, int method,
    uint colour, int x, int y, intn cover[4])
{
  if (method == GST_CL_REDACT_FILL) {
    UNROLL
    for (int i = 0; i < 4; i++)
      cover[i] = colour >> 8 * i & 0xff;
    return;
  }

  /* The middle of the first block is at 0. */
  union {
    floatn vector;
    float at[N];
  } across = { (to_float (x + LANE - part->left) + 0.5f) *
        ((float) part->columns / (part->right - part->left)) -
    0.5f };
  float down =
      (y - part->top + 0.5f) * part->rows / (part->bottom - part->top) - 0.5f;
  floatn sums[3] = { 0 };

  across.vector = CLAMP (across.vector, 0.0f, part->columns - 1.0f);
  down = CLAMP (down, 0.0f, part->rows - 1.0f);
  if (method == GST_CL_REDACT_PIXELATE) {
    across.vector = to_float (to_int (across.vector + PAST_HALF));
    down = (int) (down + PAST_HALF);
  }

  for (int row = down; row < down + 1; row++) {
    for (int column = across.at[0]; column < across.at[N - 1] + 1; column++) {
      floatn weight = BLOCK_WEIGHT (across.vector, (float) column) *
          BLOCK_WEIGHT (down, row);
      uint mean = means[LESSER (row, part->rows - 1) * BLOCKS +
          LESSER (column, part->columns - 1)];

      UNROLL
      for (int i = 0; i < COMPONENTS; i++)
        sums[i] += weight * (float) (mean >> 8 * i & 0xff);
    }
  }
  UNROLL
  for (int i = 0; i < 3; i++)
    cover[i] = WIDE (as_int) (sums[i] + ROUNDER) & 0xff;
  /* Alpha could have an outline in it too. */
  cover[3] = 255;
}

/* Which of N pixels a polygon touches, or with @wholly which it covers. */
INLINE intn
find_polygon (
    global const float2 *corners, int count, int x, int y, bool wholly)
{
  const floatn left = to_float (x + LANE);
  const float top = y + GRAZE, middle = y + 0.5f, bottom = y + 1 - GRAZE;
  intn inside = 0, on_edge = 0;

  for (int i = 0; i < count; i++) {
    const float2 a = corners[i], b = corners[i + 1 < count ? i + 1 : 0];

    if (GREATER (a.y, b.y) <= top || LESSER (a.y, b.y) >= bottom)
      continue;

    const float slope = a.y == b.y ? 0 : (b.x - a.x) / (b.y - a.y);
    const float from = a.x + (CLAMP (a.y, top, bottom) - a.y) * slope,
                to = b.x + (CLAMP (b.y, top, bottom) - b.y) * slope;

    on_edge |= left + (1 - GRAZE) > LESSER (from, to) &&
        left + GRAZE < GREATER (from, to);
    if ((a.y > middle) != (b.y > middle))
      inside ^= left + 0.5f < a.x + (middle - a.y) * slope;
  }
  return wholly ? inside && !on_edge : inside || on_edge;
}

typedef struct {
  global const uchar *first_row;
  int stride, width, height;
} Mask;

/* Which of N pixels of @frame have some set pixel of @mask over them, or with
 * @wholly only set ones. */
INLINE intn
find_mask (const Mask *mask, const Picture *frame, int x, int y, bool wholly)
{
  const uint width = frame->g.width, height = frame->g.height;
  const int top = y * mask->height / height,
            bottom = ((y + 1) * mask->height - 1) / height;
  const int left = x * mask->width / width,
            right = (LESSER (x + N, width) * mask->width - 1) / width;
  global const uchar *row = mask->first_row + (long) top * mask->stride;

  /* A mask is mostly even, or else has the frame's own size. */
  if (top == bottom && right - left < N) {
    intn set = to_int (load_uchar (row + left, mask->width - left)) > 128,
         counts = LANE <= right - left;

    if (mask->width == width || !ANY (set && counts))
      return set && counts;
    if (!ANY (!set && counts))
      return -1;
  }

  union {
    intn vector;
    int at[N];
  } found;

  NO_UNROLL
  for (int lane = 0; lane < N; lane++) {
    const uint at = LESSER (x + lane, width - 1);
    const int first = at * mask->width / width,
              last = ((at + 1) * mask->width - 1) / width;
    bool some = false, all = true;

    for (int j = 0; j <= bottom - top; j++) {
      for (int i = first; i <= last; i++) {
        some |= row[(long) j * mask->stride + i] > 128;
        all &= row[(long) j * mask->stride + i] > 128;
      }
    }
    found.at[lane] = -(wholly ? all : some);
  }
  return found.vector;
}

/* Puts @cover over the @hidden pixels of @block. Chroma that a hidden pixel
 * shares is hidden. */
INLINE void
hide (const Picture *p, Block *block, const Block *cover, const intn hidden[2])
{
  UNROLL
  for (int r = 0; r < 2; r++) {
    intn shared = p->g.chroma_rows_shift ? hidden[0] || hidden[1] : hidden[r];

    shared = shared || SWAP_PAIRS (shared);
    UNROLL
    for (int i = 0; i < 4; i++) {
      intn value = cover->c[r][i];

      if (HALVES_CHROMA (p) && (i == 1 || i == 2))
        block->c[r][i] = shared ?
            ((LANE & 1) == 0 ? value : SWAP_PAIRS (value)) :
            block->c[r][i];
      else
        block->c[r][i] = hidden[r] ? value : block->c[r][i];
    }
  }
}

/* Later parts cover earlier ones. With @invert, only a GST_CL_OUTLINE_REST is
 * hidden. The grid goes over pairs of rows. */
kernel void
redact (PICTURE_ARG (in), PICTURE_ARG (out), PLANE_ARG (mask), int mask_width,
    int mask_height, global const GstClHiddenPart *parts, int count,
    global const float2 *corners, global const uint *means, int method,
    uint colour, int invert)
{
  const Picture in = PICTURE (in, LAYOUT), out = PICTURE (out, LAYOUT);
  const Mask drawn = { .first_row = ROW (mask, 0),
    .stride = mask_stride,
    .width = mask_width,
    .height = mask_height };
  const int top = 2 * get_global_id (1);
  const int rows[2] = { top, LESSER (top + 1, in.g.height - 1) };
  int first = 0;

#define MISSES_ROWS(part) ((part).bottom <= top || (part).top > top + 1)
  while (first < count && MISSES_ROWS (parts[first]))
    first++;
  while (first < count && MISSES_ROWS (parts[count - 1]))
    count--;

  FOR_EACH_VECTOR (x, pair, in.g.width, (in.g.height + 1) / 2) {
    intn taken[2] = { 0, 0 };
    Block block;

    UNROLL
    for (int r = 0; r < 2; r++) {
      ucharn c[3];

      prefetch_pixel (&in, x, rows[r] + 2);
      load_samples (&in, x, rows[r], c);
      UNROLL
      for (int i = 0; i < 3; i++)
        block.c[r][i] = to_int (c[i]);
      block.c[r][3] = to_int (load_alpha (&in, x, rows[r]));
    }

    for (int k = first; k < count; k++) {
      if (parts[k].right <= x || parts[k].left >= x + N ||
          MISSES_ROWS (parts[k]))
        continue;

      const GstClHiddenPart part = parts[k];
      const bool is_rest = part.outline == GST_CL_OUTLINE_REST;
      intn has[2];
      Block cover;

      UNROLL
      for (int r = 0; r < 2; r++) {
        has[r] = x + LANE >= part.left && x + LANE < part.right &&
            (intn) (rows[r] >= part.top && rows[r] < part.bottom);
        if (part.outline == GST_CL_OUTLINE_POLYGON)
          has[r] &= find_polygon (
              corners + part.first_corner, part.corners, x, rows[r], invert);
        else if (part.outline == GST_CL_OUTLINE_MASK)
          has[r] &= find_mask (&drawn, &in, x, rows[r], invert);
        else if (is_rest)
          has[r] &= !taken[r];
        taken[r] |= has[r];
      }
      if (invert != is_rest || !ANY (has[0] || has[1]))
        continue;

      UNROLL
      for (int r = 0; r < 2; r++)
        find_cover (&part, means + k * BLOCKS * BLOCKS, method, colour, x,
            rows[r], cover.c[r]);
      hide (&in, &block, &cover, has);
    }
    store_block (&out, x, top, &block);
  }
}
