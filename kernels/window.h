/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A separable window in one pass over a plane, so that it costs its side and
 * not its area. A work-group takes a chunk of one row. It folds the rows under
 * the window into a line in local memory, and then folds along that line.
 *
 * Before it includes this file, a kernel defines LINE_TYPE as uchar or ushort.
 */

#include "vector.h"
#include "window-shared.h"

/* The bytes that a window can reach to either side: a multiple of every N. */
#define HALO 128
#define CHUNK GST_CL_WINDOW_CHUNK (CPU)
#define LINE_LENGTH (HALO + CHUNK + HALO + N)

typedef PASTE (LINE_TYPE, n) linen;
typedef struct __attribute__ ((packed, aligned (sizeof (LINE_TYPE)))) {
  linen value;
} UnalignedLine;

typedef struct {
  /* The bytes in a row, and those from one sample to its neighbour. */
  int length, step;
  /* The group writes the bytes of row @y from @from up to @to, and needs those
   * from @low up to @high, which may lie outside the row. */
  int y, from, to, low, high;
  local LINE_TYPE *line;
} Chunk;

/* For a gst_cl_grid_for_windows(). @line has LINE_LENGTH values. */
INLINE Chunk
find_chunk (local LINE_TYPE *line, int length, int step, int radius)
{
  const uint per_row = (length + CHUNK - 1) / CHUNK, index = get_group_id (0);
  const int from = index % per_row * CHUNK, to = LESSER (from + CHUNK, length);

  return (Chunk){
    .length = length,
    .step = step,
    .y = index / per_row,
    .from = from,
    .to = to,
    .low = from - radius * step,
    .high = to + radius * step,
    .line = line,
  };
}

/* The line's value for byte @x of the row, and its N values from there. */
#define LINE_AT(chunk, x) (chunk)->line[HALO + (x) - (chunk)->from]
#define LINE_VECTOR(chunk, x) \
  ((local UnalignedLine *) &LINE_AT (chunk, x))->value

/* Visits this work-item's share of the places from @from up to @to. */
#define FOR_EACH_SHARE(x, from, to, each) \
  for (int x = (from) + (CPU ? 0 : (int) get_local_id (1) * (each)); x < (to); \
       x += CPU ? (each) : (int) get_local_size (1) * (each))

/* Visits the vectors of the line that lie in the row. A CPU's last one overlaps
 * the one before it, since a part of a vector is loaded byte by byte. */
#define FOR_EACH_COLUMN_VECTOR(x, chunk) \
  FOR_EACH_SHARE (x##_next, GREATER ((chunk)->low, 0) & -N, \
      LESSER ((chunk)->high, (chunk)->length), N) \
    for (int x = CPU ? CLAMP ((chunk)->length - N, 0, x##_next) : x##_next; \
         x >= 0; x = -1)

/* Waits for the line, and repeats the row's first and last pixels outside it.
 */
INLINE void
finish_line (const Chunk *c)
{
  const int length = c->length, step = c->step;

#if !CPU
  barrier (CLK_LOCAL_MEM_FENCE);
#endif
  NO_UNROLL
  FOR_EACH_SHARE (x, c->low, 0, 1)
    LINE_AT (c, x) = LINE_AT (c, (uint) (x - c->low) % step);
  NO_UNROLL
  FOR_EACH_SHARE (x, length, c->high, 1)
    LINE_AT (c, x) = LINE_AT (c, length - step + (uint) (x - length) % step);
#if !CPU
  barrier (CLK_LOCAL_MEM_FENCE);
#endif
}
