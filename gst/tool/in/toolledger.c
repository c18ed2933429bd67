/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolledger.h"

/* A shorter stretch hides no event, and frames that are merely in a different
 * order from their packets make none this long. */
#define LEAST_LOSS ((GstClockTimeDiff) GST_SECOND)
/* The packets that a stretch must have. Where they have only the times of their
 * decoding, one or two may fall between any two frames. */
#define LEAST_PACKETS 3
/* The most frames by which H.264 and HEVC may be stored out of order. */
#define MAX_REORDER 16
/* Packets that are remembered while no frame comes. Later ones replace the
 * newest, which keeps the stretch's ends. */
#define MAX_ENTRIES 16384

typedef struct {
  GstClockTimeDiff time;
  gboolean follows_loss;
} Entry;

struct _ToolLedger {
  GMutex lock;
  /* The packets that no frame has passed yet, by time, and of ToolStretch. */
  GArray *entries, *losses;
  gboolean is_camera, has_packets, has_frames;
  /* The latest frame, or before that, the first packet. */
  GstClockTimeDiff reached;
};

ToolLedger *
tool_ledger_new (GstClockTimeDiff from)
{
  ToolLedger *self = g_new0 (ToolLedger, 1);

  self->reached = from;
  g_mutex_init (&self->lock);
  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  self->losses = g_array_new (FALSE, FALSE, sizeof (ToolStretch));
  return self;
}

void
tool_ledger_free (ToolLedger *self)
{
  g_array_unref (self->entries);
  g_array_unref (self->losses);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
tool_ledger_add_packet (
    ToolLedger *self, const ToolPacket *packet, gboolean follows_loss)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Entry entry = { packet->time, follows_loss };

  if (!self->has_packets) {
    self->is_camera = GST_CLOCK_STIME_IS_VALID (packet->arrival);
    /* What comes before time 0 is not meant to be shown. A seek, though, may
     * have gone too far. */
    if (self->is_camera || self->reached == 0)
      self->reached = MAX (packet->time, 0);
    else
      entry.follows_loss = packet->time > self->reached;
  }
  self->has_packets = TRUE;
  g_array_set_size (self->entries, MIN (self->entries->len, MAX_ENTRIES - 1));

  guint place = self->entries->len;
  while (place > 0 &&
      g_array_index (self->entries, Entry, place - 1).time > entry.time)
    place--;
  g_array_insert_val (self->entries, place, entry);
}

static void
settle (ToolLedger *self, GstClockTimeDiff time)
{
  ToolStretch stretch = { self->reached, time };
  guint passed = 0, inside = 0;
  gboolean follows_loss = FALSE;

  for (; passed < self->entries->len; passed++) {
    const Entry *entry = &g_array_index (self->entries, Entry, passed);

    /* After a hole, the first packet may be shown after the next few. */
    if (entry->time > time) {
      for (guint i = passed; i < MIN (self->entries->len, passed + MAX_REORDER);
           i++)
        follows_loss |= g_array_index (self->entries, Entry, i).follows_loss;
      break;
    }
    inside += entry->time > self->reached && entry->time < time;
    follows_loss |= entry->follows_loss;
  }
  g_array_remove_range (self->entries, 0, passed);

  /* A camera is not online until its first frame. */
  if ((follows_loss || inside >= LEAST_PACKETS) &&
      time - self->reached >= LEAST_LOSS &&
      (self->has_frames || !self->is_camera))
    g_array_append_val (self->losses, stretch);
  self->reached = MAX (self->reached, time);
}

void
tool_ledger_add_frame (ToolLedger *self, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  settle (self, time);
  self->has_frames = TRUE;
}

void
tool_ledger_close (ToolLedger *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->has_frames && self->entries->len > 0)
    settle (self,
        g_array_index (self->entries, Entry, self->entries->len - 1).time);
}

gboolean
tool_ledger_pop_loss (ToolLedger *self, ToolStretch *loss)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->losses->len == 0)
    return FALSE;
  *loss = g_array_index (self->losses, ToolStretch, 0);
  g_array_remove_index (self->losses, 0);
  return TRUE;
}
