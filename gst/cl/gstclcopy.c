/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcopy.h"

#include <string.h>

#define MOST_THREADS 8
#define CHUNK (128 * 1024)
#define CHUNKS_PER_THREAD 3

/* Waking a thread can take as long as the whole copy, so each takes chunks as
 * it arrives, and the caller waits for the chunks and not for the threads. */
typedef struct {
  guint8 *to;
  const guint8 *from;
  gsize size;
  /* Counts of chunks. The last two are atomic. */
  gint count, taken, done;
} Copy;

static void
take_chunks (Copy *copy)
{
  for (gint i; (i = g_atomic_int_add (&copy->taken, 1)) < copy->count;
       g_atomic_int_inc (&copy->done)) {
    gsize start = (gsize) i * CHUNK;

    memcpy (
        copy->to + start, copy->from + start, MIN (CHUNK, copy->size - start));
  }
}

static void
help (gpointer copy, gpointer unused)
{
  take_chunks (copy);
  g_atomic_rc_box_release (copy);
}

GThreadPool *
gst_cl_copy_pool_new (void)
{
  return g_thread_pool_new (help, NULL,
      MIN (MOST_THREADS, g_get_num_processors () / 2 + 1) - 1, FALSE, NULL);
}

void
gst_cl_copy (GThreadPool *pool, gpointer to, gconstpointer from, gsize size)
{
  Copy *copy = g_atomic_rc_box_new (Copy);

  *copy = (Copy){
    .to = to,
    .from = from,
    .size = size,
    .count = (size + CHUNK - 1) / CHUNK,
  };
  for (gint i = MIN (g_thread_pool_get_max_threads (pool),
           copy->count / CHUNKS_PER_THREAD - 1);
       i > 0; i--)
    g_thread_pool_push (pool, g_atomic_rc_box_acquire (copy), NULL);

  take_chunks (copy);
  while (g_atomic_int_get (&copy->done) < copy->count)
    g_thread_yield ();
  g_atomic_rc_box_release (copy);
}
