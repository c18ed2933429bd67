/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclturns.h"

/* Holds a frame of every stream that has 10 or more a second. */
#define WINDOW_US 100000
/* Turns are this much further apart for each further stream, up to a limit. */
#define GAP_PER_STREAM_US 50
#define LONGEST_GAP_US 4000

gint64
gst_cl_turns_join (GstClTurns *turns, guint64 *seen, gint64 now, gboolean busy)
{
  if (turns->window == 0 || now - turns->window_start >= WINDOW_US) {
    turns->streams_before =
        now - turns->window_start < 2 * WINDOW_US ? turns->streams : 0;
    turns->streams = 0;
    turns->window_start = now;
    turns->window++;
  }
  if (*seen != turns->window)
    turns->streams++;
  *seen = turns->window;

  if (busy)
    return now;

  gint64 others = MAX (turns->streams, turns->streams_before) - 1;
  if (turns->turn < now)
    turns->turn = MAX (
        now, turns->turn + MIN (others * GAP_PER_STREAM_US, LONGEST_GAP_US));
  return turns->turn;
}
