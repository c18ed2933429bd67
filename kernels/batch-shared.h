/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One launch may serve several streams: see gstclbatch.h. For that, embed.py
 * gives each kernel a second head, and its body stays as it is.
 *
 * That head has a few buffers for each stream, and a table with every stream's
 * arguments. There a pointer is a ulong: an offset times GST_CL_BATCH_BUFFERS,
 * plus which of the stream's buffers it is in. The third dimension of the grid
 * picks the stream. */

#pragma once

/* So the head's arguments take half of the kilobyte that every device allows.
 */
#define GST_CL_BATCH_SIZE 16
#define GST_CL_BATCH_BUFFERS 4

/* The bytes that an argument of @size takes in the table. */
#define GST_CL_BATCH_ROOM(size) (((size) + 7) / 8 * 8)

#ifdef BATCH
/* clang-format off */
#define EACH_STREAM(F) \
  F (0) F (1) F (2) F (3) F (4) F (5) F (6) F (7) \
  F (8) F (9) F (10) F (11) F (12) F (13) F (14) F (15)

#define STREAM_PARAMETERS(i) \
  , global uchar *batch_a##i, global uchar *batch_b##i, \
  global uchar *batch_c##i, global uchar *batch_d##i
#define BATCH_PARAMETERS \
  constant uchar *batch, int batch_offset EACH_STREAM (STREAM_PARAMETERS)

#define STREAM_CASE(i) \
  case i: \
    batch_a = batch_a##i; batch_b = batch_b##i; \
    batch_c = batch_c##i; batch_d = batch_d##i; \
    break;

/* A stream's arguments take @room bytes. */
#define PICK_STREAM(room) \
  global uchar *batch_a = 0, *batch_b = 0, *batch_c = 0, *batch_d = 0; \
  switch ((uint) get_group_id (2)) { EACH_STREAM (STREAM_CASE) } \
  batch += batch_offset + (uint) get_group_id (2) * (room)

#define BATCH_VALUE(type, at) (*(constant type *) (at))
#define BATCH_POINTER(type, at) \
  ((type) (BATCH_VALUE (ulong, at) / GST_CL_BATCH_BUFFERS + \
      (BATCH_VALUE (ulong, at) & 2 ? \
          (BATCH_VALUE (ulong, at) & 1 ? batch_d : batch_c) : \
          (BATCH_VALUE (ulong, at) & 1 ? batch_b : batch_a))))
/* clang-format on */

/* Points at an argument where it lies. A large struct is read that way, or a
 * batch's work-items would each copy all of it into their registers. */
#define ARGUMENT_SPACE constant
#define ARGUMENT_AT(type, name) ((constant type *) batch_for_##name)
#else
#define ARGUMENT_SPACE const
#define ARGUMENT_AT(type, name) (&(name))
#endif
