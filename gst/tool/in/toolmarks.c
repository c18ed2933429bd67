/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reports store these checksums, so a change here needs a migration. */

#include "toolmarks.h"

#include <string.h>

/* A mark has this many bytes, and so 8 characters of Base64. All zeros are a
 * second that is not known. */
#define MARK_SIZE 6
#define UNKNOWN "AAAAAAAA"
#define DAMAGED G_MAXUINT64
/* Seconds with marks: 48 days. A later time is a jump in the timestamps. */
#define MOST_MARKS (1 << 22)
/* How far apart pictures that are stored out of order may be shown. A second
 * that is nearer than this to an end of the reading may lack some. */
#define REORDERING ((GstClockTimeDiff) GST_SECOND / 2)
/* More than containers round a time by, so that a picture on a whole second
 * always belongs to that one. */
#define ROUNDING (3 * (GstClockTimeDiff) GST_MSECOND)
/* How long damage may be concealed before frames are lost, and after. */
#define CONCEALED (2 * (GstClockTimeDiff) GST_SECOND)

static GMutex lock;

/* Every byte of video passes through this, so it is one multiplication for each
 * word, and not one of GLib's checksums. The factor is 2^64 over the golden
 * ratio. */
guint64
tool_checksum (guint64 sum, const guint8 *bytes, gsize size)
{
  for (gsize at = 0; at < size; at += sizeof (guint64)) {
    guint64 word = 0;

    if (size - at >= sizeof word)
      memcpy (&word, bytes + at, sizeof word);
    else
      memcpy (&word, bytes + at, size - at);
    sum = (sum ^ GUINT64_FROM_LE (word)) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 32;
  }
  return sum;
}

/* Under the lock. Returns NULL for a time that has no mark. */
static guint64 *
find_sum (ToolMarks *self, GstClockTimeDiff time)
{
  GstClockTimeDiff second = (time + ROUNDING) / (GstClockTimeDiff) GST_SECOND;

  if (!self->sums || time + ROUNDING < 0 || second >= MOST_MARKS)
    return NULL;
  g_array_set_size (self->sums, MAX (self->sums->len, second + 1));
  return &g_array_index (self->sums, guint64, second);
}

void
tool_marks_add (ToolMarks *self, GstBuffer *packet, GstClockTimeDiff time)
{
  GstMapInfo map;

  if (!gst_buffer_map (packet, &map, GST_MAP_READ))
    return;

  guint64 checksum = tool_checksum (map.size, map.data, map.size);
  gst_buffer_unmap (packet, &map);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (!self->sums)
    *self = (ToolMarks){ .sums = g_array_new (FALSE, TRUE, sizeof (guint64)),
      .first = time };
  self->last = MAX (self->last, time);

  guint64 *sum = find_sum (self, time);
  if (sum && *sum != DAMAGED)
    *sum += checksum;
}

void
tool_marks_forget (
    ToolMarks *self, GstClockTimeDiff start, GstClockTimeDiff end)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  guint64 *sum;

  for (GstClockTimeDiff time = MAX (start - CONCEALED, 0);
       time <= end + CONCEALED && (sum = find_sum (self, time));
       time += GST_SECOND)
    *sum = DAMAGED;
}

gchar *
tool_marks_to_text (const ToolMarks *self)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (guint i = 0; self->sums && i < self->sums->len; i++) {
    GstClockTimeDiff start = i * GST_SECOND;
    guint64 sum = g_array_index (self->sums, guint64, i);

    if (start + (GstClockTimeDiff) GST_SECOND + REORDERING > self->last)
      break;
    if (sum == DAMAGED ||
        (self->first > REORDERING && start < self->first + REORDERING))
      sum = 0;
    sum = GUINT64_TO_LE (sum);
    g_byte_array_append (bytes, (const guint8 *) &sum, MARK_SIZE);
  }
  return g_base64_encode (bytes->data, bytes->len);
}

gboolean
tool_marks_agree (const gchar *a, const gchar *b)
{
  const gsize step = strlen (UNKNOWN);
  gboolean has_common = FALSE;

  for (; strnlen (a, step) == step && strnlen (b, step) == step;
       a += step, b += step) {
    if (memcmp (a, UNKNOWN, step) == 0 || memcmp (b, UNKNOWN, step) == 0)
      continue;
    if (memcmp (a, b, step) != 0)
      return FALSE;
    has_common = TRUE;
  }
  return has_common;
}
