/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Types and memory access for N pixels side by side, where N is 1, 4, 8 or 16.
 *
 * A true comparison is 1 for N = 1 and -1 otherwise, so use masks only with
 * &&, ||, !, ?: and ANY(). */

#include "batch-shared.h"

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_ (a, b)
#define INLINE static inline __attribute__ ((always_inline))
#define UNROLL _Pragma ("unroll")
#define NO_UNROLL _Pragma ("unroll 1")

/* Clang's hints, where it compiles straight for a CPU. */
#if CPU && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CPU_HINTS 1
#define LIKELY(condition) __builtin_expect (condition, 1)
/* PoCL's prefetch() does nothing. Any address will do. */
#define PREFETCH(p) __builtin_prefetch (p)
#else
#define CPU_HINTS 0
#define LIKELY(condition) (condition)
#define PREFETCH(p)
#endif

/* A kernel on bytes may define LONG_N as 32 or 64 before it includes this file,
 * to fill a CPU's registers. Clang has such vectors, and OpenCL does not. A
 * CPU's grid is the same for any N. */
#if CPU_HINTS && defined(LONG_N)
#undef N
#define N LONG_N
#endif

#if N == 1
#define WIDE(name) name
#else
#define WIDE(name) PASTE (name, N)
#endif

#if N > 16
#define DEFINE_VECTOR(T) typedef T T##n __attribute__ ((ext_vector_type (N)))
#define CONVERT(T, value) __builtin_convertvector(value, T##n)
#else
#define DEFINE_VECTOR(T) typedef WIDE (T) T##n
#define CONVERT(T, value) WIDE (convert_##T) (value)
#endif

DEFINE_VECTOR (char);
DEFINE_VECTOR (uchar);
DEFINE_VECTOR (short);
DEFINE_VECTOR (ushort);
DEFINE_VECTOR (int);
DEFINE_VECTOR (uint);
DEFINE_VECTOR (float);

#define to_char(value) CONVERT (char, value)
#define to_uchar(value) CONVERT (uchar, value)
#define to_short(value) CONVERT (short, value)
#define to_ushort(value) CONVERT (ushort, value)
#define to_int(value) CONVERT (int, value)
#define to_uint(value) CONVERT (uint, value)
#define to_float(value) CONVERT (float, value)

/* Adding this rounds a float to even, into its low 16 bits, and is quicker than
 * a conversion. */
#define ROUNDER 12582912.0f

/* clang-format off */
/* PICK (type, array, first, step, hold) is a vector whose lane i is array[first
 * + step * (i >> hold)]. Compilers make shuffles of it. */
#define PICK_1(a, f, s, h, i) (a)[(f) + (s) * ((i) >> (h))]
#define PICK_2(a, f, s, h, i) PICK_1 (a, f, s, h, i), PICK_1 (a, f, s, h, i + 1)
#define PICK_4(a, f, s, h, i) PICK_2 (a, f, s, h, i), PICK_2 (a, f, s, h, i + 2)
#define PICK_8(a, f, s, h, i) PICK_4 (a, f, s, h, i), PICK_4 (a, f, s, h, i + 4)
#define PICK_16(a, f, s, h, i) PICK_8 (a, f, s, h, i), PICK_8 (a, f, s, h, i + 8)
#define PICK_32(a, f, s, h, i) PICK_16 (a, f, s, h, i), PICK_16 (a, f, s, h, i + 16)
#define PICK_64(a, f, s, h, i) PICK_32 (a, f, s, h, i), PICK_32 (a, f, s, h, i + 32)
#define PICK(type, a, f, s, h) ((type) (PASTE (PICK_, N) (a, f, s, h, 0)))
/* clang-format on */

/* Each lane's index, for N up to 16. */
constant int lane_numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
  14, 15 };
#define LANE PICK (intn, lane_numbers, 0, 1, 0)

/* Whether an intn mask is true in some lane. */
#if N == 1
#define ANY(mask) (mask)
#elif defined(__AVX__) && N == 8
/* PoCL's any() tests lane by lane. */
#define ANY(mask) __builtin_ia32_movmskps256 (as_float8 (mask))
#elif defined(__AVX512DQ__) && N == 16
#define ANY(mask) __builtin_ia32_cvtd2mask512 (mask)
#else
#define ANY(mask) any (mask)
#endif

/* Visits each N pixels of a gst_cl_grid_for_vectors(). A CPU's work-item takes
 * a whole row, and a GPU's one vector. */
#define FOR_EACH_VECTOR(x, y, width, height) \
  for (int x = CPU ? 0 : get_global_id (0) * N, y = get_global_id (1); \
       x < (width) && y < (height); x = CPU ? x + N : INT_MAX)

/* Mesa's llvmpipe ends every loop after one turn, once a work-item has made
 * 65535 turns in all. A kernel whose loops grow with its input asks this last,
 * and tells the host. The count of dimensions is a 2 that no compiler knows. */
INLINE bool
loops_were_cut_short (void)
{
  uint turns = 0;

  while (turns < get_work_dim ())
    turns++;
  return turns != get_work_dim ();
}

/* Set for GPUs by gst_cl_image_is_aligned(). With no branch around them, a
 * thread's loads are all in flight together. */
#ifndef ALIGNED
#define ALIGNED 0
#endif

/* For a kernel that is bound by memory, at byte @p of a row. A CPU's own
 * prefetcher stops at the end of each page. */
#define READ_AHEAD(p) PREFETCH ((p) + 2048)

/* load_T (p, count) and store_T (value, p, count) touch min (count, N) values
 * at any address. Lanes that are not loaded are 0. A GPU splits an access into
 * bytes unless it is known to be aligned. The loops have a fixed length so that
 * compilers spend no registers on them. */
#define IS_WHOLE_AND_ALIGNED(p, count, type) \
  (ALIGNED || (!CPU && (count) >= N && (size_t) (p) % sizeof (type) == 0))
/* Of a part of a long vector, as much as can be moves in pieces of 16 bytes.
 * Then FOR_EACH_LOOSE_BYTE() visits the rest. */
#if N > 16
typedef struct __attribute__ ((packed)) {
  uchar16 value;
} Piece;
#define LOAD_PIECES(part, p, size) \
  (part).value = 0; \
  NO_UNROLL \
  for (int i = 0; i < (size) / 16; i++) \
  ((Piece *) &(part))[i] = ((global const Piece *) (p))[i]
#define STORE_PIECES(part, p, size) \
  NO_UNROLL \
  for (int i = 0; i < (size) / 16; i++) \
  ((global Piece *) (p))[i] = ((Piece *) &(part))[i]
#define FOR_EACH_LOOSE_BYTE(i, part, size) \
  for (int i = (size) / 16 * 16; i < (size); i++)
#else
#define LOAD_PIECES(part, p, size)
#define STORE_PIECES(part, p, size)
#define FOR_EACH_LOOSE_BYTE(i, part, size) \
  for (int i = 0; i < (int) sizeof (part); i++)
#endif

#define DEFINE_ACCESS(T) \
  typedef struct __attribute__ ((packed)) { \
    T##n value; \
  } Unaligned_##T; \
\
  typedef union { \
    T##n value; \
    uchar bytes[sizeof (T##n)]; \
  } Bytes_##T; \
\
  INLINE T##n load_##T (global const uchar *p, int count) \
  { \
    if (IS_WHOLE_AND_ALIGNED (p, count, T##n)) \
      return *(global const T##n *) p; \
    if (LIKELY (count >= N)) \
      return ((global const Unaligned_##T *) p)->value; \
\
    Bytes_##T part; \
    LOAD_PIECES (part, p, count *(int) sizeof (T)); \
    NO_UNROLL \
    FOR_EACH_LOOSE_BYTE (i, part, count * (int) sizeof (T)) \
      part.bytes[i] = i < count * (int) sizeof (T) ? p[i] : 0; \
    return part.value; \
  } \
\
  INLINE void store_##T (T##n value, global uchar *p, int count) \
  { \
    if (IS_WHOLE_AND_ALIGNED (p, count, T##n)) { \
      *(global T##n *) p = value; \
    } else if (LIKELY (count >= N)) { \
      ((global Unaligned_##T *) p)->value = value; \
    } else { \
      Bytes_##T part = { value }; \
      STORE_PIECES (part, p, count *(int) sizeof (T)); \
      NO_UNROLL \
      FOR_EACH_LOOSE_BYTE (i, part, count * (int) sizeof (T)) { \
        if (i < count * (int) sizeof (T)) \
          p[i] = part.bytes[i]; \
      } \
    } \
  }

DEFINE_ACCESS (uchar)
DEFINE_ACCESS (ushort)
DEFINE_ACCESS (uint)

/* store_uchar() for a kernel that is bound by memory. A picture of this many
 * @pixels would not stay in a CPU's cache, so it is written past it, which
 * saves reading each line first. */
INLINE void
stream_uchar (ucharn value, global uchar *p, int count, int pixels)
{
#if CPU_HINTS
  if (pixels > 4 << 20 && count >= N && (size_t) p % N == 0) {
    __builtin_nontemporal_store (value, (global ucharn *) p);
    return;
  }
#endif
  store_uchar (value, p, count);
}

/* Rows of bytes, passed with GST_CL_PLANE(). */
#define PLANE_ARG(name) \
  global uchar *name, long name##_offset, int name##_stride
#define ROW(name, y) (name + name##_offset + (long) (y) *name##_stride)

/* Comparisons, which need no library call, unlike min() and max(). */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) LESSER (GREATER (x, low), high)
