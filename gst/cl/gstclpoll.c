/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclpoll.h"

/* Most GPU work ends sooner than a sleeping thread can wake. */
#define SPIN_US 40
#define LONGEST_SLEEP_US 1000

/* One stream has up to two threads that wait. More would keep the driver busy
 * with their polls, so they sleep from the start. */
#define FEW_WAITERS 2
#define SLEEP_PER_WAITER_US 100
#define LONGEST_CROWDED_SLEEP_US 300

void
gst_cl_poll (gboolean (*is_done) (gpointer data), gpointer data)
{
  static gint waiters;

  if (is_done (data))
    return;

  gint64 start = g_get_monotonic_time ();
  g_atomic_int_inc (&waiters);
  do {
    gint64 waited = g_get_monotonic_time () - start;
    gint crowd = g_atomic_int_get (&waiters) - FEW_WAITERS;
    gint64 sleep =
        MAX (waited > SPIN_US ? MIN (waited / 4, LONGEST_SLEEP_US) : 0,
            MIN (crowd * SLEEP_PER_WAITER_US, LONGEST_CROWDED_SLEEP_US));

    if (sleep > 0)
      g_usleep (sleep);
  } while (!is_done (data));
  g_atomic_int_add (&waiters, -1);
}
