/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A record of what passes a pad and of what is posted on a bus. */

#pragma once

#include "suite.h"

/* Signed, so that differences compare rightly. */
#define SECONDS(n) ((GstClockTimeDiff) ((n) * (GstClockTimeDiff) GST_SECOND))
/* Real seconds after which a wait fails: far more than a busy machine needs. */
#define PATIENCE 60

typedef struct {
  GMutex lock;
  /* It is signalled for each item and each message. */
  GCond cond;
  /* Since the last flush: the buffers with the serialized events between them,
   * and the buffers alone. Read them when the stream has ended. */
  GPtrArray *items, *buffers;
  GPtrArray *messages;
} Trace;

/* @pad may be NULL. Both must be at rest by the time that this is freed. */
Trace *trace_new (GstPad *pad, GstBus *bus);
void trace_free (Trace *trace);

/* Under the lock: waits for the next item or message. */
void trace_wait (Trace *trace);

/* A message's @name is `error`, `warning`, `eos` or that of its structure. */
guint trace_count (Trace *trace, const gchar *name);

/* Waits for the message of that name with this @index, which the trace owns. */
GstMessage *trace_await (Trace *trace, const gchar *name, guint index);

/* The same, and returns a guint64 field of it. */
GstClockTimeDiff trace_get_time (
    Trace *trace, const gchar *name, guint index, const gchar *field);

/* The same, and fails unless its error or its `reason` has @words. */
void trace_expect_words (
    Trace *trace, const gchar *name, guint index, const gchar *words);

/* Fails unless buffers and gaps go forwards, and cover all from @start to @end
 * but for holes shorter than @least_hole. Returns the gaps' total length. */
GstClockTimeDiff trace_expect_covered (Trace *trace, GstClockTimeDiff start,
    GstClockTimeDiff end, GstClockTimeDiff least_hole);

#define expect_count(trace, name, count) \
  fail_unless_equals_int (trace_count (trace, name), count)

#define expect_between(time, least, most) \
  G_STMT_START \
  { \
    GstClockTimeDiff time_ = (time), least_ = (least), most_ = (most); \
\
    if (time_ < least_ || time_ > most_) \
      fail ("%s is %.3f s, not from %.3f to %.3f", #time, \
          (gdouble) time_ / GST_SECOND, (gdouble) least_ / GST_SECOND, \
          (gdouble) most_ / GST_SECOND); \
  } \
  G_STMT_END

/* Removes a temporary folder and the files in it. Returns their number. */
guint remove_folder (const gchar *folder);
