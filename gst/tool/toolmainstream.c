/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolmainstream.h"

#include "toolaligner.h"
#include "toolconsole.h"
#include "toolrecords.h"
#include "toolretry.h"
#include "toolstop.h"

/* How often the source is looked after. Its packets do not wait for that. */
#define TICK (200 * G_TIME_SPAN_MILLISECOND)

struct _ToolMainStream {
  ToolInput *input;
  GThread *thread;
  /* The thread's. */
  ToolRetry retry;
  ToolSource *source;

  GMutex lock;
  ToolAligner aligner;
  ToolClips *clips;
  ToolFeed *feed;
  /* Atomic. */
  gint is_leaving;
};

static void
record (const ToolPacket *packet, gpointer data)
{
  tool_clips_add_recorded (((ToolMainStream *) data)->clips, packet);
}

static void
take_packet (const ToolPacket *packet, gpointer data)
{
  ToolMainStream *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClockTimeDiff ours =
      tool_feed_get_lag (tool_source_get_feed (self->source));
  GstClockTimeDiff theirs =
      self->feed ? tool_feed_get_lag (self->feed) : GST_CLOCK_STIME_NONE;

  tool_aligner_push (&self->aligner, packet,
      GST_CLOCK_STIME_IS_VALID (ours) && GST_CLOCK_STIME_IS_VALID (theirs) ?
          ours - theirs :
          GST_CLOCK_STIME_NONE);
}

static gboolean
goes_on (ToolMainStream *self)
{
  return !g_atomic_int_get (&self->is_leaving);
}

static void
follow (ToolMainStream *self)
{
  ToolFeed *feed = tool_source_get_feed (self->source);
  const gchar *warning;

  tool_source_start (self->source, 0);
  while (goes_on (self) && tool_source_poll (self->source)) {
    if (self->retry.loss && tool_feed_has_video (feed)) {
      tool_console_say ("%s: The stream to record is back", self->input->label);
      g_clear_error (&self->retry.loss);
    }
    while ((warning = tool_source_pop_warning (self->source)))
      tool_records_warn (self->input, "The stream to record: %s", warning);
    g_usleep (TICK);
  }
  tool_feed_close (feed);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  tool_aligner_restart (&self->aligner, TRUE);
}

static gpointer
run (gpointer data)
{
  ToolMainStream *self = data;

  while (goes_on (self)) {
    g_autoptr (GTimer) timer = g_timer_new ();

    self->source = tool_source_new (self->input, self->input->record,
        self->retry.approach, take_packet, self);
    follow (self);

    const GError *error = tool_source_get_error (self->source);
    gboolean at_once = !goes_on (self) ||
        tool_source_suggest (self->source, &self->retry.approach);
    if (!at_once && tool_retry_note_loss (&self->retry, error))
      tool_records_warn (self->input,
          "The stream to record is lost, so clips come from the input: %s",
          error->message);
    tool_source_free (self->source);
    if (!at_once &&
        !tool_retry_wait (&self->retry, g_timer_elapsed (timer, NULL)))
      break;
  }
  g_clear_error (&self->retry.loss);
  g_atomic_rc_box_release (self);
  return NULL;
}

ToolMainStream *
tool_main_stream_new (ToolInput *input)
{
  ToolMainStream *self = g_atomic_rc_box_new0 (ToolMainStream);

  self->input = input;
  self->aligner = (ToolAligner){ record, self };
  g_mutex_init (&self->lock);
  self->thread = g_thread_new ("record", run, g_atomic_rc_box_acquire (self));
  return self;
}

/* Unless a stop has woken it, the thread may be in a long pause, and is left to
 * end by itself. */
void
tool_main_stream_free (ToolMainStream *self)
{
  g_atomic_int_set (&self->is_leaving, TRUE);
  if (tool_is_stopping ())
    g_thread_join (self->thread);
  else
    g_thread_unref (self->thread);
  g_atomic_rc_box_release (self);
}

void
tool_main_stream_connect (
    ToolMainStream *self, ToolClips *clips, ToolFeed *feed)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->clips = clips;
  self->feed = feed;
  tool_aligner_restart (&self->aligner, FALSE);
}
