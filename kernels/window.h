/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A separable window in one pass over a plane, so that it costs its side and
 * not its area. A work-group takes a chunk of one row. It folds the rows under
 * the window into a line in local memory, and then folds along that line.
 *
 * Before it includes this file, a kernel defines LINE_TYPE as uchar or ushort,
 * and LARGEST_RADIUS. */

#include "vector.h"
#include "window-shared.h"

/* The bytes that a window can reach to either side, and a vector more. */
#define HALO 192
#define CHUNK GST_CL_WINDOW_CHUNK (CPU)
#define LINE_LENGTH (HALO + CHUNK + HALO)

typedef PASTE (LINE_TYPE, n) linen;
typedef struct __attribute__ ((packed, aligned (sizeof (LINE_TYPE)))) {
  linen value;
} UnalignedLine;

typedef struct {
  /* The input's first row, and its size in bytes and in rows. */
  global const uchar *plane;
  int stride, length, height;
  /* The bytes from one sample to its neighbour. */
  int step;
  /* The group writes the bytes of row @y from @from up to @to, and needs those
   * from @low up to @high, which may lie outside the row. */
  int y, from, to, low, high;
  local LINE_TYPE *line;
  /* A CPU's: where each row under the window starts. */
  long *rows;
} Chunk;

INLINE long
find_row (const Chunk *c, int below)
{
  return (long) CLAMP (c->y + below, 0, c->height - 1) * c->stride;
}

/* Declares the Chunk @name, for a gst_cl_grid_for_windows() over the
 * PLANE_ARG()
 * @in from the row @top on. The window reaches @across samples to each side,
 * and @down rows. */
#define DECLARE_CHUNK( \
    name, in, top, bytes, row_count, sample_step, across, down) \
  local LINE_TYPE name##_line[LINE_LENGTH] __attribute__ ((aligned (64))); \
  long name##_rows[CPU ? 2 * LARGEST_RADIUS + 1 : 1]; \
  const Chunk name = place_chunk ((Chunk){ .plane = ROW (in, 0), \
                                      .y = top, \
                                      .stride = in##_stride, \
                                      .length = bytes, \
                                      .height = row_count, \
                                      .step = sample_step, \
                                      .line = name##_line, \
                                      .rows = name##_rows }, \
      across, down)

/* A part of a vector is loaded and stored byte by byte. So a CPU's last vector
 * in a row moves back, to overlap the one before it. */
#define KEEP_WHOLE(chunk, x) (CPU ? CLAMP ((chunk)->length - N, 0, x) : (x))

INLINE Chunk
place_chunk (Chunk c, int across, int down)
{
  const uint per_row = (c.length + CHUNK - 1) / CHUNK, index = get_group_id (0);
  const int from = index % per_row * CHUNK;

  c.y += index / per_row;
  c.from = KEEP_WHOLE (&c, from);
  c.to = LESSER (from + CHUNK, c.length);
  c.low = c.from - across * c.step;
  c.high = c.to + across * c.step;
  NO_UNROLL
  for (int i = -down; CPU && i <= down; i++)
    c.rows[LARGEST_RADIUS + i] = find_row (&c, i);
  return c;
}

/* N bytes from @x, of the row that is @below the chunk's. */
INLINE ucharn
load_row (const Chunk *c, int below, int x, int left)
{
  return load_uchar (c->plane +
          (CPU ? c->rows[LARGEST_RADIUS + below] : find_row (c, below)) + x,
      left);
}

/* Has a CPU fetch what the groups for the next rows will need. */
INLINE void
read_below (const Chunk *c, int radius, int x)
{
  PREFETCH (c->plane + (long) (c->y + radius + 2) * c->stride + x);
}

/* The line's value for byte @x of the row, and its N values from there. */
#define LINE_AT(chunk, x) (chunk)->line[HALO + (x) - (chunk)->from]
#define LINE_VECTOR(chunk, x) \
  ((local UnalignedLine *) &LINE_AT (chunk, x))->value

/* Visits this work-item's share of the places from @from up to @to. */
#define FOR_EACH_SHARE(x, from, to, each) \
  for (int x = (from) + (CPU ? 0 : (int) get_local_id (1) * (each)); x < (to); \
       x += CPU ? (each) : (int) get_local_size (1) * (each))

/* Runs @statement for its share of the vectors from @from up to @to. That sees
 * each one's place as `x`, and the bytes that are left from there as `left`. A
 * CPU has a loop of its own for whole vectors, with nothing to test in it. */
#define VISIT_VECTORS(chunk, from, to, statement) \
  do { \
    int next = (from); \
\
    for (; CPU && next + N <= (to); next += N) { \
      const int x = next, left = N; \
      statement; \
    } \
    FOR_EACH_SHARE (rest, next, to, N) { \
      const int x = KEEP_WHOLE (chunk, rest), left = (chunk)->length - x; \
      statement; \
    } \
  } while (0)

/* The same for the line's vectors that lie in the row, and for the vectors that
 * the group writes. */
#define VISIT_COLUMNS(chunk, statement) \
  VISIT_VECTORS (chunk, GREATER ((chunk)->low, 0) & -N, \
      LESSER ((chunk)->high, (chunk)->length), statement)
#define VISIT_OUTPUT(chunk, statement) \
  VISIT_VECTORS (chunk, (chunk)->from, (chunk)->to, statement)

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
